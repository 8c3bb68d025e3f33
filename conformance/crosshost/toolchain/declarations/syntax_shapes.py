"""From a declaration, a type or an expression to its Shape."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, field, text_of
from crosshost.toolchain.declarations.modules import WHOLE, Imported, Module, required_by, unquoted
from crosshost.toolchain.declarations.shape import UNKNOWN, Parameter, Shape, optional, union
from crosshost.toolchain.probes.syntax import walk

_SIGNATURES = FUNCTIONS | {"function_signature", "method_signature", "abstract_method_signature", "function_type"}
_WRAPPERS = (
    *("type_annotation", "parenthesized_type", "readonly_type", "literal_type", "optional_type"),
    *("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"),
)
_LISTS = ("Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "Generator", "AsyncGenerator", "AsyncIterable")


@dataclass(frozen=True)
class Scope:
    module: Module
    # Gives another file's export, as a type or as a value.
    imported: Callable[["Scope", Imported, bool], Shape]
    # What the type parameters stand for.
    bound: Mapping[str, Shape]
    # The names that are being resolved, so that a circle of them ends.
    trail: frozenset[tuple[object, ...]] = frozenset()
    # The type arguments for the next declaration that is reached.
    arguments: Sequence[Shape] = ()

    def lookup(self, name: str, as_type: bool) -> Shape:
        if as_type and name in self.bound:
            return self.bound[name]
        tables = (self.module.types, self.module.values) if as_type else (self.module.values, self.module.types)
        meaning, key = tables[0].get(name) or tables[1].get(name), (self.module.file, name, as_type)
        if meaning is None:
            return Shape("named", name, self.arguments) if as_type else UNKNOWN
        if key in self.trail:
            return UNKNOWN
        inner = replace(self, trail=self.trail | {key})
        if isinstance(meaning, Imported):
            return self.imported(inner, meaning, as_type)
        variables = field(meaning, "type_parameters")
        names = [text_of(field(one, "name")) for one in _children(variables)]
        bound = dict.fromkeys(names, UNKNOWN) | dict(zip(names, self.arguments, strict=False))
        shape = replace(inner, bound=bound, arguments=()).shape(meaning)
        is_type = meaning is self.module.types.get(name) and shape.kind not in ("unknown", "named")
        return replace(shape, origin=(self.module.file, name)) if is_type and not shape.origin else shape

    def shape(self, node: Node | None) -> Shape:
        if node is None:
            return UNKNOWN
        children, text = _children(node), partial(text_of, node)
        match node.type:
            case kind if kind in _WRAPPERS and children:
                return self.shape(children[0])
            case kind if kind in _SIGNATURES:
                return self._function(node)
            case "identifier" | "shorthand_property_identifier" | "type_identifier":
                return self.lookup(text(), node.type == "type_identifier")
            case "predefined_type" | "null" | "undefined":
                return UNKNOWN if text() in ("any", "unknown", "object") else Shape("named", text())
            case "string":
                return Shape("literal", value=unquoted(node))
            case "number" | "true" | "false" | "unary_expression":
                return _literal(text())
            case "template_literal_type":
                return Shape("named", "string")
            case "ternary_expression":
                return union([self.shape(field(node, branch)) for branch in ("consequence", "alternative")])
            case "union_type":
                return union([self.shape(child) for child in children])
            case "array_type":
                return Shape("array", parts=[self.shape(children[0])])
            case "tuple_type":
                return Shape("tuple", parts=[self.shape(field(child, "type") or child) for child in children])
            case "array":
                return Shape("array", parts=[union([self.shape(child) for child in children] or [UNKNOWN])])
            case "generic_type":
                return self._generic(node)
            case "nested_type_identifier" | "member_expression":
                return self._qualified(children[0], text_of(children[-1]), node.type != "member_expression")
            case "type_query":
                return self.shape(children[0])
            case "lookup_type":
                return self._indexed(self.shape(children[0]), self.shape(children[1]))
            case "type_alias_declaration":
                return self.shape(field(node, "value"))
            case "pair_pattern" | "shorthand_property_identifier_pattern" if node.parent and node.parent.parent:
                # One name of `const { a, b: c } = whole`.
                return self.shape(node.parent.parent).member(unquoted(field(node, "key") or node)) or UNKNOWN
            case "variable_declarator":
                declared = self.shape(field(node, "type"))
                shape = self.shape(field(node, "value")) if declared.kind in ("unknown", "named") else declared
                return _commented(declared if shape is UNKNOWN else shape, node)
            case "enum_declaration":
                return self._enum(node)
            case "intersection_type":
                return self._intersection([self.shape(child) for child in children])
            case "object_type" | "object" | "object_pattern":
                return self._object(node, [])
            case "interface_declaration":
                clauses = (child for child in children if child.type == "extends_type_clause")
                return self._object(
                    field(node, "body"), [self.shape(base) for one in clauses for base in _children(one)]
                )
            case "class_declaration" | "abstract_class_declaration" | "class":
                return self._class(node)
            case "call_expression" if specifier := required_by(node):
                return self.imported(self, Imported(specifier, WHOLE), False)
            case "call_expression":
                return self._call(node)
            case "new_expression":
                made = self.shape(field(node, "constructor"))
                return self._object(None, [made]) if made.kind == "class" else UNKNOWN
        return UNKNOWN

    def _call(self, node: Node) -> Shape:
        called, callee = field(node, "function"), self.shape(field(node, "function"))
        arguments = [self.shape(child) for child in _children(field(node, "arguments"))]
        if schema := next((one for one in (callee, callee.returned) if one.is_schema), None):
            # Its members are the fields, as far as `z.object({ ... })` and `.extend({ ... })` spell them out.
            holders = [schema, *(one for one in arguments[:1] if one.is_schema or one.kind == "object")]
            return replace(schema, read_members=self._object(None, holders).read_members)
        first = arguments[0] if arguments else UNKNOWN
        if text_of(called) in ("Object.freeze", "Object.assign"):
            return replace(first, read_members=self._object(None, arguments).read_members)
        # A wrapper, as in `callable(Parser)` or `memoize(total)`, stands for what it wraps, if not declared otherwise.
        says_nothing = all(one.kind != "named" and not one.members for one in callee.result.options)
        if first.kind in ("class", "function") and says_nothing and callee.result.kind not in ("array", "tuple"):
            return first
        return callee.result

    def _generic(self, node: Node) -> Shape:
        arguments = [self.shape(child) for child in _children(field(node, "type_arguments"))]
        shape = replace(self, arguments=arguments).shape(field(node, "name"))
        if shape.kind != "named" or not arguments:
            return shape
        if shape.package:
            # Only the compiler can tell what a library's generic gives, as with z.infer<typeof Order>.
            return UNKNOWN
        if shape.name in _LISTS:
            return Shape("array", shape.name, arguments[:1])
        if shape.name == "ReturnType":
            return arguments[0].result
        if shape.name == "Partial":
            members = arguments[0].read_members
            return Shape("object", read_members=lambda: {key: optional(one) for key, one in members().items()})
        return arguments[0] if shape.name in ("Readonly", "Required", "Pick", "Omit") else shape

    def _qualified(self, left: Node, name: str, as_type: bool) -> Shape:
        """As in `Temporal.PlainDate`, or `models.Order` after `import * as models`."""
        meaning = self.module.values.get(text_of(left))
        if isinstance(meaning, Imported) and meaning.name == WHOLE:
            return self.imported(self, meaning._replace(name=name), as_type)
        owner = self.lookup(text_of(left), True) if as_type else self.shape(left)
        if owner.is_schema and not as_type:
            return owner
        if owner.kind == "named":
            return Shape("named", f"{text_of(left)}.{name}", package=owner.package)
        return owner.member(name) or UNKNOWN

    def _indexed(self, owner: Shape, index: Shape) -> Shape:
        """As in `Order["id"]`, `(typeof KINDS)[number]` or `(typeof Kind)[keyof typeof Kind]`."""
        if owner.kind == "array":
            return owner.parts[0]
        if index.kind == "literal":
            return owner.member(str(index.value)) or UNKNOWN
        return union(list(owner.members.values()) or [UNKNOWN])

    def _enum(self, node: Node) -> Shape:
        members, last = {}, UNKNOWN
        for member in _children(field(node, "body")):
            if value := field(member, "value"):
                last = self.shape(value)
            else:
                last = Shape("literal", value=last.value + 1 if isinstance(last.value, int) else 0)
            members[unquoted(field(member, "name") or member)] = last
        return Shape("union", text_of(field(node, "name")), list(members.values()), read_members=lambda: members)

    def _intersection(self, parts: Sequence[Shape]) -> Shape:
        # `string & { brand: "Day" }` is a string.
        if named := next((part for part in parts if part.kind == "named"), None):
            return named
        # `A & (B | C)` is `(A & B) | (A & C)`.
        if choice := next((part for part in parts if part.kind == "union"), None):
            others = [part for part in parts if part is not choice]
            return union([self._intersection([*others, option]) for option in choice.options])
        return self._object(None, parts)

    def _object(self, body: Node | None, bases: Sequence[Shape]) -> Shape:
        def members() -> dict[str, Shape]:
            inherited = {name: member for base in bases for name, member in base.members.items()}
            # A member's type may ask for the members of its own holder, as `copy: Order["id"]` does within Order.
            if body is None or body.id in self.module.being_read:
                return inherited
            self.module.being_read.add(body.id)
            try:
                return inherited | dict(self._members(body))
            finally:
                self.module.being_read.remove(body.id)

        return Shape("object", read_members=members)

    def _members(self, body: Node | None) -> Iterator[tuple[str, Shape]]:
        # A member may well be of the type that holds it. A spread of an object in itself never ends, though.
        fresh = replace(self, trail=frozenset())
        for node in _children(body):
            name = field(node, "name") or field(node, "key") or field(node, "left") or node
            if node.type == "spread_element":
                yield from self.shape(_children(node)[0]).members.items()
            elif _is_hidden(node) or not name.type.endswith(("identifier", "identifier_pattern", "string")):
                continue
            elif text_of(name) == "constructor":
                for one in _children(field(node, "parameters")):
                    if not _is_hidden(one) and (_has(one, "accessibility_modifier") or _has(one, "readonly")):
                        yield fresh._parameter(one)[:2]
            elif not _has(node, "set") and name.type != "private_property_identifier":
                yield (
                    unquoted(name),
                    _commented(fresh._member(node, is_literal=body is not None and body.type == "object"), node),
                )

    def _member(self, node: Node, *, is_literal: bool) -> Shape:
        if node.type in _SIGNATURES:
            return self.shape(field(node, "return_type") if _has(node, "get") else node)
        value = field(node, "value")
        # A class field's first value says little of its type: `owner = null` may hold anything later.
        tells = is_literal or (value is not None and value.type in FUNCTIONS) or _has(node, "static")
        shape = self.shape(field(node, "type") or ((value or node) if tells else None))
        return optional(shape) if _has(node, "?") else shape

    def _class(self, node: Node) -> Shape:
        heritage = (one for child in _children(node) if child.type == "class_heritage" for one in _children(child))
        extended = [base for one in heritage if (base := field(one, "value"))]
        bases = [
            self.lookup(text_of(base), True) if base.type == "identifier" else self.shape(base) for base in extended
        ]
        body = field(node, "body")

        def parameters() -> Sequence[Parameter] | None:
            own = [member for member in _children(body) if text_of(field(member, "name")) == "constructor"]
            return self._function(own[-1]).parameters if own else bases[0].parameters if bases else []

        return Shape(
            "class",
            text_of(field(node, "name")),
            bases,
            file=self.module.file,
            read_members=self._object(body, bases).read_members,
            read_parameters=parameters,
            assigned=_assigned_to_this(body),
        )

    def _function(self, node: Node) -> Shape:
        variables = (text_of(field(one, "name")) for one in _children(field(node, "type_parameters")))
        inner = replace(self, trail=frozenset(), bound={**self.bound, **dict.fromkeys(variables, UNKNOWN)})

        def parameters() -> list[Parameter]:
            if lone := field(node, "parameter"):
                return [Parameter(text_of(lone), UNKNOWN)]
            return [one for one in map(inner._parameter, _children(field(node, "parameters"))) if one.name != "this"]

        def returned() -> Shape | None:
            # A function may return a call of itself, or of another that calls it.
            if node.id in self.module.being_read:
                return UNKNOWN
            self.module.being_read.add(node.id)
            try:
                shapes = [inner.shape(value) for value in _returned_by(node)]
            finally:
                self.module.being_read.remove(node.id)
            return union(shapes) if shapes else None

        result = partial(inner.shape, field(node, "return_type"))
        name = text_of(field(node, "name"))
        shape = Shape("function", name, read_parameters=parameters, read_result=result, read_returned=returned)
        return _commented(shape, node)

    def _parameter(self, node: Node) -> Parameter:
        pattern = field(node, "pattern") or node
        shape = self.shape(field(node, "type"))
        if pattern.type == "object_pattern" and not any(option.members for option in shape.options):
            shape = self.shape(pattern)
        if is_optional := node.type == "optional_parameter" or bool(field(node, "value")):
            shape = optional(shape)
        name = "" if pattern.type in ("object_pattern", "array_pattern") else text_of(pattern).removeprefix("...")
        return Parameter(name, shape, pattern.type == "rest_pattern", is_optional)


def _assigned_to_this(body: Node | None) -> list[str]:
    constructors = (member for member in _children(body) if text_of(field(member, "name")) == "constructor")
    nodes = (node for one in constructors for node in walk(one, into_functions=False))
    targets = (field(node, "left") for node in nodes if node.type == "assignment_expression")
    return [text_of(field(one, "property")) for one in targets if one and text_of(field(one, "object")) == "this"]


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _returned_by(function: Node) -> list[Node]:
    body = field(function, "body")
    if body is None or body.type != "statement_block":
        return [body] if body else []
    returns = (node for node in walk(body, into_functions=False) if node.type == "return_statement")
    return [value for node in returns for value in _children(node)]


def _has(node: Node, word: str) -> bool:
    return any(child.type == word for child in node.children)


def _is_hidden(node: Node) -> bool:
    return any(child.type == "accessibility_modifier" and text_of(child) != "public" for child in node.children)


def _literal(text: str) -> Shape:
    try:
        return Shape("literal", value=json.loads(text))
    except ValueError:
        return UNKNOWN


def _commented(shape: Shape, node: Node) -> Shape:
    while node.parent and node.parent.type in ("export_statement", "lexical_declaration", "ambient_declaration"):
        node = node.parent
    above = node.prev_named_sibling
    return replace(shape, comment=text_of(above)) if above and above.type == "comment" else shape
