"""Reading a suite's `compare` rules and `known` differences from the config."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

from crosshost.errors import did_you_mean
from crosshost.suite.model import PYTHON_NAME, ConfigFile, Known, Rule
from crosshost.values.paths import Pattern, Steps

_ROOTS = ("state", "result", "calls", "error")
# From these on, a bound accepts 0 for any number, or a number for its double.
_TOO_WIDE = {"rel": (1, "1e-9"), "ulps": (2**52, "4")}


def _pattern(config: ConfigFile, at: Steps, text: str, roots: Sequence[str]) -> Pattern:
    try:
        pattern = Pattern.parse(text)
    except ValueError as error:
        raise config.error(at, f'"{text}" is not a path: {error}', "Write it like state.players[*].mu") from None
    if pattern.parts[0] not in roots:
        message = f'the path "{text}" matches no path: it must start with {" or ".join(roots)}'
        raise config.error(at, message, did_you_mean(text, [f"{root}.{text}" for root in roots[:2]]))
    return pattern


def read_rules(config: ConfigFile, at: Steps, table: dict[str, Any]) -> tuple[Rule, ...]:
    rules = tuple(one for path, rule in table.items() for one in _rules(config, (*at, path), rule))
    for rule, other in permutations(rules, 2):
        if rule.kind != "ignore" and other.kind == "ignore" and other.pattern.covers(rule.pattern.parts):
            message = f'the rule for "{rule.pattern.text}" would do nothing, since "{other.pattern.text}" is ignored'
            raise config.error((*at, rule.pattern.text), message, "Name the paths to ignore one by one.")
    return rules


def _rules(config: ConfigFile, at: Steps, rule: str | dict[str, float]) -> list[Rule]:
    pattern = _pattern(config, at, str(at[-1]), _ROOTS)
    if pattern.parts == ("error",):
        raise config.error(at, "a rule can't be for an error as a whole", 'Name a field, as in "error.code".')
    if isinstance(rule, str):
        return [Rule(pattern, rule)]
    for unit, (limit, example) in _TOO_WIDE.items():
        if rule.get(unit, 0) >= limit:
            message = f"{unit} = {rule[unit]:g} accepts numbers that have nothing in common"
            raise config.error(at, message, f'Give a small bound, as in {unit} = {example}, or write "ignore".')
    # A bound for points in time is a rule of its own, so that it never stands in for a tolerance further up.
    of_numbers = {unit: bound for unit, bound in rule.items() if unit != "seconds"}
    rules = [Rule(pattern, "tolerance", of_numbers)] if of_numbers else []
    return [*rules, Rule(pattern, "seconds", {"seconds": rule["seconds"]})] if "seconds" in rule else rules


def read_known(config: ConfigFile, at: Steps, table: dict[str, Any]) -> Known:
    if table.keys() == {"reason"}:
        hint = "Say what it matches, with hosts, cases, calls, when, paths or cause."
        raise config.error(at, "this known difference would excuse every difference", hint)
    if "when" in table and not PYTHON_NAME.fullmatch(table["when"]):
        hint = 'Name a Python function that takes the call: "package.module:name".'
        raise config.error((*at, "when"), f'when = "{table["when"]}" is not of the form "module:name"', hint)
    return Known(
        reason=table["reason"],
        hosts=tuple(table.get("hosts", ())),
        cases=tuple(table.get("cases", ())),
        paths=tuple(_pattern(config, (*at, "paths"), path, _ROOTS) for path in table.get("paths", ())),
        cause=table.get("cause"),
        calls=tuple(table.get("calls", ())),
        when=table.get("when"),
    )
