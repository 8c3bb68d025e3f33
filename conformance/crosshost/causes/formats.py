"""Python's several ways to put a value into text, under one rule of a port's."""

import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from crosshost.causes.model import Behaviour

# Given a value and its format spec: the port's text, or None where the rule has nothing to say.
Rule = Callable[[Any, str], str | None]

_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?([-+ #0]*\d*(?:\.\d+)?[a-zA-Z%])")
_FIXED = re.compile(r"[^.]*\.(\d+)f")


def format_field(value: Any, conversion: str, spec: str) -> str:
    """What an f-string does with one field."""
    return format(Formatter().convert_field(value, conversion or None), spec)


class _Fields(Formatter):
    def __init__(self, rule: Rule):
        self._rule = rule
        self._applied = False

    def _ruled(self, value: Any, spec: str) -> str | None:
        text = self._rule(value, spec)
        self._applied |= text is not None
        return text

    def format_field(self, value: Any, format_spec: str) -> str:
        text = self._ruled(value, format_spec)
        return format(value, format_spec) if text is None else text

    def percent(self, template: str, values: Any) -> str:
        rest = iter(values if isinstance(values, tuple) else (values,))

        def fill(field: re.Match[str]) -> str:
            if field[2] == "%":
                return "%"
            value = values[field[1]] if field[1] else next(rest)
            text = self._ruled(value, "" if field[2] == "s" else field[2])
            return f"%{field[2]}" % (value,) if text is None else text

        return _PERCENT_FIELD.sub(fill, template)

    def if_applied(self, text: str) -> Any:
        return text if self._applied else NotImplemented


def formats(rule: Rule) -> dict[str, Behaviour]:
    def field(value: Any, conversion: str, spec: str) -> Any:
        text = None if conversion and isinstance(value, str) else rule(value, spec)
        return NotImplemented if text is None else text

    def method(template: str, /, *values: Any, **named: Any) -> Any:
        fields = _Fields(rule)
        return fields.if_applied(fields.vformat(template, values, named))

    def percent(template: Any, values: Any) -> Any:
        if not isinstance(template, str):
            return NotImplemented
        fields = _Fields(rule)
        return fields.if_applied(fields.percent(template, values))

    return {
        "f-string": field,
        "format()": lambda value, spec="": field(value, "", spec),
        ".format()": method,
        "%": percent,
    }


def fixed_point(to_fixed: Callable[[float, int], str]) -> dict[str, Behaviour]:
    def rule(value: Any, spec: str) -> str | None:
        found = _FIXED.fullmatch(spec) if isinstance(value, float) else None
        return format(float(to_fixed(value, int(found[1]))), spec) if found else None

    return formats(rule)
