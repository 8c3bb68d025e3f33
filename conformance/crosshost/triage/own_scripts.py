"""Which of the port's files blame may rewrite, and the notes on those that it can't."""

import os
from functools import partial
from pathlib import Path

from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.toolchain.own_sources import own_sources
from crosshost.toolchain.probes.syntax import Script, line_of

# More of a port than this would take too long to parse and rewrite.
_MAX_SOURCE_BYTES = 2**20
# Further files with the same reason are only counted.
_MOST_NAMED_FILES = 3


class Untraced:
    """What blame had to leave out for one suite."""

    def __init__(self, root: Path):
        self._root = root.resolve()
        self._files: dict[str, dict[str, None]] = {}

    @staticmethod
    def of(session: Session, suite: Suite) -> "Untraced":
        return session.shared((Untraced, suite.name), partial(Untraced, suite.root))

    def add(self, file: Path | str, reason: str) -> None:
        self._files.setdefault(reason, {})[os.path.relpath(file, self._root)] = None

    def add_case(self, side: str, reason: str) -> None:
        """For a case whose trace is not used, where no one file is to blame."""
        self._files.setdefault(reason, {})[f"the {side} on some cases"] = None

    @property
    def notes(self) -> list[str]:
        notes = []
        for reason, files in self._files.items():
            names, rest = list(files)[:_MOST_NAMED_FILES], len(files) - _MOST_NAMED_FILES
            more = f" and {rest} more" * (rest > 0)
            notes.append(f"blame could not trace {', '.join(names)}{more}: {reason}")
        return notes


def own_scripts(session: Session, suite: Suite) -> list[Script]:
    """Those of the port's own files that can be parsed and rewritten. A large port loses its largest files."""
    untraced, bundle = Untraced.of(session, suite), session.bundler.port(suite, "node")
    files = session.shared((own_sources, bundle), partial(own_sources, bundle, suite))
    sizes, scripts = {file: file.stat().st_size for file in files}, {}
    room = _MAX_SOURCE_BYTES
    for file in sorted(files, key=sizes.__getitem__):
        if sizes[file] > room:
            untraced.add(file, "too large, since only 1 MB of a suite's source is traced")
            continue
        script = session.shared((Script, file), partial(Script, file, session.bundler.source(file)))
        if reason := _why_unreadable(script):
            untraced.add(file, reason)
        else:
            scripts[file], room = script, room - sizes[file]
    return [scripts[file] for file in files if file in scripts]


def _why_unreadable(script: Script) -> str | None:
    try:
        script.data.decode()
    except UnicodeDecodeError as error:
        line = script.data.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8"
    unknown = script.unknown_syntax
    return f"crosshost's parser doesn't know the syntax at line {line_of(unknown)}" if unknown else None
