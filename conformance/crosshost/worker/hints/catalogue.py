"""From an annotation to its Hint."""

import collections
import inspect
import typing
from abc import ABC
from collections import abc
from collections.abc import Callable, Sequence
from datetime import date, datetime
from enum import Enum
from functools import cached_property
from random import Random
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from crosshost.suite.conventions import Conventions
from crosshost.values.codecs import codec_of
from crosshost.worker.fuzzer.options import is_strategy
from crosshost.worker.hints.annotations import (
    MISSING,
    Field,
    bounds_in,
    fields_of_class,
    flat_notes,
    is_model,
    properties_of,
    public_fields,
    signature_of,
    specialised,
)
from crosshost.worker.hints.array_annotations import ArrayType, array_like_options, array_type
from crosshost.worker.hints.arrays import Array
from crosshost.worker.hints.containers import Alias, Collection, Dictionary, FixedTuple, FromStrategy, Union
from crosshost.worker.hints.generators import Generator
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.records import Record
from crosshost.worker.hints.scalars import Anything, Coded, Integer, Moment, OneOf, Real, Text
from crosshost.worker.hints.stubs import Errors, Stub, callback_members, class_members
from crosshost.worker.origins import is_library_module

_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
_COLLECTIONS: dict[Any, Any] = {
    **dict.fromkeys(_LISTS, list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    **{kind: kind for kind in (tuple, frozenset, collections.deque)},
}
_MAPPINGS: dict[Any, Any] = {
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), dict),
    **{kind: kind for kind in (collections.OrderedDict, collections.Counter)},
}
_SUPPORTED: dict[Any, type] = {typing.SupportsInt: int, typing.SupportsIndex: int, typing.SupportsFloat: float}
_IS_NAIVE = {"NaiveDatetime": True, "AwareDatetime": False}
# pydantic's own types, as the standard type with what narrows it.
_PYDANTIC_TYPES: dict[str, tuple[type, dict[str, Any]]] = {
    "PastDate": (date, {"lt": date(2020, 1, 1)}),
    "FutureDate": (date, {"gt": date(2080, 1, 1)}),
    **dict.fromkeys(("HttpUrl", "AnyUrl", "AnyHttpUrl"), (str, {"pattern": r"https?://example\.(com|org)/[a-z]{0,5}"})),
    "EmailStr": (str, {"pattern": r"[a-z][a-z0-9]{0,7}@example\.(com|org)"}),
}


class Hints:
    """Makes one suite's hints. Each annotation gives one Hint object, so that a recursive class is recognised."""

    def __init__(
        self, conventions: Conventions, *, own_class: type | None = None, errors: Callable[[], Errors] = Errors
    ):
        """`own_class` is the class under test. `errors` gives what a stub may raise."""
        self._errors = errors
        self._conventions, self._own_class = conventions, own_class
        self._made: dict[int, tuple[Any, Hint]] = {}

    def of(self, annotation: Any) -> Hint:
        if id(annotation) not in self._made:
            try:
                hint = self._make(annotation, ())
            except Exception:
                hint = Anything(f"has the hint {annotation!r:.80}, which crosshost can't read")
            self._made[id(annotation)] = annotation, hint
        return self._made[id(annotation)][1]

    @cached_property
    def any_stub(self) -> Hint:
        """For a stub that a case gives to a parameter with no hint."""
        return Stub(None, None, self.of, self._conventions, self._errors)

    def _make(self, annotation: Any, notes: Sequence[Any]) -> Hint:
        """`notes` are the metadata of an `Annotated` around this annotation."""
        origin, inner = get_origin(annotation), get_args(annotation)
        if origin is typing.Annotated:
            return self._make(inner[0], [*flat_notes(annotation.__metadata__), *notes])
        if origin in (typing.Required, typing.NotRequired, typing.Final, typing.ClassVar):
            return self._make(inner[0], notes)
        if isinstance(annotation, typing.NewType):
            return self._make(annotation.__supertype__, notes)
        if (strategy := next(filter(is_strategy, notes), None)) is not None:
            return FromStrategy(strategy, self.of(annotation))
        if type(origin or annotation).__name__ == "TypeAliasType" and not array_type(annotation):
            value = (origin or annotation).__value__
            return self._make(value, notes) if notes else Alias(lambda: self.of(value))
        if (
            origin in (typing.Union, UnionType)
            and (loose := array_like_options())
            and all(one in inner for one in loose)
        ):
            array = Array(ArrayType(is_loose=True), self._conventions)
            array.bounds = bounds_in(notes)
            others = [self.of(part) for part in inner if part not in loose]
            return Union([array, *others]) if others else array
        if origin in (typing.Union, UnionType):
            # A Field's bounds on `int | None` are for the int.
            return Union(
                [self._make(part, notes) if notes and part is not NoneType else self.of(part) for part in inner]
            )
        hint = self._bare(annotation)
        if isinstance(hint, Anything):
            hint.ranges = self._conventions.ranges
        if notes:
            hint.bounds = bounds_in([hint.bounds, *notes])
            hint.checks = [*hint.checks, *_checks(annotation, notes)]
        return hint

    def _bare(self, annotation: Any) -> Hint:
        kind, inner = get_origin(annotation) or annotation, get_args(annotation)
        ranges = self._conventions.ranges
        if annotation is MISSING:
            return Anything("has no type hint")
        if isinstance(annotation, str):
            return Anything(f"has the hint {annotation}, which can't be evaluated")
        if declared := array_type(annotation):
            return Array(declared, self._conventions)
        if isinstance(kind, typing.TypeVar):
            narrowed = kind.__constraints__ or ([kind.__bound__] if kind.__bound__ else [])
            return Union([self.of(option) for option in narrowed]) if narrowed else Anything()
        if kind is typing.Self and self._own_class:
            return self.of(self._own_class)
        kind = _SUPPORTED.get(kind, kind) if isinstance(kind, type) else kind
        if kind in (Any, object):
            return Anything()
        if kind is typing.Literal:
            return OneOf(inner)
        if kind in (None, NoneType, bool):
            return OneOf([False, True] if kind is bool else [None])
        if kind in (int, float, str):
            return Text(ranges) if kind is str else Integer("int", ranges) if kind is int else Real("float", ranges)
        if kind is tuple and inner and inner[-1] is not ...:
            return FixedTuple([self.of(part) for part in inner])
        if not isinstance(kind, type):
            return Anything(f"has the hint {annotation!r:.80}, which can't be carried to the port")
        if kind in _COLLECTIONS:
            any_item = int if _COLLECTIONS[kind] in (set, frozenset) else Any
            return Collection(_COLLECTIONS[kind], self.of(inner[0] if inner else any_item))
        if kind in _MAPPINGS:
            key, value = (*inner, int)[:2] if inner else (str, Any)
            # A key is a text in JSON, so a key of any type is drawn as one.
            return Dictionary(self.of(str if key in (Any, object) else key), self.of(value), _MAPPINGS[kind])
        return self._of_class(kind, inner)

    def _of_class(self, kind: type, type_arguments: Sequence[Any]) -> Hint:
        is_pydantic = kind.__module__.startswith("pydantic")
        if is_pydantic and kind.__name__ in _PYDANTIC_TYPES:
            standard, bounds = _PYDANTIC_TYPES[kind.__name__]
            narrowed = self._make(standard, [type("Bounds", (), bounds)])
            if isinstance(narrowed, Text):
                narrowed.ranges = {}  # A URL is no str, so the range of str is not meant for it.
            return narrowed
        naive = _IS_NAIVE.get(kind.__name__) if is_pydantic else None
        kind = kind if naive is None else datetime
        if issubclass(kind, Enum):
            return OneOf(list(kind), kind)
        if codec := codec_of(kind):
            if issubclass(kind, datetime):
                return Moment(kind, codec, self._conventions, naive=naive)
            return Coded(kind, codec, self._conventions.form(codec), self._conventions.ranges)
        if (fields := fields_of_class(kind)) is not None:
            arguments = dict(zip(getattr(kind, "__parameters__", ()), type_arguments, strict=False))
            fields = [field._replace(annotation=specialised(field.annotation, arguments)) for field in fields]
            return Record(kind, fields, self.of, is_plain=not is_model(kind) and not hasattr(kind, "__attrs_attrs__"))
        is_asked_for = self._conventions.converter_name(kind) or kind is self._own_class
        if kind is abc.Callable and not is_asked_for:  # type: ignore[comparison-overlap]
            return Stub(None, callback_members(type_arguments), self.of, self._conventions, self._errors)
        if kind is Random:
            return Generator(self._conventions.types.get("Random"))
        if (inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)) and not is_asked_for:
            if _is_own(kind) and (members := class_members(kind)):
                return Stub(kind, members, self.of, self._conventions, self._errors)
            return Anything(f"is a {kind.__name__}, which can't be carried to the port")
        if is_asked_for or _is_ordinary(kind):
            parameters = signature_of(kind).parameters.values()
            named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
            fields = [Field(one.name, one.annotation, one.default is MISSING, one.name) for one in named]
            record = Record(kind, fields, self.of, is_plain=False)
            record.is_only_built = not is_asked_for
            return record
        line = f'types = {{ {kind.__name__} = "converters.ts:NAME" }}'
        hint = Anything(f"is a {kind.__name__}, for which the port needs a converter: {line}")
        hint.result_class = kind if public_fields(kind) or properties_of(kind) else None
        return hint


def _is_ordinary(kind: type) -> bool:
    """Whether the project wrote all of it, and its constructor names all that it takes."""
    parameters = signature_of(kind).parameters.values()
    return all(_is_own(base) or base in (object, ABC, typing.Generic) for base in kind.__mro__) and all(
        one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in parameters
    )


def _is_own(kind: type) -> bool:
    return not is_library_module(inspect.getmodule(kind))


def _checks(annotation: Any, notes: Sequence[Any]) -> list[Any]:
    """Predicates, and pydantic's validators, which only pydantic knows how to run."""
    checks = [(lambda value, test=note.func: bool(test(value))) for note in notes if type(note).__name__ == "Predicate"]
    if any(
        type(note).__module__.startswith("pydantic") and type(note).__name__.endswith("Validator") for note in notes
    ):
        from pydantic import TypeAdapter

        adapter = TypeAdapter(typing.Annotated[annotation, *notes])
        checks.append(lambda value, test=None: adapter.validate_python(value) is not NotImplemented)
    return checks
