"""Finding the step at which a field that no frame shows first went wrong.

It is a bisection in which each run looks at many steps, evenly spread, and only at the first calls of each.
The field is always right after step `low`, and wrong after step `high`.

For example, a field that is wrong from step 1,200 on, in a case that fails at step 3,000, is found in two runs: one
looks at every 47th step, and the next at the 46 between the last right one and the first wrong one.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from crosshost.suite.case import Case
from crosshost.suite.statement import Focus
from crosshost.triage.locate.tracer import Scope, Tracer

# A run looks at this many steps.
_STEPS_IN_A_RUN = 64
# The first call of a step may be one of glue, or may build an argument, so a few are looked at.
_CALLS_IN_A_STEP = 3


def first_wrong_step(tracer: Tracer, case: Case, step: int, keys: Collection[Hashable]) -> tuple[int, Hashable] | None:
    """Of the fields that are wrong when this step begins: the one that has been so longest, and since which step."""
    low, high, key = -1, step, None
    while high - low > 1:
        steps = range(low + 1, high, -(-(high - low - 1) // _STEPS_IN_A_RUN))
        wrong = _wrong_after(tracer, case, steps)
        # A step in which no paired call ran tells nothing.
        if not wrong:
            break
        last_right = {one: max((at for at in wrong if one not in wrong[at]), default=low) for one in keys}
        key = min(keys, key=lambda one: (last_right[one], str(one)))
        low, keys = last_right[key], [key]
        high = min((at for at in wrong if at > low), default=high)
        if steps.step == 1:
            break
    return (high, key) if high < step else None


def _wrong_after(tracer: Tracer, case: Case, steps: Sequence[int]) -> dict[int, set[Hashable]]:
    focus = Focus("calls", list(steps), most_calls=_CALLS_IN_A_STEP)
    noted = tracer.calls(case, Scope(focus, focus))
    pairs = tracer.paired(noted) if noted else {}
    wrong: dict[int, set[Hashable]] = defaultdict(set)
    for call, pair in pairs.items():
        if pair.is_whole and call.parent not in pairs:
            wrong[call.step].update(pair.outputs)
    return wrong
