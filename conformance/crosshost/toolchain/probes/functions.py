"""The port's functions as the tracer sees them: their names, and the code that notes their calls."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from crosshost.causes.shapes import enclosing_function, field, text_of
from crosshost.toolchain.probes.syntax import PROBE, Script, function_name, walk

# A function notes this many of the variables around it, the nearest first.
_MOST_HELD = 40


def name_of(function: Node, script: Script) -> str:
    """Empty for a callback. A default export that has no name goes by its file's."""
    is_exported = function.parent is not None and function.parent.type == "export_statement"
    return function_name(function) or (script.file.stem if is_exported else "")


def qualified_name(function: Node, script: Script) -> str:
    """`Cart.total` for a method."""
    body = _class_body_of(function)
    owner = text_of(field(body.parent, "name")) if body and body.parent else ""
    return f"{owner}.{name_of(function, script)}".lstrip(".")


def _class_body_of(function: Node) -> Node | None:
    member = function.parent if function.parent and function.parent.type == "public_field_definition" else function
    return member.parent if member.parent and member.parent.type == "class_body" else None


def is_a_call(function: Node, script: Script) -> bool:
    """Whether its calls are noted. A generator runs in pieces, so it counts as part of what asks for its values."""
    if not name_of(function, script) or any(child.type == "*" for child in function.children):
        return False
    # The body goes into a `try` block, where no other function or `var` may have a function's name.
    inner = list(walk(function, into_functions=False))[1:]
    functions = [text_of(field(one, "name")) for one in inner if one.type.endswith("function_declaration")]
    variables = {name for one in inner if one.type == "variable_declaration" for name in _declared_by(one)}
    return len(set(functions)) == len(functions) and variables.isdisjoint(functions)


def call_notes(function: Node, entry: int, parameters: Sequence[str]) -> tuple[str, str]:
    """The code for before and after a function's statements."""
    has_own = function.type in ("method_definition", "function_expression") or _class_body_of(function)
    held = {name: name for name in list(_variables_around(function))[:_MOST_HELD] if name not in parameters}
    held |= {name[1:]: f"this.{name}" for name in _private_fields(function)}
    getters = ", ".join(f"() => {name}" for name in parameters)
    fields = ", ".join(f'["{name}"]: () => {code}' for name, code in held.items())
    note = f"{PROBE}.inFocus && {PROBE}"
    return (
        f"{note}.enter({entry}, () => {'this' if has_own else 'null'}, [{getters}], {{{fields}}});try {{",
        f"}} catch ({PROBE}Error) {{{note}.threw({entry});throw {PROBE}Error}} finally {{{note}.leave({entry})}}",
    )


def _private_fields(function: Node) -> list[str]:
    body = _class_body_of(function)
    members = (one for one in (body.named_children if body else ()) if one.type == "public_field_definition")
    return [name for one in members if (name := text_of(field(one, "name"))).startswith("#")]


def _declared_by(declaration: Node) -> list[str]:
    names = (field(one, "name") for one in declaration.named_children if one.type == "variable_declarator")
    return [text_of(name) for name in names if name and name.type == "identifier"]


def _variables_around(function: Node) -> Iterator[str]:
    """Those that outlast a call: all that the functions around it declare, and the module's `let` and `var`."""
    scope = function.parent
    while scope:
        for child in scope.named_children if scope.type in ("statement_block", "program") else ():
            is_variable = child.type in ("lexical_declaration", "variable_declaration")
            if is_variable and (child.children[0].type != "const" or enclosing_function(child)):
                yield from _declared_by(child)
        scope = scope.parent
