"""What a pydantic model says of its fields, as the binding of a schema suite holds it.

A *rule* is a small part of JSON Schema: `{"type": "integer", "maximum": 10}`. worker/schemas/rules.py writes them, and
js/core/schema.ts reads them too. Since they are in the binding, a run with only the golden file knows the same.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from crosshost.suite.interface import Interface
from crosshost.suite.model import Generate, Suite
from crosshost.values.paths import Steps
from crosshost.values.stored import Json

Rule = dict[str, Any]

# Each break is made in this many valid inputs.
ROUNDS = 2
# Cases beyond those of the breaks. They meet what a validator asks of several fields together.
_FURTHER_CASES = 200
# The fields of a refusal that say where it lies. They differ, so that they are never compared.
REFERENCE_ISSUES, PORT_ISSUES = "pydanticIssues", "schemaIssues"
_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


# In place of the value of a key that an input lacks.
ABSENT: Any = _Absent()


@dataclass(frozen=True)
class SchemaInterface(Interface):
    # By a model's name and a key, the field's file and line. An edit that moves them leaves the binding as it is.
    places: Mapping[tuple[str, str], tuple[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class UndecidedInterface(Interface):
    """A worker's answer for a pydantic model, until it is told whether the port is a schema or a class."""

    independent_steps: bool = True
    lists_its_inputs: bool = True


def schema_in(binding: Json) -> Json:
    """None unless it is the binding of a schema suite."""
    return (binding or {}).get("schema")


def generate_of(suite: Suite, binding: Json) -> Generate | None:
    """A schema suite has a case for each break, whatever its config says. A case is one input."""
    if (schema := schema_in(binding)) is None:
        return suite.generate
    least = ROUNDS * schema["breaks"] + _FURTHER_CASES
    settings = suite.generate or Generate(cases=least)
    return replace(settings, cases=max(settings.cases, least), steps=1)


def json_type(value: Json) -> str:
    return _JSON_TYPES.get(type(value), "number")


def has_type(rule: Rule, value: Json) -> bool:
    kind = json_type(value)
    return rule.get("type", kind) == kind or (rule["type"], kind) == ("number", "integer")


def value_at(value: Json, steps: Steps) -> Json:
    for step in steps:
        has_member = step in value if type(value) is dict else type(value) is list and step in range(len(value))
        value = value[step] if has_member else ABSENT
    return value


def member_rule(rule: Rule, step: str | int) -> Rule | None:
    """The rule of an object's key or a list's item. None for one that the rule doesn't provide for."""
    if isinstance(step, str):
        return rule.get("properties", {}).get(step, rule.get("values"))  # type: ignore[no-any-return]
    fixed: list[Rule] = rule.get("prefixItems", [])
    return fixed[step] if step < len(fixed) else rule.get("items")


class Rules:
    def __init__(self, schema: Json):
        self.root: Rule = schema["root"]
        self.models: dict[str, Rule] = schema["models"]

    def options(self, rule: Rule) -> list[Rule]:
        """The members of a union, or else the rule alone. A model's rule gains its name, as "model"."""
        if "$ref" in rule:
            named = self.options(self.models[rule["$ref"]])
            return [{"model": rule["$ref"]} | option for option in named]
        return [option for one in rule["anyOf"] for option in self.options(one)] if "anyOf" in rule else [rule]

    def closest(self, rule: Rule, value: Json) -> Rule | None:
        """The option that the value is most likely meant for. None if none is of its type."""
        fitting = [option for option in self.options(rule) if has_type(option, value)]
        if len(fitting) < 2:
            return next(iter(fitting), None)
        return max(fitting, key=lambda option: self._likeness(option, value))

    def _likeness(self, option: Rule, value: Json) -> tuple[int, int]:
        """First how many of its tags, such as `kind: "cat"`, an object has, and then how many of its keys."""
        if "properties" not in option:
            return 0, 0
        fields = option["properties"]
        tags = sum(self.is_listed(rule, value[key]) for key, rule in fields.items() if key in value)
        return tags, len(fields.keys() & value.keys()) - len(set(option["required"]) - value.keys())

    def is_listed(self, rule: Rule, value: Json) -> bool:
        """Whether the value is a member of an enum or a literal."""
        return any(has_type(one, value) and value in one.get("enum", ()) for one in self.options(rule))

    def along(self, value: Json, steps: Steps) -> Iterator[tuple[Rule | None, Rule | None]]:
        """For each step into the value: the option that holds the member, and the member's rule."""
        rule: Rule | None = self.root
        for step in steps:
            holder = None if rule is None else self.closest(rule, value)
            # Whatever is within a field of any type is of any type too.
            rule = None if holder is None else member_rule(holder, step) if "type" in holder else {}
            value = value_at(value, (step,))
            yield holder, rule

    def fields(self) -> list[tuple[str, str]]:
        """Each field that can have a value, as its model's name and its key."""
        return [
            (name, key)
            for name, model in self.models.items()
            for key, rule in model.get("properties", {}).items()
            if rule.get("type") != "null"
        ]

    def fields_in(self, value: Json, rule: Rule) -> Iterator[tuple[str, str]]:
        """The fields that have a value in this input."""
        if type(value) in (dict, list) and (option := self.closest(rule, value)):
            for step, member in value.items() if type(value) is dict else enumerate(value):
                if member is not None and (inner := member_rule(option, step)) is not None:
                    if "properties" in option:
                        yield option.get("model", ""), str(step)
                    yield from self.fields_in(member, inner)
