"""Tests a set of switches on further cases: does the switched reference do there what the port does?

Invariant: switches pass only if no case shows them changing a value that the port leaves alone, or leaving a
mismatch at the paths that they claim to explain.

Example: a port gives 3 for `round(2.5)`, and so does `Math.round`. But the port really calls `Math.ceil`. It also gives
3 for 2.2, where the switched reference gives 2 at the same path, and that case is the counterexample.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from crosshost.causes.numbers import NARROW_BITS, UNSAFE_INTEGER
from crosshost.causes.switch import Switches
from crosshost.check.further_cases import calls, drawn_cases, ending_at, golden_cases, has_many_steps, take
from crosshost.check.variation import magnified_cases, varied_cases
from crosshost.hosts.deadline import check_deadline
from crosshost.hosts.supervisor import Supervisor
from crosshost.mutation.switched_reference import Run, SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.suite.zones import bare_host, zone_of
from crosshost.values.paths import Steps, overlap
from crosshost.values.stored import dump
from crosshost.values.trace import ALL_FRAMES, Trace

# The cases from each source: the golden file, the generator and variation.
_CASES = 200
# The same for a function, whose cases are single calls.
_CALLS = 400
# The steps from each source.
_STEPS = 4000
# Every frame is kept, so large frames allow fewer steps.
_FRAME_BYTES = 4 * 2**20
# Most wrong switches are refuted by this many cases, which are run first.
_FIRST_LOOK = 40
# A process of its own, so that a hang on one of these cases isn't held against the host.
_LANE = -1
# A varied case on which the port takes longer is left out.
_PORT_SECONDS = 2
# Hangs and the deadline are checked between two batches of this size.
_PORT_BATCH = 25
# Each hang costs a whole time limit, so no more cases are run after this many.
_MAX_HANGS = 3
# With fewer different effects than this, a switch may fit by chance: a wrong threshold can lie on a rounding tie.
_ENOUGH_EFFECTS = 4
# The cases that are added then.
_SECOND_LOOK = 25
# A huge or tiny number in a command.
_EXTREME = re.compile(rb'(?<![.0-9])[0-9]{14}|[0-9]e[-+]?[0-9]|"#(?:number|bigint)"')


@dataclass(frozen=True)
class Observation:
    """The port's frame at the last step of a case."""

    case: Case
    frame: str

    @property
    def raised(self) -> bool:
        return self.frame.startswith('{"error"')


@dataclass(frozen=True)
class Counterexample:
    seen: Observation
    # The switches changed a value that the port has as it was. Otherwise another fault may be to blame.
    contradicts: bool


@dataclass(frozen=True)
class _Sample:
    case: Case
    port: Trace
    # Possibly beyond what the port was written for, so a mismatch counts only if the switches brought it about.
    loose: bool


@dataclass
class _Results:
    """What the further cases have shown so far about the switches being tested."""

    tried: Switches
    paths: set[Steps]
    supported: set[object] = field(default_factory=set)
    # The different frames that the switches changed to the port's.
    effects: set[str] = field(default_factory=set)
    # Whether each effect showed at a step that passed the site, and so never lay hidden in the machine.
    prompt: bool = True
    contradictions: list[Observation] = field(default_factory=list)
    # Each with its paths, and whether its step passed a site being tested.
    unexplained: list[tuple[Observation, set[Steps], bool]] = field(default_factory=list)


def shapes(paths: Iterable[Steps]) -> set[Steps]:
    """Paths without their indices. A result mostly follows from the state, so it counts only where that agrees."""
    general = {tuple(0 if isinstance(step, int) else step for step in path) for path in paths}
    return {path for path in general if path[:1] == ("state",)} or general


class Evidence:
    def __init__(
        self,
        switched: SwitchedReference,
        host: str,
        limit_loops: Callable[[Suite], Suite],
        at_hand: Sequence[Case],
        frame_bytes: int,
    ):
        self._switched, self._host, self._limit_loops = switched, host, limit_loops
        offered: list[tuple[Case, bool]] = []
        plain: list[Run] = []
        for source in self._gather(at_hand, min(_STEPS, _FRAME_BYTES // frame_bytes)):
            runs = switched.run([case for case, _ in source], keep=ALL_FRAMES, hangs=_MAX_HANGS, is_optional=True)
            offered += (pair for pair, run in zip(source, runs, strict=True) if not run.is_left_out)
            plain += (run for run in runs if not run.is_left_out)
        usable = [pair for pair, run in zip(offered, plain, strict=True) if not run.trace.fault]
        self._pace = max((run.seconds for run in plain if not run.trace.fault), default=None)
        self._samples = list(self._on_port(usable))
        by_case = {id(case): run.trace for (case, _), run in zip(offered, plain, strict=True)}
        self._traces: dict[Switches, list[Trace]] = {frozenset(): [by_case[id(one.case)] for one in self._samples]}
        # Many mistakes would explain a port that always gives the same.
        is_constant = len({sample.port.digests for sample in self._samples}) == 1 < len(self._samples)
        self.sufficient = len(self._samples) >= min(len(offered) / 2, _CASES / 2) and not is_constant

    def _gather(self, at_hand: Sequence[Case], steps: int) -> Iterator[list[tuple[Case, bool]]]:
        """The cases of each source in turn, each with whether it is loose."""
        switched = self._switched
        count = _CALLS if switched.interface.independent_steps else _CASES
        golden = take(calls(switched, golden_cases(switched)), count, steps)
        plenty = (switched.suite.generate and len(golden) >= count / 4) or has_many_steps(switched, golden)
        drawn = [] if plenty else take(calls(switched, drawn_cases(switched, count)), count, steps)
        models = [*at_hand, *at_hand, *switched.suite.inputs.written, *golden[: len(at_hand)]]
        varied = take(varied_cases(switched.suite, models, switched.interface), count, steps)
        # Where the reference says what its inputs are, variation may stray from them.
        bounded = switched.interface.lists_its_inputs
        seen: set[bytes] = set()
        for cases, loose in ((golden + drawn, False), (varied, bounded)):
            unique = {dump([case.spec, case.commands]): case for case in cases}
            yield [(case, loose) for text, case in unique.items() if text not in seen]
            seen.update(unique)

    @cached_property
    def _port(self) -> tuple[Supervisor, Suite]:
        """A varied case may make a port loop for ever. Under Node, a limit on loops ends that at once."""
        session, suite = self._switched.session, self._switched.suite
        suite = suite.variant(timeout=min(suite.timeout, _PORT_SECONDS))
        if bare_host(self._host) == "node":
            return session.bench(zone_of(self._host)), self._limit_loops(suite)
        return session.host(self._host, _LANE), suite

    def _on_port(self, offered: Sequence[tuple[Case, bool]]) -> Iterator[_Sample]:
        (port, suite), hangs = self._port, 0
        for start in range(0, len(offered), _PORT_BATCH):
            check_deadline(self._switched.session)
            batch = offered[start : start + _PORT_BATCH]
            traces = port.run(suite, [case for case, _ in batch], keep=ALL_FRAMES)
            yield from (
                _Sample(case, trace, loose)
                for (case, loose), trace in zip(batch, traces, strict=True)
                if trace and trace.frames
            )
            hangs += sum(not trace or (trace.fault is not None and trace.fault.kind == "timeout") for trace in traces)
            if hangs >= _MAX_HANGS:
                return

    def counterexample(
        self, accepted: Switches, model: Switches, paths: set[Steps], shown: Observation
    ) -> Counterexample | None:
        """Why the switches that `model` adds to `accepted` are not the port's, or not all of them.

        They explain `shown` at these `paths`. Elsewhere the port may be wrong for reasons of its own.
        """
        results = _Results(model - accepted, set(paths))
        if accepted not in self._traces:
            runs = self._run(self._samples, accepted)
            self._traces = {accepted: [run.trace for run in runs]}
        pairs = list(zip(self._samples, self._traces[accepted], strict=True))
        for part in (pairs[:_FIRST_LOOK], pairs[_FIRST_LOOK:]):
            runs = self._run([sample for sample, _ in part], model)
            for (sample, before), run in zip(part, runs, strict=True):
                self._compare(results, sample, before, run)
            if results.contradictions:
                return Counterexample(min(results.contradictions, key=_size), contradicts=True)
        if related := [seen for seen, at, passed in results.unexplained if _related(results, at, passed)]:
            return Counterexample(min(related, key=_size), contradicts=False)
        if len(results.effects) < _ENOUGH_EFFECTS:
            further = self._further_samples(model, results.tried, shown.case)
            without = self._run(further, accepted)
            for sample, plain, run in zip(further, without, self._run(further, model), strict=True):
                self._compare(results, sample, plain.trace, run)
            if results.contradictions:
                return Counterexample(min(results.contradictions, key=_size), contradicts=True)
        # Any two errors agree, so an error proves nothing.
        return Counterexample(shown, contradicts=True) if shown.raised and results.tried - results.supported else None

    def _further_samples(self, model: Switches, tried: Switches, shown: Case) -> list[_Sample]:
        """Cases far from the one at hand in which the switches being tested matter too."""
        drawn = take(magnified_cases(shown), _STEPS, _STEPS)
        cases = list({dump(case.commands): case for case in drawn}.values())
        runs = self._switched.run(cases, model, pace=self._pace)
        telling = [case for case, run in zip(cases, runs, strict=True) if tried & run.fired.keys()]
        return list(self._on_port([(case, True) for case in telling[:_SECOND_LOOK]]))

    def _run(self, samples: Sequence[_Sample], on: Switches) -> list[Run]:
        check_deadline(self._switched.session)
        return self._switched.run(
            [sample.case for sample in samples], on, keep=ALL_FRAMES, hangs=_MAX_HANGS, pace=self._pace
        )

    def _compare(self, results: _Results, sample: _Sample, before: Trace, run: Run) -> None:
        switched, port, after = self._switched, sample.port, run.trace
        passed = [step for switch in results.tried for step in run.passed.get(switch, ())]
        first_change = switched.parting(before, after)
        if first_change is None and switched.parting(after, port) is None:
            return
        for step in range(min(port.length, before.length)):
            if port.left_unrun(step) or before.left_unrun(step):
                continue
            matches = switched.alike(after, port, step) and not after.left_unrun(step)
            if step == first_change and matches and step not in port.raised:
                results.supported.update(run.fired)
                results.effects.add(after.digest(step))
                results.paths |= shapes(self._differing(before, after, step))
                results.prompt &= step in passed
            if matches:
                continue
            seen = Observation(ending_at(switched, sample.case, step), port.frames[step])
            if step >= after.length:
                if not sample.loose and switched.parting(before, port) is None:
                    results.contradictions.append(seen)
                return
            wrong = switched.departures(after, port, step)
            if step == first_change and self._left_alone(wrong, before, port, step):
                results.contradictions.append(seen)
            elif not (sample.loose or step in after.raised or step in port.raised or _is_extreme(results, seen)):
                results.unexplained.append((seen, shapes(wrong), step in passed))
            if any(path[:1] == ("state",) for path in wrong) or step == first_change:
                return

    def _left_alone(self, wrong: list[Steps], before: Trace, port: Trace, step: int) -> bool:
        """Whether the port has, at some path where the switches are wrong, just what the reference had without them."""
        departures = self._switched.departures(before, port, step)
        return any(not any(overlap(path, other) for other in departures) for path in wrong)

    def _differing(self, left: Trace, right: Trace, step: int) -> list[Steps]:
        return self._switched.differing(left.frames[step], right.frames[step])


def _related(results: _Results, paths: set[Steps], passed: bool) -> bool:
    """A mismatch is another fault's if it lies at other paths, or where the sites being tested had no part."""
    if not any(overlap(path, other) for path in paths for other in results.paths):
        return False
    return passed or not (results.prompt and results.supported)


def _is_extreme(results: _Results, seen: Observation) -> bool:
    """Huge and tiny numbers trip up sound ports too, which says nothing about a sign or a tie."""
    about_width = any(switch.pitfall.id in (UNSAFE_INTEGER, NARROW_BITS) for switch in results.tried)
    return not about_width and bool(_EXTREME.search(dump(seen.case.commands)))


def _size(seen: Observation) -> tuple[int, int]:
    return len(seen.case.commands), len(dump(seen.case.commands))
