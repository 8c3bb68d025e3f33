"""Settings and files that had no effect on a run, where their owner probably expects one."""

from collections.abc import Iterator
from difflib import get_close_matches

from crosshost.check.judge import Judge
from crosshost.errors import short_path
from crosshost.suite.model import BROWSERS


def oversights(judge: Judge) -> Iterator[str]:
    """For a judge that has seen all of its suite's cases."""
    suite = judge.suite
    if suite.page and set(judge.hosts).isdisjoint(BROWSERS):
        yield "the page was not played, since no host is a browser"
    if len(judge.tally.digests) == 1 and judge.tally.stepped:
        yield "every frame is the same, which proves little; return what the logic changes, or show it in the snapshot"
    raised = {name for classes in judge.tally.errors for name in classes}
    for name in suite.errors:
        if name not in raised:
            yield f"no step raised {name}, which `errors` lists; check its spelling, or add a case"
    known = {file.name: file for file in (suite.inputs.spec_file, suite.inputs.schema_file, suite.inputs.cases_file)}
    absent = [name for name, file in known.items() if not file.exists()]
    for file in sorted(suite.folder.glob("*")):
        if file.name not in known and (meant := get_close_matches(file.name.lower(), absent, 1, 0.8)):
            yield f"{short_path(file)} is not read; did you mean {meant[0]}?"
