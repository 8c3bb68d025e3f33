"""Finding the Python modules and the port's files that a pattern matches, without importing anything.

`*` stands for any text within one part of a name or path, and `**` for any number of parts. A match is known by its
*wild parts*, those that a wildcard matched: ("br", "cpf") both for stdnum.br.cpf under `stdnum.*.*` and for
src/br/cpf.ts under `src/*/*.ts`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.machinery import PathFinder
from importlib.util import find_spec
from inspect import getmodulename
from pathlib import Path
from typing import NamedTuple

_SCRIPT = re.compile(r"(.+)\.[cm]?[jt]sx?")
_NO_TWIN = re.compile(r".*\.(d|test|spec|bench|stories)\.[cm]?[jt]sx?|node_modules|__tests__|__mocks__|\..*")


class Module(NamedTuple):
    name: str
    wild_parts: tuple[str, ...]
    file: Path


class PortFile(NamedTuple):
    path: str
    # For each wild part, the names that it goes by: "useCart" and "Cart" for useCart.ts under `use*.ts`.
    wild_parts: tuple[tuple[str, ...], ...]


class _Found(NamedTuple):
    """A namespace package has no file, and a plain module no folders."""

    file: Path | None
    folders: tuple[Path, ...]


def find_modules(pattern: str, pythonpath: Sequence[Path]) -> list[Module]:
    """A wildcard matches no private name, unless its part starts with an underscore too."""

    def walk(parts: list[str], names: tuple[str, ...], wild: tuple[str, ...], at: _Found) -> Iterator[Module]:
        if not parts:
            if at.file:
                yield Module(".".join(names), wild, at.file)
            return
        part, *rest = parts
        if part == "**" and (rest or wild):
            yield from walk(rest, names, wild, at)
        members = _members(at.folders) if names or "*" in part else _top_level(part, pythonpath)
        for name, found in members.items():
            if name == part:
                yield from walk(rest, (*names, name), wild, found)
            elif fnmatchcase(name, part) and (part[0] == "_" or name[0] != "_"):
                yield from walk(parts if part == "**" else rest, (*names, name), (*wild, name), found)

    return sorted(set(walk(pattern.split("."), (), (), _Found(None, tuple(pythonpath)))))


def _top_level(name: str, pythonpath: Sequence[Path]) -> dict[str, _Found]:
    """As in Python, a folder with no __init__.py gives way to an installed package."""
    specs = [PathFinder.find_spec(name, [str(folder) for folder in pythonpath])]
    with suppress(ImportError, ValueError):
        specs.append(find_spec(name))
    found = [spec for spec in specs if spec]
    regular = next((spec for spec in found if spec.has_location), None)
    searched = [regular] if regular else found
    folders = tuple(Path(folder) for spec in searched for folder in spec.submodule_search_locations or ())
    return {name: _Found(Path(regular.origin) if regular and regular.origin else None, folders)}


def _members(folders: Sequence[Path]) -> dict[str, _Found]:
    members: dict[str, _Found] = {}
    for folder in reversed(folders):
        entries = _entries(folder)
        for entry in entries:
            if (name := getmodulename(entry.name)) and name != "__init__":
                members[name] = _Found(Path(entry), ())
        for entry in filter(os.DirEntry.is_dir, entries):
            if (start := Path(entry, "__init__.py")).is_file():
                members[entry.name] = _Found(start, (Path(entry),))
            else:
                members.setdefault(entry.name, _Found(None, (Path(entry),)))
    return {name: found for name, found in members.items() if name.isidentifier() and name != "node_modules"}


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without links to a folder further up, which would have no end."""
    try:
        with os.scandir(folder) as entries:
            kept = (one for one in entries if not (one.is_symlink() and _leads_back(Path(one))))
            return sorted(kept, key=lambda entry: entry.name)
    except OSError:
        return []


def _leads_back(link: Path) -> bool:
    return os.path.realpath(link) in map(os.path.realpath, link.parents)


def find_port_files(pattern: str, root: Path) -> list[PortFile]:
    """A folder's index file also stands for the folder: `src/*.ts` matches src/cart/index.ts as "cart"."""

    def walk(parts: list[str], folder: Path, wild: tuple[tuple[str, ...], ...]) -> Iterator[PortFile]:
        part, *rest = parts
        if "*" not in part:
            if rest:
                yield from walk(rest, folder / part, wild)
            elif (root / folder / part).is_file():
                yield PortFile((folder / part).as_posix(), wild)
            return
        if part == "**":
            yield from walk(rest or ["*"], folder, wild)
        for entry in _entries(root / folder):
            if _NO_TWIN.fullmatch(entry.name):
                continue
            if entry.is_dir() and (rest or part == "**"):
                if names := _names(entry.name, part):
                    yield from walk(parts if part == "**" else rest, folder / entry.name, (*wild, names))
            elif not rest and part != "**":
                for path, alias in _scripts(entry):
                    if names := _names(alias, part):
                        yield PortFile((folder / path).as_posix(), (*wild, names))

    return list(walk(list(Path(pattern).parts), Path(), ()))


def _scripts(entry: os.DirEntry[str]) -> Iterator[tuple[str, str]]:
    """The script that the entry is or has as its index, and the file name by which it is matched."""
    if not entry.is_dir():
        if _SCRIPT.fullmatch(entry.name):
            yield entry.name, entry.name
        return
    for inner in _entries(Path(entry)):
        if (script := _SCRIPT.fullmatch(inner.name)) and script[1] == "index":
            yield f"{entry.name}/{inner.name}", entry.name + Path(inner.name).suffix


def _names(entry: str, part: str) -> tuple[str, ...]:
    """The whole name and the text that the wildcard matched, without an extension. Empty if it doesn't match."""
    found = re.fullmatch("(.*)".join(map(re.escape, re.split(r"\*+", part))), entry)
    names = (entry, found[1]) if found else ()
    return tuple(dict.fromkeys(script[1] if (script := _SCRIPT.fullmatch(name)) else name for name in names))
