"""How long a long case may be shrunk. One that gets shorter may go on, and one that doesn't is soon given up.

The invariant is that it never takes more than its share of the time that is left. For example, with 60 seconds left
and one long case, that has 30 seconds in all, and is given up after 3 in which it has not lost a tenth of its steps.
"""

import time
from collections.abc import Callable

# Of the time that is left, a suite's long cases together take at most this part. Other suites may be waiting.
_SHARE = 1 / 2
# Of its share, a case may spend this part without getting markedly shorter.
_PATIENCE = 1 / 10
# The first tries may have to wait for a host to start, so a case gets at least this many seconds.
_LEAST_PATIENCE = 1
# Markedly shorter is down to this part of its length.
_MARKEDLY = 0.9
# A try that fails as hoped runs about this often: it is also checked against commands(), and against the explanation.
_RUNS_OF_A_SUCCESS = 3
# The time of a shorter try is mostly the trip to the hosts, and says little about the time of a step.
_TELLING_STEPS = 100


class Pace:
    def __init__(self, deadline: float, cases: int, length: int, clock: Callable[[], float] = time.monotonic):
        """For the first of this many long `cases`, which has this `length`."""
        self._clock = clock
        share = (deadline - clock()) * _SHARE / cases
        self._end, self._patience = clock() + share, max(share * _PATIENCE, _LEAST_PATIENCE)
        self._length, self._gained_at = length, clock()
        self._seconds_for_a_step: list[float] = []

    def note_try(self, steps: int, seconds: float) -> None:
        if steps >= _TELLING_STEPS:
            self._seconds_for_a_step.append(seconds / steps)

    def note_length(self, length: int) -> None:
        if length <= self._length * _MARKEDLY:
            self.renew()
            self._length = length

    def renew(self) -> None:
        self._gained_at = self._clock()

    def allows(self, steps: int) -> bool:
        """Whether a try of this many steps may start."""
        now, seconds = self._clock(), steps * min(self._seconds_for_a_step, default=0)
        return now < self._gained_at + self._patience and now + seconds * _RUNS_OF_A_SUCCESS < self._end
