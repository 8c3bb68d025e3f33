"""Where a command's reports go."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import typer

from crosshost.cli.common import show
from crosshost.errors import InputError
from crosshost.files import write_file
from crosshost.findings import Report

_SOURCE_SUFFIXES = (".py", ".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".toml")
_INPUT_NAMES = ("spec.json", "spec.schema.json", "cases.json", "golden.jsonl", "package.json", "tsconfig.json")


def _is_source(file: Path) -> bool:
    """Whether this is a file of the project's, which a slip on the command line must not cost."""
    with suppress(OSError):
        if not file.is_file():
            return False
        if file.suffix != ".html":
            return file.suffix in _SOURCE_SUFFIXES or file.name in _INPUT_NAMES
        text = file.read_bytes()
        return b"<" in text and b"<title>crosshost: " not in text
    return False


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        files = [file for file in (self.json, self.junit, self.html) if file]
        for file in files:
            if file.is_dir():
                raise InputError("a report can't be written there: it is a folder", file=file, hint="Name a file.")
            if _is_source(file):
                hint = "Name another file, or delete this one first."
                raise InputError("a report would replace this file, which is none", file=file, hint=hint)
        regular = [file.resolve() for file in files if file.is_file() or not file.exists()]
        if twice := next((file for file in regular if regular.count(file) > 1), None):
            raise InputError("two reports would go to this one file", file=twice, hint="Give each a file of its own.")

    def clear(self) -> None:
        """Removes the reports of an earlier run, lest one be taken for this run's if it fails."""
        for file in (self.json, self.junit, self.html):
            with suppress(OSError):
                if file and file.is_file() and not file.is_symlink():
                    file.unlink()

    def write(self, report: Report) -> None:
        if self.json:
            from crosshost.report.json_report import render_json

            write_file(self.json, render_json(report))
        if self.junit:
            from crosshost.report.junit import render_junit

            write_file(self.junit, render_junit(report))
        if self.html:
            from crosshost.report.html_report import render_html

            write_file(self.html, render_html(report))

    def finish(self, report: Report) -> NoReturn:
        from crosshost.report.terminal import report_text

        try:
            self.write(report)
        finally:
            show(report_text(report))
        raise typer.Exit(report.exit)
