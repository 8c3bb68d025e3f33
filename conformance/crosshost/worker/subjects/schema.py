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
    ROUNDS,
    Rules,
    SchemaInterface,
    UndecidedInterface,
    value_at,
)
from crosshost.suite.interface import Interface, Operation
from crosshost.values.calls import is_wait
from crosshost.values.canonical import encode
from crosshost.values.paths import Steps, format_path
from crosshost.values.stored import Json, restore, store
from crosshost.worker.fuzzer.options import Chooser, Drawer, Options
from crosshost.worker.fuzzer.texts import from_source
from crosshost.worker.messages import BadCommand
from crosshost.worker.schemas.breaks import Break, breaks_of
from crosshost.worker.schemas.inputs import TRIES_FOR_A_FIRST_INPUT, Drafter
from crosshost.worker.schemas.parsed import as_json, comparable
from crosshost.worker.schemas.rules import places_of, rules_of
from crosshost.worker.subjects.subject import Machine, Subject

_MOST_ISSUES = 20
# In the later rounds, this share of the optional fields is given.
_GIVEN_SHARE = 0.5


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
    how_to_draw = "Write a case with an input that it accepts, or record its tests with --from-pytest."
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
    def _breaks(self) -> list[Break]:
        return breaks_of(self.rules)

    @cached_property
    def interface(self) -> Interface:
        if self.reference.port_is_schema is None:
            return UndecidedInterface()
        self.refuse_keys("a model whose port is a schema", "args", "only", "skip", "observe")
        name, (schema, classes) = self.reference.target.replace(":", ".").rpartition(".")[2], self._described
        keys = (key for model in schema["models"].values() for key in model.get("properties", ()))
        renamed = {other: key for key in keys if (other := self.reference.conventions.port_name(key)) != key}
        schema = schema | {"breaks": len(self._breaks)} | ({"renamed": renamed} if renamed else {})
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

    def validated(self, given: Json) -> Any:
        return self.target.model_validate_json(json_text(given))

    def step(self, command: Any) -> Any:
        self._last_input = given = command[0]
        return comparable(self.rules, [self.rules.root], as_json(self.validated(given)), given)

    def snapshot(self) -> None:
        return None

    def error_fields(self, error: Exception) -> dict[str, str]:
        if not isinstance(error, ValidationError):
            return {}
        return {REFERENCE_ISSUES: encode(list(_located(error, self._last_input))[:_MOST_ISSUES]).decode()}

    def _refusals(self, given: Json) -> list[Steps]:
        try:
            self.validated(given)
        except ValidationError as error:
            return [steps for steps, _, _ in _located(error, given)]
        except Exception:
            return [()]
        return []

    def commands(self, machine: Any) -> Options:
        return self

    def _drafter(self, chooser: Chooser) -> Drafter:
        return Drafter(self.rules, self._refusals, chooser.random, lambda: from_source(chooser.primitives, ()) or "")

    @cached_property
    def _first_input(self) -> Json:
        """A valid one with all the fields that fit. Where drawing finds none, the written cases may have one."""
        drafter = self._drafter(Chooser(self, Random(0)))
        drawn = drafter.valid(1, tries=TRIES_FOR_A_FIRST_INPUT)
        written = (restore(one[0]) for case in self.reference.examples for one in case.commands if not is_wait(one))
        if not (refused := self._refusals(drawn)):
            return drawn
        if accepted := [one for one in written if not self._refusals(one)]:
            return max(accepted, key=lambda one: len(json_text(one)))
        where = f"`{format_path(refused[0])}`" if refused[0] else "the input as a whole"
        message = f"no input that {self.target.__name__} accepts could be drawn: it kept refusing {where}"
        raise InputError(message, hint=self.how_to_draw)

    def draw(self, chooser: Chooser) -> Json:
        """The first cases go through the breaks in order. Later ones, and those of `fuzz`, choose by chance."""
        drafter, random, breaks = self._drafter(chooser), chooser.random, self._breaks
        turn, index = (ROUNDS, 0) if chooser.number is None else divmod(chooser.number, len(breaks))
        if turn == 0:
            return [drafter.broken(self._first_input, breaks[index], mends_around=False)]
        if turn >= ROUNDS and random.random() < 0.4:
            return [drafter.fresh(self.rules.root, _GIVEN_SHARE, guessing=random.random() < 0.3)]
        base = drafter.valid(_GIVEN_SHARE)
        base = self._first_input if self._refusals(base) else base
        if turn < ROUNDS:
            return [drafter.broken(base, breaks[index], mends_around=True)]
        return [
            drafter.varied(base)
            if random.random() < 0.5
            else drafter.broken(base, random.choice(breaks), mends_around=False)
        ]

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
