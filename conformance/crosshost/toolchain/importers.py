"""Which suites and which source files use a file of the port."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from crosshost.errors import CrosshostError
from crosshost.suite.model import Project, Suite
from crosshost.toolchain.bundle import SCRIPTS
from crosshost.toolchain.bundler import Bundler
from crosshost.toolchain.declarations.files import Files
from crosshost.toolchain.declarations.modules import Module

_NOT_SOURCE_FOLDERS = ("node_modules", "dist", "build", "coverage", "venv", "site-packages")
_NOT_SOURCE_FILES = re.compile(r"\.(d|min|test|spec)\.\w+$")
# A larger script was generated.
_MAX_SOURCE_BYTES = 2**20
_ADDRESS = re.compile(r"""(?:\bsrc\s*=|\bfrom|\bimport)\s*["']?([^\s"'<>]+)""")


class Importers:
    def __init__(self, project: Project, bundler: Bundler):
        self._project, self._bundler = project, bundler
        self._files = Files(None)
        self._imports = cache(self._read_imports)

    def port_files(self, suite: Suite) -> set[Path]:
        """If the port can't be bundled, those that its imports name."""
        if not suite.port:
            return set()
        try:
            return set(self._bundler.port(suite, "node").sources)
        except CrosshostError:
            return self._with_imports([suite.port.file.resolve()])

    def page_files(self, suite: Suite) -> set[Path]:
        if not suite.page or not suite.page.is_file():
            return set()
        addresses = _ADDRESS.findall(suite.page.read_text(encoding="utf-8", errors="replace"))
        return self._with_imports(filter(None, (self._files.imported(suite.page, f"./{one}") for one in addresses)))

    def suites_bundling(self, file: Path) -> list[Suite]:
        return [suite for suite in self._project.suites.values() if file in self.port_files(suite)]

    def sources_importing(self, file: Path) -> list[Path]:
        """The project's scripts that import the file, directly or through others. Tests are left out."""
        return [source for source in _sources_in(self._project.root.resolve()) if file in self._with_imports([source])]

    def _with_imports(self, files: Iterable[Path]) -> set[Path]:
        found, waiting = set[Path](), list(files)
        while waiting:
            if (file := waiting.pop()) not in found:
                found.add(file)
                waiting += self._imports(file)
        return found

    def _read_imports(self, file: Path) -> list[Path]:
        with suppress(OSError):
            if file.stat().st_size <= _MAX_SOURCE_BYTES:
                return [one for specifier in Module(file).specifiers if (one := self._files.imported(file, specifier))]
        return []


def _sources_in(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _NOT_SOURCE_FOLDERS)
        for name in sorted(names):
            if name.endswith(SCRIPTS) and not _NOT_SOURCE_FILES.search(name):
                yield Path(folder, name).resolve()
