"""What `calls` says of a port of another shape, as the layouts that js/core/routes.ts and reducers.ts read."""

import inspect
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from crosshost.errors import InputError, did_you_mean
from crosshost.suite.conventions import CONSTRUCTOR, Conventions
from crosshost.suite.model import Reference
from crosshost.values.stored import Json
from crosshost.worker.calls.callee import Callee
from crosshost.worker.calls.members import is_operator, twins_of
from crosshost.worker.hints.annotations import assigned_attributes, public_fields
from crosshost.worker.subjects.members import is_method, takes_self


def key_in_calls(name: str, function: Any, of: type | None, target: Any) -> str:
    """The name under `calls` of a function, a constructor, or a member `of` a class: "total", or "Line.total"."""
    if isinstance(function, type):
        name, of = CONSTRUCTOR, function
    return name if of is None or of is target else f"{of.__name__}.{name}"


def further_layout(callee: Callee, of: type | None, target: Any, conventions: Conventions) -> dict[str, Json]:
    layout: dict[str, Json] = {}
    has_free_functions = of is target and CONSTRUCTOR in conventions.routes
    if of and (callee.route or has_free_functions) and is_method(of, callee.name) and not takes_self(of, callee.name):
        layout["isStatic"] = True
    if callee.action == "call" and callee.reduces != "state":
        layout |= _own_layout(callee.signature.return_annotation, target, conventions)
    return layout


def getter_layout(name: str, annotation: Any, kind: type, conventions: Conventions) -> dict[str, Json]:
    """For an observed member. It is empty if the port's member of that name is simply read."""
    shape, layout = conventions.calls.get(name, {}), _own_layout(annotation, kind, conventions)
    if "port" in shape:
        layout["route"] = name
    elif CONSTRUCTOR in conventions.routes and is_operator(kind, name) and name not in conventions.rename:
        layout["twins"] = list(twins_of(name, ()))
    # A suite's "null" is left out, since many a property may be None.
    fails = shape.get("fails", "throw" if conventions.fails == "null" or "port" not in shape else conventions.fails)
    if fails != "throw":
        layout["fails"] = fails
    return layout and {"names": []} | layout


def _own_layout(annotation: Any, target: Any, conventions: Conventions) -> dict[str, Json]:
    places = list(_own_places(annotation, target)) if CONSTRUCTOR in conventions.routes else []
    return {"own": places} if places else {}


def _own_places(annotation: Any, target: Any) -> Iterator[list[str | None]]:
    """Where a value of this type holds objects of the class under test. `list[Version]` gives [None]: each item."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    members: list[tuple[list[str | None], Any]] = []
    if annotation is Self or (origin or annotation) is target:
        yield []
    elif origin in (Union, UnionType):
        # Of a `Version | str`, the port's value doesn't tell which it is.
        options = [one for one in arguments if one is not NoneType]
        members = [([], options[0])] if len(options) == 1 else []
    elif origin in (Annotated, Awaitable):
        members = [([], arguments[0])]
    elif origin is tuple and ... not in arguments:
        members = [([str(index)], one) for index, one in enumerate(arguments)]
    elif isinstance(origin, type) and arguments and issubclass(origin, Iterable | AsyncIterable):
        members = [([None], arguments[-1 if issubclass(origin, Mapping) else 0])]
    for steps, member in members:
        yield from ([*steps, *place] for place in _own_places(member, target))


def check_calls(
    reference: Reference, target: Any, checked: list[str], classes: Callable[[], Mapping[str, type]]
) -> None:
    """Raises InputError if `calls` names what the reference lacks, or gives `returns` to what has no object."""
    for key, shape in reference.conventions.calls.items():
        class_name, _, name = key.rpartition(".")
        owner = classes().get(class_name) if class_name else target
        if class_name and owner is target:
            raise InputError(f'`calls` names "{key}", of the class under test', hint=f'Write just "{name}".')
        if key not in checked and not _has(owner, name):
            if reference.in_family:
                continue
            hint = did_you_mean(key, [*checked, *([CONSTRUCTOR] if isinstance(target, type) else [])])
            if isinstance(getattr(owner, name, None), type):
                hint = f'For the constructor of that class, write "{name}.{CONSTRUCTOR}".'
            raise InputError(f'`calls` names "{key}", which is no function of {reference.target}', hint=hint)
        has_object = isinstance(owner, type) and (
            name.endswith("=") or (is_method(owner, name) and takes_self(owner, name))
        )
        if "returns" in shape and not has_object:
            hint = "It is for a method that changes its object. Remove it."
            raise InputError(f'`calls` gives `returns` to "{key}", which has no object to replace', hint=hint)


def _has(owner: Any, name: str) -> bool:
    if not isinstance(owner, type):
        member = getattr(owner, name, None) if inspect.ismodule(owner) else None
        return member is not None and not isinstance(member, type)
    name = name.removesuffix("=")
    is_defined = any(name in vars(base) for base in owner.__mro__ if base is not object)
    return name == CONSTRUCTOR or is_defined or name in {*public_fields(owner), *assigned_attributes(owner)}
