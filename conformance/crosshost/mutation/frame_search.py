"""Finds the switches under which the reference gives a frame that the port gave.

Invariant: with the switches of each result, fewer paths differ from the port's frame, no new path does, and the
earlier steps are as they were. Example: the port's frame differs at `state.x` and `state.y`. A switch that gives the
port's `x` and leaves `y` wrong is a result. One that gives its `x` and spoils `z` is not.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from crosshost.causes.switch import Switches, in_order
from crosshost.mutation.evidence import Observation
from crosshost.mutation.search import Budget, Search
from crosshost.mutation.switched_reference import SwitchedReference, lead_of
from crosshost.values.paths import Steps, overlap
from crosshost.values.trace import DIGEST_WIDTH


class FrameSearch:
    def __init__(
        self,
        reference: SwitchedReference,
        base: Switches,
        seen: Observation,
        budget: Budget,
        files: Collection[Path] = (),
    ):
        self._reference, self._base, self._seen = reference, base, seen
        self._search = Search(reference, seen.case, budget, base=base, files=files, screens=True)
        self._budget = budget
        self._wrong = self.wrong_under(base) or []

    @cached_property
    def _whole(self) -> Search:
        return Search(self._reference, self._seen.case, self._budget, base=self._base, watches=False)

    def _holds_from_the_start(self, on: Switches) -> bool:
        """The search screens, so it has seen only the end of a long case."""
        return not lead_of(self._seen.case) or self._wrong_in(self._whole, on) == self.wrong_under(on)

    def wrong_under(self, on: Switches) -> list[Steps] | None:
        """The paths at which the last frame is not the port's. None if it isn't reached or an earlier one changed."""
        return self._wrong_in(self._search, on)

    def _wrong_in(self, search: Search, on: Switches) -> list[Steps] | None:
        run, suite = search.run(on), self._reference.suite
        frame = run.last_frame(self._seen.case)
        keeps_earlier = run.trace.digests[:-DIGEST_WIDTH] == search.run(self._base).trace.digests[:-DIGEST_WIDTH]
        # Under rules or known differences, the port's earlier frames needn't be the reference's.
        if frame is None or not (keeps_earlier or suite.rules or suite.known):
            return None
        return self._reference.differing(frame, self._seen.frame)

    def mended(self, on: Switches) -> list[Steps]:
        """The wrong paths that get the port's value. There are none if any other path goes wrong."""
        left = self.wrong_under(on)
        if left is None or not all(any(overlap(path, other) for other in self._wrong) for path in left):
            return []
        return [path for path in self._wrong if not any(overlap(path, other) for other in left)]

    def singles(self) -> list[Switches]:
        """The results with one more switch. Those that mend most come first."""
        found = filter(self.mended, self._search.singles()) if self._wrong else ()
        return sorted(filter(self._holds_from_the_start, found), key=lambda on: -len(self.mended(on)))

    def sets(self) -> Iterator[Switches]:
        """The results that need several more switches."""
        offered = set[Switches]()
        for on in chain(self._search.habits(), self._search.combinations()) if self._wrong else ():
            if self.mended(on) and len((least := self._minimal(on)) - self._base) > 1 and least not in offered:
                offered.add(least)
                if self._holds_from_the_start(least):
                    yield least

    def _minimal(self, on: Switches) -> Switches:
        mended = self.mended(on)
        on = self._base | (on & self._search.run(on).fired.keys())
        while spare := next(
            (switch for switch in in_order(on - self._base) if self.mended(on - {switch}) == mended), None
        ):
            on -= {spare}
        return on
