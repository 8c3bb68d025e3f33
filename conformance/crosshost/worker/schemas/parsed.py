"""The parsed value, in the form in which it is compared: the twin of js/core/schema.ts.

A port may leave a date as the text that it was given, or make a Date of it. So wherever a rule has a format, both sides
spell the value in one way: "2024-03-09T12:00:00+02:00" becomes "2024-03-09T10:00:00.000Z". A field that is null counts
as left out.
"""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from crosshost.suite.field_rules import ABSENT, Rule, Rules, member_rule, value_at
from crosshost.values.stored import Json, ListedSet
from crosshost.worker.schemas.rules import input_key

_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_TIME = re.compile(r"(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?", re.ASCII)
_DURATION = re.compile(r"(-?)P(?:(\d+)Y)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?", re.ASCII)
# In the order of _DURATION's groups. A year is 365 days to pydantic.
_SECONDS = (365 * 86_400, 7 * 86_400, 86_400, 3600, 60, 1)
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_UUID = re.compile(r"[0-9a-fA-F-]{32,36}")


def as_json(value: Any, *, only_given: bool = False) -> Json:
    """Under the keys of the input. A model's serializers have no say, since they are no part of validation."""

    def inner(member: Any) -> Json:
        return as_json(member, only_given=only_given)

    if isinstance(value, RootModel):
        return inner(value.root)
    if isinstance(value, BaseModel):
        fields, config = type(value).model_fields, value.model_config
        names = [name for name in fields if not only_given or name in value.model_fields_set]
        value = {input_key(name, fields[name], config): getattr(value, name) for name in names} | (
            value.model_extra or {}
        )
    elif dataclasses.is_dataclass(value):
        known = getattr(value, "__pydantic_fields__", {})
        names = [field.name for field in dataclasses.fields(value)]
        value = {input_key(name, known.get(name), {}): getattr(value, name) for name in names}
    if isinstance(value, Enum):
        return inner(value.value)
    if hasattr(value, "get_secret_value"):
        return inner(value.get_secret_value())
    if isinstance(value, Mapping):
        return {str(inner(key)): inner(member) for key, member in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=repr)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(map(inner, value))
    return to_jsonable_python(value)


def comparable(rules: Rules, within: Sequence[Rule], value: Json, given: Json) -> Any:
    """`within` are the rules that the value may fall under, and `given` is its part of the input."""
    options = [option for rule in within for option in rules.options(rule)]

    def member(step: str | int) -> Any:
        inner = [rule for option in options if (rule := member_rule(option, step)) is not None]
        return comparable(rules, inner, value[step], value_at(given, (step,)))

    if type(value) is list:
        items = [member(index) for index in range(len(value))]
        return ListedSet(items) if any(option.get("uniqueItems") for option in options) else items
    if type(value) is dict:
        fields = {key for option in options for key in option.get("properties", ())}
        varying = {key for option in options for key in option.get("varies", ()) if value_at(given, (key,)) is ABSENT}
        return {
            key: member(key) for key in value if key not in varying and (value[key] is not None or key not in fields)
        }
    for form in dict.fromkeys(option["format"] for option in options if "format" in option):
        with suppress(ValueError, OverflowError):
            if (spelt := _spelt(form, value)) is not None:
                return spelt
    return value


def _spelt(form: str, value: Json) -> str | None:
    """None unless the value is of this format. Times are cut to milliseconds, which is all that a Date holds."""
    if form == "decimal" and type(value) in (str, int, float) and _DECIMAL.fullmatch(str(value)):
        text = f"{Decimal(str(value)):f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
        return "0" if text == "-0" else text
    if type(value) is not str:
        return None
    if form == "date-time" and _DATETIME.fullmatch(value):
        moment = datetime.fromisoformat(value)
        plain = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return plain.isoformat(timespec="milliseconds") + ("Z" if moment.tzinfo else "")
    if form == "time" and (found := _TIME.fullmatch(value)):
        return time.fromisoformat(found[1]).isoformat("milliseconds") + (found[2] or "").replace("+00:00", "Z")
    if form == "duration" and (found := _DURATION.fullmatch(value)):
        seconds = sum(float(count or 0) * size for count, size in zip(found.groups()[1:], _SECONDS, strict=True))
        return f"{found[1]}PT{seconds:.3f}S"
    if form.startswith("uuid") and _UUID.fullmatch(value):
        return re.sub("^(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", value.lower().replace("-", ""))
    if form == "email" and "@" in value:
        name, _, domain = value.rpartition("@")
        return f"{name}@{domain.lower()}"
    return None
