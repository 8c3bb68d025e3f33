"""Packages that pip or uv installed outside site-packages, as `pip install --target` does."""

import csv
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def installed_package_of(file: str) -> str | None:
    """The name under which the file's package is imported, if an installer put the file where it is."""
    path = Path(os.path.abspath(file))  # noqa: PTH100 - the folder may link to a cache, which lists nothing
    for folder in {Path(os.path.abspath(entry)) for entry in sys.path}.intersection(path.parents):  # noqa: PTH100
        if (relative := path.relative_to(folder)).as_posix() in _installed_files(folder):
            return relative.parts[0].removesuffix(".py")
    return None


@cache
def _installed_files(folder: Path) -> frozenset[str]:
    """An editable install lists none of its sources, and the user's own modules may lie beside installed ones."""
    files = set[str]()
    for record in folder.glob("*.dist-info/RECORD"):
        with suppress(OSError, csv.Error):
            rows = csv.reader(record.read_text(encoding="utf-8", errors="replace").splitlines())
            files.update(row[0].replace("\\", "/") for row in rows if row)
    return frozenset(files)
