"""Runs the end of one long case on many altered references, and the steps before it only once.

Every trial imports the reference anew, so a checkpoint is a pickle: it names classes and methods, and loading it gives
objects of the altered modules. A pickle misses a module's variables and can't hold a closure. So a checkpoint is used
only if the unaltered reference, imported anew, gives its own digests from it. Otherwise the steps are replayed.

For example, a game goes wrong at step 2,000. The first trial runs all steps, and each further one only the last few.
"""

import pickle
from collections.abc import Callable
from typing import Any

from crosshost.suite.case import Case
from crosshost.values.canonical import Encoder
from crosshost.values.stored import restore
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.runner import run_case
from crosshost.worker.subjects.subject import Subject
from crosshost.worker.surroundings.stubs import stub_log


class Resumed:
    """A subject whose constructor also brings the machine to a later step, by a call of `arrive`."""

    def __init__(self, subject: Any, arrive: Callable[[Any], Any]):
        self._subject, self._arrive = subject, arrive
        self.interface, self.error_fields = subject.interface, subject.error_fields

    def build(self, spec: Any) -> Any:
        return self._arrive(self._subject.build(spec))

    def for_frames(self) -> tuple[Callable[[Any], Any], Encoder]:
        build, encode = self._subject.for_frames()
        return lambda spec: self._arrive(build(spec)), encode


def replayed(machine: Any, case: Case, lead: int) -> Any:
    """The machine after the first `lead` commands, for which no frames are made."""
    if not all(advance(machine, command) for command in case.commands[:lead]):
        raise RecursionError("an earlier step did not end")
    stub_log.calls.clear()
    return machine


def _is_bare(subject: Subject, machine: Any) -> bool:
    """Whether the machine is the user's own object, and no wrapper of ours."""
    return isinstance(subject.target, type) and isinstance(machine, subject.target)


def _pickled(subject: Subject, machine: Any) -> bytes:
    if _is_bare(subject, machine):
        return pickle.dumps((machine, {}, {}))
    named = getattr(machine, "objects", None)
    return pickle.dumps((machine.instance, named.values if named else {}, named.kinds if named else {}))


def unpickled(subject: Subject, machine: Any, checkpoint: bytes) -> Any:
    """A new machine with the checkpoint's state in place of its own."""
    instance, values, kinds = pickle.loads(checkpoint)
    if _is_bare(subject, machine):
        return instance
    machine.instance = instance
    if kinds:
        machine.objects.values, machine.objects.kinds = values, kinds
    return machine


def checkpoint_of(load: Callable[[], Subject], case: Case, lead: int) -> bytes | None:
    """The state after `lead` commands, or None if it can't stand for them. `load` imports the unaltered reference."""
    taken: list[bytes] = []

    def replay(subject: Subject, machine: Any) -> Any:
        taken.append(_pickled(subject, replayed(machine, case, lead)))
        return machine

    def digests(arrive: Callable[[Subject, Any], Any]) -> str:
        subject = load()
        resumed: Any = Resumed(subject, lambda machine: arrive(subject, machine))
        answer = run_case(resumed, Replayer(subject).spec(case.spec), restore(case.commands[lead:]))
        # The first digest may show what the earlier steps did to the constructor's arguments.
        return str(answer["digests"]).partition(" ")[2]

    own = digests(replay)
    return taken[0] if own and own == digests(lambda subject, new: unpickled(subject, new, taken[0])) else None
