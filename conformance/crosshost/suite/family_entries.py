"""Which modules of a pattern suite each entry of its `only`, `skip`, `calls`, `rename` and `known` is for.

An entry names a function of any module ("format"), modules ("br.cpf", "br", "stdnum.br.*"), or a function of some
modules ("br.cpf.format"). It must fit at least one, so that a typo is an error even where one member runs alone.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from crosshost.errors import did_you_mean
from crosshost.suite.model import ConfigFile
from crosshost.suite.wildcards import Module
from crosshost.words import is_named

_STAR_IMPORT = re.compile(rb"\bimport\s*\*")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Name(NamedTuple):
    """One of a module's names."""

    text: str
    # What an entry must spell out, or "check_*" would fit every module of a package check_utils.
    start: str

    def fits(self, entry: str) -> bool:
        return entry.startswith(self.start) and is_named(self.text, [entry])


class FamilyEntries:
    def __init__(self, config: ConfigFile, family: str, table: dict[str, Any], modules: Sequence[Module]):
        self._config = config
        self._family = family
        self._table = table
        self._modules = modules
        self._sources = {module: _source(module.file) for module in modules}
        self._names = {module: self._names_of(module) for module in modules}
        self._all_names = list(dict.fromkeys(name for names in self._names.values() for name in names))
        self._entries = {key: list(table.get(key, ())) for key in ("only", "skip", "calls", "rename")}
        self._entries["known"] = [entry for known in table.get("known", ()) for entry in known.get("calls", ())]
        entries = {entry for listed in self._entries.values() for entry in listed}
        self._for_modules = {entry for entry in entries if self._is_module(entry)}
        self._for_functions = {entry for entry in entries if "." not in entry and self._is_defined(entry, modules)}
        # "br.cpf.format" and "br.check_*", as against "Line.set_qty", which is for the objects that calls give.
        self._qualified = {entry for entry in entries if "." in entry and self._is_module(entry.rpartition(".")[0])}

    def _names_of(self, module: Module) -> list[_Name]:
        """Its own names, with and without the package's or the family's, and those of the packages that hold it."""
        spellings = (module.name.split("."), module.wild_parts, (self._family, *module.wild_parts))
        outside = len(spellings[0]) - len(module.wild_parts)
        return [
            _Name(".".join(parts[:length]), f"{parts[0]}." if shortest > 1 else "")
            for parts, shortest in zip(spellings, (outside + 1, 1, 2), strict=True)
            for length in range(shortest, len(parts) + 1)
        ]

    def _is_module(self, entry: str) -> bool:
        return any(name.fits(entry) for name in self._all_names)

    def _is_defined(self, entry: str, modules: Sequence[Module]) -> bool:
        return any(self._may_define(module, entry) for module in modules)

    def _may_define(self, module: Module, entry: str) -> bool:
        source = self._sources[module]
        if max(entry.removesuffix("=").split("*"), key=len).encode() not in source:
            return False
        return any(is_named(name, [entry.removesuffix("=")]) for name in _defined_names(source))

    def _hides_names(self, module: Module) -> bool:
        """Whether it may have functions that its source doesn't name. A class may inherit its methods."""
        source = self._sources[module]
        is_open = module.file.suffix != ".py" or ":" in self._table["reference"]
        return is_open or b"__getattr__" in source or b"globals()" in source or bool(_STAR_IMPORT.search(source))

    def refuse_misfits(self) -> None:
        """An entry of `known` that fits nothing is found by a run, as one that no longer occurs."""
        for key in ("only", "skip", "calls", "rename"):
            for entry in self._entries[key]:
                if not self._fits(key, entry):
                    functions = {name for source in self._sources.values() for name in _defined_names(source)}
                    message = f'`{key}` names "{entry}", which is no module or function of {self._table["reference"]}'
                    hint = did_you_mean(entry, [*(name.text for name in self._all_names), *sorted(functions)])
                    raise self._config.error(("suites", self._family, key), message, hint)

    def _fits(self, key: str, entry: str) -> bool:
        if entry in self._for_functions or (key != "calls" and entry in self._for_modules):
            return True
        if entry == "__init__" and ":" in self._table["reference"]:
            return True  # Every class has one, written or not.
        if key == "skip" and "*" in entry:
            return True  # As in a plain suite, it may be there for what is yet to be written.
        owner, _, name = entry.rpartition(".")
        if entry in self._qualified:
            modules = [module for module in self._modules if self._is_among(module, [owner])]
            return self._is_defined(name, modules) or self._is_defined_elsewhere(name, modules)
        if owner:
            return self._is_in_package(owner.rpartition(".")[2]) and self._is_in_package(name)
        # `rename` is for fields and keys too, which may come from the data.
        return key == "rename" or self._is_defined_elsewhere(name, self._modules)

    def _is_defined_elsewhere(self, name: str, modules: Sequence[Module]) -> bool:
        if any(module.file.suffix != ".py" for module in modules):
            return True
        return any(map(self._hides_names, modules)) and self._is_in_package(name)

    def _is_in_package(self, entry: str) -> bool:
        module = self._modules[0]
        depth = module.name.count(".") - (module.file.name != "__init__.py")
        files = module.file.parents[depth].rglob("*.py") if depth >= 0 else (one.file for one in self._modules)
        wanted = [entry.removesuffix("=")]
        return any(is_named(name, wanted) for file in files for name in _defined_names(_source(file)))

    def _is_among(self, module: Module, entries: Sequence[str]) -> bool:
        return any(name.fits(entry) for name in self._names[module] for entry in entries)

    def _local(self, module: Module, entry: str) -> str | None:
        """The function that an entry names in this module."""
        if entry in self._qualified:
            owner, _, name = entry.rpartition(".")
            return name if self._is_among(module, [owner]) and entry not in self._for_modules else None
        return entry if entry in self._for_functions or entry not in self._for_modules else None

    def _locals(self, module: Module, key: str) -> list[str]:
        return [name for entry in self._table.get(key, ()) if (name := self._local(module, entry))]

    def _chosen_modules(self, key: str, *, with_namesakes: bool) -> list[str]:
        entries = (entry for entry in self._table.get(key, ()) if entry in self._for_modules)
        return [entry for entry in entries if with_namesakes or entry not in self._for_functions]

    def leave_out(self, module: Module, *, is_paired: bool) -> bool:
        """`skip = ["check_*"]`, which is meant for functions, doesn't take a module check_digits that has a twin."""
        if self._is_among(module, self._chosen_modules("skip", with_namesakes=not is_paired)):
            return True
        if module.file.name == "__init__.py" and _has_no_code(module.name, self._sources[module]):
            return True
        wanted = self._chosen_modules("only", with_namesakes=False)
        only = self._locals(module, "only")
        is_named_by_function = any(self._local(module, one) for one in self._qualified & {*self._table.get("only", ())})
        if wanted and not self._is_among(module, wanted) and not is_named_by_function:
            return True
        if not only:
            return "only" in self._table and not wanted
        return not self._hides_names(module) and not any(self._may_define(module, name) for name in only)

    def twin_of(self, module: Module) -> tuple[str, str]:
        """The entry of `rename` that is for this module alone, if there is one."""
        own = (module.name, ".".join(module.wild_parts), ".".join([self._family, *module.wild_parts]))
        renamed = self._table.get("rename", {}).items()
        return next(((key, twin) for key, twin in renamed if key in own and key not in self._for_functions), ("", ""))

    def of(self, module: Module) -> dict[str, Any]:
        """The keys of a member's table. An entry for its own function comes before one for all modules."""
        table: dict[str, Any] = {key: self._locals(module, key) for key in ("only", "skip")}
        for key in ("calls", "rename"):
            entries = sorted(self._table.get(key, {}).items(), key=lambda item: item[0].count("."))
            table[key] = {name: value for entry, value in entries if (name := self._local(module, entry))}
        table["known"] = [self._known_in(module, known) for known in self._table.get("known", ())]
        return table

    def _known_in(self, module: Module, known: dict[str, Any]) -> dict[str, Any]:
        """Every member keeps every entry, so that their counts add up. Another module's name matches no call."""
        calls = (self._local(module, entry) or entry for entry in known.get("calls", ()))
        return known | {"calls": list(calls)} if "calls" in known else known


def _source(file: Path) -> bytes:
    with suppress(OSError):
        if file.suffix == ".py":
            return file.read_bytes()
    return b""


@lru_cache(maxsize=1024)
def _defined_names(source: bytes) -> frozenset[str]:
    """If it can't be parsed, all its words: importing it will say what is wrong."""
    try:
        return frozenset(_bound_in(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return frozenset(re.findall(r"\w+", source.decode(errors="replace")))


def _bound_in(node: ast.AST) -> Iterator[str]:
    """The names of a module and of its classes, without the variables of functions."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS):
            yield child.name
        elif isinstance(child, ast.alias):
            yield child.asname or child.name
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _bound_in(child)


def _has_no_code(package: str, source: bytes) -> bool:
    """Whether an __init__.py neither defines anything public, nor gathers it from within its submodules."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return False
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in imports:
        if isinstance(node, ast.ImportFrom) and node.module and (node.level or node.module.startswith(f"{package}.")):
            return False
    imported = {alias.asname or alias.name for node in imports for alias in node.names}
    return all(name[0] == "_" and name != "__all__" for name in _defined_names(source) - imported)
