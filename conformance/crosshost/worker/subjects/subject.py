"""The reference as the rest of the worker sees it, whatever its kind: a way to build machines and to feed them."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache
from typing import Any, Protocol

from crosshost.errors import InputError
from crosshost.suite.case import Case
from crosshost.suite.constants import Constants
from crosshost.suite.interface import Interface
from crosshost.suite.model import Reference
from crosshost.values.canonical import Encoder, encode
from crosshost.values.stored import Json, dump, load
from crosshost.worker.fuzzer.options import DatetimeChoices, Options, stored
from crosshost.worker.messages import BadCommand
from crosshost.worker.sources import ProjectImporter

# Explaining a failure translates the same commands again and again, so this many short ones are remembered.
_REMEMBERED_TRANSLATIONS = 15_000
_LONGEST_REMEMBERED_BYTES = 500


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

    def port_command(self, command: Json) -> Json:
        """What the port gets in the command's place, if the interface has a binding. Raises ValueProblem."""
        return command

    def translated(self, command: Json) -> Json:
        """Gives what `port_command` does, from a cache if the command is short."""
        text = dump(command)
        return self._translation_of(text) if len(text) <= _LONGEST_REMEMBERED_BYTES else self.port_command(command)

    @cached_property
    def _translation_of(self) -> Callable[[bytes], Json]:
        return lru_cache(_REMEMBERED_TRANSLATIONS)(lambda text: self.port_command(load(text)))

    @abstractmethod
    def offers(self, case: Case) -> bool:
        """Whether the case could have been drawn, as far as the reference can tell."""

    def extremes(self, command: Json) -> Iterator[tuple[str, Json, Json]]:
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
