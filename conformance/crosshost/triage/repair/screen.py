"""Sorts out the edits that can't mend a long case, at a cost that follows the step that went wrong and not the case.

An edit is first switched on from that step only, at a checkpoint of the port's state (js/core/checkpoint.ts). One that
doesn't give the reference's last frame may have to act earlier, so it is then run from the start, with no frame but the
last, while a budget of steps lasts. A screen only withholds edits: those that pass run whole cases like any other.

For example, of 250 edits for a game that goes wrong at step 2,000, two pass. They took 500 steps in place of 500,000.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from crosshost.hosts.host import Shortcut
from crosshost.mutation.switched_reference import LONG_CASE
from crosshost.suite.model import Suite
from crosshost.triage.mending import Mending
from crosshost.triage.repair.edit import Edit

# The steps that one search may run for screening. A step with no frame takes microseconds.
_STEPS = 1_000_000
# However long the case is, the budget lets this many edits run it.
_FEWEST_REPLAYS = 100
# And for edits that have failed from a checkpoint, few of which mend anything.
_STEPS_FOR_SECOND_TRIES = 100_000
# Sending the case and putting its state back cost a trial from a checkpoint about as much as this many steps.
_STEPS_FOR_A_TRIAL = 1500
# No edit has this number, so the port is as it was.
_NO_EDIT = -1


class Screen:
    def __init__(self, mending: Mending, wrong_step: int | None):
        """`mending` is of one failure. Its state first went wrong at `wrong_step`, if that is known."""
        self._mending = mending
        self._length = mending.longest
        self._lead = max(min(wrong_step or self._length, self._length) - 1, 0)
        self._steps, self._steps_for_second_tries = max(_STEPS, _FEWEST_REPLAYS * self._length), _STEPS_FOR_SECOND_TRIES
        self.screened: set[Edit] = set()

    @cached_property
    def is_needed(self) -> bool:
        """Taking frames may change a port's state, as through a getter. Such a port can't be screened."""
        return self._length > LONG_CASE and self._mending.fails_as_before(Shortcut())

    def passing(
        self, ports: Iterable[tuple[Edit, Suite]], is_wanted: Callable[[Edit], bool]
    ) -> Iterator[tuple[Edit, Suite]]:
        """Those that may mend the failure, and are still wanted at their turn. Those that act earlier come last."""
        wanted = ((edit, port) for edit, port in ports if is_wanted(edit))
        if not self.is_needed:
            yield from wanted
            return
        from_checkpoint, from_start = Shortcut(resume_after=self._lead), Shortcut()
        # A checkpoint's canary runs the steps after it a second time, so an early one saves nothing.
        can_resume = None if self._lead > self._length / 2 else False
        for_later = {}
        for edit, port in wanted:
            self.screened.add(edit)
            if can_resume is None and port.trial_edit:
                can_resume = self._mending.fails_as_before(from_checkpoint, port.variant(trial_edit=_NO_EDIT))
            resumes = can_resume and bool(port.trial_edit)
            self._steps -= 2 * (self._length - self._lead) + _STEPS_FOR_A_TRIAL if resumes else self._length
            if self._steps < 0:
                return
            if self._mending.mends_the_last_step(from_checkpoint if resumes else from_start, port):
                yield edit, port
            elif resumes:
                for_later[edit] = port
        for edit, port in (pair for pair in for_later.items() if is_wanted(pair[0])):
            self._steps_for_second_tries -= self._length
            if self._steps_for_second_tries < 0:
                return
            if self._mending.mends_the_last_step(from_start, port):
                yield edit, port
