"""Which fields of an input a failing step of a schema suite is about, and what is unusual in each.

Where one side refuses, its own issues name the fields, and the other side has accepted each of them. Where both accept,
the paths that differ do. So it works alike for drawn, written and captured inputs.

For example, Python accepts {"parcels": "5", "coupon": null}, and the port has an issue at each key. That gives two
differences: a lax coercion at `parcels`, and a null at `coupon`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from crosshost.compare.rules import Difference
from crosshost.suite.field_rules import ABSENT, PORT_ISSUES, REFERENCE_ISSUES, Rule, Rules, has_type, value_at
from crosshost.values.canonical import parse
from crosshost.values.paths import Steps
from crosshost.values.stored import Json, restore

# The `cause` by which a known difference excuses pydantic's conversions.
LAX_COERCION = "lax-coercion"
_NUMBER = re.compile(r"\s*[+-]?(\d[\d_]*\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")
_BOOLEANS = ("0", "1", "f", "t", "n", "y", "no", "yes", "on", "off", "false", "true")
_TIMES = ("date", "date-time", "time", "duration")
# A date for a datetime, and midnight for a date.
_LAX_TIMES = {"date-time": re.compile(r"\d{4}-\d\d-\d\d"), "date": re.compile(r"\d{4}-\d\d-\d\d[T ]00:00[0:.]*Z?")}

Accepting = Literal["reference", "port", "both"]
Oddity = Literal["missing", "unknown", "null", "lax", "type", "astral", "none"]
_Issue = tuple[Steps, str]


@dataclass(frozen=True)
class FieldDifference:
    accepting: Accepting
    steps: Steps
    # The input's value there, or ABSENT.
    value: Json
    oddity: Oddity
    # The refusing side's word for the rule that the value breaks, and the spelling of a time.
    rule: tuple[str, str]
    # The models and keys on the way to the field. An item, a dict's value and an unknown key all have the key "".
    field: tuple[tuple[str, str], ...]
    # For an object: its model, and the keys that the model's own validators name.
    model: str = ""
    checked: tuple[str, ...] = ()
    # Where both accept: the two parsed values.
    parsed: Difference | None = None


def refused_fields(rules: Rules, command: Json, details: Mapping[Steps, str]) -> list[FieldDifference]:
    """`details` are those of the one side that refused. Empty if that side threw in place of giving issues."""
    (given,) = restore(command)
    accepting: Accepting
    if text := details.get(("error", REFERENCE_ISSUES)):
        accepting, issues = "port", _of_reference(rules, given, parse(text))
    else:
        accepting, issues = "reference", _of_port(rules, given, parse(details.get(("error", PORT_ISSUES), "[]")))
    first_codes = dict(reversed(list(issues)))
    return [_difference(rules, given, accepting, steps, first_codes[steps]) for steps in reversed(first_codes)]


def parsed_field(rules: Rules, command: Json, difference: Difference) -> FieldDifference:
    return _difference(rules, restore(command)[0], "both", difference.steps[1:], "", difference)


def is_only_lax(rules: Rules, command: Json, port_details: Mapping[Steps, str]) -> bool:
    """For an input that Python accepts: whether the port refuses nothing in it but what pydantic converts."""
    return {one.oddity for one in refused_fields(rules, command, port_details)} == {"lax"}


def _of_reference(rules: Rules, given: Json, issues: Json) -> Iterator[_Issue]:
    yield from ((tuple(steps), code) for steps, code, in_union in issues if not in_union)
    if of_members := [(tuple(steps), code) for steps, code, in_union in issues if in_union]:
        yield from _likeliest(rules, given, of_members)[:1] or of_members[:1]


def _of_port(rules: Rules, given: Json, issues: Json) -> Iterator[_Issue]:
    for steps, code, members in issues:
        yield from _likeliest(rules, given, list(_of_port(rules, given, members)))[:1] or [(tuple(steps), code)]


def _likeliest(rules: Rules, given: Json, issues: Sequence[_Issue]) -> list[_Issue]:
    """Each member of a union has its own issues. Those count that concern the member which the value is meant for."""

    def is_of_another_member(steps: Steps) -> bool:
        rule = [(None, rules.root), *rules.along(given, steps)][-1][1]
        return rule is None or rules.is_listed(rule, value_at(given, steps))

    kept = [issue for issue in issues if not is_of_another_member(issue[0])]
    # That a value is no number says less than that it is too long a text.
    return sorted(kept, key=lambda issue: (-len(issue[0]), issue[1].endswith(("_type", "_parsing"))))


def _difference(
    rules: Rules, given: Json, accepting: Accepting, steps: Steps, code: str, parsed: Difference | None = None
) -> FieldDifference:
    value, field, rule = value_at(given, steps), list[tuple[str, str]](), rules.root
    is_unknown = False
    for step, (holder, member) in zip(steps, rules.along(given, steps), strict=True):
        model, is_field = (holder or {}).get("model", ""), step in (holder or {}).get("properties", ())
        # A model that holds itself has the same field at every depth.
        del field[next((at for at, (name, _) in enumerate(field) if model and name == model), len(field)) :]
        is_unknown = holder is not None and "properties" in holder and not is_field
        is_place = step in range(len((holder or {}).get("prefixItems", ())))
        field.append((model, str(step) if is_field or is_place or (is_unknown and value is ABSENT) else ""))
        rule = member or {}
    oddity = "unknown" if is_unknown and value is not ABSENT else _oddity(rules, rule, value, accepting)
    is_time = type(value) is str and any(option.get("format") in _TIMES for option in rules.options(rule))
    spelling = re.sub(r"\d+", "0", value)[:30] if is_time else ""
    own = (rules.closest(rule, value) if type(value) is dict else None) or {}
    model, checked = own.get("model", ""), tuple(own.get("checked", ()))
    return FieldDifference(accepting, steps, value, oddity, (code, spelling), tuple(field), model, checked, parsed)


def _oddity(rules: Rules, rule: Rule, value: Json, accepting: Accepting) -> Oddity:
    if value is ABSENT or value is None:
        return "missing" if value is ABSENT else "null"
    options = rules.options(rule)
    fitting = [option for option in options if has_type(option, value)]
    is_as_declared = any(value in one.get("enum", [value]) and not _is_converted(one, value) for one in fitting)
    if accepting == "reference" and not is_as_declared and any(_is_converted(option, value) for option in options):
        return "lax"
    if not fitting:
        # A fraction breaks a rule of the number, as a bound does.
        return "none" if type(value) is float and any(one["type"] == "integer" for one in options) else "type"
    return "astral" if type(value) is str and any(ord(character) > 0xFFFF for character in value) else "none"


def _is_converted(option: Rule, value: Json) -> bool:
    """Whether pydantic would take the value for this type in its lax mode, and not in its strict one."""
    kind, form = option.get("type"), option.get("format")
    is_numeric_text = type(value) is str and bool(_NUMBER.fullmatch(value))
    if kind in ("integer", "number") and form is None:
        return is_numeric_text or type(value) is bool
    if kind == "boolean":
        return type(value) is not bool and str(value).lower() in _BOOLEANS
    is_other_time = type(value) is str and form in _LAX_TIMES and bool(_LAX_TIMES[form].fullmatch(value))
    return form in _TIMES and (type(value) in (int, float) or is_numeric_text or is_other_time)
