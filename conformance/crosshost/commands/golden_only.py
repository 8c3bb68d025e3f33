"""`verify --golden-only`: every host against the golden files, while the reference doesn't run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import Any

from crosshost.check.fingerprint import Fingerprint
from crosshost.check.fixtures import Fixtures
from crosshost.check.frames import EDITED
from crosshost.check.recorded_judge import RecordedJudge
from crosshost.commands.progress import in_turn
from crosshost.commands.verdicts import Observer, Verdicts
from crosshost.commands.verify import Verification, concluded
from crosshost.errors import InputError
from crosshost.findings import Finding, Gap, Report, Shard
from crosshost.golden import Entry, builtin_bases
from crosshost.hosts.recorded import RecordedCase, RecordedSession
from crosshost.suite.interface import Interface, Operation
from crosshost.suite.model import REFERENCE, Suite
from crosshost.triage.pipeline import Triage
from crosshost.values.calls import called_name
from crosshost.values.trace import Raised
from crosshost.words import counted, listed

_WHOLE_RUN = "Run crosshost verify without --golden-only."


def verify_golden_only(
    session: RecordedSession,
    suites: Sequence[Suite],
    chosen_hosts: Sequence[str] | None = None,
    shard: Shard | None = None,
    observer: Observer | None = None,
) -> Report:
    hosts = {suite: session.project.hosts_for(suite, chosen_hosts) for suite in suites}
    fingerprint = Fingerprint(session, hosts) if shard and shard.count > 1 else None
    session.warm_up(hosts)
    verdicts = Verdicts(session, suites, observer)
    with verdicts.checking(), ExitStack() as files:
        runs: dict[str, _Run] = {}
        for suite in suites:
            with verdicts.broken.set_aside(suite):
                runs[suite.name] = _Run(session, Fixtures(suite, files), hosts[suite], shard)
        for suite in in_turn(session, verdicts.broken.sound):
            with verdicts.broken.set_aside(suite):
                verdicts.add(runs[suite.name].finish())

    def conclude(parts: Sequence[Report]) -> Report:
        reports = [runs[part.suites[0].name].without_reference(part) for part in parts]
        return concluded(session, suites, reports, shard, fingerprint)

    return conclude(verdicts.reports(conclude, joined=False))


class _Run:
    def __init__(self, session: RecordedSession, fixtures: Fixtures, hosts: Sequence[str], shard: Shard | None):
        self._session, self._fixtures, self._suite = session, fixtures, fixtures.suite
        self._binding = fixtures.header.binding or {"kind": "machine", "calls": {}}
        # The header has only the port's names. The cases pair them with Python's.
        self._python_names: dict[str, str] = {}
        session.learn(self._suite, self._interface())
        self._judge = RecordedJudge(session, self._suite, hosts)
        cases = (case for number, case in enumerate(self._cases()) if not shard or shard.has(number))
        total = fixtures.header.cases // (shard.count if shard else 1)
        self._verification = Verification(session, self._suite, hosts, cases, total, self._judge)

    def _interface(self) -> Interface:
        kind, names = self._binding["kind"], self._python_names
        if kind == "function":
            names = dict.fromkeys(self._binding["calls"], re.split("[.:]", self._suite.reference)[-1])
        calls = {} if kind == "machine" else self._binding["calls"]
        operations = tuple(
            Operation(names.get(name, name), name, never_returns="neverReturns" in calls[name]) for name in calls
        )
        return Interface(
            kind in ("module", "function"), False, operations=operations, binding=self._fixtures.header.binding
        )

    def _cases(self) -> Iterator[RecordedCase]:
        """A written case that was never recorded is left out, and is a finding or a gap already."""
        fixtures, names = self._fixtures, self._python_names
        has_names, bases = self._binding["kind"] in ("module", "class"), fixtures.header.bases
        for entry in chain((item for item in fixtures.written if isinstance(item, Entry)), fixtures.generated()):
            case, raised = entry.case, entry.trace.raised
            if entry.edited_step() is not None:
                hint = f'Look at case "{case.name}". Restore the file from version control, or run: crosshost record'
                raise InputError(EDITED, file=self._suite.golden_file, hint=hint)
            tables: list[dict[Any, Raised]] = [raised, *entry.trace.getter_errors.values()]
            for errors in tables:
                for key, error in errors.items():
                    name = error.classes[0]
                    errors[key] = Raised((name, *bases.get(name, builtin_bases(name))))
            if has_names and len(names) < len(self._binding["calls"]):
                pairs = zip((entry.port or case).commands, case.commands, strict=True)
                names |= {theirs["call"]: ours["call"] for theirs, ours in pairs if called_name(theirs)}
            yield RecordedCase(case.name, case.commands, case.spec, entry=entry)

    def finish(self) -> Triage:
        suite, judge = self._suite, self._judge
        triage = self._verification.finish(Triage(judge, has_reference=False))
        judge.interface = self._interface()
        triage.findings += self._fixtures.stale
        for reason, count in judge.unjudged.items():
            message = f"{counted(count, 'case')} can't be judged, since {reason}. {_WHOLE_RUN}"
            triage.gaps.append(Gap(suite.name, None, message))
        for name, variables in self._fixtures.with_secrets.items():
            message = (
                f'case "{name}" is not recorded, since it holds the value of {listed(sorted(variables))}. {_WHOLE_RUN}'
            )
            triage.gaps.append(Gap(suite.name, None, message))
        if suite.min_coverage:
            triage.notes.append("`min-coverage` was not checked, since the reference didn't run")
        return triage

    def without_reference(self, report: Report) -> Report:
        (summary,) = report.suites
        summary = replace(
            summary,
            hosts=tuple(host for host in summary.hosts if host.name != REFERENCE),
            # A case that went unjudged may well show a known difference.
            known=tuple(replace(known, watched=known.watched and not self._judge.unjudged) for known in summary.known),
        )
        return replace(report, suites=(summary,), findings=tuple(map(_of_golden_file, report.findings)))


def _of_golden_file(finding: Finding) -> Finding:
    if finding.kind != "divergence":
        return finding
    lack = "For its cause" if finding.differences else "The golden file has only this case's digests. For the values"
    return replace(
        finding,
        message=finding.message.replace("the reference", "the golden file"),
        next_step=finding.next_step or f"{lack}, run crosshost verify without --golden-only.",
    )
