"""The hosts of one pytest process: started once, shared by all its items."""

from collections.abc import Callable
from pathlib import Path

import pytest

from crosshost.commands.broken_members import BrokenMembers
from crosshost.commands.explaining import explained
from crosshost.commands.record import record_suite
from crosshost.errors import CrosshostError
from crosshost.findings import Report
from crosshost.hosts.session import Session
from crosshost.report.recording import recording_text
from crosshost.suite.config import load_project
from crosshost.suite.model import Project
from crosshost.triage.pipeline import Triage
from crosshost.words import inert, visible


class Sessions:
    def __init__(self, explain: float | None) -> None:
        self._session: Session | None = None
        self._explain = explain
        self._seconds_explained = 0.0

    def of(self, project: Project) -> Session:
        """Only one project's hosts run at a time."""
        if self._session is None or self._session.project is not project or self._session.is_closed:
            self.close()
            self._session = Session(project)
            # Only `explained` gives it time for that.
            self._session.seconds_to_explain = 0
        return self._session

    def explained(self, triage: Triage, verdict: Report, reason_to_stop: Callable[[], str | None]) -> Report:
        """All items share one allowance of time, whichever session they ran in."""
        session = triage.judge.session
        allowed = session.project.explain if self._explain is None else self._explain
        left = session.seconds_to_explain = max(allowed - self._seconds_explained, 0)
        report = explained(triage, verdict, reason_to_stop)
        self._seconds_explained += left - session.seconds_to_explain
        session.seconds_to_explain = 0
        return report

    def record(self, file: Path, config: pytest.Config) -> None:
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        try:
            project = load_project(file)
            # A member that can't be loaded fails its own items later.
            broken = BrokenMembers(project.select(None))
            self.of(project).expect(dict.fromkeys(broken.sound, ()))
            for suite in broken.sound:
                with broken.set_aside(suite):
                    recording, report = record_suite(self.of(project), suite)
                if suite.name in broken.errors:
                    continue
                if terminal:
                    terminal.write_line(inert(recording_text(recording, report).plain))
                if recording.refused:
                    pytest.exit(f"crosshost could not record {suite.name}", pytest.ExitCode.TESTS_FAILED)
        except CrosshostError as error:
            raise pytest.UsageError(visible(str(error))) from None
        finally:
            self.close()

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None
