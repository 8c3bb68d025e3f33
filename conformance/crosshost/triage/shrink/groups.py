"""One small case for each group. A few of its failures are shrunk quickly, and the best of them thoroughly."""

from collections.abc import Callable, Hashable, Sequence
from itertools import islice

from crosshost.check.failure import Failure
from crosshost.triage.buckets import Group
from crosshost.triage.same_fault import signature
from crosshost.triage.shrink.passes import ending_there, size
from crosshost.triage.shrink.runner import ShrinkRunner
from crosshost.triage.symptoms import direction, last_command, unusual_inputs

_MAX_GROUPS = 25
_SAMPLES = 3


def shrink_groups(runner: ShrinkRunner, groups: Sequence[Group], *, thorough: bool) -> None:
    """Sets each group's `shrunk`."""
    chosen = [group for group in groups if group.first.kind in ("divergence", "crash", "timeout")]
    chosen = sorted(chosen, key=lambda group: bool(group.first.known))[:_MAX_GROUPS]
    samples = [
        (group, runner.alone(failure)) for group in chosen for failure in _samples(group, _SAMPLES if thorough else 1)
    ]
    results = runner.shrink(
        [(failure, _same_fault(runner, group, failure)) for group, failure in samples], thorough=False
    )
    best = [
        min((one for (owner, _), one in zip(samples, results, strict=True) if owner is group), key=_rank)
        for group in chosen
    ]
    if thorough:
        best = runner.shrink(
            [(one, _same_fault(runner, group, one)) for group, one in zip(chosen, best, strict=True)], thorough=True
        )
    for group, failure in zip(chosen, best, strict=True):
        group.shrunk = failure if runner.recurs(failure) else ending_there(group.first)


def _samples(group: Group, count: int) -> list[Failure]:
    """The earliest to fail, of as many looks as there are."""
    if group.first.kind == "timeout":
        return [group.first]  # the only one that was given all its time
    by_step = sorted(group.failures, key=lambda failure: (failure.step or 0, failure.case.spec != {}))
    by_step = [failure for failure in by_step if failure.kind == group.first.kind]
    looks = {(signature(failure), direction(failure)): failure for failure in reversed(by_step)}
    plainest = min(by_step, key=lambda failure: "padded" in unusual_inputs(failure))
    ordered = [plainest, *sorted(looks.values(), key=lambda failure: failure.step or 0), by_step[-1]]
    distinct = {id(failure): failure for failure in ordered}.values()
    # One that has a second fault too would use up its tries on cases that the patch doesn't mend.
    return list(islice(filter(group.is_mended, distinct), count)) or [group.first]


def _same_fault(runner: ShrinkRunner, group: Group, original: Failure) -> Callable[[Failure], bool]:
    """With a patch, that is any failure that it mends. Without, the failure must keep its look and its cause."""

    def look(failure: Failure) -> Hashable:
        return signature(failure), runner.vocabulary.verb(last_command(failure)), direction(failure)

    def accepts(failure: Failure) -> bool:
        if group.is_mended:
            return (failure.kind, failure.known) == (original.kind, original.known) and group.is_mended(failure)
        is_alike = look(failure) == look(original) and unusual_inputs(failure) <= unusual_inputs(original)
        return is_alike and (not group.admits or bool(original.known) or group.admits(failure))

    return accepts


def _rank(failure: Failure) -> tuple[object, ...]:
    """Of two cases that are equally long, the one that differs at fewer paths shows the fault more plainly.

    So does a visible character, against a space at a text's end.
    """
    is_padded = "padded" in unusual_inputs(failure)
    return len(failure.case.commands), len(failure.mismatch.differences), is_padded, size(failure.case)
