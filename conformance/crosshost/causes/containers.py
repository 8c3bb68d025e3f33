"""Empty things, missing things, and the far end of a list."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.model import Behaviour, Pitfall, Rewrite, Way
from crosshost.causes.shapes import (
    Binary,
    Call,
    Index,
    Member,
    Node,
    Other,
    Shape,
    condition_of,
    enclosing_function,
    field,
    grouped,
    shape_of,
    text_of,
)

_SEQUENCE = (list, tuple, str, bytes, bytearray, deque)


def _testing(holds: Behaviour) -> dict[str, Behaviour]:
    def test(value: Any) -> Any:
        return NotImplemented if type(value) is bool else holds(value)

    def tests(items: Any) -> list[bool]:
        return [item if type(item) is bool else holds(item) for item in items]

    return {
        "test": test,
        "bool()": test,
        # A generator can't be looked at without running it further than Python would.
        "any()": lambda items: any(tests(items)) if isinstance(items, list | tuple) else NotImplemented,
        "all()": lambda items: all(tests(items)) if isinstance(items, list | tuple) else NotImplemented,
    }


def _none_tests(is_none: Behaviour) -> dict[str, Behaviour]:
    return {"is None": lambda value, _: is_none(value), "is not None": lambda value, _: not is_none(value)}


def _defaulting(present: Behaviour) -> dict[str, Behaviour]:
    def get(members: dict[Any, Any], key: Any, default: Any = None) -> Any:
        return members[key] if key in members and present(members[key]) else default

    def has(members: dict[Any, Any], key: Any) -> bool:
        return key in members and present(members[key])

    return {".get()": get, ".setdefault()": get, ".pop()": get, "in": has, "not in": lambda *it: not has(*it)}


def _null_is_present(members: dict[Any, Any], key: Any) -> Any:
    return js.Nothing.NULL if key in members and members[key] is None else members.get(key)


def _from_the_end(instead: Any) -> dict[str, Behaviour]:
    def index(items: Any, position: Any) -> Any:
        return instead if -len(items) <= position < 0 else items[position]

    return {"index": index}


def _substring(string: str, part: slice) -> Any:
    if part.step is not None:
        return NotImplemented
    start, stop = sorted(max(end, 0) for end in (part.start or 0, len(string) if part.stop is None else part.stop))
    return string[start:stop] if min(part.start or 0, part.stop or 0) < 0 else string[part]


def _truthiness(shape: Shape, node: Node) -> Iterator[str]:
    if _is_tested(shape, node):
        yield from (f"{text_of(node)}.length", f"$isTruthy({text_of(node)})")


def _presence(shape: Shape, node: Node) -> Iterator[str]:
    operand = field(node, "argument")
    if text_of(field(node, "operator")) == "!" and operand and _is_tested(shape_of(operand), operand):
        yield f"{text_of(operand)} == null"
    elif _is_tested(shape, node) and text_of(node.parent and field(node.parent, "operator")) != "!":
        yield f"{text_of(node)} != null"


def _is_tested(shape: Shape, node: Node) -> bool:
    parent, around = node.parent, node.parent and node.parent.parent
    if not parent or not (isinstance(shape, Member | Index) or node.type == "identifier"):
        return False
    is_condition = node == field(parent, "condition") or (around is not None and node == condition_of(around))
    return is_condition or text_of(field(parent, "operator")) in ("!", "&&", "||")


def _null_or_missing(shape: Shape, node: Node) -> Iterator[str]:
    is_target = node.parent and node == field(node.parent, "left") and "assignment" in node.parent.type
    match shape:
        case Binary(left, "||", right) if not _is_a_test(field(node, "left")):
            yield f"{grouped(left)} ?? {grouped(right)}"
        case Index() | Call(_, "get", [_]) if not is_target:
            defaults = ("[]", '""') if _is_used_as_a_list(node) else ("0", "[]", '""')
            yield from (f"{text_of(node)} ?? {default}" for default in defaults)
        case Other("augmented_assignment_expression" | "update_expression", text):
            if found := re.fullmatch(r"(.+\]) ?(?:([-+])= (.+)|([-+])\4)", text):
                yield f"{found[1]} = ({found[1]} ?? 0) {found[2] or found[4]} {grouped(found[3] or '1')}"


def _is_a_test(node: Node | None) -> bool:
    """It is never null, so `??` after it would just drop the right side."""
    if node and node.type == "parenthesized_expression":
        return _is_a_test(node.named_children[0])
    return bool(node and re.fullmatch(r"[<>]=?|[=!]==?|!|in|instanceof", text_of(field(node, "operator"))))


def _is_used_as_a_list(node: Node) -> bool:
    """`0` may then work by accident, as it has no length either."""
    name = re.escape(text_of(node.parent and field(node.parent, "name")) or text_of(node))
    return bool(re.search(rf"(?<![\w.]){name}\.length\b", text_of(enclosing_function(node))))


def _negative_index(shape: Shape, node: Node) -> Iterator[str]:
    if isinstance(shape, Index) and (parent := node.parent):
        is_assigned = "assignment" in parent.type and node == parent.children[0]
        if not is_assigned and parent.type != "update_expression":
            yield f"{shape.owner}.at({shape.key})"


PITFALLS = (
    Pitfall(
        "truthiness",
        'Python takes None, 0, "" and every empty container as false. In JavaScript [] and {} are true, NaN is false, '
        "and ?? passes over null and undefined only. Unlike `is None`, !x also takes 0, false and an empty text as "
        "missing.",
        "Write truthy(x) for a test, and truthy(a) ? a : b for a or b:\n"
        "const truthy = (v: any): boolean =>\n"
        '  v && typeof v === "object" ? (v.size ?? Object.keys(v).length) > 0 : Number.isNaN(v) || Boolean(v);',
        (
            Way("the same test, or `||`", object, _testing(js.truthy)),
            Way("`??`, or a test for null", object, _testing(lambda value: not js.is_nullish(value))),
            Way(
                "`!x` for `x is None`",
                object,
                _none_tests(lambda value: not js.truthy(value)),
                'Write x == null, which 0, "" and false don\'t pass.',
            ),
        ),
        rewrites=(
            Rewrite(_truthiness, kinds=("list", "object", "set", "?")),
            Rewrite(_presence),
        ),
    ),
    Pitfall(
        "null-or-missing",
        "Python tells a missing key from one that holds None, and has no undefined. "
        "JavaScript's ?? and || take null for missing, || also passes over 0 and an empty text, and a missing key "
        "reads as undefined.",
        "Write get(object, key, fallback), Object.hasOwn for in, and == null for is None:\n"
        "const get = (object: any, key: string, fallback: any = null) =>\n"
        "  (Object.hasOwn(object, key) ? object[key] : fallback);",
        (
            Way("`??` or `!= null`", dict, _defaulting(lambda value: not js.is_nullish(value))),
            Way("`||` or a plain test", dict, _defaulting(js.truthy)),
            Way(
                "a plain lookup, giving undefined",
                dict,
                {".get()": lambda mapping, key: mapping.get(key, js.UNDEFINED)},
            ),
            Way("a lookup that is tested for undefined only", dict, {".get()": _null_is_present}),
            Way("`=== undefined`", object, _none_tests(lambda value: value is js.UNDEFINED)),
        ),
        rewrites=(Rewrite(_null_or_missing, may_hide=True),),
    ),
    Pitfall(
        "negative-index",
        "Python counts a negative index from the end. In JavaScript it gives undefined, and then NaN.",
        "Read with items.at(i), assign to items[i < 0 ? items.length + i : i], and cut with slice.",
        (
            Way("the same index", _SEQUENCE, {**_from_the_end(js.UNDEFINED), "store": lambda items, at: at >= 0}),
            Way("the same index, with `?? null`", _SEQUENCE, _from_the_end(None)),
            Way("the same index, with `?? 0`", (list, tuple), _from_the_end(0)),
            Way("`charAt` or `substring`", str, {**_from_the_end(""), "slice": _substring}),
        ),
        rewrites=(Rewrite(_negative_index, may_hide=True),),
    ),
)
