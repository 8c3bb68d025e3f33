"""A module. Each command is a call of one of its functions, and the state is null unless that changed an argument."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from types import ModuleType
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.interface import Interface
from crosshost.values.calls import is_wait
from crosshost.values.stored import Json
from crosshost.worker.calls.callee import Callee
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.members import behaviour_of, is_function, public_members
from crosshost.worker.subjects.objects import NamedObjects
from crosshost.worker.subjects.subject import Machine


class _Calls:
    def __init__(self, subject: CallSubject):
        self._caller = subject.caller()
        self.objects = NamedObjects(subject, subject.known_classes, self._caller)

    def step(self, command: Any) -> Any:
        return self.objects.step(command)

    def snapshot(self) -> Any:
        return self._caller.with_changes(self.objects.added_to(None))


class ModuleSubject(CallSubject):
    kind = "module"

    @classmethod
    def takes(cls, target: Any) -> bool:
        return isinstance(target, ModuleType)

    @cached_property
    def _members(self) -> dict[str, Any]:
        """The public members that `only` and `skip` leave, by name."""
        public = public_members(self.target)
        members = {name: member for name, member in vars(self.target).items() if is_function(member)} | public
        return {name: members[name] for name in self.chosen(list(public), members, "function or class")}

    @cached_property
    def callees(self) -> dict[str, Callee]:
        return {
            name: self.callee(name, member) if is_function(member) else self._constant(name)
            for name, member in self._members.items()
            if not isinstance(member, type | ModuleType)
        }

    def _constant(self, name: str) -> Callee:
        """A constant is read as if by a function that takes nothing."""
        callee = self.callee(name, lambda: getattr(self.target, name))
        if name.isupper():
            callee.port_name = self.reference.conventions.rename.get(name, name)
        return callee

    @cached_property
    def interface(self) -> Interface:
        self.refuse_keys("a module", "args", "observe")
        if not self.callees and not self._members and not self._has_only_classes:
            raise InputError(f"{self.target.__name__} has no public function to check", hint="Name another module.")
        interface = self.describe(
            independent_steps=self._has_independent_calls, cannot_explore="it is a module, which has no states"
        )
        return replace(
            interface,
            classes=tuple(name for name, member in self._members.items() if self._goes_unchecked(member)),
            cannot_draw=interface.cannot_draw if self.callees else "the module has only classes",
        )

    @property
    def _has_independent_calls(self) -> bool:
        """Chance, a moving clock and named objects each carry something from one call to the next."""
        written = (command for case in self.reference.examples for command in case.commands)
        if any(is_wait(command) or (type(command) is dict and "as" in command) for command in written):
            return False
        return not (self.signs.uses_chance or self.signs.sleeps or self._gives_functions)

    @property
    def _has_only_classes(self) -> bool:
        public = public_members(self.target).values()
        return bool(public) and not any(map(is_function, public))

    def _goes_unchecked(self, member: Any) -> bool:
        """Whether it is a submodule or a class with logic, and no suite has it, or a subclass of it, as reference."""
        others = self.reference.checked_elsewhere
        if isinstance(member, ModuleType):
            return member.__name__ not in others
        if not isinstance(member, type):
            return False
        is_compared = member in self.classes() and member not in self.view.plain_classes
        if not any(behaviour_of(member, is_compared=is_compared)):
            return False
        family = _with_subclasses(member)
        names = {kind.__name__ for kind in family} | {name for name, one in self._members.items() if one is member}
        for other in others:
            with suppress(InputError):
                if other.partition(":")[2] in names and self.importer.find(other) in family:
                    return False
        return True

    def sample_port_specs(self) -> Iterator[Json]:
        if self.kind == "module" and self.callees:
            yield {}

    def build(self, spec: Any) -> Machine:
        return _Calls(self)


def _with_subclasses(kind: type) -> list[type]:
    subclasses: list[type] = type.__subclasses__(kind)
    return [kind, *(one for subclass in subclasses for one in _with_subclasses(subclass))]
