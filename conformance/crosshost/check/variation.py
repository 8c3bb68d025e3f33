"""New cases, varied from those at hand. They keep to the shapes and kinds of value that those show."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from random import Random

from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.suite.model import Suite
from crosshost.values.calls import CLASS, RAISE, REF, action_name
from crosshost.values.codecs.arrays import NumericArray
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.stored import Json, is_tag, scalar_in

_MAX_COMMANDS = 30
_LEARNT_COMMANDS = 5000
_VARIED_ITEMS = 3
_MAGNIFICATION = 20
_LARGEST_MAGNIFIED = 10**6

# The keys of a command that hold names, not values.
_NAMING = ("call", "set", "new", "on", "as", REF, RAISE, CLASS)

Position = tuple[Hashable, ...]


def varied_cases(suite: Suite, cases: Sequence[Case], interface: Interface, *, bold: bool = False) -> Iterator[Case]:
    """Without end, unless there is nothing to vary. If `bold`, signs may change and lists go empty unprompted."""
    variation = _Variation(bold, words=bool(interface.operations))
    commands = [command for case in cases for command in case.commands[-_LEARNT_COMMANDS:]][:_LEARNT_COMMANDS]
    for command in commands:
        variation.learn(command, ("command",))
    for case in cases:
        variation.learn(case.spec, ("spec",))
    random = variation.random
    while cases and (commands or not interface.independent_steps):
        model = random.choice(cases)
        if interface.independent_steps:
            chosen = [random.choice(commands)]
        elif commands and (not model.commands or random.random() < 0.5):
            chosen = random.choices(commands, k=random.randint(1, min(len(model.commands) + 5, _MAX_COMMANDS)))
        else:
            chosen = model.commands[:_MAX_COMMANDS]
        spec = variation.vary(model.spec, ("spec",)) if random.random() < 0.3 or not chosen else model.spec
        yield Case(
            "varied",
            [
                variation.vary(command, ("command",))
                if interface.independent_steps or random.random() < 0.6
                else command
                for command in chosen
            ],
            model.spec if suite.inputs.spec_problem(spec) else spec,
        )


def magnified_cases(case: Case) -> Iterator[Case]:
    """Without end: the case with larger numbers of the same signs, multiples of its own and others."""
    random = Random(1)

    def magnify(value: Json) -> Json:
        if type(value) is list:
            return list(map(magnify, value))
        if type(value) is dict and not is_tag(value):
            return {key: magnify(member) for key, member in value.items()}
        if type(value) not in (int, float) or abs(value) > _LARGEST_MAGNIFIED or random.random() < 0.3:
            return value
        return type(value)(value * random.choice((random.randint, random.uniform))(1, _MAGNIFICATION))

    while True:
        yield Case("magnified", magnify(case.commands[:_MAX_COMMANDS]), case.spec)


def _is_record(items: list[Json], at: Position) -> bool:
    """Whether each place in this list has a meaning of its own, as in a list of arguments."""
    is_arguments = len(at) == 1 or (len(at) == 2 and type(at[1]) is tuple and at[1][1] == "args")
    return is_arguments or len({float if type(item) is int else type(item) for item in items}) > 1


def _members(value: Json, at: Position) -> Iterator[tuple[Json, Json, Position]]:
    if name := action_name(value):
        yield from ((key, member, (*at, key if key in _NAMING else (name, key))) for key, member in value.items())
    elif type(value) is dict:
        yield from ((key, member, (*at, key)) for key, member in value.items())
    else:
        record = _is_record(value, at)
        verb = value[0] if record and value and type(value[0]) is str and value[0].isidentifier() else None
        for index, member in enumerate(value):
            yield index, member, (*at, (verb if index else None, index) if record else "*")


class _Variation:
    def __init__(self, bold: bool, *, words: bool):
        """With `words`, even a bare word is varied, as an argument of a function may be any."""
        self.random = Random(1)
        self._bold, self._words = bold, words
        self._seen: dict[Position, list[Json]] = defaultdict(list)

    def learn(self, value: Json, at: Position) -> None:
        self._seen[at].append(value)
        if type(value) in (list, dict) and not is_tag(value):
            for _, member, position in _members(value, at):
                self.learn(member, position)

    def vary(self, value: Json, at: Position) -> Json:
        random, kind = self.random, type(value)
        peers = [peer for peer in random.choices(self._seen[at] or [value], k=12) if type(peer) is kind] + [value]
        if kind is bool:
            return random.random() < 0.5
        if kind in (int, float):
            return self._number(value, peers)
        if kind is str:
            # A bare word is likely to name something, and any other word would name nothing.
            is_name = (
                value.isidentifier()
                and value.isascii()
                and (not self._words or at[-1] in _NAMING or random.random() < 0.4)
            )
            return value if is_name else self._text(value, peers)
        if (scalar := scalar_in(value)) and isinstance(scalar[1], NumericArray):
            return scalar[0].store(self._array(scalar[1]))
        if value is None or is_tag(value):
            return random.choice(self._seen[at] or [value])
        members = {
            key: self.vary(member, position) if random.random() < 0.7 else member
            for key, member, position in _members(value, at)
        }
        if kind is dict:
            return dict(random.sample(list(members.items()), len(members))) if random.random() < 0.3 else members
        items = list(members.values())
        return items if _is_record(value, at) else self._list(items, peers)

    def _array(self, array: NumericArray) -> NumericArray:
        """The shape stays, since another argument's may depend on it."""
        for index in self.random.choices(range(len(array.items)), k=_VARIED_ITEMS) if array.items else ():
            item = array.items[index] if math.isfinite(array.items[index]) else 0.0
            with suppress(ValueError):
                array = array.with_item(index, not item if type(item) is bool else self._number(item, [item]))
        return array

    def _number(self, value: float, peers: list[float]) -> float:
        random = self.random
        reach = min(max(8, *(2 * abs(peer) for peer in peers)), MAX_SAFE_INTEGER)
        options = [
            random.choice(peers),
            value + random.choice((-1, 1)),
            value + random.randint(-10, 10),
            random.randint(-10, 10),
            random.uniform(-reach, reach),
            random.uniform(-reach, reach),
            -value,
        ]
        if type(value) is float:
            options += [math.floor(options[2]) + 0.5, random.randint(-80, 80) / 8, round(options[4], 3)]
        number = type(value)(random.choice(options))
        if not self._bold and min(peers) >= 0:
            number = abs(number)
        return number if abs(number) <= MAX_SAFE_INTEGER else value

    def _text(self, value: str, peers: list[str]) -> str:
        random = self.random
        other = random.choice(peers)
        cut, start = random.randint(0, len(value)), random.randint(0, len(other))
        return random.choice(
            (
                other,
                value[:cut] + value[cut + 1 :],
                value[:cut] + other[start : start + 1] + value[cut:],
                value[:cut] + other[start:],
                "".join(random.sample(value, len(value))),
            )
        )

    def _list(self, items: list[Json], peers: list[list[Json]]) -> list[Json]:
        random = self.random
        lengths = {len(peer) for peer in peers}
        # Short lists that are all of one length are probably pairs or points.
        if (len(lengths) > 1 or len(items) > 2) and random.random() < 0.5:
            pool = items + random.choice(peers)
            shortest = 0 if self._bold else min(1, *lengths)
            return random.sample(pool, random.randint(min(shortest, len(pool)), min(len(pool), max(lengths) + 2)))
        return random.sample(items, len(items)) if random.random() < 0.5 else items
