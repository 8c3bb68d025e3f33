"""Playing a suite's written cases on its page, in each browser among the hosts, and saying what went wrong."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from crosshost.check.across_hosts import join_hosts
from crosshost.check.failure import Failure
from crosshost.check.judge import Judge
from crosshost.check.unrun import NO_SURROUNDINGS
from crosshost.compare.rules import Comparer
from crosshost.errors import UnavailableError
from crosshost.findings import Gap
from crosshost.golden import Entry, Reader
from crosshost.hosts.browser import BrowserHost
from crosshost.hosts.host import Batch
from crosshost.hosts.process import HostFault
from crosshost.hosts.stage import Stage
from crosshost.hosts.supervisor import Supervisor
from crosshost.pages.play import Play, states_of
from crosshost.pages.screenshots import Screenshots
from crosshost.suite.case import Case, needs_surroundings
from crosshost.suite.model import REFERENCE
from crosshost.values.trace import ALL_FRAMES, Trace
from crosshost.words import counted

NOTHING_TO_PLAY = (
    "no written case changes the state, so playing the page proves nothing. "
    "Write one in cases.json, or remove the suite's `page`."
)
# A broken page may fail every case, and slowly. Playing stops once failures have taken this long.
_MAX_SECONDS_LOST = 10
_PROGRESS_SECONDS = 0.2


@dataclass
class _Outcome:
    host: str
    clicked: int = 0
    failures: list[Failure] = field(default_factory=list)
    unplayed: int = 0
    excuse: str = ""
    # Cases in which the page did no better than a port that is itself wrong.
    port_at_fault: int = 0


class Playing:
    """For a judge that is through with the port's own cases."""

    def __init__(self, judge: Judge, written: Sequence[Case | Entry]):
        self._judge, self._suite, self._session = judge, judge.suite, judge.session
        self._comparer = Comparer(self._suite.rules)
        self._screenshots = Screenshots(self._suite)
        self._entries = list(self._with_frames(written))
        self._done = 0

    def play(self, browsers: Sequence[str], *, port_fails: bool) -> tuple[list[Failure], list[Gap]]:
        """`port_fails` says that the port, run without the page, has a finding already."""
        # Where the constructor raises, there is nothing to play.
        built, lanes = [entry for entry in self._entries if 0 not in entry.trace.raised], self._session.jobs
        playable = [entry for entry in built if not needs_surroundings(entry.case, has_calls=False)]
        futures = [
            supervisor.submit(partial(self._play_all, supervisor, playable[lane::lanes]))
            for lane in range(min(lanes, len(playable)))
            for supervisor in (self._session.host(name, lane) for name in browsers)
        ]
        while wait(futures, _PROGRESS_SECONDS).not_done:
            self._session.progress(f"{self._suite.name}: playing the page", self._done, len(playable) * len(browsers))
        outcomes = [future.result() for future in futures]
        gaps = list(self._count(outcomes, port_fails))
        if len(playable) < len(built):
            gaps += [Gap(self._suite.name, name, NO_SURROUNDINGS.format("a page", "page")) for name in browsers]
        if not self._changes_state(self._entries) and not self._suite_changes_state():
            gaps += [Gap(self._suite.name, name, NOTHING_TO_PLAY) for name in browsers]
        return join_hosts((failure for outcome in outcomes for failure in outcome.failures), browsers), gaps

    def _with_frames(self, written: Iterable[Case | Entry]) -> Iterator[Entry]:
        for item in written:
            if isinstance(item, Entry) and item.trace.frames:
                yield item
                continue
            case = item.case if isinstance(item, Entry) else item
            (trace,) = self._session.host(REFERENCE).run(self._suite, [case], keep=ALL_FRAMES)
            if trace and not trace.fault:
                yield Entry(case, trace)

    def _play_all(self, supervisor: Supervisor, entries: Sequence[Entry]) -> _Outcome:
        host = supervisor.host
        assert isinstance(host, BrowserHost)
        stage = Stage(host, self._suite, self._session.bundler)
        outcome, lost = _Outcome(supervisor.name, unplayed=len(entries)), 0.0
        try:
            # A browser that doesn't start, or can't load the port, has said so already.
            supervisor.prepare(self._suite)
            for entry in entries:
                if lost > _MAX_SECONDS_LOST:
                    outcome.excuse = "playing stopped after the failures so far"
                    break
                host.start()
                start = time.monotonic()
                if failure := self._play(stage, host, entry, outcome):
                    self._assign_blame(failure, stage, host, entry, outcome)
                    lost += time.monotonic() - start
                outcome.unplayed -= 1
                self._done += 1
        except (UnavailableError, OSError) as error:
            outcome.excuse = str(error)
        return outcome

    def _play(self, stage: Stage, host: BrowserHost, entry: Entry, outcome: _Outcome) -> Failure | None:
        self._screenshots.remove(entry.case, outcome.host)
        play = Play(stage, self._suite, outcome.host, entry.case, entry.trace)
        failure = play.run()
        outcome.clicked += play.clicked
        if not failure:
            return None
        stage.discard()
        if failure.kind in ("timeout", "crash"):
            host.stop()
        elif image := stage.screenshot():
            return replace(
                failure,
                clues=replace(failure.clues, screenshot=self._screenshots.save(entry.case, outcome.host, image)),
            )
        return failure

    def _assign_blame(self, failure: Failure, stage: Stage, host: BrowserHost, entry: Entry, outcome: _Outcome) -> None:
        """The page is to blame only where the port, run without it, gets as far and is right."""
        assert failure.step is not None
        port = self._run_port(host, entry.case)
        expected, actual = states_of(entry.trace)[: failure.step + 1], states_of(port)[: failure.step + 1]
        right = len(actual) == len(expected) and all(map(self._comparer.agree, expected, actual))
        if right and (failure.step in port.raised) == (failure.step in entry.trace.raised):
            outcome.failures.append(failure)
            return
        self._screenshots.remove(entry.case, outcome.host)
        if not self._suite.known or not port.frames:
            outcome.port_at_fault += 1
            return
        # The difference may be a known one, and the page must then follow the port.
        if again := self._play(stage, host, Entry(entry.case, port), _Outcome(outcome.host)):
            outcome.failures.append(again)

    def _run_port(self, host: BrowserHost, case: Case) -> Trace:
        host.prepare(self._suite)
        try:
            (trace,) = host.run(Batch(self._suite, [case]), keep=ALL_FRAMES, careful=False)
        except HostFault:
            host.stop()
            return Trace("")
        return trace

    def _count(self, outcomes: Sequence[_Outcome], port_fails: bool) -> Iterator[Gap]:
        for outcome in outcomes:
            self._judge.tally.clicked[outcome.host] += outcome.clicked
            # What is reported of the port explains these too. Without that, they must not pass in silence.
            if outcome.port_at_fault and not port_fails:
                outcome.unplayed += outcome.port_at_fault
                outcome.excuse = outcome.excuse or "the port does not give the expected states"
            if outcome.unplayed and outcome.host not in self._judge.tally.unchecked:
                message = f"{counted(outcome.unplayed, 'case')} went unplayed on the page: {outcome.excuse}"
                yield Gap(self._suite.name, outcome.host, message)

    def _changes_state(self, entries: Iterable[Entry]) -> bool:
        return any(
            not all(map(self._comparer.agree, states, states[1:]))
            for states in (states_of(entry.trace) for entry in entries)
        )

    def _suite_changes_state(self) -> bool:
        """A shard or a pytest item has only some of the written cases."""
        if not self._suite.golden_file.exists():
            return False
        with Reader(self._suite.golden_file) as reader:
            return self._changes_state(islice(reader, reader.header.written))
