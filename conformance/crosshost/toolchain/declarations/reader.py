"""A port's declarations, followed through imports, `export *` and CommonJS."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crosshost.causes.shapes import text_of
from crosshost.suite.model import Port
from crosshost.toolchain.bundle import Bundle
from crosshost.toolchain.declarations.files import Files
from crosshost.toolchain.declarations.modules import WHOLE, Imported, Module
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.toolchain.declarations.syntax_shapes import Scope


class Declarations:
    def __init__(self, port: Port, bundle: Bundle | None = None):
        """Without the port's bundle, a package isn't found, and a path alias only where aliases usually point."""
        self._files, self._modules = Files(bundle), dict[Path, Module]()
        entries = (self._files.of_port(one.file, one.specifier) for one in (port, *port.further))
        self._entries = list(filter(None, entries))

    @cached_property
    def exports(self) -> Mapping[str, Shape]:
        """The values that the port exports. Those that only running it would show are missing."""
        return dict(ChainMap(*map(self.exports_of, self._entries)))

    @cached_property
    def own_exports(self) -> Mapping[str, Shape]:
        """Those that the port's first file doesn't merely pass on from another, as a barrel does."""
        module = self._scope(self._entries[0]).module
        meanings = {
            name: module.values.get(one) if isinstance(one, str) else one for name, one in module.exports.items()
        }
        passed_on = {name for name, meaning in meanings.items() if isinstance(meaning, Imported)}
        own = self.exports.keys() - passed_on if WHOLE in meanings else meanings.keys() - passed_on
        return {name: shape for name, shape in self.exports.items() if name in own}

    def exports_of(self, file: Path) -> dict[str, Shape]:
        scope = self._scope(file)
        return self._namespace(scope) | ({"default": whole} if (whole := self._whole(scope)) else {})

    def type_named(self, name: str) -> Shape | None:
        """The type or class of this name in any of the port's files, exported or not."""
        declaring = (one for one in self._all_modules if not isinstance(one.types.get(name), Imported | None))
        return next((self._scope(module.file).lookup(name, True) for module in declaring), None)

    @cached_property
    def error_classes(self) -> Sequence[Shape]:
        declared = (
            (one, name)
            for one in self._all_modules
            for name, node in one.values.items()
            if not isinstance(node, Imported)
        )
        shapes = (self._scope(module.file).lookup(name, False) for module, name in declared)
        return list({shape.name: shape for shape in shapes if shape.is_error and shape.name}.values())

    @cached_property
    def identifiers(self) -> set[str]:
        """Every name in the port's files, for where it declares no types."""
        found, waiting = set(), [module.root for module in self._all_modules]
        while waiting:
            if "identifier" in (node := waiting.pop()).type:
                found.add(text_of(node))
            waiting += node.named_children
        return found

    @cached_property
    def packages(self) -> set[str]:
        """What the port imports, if only for its types."""
        return self._files.packages | {specifier for module in self._all_modules for specifier in module.specifiers}

    @cached_property
    def _all_modules(self) -> list[Module]:
        files = list(self._entries)
        for file in files:
            for specifier in self._scope(file).module.specifiers:
                if (found := self._files.imported(file, specifier)) and found not in files:
                    files.append(found)
        return [self._modules[file] for file in files]

    def _scope(self, file: Path) -> Scope:
        if file not in self._modules:
            self._modules[file] = Module(file)
        return Scope(self._modules[file], self._imported, {})

    def _entered(self, scope: Scope, specifier: str, name: str) -> Scope | None:
        """The scope of another file. None for a library's, and for a file that is being searched for this name."""
        file = self._files.imported(scope.module.file, specifier)
        if file is None or (file, name) in scope.trail:
            return None
        return replace(self._scope(file), trail=scope.trail | {(file, name)}, arguments=scope.arguments)

    def _imported(self, scope: Scope, imported: Imported, as_type: bool) -> Shape:
        if not (inner := self._entered(scope, *imported)):
            is_lost = imported.specifier.startswith(".")
            return UNKNOWN if is_lost else Shape("named", imported.name, package=imported.specifier)
        if imported.name == WHOLE:
            return self._whole(inner) or Shape("object", read_members=lambda: self._namespace(inner))
        return self._exported(inner, imported.name, as_type) or UNKNOWN

    def _whole(self, scope: Scope) -> Shape | None:
        return self._exported(scope, WHOLE, False) if WHOLE in scope.module.exports else None

    def _exported(self, scope: Scope, name: str, as_type: bool) -> Shape | None:
        meaning = scope.module.exports.get(name)
        if isinstance(meaning, Imported):
            return self._imported(scope, meaning, as_type)
        if meaning is not None:
            return scope.lookup(meaning, as_type) if isinstance(meaning, str) else scope.shape(meaning)
        if whole := self._whole(scope):
            return whole if name == "default" else whole.member(name)
        found = (self._exported(inner, name, as_type) for inner in self._stars(scope, name))
        return next(filter(None, found), None)

    def _stars(self, scope: Scope, name: str) -> Iterator[Scope]:
        return filter(None, (self._entered(scope, specifier, name) for specifier in scope.module.stars))

    def _namespace(self, scope: Scope) -> dict[str, Shape]:
        module, found = scope.module, dict[str, Shape]()
        for inner in self._stars(scope, ""):
            found |= {name: shape for name, shape in self._namespace(inner).items() if name != "default"}
        if (whole := self._whole(scope)) and whole.kind == "object":
            found |= whole.members
        for name, meaning in module.exports.items():
            is_type = name in module.type_exports or (isinstance(meaning, str) and meaning not in module.values)
            if name != WHOLE and not is_type:
                found[name] = self._exported(scope, name, False) or UNKNOWN
        return found
