"""From the arguments of `init` to the suites that it is to add."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from crosshost.commands.conventions.port import PortExports
from crosshost.errors import InputError, short_path
from crosshost.hosts.session import Session
from crosshost.suite.config import SUITE_NAME
from crosshost.suite.model import Members, Suite, parse_port
from crosshost.toolchain.port_entry import package_folder
from crosshost.words import is_named, listed

_SAMPLE = "counter"
_NO_TWIN = "the port exports no twin"
# Where a project's Python packages usually lie.
_SOURCE_FOLDERS = (".", "src", "*/src", "*")


@dataclass(frozen=True)
class Plan:
    name: str
    reference: str
    port: str
    # The sample's module, or None for the user's own code.
    sample: str | None = None
    # The folder from which the reference is imported, if that is not the project's.
    source_folder: str | None = None
    members: Members = field(default_factory=Members)
    # What to say of the classes that get no suite.
    notes: Sequence[str] = ()
    # The references of the suites that are added after this one.
    beside: tuple[str, ...] = ()


def _checked_name(name: str) -> str:
    if not SUITE_NAME.fullmatch(name):
        hint = "It names a folder, so use letters, digits, hyphens and underscores."
        raise InputError(f'"{name}" can\'t be the name of a suite', hint=hint)
    return name


def sample_plan(name: str | None) -> Plan:
    name = _checked_name(_SAMPLE if name is None else name)
    module = re.sub(r"\W", "_", name)
    # Named like another module, the sample would hide it, or be hidden by it.
    found = find_spec(module) if module != "__main__" else None
    taken = (found and found.origin != str(Path.cwd() / f"{module}.py")) or Path(module, "__init__.py").exists()
    if taken or not module.isidentifier():
        module = f"sample_{module}"
    return Plan(name, f"{module}:Counter", f"{module}.ts:Counter", module)


def own_plan(root: Path, name: str | None, reference: str | None, port: str | None, members: Members) -> Plan:
    """The one suite that the arguments name, before either side is looked at."""
    if reference is None or port is None:
        hint = "Give both, as in: crosshost init --reference shop/pricing.py --port web/pricing.ts"
        raise InputError("--reference and --port go together", hint=hint)
    module, _, attribute = reference.partition(":")
    module, folder = _locate(root, module)
    if not all(part.isidentifier() for part in filter(None, (*module.split("."), *attribute.split(".")))) or not module:
        hint = "Give a Python file, or the module as Python imports it. Either may be followed by :NAME."
        raise InputError(f"--reference {reference} names no file and no module", hint=hint)
    port = port.removeprefix(f"{root}/")
    twin = parse_port(root, port)
    if not twin.file.is_file() and not package_folder(root, twin.specifier):
        hint = "Give its path from this folder, or the name of an npm package that is installed."
        raise InputError(f"--port {port}: there is no file {short_path(twin.file)}", hint=hint)
    chosen = _checked_name(_suite_name(attribute or module) if name is None else name)
    return Plan(chosen, ":".join(filter(None, (module, attribute))), port, None, folder, members)


def _suite_name(member: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", member.rpartition(".")[2]).lower().strip("_")


def plans_within(session: Session, suite: Suite, whole: Plan, *, is_named_by_user: bool) -> list[Plan]:
    """A module gives a suite for its functions, and one for each class or submodule that the port has too.

    `suite` is that of `whole`, with nothing left out. Nothing is called.
    """
    assert suite.port
    suite = replace(suite, checked_elsewhere=())
    interface, port = session.interface(suite), PortExports(session, suite)
    names = [*(operation.name for operation in interface.operations), *interface.classes]

    def export_of(name: str) -> str | None:
        return port.export_of(name, names) if suite.port and whole.port == suite.port.specifier else None

    if ":" in whole.reference:
        return [replace(whole, port=_port_of(whole, export_of(re.split("[:.]", whole.reference)[-1])))]
    parts = [_part(session, suite, whole, name, export_of(name)) for name in interface.classes]
    plans = [part.plan for part in parts if part.is_wanted and not part.obstacle]
    # A base class is checked through its subclass's suite.
    covered = replace(suite, name=f"{suite.name} 2", checked_elsewhere=tuple(plan.reference for plan in plans))
    lacking = [part for part in parts if part.is_wanted and part.name in session.interface(covered).classes]
    members = _module_members(whole.members, names, parts, lacking)
    has_functions = _chosen(names[: len(interface.operations)], members) and (members.only or not whole.members.only)
    # The module's suite refuses a pattern that names nothing.
    has_typo = any(not _matches(pattern, names) for pattern in (*members.only, *members.skip))
    if has_functions or lacking or has_typo or not plans:
        plans.insert(0, replace(whole, members=members, notes=list(_notes(lacking))))
    elif is_named_by_user:
        plans[0] = replace(plans[0], name=whole.name)
    for index, plan in enumerate(plans):
        if any(other.name == plan.name for other in plans[:index]):
            plans[index] = replace(plan, name=f"{plan.name}-class")
    return plans


class _Part(NamedTuple):
    """A class or a submodule."""

    name: str
    plan: Plan
    # Whether --only and --skip leave something of it.
    is_wanted: bool
    # Why it can have no suite, if it can't.
    obstacle: str
    # The user's patterns that name a method of it.
    patterns: set[str]


def _part(session: Session, suite: Suite, whole: Plan, name: str, export: str | None) -> _Part:
    reference, port, wanted = f"{whole.reference}:{name}", _port_of(whole, export), whole.members
    methods, obstacle = list[str](), "" if export else _NO_TWIN
    try:
        interface = session.interface(replace(suite, name=f"{suite.name} {name}", reference=reference, port=None))
        methods = [operation.name for operation in interface.operations]
        reference = f"{whole.reference}.{name}" if not interface.has_object else reference
    except InputError as error:
        obstacle = obstacle or error.message
    only, skip = (_for_methods(patterns, name, methods) for patterns in (wanted.only, wanted.skip))
    is_chosen = is_named(name, wanted.only or ["*"])
    members = Members(() if is_chosen else tuple(only.values()), tuple(skip.values()))
    is_skipped = is_named(name, wanted.skip) or (methods and not _chosen(methods, members))
    plan = replace(whole, name=_suite_name(name), reference=reference, port=port, members=members)
    return _Part(name, plan, bool(is_chosen or only) and not is_skipped, obstacle, {*only, *skip})


def _module_members(wanted: Members, names: Sequence[str], parts: Sequence[_Part], lacking: Sequence[_Part]) -> Members:
    """The user's patterns, with those that name only methods replaced by the classes that they take in or leave out."""
    of_methods = {pattern for part in parts for pattern in part.patterns}
    only, skip = (
        [pattern for pattern in patterns if pattern not in of_methods or _matches(pattern, names)]
        for patterns in (wanted.only, wanted.skip)
    )
    only += [part.name for part in lacking if wanted.only and not is_named(part.name, only)]
    skip += _chosen([part.name for part in parts if not part.is_wanted], Members(wanted.only, tuple(skip)))
    return Members(tuple(only), tuple(skip))


def _notes(lacking: Sequence[_Part]) -> Iterator[str]:
    for obstacle in dict.fromkeys(part.obstacle for part in lacking):
        names = [part.name for part in lacking if part.obstacle == obstacle]
        yield f"added no suite for {listed(names)}, so verify will be incomplete: {obstacle}."
        yield f"  Mend that and run init again, or add to the module's suite: skip = {json.dumps(names)}"


def _matches(pattern: str, names: Sequence[str]) -> bool:
    return any(is_named(name, [pattern]) for name in names)


def _port_of(plan: Plan, export: str | None) -> str:
    return plan.port if export in (None, "default") else f"{plan.port}:{export}"


def _for_methods(patterns: Sequence[str], owner: str, methods: Sequence[str]) -> dict[str, str]:
    """Those that name a method, as "add" or "Cart.add" does, each as the class's own suite spells it."""
    own = {pattern: pattern.removeprefix(f"{owner}.") for pattern in patterns}
    return {pattern: bare for pattern, bare in own.items() if _matches(bare, methods)}


def _chosen(names: Sequence[str], members: Members) -> list[str]:
    return [name for name in names if is_named(name, members.only or ["*"]) and not is_named(name, members.skip)]


def _locate(root: Path, module: str) -> tuple[str, str | None]:
    """The module's name, and the folder to import it from."""
    if module.endswith(".py") or "/" in module:
        file = root / module / "__init__.py" if (root / module).is_dir() else root / module
        if not file.is_file():
            raise InputError(f"--reference: there is no file {module}", hint="Give its path from this folder.")
        folder = file.parent
        while (folder / "__init__.py").is_file():
            folder = folder.parent
        parts = file.relative_to(folder).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__"), _relative(root, folder)
    for pattern in _SOURCE_FOLDERS:
        for folder in [root] if pattern == "." else sorted(root.glob(pattern)):
            stem = folder.joinpath(*module.split("."))
            if (stem / "__init__.py").is_file() or Path(f"{stem}.py").is_file():
                return module, _relative(root, folder)
    return module, None


def _relative(root: Path, folder: Path) -> str | None:
    return None if folder == root else Path(os.path.relpath(folder, root)).as_posix()
