"""The members of a class that are not called by their own name: operators and setters."""

import inspect
from collections.abc import Callable, Collection
from inspect import Parameter, Signature
from typing import Any

from crosshost.worker.hints.annotations import MISSING, class_annotations, properties_of, signature_of
from crosshost.worker.origins import is_library

# Each operator with the names that ports give it, the likeliest first. js/core/machine.ts knows "__iterator__".
_TWINS = {
    "__add__": ("add", "plus", "concat"),
    "__sub__": ("subtract", "sub", "minus", "difference"),
    "__mul__": ("times", "multiply", "mul", "scale"),
    "__truediv__": ("divide", "div", "dividedBy"),
    "__floordiv__": ("floorDivide", "floorDiv", "idiv"),
    "__mod__": ("mod", "modulo", "remainder"),
    "__pow__": ("pow", "power"),
    "__matmul__": ("matmul", "dot"),
    "__and__": ("and", "intersection", "intersect"),
    "__or__": ("or", "union"),
    "__xor__": ("xor", "symmetricDifference"),
    "__neg__": ("negate", "neg", "negated"),
    "__abs__": ("abs",),
    "__invert__": ("not", "invert"),
    "__eq__": ("equals", "eq", "isEqual", "equalTo"),
    "__lt__": ("lessThan", "lt", "isLessThan", "isBefore"),
    "__le__": ("lessThanOrEqual", "lte", "le", "lessThanOrEqualTo", "lessOrEqual"),
    "__gt__": ("greaterThan", "gt", "isGreaterThan", "isAfter"),
    "__ge__": ("greaterThanOrEqual", "gte", "ge", "greaterThanOrEqualTo", "greaterOrEqual"),
    "__str__": ("toString",),
    "__int__": ("toInt", "toNumber", "valueOf"),
    "__float__": ("toFloat", "toNumber", "valueOf"),
    "__len__": ("size", "length", "count"),
    "__iter__": ("__iterator__", "values", "toArray"),
    "__contains__": ("has", "contains", "includes"),
    "__getitem__": ("get", "at", "getItem"),
    "__setitem__": ("set", "setItem", "put"),
    "__delitem__": ("delete", "deleteItem", "remove"),
}
# A class that has one of these and a method of its twin's name means the same by both.
_MAY_SHARE_A_TWIN = ("__str__", "__len__", "__contains__", "__abs__", "__neg__", "__eq__")
# Python drops what these return, where a Map's `set` and `delete` give something.
GIVING_NOTHING = ("__setitem__", "__delitem__")
_TAKING_ANYTHING = ("__contains__", "__getitem__", "__mul__", "__pow__", *GIVING_NOTHING)


def is_operator(kind: type, name: str) -> bool:
    """One that a dataclass or `total_ordering` made is nobody's logic, and needs no twin."""
    code = getattr(getattr(kind, name, None), "__code__", None) if name in _TWINS else None
    made_here = code is not None and code.co_name == name
    is_installed_with_it = made_here and code and code.co_filename == getattr(inspect.getmodule(kind), "__file__", "")
    return bool(is_installed_with_it or (made_here and code and not is_library(code.co_filename)))


def twins_of(operator: str, taken: Collection[str]) -> tuple[str, ...]:
    """`taken` are the port's names of the class's ordinary methods."""
    return tuple(twin for twin in _TWINS[operator] if twin not in taken or operator in _MAY_SHARE_A_TWIN)


def operator_signature(kind: type, name: str) -> Signature:
    """The `other: object` of a comparison is hinted so for the type checker's sake. The port takes its own class."""
    signature = signature_of(getattr(kind, name))
    parameters = list(signature.parameters.values())[1:]
    if parameters and parameters[0].annotation in (MISSING, Any, object) and name not in _TAKING_ANYTHING:
        parameters[0] = parameters[0].replace(annotation=kind)
    return signature.replace(parameters=parameters)


def setter_names(kind: type) -> list[str]:
    return [name for name in properties_of(kind) if getattr(inspect.getattr_static(kind, name), "fset", None)]


def setter_signature(kind: type, name: str) -> Signature:
    """The value is of the type that the setter takes, or else of the one that the property or attribute has."""
    member = inspect.getattr_static(kind, name, None)
    hints = [class_annotations(kind).get(name, MISSING)]
    if isinstance(member, property) and member.fget and member.fset:
        *_, value = signature_of(member.fset).parameters.values()
        hints[:0] = value.annotation, signature_of(member.fget).return_annotation
    annotation = next((hint for hint in hints if hint is not MISSING), MISSING)
    return Signature(
        [Parameter(name if name.isidentifier() else "value", Parameter.POSITIONAL_ONLY, annotation=annotation)],
        return_annotation=None,
    )


def with_signature(signature: Signature, owner: Any) -> Callable[..., Any]:
    """A function that only tells how to call some member of the owner."""

    def member(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    vars(member)["__signature__"], member.__module__ = signature, getattr(owner, "__module__", __name__)
    return member
