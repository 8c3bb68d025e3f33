"""A frame as its changes from the frame before, so that a large state is stored once. js/core/changes.ts reads them.

Nothing is lost: `with_changes(old, changes_between(old, new))` is `new`, whatever the suite's compare rules are.

The changes of an object or a list are an object with the key, or the old index, of each member that changed:

    5                 a scalar: the new value
    {"x": 5}          an object: the changes within that member
    [], [A], [A, B]   a list: the values that take the member's place. The index after a list's end appends them

From {"foes": [{"x": 1}, {"x": 2}], "map": "..."} to {"foes": [{"x": 3}, {"x": 2}, {"x": 9}], "map": "..."},
the changes are {"foes": {"0": {"x": 3}, "2": [{"x": 9}]}}.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from crosshost.values.canonical import digest, parse, write
from crosshost.values.stored import Json, dump, dump_stable

Changes = dict[str, Json]

# A shorter frame is stored whole, since it reads better so and saves little.
_SHORTEST_FRAME = 400
# So is one whose changes take more than this share of its length.
_LARGEST_SHARE = 0.75
# The places to try as the new start of a list that lost its first items. A list of equal items has very many.
_MOST_SHIFTS = 8


def as_changes(frames: Sequence[str]) -> Iterator[str | Changes]:
    """For each frame, its changes from the one before, or its own text where they would save little."""
    before = None
    for text in frames:
        frame = parse(text) if len(text) >= _SHORTEST_FRAME else None
        changes = changes_between(before, frame) if before and frame else None
        is_short = changes is not None and _size(changes) <= _LARGEST_SHARE * len(text)
        # Only canonical text can be put together again.
        if changes is not None and is_short and text_of(frame, digest(text.encode())) == text:
            yield changes
        else:
            yield text
        before = frame


def text_of(frame: Json, likely_digest: str) -> str:
    """The canonical text. `dump` is far quicker than `write`, and the digest tells whether it gave the same."""
    text = dump(frame)
    return (text if digest(text) == likely_digest else write(frame)).decode()


def changes_between(old: Json, new: Json) -> Changes:
    """Both are objects, or both are lists."""
    if type(old) is list:
        return min(_ways_between_lists(old, new), key=_size)
    changes: Changes = {key: [] for key in old if key not in new}
    for key, value in new.items():
        if key not in old:
            changes[key] = _replacement(value)
        elif not _same(old[key], value):
            changes[key] = _change(old[key], value)
    return changes


def _same(old: Json, new: Json) -> bool:
    # The second test is for what == overlooks, as True == 1.
    return old is new or (old == new and dump(old) == dump(new))


def _size(value: Json) -> int:
    return len(dump_stable(value))


def _replacement(value: Json) -> Json:
    return [value] if type(value) in (list, dict) else value


def _change(old: Json, new: Json) -> Json:
    if type(old) is not type(new) or type(new) not in (list, dict):
        return _replacement(new)
    return min(changes_between(old, new), [new], key=_size)


def _ways_between_lists(old: list[Json], new: list[Json]) -> Iterator[Changes]:
    # Equal items at the end stay, so that one item more or less further up doesn't change them all.
    end, kept = len(old), len(new)
    while end and kept and _same(old[end - 1], new[kept - 1]):
        end, kept = end - 1, kept - 1
    pairs = enumerate(zip(old[:end], new[:kept], strict=False))
    changes = {str(index): _change(*pair) for index, pair in pairs if not _same(*pair)}
    changes |= {str(index): [] for index in range(kept, end)}
    if kept > end:
        changes[str(end)] = new[end:kept] + old[end : end + 1]
    yield changes
    if len(changes) > 2 and new:
        yield from _as_a_queue(old, new)


def _as_a_queue(old: list[Json], new: list[Json]) -> Iterator[Changes]:
    """For a list that loses items at one end and gains some at the other, such as the last 100 events."""
    for lost in _places(new[0], old):
        if _same(old[lost:], new[: len(old) - lost]):
            yield {str(index): [] for index in range(lost)} | {str(len(old)): new[len(old) - lost :]}
    for gained in _places(old[0], new):
        if _same(old[: (kept := len(new) - gained)], new[gained:]):
            yield {"0": new[: gained + 1]} | {str(index): [] for index in range(kept, len(old))}


def _places(item: Json, items: list[Json]) -> Iterator[int]:
    return islice((index for index, other in enumerate(items) if index and other == item), _MOST_SHIFTS)


def with_changes(old: Json, changes: Json) -> Json:
    """A new value, which shares with `old` what didn't change. Raises ValueError if the changes don't fit it."""
    if type(changes) is not dict or type(old) not in (list, dict):
        raise ValueError("only an object or a list has changes")
    new = old.copy()
    if type(old) is list:
        # From the end, so that each index is still the old list's.
        for index in sorted(map(int, changes), reverse=True):
            if not 0 <= index <= len(old) or str(index) not in changes:
                raise ValueError("the list has no such index")
            new[index : index + 1] = _in_place_of(old[index] if index < len(old) else None, changes[str(index)])
        return new
    for key, change in changes.items():
        if values := _in_place_of(old.get(key), change):
            (new[key],) = values
        elif new.pop(key, new) is new:
            raise ValueError("the object has no such key")
    return new if changes.keys() <= old.keys() else dict(sorted(new.items()))


def _in_place_of(member: Json, change: Json) -> list[Json]:
    if type(change) is list:
        return change
    return [with_changes(member, change) if type(change) is dict else change]
