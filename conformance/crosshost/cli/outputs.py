"""Where a command's reports go."""

import json
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import typer

from crosshost.cli.common import show
from crosshost.errors import CrosshostError, InputError
from crosshost.files import is_stream, require_replaceable, write_file, writing
from crosshost.findings import Report
from crosshost.secrets import hidden_within
from crosshost.suite.config import find_project
from crosshost.suite.model import Project, Suite
from crosshost.words import inert, under_github_actions

_SIGNS_OF_A_REPORT = (b'<testsuites name="crosshost"', b"<title>crosshost: ")


def _is_report(text: bytes) -> bool:
    if any(sign in text[:2000] for sign in _SIGNS_OF_A_REPORT) and text.startswith(b"<"):
        return True
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(fields, dict) and fields.keys() >= {"format", "status", "suites", "findings", "gaps"}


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
            require_replaceable(file, "report", _is_report)
        regular = [file.resolve() for file in files if not is_stream(file)]
        if twice := next((file for file in regular if regular.count(file) > 1), None):
            raise InputError("two reports would go to this one file", file=twice, hint="Give each a file of its own.")

    def begin(self, suites: Sequence[str] | None, hosts: Sequence[str] | None = None) -> tuple[Project, list[Suite]]:
        """Finds the project and checks the names against it. Only a mistake in those leaves earlier reports be."""
        try:
            project = find_project()
            project.select(None)
        except InputError:
            self.clear()
            raise
        chosen = project.select(suites)
        for suite in chosen if hosts else ():
            project.hosts_for(suite, hosts)
        self.clear()
        return project, chosen

    def clear(self, keep: Collection[Path] = ()) -> None:
        """Removes the reports of an earlier run, so that none is taken for this run's if it fails."""
        for file in (self.json, self.junit, self.html):
            with suppress(OSError):
                if file and not is_stream(file) and file.resolve() not in keep:
                    file.resolve().unlink()

    def write(self, report: Report) -> None:
        report = hidden_within(report)
        if self.json:
            from crosshost.report.json_report import render_json

            _write(self.json, render_json(report))
        if self.junit:
            from crosshost.report.junit import render_junit

            _write(self.junit, render_junit(report))
        if self.html:
            from crosshost.report.html_report import render_html

            _write(self.html, render_html(report))

    def finish(self, report: Report) -> NoReturn:
        from crosshost.report.terminal import report_text

        try:
            self.write(report)
        finally:
            show(report_text(report))
        if under_github_actions():
            _tell_github(report)
        raise typer.Exit(report.exit)


def _write(file: Path, text: str) -> None:
    write_file(file, inert(text) if is_stream(file) else text, screened=True)


def _tell_github(report: Report) -> None:
    from crosshost.report.github import annotations, job_summary

    project = None
    # `merge` needs no project.
    with suppress(InputError):
        project = find_project()
    for line in annotations(report, project):
        print(line)
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with writing(Path(name)), Path(name).open("a", encoding="utf-8") as summary:
                summary.write(job_summary(report))
        except CrosshostError as error:
            # The verdict stands without it.
            print(inert(f"warning: {error}"), file=sys.stderr)
