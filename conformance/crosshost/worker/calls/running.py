"""Making a call, and seeing what it did to its arguments."""

from collections.abc import AsyncIterator, Callable
from enum import Enum
from functools import lru_cache
from inspect import isasyncgen, isawaitable
from operator import is_
from random import Random
from types import NoneType
from typing import Any

from crosshost.values.codecs import codec_of
from crosshost.values.codecs.undefined import UNDEFINED
from crosshost.values.trace import NO_TWIN, Raised
from crosshost.worker.calls.callee import Arguments, Callee, Slot
from crosshost.worker.calls.details import details
from crosshost.worker.calls.members import GIVING_NOTHING
from crosshost.worker.calls.order import with_order
from crosshost.worker.calls.port_view import MAX_YIELDED, PortView, RecordView, too_many_items
from crosshost.worker.confinement import guard
from crosshost.worker.surroundings.event_loop import event_loop
from crosshost.worker.surroundings.stubs import FUNCTION, StandIn, stub_log

_SCALARS = frozenset((NoneType, bool, int, float, str))


async def _yielded(generator: AsyncIterator[Any]) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) > MAX_YIELDED:
            raise too_many_items()
    return items


def finished(result: Any) -> Any:
    if _is_immutable(type(result)):
        return result
    result = _yielded(result) if isasyncgen(result) else result
    return event_loop.run(result) if isawaitable(result) else result


def _never_changes(kind: type) -> bool:
    return (
        kind in _SCALARS
        or issubclass(kind, Enum | StandIn | Random)
        or (codec_of(kind) is not None and kind is not bytearray)
    )


_is_immutable: Callable[[type], bool] = lru_cache(maxsize=1000)(_never_changes)


class _Watched:
    """An argument that a call could change."""

    __slots__ = ("_before", "_record", "_slot", "_value", "_view")

    def __init__(self, view: PortView, slot: Slot, value: Any):
        self._view, self._slot, self._value = view, slot, value
        self._remember()

    def _remember(self) -> None:
        """A record of immutable fields is viewed only once one of them has been replaced, which is rare."""
        record = self._view.records.get(type(self._value))
        fields = record and self._view.fields_of(record.names, self._value)
        if fields and all(map(_is_immutable, map(type, fields.values()))):
            self._record: RecordView | None = record
            self._before = fields.copy()
        else:
            self._record, self._before = None, self._view(self._value, self._slot.guide)

    def change(self) -> dict[str, Any]:
        """The argument's name and value if it has changed since it was last seen, or else nothing."""
        view, value, before = self._view, self._value, self._before
        if self._record:
            fields = view.fields_of(self._record.names, value) or {}
            if list(fields) == list(before) and all(map(is_, fields.values(), before.values())):
                return {}
            before = view.of_fields(self._record, before)
        # Plain data equals its view, and `==` is far quicker than viewing it.
        elif type(value) in (list, dict) and _are_equal(value, before):
            return {}
        if (now := view(value, self._slot.guide)) == before:
            return {}
        self._remember()
        return {self._slot.port_name: now}


def _are_equal(value: Any, viewed: Any) -> bool:
    try:
        return bool(value == viewed)
    except Exception:  # a member's own `==`, such as a NumPy array's
        return False


class Caller:
    """Makes the calls of one case, and tells what they did to their arguments."""

    def __init__(self, view: PortView):
        self._view = view
        self._of_constructor: list[_Watched] = []
        self._of_last_call: list[_Watched] = []
        self.result: Any = None
        stub_log.view = view

    def construct(self, callee: Callee, given: Arguments, *, watches: bool) -> Any:
        """The object may keep its arguments, so with `watches` these stay watched for as long as it lives."""
        instance = self.call_unseen(callee, callee.function, given)
        self.result, self._of_constructor, self._of_last_call = None, self._of_last_call if watches else [], []
        return instance

    def call_unseen(self, callee: Callee, function: Callable[..., Any], given: Arguments) -> Any:
        """Gives the result as it is."""
        self.result, self._of_last_call = None, self._watch(callee, given)
        if not callee.has_twin:
            guard.refuse(Raised((NO_TWIN,), callee.port_name))
        result = function(*given.args, **given.kwargs)
        if callee.action != "new" and (result := finished(result)) is NotImplemented:
            raise TypeError(f"{callee.name} doesn't support these operands")
        self.result = result
        return result

    def call(self, callee: Callee, function: Callable[..., Any], given: Arguments) -> Any:
        result = self.call_unseen(callee, function, given)
        if callee.gives_function and callable(result):
            return FUNCTION
        if callee.reduces == "state" and result is getattr(function, "__self__", None):
            return None
        if callee.state_of_result:
            state = callee.state_of_result(result, result is getattr(function, "__self__", None))
            if state is not None:
                return state
        if type(result) is list and "own" not in callee.further_layout:
            details.note_rows(result)
        viewed = (
            None if result is UNDEFINED or callee.name in GIVING_NOTHING else self._view(result, callee.result_guide)
        )
        return with_order(viewed, callee.ordered) if callee.ordered else viewed

    def _watch(self, callee: Callee, given: Arguments) -> list[_Watched]:
        return [_Watched(self._view, *pair) for pair in callee.slots(given) if not _is_immutable(type(pair[1]))]

    def with_changes(self, state: dict[str, Any] | None) -> dict[str, Any] | None:
        """The state, with the arguments that have changed since the last frame."""
        changed: dict[str, Any] = {}
        for watched in self._of_last_call:
            changed |= watched.change()
        for watched in self._of_constructor:
            if change := watched.change():
                changed.setdefault("#constructor", {}).update(change)
        return (state or {}) | {"#arguments": changed} if changed else state
