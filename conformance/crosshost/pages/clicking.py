"""Playing written cases on a page with real clicks and keys, and telling the page's failures from the port's."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from crosshost.check.failure import Failure
from crosshost.compare.rules import Comparer
from crosshost.errors import UnavailableError
from crosshost.golden import Entry
from crosshost.hosts.browser import BrowserHost
from crosshost.hosts.host import Batch
from crosshost.hosts.process import HostFault
from crosshost.hosts.session import Session
from crosshost.hosts.stage import Stage
from crosshost.hosts.supervisor import Supervisor
from crosshost.pages.play import Play, states_of
from crosshost.pages.screenshots import Screenshots
from crosshost.pages.stepping import STOPPED, Outcome
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.toolchain.inline.page import InlinedPage
from crosshost.values.trace import ALL_FRAMES, Trace

# A broken page may fail every case, and slowly. Playing stops once failures have taken this long.
_MAX_SECONDS_LOST = 10


class Clicking:
    """For use on the browser's own thread."""

    def __init__(self, session: Session, suite: Suite, browser: Supervisor, page: InlinedPage):
        assert isinstance(browser.host, BrowserHost)
        self._session, self._suite, self._browser, self._host = session, suite, browser, browser.host
        self._stage = Stage(browser.host, suite, session.bundler, page)
        self._comparer = Comparer(suite.rules)
        self._screenshots = Screenshots(suite)

    def offers_step(self, case: Case) -> bool | str:
        """Mounts the page with this case's spec. A string says why that failed."""
        start = case.until(0)
        try:
            self._browser.prepare(self._suite)
            sight = self._stage.mount(start, self._ported(start))
        except (UnavailableError, OSError) as error:
            return str(error)
        except HostFault as fault:
            self._host.stop()
            return fault.message
        if sight.troubles:
            # Playing must meet them again.
            self._stage.discard()
        return "; ".join(trouble.message for trouble in sight.troubles) if sight.steps is None else sight.steps

    def play(self, entries: Sequence[Entry], after_each: Callable[[], None]) -> Outcome:
        outcome, lost = Outcome(self._browser.name, unplayed=len(entries)), 0.0
        try:
            # A browser that doesn't start, or can't load the port, has said so already.
            self._browser.prepare(self._suite)
            for entry in entries:
                if lost > _MAX_SECONDS_LOST:
                    outcome.excuse = STOPPED
                    break
                self._host.start()
                start = time.monotonic()
                if failure := self._play(entry, outcome):
                    self._assign_blame(failure, entry, outcome)
                    lost += time.monotonic() - start
                outcome.unplayed -= 1
                after_each()
        except (UnavailableError, OSError) as error:
            outcome.excuse = str(error)
        return outcome

    def _ported(self, case: Case) -> Batch:
        return self._session.translate(Batch(self._suite, [case]))

    def _play(self, entry: Entry, outcome: Outcome) -> Failure | None:
        self._screenshots.remove(entry.case, outcome.host)
        play = Play(self._stage, self._suite, outcome.host, entry.case, self._ported(entry.case), entry.trace)
        failure = play.run()
        outcome.clicked += play.clicked
        if not failure:
            return None
        self._stage.discard()
        if failure.kind in ("timeout", "crash"):
            self._host.stop()
        elif image := self._stage.screenshot(play.located):
            return replace(
                failure,
                clues=replace(failure.clues, screenshot=self._screenshots.save(entry.case, outcome.host, image)),
            )
        return failure

    def _assign_blame(self, failure: Failure, entry: Entry, outcome: Outcome) -> None:
        """The page is to blame only where the port, run without it, gets as far and is right."""
        assert failure.step is not None
        port = self._run_port(entry.case)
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
        if again := self._play(Entry(entry.case, port), Outcome(outcome.host)):
            outcome.failures.append(again)

    def _run_port(self, case: Case) -> Trace:
        self._host.prepare(self._suite)
        try:
            (trace,) = self._host.run(self._ported(case), keep=ALL_FRAMES, careful=False)
        except HostFault:
            self._host.stop()
            return Trace("")
        return trace
