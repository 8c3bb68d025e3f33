"""What `verify --watch` prints."""

from collections.abc import Sequence

from crosshost.cli.common import show
from crosshost.errors import CrosshostError
from crosshost.findings import Report
from crosshost.report.finding import safe
from crosshost.report.terminal import report_text
from crosshost.report.verdict import explaining_text, verdict_text
from crosshost.words import listed, shortened


class WatchDisplay:
    def changed(self, names: Sequence[str]) -> None:
        show(safe(f"\n--- {shortened(listed(names), 200)} changed\n", "bold"))

    def differs(self, verdict: Report) -> None:
        show(verdict_text(verdict))

    def explaining(self, seconds: float) -> None:
        show(explaining_text(seconds))

    def result(self, result: Report | CrosshostError) -> None:
        if isinstance(result, Report):
            show(report_text(result).append("\n"))
        else:
            show(safe(f"error: {result}".replace("\n", "\n  ") + "\n", "red"))

    def waiting(self, failing: Sequence[str]) -> None:
        verdict = f"Not passing: {listed(failing)}." if failing else "All suites pass."
        show(safe(f"{verdict} Watching for changes; Ctrl-C ends it.", "red" if failing else "green"))
