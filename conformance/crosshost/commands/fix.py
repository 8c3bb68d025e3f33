"""`fix`: applies confirmed patches to the port, one at a time. Nothing else ever edits a port."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crosshost.commands.verify import verify_suites
from crosshost.files import replacing
from crosshost.findings import Finding, Report
from crosshost.hosts.session import Session
from crosshost.secrets import variables_in
from crosshost.suite.model import Project, Suite
from crosshost.triage.repair.edit import patched_file

_MAX_PATCHES = 50


class Fixing:
    def __init__(self, project: Project, suites: Sequence[Suite], hosts: Sequence[str] | None):
        self._project, self._suites, self._hosts = project, suites, hosts
        self.report = self._verify()

    def _verify(self) -> Report:
        with Session(self._project) as session:
            return verify_suites(session, self._suites, self._hosts)

    def patches(self) -> list[tuple[Finding, str]]:
        """Not those that hold a secret: a patch may copy a value from the reference into the port."""
        patches = [(one, one.blame.patch) for one in self.report.findings if one.blame and one.blame.patch]
        return [(finding, patch) for finding, patch in patches if not variables_in(patch)]

    def apply(self) -> Iterator[tuple[Finding, str, bool]]:
        """Yields each patch with whether it stays. One after which the run is no better is taken back."""
        tried: set[str] = set()
        while len(tried) < _MAX_PATCHES and (
            found := next((pair for pair in self.patches() if pair[1] not in tried), None)
        ):
            finding, patch = found
            tried.add(patch)
            file, before, after = patched_file(self._project.root, patch)
            _write(file, after)
            stays = False
            try:
                report = self._verify()
                stays = _is_better(report, self.report, finding)
            finally:
                if not stays and file.read_bytes() == after:
                    _write(file, before)
            self.report = report if stays else self.report
            yield finding, patch, stays


def _write(file: Path, data: bytes) -> None:
    with replacing(file) as stream:
        stream.write(data)


def _is_better(after: Report, before: Report, mended: Finding) -> bool:
    """The finding's step must now agree, no case may fail that didn't, and nothing may go unchecked that didn't."""
    recurs = any(
        (one.suite, one.case, one.step, one.paths) == (mended.suite, mended.case, mended.step, mended.paths)
        for one in after.findings
    )
    listed_in_full = all(len(one.cases) >= one.count for one in before.findings)
    is_new = listed_in_full and not _failing(after) <= _failing(before)
    return not recurs and not is_new and all(gap in before.gaps for gap in after.gaps if gap.host)


def _failing(report: Report) -> set[str]:
    def qualified(finding: Finding, name: str) -> str:
        return name if name.startswith(tuple(f"{suite}: " for suite in finding.also_in)) else f"{finding.suite}: {name}"

    return {qualified(finding, name) for finding in report.findings for name in finding.cases}
