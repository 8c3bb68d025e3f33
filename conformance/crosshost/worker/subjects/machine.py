"""A class with step() and snapshot(), and perhaps commands(), specs() and key()."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.values.calls import is_wait
from crosshost.values.canonical import Encoder, encoder_through
from crosshost.values.stored import dump
from crosshost.worker.fuzzer.options import Options, as_options
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.subjects.subject import Machine, Subject


class _Viewed:
    """A machine whose results and states are compared under the suite's `names` and `types`."""

    def __init__(self, instance: Any, view: Callable[[Any], Any]):
        self.instance, self._view = instance, view

    def step(self, command: Any) -> Any:
        return self._view(self.instance.step(command))

    def snapshot(self) -> Any:
        return self._view(self.instance.snapshot())


class MachineSubject(Subject):
    source_of_commands = "commands()"
    how_to_draw = "Add a method commands() that returns the commands to try."

    @classmethod
    def takes(cls, target: Any) -> bool:
        return isinstance(target, type) and hasattr(target, "step") and hasattr(target, "snapshot")

    @cached_property
    def interface(self) -> Interface:
        name, conventions = self.reference.target, self.reference.conventions
        self.refuse_keys("a machine", "only", "skip", "observe")
        if self.reference.args:
            hint = "Remove `args`, and give the class a method commands()."
            raise InputError(f"`args` is for a function, and {name} is a class", hint=hint)
        if conventions.calls or conventions.fails != "throw":
            raise InputError(f"`fails` and `calls` are not for a machine, which {name} is", hint="Remove them.")
        lack = "" if hasattr(self.target, "commands") else f"{self.target.__name__} has no commands()"
        binding = self._view and {"kind": "machine", "calls": {}, "classes": {}, "types": dict(conventions.types)}
        return Interface(False, lists_its_inputs=not lack, cannot_draw=lack, cannot_explore=lack, binding=binding)

    @cached_property
    def _view(self) -> Callable[[Any], Any] | None:
        if not (conventions := self.reference.conventions).change_values:
            return None
        from crosshost.worker.calls.port_view import PortView
        from crosshost.worker.hints.catalogue import Hints

        return PortView(conventions, Hints(conventions), public_only=False)

    def build(self, spec: Any) -> Machine:
        return _Viewed(self.target(spec), self._view) if self._view else self.target(spec)

    def for_frames(self) -> tuple[Callable[[Any], Machine], Encoder]:
        return (self.target, self._encoder) if self._encoder else super().for_frames()

    @cached_property
    def _encoder(self) -> Encoder | None:
        # orjson writes an enum's value without asking.
        return encoder_through(self._view) if self._view and "Enum" not in self.reference.conventions.types else None

    def instance(self, machine: Any) -> Any:
        return machine.instance if self._view else machine

    def offers(self, case: Case) -> bool:
        machine = None if self.interface.cannot_draw else Replayer(self).arrive(case.spec, [])
        for command in case.commands:
            if machine is None or type(options := self.commands(machine)) is not list:
                break
            if not is_wait(command) and dump(command) not in (dump(self.stored_command(option)) for option in options):
                return False
            advance(machine, command)
        return True

    def commands(self, machine: Any) -> Options:
        return as_options(self.instance(machine).commands(), self.source_of_commands)

    @cached_property
    def patches(self) -> Options | None:
        return as_options(self.target.specs(), "specs()") if hasattr(self.target, "specs") else None

    def state_key(self, machine: Any) -> Any:
        return self.instance(machine).key() if self.has_own_key else machine.snapshot()

    @property
    def has_own_key(self) -> bool:
        return callable(getattr(self.target, "key", None))
