"""Feeding hosts with batches so that none waits, and memory stays flat however many cases there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TypeVar

from crosshost.check.failure import Failure
from crosshost.check.judge import Judge, Pending
from crosshost.golden import Entry
from crosshost.suite.case import Case

T = TypeVar("T")

_MAX_CASES = 2000
_MAX_STEPS = 20_000
_WEIGHT_OF_A_FRAME, _BYTES_FOR_A_STEP = 20, 32
# Batches that each lane has in hand.
_WINDOW = 3


def batches(
    items: Iterable[T], case_of: Callable[[T], Case], *, lanes: int = 1, frames: bool = False
) -> Iterator[list[T]]:
    """With several lanes the batches start small and grow, so that even a few slow cases are spread."""
    source = iter(items)
    for number in count():
        max_cases = min(2 ** min(number // lanes, 16), _MAX_CASES) if lanes > 1 else _MAX_CASES
        batch, steps = [], 0
        for item in source:
            batch.append(item)
            steps += (len(case_of(item).commands) + 1) * (_weight_of_a_frame(item) if frames else 1)
            if len(batch) >= max_cases or steps >= _MAX_STEPS:
                break
        if not batch:
            return
        yield batch


def _weight_of_a_frame(item: object) -> int:
    """How many steps without a frame it counts for. Only the golden file can tell that frames are small."""
    if isinstance(item, Entry) and (frames := item.trace.frames):
        return min(max(map(len, frames)) // _BYTES_FOR_A_STEP + 1, _WEIGHT_OF_A_FRAME)
    return _WEIGHT_OF_A_FRAME


def _case_of(item: Case | Entry) -> Case:
    return item.case if isinstance(item, Entry) else item


class Stream:
    """Yields each batch's failures. The hosts get the first batches at once, before anyone iterates."""

    def __init__(self, judge: Judge, items: Iterable[Case | Entry], total: int | None = None):
        """An Entry is held against the golden file as well. `total` is for the progress display."""
        self._judge = judge
        self._total = total
        self._lanes = judge.session.jobs
        self._batches = enumerate(batches(items, _case_of, lanes=self._lanes, frames=bool(judge.keep)))
        self._in_flight: deque[tuple[Pending, list[Entry | None]]] = deque()
        self._fill()

    def _fill(self) -> None:
        while len(self._in_flight) < _WINDOW * self._lanes and (numbered := next(self._batches, None)):
            number, batch = numbered
            entries = [item if isinstance(item, Entry) else None for item in batch]
            pending = self._judge.submit([_case_of(item) for item in batch], number % self._lanes, recorded=entries)
            self._in_flight.append((pending, entries))

    def __iter__(self) -> Iterator[list[Failure]]:
        judge = self._judge
        while self._in_flight:
            judge.session.progress(judge.suite.name, judge.tally.cases, self._total)
            failures = judge.judge(*self._in_flight.popleft())
            self._fill()
            yield failures
