"""Reading [tool.crosshost] from the nearest pyproject.toml."""

import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from crosshost.errors import InputError, did_you_mean
from crosshost.files import read_text
from crosshost.suite.conventions import GENERATOR_FORMS, PLAIN_FORMS, Conventions, is_converter
from crosshost.suite.model import (
    BUILT_IN_HOSTS,
    EXPLAIN_SECONDS,
    REFERENCE,
    ConfigFile,
    Generate,
    Known,
    Members,
    Port,
    Project,
    Rule,
    Suite,
)
from crosshost.suite.schema import own_schema
from crosshost.suite.zones import UTC, is_zone, zone_hint
from crosshost.values.codecs import CODEC_OF_NAME
from crosshost.values.paths import Pattern, Steps

DEFAULTS: dict[str, Any] = {
    "hosts": ["node", "chromium"],
    "pythonpath": ["."],
    "fixtures": "fixtures",
    "timeout": 10,
    "memory": 2048,
    "explain": EXPLAIN_SECONDS,
}
SUITE_NAME = re.compile(r"\w([\w .-]*\w)?")
_PYTHON_NAME = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_MODULE_NAME = re.compile(r"(?!.*\.py$)\w+(\.\w+)*")
# A suite's table of one of these names adds to the shared one.
_MERGED = ("types", "define", "ranges")
_ROOTS = ("state", "result", "calls", "error")
# From these on, a bound accepts 0 for any number, or a number for its double.
_TOO_WIDE = {"rel": (1, "1e-9"), "ulps": (2**52, "4")}
_START = "Run crosshost init to add a suite."


def find_config(start: Path) -> Path | None:
    """The nearest pyproject.toml that configures crosshost or, if none does, the nearest of all."""
    files = [file for at in (start, *start.parents) if (file := at / "pyproject.toml").is_file()]
    return next(filter(_configures_crosshost, files), files[0]) if files else None


def _configures_crosshost(file: Path) -> bool:
    try:
        return "crosshost" in tomllib.loads(read_text(file)).get("tool", ())
    except (InputError, tomllib.TOMLDecodeError, TypeError):
        return True  # Loading it will say what is wrong with it.


def find_project(start: Path | None = None) -> Project:
    file = find_config((start or Path.cwd()).absolute())
    if file is None:
        raise InputError("there is no pyproject.toml in this folder or above it", hint=_START)
    return load_project(file)


def load_project(file: Path) -> Project:
    config = ConfigFile(file, read_text(file))
    table = DEFAULTS | _checked_table(config)
    suites = {name: _suite(config, name, table) for name in table.get("suites", {})}
    pythonpath = tuple(file.parent / entry for entry in table["pythonpath"])
    project = Project(config, pythonpath, table.get("programs", {}), table.get("node-mirror"), suites, table["explain"])
    for name in project.programs:
        if name in (REFERENCE, *BUILT_IN_HOSTS) or name.startswith("node@"):
            raise config.error(["programs", name], f'"{name}" is a built-in host', "Rename the program.")
    for steps, names in _host_lists(table):
        for name in names:
            if hint := project.unknown_host(name):
                raise config.error(steps, f'there is no host "{name}"', hint)
    return project


def _checked_table(config: ConfigFile) -> dict[str, Any]:
    try:
        tools = tomllib.loads(config.text).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = int(found[1]) if found else config.text.rstrip().count("\n") + 1
        hint = "Correct the TOML there."
        if re.match("Cannot (overwrite|declare)|Duplicate", str(error)):
            hint = "A key or table is a duplicate: keep one."
        elif "\xa0" in config.text.split("\n")[line - 1]:
            hint = "The line holds a no-break space: type a plain one."
        elif re.search(r",\s*}", config.text.split("\n")[line - 1]):
            hint = "Remove the trailing comma: TOML allows none before }."
        raise InputError(f"not valid TOML: {error}", file=config.path, line=line, hint=hint) from None
    if not isinstance(tools, dict) or "crosshost" not in tools:
        raise InputError("it has no [tool.crosshost] table", file=config.path, hint=_START)
    table: dict[str, Any] = tools["crosshost"]
    if problem := own_schema("config").problem(table):
        hint = problem.hint
        if "compare" in problem.steps[2:3] and problem.steps[3:4] in (("state",), ("result",), ("calls",), ("error",)):
            hint += ' A path with dots needs quotes, as in "state.moves" = "unordered".'
        raise config.error(problem.steps, problem.message, hint)
    _refuse_unusable(config, (), table)
    return table


def _refuse_unusable(config: ConfigFile, steps: Steps, value: Any) -> None:
    """TOML can spell nan, inf and NUL, and a JSON Schema lets them through."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            _refuse_unusable(config, (*steps, key), member)
    elif (isinstance(value, float) and not math.isfinite(value)) or (isinstance(value, str) and "\0" in value):
        raise config.error(steps, f"{value!r} can't be used here", "Correct it there.")


def _host_lists(table: dict[str, Any]) -> Iterator[tuple[Steps, list[str]]]:
    yield ("hosts",), table["hosts"]
    for name, suite in table.get("suites", {}).items():
        yield ("suites", name, "hosts"), suite.get("hosts", [])
        for index, known in enumerate(suite.get("known", [])):
            yield ("suites", name, "known", index, "hosts"), known.get("hosts", [])


def _suite(config: ConfigFile, name: str, shared: dict[str, Any]) -> Suite:
    root, at = config.path.parent, ("suites", name)
    own = shared["suites"][name]
    table = shared | own | {key: shared.get(key, {}) | own.get(key, {}) for key in _MERGED}
    if not SUITE_NAME.fullmatch(name):
        hint = "It names a folder, so use letters, digits, hyphens and underscores."
        raise config.error(at, f'"{name}" can\'t be the name of a suite', hint)
    for key in ("reference", "args"):
        if key == "reference" and _MODULE_NAME.fullmatch(table[key]):
            continue
        if key in table and not _PYTHON_NAME.fullmatch(table[key]):
            hint = 'Write the module as Python imports it, and any name in it: "package.module:Name".'
            raise config.error([*at, key], f'{key} = "{table[key]}" is not of the form "module:Name"', hint)
    for kind, form in table["types"].items():
        _check_form(config, (*at, "types") if kind in own.get("types", {}) else ("types",), kind, form)
    for zone in table.get("timezones", ()):
        if not is_zone(zone):
            place = (*at, "timezones") if "timezones" in own else ("timezones",)
            raise config.error(place, f'there is no time zone "{zone}"', zone_hint(zone))
    generate, observe = table.get("generate"), table.get("observe")
    return Suite(
        name=name,
        config=config,
        folder=root / table["fixtures"] / name,
        reference=table["reference"],
        args=table.get("args"),
        port=parse_port(root, table["port"]) if "port" in table else None,
        page=root / table["page"] if "page" in table else None,
        hosts=tuple(table["hosts"]),
        timeout=table["timeout"],
        memory=table["memory"],
        generate=None if generate is None else Generate(**{key: int(number) for key, number in generate.items()}),
        errors=table.get("errors", {}),
        rules=_rules(config, (*at, "compare"), table.get("compare", {})),
        known=tuple(_known(config, (*at, "known", n), known) for n, known in enumerate(table.get("known", []))),
        conventions=Conventions(**{key: table[key] for key in Conventions.__dataclass_fields__ if key in table}),
        members=Members(
            tuple(table.get("only", ())), tuple(table.get("skip", ())), None if observe is None else tuple(observe)
        ),
        define=table["define"],
        min_coverage=table.get("min-coverage"),
        allow=tuple(table.get("allow", ())),
        checked_elsewhere=tuple(other["reference"] for other in shared["suites"].values() if other is not own),
        timezones=tuple(dict.fromkeys(table.get("timezones", [UTC]))),
        names_zones="timezones" in table,
    )


def _check_form(config: ConfigFile, at: Steps, kind: str, form: str) -> None:
    codec, converter = CODEC_OF_NAME.get(kind), 'a converter of your own, as "FILE:NAME"'
    forms = codec.forms if codec else (PLAIN_FORMS | GENERATOR_FORMS).get(kind, ())
    if is_converter(form):
        if not parse_port(config.path.parent, form).file.is_file():
            raise config.error(at, f'the converter "{form}" is in no file', "Its path is relative to pyproject.toml.")
    elif not forms:
        hint = f"{did_you_mean(kind, [*CODEC_OF_NAME, *PLAIN_FORMS])} Any other class needs {converter}."
        raise config.error(at, f'there is no form "{form}" of a type {kind}', hint)
    elif form not in forms:
        hint = f"{did_you_mean(form, list(forms))} Or name {converter}."
        raise config.error(at, f'a {kind} can\'t be "{form}" in the port', hint)


def parse_port(root: Path, text: str) -> Port:
    named = re.fullmatch(r"(.+):([\w$]+)", text)
    return Port(root / named[1], named[2], named[1]) if named else Port(root / text, "default", text)


def _pattern(config: ConfigFile, at: Steps, text: str, roots: Sequence[str]) -> Pattern:
    try:
        pattern = Pattern.parse(text)
    except ValueError as error:
        raise config.error(at, f'"{text}" is not a path: {error}', "Write it like state.players[*].mu") from None
    if pattern.parts[0] not in roots:
        message = f'the path "{text}" matches no path: it must start with {" or ".join(roots)}'
        raise config.error(at, message, did_you_mean(text, [f"{root}.{text}" for root in roots[:2]]))
    return pattern


def _rules(config: ConfigFile, at: Steps, table: dict[str, Any]) -> tuple[Rule, ...]:
    rules = tuple(_rule(config, (*at, path), rule) for path, rule in table.items())
    for rule, other in permutations(rules, 2):
        if rule.kind != "ignore" and other.kind == "ignore" and other.pattern.covers(rule.pattern.parts):
            message = f'the rule for "{rule.pattern.text}" would do nothing, since "{other.pattern.text}" is ignored'
            raise config.error((*at, rule.pattern.text), message, "Name the paths to ignore one by one.")
    return rules


def _rule(config: ConfigFile, at: Steps, rule: str | dict[str, float]) -> Rule:
    pattern = _pattern(config, at, str(at[-1]), _ROOTS)
    if pattern.parts == ("error",):
        raise config.error(at, "a rule can't be for an error as a whole", 'Name a field, as in "error.code".')
    if isinstance(rule, str):
        return Rule(pattern, rule)
    for unit, (limit, example) in _TOO_WIDE.items():
        if rule.get(unit, 0) >= limit:
            message = f"{unit} = {rule[unit]:g} accepts numbers that have nothing in common"
            raise config.error(at, message, f'Give a small bound, as in {unit} = {example}, or write "ignore".')
    return Rule(pattern, "tolerance", rule)


def _known(config: ConfigFile, at: Steps, table: dict[str, Any]) -> Known:
    if table.keys() == {"reason"}:
        hint = "Say what it matches, with hosts, cases, calls, when, paths or cause."
        raise config.error(at, "this known difference would excuse every difference", hint)
    if "when" in table and not _PYTHON_NAME.fullmatch(table["when"]):
        hint = 'Name a Python function that takes the call: "package.module:name".'
        raise config.error((*at, "when"), f'when = "{table["when"]}" is not of the form "module:name"', hint)
    roots = _ROOTS
    return Known(
        reason=table["reason"],
        hosts=tuple(table.get("hosts", ())),
        cases=tuple(table.get("cases", ())),
        paths=tuple(_pattern(config, (*at, "paths"), path, roots) for path in table.get("paths", ())),
        cause=table.get("cause"),
        calls=tuple(table.get("calls", ())),
        when=table.get("when"),
    )
