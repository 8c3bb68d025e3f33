"""What the reference offers to choose from, as a list, a Hypothesis strategy or a Drawer, and choosing from it."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from crosshost.errors import InputError
from crosshost.suite.case import with_now
from crosshost.suite.constants import Constants
from crosshost.suite.interface import Interface
from crosshost.values.canonical import write
from crosshost.values.stored import Json, ValueProblem, store

if TYPE_CHECKING:
    from crosshost.worker.fuzzer.primitives import Primitives
    from crosshost.worker.hints.drawing import Seen

# A list, or else something to draw from. Hypothesis is slow to import, so its types can't be named here.
Options = Any

# How often a case keeps the spec as it is, where `specs()` offers patches.
PLAIN_SPEC_SHARE = 0.25
# How often a case names further objects.
_OBJECTS_SHARE = 0.35


class DatetimeKinds(Protocol):
    def is_naive(self, function: str, name: str) -> bool: ...


class DatetimeChoices(Protocol):
    """See datetimes.py."""

    @property
    def kinds(self) -> DatetimeKinds: ...

    def mended(self, patch: Json, commands: list[Json]) -> tuple[Json, list[Json]]: ...


class Drawable(Protocol):
    """What choosing a case's inputs needs of a Subject."""

    @property
    def interface(self) -> Interface: ...

    @property
    def constants(self) -> Constants: ...

    @property
    def patches(self) -> Options | None: ...

    @property
    def datetimes(self) -> DatetimeChoices | None: ...

    def drawn_now(self, chooser: "Chooser") -> Json:
        """None if the reference has no use for one."""


class Drawer(ABC):
    """Options that are drawn from type hints."""

    @abstractmethod
    def draw(self, chooser: "Chooser") -> Json: ...


def is_strategy(options: object) -> bool:
    # Whoever made a strategy has imported Hypothesis.
    strategies = sys.modules.get("hypothesis.strategies")
    return strategies is not None and isinstance(options, strategies.SearchStrategy)


def stored(value: object, source: str) -> Json:
    try:
        return store(value)
    except ValueProblem as problem:
        raise InputError(f"{source} gave a value that can't be stored: {problem}", hint="Give plain data.") from None


def as_options(offered: Any, source: str) -> Options:
    if type(offered) is list or is_strategy(offered):
        return offered
    if isinstance(offered, str | bytes | Mapping) or not isinstance(offered, Iterable):
        message = f"{source} gave a {type(offered).__name__}"
        raise InputError(message, hint="Give a list, or a Hypothesis strategy.")
    if isinstance(offered, Set):  # whose order can depend on addresses in memory
        return sorted(offered, key=lambda option: write(stored(option, source)))
    return list(offered)


class Chooser:
    """The random choices of one case."""

    def __init__(
        self,
        subject: Drawable,
        random: Random,
        *,
        searching: bool = False,
        unaided: bool = False,
        kinds: DatetimeKinds | None = None,
        number: int | None = None,
    ):
        """`searching` is for `fuzz`, which may try what would be out of place in a golden file.

        If `unaided`, calls are drawn without a look at the written cases, as far as hints allow.
        `kinds` is for a trial of which datetimes the reference takes. `number` is a generated case's, from 0.
        """
        self.unaided, self.number = unaided, number
        self._subject, self._kinds = subject, kinds
        self.random, self.searching = random, searching

    @cached_property
    def seen(self) -> "Seen":
        from crosshost.worker.hints.drawing import SAME_NAME_SHARES, Seen

        return Seen(0 if self._subject.interface.independent_steps else self.random.choice(SAME_NAME_SHARES))

    @cached_property
    def primitives(self) -> "Primitives":
        from crosshost.worker.fuzzer.primitives import Primitives

        from_hints = not self._subject.interface.lists_its_inputs
        primitives = Primitives(self.random, self._subject.constants, safe_integers=from_hints, extremes=self.searching)
        primitives.is_naive, primitives.offsets = self._is_naive, self._kinds is None
        return primitives

    def _is_naive(self, function: str, name: str) -> bool:
        if self._kinds:
            return self._kinds.is_naive(function, name)
        return (datetimes := self._subject.datetimes) is not None and datetimes.kinds.is_naive(function, name)

    @property
    def mends(self) -> bool:
        """Whether `mended` runs the reference."""
        return "datetime" in self._subject.interface.types and not self._subject.interface.lists_its_inputs

    def mended(self, patch: Json, commands: list[Json]) -> tuple[Json, list[Json]]:
        """A drawn case, without the datetimes that would have a correct port blamed."""
        datetimes = self._subject.datetimes if self.mends else None
        return datetimes.mended(patch, commands) if datetimes else (patch, commands)

    def pick(self, options: Options, *, again: bool = False) -> list[Any]:
        """One option, or none if there are none. `again` asks for the last one again, as far as it can be drawn."""
        if type(options) is list:
            return [options[int(self.random.random() * len(options))]] if options else []
        if isinstance(options, Drawer):
            return [options.draw(self)]
        from crosshost.worker.fuzzer.hypothesis_bridge import draw_from

        drawn = draw_from(options, self.primitives, again=again)
        if not drawn and not options.is_empty:
            message = f"a strategy of the reference gave no value in many tries: {options!r:.200}"
            raise InputError(message, hint="Loosen its filters, or build the values that they look for.")
        return drawn

    @cached_property
    def wait_share(self) -> float:
        """Of this case's steps. In some cases nearly no time passes, so that things get done before they expire."""
        return self.random.choice((0.03, 0.1, 0.25))

    @cached_property
    def wants_objects(self) -> bool:
        return self.random.random() < _OBJECTS_SHARE

    def patch(self) -> Json:
        return with_now(self._subject.drawn_now(self), self.plain_patch())

    def plain_patch(self) -> Json:
        """Without a `now`."""
        patches = self._subject.patches
        if isinstance(patches, Drawer):
            return patches.draw(self)
        if patches is None or self.random.random() < PLAIN_SPEC_SHARE:
            return {}
        return next((stored(patch, "specs()") for patch in self.pick(patches)), {})
