"""Which of the reference's functions a suite could run. toolchain/probes/reach.py does this for the port.

The search starts at the functions under test and at those that ran. From a function it follows the global names that
it mentions to the objects that they hold now, so it finds what is in a table however the table was filled. A member of
a class or a module is followed once some followed function mentions its name, or a pattern such as `"on_" + event`.
"""

import ast
import gc
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import EnumType
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import resolve_name
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from crosshost.suite.branch import Branch

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# Python calls these with no mention of their names.
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_HOOKS = ("__call__", "__getattr__", "__missing__", "_missing_")
# Each takes a member's name, at this position.
_LOOKUPS = {"getattr": 1, "methodcaller": 0, "attrgetter": 0}
_WAYS_TO_ANY_MEMBER = {"globals", "vars", "eval", "__dict__", "getmembers"}
_WAYS_TO_OWN_MODULE = {"globals", "eval", "modules"}
_WAYS_TO_ANY_MODULE = {"import_module", "__import__"}


class Reach:
    def __init__(
        self, trees: Mapping[str, ast.Module], nodes: Mapping[str, FunctionNode], branches: Mapping[str, Branch]
    ):
        """`trees` has the rewritten modules by file, and `nodes` their functions by the key of the entering branch."""
        self._trees, self._nodes, self._branches = trees, nodes, branches
        self._keys = {id(node): key for key, node in nodes.items()}
        loaded = (module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType))
        self._modules = {file: module for module in loaded if (file := _file_of(module)) in trees}
        self.functions: set[str] = set()
        self.files: set[str] = set()
        self._seen: dict[int, object] = {}
        self._waiting: list[object] = []
        # Members that no mention has matched yet: the owner, the name and the value.
        self._members: list[tuple[object, str, object]] = []
        self._names: set[str] = set(_HOOKS)
        self._names_on_self: set[str] = set()
        self._patterns: set[str] = set()
        self._target: object = None
        self._has_operations = False

    def search(self, module: str, target: object, operations: Iterable[str], ran: Iterable[str]) -> None:
        names = set(operations)
        self._add_imports(module, names)
        self._target, self._has_operations = target, bool(names)
        self._waiting.append(target)
        self._waiting += (value for name, value in _members_of(target).items() if name in names)
        for key in ran:
            self._enter(key)
            # An operator that ran one class's special method may run another's.
            if (name := getattr(self._nodes[key], "name", "")).startswith("__"):
                self._names.add(name)
        while self._waiting:
            while self._waiting:
                if id(value := self._waiting.pop()) not in self._seen:
                    self._seen[id(value)] = value
                    self._follow(value)
            members, self._members = self._members, []
            for member in members:
                if self._is_mentioned(*member[:2]):
                    self._waiting.append(member[2])
                    self._may_build(member[2])
                else:
                    self._members.append(member)
        self.files |= {self._branches[key].file for key in self.functions}

    def _is_mentioned(self, owner: object, name: str) -> bool:
        patterns, names = self._patterns, self._names
        if name.startswith("__") and name.endswith("__"):
            return name in names and name not in _CONSTRUCTORS
        if owner is self._target and self._has_operations and not name.startswith("_"):
            # It is skipped, or another suite's. A like-named attribute of some other object is no call of it.
            patterns, names = patterns - {"*"}, self._names_on_self
        return name in names or any(fnmatchcase(name, pattern) for pattern in patterns)

    def _follow(self, value: Any) -> None:
        # isinstance() would ask a proxy for its __class__, and so run the user's code.
        kind = type(value)
        if kind is FunctionType:
            for constant in value.__code__.co_consts:
                if type(constant) is str and constant in self._nodes:
                    self._enter(constant)
            cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
            self._waiting += (cell for name, cell in cells if name != "__class__")
            self._waiting += (value.__defaults__, value.__kwdefaults__, vars(value))
        elif issubclass(kind, ModuleType):
            if _file_of(value) in self._trees:
                self._members += ((value, *member) for member in _members_of(value).items())
        elif issubclass(kind, type):
            if self._class_file(value) in self._trees:
                self._follow_class(value)
        elif kind is not FrameType:
            for held in gc.get_referents(value):
                self._waiting.append(held)
                if held is not kind:
                    self._may_build(held)

    def _may_build(self, value: object) -> None:
        """Only here does a constructor count: an object in a table was built before any case ran."""
        if issubclass(type(value), type) and not issubclass(type(value), EnumType):
            self._waiting += map(_members_of(value).get, _CONSTRUCTORS)

    def _class_file(self, kind: type) -> str:
        return _file_of(sys.modules.get(kind.__module__))

    def _follow_class(self, kind: type) -> None:
        members, subclasses = _members_of(kind), list(_subclasses(kind))
        overridden = {name for subclass in subclasses for name in vars(subclass)}
        for name, value in members.items():
            if not (self._is_stub(value) and (name in overridden or vars(kind).get("_is_protocol"))):
                self._members.append((kind, name, value))
        for base in kind.__mro__:
            if self._class_file(base) not in self._trees and base is not object:
                self._follow_library_base(base, members)
        # A subclass of the class under test is never built, unless something else leads to it.
        for subclass in subclasses if kind is not self._target else ():
            if self._class_file(subclass) in self.files:
                self._members.append((kind, "__subclasses__", subclass))
                self._members += ((subclass, *member) for member in vars(subclass).items())

    def _follow_library_base(self, base: type, members: Mapping[str, object]) -> None:
        """A library calls the overrides of its own methods, and those with a prefix, as `ast` calls `visit_Name`."""
        for method in vars(base).values():
            if type(method) is FunctionType and not method.__name__.startswith("__"):
                code = method.__code__
                self._names.update(name for name in code.co_names if name in members and not name.startswith("__"))
                texts = (text for text in code.co_consts if type(text) is str and "getattr" in code.co_names)
                self._patterns.update(f"{text}*" for text in texts if text.endswith("_") and text[0].isalpha())

    def _is_stub(self, member: Any) -> bool:
        function: Any = member.fget if type(member) is property else member
        function = function.__func__ if type(function) in (classmethod, staticmethod) else function
        constants = function.__code__.co_consts if type(function) is FunctionType else ()
        nodes = [self._nodes[key] for key in constants if type(key) is str and key in self._nodes]
        return any(type(node.body) is list and all(map(_does_nothing, node.body)) for node in nodes)

    def _enter(self, key: str) -> None:
        if key in self.functions:
            return
        function = self._nodes[key]
        # Its decorators and defaults have run already. What they left is found from the function object.
        parameters = (node for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg))
        body = function.body if isinstance(function.body, list) else [function.body]
        inside = [node for part in (*parameters, *body) for node in ast.walk(part)]
        self.functions.add(key)
        self.functions.update(self._keys[id(node)] for node in inside if id(node) in self._keys)
        names = {node.id for node in inside if isinstance(node, ast.Name)}
        local = {node.arg for node in inside if isinstance(node, ast.arg)}
        local |= {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        local -= {name for node in inside if isinstance(node, ast.Global) for name in node.names}
        # The function's own hints may name a class as a text.
        for hint in (node.annotation for node in inside if isinstance(node, ast.arg)):
            names.update([hint.value] if isinstance(hint, ast.Constant) and type(hint.value) is str else [])
        module = self._modules.get(self._branches[key].file)
        namespace = _members_of(module)
        self._waiting += map(namespace.get, names - local)
        for name in _names_of_values(inside) - local:
            self._may_build(namespace.get(name))
        attributes = [node for node in inside if isinstance(node, ast.Attribute)]
        self._names.update(node.attr for node in attributes)
        self._names_on_self.update(node.attr for node in attributes if _name_of(node.value) in ("self", "cls"))
        mentioned = (names - local) | {node.attr for node in attributes}
        if mentioned & _WAYS_TO_OWN_MODULE:
            self._waiting.append(module)
        self._patterns.update(_looked_up(inside, any_member=bool(mentioned & _WAYS_TO_ANY_MEMBER)))
        for name in _imported(inside, module):
            parent, _, last = name.rpartition(".")
            self._waiting += (sys.modules.get(name), _members_of(sys.modules.get(parent)).get(last))

    def _add_imports(self, first: str, operations: set[str]) -> None:
        """The process may also hold the modules of other suites, which must not change this one's figure."""
        waiting = [first]
        mentioned = {"__getattr__", *operations}
        # The names of the functions that import a module by a computed name. "" stands for a module's top level.
        importers: set[str] = set()
        while waiting:
            name = waiting.pop()
            waiting += filter(None, [name.rpartition(".")[0]])
            if (file := _file_of(sys.modules.get(name))) in self._trees and file not in self.files:
                self.files.add(file)
                imports = _imports_of(self._trees[file])
                waiting += _imported(imports.statements, sys.modules[name])
                mentioned |= imports.mentioned
                importers |= imports.importers
            if not waiting and not importers.isdisjoint(mentioned):
                waiting += (module.__name__ for file, module in self._modules.items() if file not in self.files)
                importers.clear()


class _Imports(NamedTuple):
    statements: list[ast.AST]
    mentioned: set[str]
    importers: set[str]


@cache
def _imports_of(tree: ast.Module) -> _Imports:
    """A method or a decorated function may be called with no mention of its name, so it counts as the top level."""
    inside = list(ast.walk(tree))
    importers = {
        statement.name if isinstance(statement, ast.FunctionDef) and not statement.decorator_list else ""
        for statement in tree.body
        if any(_name_of(node) in _WAYS_TO_ANY_MODULE for node in ast.walk(statement))
    }
    mentioned = {
        "",
        *map(_name_of, inside),
        *(node.name for node in inside if isinstance(node, ast.alias) and node.asname),
    }
    return _Imports([node for node in inside if isinstance(node, ast.Import | ast.ImportFrom)], mentioned, importers)


def _file_of(module: object) -> str:
    namespace = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return str(namespace.get("__file__"))


def _members_of(owner: Any) -> dict[str, object]:
    """The members of a module or a class, by name. A method hides those that it overrides."""
    if issubclass(type(owner), type):
        own = (base for base in reversed(owner.__mro__) if base is not object)
        return {_unmangled(name, base): value for base in own for name, value in vars(base).items()}
    return dict(vars(owner)) if issubclass(type(owner), ModuleType) else {}


def _unmangled(name: str, owner: type) -> str:
    prefix = f"_{owner.__name__.lstrip('_')}"
    return name.removeprefix(prefix) if name.startswith(f"{prefix}__") else name


def _subclasses(kind: type) -> Iterator[type]:
    subclass: type
    for subclass in type.__subclasses__(kind):
        yield subclass
        yield from _subclasses(subclass)


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _names_of_values(nodes: list[ast.AST]) -> set[str]:
    """The names that are called or passed on, unlike `Rule` in a hint, in `Rule.LIMIT` or in `isinstance(x, Rule)`."""
    passive: list[ast.AST] = []
    for node in nodes:
        match node:
            case ast.arg(annotation=ast.expr() as hint) | ast.AnnAssign(annotation=hint):
                passive += ast.walk(hint)
            case ast.ExceptHandler(ast.expr() as kind) | ast.MatchClass(kind):
                passive += ast.walk(kind)
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kind]) | ast.Attribute(ast.Name() as kind):
                passive += ast.walk(kind)
    return {node.id for node in set(nodes) - set(passive) if isinstance(node, ast.Name)}


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Call(error) | error) if error:
            return _name_of(error) == "NotImplementedError"
    return False


def _imported(nodes: Iterable[ast.AST], module: ModuleType | None) -> Iterator[str]:
    """The full names of the modules and members that these nodes import."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                parent = resolve_name("." * node.level + (node.module or ""), module.__package__ if module else None)
                yield from (f"{parent}.{alias.name}" for alias in node.names)


def _looked_up(nodes: list[ast.AST], *, any_member: bool) -> Iterator[str]:
    """Patterns for the names of the members that a function looks up while it runs."""

    def pattern(node: ast.AST) -> str:
        match node:
            case ast.Constant(str() as text):
                return text
            case ast.BinOp(left, ast.Add(), right):
                return pattern(left) + pattern(right)
            case ast.JoinedStr(parts):
                return "".join(map(pattern, parts))
        return "*"

    def patterns(name: ast.expr) -> list[str]:
        assignments = (node for node in nodes if isinstance(node, ast.Assign) and isinstance(name, ast.Name))
        values = [node.value for node in assignments if _name_of(node.targets[0]) == _name_of(name)]
        return [text if (text := pattern(value)).strip("*") else "*" for value in values or [name]]

    found = []
    for node in nodes:
        match node:
            case ast.Call(function, arguments) if len(arguments) > _LOOKUPS.get(_name_of(function), len(arguments)):
                yield from patterns(arguments[_LOOKUPS[_name_of(function)]])
            case ast.Subscript(ast.Call(table), name) | ast.Call(ast.Attribute(ast.Call(table), "get"), [name, *_]):
                found += patterns(name) if _name_of(table) in _WAYS_TO_ANY_MEMBER else []
    yield from found or (["*"] if any_member else [])
