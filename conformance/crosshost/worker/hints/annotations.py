"""Reading annotations from the user's functions and classes, whatever the Python version and the library."""

import ast
import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from crosshost.values.attributes import slots_of
from crosshost.values.bounds import Bounds
from crosshost.worker.hints.array_annotations import numpy_names
from crosshost.worker.hints.checker_imports import checker_import

MISSING = inspect.Parameter.empty
_BOUNDS = [field.name for field in dataclasses.fields(Bounds)]
_ATTRS_COMPARISONS = {">=": "ge", ">": "gt", "<=": "le", "<": "lt"}
_FOUNDATIONS = ("builtins", "typing", "abc", "collections", "enum", "pydantic", "pydantic_settings")


class Field(NamedTuple):
    name: str
    annotation: Any
    required: bool
    # What the constructor calls it, and what the port does if that is not up to `names`.
    argument: str
    alias: str | None = None
    has_factory: bool = False


def evaluated(annotation: Any, names: Mapping[str, Any]) -> Any:
    """The annotation as a type, or its text if it names something that can't be had. `names` are a module's."""
    try:
        holder = type("Holder", (), {"__annotations__": {"value": annotation}})
        scope = {**numpy_names(), **names}
        # A TypedDict's field is evaluated among its own module's globals, so the names go in as locals too.
        return typing.get_type_hints(holder, scope, scope, include_extras=True)["value"]
    except Exception as error:
        unknown = error.name if isinstance(error, NameError) else None
        if unknown and unknown not in names and (imported := checker_import(unknown, names)):
            return evaluated(annotation, {**names, **imported})
        return annotation if isinstance(annotation, str) else getattr(annotation, "__forward_arg__", repr(annotation))


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """The signature of a function, or of a class's constructor, with its annotations evaluated."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        options["annotation_format"] = Format.FORWARDREF
    try:
        signature = inspect.signature(function, **options)
    except (TypeError, ValueError):
        return inspect.Signature([inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)])
    inner: Any = function.__init__ if isinstance(function, type) else getattr(function, "func", function)  # type: ignore[misc]
    names = {**_module_names(function), **getattr(inspect.unwrap(inner), "__globals__", {})}
    return signature.replace(
        parameters=[one.replace(annotation=evaluated(one.annotation, names)) for one in signature.parameters.values()],
        return_annotation=evaluated(signature.return_annotation, names),
    )


def _module_names(owner: Any) -> dict[str, Any]:
    return getattr(sys.modules.get(getattr(owner, "__module__", "")), "__dict__", {})


def class_annotations(kind: type) -> dict[str, Any]:
    """The annotations of a class and its bases. Each is evaluated alone, so that one bad name spoils no other."""
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if sys.version_info >= (3, 14):
            from annotationlib import Format, get_annotations

            own = get_annotations(base, format=Format.FORWARDREF)
        else:
            own = inspect.get_annotations(base)
        names = {base.__name__: base, **_module_names(base)}
        found |= {name: evaluated(annotation, names) for name, annotation in own.items()}
    return found


def assigned_attributes(kind: type) -> list[str]:
    """The names that the class's methods assign to on their first parameter, as in `self.total = 0`."""
    return [name for base in reversed(kind.__mro__[:-1]) for name in _assigned_in(_ClassName.of(base))]


@dataclasses.dataclass(frozen=True)
class _ClassName:
    """A cache key for a class that stays equal when its module is imported again, as mutation does many times."""

    name: tuple[object, ...]
    kind: type = dataclasses.field(compare=False)

    @classmethod
    def of(cls, kind: type) -> "_ClassName":
        return cls((kind.__module__, kind.__qualname__, vars(kind).get("__firstlineno__")), kind)


@lru_cache(maxsize=1000)
def _assigned_in(named: _ClassName) -> list[str]:
    names = []
    with suppress(OSError, TypeError, SyntaxError):
        source = inspect.getsource(named.kind)
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
        definition = next(node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        for method in definition.body:
            if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef):
                own = [one.arg for one in (*method.args.posonlyargs, *method.args.args)][:1]
                for node in ast.walk(method):
                    match node:
                        case ast.Attribute(ast.Name(owner), name, ast.Store()) if own == [owner] != ["cls"]:
                            names.append(name)
    return names


def own_bases(kind: type) -> list[type]:
    """The class and its bases, farthest first, without the containers and models that Python and pydantic supply."""
    return [base for base in reversed(kind.__mro__) if base.__module__.partition(".")[0] not in _FOUNDATIONS]


def properties_of(kind: type) -> list[str]:
    """The names of the class's public properties."""
    names = dict.fromkeys(name for base in own_bases(kind) for name in vars(base) if not name.startswith("_"))
    return [name for name in names if isinstance(inspect.getattr_static(kind, name), property | cached_property)]


def getters_of(kind: type) -> dict[str, Any]:
    members = ((name, inspect.getattr_static(kind, name)) for name in properties_of(kind))
    getters = ((name, member.fget if isinstance(member, property) else member.func) for name, member in members)
    return {name: getter for name, getter in getters if getter}


def property_annotations(kind: type) -> dict[str, Any]:
    return {name: signature_of(getter).return_annotation for name, getter in getters_of(kind).items()}


def public_fields(kind: type) -> list[str]:
    """The public attributes that instances of the class have, as far as the class tells."""
    if is_model(kind):
        names = list(kind.model_fields)  # type: ignore[attr-defined]
    else:
        declared = [field.name for field in getattr(kind, "__attrs_attrs__", ())]
        declared += [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
        names = [*declared, *slots_of(kind), *assigned_attributes(kind)]
    properties = properties_of(kind)
    return [name for name in dict.fromkeys(names) if not name.startswith("_") and name not in properties]


def is_model(kind: type) -> bool:
    return hasattr(kind, "model_fields") and hasattr(kind, "model_validate")


def is_url(kind: type) -> bool:
    return kind.__module__.startswith("pydantic") and kind.__name__.endswith("Url")


def is_typed_dict(kind: type) -> bool:
    # typing.is_typeddict doesn't know those of typing_extensions.
    return issubclass(kind, dict) and hasattr(kind, "__required_keys__")


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


def fields_of_class(kind: Any) -> list[Field] | None:
    """What builds a pydantic model, a dataclass, an attrs class, a TypedDict or a NamedTuple; None for any other."""
    if is_model(kind):
        return [_model_field(kind, name, info) for name, info in kind.model_fields.items()]
    if dataclasses.is_dataclass(kind):
        hints = class_annotations(kind)  # type: ignore[arg-type]
        passed = {name: hint.type for name, hint in hints.items() if isinstance(hint, dataclasses.InitVar)}
        fields = (
            one for one in kind.__dataclass_fields__.values() if one.name in passed or one in dataclasses.fields(kind)
        )
        return [_dataclass_field(field, (hints | passed)[field.name]) for field in fields if field.init]
    if hasattr(kind, "__attrs_attrs__"):
        hints = class_annotations(kind)
        return [_attrs_field(field, hints.get(field.name, MISSING)) for field in kind.__attrs_attrs__ if field.init]
    if is_typed_dict(kind):
        hints = class_annotations(kind)
        return [Field(name, hint, _is_required(kind, name, hint), name) for name, hint in hints.items()]
    if is_named_tuple(kind):
        hints = class_annotations(kind)
        return [Field(name, hints.get(name, Any), name not in kind._field_defaults, name) for name in kind._fields]
    return None


def specialised(annotation: Any, arguments: Mapping[Any, Any]) -> Any:
    """Puts a type in place of each type variable: within a `Box[int]`, `list[T]` becomes `list[int]`."""
    if isinstance(annotation, typing.TypeVar):
        return arguments.get(annotation, annotation)
    variables = getattr(annotation, "__parameters__", ()) if typing.get_origin(annotation) else ()
    return annotation[tuple(arguments.get(one, one) for one in variables)] if arguments and variables else annotation


def _is_required(kind: Any, name: str, hint: Any) -> bool:
    # Under `from __future__ import annotations`, __required_keys__ overlooks these two.
    marked = {typing.Required: True, typing.NotRequired: False}
    return marked.get(typing.get_origin(hint), name in kind.__required_keys__)


def _annotated(annotation: Any, notes: Iterable[object]) -> Any:
    notes = tuple(notes)
    return typing.Annotated[annotation, *notes] if notes and not isinstance(annotation, str) else annotation


def _model_field(kind: Any, name: str, info: Any) -> Field:
    reads_aliases = kind.model_config.get("validate_by_alias", True)
    choices = getattr(info.validation_alias, "choices", [info.validation_alias]) if reads_aliases else []
    argument = next((choice for choice in choices if isinstance(choice, str)), name)
    alias = info.serialization_alias or info.alias
    return Field(
        name,
        _annotated(info.annotation, info.metadata),
        info.is_required(),
        argument,
        alias,
        bool(info.default_factory),
    )


def _dataclass_field(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    info: Any = field.default
    if hasattr(info, "is_required"):  # pydantic's Field(), in one of its dataclasses
        return Field(field.name, _annotated(hint, [info]), info.is_required(), field.name)
    has_factory = field.default_factory is not dataclasses.MISSING
    return Field(field.name, hint, field.default is field.default_factory, field.name, None, has_factory)


def _attrs_field(field: Any, hint: Any) -> Field:
    bounds = {}
    for validator in getattr(field.validator, "_validators", [field.validator]):
        if name := _ATTRS_COMPARISONS.get(getattr(validator, "compare_op", "")):
            bounds[name] = validator.bound
        bounds |= {name: getattr(validator, name) for name in ("min_length", "max_length") if hasattr(validator, name)}
        if isinstance(options := getattr(validator, "options", None), list | tuple):
            hint = typing.Literal[tuple(options)]
    required = type(field.default).__name__ == "_Nothing"
    annotation = _annotated(hint, [Bounds(**bounds)] if bounds else [])
    return Field(field.name, annotation, required, field.alias, None, hasattr(field.default, "factory"))


def flat_notes(notes: Iterable[Any]) -> Iterator[Any]:
    """What stands in `Annotated`, with pydantic's Field and groups such as Interval taken apart."""
    for note in notes:
        if hasattr(note, "__is_annotated_types_grouped_metadata__"):
            yield from flat_notes(note)
        elif hasattr(note, "is_required") and hasattr(note, "metadata"):
            yield from flat_notes(note.metadata)
        else:
            yield note


def bounds_in(notes: Iterable[Any]) -> Bounds:
    return Bounds(
        **{name: value for note in notes for name in _BOUNDS if (value := getattr(note, name, None)) is not None}
    )
