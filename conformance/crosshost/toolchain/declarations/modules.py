"""The names that one file declares, imports and exports, in ES modules and in CommonJS."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes.shapes import field, text_of
from crosshost.toolchain.probes.syntax import Script, walk

# As an imported name: the module itself. As an exported one: what `module.exports =` or `export =` gives.
WHOLE = "*"
_TYPES = ("interface_declaration", "type_alias_declaration")
_CLASSES_AND_ENUMS = ("class_declaration", "abstract_class_declaration", "enum_declaration")
_PATTERN_PARTS = ("pair_pattern", "shorthand_property_identifier_pattern")


class Imported(NamedTuple):
    specifier: str
    name: str


# What a name stands for: a declaration or an expression, another file's export, or another name in this file.
Meaning = Node | Imported | str


class Module:
    def __init__(self, file: Path):
        self.file, self.root = file, Script(file).root
        # TypeScript lets a value and a type share a name.
        self.values: dict[str, Node | Imported] = {}
        self.types: dict[str, Node | Imported] = {}
        self.exports: dict[str, Meaning] = {}
        # Those of the exports that `export type { ... }` gives, and that no running code has.
        self.type_exports: set[str] = set()
        # The specifiers of `export * from`.
        self.stars: list[str] = []
        # The ids of the bodies whose members, and of the functions whose results, are being read just now.
        self.being_read: set[int] = set()
        for statement in self.root.named_children:
            self._read(statement)

    @cached_property
    def specifiers(self) -> list[str]:
        """All that it imports, exports from or requires."""
        sources = (unquoted(field(statement, "source")) for statement in self.root.named_children)
        return list(dict.fromkeys(filter(None, (*sources, *map(required_by, walk(self.root, into_functions=False))))))

    def _read(self, node: Node) -> None:
        if node.type == "import_statement":
            self._import(node)
        elif node.type == "export_statement":
            self._export(node)
        elif node.type == "expression_statement" and node.named_children[0].type == "assignment_expression":
            self._assign(node.named_children[0])
        elif node.type == "expression_statement" and node.named_children[0].type == "call_expression":
            self._copy_exports(node.named_children[0])
        else:
            self._declare(node)

    def _copy_exports(self, call: Node) -> None:
        """The compiler's `__exportStar(require("./a"), exports)` is an `export *`."""
        arguments = field(call, "arguments")
        if text_of(field(call, "function")).endswith("__exportStar") and arguments:
            self.stars += filter(None, map(required_by, arguments.named_children))

    def _declare(self, node: Node) -> list[str]:
        """Returns the names that it declares."""
        if node.type in ("ambient_declaration", "lexical_declaration", "variable_declaration"):
            return [name for child in node.named_children for name in self._declare(child)]
        if (name := field(node, "name")) is None:
            return []
        if name.type == "object_pattern":
            specifier, names = required_by(field(node, "value")), []
            for part in (part for part in name.named_children if part.type in _PATTERN_PARTS):
                key, local = field(part, "key") or part, field(part, "value") or part
                self.values[text_of(local)] = Imported(specifier, text_of(key)) if specifier else part
                names.append(text_of(local))
            return names
        if node.type in _TYPES + _CLASSES_AND_ENUMS:
            self.types.setdefault(text_of(name), node)
        if node.type not in _TYPES and (node.type != "internal_module" or text_of(name) not in self.values):
            # Of a function's overloads the last counts, which takes the arguments of all.
            self.values[text_of(name)] = node
        return [text_of(name)]

    def _import(self, node: Node) -> None:
        specifier = unquoted(field(node, "source"))
        for part in (part for clause in node.named_children for part in clause.named_children):
            names = {}
            if part.type == "identifier":
                names = {text_of(part): "default"}
            elif part.type == "namespace_import":
                names = {text_of(part.named_children[0]): WHOLE}
            elif part.type == "named_imports":
                names = _aliases(part)
            for local, name in names.items():
                self.values[local] = self.types[local] = Imported(specifier, name)

    def _export(self, node: Node) -> None:
        specifier, words = unquoted(field(node, "source")), {child.type: child for child in node.children}
        if declaration := field(node, "declaration"):
            self.exports |= {"default" if "default" in words else name: name for name in self._declare(declaration)}
        elif value := field(node, "value"):
            self.exports["default"] = value
        elif clause := words.get("export_clause"):
            for alias, name in _aliases(clause).items():
                self.exports[alias] = Imported(specifier, name) if specifier else name
                if "type" in words:
                    self.type_exports.add(alias)
        elif namespace := words.get("namespace_export"):
            self.exports[unquoted(namespace.named_children[0])] = Imported(specifier, WHOLE)
        elif specifier:
            self.stars.append(specifier)
        elif "=" in words:
            self.exports[WHOLE] = node.named_children[0]

    def _assign(self, node: Node) -> None:
        target, value = text_of(field(node, "left")).removeprefix("module."), field(node, "right")
        if value and target == "exports":
            self.exports[WHOLE] = value
        elif value and target.startswith("exports.") and target.count(".") == 1:
            self.exports[target.removeprefix("exports.")] = value


def _aliases(clause: Node) -> dict[str, str]:
    """For `{ a as b, c }`: {"b": "a", "c": "c"}."""
    named = ((part, name) for part in clause.named_children if (name := field(part, "name")))
    return {unquoted(field(part, "alias") or name): unquoted(name) for part, name in named}


def unquoted(node: Node | None) -> str:
    return text_of(node).strip("\"'`")


def required_by(node: Node | None) -> str:
    """The specifier, if the node is a call of require()."""
    is_require = node and node.type == "call_expression" and text_of(field(node, "function")) == "require"
    arguments = field(node, "arguments") if node and is_require else None
    return unquoted(arguments.named_children[0]) if arguments and arguments.named_children else ""
