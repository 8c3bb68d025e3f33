"""The reference as the rest of the worker sees it, whatever its kind: a way to build machines and to feed them."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from crosshost.errors import InputError
from crosshost.suite.case import Case, split_now, with_now
from crosshost.suite.constants import Constants
from crosshost.suite.interface import Interface
from crosshost.suite.model import Reference
from crosshost.values.calls import WAIT
from crosshost.values.canonical import Encoder, encode
from crosshost.values.stored import Json, ValueProblem, store
from crosshost.worker.fuzzer.options import Chooser, DatetimeChoices, Options, stored
from crosshost.worker.messages import BadCommand
from crosshost.worker.sources import ProjectImporter
from crosshost.worker.surroundings.clock import clock
from crosshost.worker.surroundings.signs import Signs, signs_in

if TYPE_CHECKING:
    from crosshost.worker.calls.port_view import PortView
    from crosshost.worker.fuzzer.instants import Instants

# A wait may be for a duration that one of this many latest commands gave.
_COMMANDS_WITH_DURATIONS = 3


class Machine(Protocol):
    def step(self, command: Any) -> Any: ...

    def snapshot(self) -> Any: ...


class Subject(ABC):
    # Where the commands come from, for messages.
    source_of_commands: str
    # What to do if no command can be drawn.
    how_to_draw: str

    def __init__(self, target: Any, reference: Reference, importer: ProjectImporter):
        self.target, self.reference, self.importer = target, reference, importer

    @classmethod
    @abstractmethod
    def takes(cls, target: Any) -> bool:
        """Whether this kind of subject serves for what the suite's `reference` names."""

    @property
    @abstractmethod
    def interface(self) -> Interface: ...

    @abstractmethod
    def build(self, spec: Any) -> Machine: ...

    def for_frames(self) -> tuple[Callable[[Any], Machine], Encoder]:
        """The quickest way to build a machine and to encode its frames."""
        return self.build, encode

    @abstractmethod
    def commands(self, machine: Any) -> Options:
        """What may be tried next."""

    @cached_property
    def constants(self) -> Constants:
        """The constants in the reference's source. `fuzz` adds the port's."""
        from crosshost.worker.fuzzer.literals import constants_of

        return constants_of(map(inspect.getmodule, self.code()))

    def code(self) -> list[Any]:
        """The functions and classes under test."""
        return [self.target]

    @property
    def datetimes(self) -> DatetimeChoices | None:
        """What chooses between naive and aware datetimes, where those are drawn from type hints."""
        return None

    def learn(self, command: Json) -> None:  # noqa: B027
        """Takes note of a command that reached new code, to try others like it."""

    def stored_command(self, option: object) -> Json:
        return stored(option, self.source_of_commands)

    @cached_property
    def patches(self) -> Options | None:
        """The spec patches to try, if the reference has any."""
        return None

    def state_key(self, machine: Any) -> Any:
        """What tells one state from another, for `explore`."""
        return machine.snapshot()

    @property
    def has_own_key(self) -> bool:
        """Whether `state_key` is the user's own idea of a state, which need not be checked."""
        return False

    def instance(self, machine: Any) -> Any:
        """The user's own object behind a machine."""
        return machine

    def port_spec(self, patch: Json) -> Json:
        """What the port gets in the patch's place, if the interface has a binding. Raises ValueProblem."""
        return patch

    def sample_port_specs(self) -> Iterator[Json]:
        """A few specs as the port gets them, so that it can build an object and list its members."""
        return iter(())

    def port_commands(self, commands: list[Json]) -> list[Json]:
        """What the port gets in their place, if the interface has a binding."""
        return commands

    def port_case(self, case: Case) -> Case:
        now, patch = split_now(case.spec)
        return Case(case.name, self.port_commands(case.commands), with_now(now, or_unfit(self.port_spec, patch)))

    @cached_property
    def signs(self) -> Signs:
        return signs_in(self.code())

    @cached_property
    def _instants(self) -> "Instants":
        from crosshost.worker.fuzzer.instants import Instants

        return Instants(self.signs)

    def drawn_now(self, chooser: Chooser) -> Json:
        """The instant also fixes chance, so it is drawn for that too."""
        if not self.signs.reads_clock and not self.signs.uses_chance:
            return None
        now = self._instants.now(chooser.random)
        self._show_clock(chooser, now)
        return store(now)

    def _show_clock(self, chooser: Chooser, now: datetime) -> None:
        """Lets an argument be the present, or close to it."""
        if self.signs.reads_clock and self.interface.operations:
            near = now + timedelta(seconds=self._instants.wait(chooser.random, (), 0) * chooser.random.choice((-1, 1)))
            for value in (near, near.date(), now.date(), now):
                chooser.seen.add("", value)

    def instead_of(self, command: Json, chooser: Chooser, machine: Any, patch: Json, earlier: list[Json]) -> Json:
        """The command that was drawn next, or now and then a wait."""
        if self.interface.independent_steps or not self.signs.reads_clock:
            return command
        if chooser.random.random() >= chooser.wait_share:
            return command
        inputs = [self.reference.spec, split_now(patch)[1], *earlier[-_COMMANDS_WITH_DURATIONS:]]
        seconds = self._instants.wait(chooser.random, inputs, clock.elapsed / 1000)
        self._show_clock(chooser, clock.now + timedelta(seconds=seconds))
        return {WAIT: seconds}

    def error_fields(self, error: Exception) -> dict[str, str]:
        """The canonical texts of its public fields, under the port's names."""
        return self.view.error_fields(error) if vars(error) or type(error).__module__ != "builtins" else {}

    @cached_property
    def view(self) -> "PortView":
        """Sees what is public in a value."""
        from crosshost.worker.calls.port_view import PortView
        from crosshost.worker.hints.catalogue import Hints

        return PortView(self.reference.conventions, Hints(self.reference.conventions), public_only=True)

    @abstractmethod
    def offers(self, case: Case) -> bool:
        """Whether the case could have been drawn, as far as the reference can tell."""

    def extremes(self, command: Json) -> Iterator[tuple[Json, ...]]:
        """The parameters whose values lie far beyond ordinary ones for want of a bound, each with an ordinary range."""
        return iter(())

    def refuse_keys(self, what: str, *keys: str) -> None:
        settings = {"args": self.reference.args, **asdict(self.reference.members)}
        for key in keys:
            if settings[key]:
                raise InputError(
                    f"`{key}` is not for {what}, which {self.reference.target} is", hint=f"Remove `{key}`."
                )

    def bad_commands(self, cases: Sequence[Case]) -> Iterator[BadCommand]:
        return iter(())


def or_unfit(translate: Callable[[Json], Json], value: Json) -> Json:
    """What can't be put into the port's terms makes the port's step a crash, with the reason."""
    try:
        return translate(value)
    except ValueProblem as problem:
        return {"#unfit": problem.problem}
