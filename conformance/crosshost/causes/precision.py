"""Single precision on one side, and double on the other."""

import re
from collections.abc import Iterator

from crosshost.causes.model import Pitfall, Rewrite
from crosshost.causes.shapes import Binary, Call, Node, Other, Shape, field, grouped, shape_of, text_of
from crosshost.values.codecs.arrays import cast

FLOAT32 = "float32"
_ARITHMETIC = ("+", "-", "*", "/", "%", "**")
_DECLARATIONS = ("variable_declarator", "public_field_definition")
_FRACTION = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?")
# A number with fewer digits, such as 0.375, may be a float32 by chance.
_TELLING_DIGITS = 10


def is_float32(number: float) -> bool:
    """Whether it is a fraction and a float32, with the long tail of digits that such a number has as a double."""
    digits = repr(float(number)).partition("e")[0].replace(".", "").strip("-0")
    return len(digits) >= _TELLING_DIGITS and number % 1 != 0 and cast(float(number), "float32") == number


def _holds_float32(frame: str) -> bool:
    return any(is_float32(float(number)) for number in _FRACTION.findall(frame))


def _retyped(shape: Shape, node: Node, old: str, new: str) -> Iterator[str]:
    """A declaration that names the type changes with its value, or the patch would add a type error."""
    is_declared = node.parent and node.parent.type in _DECLARATIONS and old in text_of(field(node.parent, "type"))
    if isinstance(shape, Call) and old in shape[:2] and not is_declared:
        yield text_of(node).replace(old, new, 1)
    elif node.type in _DECLARATIONS and old in text_of(field(node, "type")):
        yield text_of(node).replace(old, new)


def _in_double(shape: Shape, node: Node) -> Iterator[str]:
    yield from _retyped(shape, node, "Float32Array", "Float64Array")
    if shape[:2] == ("Math", "fround") and not _is_rounded(node, at_any_depth=True):
        yield _unrounded(node)


def _unrounded(node: Node) -> str:
    """The expression without any of its calls of Math.fround."""
    listed = field(node, "arguments")
    if shape_of(node)[:2] == ("Math", "fround") and listed and listed.named_children:
        inner = _unrounded(listed.named_children[0])
        return grouped(inner) if _is_rounded(node, at_any_depth=True) and _is_operand(node) else inner
    code, start = node.text or b"", node.start_byte
    for child in reversed(node.named_children):
        code = code[: child.start_byte - start] + _unrounded(child).encode() + code[child.end_byte - start :]
    return code.decode(errors="replace")


def _is_operand(node: Node) -> bool:
    return bool(node.parent and node.parent.type in ("binary_expression", "unary_expression", "member_expression"))


def _is_rounded(node: Node, *, at_any_depth: bool = False) -> bool:
    """Whether it stands within a call of Math.fround."""
    call = node.parent and node.parent.parent
    if call and shape_of(call)[:2] == ("Math", "fround"):
        return True
    return at_any_depth and node.parent is not None and _is_rounded(node.parent, at_any_depth=True)


def _is_arithmetic(node: Node | None) -> bool:
    if node and node.type == "parenthesized_expression":
        return _is_arithmetic(node.parent)
    return bool(node and isinstance(shape := shape_of(node), Binary) and shape.operator in _ARITHMETIC)


def _rounded(node: Node | None, *, with_operands: bool) -> str:
    """As NumPy computes it: each operation is rounded, and so is a Python number that meets a float32."""
    match node and shape_of(node):
        case Other("parenthesized_expression", _) if node:
            return grouped(_rounded(node.named_children[0], with_operands=with_operands))
        case Binary(_, operator, _) if node and operator in _ARITHMETIC:
            left, right = (_rounded(field(node, side), with_operands=with_operands) for side in ("left", "right"))
            return f"Math.fround({left} {operator} {right})"
        case Other("number", text):
            return (
                f"Math.fround({text})" if _FRACTION.fullmatch(text) and is_float32(cast(float(text), FLOAT32)) else text
            )
        case Call("Math", "fround", _):
            return text_of(node)
    return f"Math.fround({text_of(node)})" if with_operands else text_of(node)


def _in_single(shape: Shape, node: Node) -> Iterator[str]:
    yield from _retyped(shape, node, "Float64Array", "Float32Array")


def _with_fround(shape: Shape, node: Node) -> Iterator[str]:
    operator = text_of(field(node, "operator"))
    if node.type == "augmented_assignment_expression" and operator[:-1] in _ARITHMETIC:
        target = text_of(field(node, "left"))
        for with_operands in (False, True):
            value = grouped(_rounded(field(node, "right"), with_operands=with_operands))
            yield f"{target} = Math.fround({target} {operator[:-1]} {value})"
    elif isinstance(shape, Binary) and _is_arithmetic(node) and not _is_arithmetic(node.parent):
        for with_operands in (False, True):
            code = _rounded(node, with_operands=with_operands)
            yield code.removeprefix("Math.fround(")[:-1] if _is_rounded(node) else code


def _result_with_fround(shape: Shape, node: Node) -> Iterator[str]:
    """For a reference that computes in double precision, and keeps or returns a float32."""
    parent = node.parent
    is_result = parent and (
        parent.type == "return_statement" or (parent.type == "arrow_function" and field(parent, "body") == node)
    )
    is_number = node.type in (
        "identifier",
        "binary_expression",
        "call_expression",
        "member_expression",
        "subscript_expression",
    )
    if is_result and is_number and shape[:2] != ("Math", "fround"):
        yield f"Math.fround({text_of(node)})"


SINGLE_PRECISION = Pitfall(
    FLOAT32,
    "One side rounds to single precision, which keeps about 7 digits, and the other keeps a double's 16. "
    "A Float32Array rounds all that is stored in it, as Math.fround and NumPy's float32 do.",
    "Use one precision on both sides: Float64Array for float64, and Float32Array or Math.fround for float32.",
    rewrites=(
        Rewrite(_in_double),
        Rewrite(_in_single, suits=_holds_float32),
        Rewrite(_with_fround, suits=_holds_float32),
        Rewrite(_result_with_fround, suits=_holds_float32),
    ),
)
PITFALLS = (SINGLE_PRECISION,)
