"""Reading an Outline from the reference's hints."""

import ast
import inspect
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from textwrap import dedent
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from crosshost.suite.outline import CONSTRUCTOR, STATE, UNHINTED, Outline, Signature, Step, Use
from crosshost.values.codecs import codec_of
from crosshost.worker.hints.annotations import (
    MISSING,
    class_annotations,
    evaluated,
    fields_of_class,
    is_model,
    is_named_tuple,
    property_annotations,
    public_fields,
    signature_of,
)
from crosshost.worker.hints.array_annotations import array_like_options, array_type
from crosshost.worker.origins import is_library
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.members import public_members
from crosshost.worker.subjects.subject import Subject

# Models that refer to each other have ever more paths, and the first few levels show a port's style.
_DEEPEST_PATH = 4
# The search for a `raise` reads at most this many functions, since each must be parsed.
_MOST_FOLLOWED_CALLS = 20


def outline_of(subject: Subject) -> Outline:
    assert isinstance(subject, CallSubject)
    kind = subject.target
    signatures = {name: _signature(callee.signature, callee.function, kind) for name, callee in subject.callees.items()}
    if isinstance(kind, type):
        constructor = _signature(signature_of(kind).replace(return_annotation=None), vars(kind).get("__init__"), kind)
        given = tuple(use for use in constructor.uses if use.parameter)
        # A base class, a validator or `__post_init__` may raise for it.
        signatures[CONSTRUCTOR] = replace(constructor, uses=given, may_raise=True, may_return_none=False)
        signatures[STATE] = Signature((), tuple(_fields(kind, None, (), ())))
    modules = dict.fromkeys(filter(None, map(inspect.getmodule, subject.code())))
    members = (member for module in modules for member in vars(module).values())
    errors = (one for one in members if isinstance(one, type) and issubclass(one, Exception))
    own_errors = tuple(dict.fromkeys(one.__name__ for one in errors if one.__module__ != "builtins"))
    public = public_members(kind) if inspect.ismodule(kind) else {getattr(kind, "__name__", ""): kind}
    models = tuple(name for name, member in public.items() if isinstance(member, type) and is_model(member))
    return Outline(signatures, own_errors, models)


def _signature(signature: inspect.Signature, function: Any, owner: Any) -> Signature:
    named = [one for one in signature.parameters.values() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    uses = [
        use
        for one in signature.parameters.values()
        for use in _uses(one.annotation, one.name, (), ())
        # Where None is the default, a call leaves the argument out.
        if use.kind != "None" or use.path or one.default is not None
    ]
    uses += _uses(signature.return_annotation, None, (), ())
    nodes = _nodes_of(function)
    results = [node.value for node in nodes if isinstance(node, ast.Return)]
    values = [value for value in results if value and ast.unparse(value) != "None"]
    is_unhinted = any(use.kind == UNHINTED and use.parameter is None and not use.path for use in uses)
    return Signature(
        tuple(one.name for one in named),
        tuple(uses),
        tuple(_raised_in(nodes)),
        required=sum(one.default is one.empty for one in named),
        may_raise=_may_raise(function, owner, set()),
        gives_value=bool(values),
        gives_self=bool(values) and all(ast.unparse(value) == "self" for value in values),
        may_return_none=is_unhinted and not (results == values and _ends_in_exit(nodes)),
    )


def _nodes_of(function: Any) -> list[ast.AST]:
    with suppress(OSError, TypeError, SyntaxError):
        return list(ast.walk(ast.parse(dedent(inspect.getsource(function))).body[0]))
    return []


def _ends_in_exit(nodes: Sequence[ast.AST]) -> bool:
    """Whether the function's last statement returns or raises, so that it can't run off its end and give None."""
    return bool(nodes) and isinstance(getattr(nodes[0], "body", [None])[-1], ast.Return | ast.Raise)


def _raised_in(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Raise(ast.Call(ast.Name(name)) | ast.Name(name)):
                yield name


def _may_raise(function: Any, owner: Any, seen: set[int]) -> bool:
    """Whether it has a `raise`, or calls by name a function, a class or a method of `owner` that has."""
    if id(function) in seen or len(seen) >= _MOST_FOLLOWED_CALLS:
        return False
    seen.add(id(function))
    nodes, names = _nodes_of(function), getattr(function, "__globals__", {})
    called = []
    for node in nodes:
        match node:
            case ast.Raise():
                return True
            case ast.Call(ast.Name(name)):
                called.append(names.get(name))
            case ast.Call(ast.Attribute(ast.Name(holder), name)):
                called.append(inspect.getattr_static(names.get(holder, owner), name, None))
    functions = (vars(one).get("__init__") if isinstance(one, type) else one for one in called)
    return any(_may_raise(one, owner, seen) for one in functions if inspect.isfunction(one))


def _uses(annotation: Any, parameter: str | None, path: tuple[Step, ...], within: tuple[int, ...]) -> Iterator[Use]:
    """Where a hint uses each type. `within` holds the ids of the hints around this one."""
    if len(path) > _DEEPEST_PATH or id(annotation) in within:
        return
    kind, inner, within = get_origin(annotation) or annotation, get_args(annotation), (*within, id(annotation))
    if declared := array_type(annotation):
        yield Use(parameter, path, "float" if declared.is_scalar else "ndarray")
    elif (loose := array_like_options()) and all(one in inner for one in loose):
        yield Use(parameter, path, "ndarray")
    elif meanings := _meanings(kind, inner):
        yield from (use for meaning in meanings for use in _uses(meaning, parameter, path, within))
    elif kind in (None, NoneType) or (kind is typing.Literal and None in inner):
        yield Use(parameter, path, "None")
    elif kind is typing.Literal:
        yield Use(parameter, path, "Literal")
    elif kind in (MISSING, Any, object) or not isinstance(kind, type):
        yield Use(parameter, path, UNHINTED)
    elif issubclass(kind, Enum):
        values = ((one.name, one.value if type(one.value) in (str, int, float) else None) for one in kind)
        yield Use(parameter, path, "Enum", kind.__name__, tuple(values))
    elif codec := codec_of(kind):
        yield Use(parameter, path, codec.name or kind.__name__)
    elif kind.__name__ in ("AwareDatetime", "NaiveDatetime", "PastDate", "FutureDate"):
        yield Use(parameter, path, "datetime" if kind.__name__.endswith("time") else "date")
    elif (is_record := fields_of_class(kind) is not None) or (not inner and public_fields(kind)):
        name = "NamedTuple" if is_named_tuple(kind) else kind.__name__
        hints = {key: hint for base in kind.__mro__ for key, hint in inspect.get_annotations(base).items()}
        shared = tuple(key for key, hint in hints.items() if key[0] != "_" and "ClassVar" in str(hint))
        yield Use(parameter, path, name, kind.__name__, is_record=is_record, class_variables=shared)
        yield from _fields(kind, parameter, path, within)
    else:
        is_mapping = issubclass(kind, Mapping)
        is_own = (file := getattr(inspect.getmodule(kind), "__file__", None)) is not None and not is_library(file)
        holds_no_data = is_own and not hasattr(kind, "__iter__") and not property_annotations(kind)
        yield Use(parameter, path, "dict" if is_mapping else kind.__name__, holds_no_data=holds_no_data)
        for item in inner[1:] if is_mapping else inner:
            if item is not ...:
                yield from _uses(item, parameter, (*path, Step()), within)


def _meanings(kind: Any, inner: tuple[Any, ...]) -> tuple[Any, ...]:
    """The hints that a union, an alias or a wrapper stands for."""
    if kind in (typing.Union, UnionType):
        return inner
    if kind in (typing.Annotated, typing.Required, typing.NotRequired, typing.Final):
        return inner[:1]
    if isinstance(kind, typing.NewType):
        return (kind.__supertype__,)
    return (kind.__value__,) if type(kind).__name__ == "TypeAliasType" else ()


def _hinted_in_constructor(kind: type) -> Iterator[tuple[str, Any]]:
    """As in `self.lines: list[Line] = []`, which Python keeps no record of."""
    constructor = vars(kind).get("__init__")
    for node in _nodes_of(constructor):
        match node:
            case ast.AnnAssign(ast.Attribute(ast.Name("self"), name), hint):
                yield name, evaluated(ast.unparse(hint), getattr(constructor, "__globals__", {}))


def _fields(kind: type, parameter: str | None, path: tuple[Step, ...], within: tuple[int, ...]) -> Iterator[Use]:
    fields, hints = fields_of_class(kind) or [], class_annotations(kind)
    if not fields:
        hints = (
            {name: one.annotation for name, one in signature_of(kind).parameters.items()}
            | dict(_hinted_in_constructor(kind))
            | hints
        )
    annotations = {name: hints.get(name, MISSING) for name in public_fields(kind)}
    annotations |= {field.name: field.annotation for field in fields}
    annotations |= {} if parameter else property_annotations(kind)
    aliases = {field.name: field.alias for field in fields}
    for name, annotation in annotations.items():
        yield from _uses(annotation, parameter, (*path, Step(name, aliases.get(name))), within)
