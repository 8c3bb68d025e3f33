"""Rewrites the port to note the branches that it takes. worker/tracing/branches.py is its twin."""

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, condition_of, enclosing_function, field, text_of
from crosshost.suite.branch import Branch
from crosshost.toolchain.probes.syntax import BLOCKS, PROBE, Additions, Script, line_of, unwrapped, walk

_TESTS = ("if_statement", "while_statement", "do_statement", "for_statement", "ternary_expression")
_SHORT_CIRCUITS = ("&&", "||", "??", "&&=", "||=", "??=")
# The field that holds the default value, which is worked out only if none is given.
_DEFAULTS = {
    "required_parameter": "value",
    "optional_parameter": "value",
    "assignment_pattern": "right",
    "object_assignment_pattern": "right",
}
# The bundler replaces these by their text, so nothing may come between their parts.
_DEFINED = ("import.meta", "process.env")


def with_branches_noted(script: Script, branches: dict[str, Branch], entries: dict[Node, str]) -> str:
    """Adds the file's branches to `branches`, and for each function the key of the branch that enters it."""
    additions, function = Additions(script.data), ""

    def key(at: Node, *, counts: bool = True) -> int:
        branches[str(len(branches))] = Branch(str(script.file), line_of(at), function, counts)
        return len(branches) - 1

    def hit(at: Node) -> str:
        return f"{PROBE}.hit({key(at)})"

    def note_operand(operand: Node) -> None:
        # A function takes its name from what it is assigned to, and would lose it. Its own entry counts anyway.
        if unwrapped(operand).type not in (*FUNCTIONS, "class"):
            additions.wrap(operand, f"({hit(operand)}, ", ")")

    for node in walk(script.root):
        body, operator = field(node, "body"), text_of(field(node, "operator"))
        left, right = field(node, "left"), field(node, "right")
        if node.type in FUNCTIONS and body:
            function = entries[node] = str(len(branches))
            if body.type == "statement_block":
                additions.at_start_of(body, f"{hit(node)};")
            else:
                additions.wrap(body, f"({hit(node)}, ", ")")
        elif (outer := enclosing_function(node)) is None or not (function := entries.get(outer, "")):
            continue
        elif node.type in _TESTS and (test := condition_of(node)):
            otherwise = field(node, "alternative") or node
            arms = (_first_statement(arm) for arm in (field(node, "consequence") or body or node, otherwise))
            additions.wrap(test, f" {PROBE}.test({', '.join(str(key(arm)) for arm in arms)}, (", "))")
        elif node.type in ("for_in_statement", "catch_clause") and body:
            if node.type == "for_in_statement" and (following := _statement_after_search(node)):
                additions.after(node, f";{hit(following)};")
            additions.at_start_of(body, f"{hit(_first_statement(body))};")
        elif node.type in ("switch_case", "switch_default"):
            additions.after(next(child for child in node.children if child.type == ":"), f"{hit(body or node)};")
        elif operator in _SHORT_CIRCUITS and right:
            note_operand(right)
        elif node.type in _DEFAULTS and (default := field(node, _DEFAULTS[node.type])):
            note_operand(default)
        elif operator in ("<", "<=", ">", ">=") and left and right:
            additions.wrap(left, f" {PROBE}.left(", ")")
            additions.wrap(right, f"{PROBE}.right({key(node, counts=False)}, ", ")")
        elif any(child.type in ("optional_chain", "?.") for child in node.children):
            if arguments := field(node, "arguments"):
                # To wrap the function would part it from its `this`.
                additions.after(arguments.children[0], f"...({hit(node)}, []), ")
            elif (owner := field(node, "object")) and not text_of(owner).startswith(_DEFINED):
                additions.wrap(owner, f" {PROBE}.present({key(node)}, ", ")")
    return additions.text()


def _statement_after_search(loop: Node) -> Node | None:
    """What follows a loop that may return, and so runs only if the loop comes to its end."""
    following = loop.next_named_sibling
    while following and following.type == "comment":
        following = following.next_named_sibling
    returns = any(node.type == "return_statement" for node in walk(loop, into_functions=False))
    return following if returns and loop.parent and loop.parent.type in BLOCKS else None


def _first_statement(arm: Node) -> Node:
    while arm.type in ("else_clause", "statement_block") and arm.named_children:
        arm = arm.named_children[0]
    return arm
