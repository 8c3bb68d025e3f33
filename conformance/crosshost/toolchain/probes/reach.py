"""Which of the port's functions a suite could run. worker/tracing/reach.py does this for the reference.

The search starts at the functions under test and at those that ran, and follows each name that they mention to its
declaration. A class's member is followed once some followed code mentions its name. A statement at the top of a file,
such as `register("half", half)`, is followed once a variable that it may fill is.

Code that is only called while the port loads is followed too, for the functions that it stores. It doesn't count
itself, since no case can run it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from os.path import normpath
from pathlib import Path

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, enclosing_function, field, text_of
from crosshost.toolchain.probes.syntax import Script, unwrapped, walk, with_wrappers

_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_DECLARATIONS = ("function_declaration", "generator_function_declaration", *_CLASSES[:2])
_SCOPES = (*FUNCTIONS, "program", "statement_block", "for_statement", "for_in_statement", "catch_clause")
_ACCESSES = ("member_expression", "subscript_expression")
_NAMES = ("identifier", "shorthand_property_identifier")
_MEMBERS = ("method_definition", "public_field_definition", "pair")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_STORING_METHODS = ("set", "add", "push", "unshift", "splice")
# These call their callback at once, and don't keep it.
_ITERATING_METHODS = (
    *("map", "flatMap", "filter", "reduce", "forEach", "from", "sort", "toSorted", "find", "findIndex"),
    *("some", "every", "replace", "replaceAll"),
)
# JavaScript calls these with no mention of their names.
_IMPLICIT = ("[Symbol.iterator]", "[Symbol.toPrimitive]", "valueOf")


class Reach:
    def __init__(self, scripts: Sequence[Script]):
        self._scripts = scripts
        # By scope and name. A parameter has no node to follow.
        self._declared: dict[tuple[Node, str], list[Node]] = defaultdict(list)
        self._exported: dict[str, list[Node]] = defaultdict(list)
        for script in scripts:
            for node in walk(script.root):
                self._declare(node)
            for node in script.root.named_children:
                self._declare_imports(node, script.root)
        # For each declaration, the statements that may store something in it while the port loads.
        self._fillers: dict[Node, list[Node]] = defaultdict(list)
        for statement in (node for script in scripts for node in script.root.named_children):
            for filled in self._filled_by(statement):
                self._fillers[filled].append(statement)

    def _declare(self, node: Node) -> None:
        parent = node.parent
        if node.type in _DECLARATIONS or node.type == "variable_declarator":
            if node.type == "variable_declarator" and parent:
                parent = parent.parent
            for name in _bound(field(node, "name")):
                self._declared[_scope_of(node), name].append(node)
                if parent and parent.type == "export_statement":
                    self._exported[name].append(node)
        if node.type in (*FUNCTIONS, "catch_clause") or (node.type == "for_in_statement" and field(node, "kind")):
            for name in _bound(field(node, "parameters") or field(node, "parameter") or field(node, "left")):
                self._declared.setdefault((node, name), [])
        elif node.type == "export_specifier":
            self._exported[text_of(field(node, "alias") or field(node, "name"))].append(node)
        elif node.type == "export_statement" and any(child.type == "default" for child in node.children):
            self._exported["default"] += filter(None, [field(node, "declaration") or field(node, "value")])

    def _declare_imports(self, statement: Node, root: Node) -> None:
        for clause in statement.named_children if statement.type == "import_statement" else ():
            for part in clause.named_children if clause.type == "import_clause" else ():
                for node in part.named_children if part.type == "named_imports" else [part]:
                    name = field(node, "alias") or field(node, "name") or (node.named_children or [node])[0]
                    self._declared[root, text_of(name)].append(node)

    def _resolve(self, name: Node) -> list[Node]:
        """The declarations that a name may stand for."""
        scope, text = name.parent, text_of(name)
        while scope and (scope, text) not in self._declared:
            scope = scope.parent
        found = self._declared[scope, text] if scope else []
        return [origin for node in found for origin in self._origins(node)]

    def _origins(self, node: Node) -> list[Node]:
        if node.type in ("import_specifier", "identifier"):
            return self._exports(text_of(field(node, "name")) or "default", self._imported_file(node))
        return [node]

    def _exports(self, name: str, root: Node | None) -> list[Node]:
        """That file's export or, since the file may be unknown or pass the name on, every file's."""
        return [node for node in self._exported.get(name, ()) if _root_of(node) == root] or self._exported.get(name, [])

    def _imported_file(self, part: Node) -> Node | None:
        """The root of the file that an import names by a relative path, given any part of the statement."""
        part = _statement_of(part)
        importing = next(script.file for script in self._scripts if script.root == part.parent)
        path = Path(normpath(importing.parent / text_of(field(part, "source")).strip("\"'")))
        stems = (path, path.parent / path.stem, path / "index")
        return next((script.root for script in self._scripts if script.file.with_suffix("") in stems), None)

    def _taken_from(self, namespace: Node, mention: Node) -> list[Node]:
        """The exports that a mention of `import * as name` may lead to."""
        root, access = self._imported_file(namespace), with_wrappers(mention).parent
        if access and access.type == "member_expression":
            return self._exports(text_of(field(access, "property")), root)
        prefix = _prefix_of(index) if access and (index := field(access, "index")) else ""
        found = [node for name, nodes in self._exported.items() if name.startswith(prefix) for node in nodes]
        if root is None:
            # A library's functions aren't measured, while a path alias may lead to any file of the port.
            is_alias = any(sign in text_of(_statement_of(namespace)) for sign in ("@/", "~/", "#"))
            return [node for node in found if is_alias and _root_of(node) != _root_of(namespace)]
        passes_on = "export *" in text_of(root)
        return [node for node in found if _root_of(node) == root or (passes_on and _root_of(node) != _root_of(mention))]

    def _filled_by(self, statement: Node) -> set[Node]:
        filled, seen, waiting = set[Node](), {statement}, [statement]
        is_declaration = statement.type.endswith("declaration") or statement.type == "export_statement"
        while waiting:
            current = waiting.pop()
            for node in _run_on_load(current) if current is statement else walk(current):
                targets, callee = [], None
                if node.type in _ASSIGNMENTS:
                    targets = [field(node, "left")]
                elif node.type in ("call_expression", "new_expression", "decorator"):
                    callee = field(node, "function") or field(node, "constructor") or node.named_children[0]
                    if current is statement and (not is_declaration or _is_in(node, "decorator", "class_static_block")):
                        arguments = field(node, "arguments")
                        targets = [field(callee, "object"), *(arguments.named_children[:1] if arguments else ())]
                    elif text_of(field(callee, "property")) in _STORING_METHODS:
                        targets = [callee]
                for variable in filter(None, map(_variable_of, targets)):
                    filled.update(one for one in self._resolve(variable) if _value_of(one).type not in FUNCTIONS)
                if callee and callee.type == "identifier":
                    waiting += (called := set(self._resolve(callee)) - seen)
                    seen |= called
        return {node for node in filled if not enclosing_function(node)}

    def users_of(self, holder: Node) -> Iterator[tuple[Script, Node]]:
        """The holders (see `holder_of`) of the code that mentions this one. A member is matched by its name alone."""
        member = holder.parent if holder.parent and holder.parent.type in _MEMBERS else holder
        name = _member_name(member) if member.type in _MEMBERS else None
        targets = {holder}
        if name == "constructor" and member.parent and member.parent.parent:
            targets.add(member.parent.parent)
        for script in self._scripts:
            for node in walk(script.root, skip=lambda node: node.type == "export_clause"):
                if name not in (None, "constructor"):
                    is_use = node.type == "member_expression" and text_of(field(node, "property")) == name
                else:
                    is_use = node.type in _NAMES and not _is_own_name(node) and self._may_mean(node, targets)
                if is_use:
                    yield script, holder_of(node)

    def _may_mean(self, name: Node, targets: Collection[Node]) -> bool:
        found = self._resolve(name)
        for node in found:
            if node in targets or _value_of(node) in targets:
                return True
            further = []
            if node.type == "namespace_import":
                further = self._taken_from(node, name)
            elif node.type == "identifier":
                further = self._resolve(node)
            elif node.type == "export_specifier" and (local := field(node, "name")):
                is_passed_on = field(_statement_of(node), "source") is not None
                further = (
                    self._exports(text_of(local), self._imported_file(node)) if is_passed_on else self._resolve(local)
                )
            found += [one for one in further if one not in found]
        return False

    def search(self, entry: Path, export: str, operations: Collection[str], ran: Iterable[Node]) -> set[Node]:
        """`export` names the class or the object whose members the operations are, if they aren't exports."""
        self._counted, self._seen = set[Node](), set[tuple[Node, bool]]()
        # Each node is paired with whether it runs only while the port loads.
        self._waiting = [(function, False) for function in ran]
        self._members: list[tuple[str, Node, bool]] = []
        self._names, self._names_on_this, self._prefixes = set(_IMPLICIT), set(operations), set[str]()
        self._has_operations = bool(operations)
        self._called_on_load = set[str]()
        root = next((script.root for script in self._scripts if script.file == entry), None)
        self._targets = {_value_of(node) for node in self._exports(export, root)}
        for node in list(self._targets):
            self._targets.update(map(_value_of, self._resolve(node) if node.type == "identifier" else ()))
        twins = [node for name in operations for node in self._exports(name, root)]
        if any(node.type in _CLASSES for node in self._targets):
            twins = []
        elif twins and export == "default":
            self._targets = {node for node in self._targets if node.type == "object"}
        for node in (*twins, *self._targets):
            self._use(node, only_called_on_load=False)
        while self._waiting:
            while self._waiting:
                if (item := self._waiting.pop()) not in self._seen:
                    self._seen.add(item)
                    self._follow(*item)
            for name, member, is_of_target in self._members:
                if (is_mentioned := self._is_mentioned(name, is_of_target)) or name in self._called_on_load:
                    self._use(member, only_called_on_load=not is_mentioned)
            self._waiting = [item for item in self._waiting if item not in self._seen]
        return self._counted

    def _is_mentioned(self, name: str, is_of_target: bool) -> bool:
        if is_of_target and self._has_operations and name not in _IMPLICIT:
            # It is skipped, or another suite's. A like-named property of some other object is no call of it.
            return name in self._names_on_this or name.startswith(tuple(self._prefixes - {""}))
        return name in self._names or name.startswith(tuple(self._prefixes))

    def _use(self, declaration: Node, *, only_called_on_load: bool) -> None:
        value = _value_of(declaration)
        self._waiting += ((filler, True) for filler in self._fillers[declaration])
        if value.type in (*FUNCTIONS, *_CLASSES):
            self._waiting.append((value, only_called_on_load))
        else:
            self._waiting.append((declaration, not enclosing_function(declaration) or only_called_on_load))

    def _follow(self, start: Node, on_load: bool) -> None:
        if start.type in FUNCTIONS and not on_load:
            self._counted.add(start)
        for node in walk(start, skip=lambda node: node != start and self._is_apart(node)):
            if node != start and self._is_apart(node):
                if not (_is_declared_function(node) or (node.parent and self._holds_members(node.parent))):
                    self._waiting.append((node, on_load and _is_called_at_once(node)))
            elif node.type in _CLASSES:
                self._add_class(node, set(), is_target=node in self._targets, on_load=on_load)
            elif node.type == "object" and self._is_target_object(node):
                self._members += ((_member_name(member), member, True) for member in node.named_children)
            elif node.type == "export_specifier" and (name := field(node, "name")):
                is_passed_on = field(_statement_of(node), "source") is not None
                for one in (
                    self._exports(text_of(name), self._imported_file(node)) if is_passed_on else self._resolve(name)
                ):
                    self._use(one, only_called_on_load=False)
            elif node.type in _NAMES and not _is_own_name(node):
                self._follow_name(node, on_load)
            elif on_load and node.type == "member_expression" and _is_called_at_once(node):
                self._called_on_load.add(text_of(field(node, "property")))
            else:
                self._note_access(node)

    def _follow_name(self, name: Node, on_load: bool) -> None:
        for found in self._resolve(name):
            is_namespace = found.type == "namespace_import"
            mention = (name.parent or name) if is_namespace else name
            for declaration in self._taken_from(found, name) if is_namespace else [found]:
                # Neither `Rule.LIMIT` nor `x instanceof Rule` builds a Rule.
                is_passive = mention.parent is not None and mention.parent.type in (*_ACCESSES, "binary_expression")
                is_unbuilt = is_passive and _value_of(declaration).type in _CLASSES
                self._use(declaration, only_called_on_load=is_unbuilt or (on_load and _is_called_at_once(mention)))

    def _is_apart(self, node: Node) -> bool:
        """Whether the node is followed by itself, if at all, and not as a part of the code around it."""
        return node.type in FUNCTIONS or (node.parent is not None and self._holds_members(node.parent))

    def _holds_members(self, node: Node) -> bool:
        return node.type in ("class_body", "class_heritage") or (node.type == "object" and self._is_target_object(node))

    def _is_target_object(self, node: Node) -> bool:
        """The object under test, or the one that the factory under test returns."""
        is_returned = node.parent is not None and node.parent.type in ("return_statement", "parenthesized_expression")
        is_built = is_returned and self._has_operations and enclosing_function(node) in self._targets
        return node in self._targets or (
            is_built and any(_member_name(one) in self._names_on_this for one in node.children)
        )

    def _add_class(self, node: Node, overridden: set[str], *, is_target: bool, on_load: bool) -> None:
        body, names = field(node, "body"), set()
        for member in body.named_children if body else ():
            function, name = _value_of(member), _member_name(member)
            if function.type not in FUNCTIONS:
                self._waiting.append((member, "static" in (child.type for child in member.children) or not name))
            elif name == "constructor":
                self._waiting.append((function, on_load))
            elif name not in overridden:
                is_private = name.startswith(("_", "#")) or text_of(member).startswith(("private ", "protected "))
                self._members.append((name, function, is_target and not is_private))
                names.add(name)
        clauses = (one for child in node.children if child.type == "class_heritage" for one in child.named_children)
        for base in filter(None, (field(clause, "value") for clause in clauses)):
            for parent in map(_value_of, self._resolve(base)):
                if parent.type in _CLASSES and parent != node:
                    self._add_class(parent, overridden | names, is_target=is_target, on_load=on_load)

    def _note_access(self, node: Node) -> None:
        is_on_this = text_of(field(node, "object")) == "this"
        if node.type == "member_expression":
            self._names.add(name := text_of(field(node, "property")))
            if is_on_this:
                self._names_on_this.add(name)
        elif node.type in ("shorthand_property_identifier_pattern", "pair_pattern"):
            self._names.add(text_of(field(node, "key") or node))
        elif node.type == "subscript_expression" and (index := field(node, "index")):
            owner = unwrapped(field(node, "object") or node)
            # `RULES[name]()` calls what the table holds, which is followed as a part of the table.
            is_table = any(
                _value_of(one).type in ("object", "array", "namespace_import") for one in self._resolve(owner)
            )
            if owner.type == "this" or (_is_called_at_once(node) and not is_table):
                self._prefixes.add(_prefix_of(index))


def holder_of(node: Node) -> Node:
    """The outermost function around the node, or else the field, variable or statement that it is a part of."""
    around = [node]
    while (parent := around[-1].parent) and parent.parent:
        around.append(parent)
    for kinds in (FUNCTIONS, ("public_field_definition", "variable_declarator")):
        if holder := next((one for one in reversed(around) if one.type in kinds), None):
            return holder
    return field(around[-1], "declaration") or around[-1]


def _run_on_load(statement: Node) -> Iterator[Node]:
    def is_deferred(node: Node) -> bool:
        return node.type in FUNCTIONS and not _is_called_at_once(node)

    for node in walk(statement, skip=is_deferred):
        if is_deferred(node):
            yield from (inner for child in node.children if child.type == "decorator" for inner in walk(child))
        else:
            yield node


def _scope_of(node: Node) -> Node:
    while node.parent and (node := node.parent).type not in _SCOPES:
        pass
    return node


def _statement_of(node: Node) -> Node:
    """The statement at the top of the file that holds the node."""
    while node.parent and node.parent.parent:
        node = node.parent
    return node


def _root_of(node: Node) -> Node:
    return _statement_of(node).parent or node


def _is_in(node: Node | None, *kinds: str) -> bool:
    while node and node.type not in kinds:
        node = node.parent
    return node is not None


def _bound(pattern: Node | None) -> list[str]:
    """The names that a declaration or a list of parameters brings in."""
    if not pattern:
        return []
    if pattern.type in ("identifier", "type_identifier", "shorthand_property_identifier_pattern"):
        return [text_of(pattern)]
    inner = field(pattern, "pattern") or field(pattern, "left")
    return [name for part in ([inner] if inner else pattern.named_children) for name in _bound(part)]


def _value_of(declaration: Node) -> Node:
    holds_value = declaration.type in ("variable_declarator", "public_field_definition")
    return unwrapped((holds_value and field(declaration, "value")) or declaration)


def _variable_of(node: Node | None) -> Node | None:
    """The `a` of `a.b[c]`."""
    while node and (node := unwrapped(node)).type in _ACCESSES:
        node = field(node, "object")
    return node if node and node.type == "identifier" else None


def _member_name(member: Node) -> str:
    named = field(member, "name") or field(member, "key") or (member if member.type in _NAMES else None)
    return text_of(named).strip("\"'")


def _is_own_name(name: Node) -> bool:
    parent = name.parent
    return bool(parent and parent.type in (*_DECLARATIONS, "variable_declarator") and name == field(parent, "name"))


def _is_declared_function(node: Node) -> bool:
    """Whether only a mention of its name leads to it."""
    return node.type in _DECLARATIONS or (node.parent is not None and node.parent.type == "variable_declarator")


def _is_called_at_once(node: Node) -> bool:
    node = with_wrappers(node)
    parent = node.parent
    if parent and parent.type == "arguments" and parent.parent and (callee := field(parent.parent, "function")):
        return text_of(field(callee, "property")) in _ITERATING_METHODS
    return parent is not None and (
        parent.type == "decorator" or node in (field(parent, "function"), field(parent, "constructor"))
    )


def _prefix_of(index: Node) -> str:
    """The text with which a computed name begins: "on" for `"on" + event`."""
    index = unwrapped(index)
    if index.type == "binary_expression":
        return _prefix_of(index.named_children[0])
    first = index.named_children[0] if index.type in ("string", "template_string") and index.named_children else None
    return text_of(first) if first and first.type == "string_fragment" else ""
