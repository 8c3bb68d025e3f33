"""Checking a suite's page in each browser among the hosts: all cases through its `step`, and written ones by clicks."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import cached_property, partial
from itertools import islice, pairwise

from crosshost.check.across_hosts import join_hosts
from crosshost.check.failure import Failure
from crosshost.check.judge import Judge
from crosshost.check.unrun import NO_SURROUNDINGS
from crosshost.compare.rules import Comparer
from crosshost.findings import Gap
from crosshost.golden import Entry, Reader
from crosshost.pages.clicking import Clicking
from crosshost.pages.play import state_of
from crosshost.pages.stepping import Outcome, Stepping
from crosshost.suite.case import Case, needs_surroundings
from crosshost.suite.model import REFERENCE
from crosshost.toolchain.inline.page import InlinedPage
from crosshost.toolchain.pack import own_page
from crosshost.values.trace import ALL_FRAMES
from crosshost.words import counted

NOTHING_TO_PLAY = (
    "no written case changes the state, so playing the page proves nothing. "
    "Write one in cases.json, or remove the suite's `page`."
)
_PROGRESS_SECONDS = 0.2
# Of the written cases and of the others, so many are tried for a spec that the constructor takes.
_SPECS_TO_TRY = 10
# If none of so many generated cases changes the state, the suite is taken to have no state.
_CASES_TO_SEE_A_CHANGE = 20


def _case_of(item: Case | Entry) -> Case:
    return item.case if isinstance(item, Entry) else item


class PageCheck:
    """It follows a judge: the page gets each batch of cases once the port's verdict on it is in."""

    def __init__(self, judge: Judge, browsers: Sequence[str]):
        self._judge, self._suite, self._session, self._browsers = judge, judge.suite, judge.session, browsers
        self._comparer = Comparer(self._suite.rules)
        self._written: list[Case | Entry] = []
        self._unjudged: deque[Case | Entry] = deque()
        self._followed = self._batches = self._played = 0
        self._under_way: deque[Future[Outcome]] = deque()
        self._outcomes: list[Outcome] = []
        # By browser: whether the page offers `step`, or why it can't be mounted.
        self._offers: dict[str, bool | str] = {}

    def noting(self, items: Iterable[Case | Entry]) -> Iterator[Case | Entry]:
        """The judge must take its cases from this."""
        names = {case.name for case in self._suite.inputs.written}
        for item in items:
            if _case_of(item).name in names:
                self._written.append(item)
            self._unjudged.append(item)
            yield item

    @cached_property
    def _page(self) -> InlinedPage:
        return self._session.shared((InlinedPage, self._suite), lambda: own_page(self._suite, self._session.bundler))

    def follow(self, failures: Sequence[Failure]) -> None:
        """Takes the port's failures in the batch that the judge has just finished."""
        tally = self._judge.tally
        items = [self._unjudged.popleft() for _ in range(min(tally.cases - self._followed, len(self._unjudged)))]
        self._followed += len(items)
        lane, self._batches = self._batches % self._session.jobs, self._batches + 1
        for name in self._browsers:
            # Where the port hangs or was given up, the run has failed already, and the page would only hang too.
            hung = {id(one.case) for one in failures if one.kind in ("timeout", "crash") and name in one.hosts}
            runnable = [item for item in items if id(_case_of(item)) not in hung]
            if runnable and name not in tally.unchecked:
                self._step_through(name, lane, runnable)
        while len(self._under_way) > self._session.jobs * len(self._browsers):
            self._outcomes.append(self._under_way.popleft().result())

    def _step_through(self, name: str, lane: int, items: Sequence[Case | Entry]) -> None:
        offers = self._offers[name] = self._session.shared(
            (Clicking, self._suite, name), lambda: self._ask(name, items)
        )
        if offers is True:
            browser = self._session.host(name, lane)
            make = partial(Stepping, self._session, self._suite, browser, self._page)
            stepping = self._session.shared((Stepping, self._suite, name, lane), make)
            failed = sum(len(outcome.failures) for outcome in self._outcomes if outcome.host == name)
            self._under_way.append(browser.submit(partial(stepping.check, items, failed)))
        elif offers is not False:
            self._outcomes.append(Outcome(name, unmounted=len(items), excuse=f"it can't be mounted: {offers}"))

    def _ask(self, name: str, items: Sequence[Case | Entry]) -> bool | str:
        """A spec that the constructor refuses tells nothing, so a few are tried."""
        browser = self._session.host(name)
        clicking = Clicking(self._session, self._suite, browser, self._page)
        cases = [*islice(self._suite.inputs.written, _SPECS_TO_TRY), *map(_case_of, items[:_SPECS_TO_TRY])]
        starts = [case.until(0) for case in cases]
        traces = self._session.host(REFERENCE).run(self._suite, starts)
        built = (case for case, trace in zip(starts, traces, strict=True) if trace and 0 not in trace.raised)
        return browser.submit(partial(clicking.offers_step, next(built, starts[0]))).result()

    def finish(self, *, port_fails: bool) -> tuple[list[Failure], list[Gap]]:
        """`port_fails` says that the port, run without the page, has a finding already."""
        self._outcomes += [future.result() for future in self._under_way]
        entries = list(self._with_frames(self._written))
        # Where the constructor raises, there is nothing to play.
        built = [entry for entry in entries if 0 not in entry.trace.raised]
        playable = [entry for entry in built if not needs_surroundings(entry.case, has_calls=False)]
        self._click(playable)
        failures = [failure for outcome in self._outcomes for failure in outcome.failures]
        gaps = list(self._count(port_fails, page_fails=bool(failures)))
        if len(playable) < len(built):
            clicked_only = (name for name in self._browsers if self._offers.get(name) is not True)
            gaps += [Gap(self._suite.name, name, NO_SURROUNDINGS.format("a page", "page")) for name in clicked_only]
        is_exercised = any(outcome.changes_state for outcome in self._outcomes) or self._changes_state(entries)
        if not is_exercised and not self._suite_changes_state():
            gaps += [Gap(self._suite.name, name, NOTHING_TO_PLAY) for name in self._browsers]
        return join_hosts(failures, self._browsers), gaps

    def _click(self, entries: Sequence[Entry]) -> None:
        futures, lanes = [], self._session.jobs
        for name in self._browsers:
            # A case that has failed through `step` would only fail again.
            failed = {one.case.name for outcome in self._outcomes if outcome.host == name for one in outcome.failures}
            left = [entry for entry in entries if entry.case.name not in failed]
            for lane in range(min(lanes, len(left))):
                browser = self._session.host(name, lane)
                clicking = Clicking(self._session, self._suite, browser, self._page)
                futures.append(browser.submit(partial(clicking.play, left[lane::lanes], self._note_played)))
        while wait(futures, _PROGRESS_SECONDS).not_done:
            total = len(entries) * len(self._browsers)
            self._session.progress(f"{self._suite.name}: playing the page", self._played, total)
        self._outcomes += [future.result() for future in futures]

    def _note_played(self) -> None:
        self._played += 1

    def _with_frames(self, written: Iterable[Case | Entry]) -> Iterator[Entry]:
        for item in written:
            if isinstance(item, Entry) and item.trace.frames:
                yield item
                continue
            case = _case_of(item)
            (trace,) = self._session.host(REFERENCE).run(self._suite, [case], keep=ALL_FRAMES)
            if trace and not trace.fault:
                yield Entry(case, trace)

    def _count(self, port_fails: bool, *, page_fails: bool) -> Iterator[Gap]:
        tally = self._judge.tally
        unplayed: Counter[tuple[str, str]] = Counter()
        for outcome in self._outcomes:
            tally.clicked[outcome.host] += outcome.clicked
            tally.page_steps[outcome.host] += outcome.stepped
            unplayed[outcome.host, outcome.excuse] += outcome.unplayed
            # What is reported of the page or the port explains these too. Without that, they must not pass in silence.
            if not page_fails:
                unplayed[outcome.host, outcome.excuse] += outcome.unmounted
            if not port_fails:
                unplayed[outcome.host, "the port does not give the expected states"] += outcome.port_at_fault
        for (host, excuse), cases in unplayed.items():
            if cases and host not in tally.unchecked:
                yield Gap(self._suite.name, host, f"{counted(cases, 'case')} went unplayed on the page: {excuse}")

    def _changes_state(self, entries: Iterable[Entry]) -> bool:
        return any(
            not self._comparer.agree(state_of(before), state_of(after))
            for entry in entries
            for before, after in pairwise(entry.trace.frames)
        )

    def _suite_changes_state(self) -> bool:
        """A shard or a pytest item has only some of the cases."""
        if not self._suite.golden_file.exists():
            return False
        with Reader(self._suite.golden_file) as reader:
            steps = True in self._offers.values()
            cases = islice(reader, reader.header.written + (_CASES_TO_SEE_A_CHANGE if steps else 0))
            return self._changes_state(self._with_frames(cases))
