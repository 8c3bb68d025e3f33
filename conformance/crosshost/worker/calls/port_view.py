"""Python values as the port has them: fields under its names, and each type in the form that `types` gives."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import cache, cached_property, partial
from itertools import islice
from random import Random
from types import FunctionType, NoneType
from typing import Any

from crosshost.suite.conventions import Conventions, collision
from crosshost.values.attributes import added_fields, fields_of, slots_of
from crosshost.values.calls import REF
from crosshost.values.codecs import codec_of
from crosshost.values.codecs.arrays import ARRAYS
from crosshost.values.codecs.codec import Codec
from crosshost.values.codecs.undefined import UNDEFINED
from crosshost.values.numpy_values import is_numpy
from crosshost.values.stored import ListedSet, ValueProblem
from crosshost.worker.calls.details import details, error_fields
from crosshost.worker.calls.getters import in_place_of
from crosshost.worker.hints.annotations import (
    class_annotations,
    fields_of_class,
    is_model,
    is_named_tuple,
    is_typed_dict,
    is_url,
    own_bases,
    properties_of,
    property_annotations,
    public_fields,
    signature_of,
)
from crosshost.worker.hints.arrays import Array, numpy_view
from crosshost.worker.hints.catalogue import Hints
from crosshost.worker.hints.drawing import as_key, as_typed
from crosshost.worker.hints.generators import Generator
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.records import Named, Record
from crosshost.worker.hints.scalars import Coded
from crosshost.worker.hints.stubs import Stub
from crosshost.worker.surroundings.stubs import Script, StandIn

_PLAIN = frozenset((NoneType, bool, int, float, str))
MAX_YIELDED = 100_000
Converter = Callable[[Any, Hint | None], Any]


class PortView:
    """Gives values that `encode` takes. What it doesn't know it passes on, for `encode` to refuse with a path."""

    def __init__(self, conventions: Conventions, hints: Hints, *, public_only: bool, inbound: bool = False):
        """`public_only` leaves private fields out, and takes properties in. `inbound` is for arguments."""
        self._conventions, self._hints, self._public_only, self._inbound = conventions, hints, public_only, inbound
        self._omits_none = self._has("None", "undefined")
        self._converters: dict[type, Converter] = {}
        # Of the classes met so far, those that are seen field by field.
        self.records: dict[type, RecordView] = {}
        # For arguments: how the port builds an object of an ordinary class, and what it calls a class of errors.
        self.constructor_arguments: Callable[[Any], list[Any]] | None = None
        self.error_name: Callable[[type], str] = lambda kind: kind.__name__
        # Classes that the port gets as plain objects, so that its results of them have no getters.
        self.plain_classes: set[type] = set()
        # The suite's `skip`. An attribute is left out only by its full name, "Game.bus": "Game.*" is meant for methods.
        self.skipped: tuple[str, ...] = ()

    def __call__(self, value: Any, hint: Hint | None = None) -> Any:
        try:
            return self._view(value, hint)
        except RecursionError:
            raise ValueProblem("contains itself (a cycle), or is nested too deeply") from None

    def guide(self, hint: Hint) -> Hint | None:
        """The hint, if a value can't be viewed without it: only a hint tells a TypedDict's fields from data,
        that the 0 of an empty `sum()` is meant as a Decimal, and that an array is meant to be int64.
        """
        if any(isinstance(part, Array) and part.names_64_bits for part in hint.walk()):
            return hint
        needed = (
            _is_decimal(part) or (isinstance(part, Record) and is_typed_dict(part.kind))
            for part in hint.walk(as_result=True)
        )
        return hint if self._conventions.change_values and any(needed) else None

    def _view(self, value: Any, hint: Hint | None) -> Any:
        if value is UNDEFINED and self._public_only and not self._inbound:
            return None
        kind = type(value)
        if kind is int and hint and _wants_decimal(hint):
            value, kind = Decimal(value), Decimal
        if kind in _PLAIN:
            return UNDEFINED if value is None and self._omits_none and self._inbound else value
        convert = self._converters.get(kind) or self.set_converter(kind, self._converter_of(kind))
        return convert(value, hint and hint.resolved(value))

    def set_converter(self, kind: type, convert: Converter) -> Converter:
        self._converters[kind] = convert
        return convert

    def _converter_of(self, kind: type) -> Converter:
        convert, name = self._plain_converter(kind), self._conventions.converter_name(kind)

        def converted(value: Any, hint: Hint | None) -> Any:
            # A TypedDict is a dict only to Python.
            is_fields = name == "dict" and isinstance(hint, Record)
            return convert(value, hint) if is_fields else {"#convert": [name, convert(value, hint)]}

        return converted if name and self._inbound else convert

    def _plain_converter(self, kind: type) -> Converter:
        if issubclass(kind, StandIn | Random | Named):
            return self._given_by_the_case
        if issubclass(kind, BaseException) and self._public_only and not self._inbound:
            return lambda value, hint: details.in_place_of(self.error_fields(value))
        if issubclass(kind, Enum):
            return lambda value, hint: value.name if self._has("Enum", "name") else self._view(value.value, None)
        if is_url(kind):
            return lambda value, hint: str(value)
        if is_named_tuple(kind) and self._has("NamedTuple", "object"):
            return self._named_tuple
        if issubclass(kind, MappingView):
            return lambda value, hint: self._items(list(value), hint)
        if codec := codec_of(kind):
            return partial(self._coded, codec, self._conventions.form(codec))
        if issubclass(kind, Mapping):
            return self._mapping
        if issubclass(kind, list | tuple | deque | Set) or (self._public_only and issubclass(kind, Iterator)):
            return self._items
        if is_numpy(kind) and not issubclass(kind, str | bytes | float):
            return partial(numpy_view, form=self._conventions.form(ARRAYS), inbound=self._inbound)
        if issubclass(kind, str | int | float) or kind.__module__ in ("builtins", "numpy", "array"):
            return lambda value, hint: value
        if getattr(kind, "__pydantic_root_model__", False):
            return lambda value, hint: self._view(value.root, None)
        needs_guides = self._conventions.change_values or self._inbound
        annotations = class_annotations(kind) | property_annotations(kind) if needs_guides else {}
        guides = {name: self.guide(self._hints.of(annotation)) for name, annotation in annotations.items()}
        self.records[kind] = RecordView(self.names_of(kind), guides, self)
        if self._inbound and fields_of_class(kind) is None and not self._conventions.converter_name(kind):
            return partial(self._ordinary, self.records[kind])
        return self.records[kind]

    def _ordinary(self, record: "RecordView", value: Any, hint: Hint | None) -> Any:
        """The port builds its class of this name. If it has none, an object with no methods goes as its fields."""
        if not self.constructor_arguments:
            return record(value, hint)
        kind = type(value)
        methods = (name for base in own_bases(kind) for name, one in vars(base).items() if type(one) is FunctionType)
        fields = None if any(name[0] != "_" for name in methods) else record(value, hint)
        return {"#build": [kind.__name__, self.constructor_arguments(value), fields]}

    def _given_by_the_case(self, value: Any, hint: Hint | None) -> Any:
        if not self._inbound:
            return None
        if isinstance(value, Named):
            return {REF: value.name}
        if isinstance(value, Random):
            return getattr(value, "given_seed", {"#chance": True})
        scripts = {self._conventions.port_name(name): self._script(name, one) for name, one in value._scripts.items()}
        return {"#stubbed": {"name": value._name, "scripts": scripts}}

    def _script(self, name: str, script: Script) -> Any:
        """See Script in js/core/stubs.ts."""
        answers = [
            {"error": self.error_name(one.error)}
            if one.error
            else {"value": self._view(one.make(), None)} | ({} if one.when is None else {"when": one.when})
            for one in script.answers
        ]
        return {
            "name": name,
            "answers": answers,
            "mode": script.mode,
            "isAsync": script.is_async,
            "arity": script.arity,
        }

    def error_fields(self, error: BaseException) -> dict[str, str]:
        names = [*vars(error), *slots_of(type(error)), *properties_of(type(error))]  # type: ignore[arg-type]
        return error_fields(error, names, self, self._conventions.port_name)

    def without_stubs(self, kind: type, names: list[str]) -> list[str]:
        """Without the attributes that keep a callback or a collaborator. The port's may be a function of any kind."""
        parameters = signature_of(kind).parameters
        annotations = {name: one.annotation for name, one in parameters.items()} | class_annotations(kind)
        hints = {name: self._hints.of(annotations[name]) for name in names if name in annotations}
        return [
            name
            for name in names
            if name not in hints
            or not any(
                isinstance(one, Generator) or (isinstance(one, Stub) and one.is_function) for one in hints[name].options
            )
        ]

    def _has(self, kind: str, form: str) -> bool:
        return self._conventions.types.get(kind) == form

    def _named_tuple(self, value: Any, hint: Hint | None) -> Any:
        return self._renamed(value._asdict(), lambda name: hint and hint.member(name))

    def _renamed(
        self, fields: Mapping[str, Any], hint_of: Callable[[str], Hint | None], known: Mapping[str, str] = {}
    ) -> dict[str, Any]:
        """The fields under the port's names, of which some may be `known`."""
        port_name, present = self._conventions.port_name, self._present(fields)
        viewed = {
            known.get(name) or port_name(name): self._view(field, hint_of(name)) for name, field in present.items()
        }
        if len(viewed) < len(present):
            raise ValueProblem(
                f"has fields of which {collision({name: known.get(name) or port_name(name) for name in present})}"
            )
        return viewed

    def _key(self, key: Any) -> Any:
        if isinstance(key, Enum) and self._has("Enum", "name"):
            return key.name
        return key if type(key) is str or not (isinstance(key, Enum) or codec_of(type(key))) else as_key(as_typed(key))

    def _coded(self, codec: Codec[Any], form: str | None, value: Any, hint: Hint | None) -> Any:
        if not form:
            # A copy, so that a change to an argument shows.
            return bytes(value) if type(value) is bytearray else value
        if self._inbound and (loss := codec.loss(value, form)):
            raise ValueProblem(f"can't be given to the port as it is ({value}): {loss}")
        return codec.for_port(value, form)

    def _mapping(self, value: Any, hint: Hint | None) -> Any:
        if isinstance(hint, Record):
            return self._renamed(value, hint.member)
        items = {self._key(key): self._view(member, hint and hint.member(key)) for key, member in value.items()}
        if self._inbound and self._has("dict", "Map"):
            return {"#map": list(items.items())}
        return items if type(value) is dict else self._with_fields(value, items)

    def _present(self, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        if self._omits_none and not self._inbound:
            return {name: field for name, field in fields.items() if field is not None}
        return fields

    def _items(self, value: Any, hint: Hint | None) -> Any:
        if isinstance(value, Iterator) and len(value := list(islice(value, MAX_YIELDED + 1))) > MAX_YIELDED:
            raise too_many_items()
        items = [self._view(item, hint and hint.member(index)) for index, item in enumerate(value)]
        if type(value) in (list, tuple):
            return items
        return self._with_fields(value, ListedSet(items) if isinstance(value, Set) else items)

    def _with_fields(self, value: Any, items: Any) -> Any:
        fields = {
            self._conventions.port_name(name): self._view(field, None) for name, field in added_fields(value).items()
        }
        return {"#fields": fields, "#items": items} if fields else items

    def names_of(self, kind: Any) -> dict[str, str]:
        """What the class tells of the attributes that are compared, each with its name in the port."""
        names = list(public_fields(kind))
        if self._public_only and (self._inbound or kind in self.plain_classes) and fields_of_class(kind) is not None:
            names += getattr(kind, "model_computed_fields", ())
        elif self._public_only:
            names += properties_of(kind)
        if self._public_only and not self._inbound:
            names = [name for name in self.without_stubs(kind, names) if not self._is_skipped(kind, name)]
        uses_aliases = is_model(kind) and (self._public_only or self._inbound or self._conventions.change_values)
        aliases = {field.name: field.alias for field in fields_of_class(kind) or ()} if uses_aliases else {}
        return {name: aliases.get(name) or self._conventions.port_name(name) for name in names}

    def fields_of(self, names: Mapping[str, str], value: Any) -> dict[str, Any] | None:
        if not self._public_only:
            return fields_of(value)
        fields = {}
        for name in names:
            try:
                fields[name] = getattr(value, name)
            except Exception as error:
                fields[name] = in_place_of(error, names[name])
        further = getattr(value, "__pydantic_extra__", None) or getattr(value, "__dict__", {})
        for name in () if further.keys() <= fields.keys() else further:
            if (
                name not in fields
                and name[0] != "_"
                and not hasattr(type(value), name)
                and not self._is_hidden(value, name)
            ):
                fields[name] = further[name]
        return fields

    def _is_hidden(self, value: Any, name: str) -> bool:
        return not self._inbound and (name in self._declared(type(value)) or self._is_skipped(type(value), name))

    def _is_skipped(self, kind: type, name: str) -> bool:
        return f"{kind.__name__}.{name}" in self.skipped

    @cached_property
    def _declared(self) -> Callable[[type], list[str]]:
        return cache(public_fields)

    def of_fields(self, record: "RecordView", fields: Mapping[str, Any]) -> dict[str, Any]:
        return self._renamed(fields, record.guides.get, record.names)


@dataclass(frozen=True)
class RecordView:
    """The converter of a class that is seen field by field."""

    # By Python's names: the port's, and the hints that the view needs.
    names: dict[str, str]
    guides: dict[str, Hint | None]
    view: PortView

    def __call__(self, value: Any, hint: Hint | None) -> Any:
        if (fields := self.view.fields_of(self.names, value)) is None:
            return value
        if not fields and fields_of(value) != {}:
            raise ValueProblem(f"holds a {type(value).__name__}, which has nothing public to compare")
        return self.view.of_fields(self, fields)


def _is_decimal(hint: Hint) -> bool:
    return isinstance(hint, Coded) and hint.type_name == "Decimal"


def _wants_decimal(hint: Hint) -> bool:
    return not hint.holds(0) and _is_decimal(hint.resolved(Decimal(0)))


def too_many_items() -> ValueProblem:
    return ValueProblem(f"yields more than {MAX_YIELDED:,} items, the limit")
