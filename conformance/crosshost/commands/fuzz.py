"""`fuzz`: rounds of cases drawn from the reference, each round knowing where the last one failed."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from crosshost.check.coverage import Meter, PortMeter, ReferenceMeter
from crosshost.check.failure import Failure
from crosshost.check.generation import in_proportion
from crosshost.check.stream import batches
from crosshost.commands.search import Search
from crosshost.commands.verdicts import differs
from crosshost.errors import CrosshostError
from crosshost.findings import SuiteCoverage
from crosshost.hosts.process import HostFault
from crosshost.hosts.supervisor import Traces
from crosshost.suite.case import Case
from crosshost.suite.constants import Constants
from crosshost.suite.model import REFERENCE
from crosshost.triage.shrink.passes import host_survives
from crosshost.triage.symptoms import ends_its_case, last_command
from crosshost.values.stored import Json
from crosshost.words import counted
from crosshost.worker.messages import Fuzz

# Drawing from a strategy takes some twenty times as long as choosing from a list.
CASES_FROM_LISTS, CASES_FROM_STRATEGIES, CASES_OF_CALLS = 2000, 500, 1000
STEPS, CALLS = 50, 10

_SMALLEST_ROUND = 4
_LARGEST_ROUND = 256
_CASES_IN_A_PART = 32
_STEPS_IN_A_ROUND = 12_800
_FAULTS_BEFORE_AVOIDING = 4
_MAX_REFERENCE_FAULTS = 6
_SECONDS_ONCE_IT_HANGS = 2
# On a busy machine, `--seconds` may end before anything was tried. With fewer steps than this, the run is no pass.
_FEWEST_TIMED_STEPS = 200
# Once something has failed, the rest of `--seconds` goes to shrinking and explaining it.
_SHARE_FOR_DRAWING = 0.4
_SECONDS_OF_GRACE = 3
_LEAST_SECONDS = 1


@dataclass(frozen=True)
class Fuzzing:
    """None stands for the default. With `seconds` alone there is no limit on the cases."""

    seed: int
    cases: int | None = None
    steps: int | None = None
    seconds: float | None = None

    def deadline(self, started: float, share: float = 1) -> float:
        return math.inf if not self.seconds else started + share * self.seconds

    def shared_among(self, suites: int) -> Callable[[Search], None]:
        """Each suite gets an even share of the time that is left, or half its own if those before it ran late.

        What a failing suite leaves of its share is set aside for the explaining, which follows the last suite.
        """
        end, left, set_aside = self.deadline(time.monotonic()), suites, 0.0

        def run(search: Search) -> None:
            nonlocal left, set_aside
            started, session = time.monotonic(), search.session
            share = self.seconds and max(self.seconds / suites / 2, (end - set_aside - started) / left)
            _Fuzzer(search, replace(self, seconds=share)).run()
            left -= 1
            if share and differs(search.triage):
                set_aside += max(started + share - time.monotonic(), 0)
            if not left:
                rest = max(end - time.monotonic(), set_aside) + _SECONDS_OF_GRACE
                session.seconds_to_explain = min(session.seconds_to_explain, rest)

        return run


class _Measuring(NamedTuple):
    meter: Meter
    numbers: Sequence[int]
    traces: Future[Traces] | None


def _news(measuring: Sequence[_Measuring]) -> list[tuple[int, int]]:
    """The number and the step of each case that reached new code, on either side."""
    news = (pair for meter, numbers, traces in measuring for pair in zip(numbers, meter.news(traces), strict=False))
    return sorted({(number, step) for number, steps in news for step in steps})


class _Fuzzer:
    def __init__(self, search: Search, settings: Fuzzing):
        self._search, self._settings = search, settings
        self._steps = settings.steps or (CALLS if self._search.interface.independent_steps else STEPS)
        self._started, self._deadline = time.monotonic(), math.inf
        self._drawn = self._faults = self._reference_faults = 0
        self._failed: list[tuple[int, int]] = []
        self._fatal: list[Json] = []
        self._promising: list[tuple[int, int]] = []
        self._meters = ReferenceMeter(search.session, search.suite), PortMeter(search.session, search.suite)

    @property
    def _wanted(self) -> int | None:
        if self._settings.cases or self._settings.seconds:
            return self._settings.cases
        interface = self._search.interface
        usual = CASES_FROM_LISTS if self._search.vocabulary.listed else CASES_FROM_STRATEGIES
        return in_proportion(CASES_OF_CALLS if interface.independent_steps else usual, interface)

    def run(self) -> None:
        search = self._search
        for batch in batches(search.suite.inputs.written, lambda case: case, frames=bool(search.judge.keep)):
            self._check(batch)
        if lack := search.interface.cannot_draw:
            advice = "Give it a type hint, or write a case." if search.interface.operations else "Add that method."
            search.leave_unchecked(f"no case was drawn, since {lack}. {advice}")
            return
        search.judge.wait_for_hosts()
        # However long the hosts took to start, some time is left for cases.
        least = time.monotonic() + min(self._settings.seconds or 0, _LEAST_SECONDS)
        self._deadline = max(self._settings.deadline(self._started), least)
        _news(self._measure(dict(enumerate(search.suite.inputs.written)), ()))
        size, largest = _SMALLEST_ROUND, min(_LARGEST_ROUND, _STEPS_IN_A_ROUND // self._steps + 1)
        while left := (self._wanted or math.inf) - self._drawn:
            if reason := self._reason_to_stop():
                if self._wanted or reason != "time ran out":
                    share = (
                        f"{self._drawn:,} of {self._wanted:,} cases" if self._wanted else counted(self._drawn, "case")
                    )
                    search.leave_unchecked(f"stopped after {share}: {reason}")
                elif (steps := search.judge.tally.steps[REFERENCE]) < _FEWEST_TIMED_STEPS:
                    message = f"time ran out after only {counted(steps, 'step')}. Give more --seconds, or set --cases."
                    search.leave_unchecked(message)
                break
            search.session.progress(search.suite.name, self._drawn, self._wanted)
            faults, numbers = (
                search.judge.timeouts.faults,
                range(self._drawn, self._drawn + int(min(size, largest, left))),
            )
            if any(not failure.known for failure in self._round(numbers)):
                self._deadline = self._settings.deadline(self._started, _SHARE_FOR_DRAWING)
            size = _SMALLEST_ROUND if search.judge.timeouts.faults > faults else min(size * 2, largest)
        if self._drawn and not search.vocabulary.learnt and not search.triage.findings:
            search.leave_unchecked("no command was drawn: commands() offered none, or the constructor raised")
        search.triage.coverage = SuiteCoverage(*(meter.coverage() for meter in self._meters))

    def _round(self, numbers: range) -> list[Failure]:
        """The cases are checked part by part, while the reference goes on drawing."""
        failures: list[Failure] = []
        number_of: dict[int, int] = {}
        measuring: list[_Measuring] = []
        with closing(self._draw(numbers)) as drawing:
            while cases := dict(islice(drawing, _CASES_IN_A_PART)):
                number_of |= {id(case): number for number, case in cases.items()}
                found = self._check(list(cases.values()))
                measuring += self._measure(cases, found)
                failures += found
        ended = filter(ends_its_case, failures)
        self._failed = [(number_of[id(failure.case)], failure.step or 0) for failure in ended]
        self._promising = _news(measuring)
        return failures

    @cached_property
    def _port_constants(self) -> Constants | None:
        from crosshost.toolchain.probes.constants import constants_of

        try:
            return constants_of(self._meters[1].scripts)
        except CrosshostError:
            return None

    def _measure(self, cases: Mapping[int, Case], failures: Sequence[Failure]) -> list[_Measuring]:
        fatal = {id(failure.case) for failure in failures if not host_survives(failure)}
        safe = {number: case for number, case in cases.items() if id(case) not in fatal}
        meters = [meter for meter in self._meters if not meter.steps or not meter.has_seen_all()]
        return [_Measuring(meter, list(safe), meter.submit(list(safe.values()))) for meter in meters]

    def _reason_to_stop(self) -> str | None:
        if self._reference_faults >= _MAX_REFERENCE_FAULTS:
            return "the reference keeps hanging or crashing"
        return self._search.give_up_reason() or (
            "time ran out" if self._drawn and time.monotonic() > self._deadline else None
        )

    def _draw(self, numbers: range) -> Generator[tuple[int, Case], None, None]:
        search, suite = self._search, self._search.suite
        hangs = REFERENCE in search.judge.timeouts.hanging
        request = Fuzz(
            self._settings.seed,
            numbers,
            self._steps,
            self._failed,
            self._fatal,
            search.journal,
            self._promising,
            self._port_constants,
        )
        drawing = search.source.stream(suite, request, min(suite.timeout, _SECONDS_ONCE_IT_HANGS) if hangs else None)
        try:
            with closing(drawing):
                for drawn in drawing:
                    case = Case(self._next_name(), drawn.commands, drawn.spec)
                    suite.inputs.check_patch(case, "Correct the reference's specs(), or the schema.")
                    search.vocabulary.listed &= drawn.listed
                    search.vocabulary.learn(case.commands)
                    yield self._drawn - 1, case
                    if time.monotonic() > self._deadline:
                        break
        except HostFault as fault:
            self._reference_faults += 1
            case = search.blame_reference(fault, self._next_name())
            self._fatal += case.commands[-1:]

    def _next_name(self) -> str:
        self._drawn += 1
        return f"fuzz-{self._drawn}"

    def _check(self, cases: Sequence[Case]) -> list[Failure]:
        failures = self._search.check(cases)
        for failure in failures:
            if not host_survives(failure) and failure.step:
                self._faults += 1
                # At first only the very command in the very state is avoided, so that the rest of its kind is checked.
                if self._faults >= _FAULTS_BEFORE_AVOIDING:
                    self._fatal.append(last_command(failure))
        hidden = {
            id(failure.case): list(self._hidden_by(failure)) for failure in reversed(failures) if not failure.known
        }
        further = [case for cases in reversed(hidden.values()) for case in cases]
        for start in range(
            0, len(further), size := _LARGEST_ROUND if all(map(host_survives, failures)) else _SMALLEST_ROUND
        ):
            if self._search.give_up_reason():
                break
            self._search.check(further[start : start + size])
        return failures

    def _hidden_by(self, failure: Failure) -> Iterator[Case]:
        """What the failure kept from being compared, as far as it can be run without it."""
        case, step = failure.case, failure.step
        if not step:
            return
        # A host that hangs or dies takes the earlier steps' answers with it.
        lost = not host_survives(failure) or REFERENCE in failure.hosts
        if not self._search.interface.independent_steps:
            if lost:
                yield case.until(step - 1)
            return
        for number, call in enumerate(case.commands, 1):
            if number > step or (lost and number < step):
                yield replace(case, commands=[call])
