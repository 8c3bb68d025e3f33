"""Choosing `fails` for a function, from what the port declares or visibly returns."""

from collections.abc import Sequence

from crosshost.suite.outline import UNHINTED, Signature
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape, union
from crosshost.values.stored import Json

_SIGNS = ("ok", "success", "isOk", "isSuccess", "valid", "isValid")
_ERRORS = ("error", "err", "errors", "issues")
_VALUES = ("value", "data", "result", "output")
_PRIMITIVES = {"str": "string", "int": "number", "float": "number", "bool": "boolean"}


def ways_to_fail(signature: Signature, result: Shape) -> list[Json]:
    """The values of `fails` that the port's result allows, the likeliest first. Empty if it can only throw."""
    returned = [use for use in signature.uses if use.parameter is None]
    objects = [one for one in result.options if one.kind == "object"]
    # What Python returns too is a part of the result, and no sign of a failure.
    own = {use.path[0].name.replace("_", "").lower() for use in returned if use.path}
    may_be_anything = any(use.kind in (UNHINTED, "dict") and not use.path for use in returned)
    sign, successes = _sign(objects)
    if sign and min(sign.values()).lower() not in own and (signature.may_raise or not may_be_anything):
        kinds = {use.kind for use in returned if not use.path}
        return [sign | {"value": name} for name in _values(successes, {*sign.values(), *_ERRORS}, kinds)]
    may_be_none = any(use.kind == "None" and not use.path for use in returned) or signature.may_return_none
    is_nullable = len(result.options) > 1 and any(one.name in ("null", "undefined") for one in result.options)
    return ["null"] if signature.may_raise and is_nullable and not may_be_none else []


def value_of(result: Shape, fails: Json) -> Shape:
    """What a call gives when it doesn't fail."""
    if isinstance(fails, dict):
        result = result.member(fails["value"]) or UNKNOWN
    return union([one for one in result.options if not one.is_nothing] or [UNKNOWN]) if fails else result


def _sign(objects: Sequence[Shape]) -> tuple[dict[str, str], Sequence[Shape]]:
    """The field that tells a failure, as `fails` spells it, and the objects that may stand for a success."""
    whole = union(objects or [UNKNOWN])
    error = next(filter(whole.member, _ERRORS), None)
    for name in dict.fromkeys(name for one in objects for name in one.members):
        flags = [one.members.get(name, UNKNOWN) for one in objects]
        successes = [one for one, flag in zip(objects, flags, strict=True) if flag.value is True]
        has_both = successes and any(flag.value is False for flag in flags)
        if name in _SIGNS and (has_both or (error and all(flag.name == "boolean" for flag in flags))):
            return {"ok": name}, successes or objects
    return {"error": error} if error in ("error", "err") and any(map(whole.member, _VALUES)) else {}, objects


def _values(successes: Sequence[Shape], others: set[str], kinds: set[str]) -> list[str]:
    """The fields that may hold the value, for a result of these `kinds` in Python."""
    fields = {name: shape for one in successes for name, shape in one.members.items() if name not in others}
    if not fields or (kinds == {"None"} and "value" not in fields):
        return ["value"] if kinds == {"None"} or not fields else []
    wanted = {_PRIMITIVES.get(kind) for kind in kinds}
    fitting = [name for name, shape in fields.items() if any(one.name in wanted for one in shape.options)]
    return [name for name in _VALUES if name in fields][:1] or fitting or list(fields)
