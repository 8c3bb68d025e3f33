"""What a lone function, a module and an ordinary class share: commands that are calls, with typed arguments."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import Any

from crosshost.errors import InputError, did_you_mean
from crosshost.suite.case import Case
from crosshost.suite.conventions import distinct
from crosshost.suite.interface import Interface
from crosshost.values.calls import called_name
from crosshost.values.stored import Json, ValueProblem, restore, store
from crosshost.words import is_named
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.calls.running import Caller
from crosshost.worker.fuzzer.call_drawer import CallDrawer
from crosshost.worker.fuzzer.options import Chooser, DatetimeChoices, Options
from crosshost.worker.hints.annotations import is_named_tuple, is_typed_dict
from crosshost.worker.hints.catalogue import Hints
from crosshost.worker.hints.drawing import Drawing, Seen
from crosshost.worker.hints.hint import Hint, Misfit, Rejected
from crosshost.worker.hints.records import Record
from crosshost.worker.hints.scalars import Coded
from crosshost.worker.messages import BadCommand
from crosshost.worker.subjects.subject import Subject

_CALL = 'Write each command as {"call": "name", "args": [...], "kwargs": {...}}.'


class CallSubject(Subject):
    source_of_commands = "a type hint"
    how_to_draw = "Give it a type hint that can be carried, or write a case that calls it."
    # "module", "class" or "function", for the port's side.
    kind: str

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.reference.conventions)

    @cached_property
    def view(self) -> PortView:
        return PortView(self.reference.conventions, self.hints, public_only=True)

    @cached_property
    def inbound(self) -> PortView:
        return PortView(self.reference.conventions, self.hints, public_only=True, inbound=True)

    @property
    @abstractmethod
    def callees(self) -> dict[str, Callee]: ...

    def callee(self, name: str, function: Any, *, takes_self: bool = False) -> Callee:
        conventions, has_twin = self.reference.conventions, name not in self.reference.twinless
        return Callee(name, function, conventions, self.hints, self.view, takes_self=takes_self, has_twin=has_twin)

    def chosen(self, public: Sequence[str], available: Iterable[str], what: str) -> list[str]:
        """The names that `only` and `skip` leave. `only` may also name one that isn't public."""
        members = self.reference.members
        names = [*public, *(name for name in available if name in members.only and name not in public)]
        for key, patterns in (("only", members.only), ("skip", members.skip)):
            for pattern in patterns:
                if not any(is_named(name, [pattern]) for name in names) and (key == "only" or "*" not in pattern):
                    message = f'`{key}` names "{pattern}", which is no {what} of {self.reference.target}'
                    raise InputError(message, hint=did_you_mean(pattern, names))
        return [name for name in names if is_named(name, members.only or ["*"]) and not is_named(name, members.skip)]

    def parameter_hints(self) -> list[Hint]:
        return [part for callee in self.callees.values() for hint in callee.hints for part in hint.walk()]

    def all_hints(self) -> list[Hint]:
        return [*self.parameter_hints(), *(part for one in self.callees.values() for part in one.returns.walk())]

    def classes(self) -> list[type]:
        """The classes whose instances may be in a frame, as far as the hints tell."""
        kinds = dict.fromkeys(hint.kind if isinstance(hint, Record) else hint.result_class for hint in self.all_hints())
        return [kind for kind in kinds if kind and not is_named_tuple(kind)]

    def describe(self, *, independent_steps: bool, cannot_explore: str, **binding: Json) -> Interface:
        conventions = self.reference.conventions
        given = {hint.kind for hint in self.parameter_hints() if isinstance(hint, Record)}
        self.view.plain_classes = {kind for kind in given if not conventions.converter_name(kind)} - {self.target}
        lacks = {name: self.drawer.obstacle(callee) for name, callee in self.callees.items()}
        # Two names for one function, such as `get_x` and an older `getX`, may share a twin.
        layouts = {callee.port_name: callee.layout for callee in self.callees.values()}
        if unlike := {one.port_name for one in self.callees.values() if one.layout != layouts[one.port_name]}:
            distinct({one.name: one.port_name for one in self.callees.values() if one.port_name in unlike}, "the suite")
        name, lack = next(iter(lacks.items()), ("", ""))
        binding |= {
            "kind": self.kind,
            "calls": layouts,
            "classes": {kind.__name__: self._port_names(kind) for kind in self.classes()},
            "types": dict(conventions.types),
        }
        return Interface(
            independent_steps,
            lists_its_inputs=False,
            cannot_draw=f"arguments can't be drawn for {name}(): {lack}" if lacks and all(lacks.values()) else "",
            cannot_explore=cannot_explore,
            operations=tuple(callee.operation(lacks[name]) for name, callee in self.callees.items()),
            binding=binding,
            draws_from_cases=all(callee.obstacle for callee in self.callees.values()),
            types=tuple(
                dict.fromkeys(hint.type_name for hint in self.all_hints() if isinstance(hint, Coded) and hint.type_name)
            ),
        )

    def _port_names(self, kind: type) -> list[str]:
        if is_typed_dict(kind):
            port_name = self.reference.conventions.port_name
            return list(distinct({name: port_name(name) for name in kind.__annotations__}, kind.__name__).values())
        return list(distinct(self.view.names_of(kind), kind.__name__).values())

    def parse(self, command: Any) -> tuple[Callee, Arguments]:
        """The function and the stored arguments of a command. Raises ValueProblem if it calls none of the suite's."""
        if (callee := self.callees.get(called_name(command) or "")) is None:
            raise ValueProblem("is no call of a function in the suite")
        return callee, Arguments(command.get("args", []), command.get("kwargs", {}))

    def command(self, callee: Callee, given: Arguments) -> Json:
        return {"call": callee.name, "args": given.args} | ({"kwargs": given.kwargs} if given.kwargs else {})

    def read(self, command: Any) -> tuple[Callee, Arguments]:
        callee, given = self.parse(command)
        return callee, self._read_arguments(callee, given)

    def _read_arguments(self, callee: Callee, given: Arguments) -> Arguments:
        """Raises Rejected if an argument's own class refuses it."""
        try:
            return callee.read(given)
        except Rejected:
            raise
        except Misfit as misfit:
            raise ValueProblem(f"is a call that {misfit}") from None

    def call_of(self, command: Any) -> tuple[Callee, Arguments]:
        """Reads a command in order to run it. If an argument's own class refuses it, that is the step's outcome."""
        try:
            return self.read(command)
        except Rejected as rejected:
            raise rejected.__cause__ or rejected from None

    def caller(self) -> Caller:
        return Caller(self.view)

    def port_command(self, command: Json) -> Json:
        callee, given = self.parse(restore(command))
        # What Python's class refuses goes to the port as plain data, and the port must refuse it too.
        with suppress(Rejected):
            given = self._read_arguments(callee, given)
        marks = (
            {"endsInOptions": True} if callee.layout.get("options") == "last" and callee.has_options_in(given) else {}
        )
        return {"call": callee.port_name, "args": store(callee.for_port(given, self.inbound))} | marks

    @cached_property
    def drawer(self) -> CallDrawer:
        return CallDrawer(self)

    @property
    def datetimes(self) -> DatetimeChoices:
        return self.drawer.datetimes

    def commands(self, machine: Any) -> Options:
        return self.drawer

    def code(self) -> list[Any]:
        return [self.target, *(callee.function for callee in self.callees.values())]

    def learn(self, command: Json) -> None:
        self.drawer.learn(command)

    def stored_command(self, option: object) -> Json:
        return option

    def drawing(self, chooser: Chooser, callee: Callee) -> Drawing:
        return Drawing(chooser.primitives, chooser.seen, callee.name)

    def allows(self, callee: Callee, stored: Arguments) -> bool:
        """Whether the call keeps to the signature, the hints and the suite's `ranges`."""
        drawing = Drawing(self._idle.primitives, Seen(), callee.name)
        try:
            callee.signature.bind(*stored.args, **stored.kwargs)
            given = callee.read(Arguments(restore(stored.args), restore(stored.kwargs)), strict=True)
            callee.for_port(given, self.inbound)
            if any(callee.is_left_out(slot, value) for slot, value in callee.slots(given)):
                return False
            return all(slot.hint.allows(value, drawing, slot.name) for slot, value in callee.slots(given))
        except Exception:
            return False

    @cached_property
    def _idle(self) -> Chooser:
        return Chooser(self, Random(0))

    def offers(self, case: Case) -> bool:
        return all(map(self.fits, case.commands))

    def fits(self, command: Json) -> bool:
        try:
            return self.allows(*self.parse(command))
        except ValueProblem:
            return False

    def extremes(self, command: Json) -> Iterator[tuple[str, Json, Json]]:
        def within(name: str, hint: Hint, value: Any) -> Iterator[tuple[str, Json, Json]]:
            hint = hint.resolved(value)
            if hint.holds(value) and (ordinary := hint.extreme(value)):
                yield name, *ordinary
            for label, inner, member in hint.members(value) if hint.holds(value) else ():
                yield from within(label or name, inner, member)

        with suppress(ValueProblem, Rejected):
            callee, given = self.read(restore(command))
            for slot, value in callee.slots(given):
                yield from within(slot.name, slot.hint, value)

    def bad_commands(self, cases: Sequence[Case]) -> Iterator[BadCommand]:
        for number, case in enumerate(cases):
            for place, command in enumerate(case.commands):
                if problem := self.problem_of(command):
                    yield BadCommand(number, place, *problem)

    def problem_of(self, command: Json) -> tuple[str, str] | None:
        """What is wrong with a written command, and what to do about it."""
        if (name := called_name(command)) is None:
            return "is no call", _CALL
        if name not in self.callees:
            return f'calls "{name}", which is not in the suite', did_you_mean(name, list(self.callees))
        return self.argument_problem(*self.parse(restore(command)))

    def argument_problem(self, callee: Callee, given: Arguments) -> tuple[str, str] | None:
        hint = f"In Python it is {callee.name}({', '.join(callee.signature.parameters)})."
        try:
            callee.signature.bind(*given.args, **given.kwargs)
        except TypeError as error:
            return f"doesn't fit the signature: {error}", hint
        try:
            # A plain value of another type may be meant to be refused. A misspelt Decimal or field never is.
            for slot, value in callee.slots(given):
                if value is not None and any(isinstance(part, Coded | Record) for part in slot.hint.walk()):
                    callee.read(Arguments([], {slot.name: value}), strict=True)
            store(callee.for_port(callee.read(given), self.inbound))
        except Misfit as misfit:
            return str(misfit), hint
        except ValueProblem as problem:
            return f"has an argument that {problem.problem}", "Change the argument, or the suite's `types`."
        return None
