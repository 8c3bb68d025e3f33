"""Which steps of a case `trace` shows: all of a short case, and of a long one those around what went wrong."""

import re
from collections.abc import Sequence

from crosshost.check.failure import Failure
from crosshost.errors import InputError
from crosshost.limits import MAX_COMMANDS

# A case of up to this many steps is shown whole.
_SHOWN_WHOLE = 60
# The cause of a difference comes before it, so more steps are shown there.
_BEFORE = 5
_AFTER = 2
# A known difference may show at every step, so only the first few get their steps shown.
_SHOWN_KNOWN = 3


def asked_steps(text: str) -> range:
    """From the value of --steps."""
    if text == "all":
        return range(MAX_COMMANDS + 1)
    found = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", text.replace(",", ""))
    if not found or not (steps := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise InputError(f'--steps can\'t be "{text}"', hint="Give a step, a range such as 100-120, or all.")
    return steps


def shown_steps(last: int, failures: Sequence[Failure], asked: range | None) -> list[int]:
    """`last` is the last step that any host reached. Where nothing went wrong, a long case shows its end."""
    if asked:
        if asked.start > last:
            raise InputError(f"the case ends at step {last}", hint=f"Give --steps within 0-{last}.")
        return list(asked[: last + 1 - asked.start])
    if last <= _SHOWN_WHOLE:
        return list(range(last + 1))
    known = [failure for failure in failures if failure.known][:_SHOWN_KNOWN]
    marks = [failure.step or 0 for failure in failures if not failure.known] + [failure.step or 0 for failure in known]
    around = (range(max(mark - _BEFORE, 0), min(mark + _AFTER, last) + 1) for mark in marks or [last])
    return sorted({0}.union(*around))
