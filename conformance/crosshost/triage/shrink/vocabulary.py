"""Learns from a sample which commands the reference offers, so that shrinking doesn't make up others."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from crosshost.suite.interface import Interface
from crosshost.values.calls import action_name
from crosshost.values.codecs.codec import Codec
from crosshost.values.paths import Steps
from crosshost.values.simpler import parts, weight
from crosshost.values.stored import Json, dump, is_tag, scalar_in

# The commands that are learnt from.
_MAX_SAMPLE = 20_000
# A closed set has at most this many texts, or this many other values.
_MAX_WORDS = 64
_MAX_CODES = 8
# The dates, decimals and such that are remembered for each place in a command.
_MAX_TAGGED = 500
# Values are a closed set, like verbs or ratings, if each was seen this often on average.
_REPEATS = 6

Slot = tuple[Hashable, ...]


@dataclass
class _Seen:
    """All that stood at one place in the commands."""

    values: Counter[Json] = field(default_factory=Counter)
    sizes: set[int] = field(default_factory=set)
    tagged: list[Json] = field(default_factory=list)

    @cached_property
    def closed(self) -> bool:
        limit = _MAX_WORDS if all(type(value) is str for value in self.values) else _MAX_CODES
        return 0 < len(self.values) <= limit and self.values.total() >= _REPEATS * len(self.values)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        numbers = [value for value in self.values if type(value) in (int, float)]
        return min(numbers, default=math.inf), max(numbers, default=-math.inf)

    @cached_property
    def characters(self) -> set[str]:
        return {character for value in self.values if type(value) is str for character in value}

    def _spans(self, codec: Codec[Any], value: Any) -> bool:
        """Whether the value lies between others of its type that were seen here."""
        seen = [scalar[1] for scalar in self._scalars if scalar[0] is codec]
        try:
            return bool(seen) and (not codec.name or min(seen) <= value <= max(seen))
        except (TypeError, ArithmeticError):
            return False

    @cached_property
    def _scalars(self) -> list[tuple[Codec[Any], Any]]:
        return list(filter(None, map(scalar_in, self.tagged)))

    def allows(self, value: Json) -> bool:
        if is_tag(value):
            scalar = scalar_in(value)
            return bool(self.tagged) and (not scalar or self._spans(*scalar))
        if type(value) in (list, dict):
            return len(value) >= min(self.sizes, default=math.inf)
        if value in self.values:
            return True
        # A strategy that can give 0, "" or null soon does.
        if self.closed or not value:
            return False
        if type(value) is str:
            return len(value) >= min(self.sizes, default=math.inf) and self.characters.issuperset(value)
        return bool(self.bounds[0] <= value <= self.bounds[1])


class Vocabulary:
    """Feed it with `learn`, and only then ask."""

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        # Whether type hints say which commands are valid. The reference is then asked, and nothing need be learnt.
        self.hinted = bool(interface.operations) and not interface.lists_its_inputs
        # Whether the reference offered lists, so that only the very commands that were seen are known to be valid.
        self.listed = True
        self._sample: list[Json] = []
        self._texts: dict[bytes, Json] = {}

    @property
    def learnt(self) -> int:
        return len(self._sample)

    @property
    def full(self) -> bool:
        return self.learnt >= _MAX_SAMPLE

    def learn(self, commands: list[Json]) -> None:
        if not self.full:
            self._sample += commands
        if self.listed and len(self._texts) < _MAX_SAMPLE:
            self._texts.update(zip(map(dump, commands), commands, strict=True))

    @cached_property
    def _words(self) -> dict[Slot, _Seen]:
        return _tabulate(
            (_slot(None, steps), part) for command in self._sample for steps, part in parts(command, depth=1)
        )

    @cached_property
    def _slots(self) -> dict[Slot, _Seen]:
        return _tabulate(pair for command in self._sample for pair in self._placed(command))

    def _placed(self, command: Json) -> Iterator[tuple[Slot, Json]]:
        """Each part with its slot. Slots go by the command's first word, since each verb has its own arguments."""
        words = (
            part
            for steps, part in parts(command, depth=1)
            if steps and type(part) is str and (seen := self._words.get(_slot(None, steps))) and seen.closed
        )
        head = next(words, None)
        return ((_slot(head, steps), part) for steps, part in parts(command))

    def verb(self, command: Json) -> Hashable:
        """The parts of a command that choose what is done, rather than how much."""
        if self.hinted:
            return self._interface.verb(command)
        if self.listed and type(command) is str:
            return command if self.offers(command) else ()
        return tuple(
            (slot, part)
            for slot, part in self._placed(command)
            if type(part) not in (list, dict) and None not in slot[1:] and slot in self._slots
            if self._slots[slot].closed and part in self._slots[slot].values
        )

    def offers(self, command: Json) -> bool:
        """Whether the reference might offer this, going by what it did offer."""
        if self.hinted:
            name = self._interface.operation(command)
            return any(one.name == name for one in self._interface.operations) if name else bool(action_name(command))
        if self.listed:
            return dump(command) in self._texts
        return all(slot in self._slots and self._slots[slot].allows(part) for slot, part in self._placed(command))

    def extremes(self, command: Json) -> Iterator[tuple[Steps, Json]]:
        """For each number in the command, the greatest and least that were seen in its place."""
        for (steps, part), (slot, _) in zip(parts(command), self._placed(command), strict=True):
            if type(part) in (int, float) and slot in self._slots:
                yield from ((steps, bound) for bound in reversed(self._slots[slot].bounds) if math.isfinite(bound))

    @cached_property
    def alphabet(self) -> list[Json]:
        """Commands to try in the place of others, simplest first: each verb's simplest, and all of a short list."""
        known = sorted(self._texts.values() if self.listed else self._sample[:3000], key=weight)
        if self.listed and len(known) <= _MAX_WORDS:
            return known
        simplest: dict[Hashable, Json] = {}
        for command in known:
            simplest.setdefault(self.verb(command), command)
        return list(simplest.values())[:_MAX_WORDS]


def _slot(head: str | None, steps: Steps) -> Slot:
    """A command's own members each have a meaning; those of a list within it are alike."""
    return (head, *steps[:1], *(None if type(step) is int else step for step in steps[1:]))


def _tabulate(placed: Iterable[tuple[Slot, Json]]) -> dict[Slot, _Seen]:
    table: dict[Slot, _Seen] = defaultdict(_Seen)
    for slot, part in placed:
        seen = table[slot]
        if is_tag(part):
            if len(seen.tagged) < _MAX_TAGGED:
                seen.tagged.append(part)
            continue
        if type(part) in (list, dict, str):
            seen.sizes.add(len(part))
        if type(part) not in (list, dict):
            seen.values[part] += 1
    return dict(table)
