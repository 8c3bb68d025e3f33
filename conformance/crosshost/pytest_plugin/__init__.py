"""The pytest plugin. It loads in every pytest run, so it imports nothing more until it meets a suite."""

import argparse
import math
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    from crosshost.pytest_plugin.sessions import Sessions

_SESSIONS: "pytest.StashKey[Sessions]" = pytest.StashKey()
_DUE: pytest.StashKey[list[Path]] = pytest.StashKey()
_CONFIG = "pyproject.toml"
WARNINGS = "crosshost_warnings"


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is no length of time. Give a number of seconds, or 0 for no explaining.")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("crosshost")
    group.addoption(
        "--crosshost-host",
        action="append",
        metavar="NAME",
        help="Use this host, not the config's. Repeatable.",
    )
    group.addoption(
        "--crosshost-explain",
        type=_seconds,
        metavar="SECONDS",
        help="Explain the findings for at most this long in all: by default 60. 0 gives only the verdicts.",
    )
    group.addoption("--crosshost-record", action="store_true", help="Record the golden files, then check them.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "crosshost: a conformance check that crosshost collected")


def _has_suites(file: Path) -> bool:
    try:
        # Without its NULs, UTF-16 reads as ASCII.
        data = file.read_bytes().replace(b"\0", b"")
    except OSError:
        return False
    if b"crosshost" not in data:
        return False
    import tomllib

    try:
        return "crosshost" in tomllib.loads(data.decode("ascii", "ignore")).get("tool", {})
    except tomllib.TOMLDecodeError:
        return b"tool.crosshost" in data


def _nearest_config(start: Path) -> Path | None:
    return next((file for at in (start, *start.parents) if _has_suites(file := at / _CONFIG)), None)


def _typed(config: pytest.Config) -> argparse.Namespace:
    """The command line alone, without `addopts` and PYTEST_ADDOPTS."""
    return config._parser.parse_known_args(list(config.invocation_params.args))


def _paths(config: pytest.Config) -> list[Path]:
    return [(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args]


def _expanded(argument: str, path: Path) -> list[str]:
    if path.name != _CONFIG or argument.count("::") != 1:
        return [argument]
    from crosshost.pytest_plugin.families import expanded

    return expanded(argument, path)


def _due_configs(config: pytest.Config) -> list[Path]:
    """The configs whose suites must run whatever pytest's settings say, since the user named no path."""
    here = config.invocation_params.dir.resolve()
    found = dict.fromkeys(filter(None, map(_nearest_config, (here, *_paths(config)))))
    if not found or _typed(config).file_or_dir:
        return []
    # With no path in the settings either, pytest runs the current folder, and to be in a subfolder is a choice.
    of_settings = config.args_source != pytest.Config.ArgsSource.INVOCATION_DIR
    tops = (here, config.rootpath.resolve()) if of_settings else (here,)
    return [file for file in found if any(map(file.is_relative_to, tops))]


def _sessions(config: pytest.Config) -> "Sessions":
    if _SESSIONS not in config.stash:
        from crosshost.pytest_plugin.sessions import Sessions

        config.stash[_SESSIONS] = Sessions(config.getoption("crosshost_explain"))
        config.add_cleanup(config.stash[_SESSIONS].close)
    return config.stash[_SESSIONS]


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    # Only xdist's controller records, and before its workers collect.
    if config.getoption("crosshost_record") and not hasattr(config, "workerinput"):
        near = (path if path.name == _CONFIG else path / _CONFIG for path in _paths(config))
        nearest = _nearest_config(config.invocation_params.dir.resolve())
        files = dict.fromkeys(filter(None, (nearest, *_due_configs(config), *filter(_has_suites, near))))
        if not files:
            raise pytest.UsageError("--crosshost-record: no pyproject.toml here or above has [tool.crosshost]")
        for file in files:
            _sessions(config).record(file, config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    config = session.config
    config.args[:] = [one for pair in zip(config.args, _paths(config), strict=True) for one in _expanded(*pair)]
    config.stash[_DUE] = _due_configs(config)
    folders = [path for path in _paths(config) if path.is_dir()]
    config.args.extend(str(file) for file in config.stash[_DUE] if not any(map(file.is_relative_to, folders)))


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    if collection_path.name != _CONFIG or collection_path.parent.resolve() / _CONFIG not in config.stash.get(_DUE, []):
        return None
    typed = _typed(config)
    return None if typed.ignore or typed.ignore_glob else False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # xdist carries a report's extra attributes back to its controller.
    if report.when == "call" and hasattr(item, WARNINGS):
        setattr(report, WARNINGS, getattr(item, WARNINGS))
    return report


def pytest_terminal_summary(terminalreporter: "TerminalReporter") -> None:
    reports = (report for reports in terminalreporter.stats.values() for report in reports)
    if attached := [one for report in reports for one in getattr(report, WARNINGS, ())]:
        from crosshost.pytest_plugin.warnings import show_warnings

        show_warnings(terminalreporter, attached)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != _CONFIG or not _has_suites(file_path):
        return None
    from crosshost.pytest_plugin.items import ProjectFile

    return ProjectFile.from_parent(parent, path=file_path, sessions=_sessions(parent.config))
