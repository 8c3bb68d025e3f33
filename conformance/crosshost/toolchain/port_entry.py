"""What is bundled for a suite: its port, and the libraries and converters that its `types` need."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crosshost.suite.conventions import is_converter
from crosshost.suite.model import Suite, parse_port
from crosshost.toolchain.npm import nearest_package

_POLYFILLS = ("@js-temporal/polyfill", "temporal-polyfill")
_ENV = "import.meta.env"


class PortEntry(NamedTuple):
    # Imports are resolved from here, so that a library is the very copy that the port uses.
    folder: Path
    code: str


class TypeImport(NamedTuple):
    """A member of Libraries in js/core/codecs.ts, and the export that it is."""

    name: str
    specifier: str
    export: str
    is_converter: bool = False


def port_entry(suite: Suite) -> PortEntry:
    folder, specifier = locate_port(suite)
    # Only a namespace object also holds what `export *` takes from a CommonJS module.
    lines = [f"import * as port from {json.dumps(specifier)};", "export { port as crosshostPort };"]
    if suite.conventions.types:
        lines += _libraries(suite)
    return PortEntry(folder, "\n".join(lines))


def locate_port(suite: Suite) -> tuple[Path, str]:
    assert suite.port
    file, name = suite.port.file, suite.port.specifier
    if file.is_file():
        return file.parent.resolve(), str(file)
    if folder := package_folder(suite.root, name):
        return folder, name
    hint = "The path is relative to pyproject.toml. An npm package must be installed."
    raise suite.error("port", f"the port {file} is not a file", hint)


def package_folder(root: Path, specifier: str) -> Path | None:
    """A folder from which this npm package can be imported: the project's, or a subfolder with packages of its own."""
    package = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
    folders = (root, *sorted(modules.parent for modules in root.glob("*/node_modules")))
    usable = (folder.resolve() for folder in folders if nearest_package(package, folder))
    return None if specifier.startswith((".", "/")) else next(usable, None)


def type_imports(suite: Suite) -> Iterator[TypeImport]:
    """One that isn't installed is left out: `types` may be shared with suites that need it. A call then says so."""
    types, folder = suite.conventions.types, locate_port(suite)[0]
    if (library := types.get("Decimal", "")).endswith(".js") and nearest_package(library, folder):
        yield TypeImport("Decimal", library, "default")
    polyfill = next((name for name in _POLYFILLS if nearest_package(name, folder)), None)
    if polyfill and "Temporal" in types.values():
        yield TypeImport("Temporal", polyfill, "Temporal")
    for kind, form in types.items():
        if is_converter(form):
            converter = parse_port(suite.root, form)
            yield TypeImport(kind, str(converter.file), converter.export, is_converter=True)


def _libraries(suite: Suite) -> Iterator[str]:
    names: list[str] = []
    converters: list[str] = []
    for number, one in enumerate(type_imports(suite)):
        yield f"import {{ {one.export} as type{number} }} from {json.dumps(one.specifier)};"
        (converters if one.is_converter else names).append(f"{json.dumps(one.name)}: type{number}")
    names.append(f"converters: {{ {', '.join(converters)} }}")
    yield f"export const crosshostTypes = {{ {', '.join(names)} }};"


def define_options(define: Mapping[str, str]) -> list[str]:
    """As under Vite, `import.meta.env` is always there."""
    env = {}
    for name, text in define.items():
        if name.startswith(f"{_ENV}."):
            with suppress(ValueError):
                env[name.removeprefix(f"{_ENV}.")] = json.loads(text)
    return [f"--define:{name}={text}" for name, text in ({_ENV: json.dumps(env)} | dict(define)).items()]
