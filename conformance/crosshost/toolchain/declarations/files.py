"""From an import's specifier to the file that declares its types."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from crosshost.toolchain.bundle import SCRIPTS, Bundle

_TYPED = (".ts", ".tsx", ".mts", ".cts", ".d.ts", ".d.mts", ".d.cts")
# Where a build usually puts what it makes of `src`.
BUILT_FOLDERS = ("dist", "build", "out", "lib", "esm", "cjs")
_ALIAS_MARKS = ("@/", "~/", "#", "$lib/", "src/")


class Files:
    def __init__(self, bundle: Bundle | None):
        """The bundle tells how esbuild resolved each import, path aliases and workspaces included."""
        self._resolved: dict[tuple[Path, str], Path] = {}
        self.imported = cache(self._imported)
        # The packages that the port's code imports.
        self.packages: set[str] = set()
        for name, module in bundle.inputs.items() if bundle else ():
            for imported in module["imports"]:
                specifier = imported.get("original", imported["path"])
                self.packages.add(specifier)
                if bundle and not imported.get("external"):
                    importer, file = ((bundle.folder / path).resolve() for path in (name, imported["path"]))
                    self._resolved[importer, specifier] = file

    def of_port(self, file: Path, specifier: str) -> Path | None:
        """The port's own file, or the entry of the npm package that it is."""
        if file.is_file():
            return _declaring(file.resolve())
        entry = next(
            (one for (by, name), one in self._resolved.items() if by.name == "<stdin>" and name == specifier), None
        )
        if entry is None:
            return None
        beside = _declaring(entry)
        return beside if beside != entry else next(filter(Path.is_file, _package_types(entry, specifier)), entry)

    def _imported(self, importer: Path, specifier: str) -> Path | None:
        """None for a library's file."""
        if specifier.startswith("."):
            return _declaring(importer.parent / specifier)
        if file := self._resolved.get((importer, specifier)):
            return None if "node_modules" in file.parts else _declaring(file)
        # esbuild doesn't resolve an import of types alone, so an alias is looked for where aliases usually point.
        rest = next((specifier.removeprefix(mark) for mark in _ALIAS_MARKS if specifier.startswith(mark)), "")
        guesses = (folder / within / rest for folder in importer.parents if rest for within in ("", "src", "lib"))
        return next(filter(None, map(_declaring, guesses)), None)


def _declaring(path: Path) -> Path | None:
    """The file that an import of this path means. TypeScript beside JavaScript comes first, as it has the types."""
    if path.suffix in _TYPED and path.is_file():
        return path.resolve()
    stem = path.with_suffix("") if path.suffix in SCRIPTS else path
    files = [*(f"{stem}{suffix}" for suffix in _TYPED), str(path)]
    files += [f"{base}{suffix}" for base in (path, path / "index") for suffix in (*_TYPED, *SCRIPTS)]
    return next((file.resolve() for file in map(Path, files) if file.suffix in SCRIPTS and file.is_file()), None)


def entry_of(folder: Path) -> Path | None:
    """The file that an import of this folder gives. Its source comes before what is built of it, which may be stale."""
    manifest = _manifest(folder)
    fields = (manifest.get("source"), _root_export(manifest), manifest.get("module"), manifest.get("main"))
    named = [Path(path) for field in fields for path in _paths_in(field) if ".d." not in path]
    built = [path for path in named if path.parts[:1] and path.parts[0] in BUILT_FOLDERS]
    sources = [*(path for path in named if path not in built), *(Path("src", path.name) for path in built)]
    paths = (folder / path for path in (*sources, Path("src", "index"), *built, Path("index")))
    stems = (path.with_suffix("") if path.suffix in SCRIPTS else path for path in paths)
    files = (Path(f"{base}{suffix}") for stem in stems for base in (stem, stem / "index") for suffix in SCRIPTS)
    return next(filter(Path.is_file, files), None)


def _manifest(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((folder / "package.json").read_bytes()), dict):
            return manifest
    return {}


def _root_export(manifest: Mapping[str, object]) -> object:
    exports = manifest.get("exports")
    has_paths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
    return exports.get(".") if has_paths and isinstance(exports, dict) else exports


def _paths_in(field: object) -> Iterator[str]:
    """An entry of `exports` may hold conditions within conditions."""
    if isinstance(field, str):
        yield field
    elif isinstance(field, dict | list):
        yield from (path for one in (field.values() if isinstance(field, dict) else field) for path in _paths_in(one))


def _package_types(entry: Path, package: str) -> Iterator[Path]:
    for folder in entry.parents:
        if (manifest := _manifest(folder)).get("name") == package:
            fields = (manifest.get("types"), manifest.get("typings"), _root_export(manifest))
            yield from (folder / path for field in fields for path in _paths_in(field) if path.endswith(_TYPED))
        yield folder / "node_modules" / "@types" / package.removeprefix("@").replace("/", "__") / "index.d.ts"
