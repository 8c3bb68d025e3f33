"""Whole runs of `verify` and `record`, as both the command line and pytest ask for them."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from crosshost.check.coverage import with_empty_suites, with_unused_known
from crosshost.check.record import Recording, record
from crosshost.check.verify import Fixtures, Verification
from crosshost.conclude import conclude
from crosshost.findings import Report, Shard
from crosshost.hosts.session import Session
from crosshost.suite.model import Suite


def verify_suites(
    session: Session,
    suites: Sequence[Suite],
    chosen_hosts: Sequence[str] | None = None,
    shard: Shard | None = None,
) -> Report:
    hosts = {suite: session.project.hosts_for(suite, chosen_hosts) for suite in suites}
    session.warm_up(name for names in hosts.values() for name in names)
    with ExitStack() as files:
        under_way = [Verification.of(session, Fixtures(suite, files), hosts[suite], shard) for suite in suites]
        inspections = [verification.finish() for verification in under_way]
    report = Report.join(map(conclude, inspections))
    if shard and shard.count > 1:
        return replace(report, shard=replace(shard, fingerprint=_fingerprint(suites)))
    return replace(with_unused_known(with_empty_suites(report)), shard=shard)


def _fingerprint(suites: Sequence[Suite]) -> str:
    digest = hashlib.sha256()
    for suite in suites:
        if suite.golden_file.exists():
            with suite.golden_file.open("rb") as lines:
                for line in lines:
                    digest.update(line.rstrip())
    return digest.hexdigest()[:16]


def record_suite(
    session: Session, suite: Suite, *, check: bool = False, regenerate: bool = False
) -> tuple[Recording, Report]:
    """The report holds what kept the suite from being recorded, or from proving anything."""
    recording = record(session, suite, check=check, regenerate=regenerate)
    return recording, with_empty_suites(conclude(recording.inspection))
