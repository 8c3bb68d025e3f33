"""Whole values, for comparing a call's inputs and results. js/node/snapshot.ts is its twin.

A sketch is cut short, and may miss the part of a large state that differs. A snapshot is whole. It stays small because
each container is stored once in a table and then known by its place there, so an unchanged part costs nothing again.

For example, `{"a": [1], "b": [1]}` is `[1]`, with the table `[[1], {"#map": ["a", [0], "b", [0]]}]`.
"""

import re
from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, cast

from crosshost.values.attributes import fields_of
from crosshost.values.codecs import codec_of
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.stored import Json
from crosshost.worker.tracing.looks import passive
from crosshost.worker.tracing.sketch import UNKNOWN, key_text, sketch

# Deeper than this, the walk could exhaust the stack of the code that is traced.
_MAX_DEPTH = 40
# A longer text goes into the table.
_SHORT_TEXT = 60
# Looking at a container takes as long as looking at this many of its items.
_CONTAINER_COST = 10
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Snapshots:
    def __init__(self, room: int):
        self.table: list[Json] = []
        # How much more may be looked at.
        self.room = room
        self._places: dict[Hashable, tuple[int]] = {}
        self._unknown = self._stored(("#", "?"), UNKNOWN)
        self._no_scalars: set[type] = {list, dict, tuple}
        # By id(). The value is kept, so that no other gets that id.
        self._seen: dict[int, tuple[object, Hashable]] = {}

    def take(self, values: Iterable[Any], *, is_deep: bool) -> list[Json]:
        """One for each value. Without `is_deep`, a container is unknown."""
        taken: list[Json] = []
        for value in values:
            try:
                taken.append(self._of(value, 0 if is_deep else _MAX_DEPTH))
            except Exception:
                taken.append(self._unknown)
        self._seen.clear()
        return taken

    def _stored(self, key: Hashable, entry: Json) -> tuple[int]:
        if (place := self._places.get(key)) is None:
            place = self._places[key] = (len(self.table),)
            self.table.append(entry)
        return place

    def _of(self, value: Any, depth: int) -> Hashable:
        kind = type(value)
        if kind is str:
            text = value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)
            return self._stored(text, text) if len(text) > _SHORT_TEXT else text
        if value is None or kind is bool or (kind is int and abs(value) <= MAX_SAFE_INTEGER):
            return cast("int | None", value)
        if known := self._seen.get(id(value)):
            return known[1]
        if kind not in self._no_scalars and (scalar := sketch(value, _MAX_DEPTH)) is not UNKNOWN:
            return self._stored(("#", scalar["#"]), scalar) if type(scalar) is dict else scalar
        self._no_scalars.add(kind)
        if value is UNKNOWN or depth >= _MAX_DEPTH or self.room <= 0 or callable(value):
            return self._unknown
        # A value that holds itself is unknown within itself.
        self._seen[id(value)] = value, self._unknown
        self._seen[id(value)] = value, (place := self._container(passive(value), depth + 1))
        return place

    def _container(self, value: Any, depth: int) -> Hashable:
        kind = type(value)
        if kind not in (list, dict, tuple) and codec_of(kind):
            return self._unknown
        if kind is list or isinstance(value, list | tuple | deque | range | Set):
            self.room -= _CONTAINER_COST + len(value)
            if self.room < 0:
                return self._unknown
            items = tuple([self._of(item, depth) for item in value])
            if kind is not list and isinstance(value, Set):
                return self._stored(("#set", items), {"#set": items})
            return self._stored(("list", items), items)
        tag = "#map" if kind is dict or isinstance(value, Mapping) else "#record"
        members = value if tag == "#map" else fields_of(value)
        if members is None:
            return self._unknown
        self.room -= _CONTAINER_COST + len(members)
        flat: list[Hashable] = []
        for key, member in members.items():
            flat += (key if type(key) is str and key.isascii() else key_text(sketch(key)), self._of(member, depth))
        return self._stored((tag, *flat), {tag: flat})
