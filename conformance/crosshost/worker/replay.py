"""Bringing the reference to a state, with no frames made on the way. Faults are for the real run to report."""

from typing import Any, Protocol

from crosshost.suite.case import patched
from crosshost.suite.model import Reference
from crosshost.values.calls import is_wait
from crosshost.values.stored import Json, dump, load, restore
from crosshost.worker.origins import EXHAUSTION
from crosshost.worker.surroundings import whole as surroundings
from crosshost.worker.surroundings.stubs import stub_log


class Buildable(Protocol):
    reference: Reference

    def build(self, spec: Any) -> Any: ...


class Replayer:
    def __init__(self, subject: Buildable):
        self._subject = subject
        self._patch: Json = None
        self._text = b""

    def spec(self, patch: Json) -> Any:
        """A copy of its own for one machine. Parsing is the quickest way to make it."""
        if patch is not self._patch or not self._text:
            self._patch, self._text = patch, dump(patched(self._subject.reference.spec, patch))
        return restore(load(self._text)) if b'"#' in self._text else load(self._text)

    def build(self, patch: Json) -> Any:
        """A new machine, in the surroundings of a case that has just begun."""
        return self._subject.build(surroundings.begin(self.spec(patch)))

    def arrive(self, patch: Json, commands: list[Json]) -> Any:
        """A new machine after these commands, or None if it doesn't get that far."""
        try:
            machine = self.build(patch)
        except (Exception, SystemExit):
            return None
        return machine if all(advance(machine, command) for command in commands) else None


def take_step(machine: Any, command: Json) -> Any:
    stub_log.calls.clear()
    return surroundings.wait(command) if is_wait(command) else machine.step(restore(command))


def advance(machine: Any, command: Json) -> bool:
    """Whether the case can go on."""
    try:
        take_step(machine, command)
    except EXHAUSTION:
        return False
    except Exception:
        return True
    except SystemExit:
        return False
    return True
