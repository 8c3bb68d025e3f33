"""Keeps drawn arguments to the form of the written ones, where a bare `dict` stands for a record.

`action: dict` allows any keys, though the code reads `action["slot"]` and the port declares a type for it. A port owes
nothing for other forms. So where the source names the keys of all written values, a drawn value has the keys and the
types of one of them. After {"type": "sell", "slot": 0} was written,
a drawn {"type": "buy", "slot": "x"} is {"type": "buy", "slot": 0}.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from random import Random

from crosshost.values.stored import Json, dump
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.hints.containers import Dictionary
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.scalars import Anything

# Tests may make thousands of calls, of which this many for each parameter show its forms well enough.
_MOST_EXAMPLES = 200


class OpenRecords:
    def __init__(self, written: Iterable[tuple[Callee, Arguments]], words: Collection[str]):
        """`words` are the texts in the reference's source."""
        found: dict[tuple[str, str], dict[bytes, Json]] = defaultdict(dict)
        for callee, given in written:
            for slot, value in callee.slots(given):
                if type(value) is dict and _is_open(slot.hint):
                    found[callee.name, slot.name].setdefault(dump(value), value)
        known = set(words)
        self._examples = {
            place: _of_each_form(values.values())
            for place, values in found.items()
            if any(values.values()) and all(value.keys() <= known for value in values.values())
        }

    def __bool__(self) -> bool:
        return bool(self._examples)

    def allows(self, callee: Callee, given: Arguments) -> bool:
        return all(self._fits(callee, slot.name, value) for slot, value in callee.slots(given))

    def _fits(self, callee: Callee, name: str, value: Json) -> bool:
        examples = self._examples.get((callee.name, name))
        return not examples or type(value) is not dict or any(_like(one, value) == value for one in examples)

    def fitted(self, callee: Callee, name: str, value: Json, random: Random) -> Json:
        if self._fits(callee, name, value):
            return value
        examples = self._examples[callee.name, name]
        return _like(random.choice([one for one in examples if one.keys() == value.keys()] or examples), value)

    def fitted_call(self, callee: Callee, given: Arguments, random: Random) -> Arguments:
        values = [self.fitted(callee, slot.name, value, random) for slot, value in callee.slots(given)]
        count = len(given.args)
        return Arguments(values[:count], dict(zip(given.kwargs, values[count:], strict=True)))


def _is_open(hint: Hint) -> bool:
    return any(isinstance(one, Dictionary) and isinstance(one.member(""), Anything) for one in hint.options)


def _of_each_form(values: Collection[Json]) -> list[Json]:
    """Some of the values, with one at least for each set of keys and types."""
    forms = {frozenset((key, type(member)) for key, member in value.items()): value for value in values}
    return [*forms.values(), *list(values)[:_MOST_EXAMPLES]]


def _like(example: Json, value: Json) -> Json:
    """The value where it has the example's form, and the example elsewhere."""
    if type(value) is not type(example):
        return example
    if type(example) is dict:
        return {key: _like(member, value.get(key, member)) for key, member in example.items()}
    if type(example) is list and example:
        return [_like(example[min(index, len(example) - 1)], item) for index, item in enumerate(value)]
    return value
