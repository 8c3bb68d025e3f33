"""The objects that a suite's calls gave to a test. One that the test calls, or hands back, gets a name in the case."""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any
from weakref import ref

from crosshost.values.calls import REF
from crosshost.words import is_named
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.capture.arguments import Call, Placeholder
from crosshost.worker.capture.taps import Leave, listen
from crosshost.worker.hints.annotations import fields_of_class
from crosshost.worker.subjects.calls import CallSubject


@dataclass
class Result:
    held: "ref[Any]"
    call: Call
    # The life that the call is part of, or else the test and the fixture that made it.
    owner: Hashable
    # How many of each class have a name in the owner's case.
    counts: Counter[str]

    def named(self) -> Call:
        if not self.call.alias:
            name = type(self.held()).__name__.lower()
            self.counts[name] += 1
            self.call.alias = f"{name}_{self.counts[name]}"
        return self.call


class Reference(Placeholder):
    def __init__(self, name: str):
        self._stored = {REF: name}


class Results:
    def __init__(
        self, subject: CallSubject, enter: Callable[[Result, str, tuple[Any, ...], dict[str, Any]], Leave | None]
    ):
        self._subject, self._enter = subject, enter
        self._by_id: dict[int, Result] = {}
        self._counts: dict[Hashable, Counter[str]] = {}
        self._watched: set[type] = set()

    def note(self, value: Any, call: Call, owner: Hashable) -> None:
        kind, key = type(value), id(value)
        if not self._has_identity(kind) or (
            (known := self._by_id.get(key)) and known.call.alias and known.owner == owner
        ):
            return
        held = ref(value, lambda _: self._by_id.pop(key, None))
        self._by_id[key] = Result(held, call, owner, self._counts.setdefault(owner, Counter()))
        if kind not in self._watched:
            self._watched.add(kind)
            self._watch(kind)

    def _has_identity(self, kind: type) -> bool:
        """A record goes by value, unless it can be part of the object under test and be changed there."""
        subject = self._subject
        if subject.known_classes.by_name.get(kind.__name__) is not kind or kind is subject.target:
            return False
        if not kind.__weakrefoffset__ or any(base.__module__ in ("enum", "builtins") for base in kind.__mro__[:-1]):
            return False
        is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", True)
        return fields_of_class(kind) is None or (subject.kind == "class" and not is_frozen)

    def _watch(self, kind: type) -> None:
        for name in self._subject.known_classes.names_of(kind):
            member = inspect.getattr_static(kind, name.removesuffix("="), None)
            function = getattr(member, "fset", None) if name.endswith("=") else member
            is_skipped = is_named(f"{kind.__name__}.{name}", self._subject.reference.members.skip)
            if type(function) is FunctionType and not is_skipped:
                listen(function, partial(self._on_call, kind, name))

    def _on_call(self, kind: type, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
        result = self._by_id.get(id(args[0])) if args and type(args[0]) is kind else None
        return self._enter(result, name, args[1:], kwargs) if result else None

    def member(self, result: Result, name: str) -> Callee | None:
        return self._subject.known_classes.member(type(result.held()), name)

    def placed_in(self, given: Arguments, owner: Hashable) -> tuple[Arguments, list[Call]]:
        """The arguments with a reference for each object that the same case gave, and the calls that gave those."""
        used = []

        def placed(value: Any) -> Any:
            if (result := self._by_id.get(id(value))) is None or result.owner != owner:
                return value
            used.append(result.named())
            return Reference(result.call.alias)

        args = [placed(value) for value in given.args]
        return Arguments(args, {name: placed(value) for name, value in given.kwargs.items()}), used
