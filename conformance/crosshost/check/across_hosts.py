"""Hosts that fail alike on one case are one failure."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from crosshost.check.failure import Failure
from crosshost.suite.model import REFERENCE


def join_hosts(failures: Iterable[Failure], order: Sequence[str]) -> list[Failure]:
    """`order` is that in which hosts are named."""
    alike: dict[Hashable, list[Failure]] = {}
    for failure in failures:
        alike.setdefault((id(failure.case), _outcome(failure)), []).append(failure)
    return [_joined(members, order) for members in alike.values()]


def _outcome(failure: Failure) -> Hashable:
    if failure.kind == "flaky":
        return failure.kind, failure.hosts == (REFERENCE,)
    error = failure.mismatch.actual_error
    differences = failure.clues.path, failure.mismatch.differences
    return failure.kind, failure.step, differences, error and error.classes[0], failure.known, failure.convention


def _joined(members: Sequence[Failure], order: Sequence[str]) -> Failure:
    hosts = tuple(name for name in order if any(name in member.hosts for member in members))
    message = members[0].message
    if any(member.message != message for member in members):
        message = "\n".join(f"{member.hosts[0]}: {member.message}" for member in members)
    return replace(members[0], hosts=hosts, message=message)
