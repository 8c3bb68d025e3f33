"""An expression of the port as a value to `match` on, with its parts as text."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import tree_sitter

    Node: TypeAlias = tree_sitter.Node
else:
    # The reference's process imports the catalogue, and may not have tree-sitter.
    Node = Any

FUNCTIONS = frozenset(
    (
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function", "generator_function_declaration"),
    )
)
_BINDS_TIGHTLY = (
    "binary_expression",
    "unary_expression",
    "member_expression",
    "await_expression",
    "as_expression",
    "non_null_expression",
)
_BRACKETS = re.compile(r"""\([^()\[\]{}]*\)|\[[^()\[\]{}]*\]|\{[^()\[\]{}]*\}|"[^"]*"|'[^']*'|`[^`]*`""")


class Call(NamedTuple):
    """`owner.name(arguments)`. The owner is empty for a plain function, and "new" for a constructor."""

    owner: str
    name: str
    arguments: list[str]


class Binary(NamedTuple):
    left: str
    operator: str
    right: str


class Index(NamedTuple):
    owner: str
    key: str


class Member(NamedTuple):
    owner: str
    name: str


class Other(NamedTuple):
    type: str
    text: str


Shape = Call | Binary | Index | Member | Other


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def file_text(node: Node) -> str:
    """The whole text of the file that it is in."""
    while node.parent:
        node = node.parent
    return text_of(node)


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def condition_of(node: Node) -> Node | None:
    """The expression that an `if`, a loop or a `?:` tests, without the brackets around it."""
    test = field(node, "condition")
    if test and node.type != "ternary_expression" and test.type in ("parenthesized_expression", "expression_statement"):
        test = next((child for child in test.named_children if child.type != "comment"), None)
    return test if test and test.is_named and test.type not in ("empty_statement", "true") else None


def enclosing_function(node: Node) -> Node | None:
    at = node.parent
    while at and at.type not in FUNCTIONS:
        at = at.parent
    return at


def shape_of(node: Node) -> Shape:
    def part(name: str, of: Node | None = node) -> str:
        return text_of(of and field(of, name))

    if node.type in ("call_expression", "new_expression"):
        listed, function = field(node, "arguments"), field(node, "function")
        arguments = [text_of(one) for one in (listed.named_children if listed else ()) if one.type != "comment"]
        if function and function.type == "member_expression":
            return Call(part("object", function), part("property", function), arguments)
        return Call("" if function else "new", text_of(function) or part("constructor"), arguments)
    if node.type == "binary_expression":
        return Binary(part("left"), part("operator"), part("right"))
    if node.type == "subscript_expression":
        return Index(part("object"), part("index"))
    if node.type == "member_expression":
        return Member(part("object"), part("property"))
    return Other(node.type, text_of(node))


def is_compound(code: str) -> bool:
    while (shorter := _BRACKETS.sub("x", code)) != code:
        code = shorter
    return bool(re.search(r"[^\w.#$?]", re.sub(r"\s+(?=\??\.\D)", "", code.removeprefix("new "))))


def grouped(code: str) -> str:
    return f"({code})" if is_compound(code) else code


def fitted(code: str, place: Node) -> str:
    """With brackets, if it needs them in this node's place."""
    parent = place.parent
    is_first = parent and parent.type in ("subscript_expression", "call_expression") and place == parent.children[0]
    is_operand = parent and parent.type in _BINDS_TIGHTLY and text_of(field(parent, "operator")) not in ("&&", "||")
    is_logic = parent and parent.type in (*_BINDS_TIGHTLY, "ternary_expression") and re.search(r"\|\||\?", code)
    return grouped(code) if is_first or is_operand or is_logic else code


def bare(code: str) -> str:
    """Without brackets around the whole."""
    return (
        code[1:-1]
        if code.startswith("(")
        and not is_compound(code)
        and code.count("(") == 1 == code.count(")")
        and code.endswith(")")
        else code
    )
