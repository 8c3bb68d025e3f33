"""Expanding a pattern suite, a *family*, into one ordinary suite for each module that has a twin: its *members*.

Every module that the pattern matches ends as a member, as unpaired, or as left out by the config. For example,
`stdnum.*.*` with `src/*/*.ts` gives the member `numbers.br.cpf`, whose table is the family's with that module as
`reference` and src/br/cpf.ts as `port`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from crosshost.suite.family_entries import FamilyEntries
from crosshost.suite.model import ConfigFile, parse_port
from crosshost.suite.wildcards import Module, PortFile, find_modules, find_port_files

_PATTERN = re.compile(r"(?!.*\.py$)[\w*]+(\.[\w*]+)*(:\w+(\.\w+)*)?")
_TESTS = re.compile(r"tests?|conftest|test_\w+|\w+_test")


class Family(NamedTuple):
    # Each member's table, by the member's name.
    members: dict[str, dict[str, Any]]
    # The modules with no twin, by the name that their suites would have.
    unpaired: dict[str, str]
    # What every module that the pattern matches would have as its `reference`.
    references: tuple[str, ...]


def is_pattern(reference: str) -> bool:
    return "*" in reference


def expand(
    config: ConfigFile, name: str, table: dict[str, Any], pythonpath: Sequence[Path], taken: Collection[str]
) -> Family:
    """`taken` holds the references of the plain suites. A module among them is left to its own suite."""
    pattern, colon, attribute = table["reference"].partition(":")
    at = ("suites", name, "reference")
    if not _PATTERN.fullmatch(table["reference"]):
        hint = 'Write it as Python imports a module, with * for a part: "package.*".'
        raise config.error(at, f'reference = "{table["reference"]}" is no pattern of modules', hint)
    if not (modules := find_modules(pattern, pythonpath)):
        hint = "Check the name and `pythonpath`. A * stands for one part of a module's name, and ** for any number."
        raise config.error(at, f'no module matches "{pattern}"', hint)
    entries = FamilyEntries(config, name, table, modules)
    twins = _Twins(config, name, table, entries)
    ports = {module: twins.port_of(module) for module in modules}
    if "port" in table and not any(ports.values()):
        raise twins.none_paired(modules[0])
    entries.refuse_misfits()
    family = Family({}, {}, tuple(module.name + colon + attribute for module in modules))
    for module, reference in zip(modules, family.references, strict=True):
        member, is_paired = ".".join([name, *module.wild_parts]), bool(ports[module]) or "port" not in table
        if reference in taken or entries.leave_out(module, is_paired=is_paired):
            continue
        if is_paired:
            port = {"port": ports[module]} if ports[module] else {}
            family.members[member] = table | entries.of(module) | {"reference": reference} | port
        elif not any(map(_TESTS.fullmatch, module.wild_parts)):
            family.unpaired[member] = module.name
    if not family.members:
        hint = "Remove the suite, or leave out less with `skip` and `only`."
        raise config.error(at, f'every module of "{pattern}" that has a twin is left out', hint)
    return family


class _Twins:
    """Finds a module's files in the port, whatever the case of their names and the marks between their words."""

    def __init__(self, config: ConfigFile, name: str, table: dict[str, Any], entries: FamilyEntries):
        self._config = config
        self._name = name
        self._entries = entries
        self._renamed: dict[str, str] = table.get("rename", {})
        port = table.get("port", [])
        self._ports: list[str] = [port] if isinstance(port, str) else port
        self._files = {one: self._by_plain_name(one) for one in self._ports if is_pattern(one)}

    def _by_plain_name(self, port: str) -> dict[tuple[str, ...], list[PortFile]]:
        root = self._config.path.parent
        files = defaultdict(list)
        for file in find_port_files(parse_port(root, port).specifier, root):
            for names in {_plain(names) for names in product(*file.wild_parts)}:
                files[names].append(file)
        if not files:
            hint = "The path is relative to pyproject.toml. A * stands for one folder or file, and ** for any number."
            raise self._config.error(("suites", self._name, "port"), f'no file of a port matches "{port}"', hint)
        return files

    def port_of(self, module: Module) -> list[str]:
        """Empty if it has no twin. A file that the config lists beside a pattern serves every member."""
        key, twin = self._entries.twin_of(module)
        shared = [port for port in self._ports if port not in self._files]
        if twin and parse_port(self._config.path.parent, twin).file.is_file():
            return [twin, *shared]
        if twin:
            given = re.split(r"[./]", twin)
            spellings = [(*module.wild_parts[: -len(given)], *given)]
        else:
            spellings = [tuple(self._renamed.get(part, part) for part in module.wild_parts), module.wild_parts]
        found = {port: self._file(module, port, spellings) for port in self._files}
        if found and not any(found.values()):
            if twin:
                hint = "Give the twin's name, or its path from pyproject.toml."
                at = ("suites", self._name, "rename", key)
                raise self._config.error(at, f'`rename` pairs {module.name} with "{twin}", which is no file', hint)
            return []
        return [file for port in self._ports if (file := found.get(port, port))]

    def _file(self, module: Module, port: str, spellings: Sequence[tuple[str, ...]]) -> str:
        export = port.removeprefix(parse_port(Path(), port).specifier)
        for parts in spellings:
            if files := self._files[port].get(_plain(parts)):
                best = max(_closeness(file, parts) for file in files)
                first, *others = sorted({file.path for file in files if _closeness(file, parts) == best})
                if others:
                    hint = f'Name its twin: rename = {{ "{module.name}" = "{first}" }}'
                    message = f"both {first} and {others[0]} could be the twin of {module.name}"
                    raise self._config.error(("suites", self._name, "port"), message, hint)
                return first + export
        return ""

    def none_paired(self, module: Module) -> Exception:
        file = next(file for files in self._files.values() for found in files.values() for file in found)
        message = f"no module has a twin: {module.name}, say, is not named like {file.path}"
        hint = "The parts with a * in `reference` and in `port` must name the same things, in the same order."
        return self._config.error(("suites", self._name, "port"), message, hint)


def _plain(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(re.sub(r"[-_.]", "", part).lower() for part in parts)


def _closeness(file: PortFile, parts: Sequence[str]) -> tuple[bool, int]:
    """As for an import, cart.ts comes before cart/index.ts. Then the same spelling comes before another."""
    is_index = Path(file.path).stem == "index"
    return not is_index, sum(part in names for part, names in zip(parts, file.wild_parts, strict=True))
