"""Choosing `fails` for each function, from what the port declares that it returns."""

from collections.abc import Mapping

from crosshost.suite.outline import UNHINTED, Signature
from crosshost.toolchain.declarations.shape import Shape
from crosshost.values.stored import Json


def ways_to_fail(signatures: Mapping[str, Signature], twins: Mapping[str, Shape]) -> dict[str, Json]:
    """The suite's `calls`, for the functions that raise in Python and are declared to return a failure in the port."""
    found = {name: _fails(signatures[name], twin.result) for name, twin in twins.items() if twin.kind == "function"}
    return {name: {"fails": fails} for name, fails in found.items() if fails}


def _fails(signature: Signature, result: Shape) -> Json:
    returned = [use for use in signature.uses if use.parameter is None]
    fields = {use.path[0].name for use in returned if use.path}
    for sign in {"ok", "success"} - fields:
        by_sign = {one.members[sign].value: one for one in result.options if sign in one.members}
        values = by_sign[True].members.keys() - {sign} if by_sign.keys() == {True, False} else ()
        if len(values) == 1:
            return {"ok": sign, "value": min(values)}
    may_be_none = any(use.kind in ("None", UNHINTED) and not use.path for use in returned)
    is_nullable = len(result.options) > 1 and any(one.name in ("null", "undefined") for one in result.options)
    return "null" if signature.raises and is_nullable and not may_be_none else None
