"""A pydantic model whose port is a Standard Schema. Each command is a list of one JSON input, which both validate."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import Any

from pydantic import BaseModel, ValidationError

from crosshost.errors import InputError
from crosshost.suite.case import Case
from crosshost.suite.field_rules import (
    ABSENT,
    REFERENCE_ISSUES,
    Rules,
    SchemaInterface,
    UndecidedInterface,
    value_at,
)
from crosshost.suite.interface import Interface, Operation
from crosshost.values.calls import is_wait
from crosshost.values.canonical import encode
from crosshost.values.paths import Steps
from crosshost.values.stored import Json, restore, store
from crosshost.worker.fuzzer.options import Chooser, Drawer, Options
from crosshost.worker.fuzzer.texts import from_source
from crosshost.worker.hints.drawing import Drawing, Seen
from crosshost.worker.hints.scalars import Anything
from crosshost.worker.messages import BadCommand
from crosshost.worker.schemas.parsed import as_json, comparable
from crosshost.worker.schemas.plan import HOW_TO_DRAW, Plan
from crosshost.worker.schemas.rules import places_of, rules_of
from crosshost.worker.subjects.subject import Machine, Subject

_MOST_ISSUES = 20
# Within a union, these come from the members that the value is not meant for.
_OF_ANOTHER_MEMBER = ("literal_error", "missing", "extra_forbidden")


def json_text(value: Any) -> str:
    """As JavaScript sends it, where 5.0 is 5. Raises TypeError or ValueError for what JSON lacks."""

    def number(text: str) -> float:
        return int(float(text)) if float(text).is_integer() and abs(float(text)) < 1e21 else float(text)

    return json.dumps(json.loads(json.dumps(value, allow_nan=False), parse_float=number))


def _located(error: ValidationError, given: Json) -> Iterator[tuple[Steps, str, bool]]:
    """Each issue's path in the input, its kind, and whether it is that of one member of a union.

    pydantic's own path names those members too, as in ("pet", "cat", "lives").
    """
    for issue in error.errors(include_url=False, include_context=False, include_input=False):
        steps: Steps = ()
        for at, step in enumerate(issue["loc"], 1):
            lacks_it = issue["type"] == "missing" and at == len(issue["loc"]) and isinstance(step, str)
            if value_at(given, (*steps, step)) is not ABSENT or (lacks_it and type(value_at(given, steps)) is dict):
                steps = (*steps, step)
        yield steps, issue["type"], len(steps) < len(issue["loc"])


class SchemaSubject(Subject, Drawer):
    """It has no state, so it is its own machine."""

    source_of_commands = "the model"
    how_to_draw = HOW_TO_DRAW
    _last_input: Json = None

    @classmethod
    def takes(cls, target: Any) -> bool:
        return isinstance(target, type) and issubclass(target, BaseModel)

    @cached_property
    def _described(self) -> tuple[Json, dict[str, Any]]:
        try:
            self.target.model_rebuild()
            return rules_of(self.target)
        except Exception as error:
            message = f"the fields of {self.reference.target} can't be read: {error}"
            raise InputError(message, hint="Correct it, so that its model_json_schema() works.") from None

    @cached_property
    def rules(self) -> Rules:
        return Rules(self._described[0])

    @cached_property
    def plan(self) -> Plan:
        commands = (one for case in self.reference.examples for one in case.commands)
        written = [restore(one[0]) for one in commands if _is_one_input(one)]
        return Plan(self.rules, self._refusals, written, self._text_from_source)

    def _text_from_source(self, random: Random) -> str:
        return from_source(Chooser(self, random).primitives, ()) or ""

    @cached_property
    def interface(self) -> Interface:
        if self.reference.port_is_schema is None:
            return UndecidedInterface()
        self.refuse_keys("a model whose port is a schema", "args", "only", "skip", "observe")
        name, (schema, classes) = self.reference.target.replace(":", ".").rpartition(".")[2], self._described
        keys = (key for model in schema["models"].values() for key in model.get("properties", ()))
        renamed = {other: key for key in keys if (other := self.reference.conventions.port_name(key)) != key}
        schema = schema | {"breaks": len(self.plan.breaks)} | ({"renamed": renamed} if renamed else {})
        return SchemaInterface(
            independent_steps=True,
            lists_its_inputs=True,
            cannot_explore="it is a schema, which has no states",
            operations=(Operation(name, name),),
            binding={"kind": "function", "calls": {name: {}}, "classes": {}, "schema": schema},
            places=places_of(classes),
        )

    def build(self, spec: Any) -> Machine:
        return self

    def step(self, command: Any) -> Any:
        self._last_input = given = command[0]
        parsed = self.target.model_validate_json(json_text(given))
        return comparable(self.rules, [self.rules.root], as_json(parsed), given)

    def snapshot(self) -> None:
        return None

    def error_fields(self, error: Exception) -> dict[str, str]:
        if not isinstance(error, ValidationError):
            return {}
        return {REFERENCE_ISSUES: encode(list(_located(error, self._last_input))[:_MOST_ISSUES]).decode()}

    def _refusals(self, given: Json) -> list[Steps]:
        try:
            self.target.model_validate_json(json.dumps(given))
        except ValidationError as error:
            issues = list(_located(error, given))
            meant = [steps for steps, code, in_union in issues if not (in_union and code in _OF_ANOTHER_MEMBER)]
            return meant or [steps for steps, _, _ in issues]
        except Exception:
            return [()]
        return []

    def commands(self, machine: Any) -> Options:
        return self

    def draw(self, chooser: Chooser) -> Json:
        given = self.plan.input(chooser.number, chooser.random)
        untyped = Anything()
        untyped.ranges = self.reference.conventions.ranges
        return [untyped.within_ranges(given, Drawing(chooser.primitives, Seen(), ""), "") if untyped.ranges else given]

    def drawn_now(self, chooser: Chooser) -> Json:
        """The cases share their valid inputs, and a validator that reads the clock must take them in each."""
        return None

    def stored_command(self, option: object) -> Json:
        return store(option)

    def offers(self, case: Case) -> bool:
        return not any(self.bad_commands([case]))

    def bad_commands(self, cases: Sequence[Case]) -> Iterator[BadCommand]:
        hint = 'The port is a schema, so write each command as a list of one JSON input: [{"name": "Ada"}].'
        for number, case in enumerate(cases):
            for place, command in enumerate(case.commands):
                if not is_wait(command) and not _is_one_input(command):
                    yield BadCommand(number, place, "is no list of one JSON input", hint)


def _is_one_input(command: Json) -> bool:
    with suppress(TypeError, ValueError):
        return type(command) is list and len(command) == 1 and bool(json_text(restore(command)))
    return False
