"""Running cases through a page's `step`, and finding those in which only the page is wrong.

The port is held against the reference already. So a page that has the port's state after every step, in the same
browser, is exactly as right as the port, and one digest for each step shows that. Only where they part do whole frames
travel, and the reference and the suite's rules decide.

For example, a minifier drops a rounding that matters from wave 14 on. The digests part at step 2,101. There the port
agrees with the reference and the page does not, even when it is loaded afresh, so the finding is the page's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from crosshost.check.failure import Clues, Failure, Mismatch, is_typo
from crosshost.check.stream import batches
from crosshost.compare.rules import Comparer
from crosshost.errors import UnavailableError
from crosshost.golden import Entry
from crosshost.hosts.browser import BrowserHost
from crosshost.hosts.host import START_SECONDS, Batch
from crosshost.hosts.session import Session
from crosshost.hosts.stepper import StatesHost
from crosshost.hosts.supervisor import Supervisor, Traces
from crosshost.pages.play import WRONG_START, state_of
from crosshost.pages.screenshots import Screenshots
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.toolchain.inline.page import InlinedPage
from crosshost.values.trace import ALL_FRAMES, Trace

WRONG_STEP = (
    "The port is right, but the page is wrong: run through its `step`, it reaches another state. "
    "If the page is built from the port, see that the build is up to date."
)
LEAVES_PORT = "The page is wrong: past a known difference, its `step` reaches another state than the port."
LEAKS = (
    "The port is right, but the page is flaky: it is wrong here after other cases, and right when it is run again. "
    "crosshostMount must reset all that an earlier case has changed."
)
STOPPED = "playing stopped after the failures so far"

# Each failure loads the page again, so a run stops after this many.
_MAX_FAILURES = 10
# Within so many steps, some command changes the state.
_STEPS_TO_SEE_LATENESS = 20


@dataclass
class Outcome:
    """What one browser made of some cases on the page."""

    host: str
    clicked: int = 0
    stepped: int = 0
    changes_state: bool = False
    failures: list[Failure] = field(default_factory=list)
    unplayed: int = 0
    # Cases that would go through `step`, if the page could be mounted and offered it.
    unmounted: int = 0
    excuse: str = ""
    # Cases in which the page did no better than a port that is itself wrong.
    port_at_fault: int = 0


@dataclass(frozen=True)
class _Run:
    case: Case
    # The case in the port's terms.
    ported: Case
    port: Trace
    page: Trace

    @property
    def parting_step(self) -> int | None:
        return next(
            (step for step in range(self.port.length) if self.port.digest(step) != self.page.digest(step)), None
        )


def _throws_alone(port: Trace, page: Trace, step: int) -> bool:
    """A page may catch what the port throws, and a minifier renames classes, so only a typo is told from the rest."""
    ours, theirs = port.raised.get(step), page.raised.get(step)
    return theirs is not None and (ours is None or (is_typo(theirs) and not is_typo(ours)))


def _follows(port: Trace, page: Trace) -> bool:
    """Whether the page has the port's states, as far as the port gets."""
    return page.digests.startswith(port.digests) and not any(
        _throws_alone(port, page, step) for step in page.raised if step < port.length
    )


class Stepping:
    """For use on the browser's own thread."""

    def __init__(self, session: Session, suite: Suite, browser: Supervisor, page: InlinedPage):
        assert isinstance(browser.host, BrowserHost)
        self._session, self._suite, self._name, self._browser = session, suite, browser.name, browser.host
        self._source = page
        self._comparer = Comparer(suite.rules)
        self._screenshots = Screenshots(suite)
        self._page_host = StatesHost(browser.host, session.bundler, page)
        self._port = Supervisor(browser.name, StatesHost(browser.host, session.bundler), session.workspace)
        self._page = Supervisor(browser.name, self._page_host, session.workspace)
        self._port.expect_no_hang(suite)
        self._page.expect_no_hang(suite)
        self._binding = session.interface(suite).binding

    def check(self, items: Sequence[Case | Entry], failures_so_far: int) -> Outcome:
        outcome = Outcome(self._name, unplayed=len(items), excuse=STOPPED)
        if failures_so_far >= _MAX_FAILURES:
            return outcome
        try:
            parted = self._parted_runs(items, outcome)
            if parted and self._needs_patience(parted[0]):
                outcome = Outcome(self._name, unplayed=len(items), excuse=STOPPED)
                parted = self._parted_runs(items, outcome)
            for some in batches(parted, lambda run: run.case, frames=True):
                self._examine(some, outcome, _MAX_FAILURES - failures_so_far)
        except (UnavailableError, OSError) as error:
            outcome.excuse = str(error)
        if reason := self._page.given_up(self._suite) or self._port.given_up(self._suite):
            outcome.excuse = f"gave up after {reason}"
        return outcome

    def _run(self, side: Supervisor, ported: Sequence[Case], keep: int = 0) -> Traces:
        return side.run_later(Batch(self._suite, ported, self._binding), keep=keep).result() if ported else []

    def _parted_runs(self, items: Sequence[Case | Entry], outcome: Outcome) -> list[_Run]:
        """Counts the cases in which the page follows the port, and returns the others."""
        batch = Batch(self._suite, [item.case if isinstance(item, Entry) else item for item in items])
        batch.recorded = [item if isinstance(item, Entry) else None for item in items]
        twins = self._session.translate(batch).cases
        spec_text = self._suite.inputs.spec_text
        self._page_host.written_specs = {
            id(twin): spec_text(case.spec) for case, twin in zip(batch.cases, twins, strict=True)
        }
        traces = self._run(self._port, twins)
        built = [
            (case, twin, port)
            for case, twin, port in zip(batch.cases, twins, traces, strict=True)
            if port and port.digests
        ]
        # Where the port's constructor raises, there is nothing to run.
        unbuilt = [port.fault for port in traces if port and not port.digests]
        outcome.unplayed -= len(unbuilt)
        outcome.port_at_fault += sum(not fault or fault.kind != "crash" for fault in unbuilt)
        parted = []
        for (case, twin, port), page in zip(built, self._run(self._page, [twin for _, twin, _ in built]), strict=True):
            if page is None:
                continue
            outcome.stepped += page.probe if type(page.probe) is int else 0
            outcome.changes_state = outcome.changes_state or len(set(page.digests.split())) > 1
            if _follows(port, page):
                outcome.unplayed -= 1
                outcome.port_at_fault += port.fault is not None
                self._screenshots.remove(case, self._name)
            else:
                parted.append(_Run(case, twin, port, page))
        return parted

    def _examine(self, runs: Sequence[_Run], outcome: Outcome, most_failures: int) -> None:
        if len(outcome.failures) >= most_failures:
            return
        for run in runs:
            # A hang or a crash of the browser is not worth meeting twice.
            if (fault := run.page.fault) and not run.page.digests and run.page.probe is None:
                verb = {"timeout": "stopped answering", "crash": "broke down"}.get(fault.kind, "is flaky")
                message = f"The page {verb}: {fault.message}"
                outcome.failures.append(Failure(run.case, (self._name,), fault.kind, fault.step, message))
                outcome.unplayed -= 1
        runs = [run for run in runs if run.page.probe is not None]
        twins = [run.ported for run in runs]
        references = (
            self._session.host(REFERENCE).run(self._suite, [run.case for run in runs], keep=ALL_FRAMES) if runs else []
        )
        framed = zip(
            runs,
            references,
            self._run(self._port, twins, ALL_FRAMES),
            self._run(self._page, twins, ALL_FRAMES),
            strict=True,
        )
        for run, reference, port, page in framed:
            if not port or not page or len(outcome.failures) >= most_failures:
                continue
            outcome.unplayed -= 1
            # Without the reference's frames, as where only the golden file is at hand, the port stands for it.
            expected = reference if reference and len(reference.frames) >= port.length else port
            if failure := self._first_failure(run.case, expected, port, page, outcome):
                outcome.failures.append(self._confirmed(failure, run, expected, port))
            elif _follows(run.port, page):
                outcome.failures.append(Failure(run.case, (self._name,), "flaky", run.parting_step, LEAKS))
            else:
                self._screenshots.remove(run.case, self._name)

    def _needs_patience(self, run: _Run) -> bool:
        """A page that shows a command's effect only once it has rendered is given the time, from then on."""
        if self._page_host.patient or run.page.probe is None or (step := run.parting_step) is None:
            return False
        # The first step may differ for a reason that a rule excuses, so a few more are run.
        twin = self._until(run, min(step + _STEPS_TO_SEE_LATENESS, len(run.ported.commands)))
        (hurried,) = self._run(self._page, [twin])
        # Otherwise the page carries something over from case to case, which waiting must not hide.
        if not hurried or _follows(run.port.until(step), hurried):
            return False
        self._page_host.patient = True
        (patient,) = self._run(self._page, [twin])
        self._page_host.patient = bool(patient and patient.digests != hurried.digests)
        return self._page_host.patient

    def _until(self, run: _Run, step: int) -> Case:
        twin, specs = run.ported.until(step), self._page_host.written_specs
        specs[id(twin)] = specs[id(run.ported)]
        return twin

    def _first_failure(self, case: Case, expected: Trace, port: Trace, page: Trace, outcome: Outcome) -> Failure | None:
        hosts = (self._name,)
        for step in range(port.length):
            if step >= page.length:
                assert page.fault
                clues = Clues(stack=self._source.source_stack(page.fault.stack))
                return Failure(case, hosts, "page", step, f"The page failed: {page.fault.message}", clues=clues)
            if _throws_alone(port, page, step):
                error = page.raised[step]
                message = f"The page failed, where the port does not: its `step` threw {error}"
                if error.classes[0] == "CrosshostUnnamed":
                    message = f"The page failed: its `step` must return the result that the case names {error.message}."
                return Failure(
                    case, hosts, "page", step, message, clues=Clues(stack=self._source.source_stack(error.stack))
                )
            if page.digest(step) == port.digest(step):
                continue
            wanted, actual = state_of(expected.frames[step]), state_of(page.frames[step])
            if self._comparer.agree(wanted, actual):
                continue
            message = WRONG_STEP if step else WRONG_START
            if not self._comparer.agree(wanted, ported := state_of(port.frames[step])):
                if not self._suite.known:
                    outcome.port_at_fault += 1
                    return None
                if self._comparer.agree(ported, actual):
                    continue
                wanted, message = ported, LEAVES_PORT
            mismatch = Mismatch(tuple(self._comparer.differences(wanted, actual)), wanted, actual)
            return Failure(case, hosts, "divergence", step, message, mismatch)
        return None

    def _confirmed(self, failure: Failure, run: _Run, expected: Trace, port: Trace) -> Failure:
        """Runs the case up to its failing step in a fresh page, for a screenshot, and to tell a leak from a mistake."""
        assert failure.step is not None
        twin = self._until(run, failure.step)
        self._page.forget()
        (alone,) = self._run(self._page, [twin], ALL_FRAMES)
        again = alone and self._first_failure(run.case, expected, port.until(failure.step), alone, Outcome(self._name))
        if alone and not again:
            return replace(failure, kind="flaky", message=LEAKS)
        failure = again or failure
        image = self._browser.screenshot(START_SECONDS)
        file = self._screenshots.save(run.case, self._name, image) if image else None
        return replace(failure, clues=replace(failure.clues, screenshot=file))
