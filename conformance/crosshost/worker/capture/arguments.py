"""From the arguments that a test gave to those of a command.

At the call they are only read. Building them again runs their constructors, which a test could notice, so that waits
until all tests are over.
"""

import inspect
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum
from random import Random
from typing import Any, NamedTuple

import pytest

from crosshost.values.attributes import attributes_of
from crosshost.values.calls import CLASS
from crosshost.values.codecs import codec_of
from crosshost.values.numpy_values import is_numpy
from crosshost.values.stored import Json, ValueProblem, restore, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.capture.fingerprint import fingerprint
from crosshost.worker.capture.frozen import frozen_milliseconds, is_mock, plain_date
from crosshost.worker.capture.seeds import seed_of
from crosshost.worker.hints.annotations import fields_of_class, is_url, signature_of
from crosshost.worker.hints.drawing import as_typed
from crosshost.worker.hints.hint import Hint, Misfit
from crosshost.worker.hints.records import Named, Record
from crosshost.worker.hints.scalars import Anything
from crosshost.worker.origins import OwnFailure
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.objects import with_objects
from crosshost.worker.surroundings.stubs import StandIn

_MOST_MEMBERS = 1_000_000
_PLAIN = frozenset((str, int, float, bool))
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_PRIVATE = "have an argument with a private attribute, which is never stored"
_NO_STUB = "are given a callback where no stub can stand"
_UNLIKE = "have an argument that its constructor's arguments don't build again"
# Reading an argument may run the test's own code, which can end in any of these ways.
ERRORS = (Exception, SystemExit, OwnFailure, pytest.fail.Exception)


class NotKept(Exception):
    """Its message completes "calls that ..."."""


class Placeholder(StandIn):
    """Takes the place of an argument whose stored form is known only when the tests are over."""

    def settle(self) -> None:
        """Fills in the stored form, or raises NotKept."""


def reason_of(error: BaseException) -> str:
    """Never quotes another error's message, which may hold a private value."""
    if isinstance(error, NotKept):
        return str(error)
    if isinstance(error, ValueProblem):
        return f"have an argument that {error.problem}"
    if isinstance(error, RecursionError):
        return "have an argument that contains itself, or are made too deep in the stack"
    if isinstance(error, Misfit):
        return "have an argument that its own class would refuse"
    return f"have an argument or an object that raised {type(error).__name__} when it was read"


class _Shape(NamedTuple):
    """What a value was like at the call."""

    kind: type
    members: list["_Shape"]
    attributes: dict[str, "_Shape"]
    # Fingerprints: of a mapping's keys, and of each private attribute.
    keys: int | None
    private: dict[str, int]
    # Of a scalar, or of the dtype of a NumPy value.
    content: int | None = None

    @property
    def has_private(self) -> bool:
        return bool(self.private) or any(part.has_private for part in (*self.members, *self.attributes.values()))


@dataclass(eq=False)
class Call:
    test: str
    name: str
    is_outermost: bool
    stored: Arguments
    shape: _Shape
    placeholders: list[Placeholder]
    # The test's frozen clock.
    milliseconds: int | None = field(default_factory=frozen_milliseconds)
    # For a call on an object that an earlier call gave: that call, and the method.
    on: "tuple[Call, Callee] | None" = None
    # The earlier calls whose results it is given.
    given_by: "list[Call]" = field(default_factory=list)
    # The name of its result, if a later call uses that.
    alias: str = ""


def _is_scalar(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, Enum | str | int | float)
        or bool(codec_of(type(value)))
        or is_url(type(value))
    )


class _Shaper:
    def __init__(self) -> None:
        self._parents: set[int] = set()
        self._left = _MOST_MEMBERS
        self.placeholders: list[Placeholder] = []

    def __call__(self, value: Any) -> _Shape:
        if type(value) in _PLAIN:
            return _Shape(type(value), [], {}, None, {}, hash(value))
        kind = type(value := plain_date(value))
        if is_mock(value):
            raise NotKept("are given a mock where no stub can stand")
        if issubclass(kind, Placeholder):
            self.placeholders.append(value)
        if issubclass(kind, StandIn | Named):
            return _Shape(StandIn, [], {}, None, {})
        if _is_scalar(value) or isinstance(value, Random) or id(value) in self._parents:
            return _Shape(kind, [], {}, None, {})
        if callable(value) and (inspect.isclass(value) or not attributes_of(value)):
            raise NotKept("are given a class" if inspect.isclass(value) else _NO_STUB)
        is_container = isinstance(value, Mapping | Sequence | Set)
        self._left -= len(value) if is_container else value.size if is_numpy(kind) else 1
        if self._left < 0:
            raise NotKept(f"have an argument of more than {_MOST_MEMBERS:,} items")
        if is_numpy(kind):
            return _Shape(kind, [], {}, None, {}, hash(value.dtype.name))
        self._parents.add(id(value))
        keys = None
        if isinstance(value, Mapping):
            members, keys = list(value.values()), fingerprint(list(value))[0]
        elif isinstance(value, Set):
            members = sorted(value, key=fingerprint)
        else:
            members = list(value) if is_container else []
        attributes = {} if is_container and not isinstance(value, dict | list | tuple | deque) else attributes_of(value)
        shape = _Shape(
            kind,
            [self(member) for member in members],
            {name: self(member) for name, member in attributes.items() if name[0] != "_" and not is_container},
            keys,
            {name: fingerprint(one)[0] for name, one in attributes.items() if name[0] == "_" and name[-2:] != "__"},
        )
        self._parents.remove(id(value))
        return shape


class _Fields(dict[str, Any]):
    """Can be a member of a set, as the record that it stands for was."""

    __hash__ = object.__hash__  # type: ignore[assignment]


class _Stored(StandIn):
    def __init__(self, stored: Json):
        self._stored = stored


def _constructor_arguments(value: Any) -> dict[str, Any]:
    """A guess from the public attributes, which `_compare` checks later. `Day(number)` may keep its `self.day`."""
    if (fields := fields_of_class(type(value))) is not None:
        return _present(value, [one.name for one in fields])
    parameters = signature_of(type(value)).parameters
    found = _present(value, list(parameters))
    lacking = [name for name, one in parameters.items() if name not in found and one.default is one.empty]
    lacking = [name for name in lacking if parameters[name].kind not in _VARIADIC and name[0] != "_"]
    spare = [one for name, one in attributes_of(value).items() if name not in parameters and name[0] != "_"]
    return dict(zip(lacking, spare, strict=False)) | found


def _present(value: Any, names: list[str]) -> dict[str, Any]:
    found = ((name, getattr(value, name, _Fields)) for name in names if name[0] != "_")
    return {name: member for name, member in found if member is not _Fields}


@dataclass(frozen=True)
class Copier:
    """Gives a copy of a value in which each record has only the public fields that build it."""

    # By name, the classes that a case can name where no hint does.
    classes: Mapping[str, type] = field(default_factory=dict)
    # The stored arguments with which a test built an object, if those are known.
    recipe_of: Callable[[Any], Json] = lambda value: None

    def under(self, hint: Hint) -> "Copier":
        is_named = any(isinstance(part, Record) for part in hint.walk())
        return Copier({}, self.recipe_of) if is_named else self

    def __call__(self, value: Any) -> Any:
        if _is_scalar(value := plain_date(value)) or isinstance(value, StandIn):
            return value
        if isinstance(value, Random):
            if (seed := seed_of(value)) is None:
                raise NotKept("are given a Random that is not fresh from a seed of 32 bits")
            return seed
        if isinstance(value, Mapping):
            if not all(_is_scalar(key) for key in value) and _Shaper()(list(value)).has_private:
                raise NotKept(_PRIVATE)
            return _Fields({plain_date(key): self(member) for key, member in value.items()})
        if isinstance(value, set | frozenset):
            return frozenset(map(self, value))
        if isinstance(value, Sequence):
            return tuple(map(self, value))
        if not (attributes := attributes_of(value)):
            return value
        kind = type(value)
        fields = _Fields({CLASS: kind.__name__} if self.classes.get(kind.__name__) is kind else {})
        if any(name[0] == "_" for name in attributes) and (recipe := self.recipe_of(value)) is not None:
            fields.update({name: _Stored(stored) for name, stored in recipe.items()})
        else:
            fields.update({name: self(member) for name, member in _constructor_arguments(value).items()})
        return fields


def read_call(test: str, name: str, is_outermost: bool, given: Arguments, callee: Callee, copier: Copier) -> Call:
    shaper = _Shaper()
    shape = shaper([*given.args, *given.kwargs.values()])
    stored = [
        as_typed(value if type(value) in _PLAIN else copier.under(slot.hint)(value))
        for slot, value in callee.slots(given)
    ]
    count = len(given.args)
    arguments = Arguments(stored[:count], dict(zip(given.kwargs, stored[count:], strict=True)))
    return Call(test, name, is_outermost, arguments, shape, shaper.placeholders)


def read_machine_call(test: str, name: str, is_outermost: bool, given: Arguments) -> Call:
    """A machine's arguments are not typed: it gets plain data."""
    values = [*given.args, *given.kwargs.values()]
    if (shape := _Shaper()(values)).has_private:
        raise NotKept(_PRIVATE)
    return Call(test, name, is_outermost, Arguments(store(values), {}), shape, [])


def stored_answer(answer: Any, hint: Hint) -> Json:
    """What a test's callback returned."""
    shape = _Shaper()(answer)
    if shape.has_private:
        raise NotKept(_PRIVATE)
    if isinstance(hint, Anything) and _has_records(shape):
        raise NotKept("have an argument of a class that no type hint names")
    return as_typed(Copier()(answer))


def _has_records(shape: _Shape) -> bool:
    return bool(shape.attributes) or any(map(_has_records, shape.members))


def _restored(call: Call) -> Arguments:
    return Arguments(*with_objects(restore(list(call.stored)), Named))


def checked_arguments(subject: CallSubject, callee: Callee, call: Call) -> Arguments:
    """The arguments in stored form. Raises NotKept unless a replay would get what the test gave."""
    for placeholder in call.placeholders:
        placeholder.settle()
    try:
        again = callee.read(_restored(call))
    except Misfit:
        if call.shape.has_private:
            raise NotKept(_PRIVATE) from None
        raise
    for shape, (slot, replayed) in zip(call.shape.members, callee.slots(again), strict=True):
        _compare(slot.name, shape, _Shaper()(replayed))
    if problem := subject.argument_problem(callee, _restored(call)):
        raise NotKept(
            re.sub(r"^doesn't", "don't", re.sub(r"^has", "have", re.sub(r" \(.*?\)|: .* is no .*", "", problem[0])))
        )
    return call.stored


def by_position(callee: Callee, given: Arguments) -> Arguments:
    """Turns `f(x=1)` into `f(1)`, if the function has no decorator that could tell the two apart."""
    args, kwargs = list(given.args), dict(given.kwargs)
    for slot in callee.positional[len(args) :]:
        if slot.name not in kwargs or callee.signature.parameters[slot.name].kind is inspect.Parameter.POSITIONAL_ONLY:
            break
        args.append(kwargs.pop(slot.name))
    return Arguments(args, kwargs)


def by_name(callee: Callee, stored: Arguments) -> Json:
    """A constructor's arguments as a spec."""
    spec: dict[str, Json] = {}
    for name, value in callee.signature.bind(*stored.args, **stored.kwargs).arguments.items():
        kind = callee.signature.parameters[name].kind
        if kind is inspect.Parameter.VAR_KEYWORD:
            spec |= value
        else:
            spec[name] = list(value) if kind is inspect.Parameter.VAR_POSITIONAL else value
    return spec


def _compare(parameter: str, given: _Shape, replayed: _Shape) -> None:
    kind, lost = given.kind, ""
    if kind.__module__ not in ("builtins", "collections") and replayed.kind.__module__ == "builtins":
        is_number = kind.__module__ == "numpy" and replayed.kind in (bool, int, float)
        if not (issubclass(kind, replayed.kind | Mapping) or is_number):
            lost = f"a value of the type {kind.__name__}"
    if not lost and None not in (given.keys, replayed.keys) and given.keys != replayed.keys:
        lost = "a dict with keys other than text"
    if is_numpy(kind) and replayed.kind is kind and given.content != replayed.content:
        raise NotKept(f'give "{parameter}" an array of another dtype than its type hint names')
    if lost and kind is StandIn:
        raise NotKept(_NO_STUB)
    if lost and kind.__module__ == "numpy":
        raise NotKept(f'give "{parameter}" {lost}, which a replay can\'t build again')
    if lost and not (given.private and replayed.kind is not dict):
        raise NotKept(f'give "{parameter}" {lost}, which its type hint doesn\'t name')
    if lost or not given.private.items() <= replayed.private.items():
        raise NotKept(_PRIVATE)
    for pair in zip(given.members, replayed.members, strict=False):
        _compare(parameter, *pair)
    # An ordinary object may have been changed since it was built, in what its constructor doesn't take.
    if given.attributes and replayed.kind is kind and fields_of_class(kind) is None:
        taken = signature_of(kind).parameters
        others = {name: one for name, one in given.attributes.items() if name not in taken}
        if any(replayed.attributes.get(name) != one for name, one in others.items()):
            raise NotKept(_UNLIKE)
    for name, attribute in given.attributes.items():
        if name in replayed.attributes:
            _compare(parameter, attribute, replayed.attributes[name])
