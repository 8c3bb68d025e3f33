"""A suite's cases beside its golden file, and whether the file is still of these cases."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice

from crosshost.findings import Finding
from crosshost.golden import Entry, Header, Reader
from crosshost.suite.case import Case
from crosshost.suite.field_rules import generate_of
from crosshost.suite.inputs import secrets_in
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.stored import dump
from crosshost.words import listed, shortened

REGENERATE = "Draw the generated cases anew: crosshost record --regenerate"


def same_inputs(left: Case, right: Case) -> bool:
    # As text, since 1 == 1.0 == True and key order counts.
    return dump([left.spec, left.commands]) == dump([right.spec, right.commands])


class Fixtures:
    """A suite's cases, each with its golden entry where that is still of the same case."""

    def __init__(self, suite: Suite, files: ExitStack):
        self.suite = suite
        written = suite.inputs.written
        _ = suite.inputs.spec
        # With nothing to record, a missing golden file is no mistake: the suite is just empty.
        empty = not written and not suite.generate and not suite.golden_file.exists()
        self.reader = None if empty else files.enter_context(Reader(suite.golden_file))
        self.header = self.reader.header if self.reader else Header(0, None)
        entries = list(islice(self.reader or (), self.header.written))
        recorded = {entry.case.name: entry for entry in entries}
        self.written: list[Case | Entry] = [
            entry if (entry := recorded.get(case.name)) and same_inputs(entry.case, case) else case for case in written
        ]
        # `record` leaves these out of the golden file, so they are compared with the running reference alone.
        self.with_secrets = {
            case.name: found for case in self.written if isinstance(case, Case) and (found := secrets_in(case))
        }
        self.stale = list(self._staleness(entries))

    def generated(self) -> Iterator[Entry]:
        """Reads on from the reader's position."""
        for entry in self.reader or ():
            if entry.case.spec != {}:
                self.suite.inputs.check_patch(entry.case, REGENERATE)
            yield entry

    def _staleness(self, entries: Sequence[Entry]) -> Iterator[Finding]:
        recorded = {entry.case.name for entry in entries}
        unmatched = [
            case.name for case in self.written if isinstance(case, Case) and case.name not in self.with_secrets
        ]
        current = {case.name for case in self.suite.inputs.written}
        for verb, names in (
            ("added to", [name for name in unmatched if name not in recorded]),
            ("changed in", [name for name in unmatched if name in recorded]),
            ("removed from", [entry.case.name for entry in entries if entry.case.name not in current]),
        ):
            if names:
                which = shortened(listed(f'"{name}"' for name in names), 200)
                yield stale(self.suite, f"cases were {verb} cases.json: {which}", names)
        if self.header.generate != generate_of(self.suite, self.header.binding):
            yield stale(self.suite, "the suite's `generate` setting changed")


def stale(suite: Suite, reason: str, names: Sequence[str] = ()) -> Finding:
    return Finding(
        suite.name,
        names[0] if names else None,
        (REFERENCE,),
        "stale",
        f"The golden file is stale: {reason}.",
        count=max(len(names), 1),
        next_step=suite.record_hint,
    )
