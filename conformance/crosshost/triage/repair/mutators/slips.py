"""Plain slips: another operator, one too many, the wrong variable, a call that is missing or shouldn't be there."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from crosshost.toolchain.probes.constants import number_in
from crosshost.toolchain.probes.statements import is_assigned
from crosshost.toolchain.probes.syntax import condition_of, field, text_of
from crosshost.triage.repair.mutators.shapes import Binary, Call, Index, Member, Other, Shape, bare, grouped, shape_of

# Any member of a group may have been typed for another. The likeliest stand side by side.
_CONFUSED = [
    group.split()
    for group in (
        *("< <=", "> >=", "< >", "<= >=", "< >=", "> <=", "== !=", "=== !==", "=== >=", "=== <=", "&& ||", "?? ||"),
        *("+ -", "* /", "+ *", "/ %", "& | ^", "<< >>", ">> >>>", "+= -= =", "*= /=", "-= %=", "++ --", "true false"),
        *("break continue", "min max", "floor ceil round trunc", "pop shift", "push unshift", "some every"),
        *("trim trimEnd trimStart", "indexOf lastIndexOf", "find findLast findIndex", "startsWith endsWith includes"),
        *("toLowerCase toUpperCase", "padStart padEnd", "slice substring splice", "keys values", "length size"),
        *("lt lte gt gte", "lessThan lessThanOrEqualTo", "greaterThan greaterThanOrEqualTo", "plus minus times div"),
        *("add subtract", "until since", "null undefined", "||= ??="),
    )
]
_TOKENS = ("property_identifier", "true", "false", "null", "undefined")
_GIVE_LISTS = ("slice", "split", "filter", "map", "concat", "from", "keys", "values", "sort")
_PLACE = re.compile(r"(?!this$)[a-z_$][\w$]*(\.#?[\w$]+)*")
_LONGEST_TUPLE = 4
_TAKE_VALUES = ("arguments", "return_statement")
_NUMERIC = ("identifier", "member_expression", "binary_expression", "subscript_expression", "call_expression")


def other_tokens(shape: Shape, node: Node) -> Iterator[str]:
    text = text_of(node)
    if not node.is_named or node.type in _TOKENS:
        is_declaring = node.parent and (node.parent.type.startswith(("variable", "public", "required", "jsx", "type_")))
        groups = [] if is_declaring and not node.is_named else [group for group in _CONFUSED if text in group]
        yield from dict.fromkeys(other for group in groups for other in group if other != text)
        yield from ["="] * (text in ("||=", "??="))
    elif node.type == "regex":
        yield from other_patterns(node)
    elif node.type == "number" and (number := number_in(text)) is not None:
        # Not `+ 0` or `-0`: leaving the term out is another edit.
        least = node.prev_sibling is not None and node.prev_sibling.type in ("+", "-")
        yield from (str(number + step) for step in (1, -1) if number + step >= least and type(number) is int)


def other_patterns(regex: Node) -> Iterator[str]:
    """With a flag more or less, or with an anchor that it lacks."""
    pattern, flags = text_of(field(regex, "pattern")), text_of(field(regex, "flags"))
    if pattern.startswith("^") != pattern.endswith("$"):
        yield f"/^{pattern.removeprefix('^').removesuffix('$')}$/{flags}"
    toggled = "im" if pattern.startswith("^") else "gis"
    yield from (f"/{pattern}/{''.join(sorted(set(flags) ^ {flag}))}" for flag in toggled)


def _swaps(parts: Sequence[str]) -> Iterator[list[str]]:
    return ([*parts[:at], parts[at + 1], parts[at], *parts[at + 2 :]] for at in range(len(parts) - 1))


def other_shapes(shape: Shape, node: Node) -> Iterator[str]:
    text, parent = text_of(node), node.parent
    if not parent:
        return
    is_target = "assignment" in parent.type and node == field(parent, "left")
    is_used = node in (field(parent, name) for name in ("index", "right", "value")) or parent.type in _TAKE_VALUES
    if node.type in _NUMERIC and is_used:
        yield from (f"{text} + 1", f"{text} - 1", f"Math.floor({text})", f"Number({text})", f"Math.abs({text})")
        yield from [f"Math.sign({text})"] * (parent.type == "return_statement")
    if parent.type == "parenthesized_expression" and parent.parent and parent == field(parent.parent, "condition"):
        yield f"!{grouped(text)}"
    match shape:
        case Binary(left, operator, right):
            yield from (bare(left), bare(right))
            # `a ?? 0 + b` adds only to the default.
            if operator in ("??", "||") and isinstance(inner := shape_of(field(node, "right") or node), Binary):
                yield f"({left} {operator} {inner.left}) {inner.operator} {inner.right}"
            yield from [f"{grouped(right)} {operator} {grouped(left)}"] * (operator in ("-", "/", "%", "+", "**"))
        case Call(owner, name, arguments) if owner != "new":
            prefix = f"{owner}." if owner else ""
            yield from [owner] * (owner not in ("", "Math", "this") and parent.type != "expression_statement")
            yield from arguments if owner in ("", "Math") else ()
            yield from (f"{prefix}{name}({', '.join(swapped)})" for swapped in _swaps(arguments))
            if len(arguments) == 1 and owner not in ("", "Math", "this"):
                yield f"{grouped(arguments[0])}.{name}({owner})"
            if name in _GIVE_LISTS and parent.type != "expression_statement":
                yield from (f"{text}.reverse()", f"{text}.sort($compareValues)", f"[...new Set({text})]")
            if name == "slice" and arguments and (len(arguments) == 1 or arguments[0] == "0"):
                count = arguments[-1].removeprefix("-")
                ends = (
                    count,
                    f"0, {count}",
                    f"-{grouped(count)}",
                    f"0, -{grouped(count)}",
                    f"{owner}.length - {grouped(count)}",
                )
                yield from (f"{prefix}slice({bounds})" for bounds in ends)
            if name in ("sort", "reverse", "splice"):
                yield f"[...{owner}].{name}({', '.join(arguments)})"
            if name == "splice" and len(arguments) == 1:
                yield f"{prefix}splice({arguments[0]}, 1)"
            if name in ("String", "toString"):
                yield f'{text}.padStart(2, "0")'
            # Its result may have been meant to replace what it was made from.
            if parent.type == "expression_statement":
                yield from (f"{place} = {text}" for place in (owner, *arguments) if _PLACE.fullmatch(place))
        case Other("update_expression", _) if is_used:
            yield text[2:] + text[:2] if text[0] in "+-" else text[-2:] + text[:-2]
        case Other("unary_expression", _) if text[0] in "!-":
            yield from (text[1:], *["0"] * (text == "-1"))
        case Other("assignment_expression", _):
            target, value = (text_of(field(node, side)) for side in ("left", "right"))
            toggled, bounded = [f"!{target}"], [f"Math.{name}({target}, {value})" for name in ("max", "min")]
            yield from (f"{target} = {other}" for other in (toggled if value in ("true", "false") else bounded))
        case Other("ternary_expression", _):
            test, yes, no = (text_of(field(node, name)) for name in ("condition", "consequence", "alternative"))
            yield f"{test} ? {no} : {yes}"
        case Other("identifier", _) | Index() if is_used and not is_target:
            yield from (f"[...{text}]", f"{{ ...{text} }}")
        case Other("object" | "array", _) if [child.type for child in node.named_children] == ["spread_element"]:
            copied = text_of(node.named_children[0]).removeprefix("...")
            yield from (copied, f"structuredClone({copied})", *[f"[...new Set({copied})]"] * (node.type == "array"))
        case Other("array", _) if len(node.named_children) <= _LONGEST_TUPLE:
            parts = [text_of(child) for child in node.named_children if child.type != "comment"]
            yield from (f"[{', '.join(swapped)}]" for swapped in _swaps(parts))
        case Member(items, "length") if not is_target:
            yield f"new Set({items}).size"


def with_a_term(node: Node, names: Sequence[str]) -> Iterator[str]:
    """A condition or a value, with one more of these variables in it."""
    parent, text = node.parent, text_of(node)
    if parent and parent.parent and node == condition_of(parent.parent):
        yield from (f"{grouped(text)} && {sign}{name}" for name in names for sign in ("", "!"))
    elif parent and node.type in _NUMERIC and (parent.type in _TAKE_VALUES or _is_right_side(node, parent)):
        for name in (name for name in names if name != text):
            yield from (f"{text} + {name}", f"{text} - {name}", f"{grouped(text)} * {name}", f"{name}[{text}]")
    elif node.type == "number" and node.is_named:
        yield from names


def _is_right_side(node: Node, parent: Node) -> bool:
    is_compared = text_of(field(parent, "operator")) in ("<", "<=", ">", ">=")
    return node == field(parent, "value") or (
        node == field(parent, "right") and (is_compared or "assignment" in parent.type)
    )


def other_names(node: Node, names: Sequence[str]) -> Iterator[str]:
    """`names` are the variables, or the fields, that the function mentions."""
    parent = node.parent
    if parent and node not in (field(parent, "name"), field(parent, "function"), field(parent, "pattern")):
        yield from (name for name in names if name != text_of(node) and not is_assigned(node))
