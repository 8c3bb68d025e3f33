"""One small case for each set of failures. A few of them are shrunk quickly, and the best of those thoroughly."""

from collections.abc import Callable, Hashable, Sequence
from itertools import islice
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.triage.buckets import signature
from crosshost.triage.shrink.passes import LONG, ending_there, size
from crosshost.triage.shrink.runner import ShrinkRunner
from crosshost.triage.symptoms import direction, last_command, unusual_inputs

# Nobody reads further than this many findings of one suite.
_MAX_GOALS = 25
# A search shrinks this many failures of a set, since a shrinker may get stuck on one.
_STARTS = 3


class Goal(NamedTuple):
    failures: Sequence[Failure]
    # For each failure, whether it may stand for these.
    covers: Callable[[Sequence[Failure]], list[bool]]
    # Whether a smaller case must also keep the look of the one that it came from, since `covers` alone is too lax.
    keeps_look: bool


def smallest(runner: ShrinkRunner, goals: Sequence[Goal], *, thorough: bool) -> list[Failure | None]:
    """The smallest failure for each goal. None for a goal that didn't get its turn."""
    chosen = goals[:_MAX_GOALS] if goals and not runner.is_late() else []
    starts = [(goal, runner.alone(one)) for goal in chosen for one in _starts(goal, _STARTS if thorough else 1)]
    results = runner.shrink([(failure, _test(runner, goal, failure)) for goal, failure in starts], thorough=False)
    best = [
        min((one for (owner, _), one in zip(starts, results, strict=True) if owner is goal), key=_rank)
        for goal in chosen
    ]
    if thorough:
        work = [(one, _test(runner, goal, one)) for goal, one in zip(chosen, best, strict=True)]
        best = runner.shrink(work, thorough=True)
    found = [
        one if runner.recurs(one) else ending_there(goal.failures[0]) for goal, one in zip(chosen, best, strict=True)
    ]
    return [*found, *(None for _ in goals[len(found) :])]


def _starts(goal: Goal, count: int) -> list[Failure]:
    """The earliest to fail, of as many looks as there are."""
    first = goal.failures[0]
    if first.kind == "timeout":
        return [first]  # the only one that was given all its time
    by_step = sorted(goal.failures, key=lambda failure: (failure.step or 0, failure.case.spec != {}))
    by_step = [failure for failure in by_step if failure.kind == first.kind]
    looks = {(signature(failure), direction(failure)): failure for failure in reversed(by_step)}
    plainest = min(by_step, key=lambda failure: "padded" in unusual_inputs(failure))
    ordered = [plainest, *sorted(looks.values(), key=lambda failure: failure.step or 0), by_step[-1]]
    distinct = {id(failure): failure for failure in ordered}.values()
    # One that has a second fault too would use up its tries on cases that the goal refuses.
    start, *others = list(islice((one for one in distinct if goal.keeps_look or goal.covers([one])[0]), count)) or [
        first
    ]
    # A further start is only a second chance, which a long case is too costly for.
    return [start, *(one for one in others if (one.step or 0) <= LONG)]


def _test(runner: ShrinkRunner, goal: Goal, original: Failure) -> Callable[[Failure], bool]:
    def look(failure: Failure) -> Hashable:
        return signature(failure), direction(failure)

    def verb(failure: Failure) -> Hashable:
        return runner.vocabulary.verb(last_command(failure))

    verbs = set(map(verb, (original, *goal.failures)))

    def looks_alike(failure: Failure) -> bool:
        is_plain = unusual_inputs(failure) <= unusual_inputs(original)
        return look(failure) == look(original) and verb(failure) in verbs and is_plain

    def accepts(failure: Failure) -> bool:
        if (failure.kind, failure.known) != (original.kind, original.known):
            return False
        if goal.keeps_look and not looks_alike(failure):
            return False
        return bool(original.known) or goal.covers([failure])[0]

    return accepts


def _rank(failure: Failure) -> tuple[object, ...]:
    """Of two cases that are equally long, the one that differs at fewer paths shows the fault more plainly.

    So does a visible character, against a space at a text's end.
    """
    is_padded = "padded" in unusual_inputs(failure)
    return len(failure.case.commands), len(failure.mismatch.differences), is_padded, size(failure.case)
