"""Whether an edit mends a failure, and whether that proves it right. Passing the failing case alone proves little."""

import operator
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from crosshost.check.failure import Failure
from crosshost.check.further_cases import calls, drawn_cases, ending_at, golden_cases, take
from crosshost.check.matcher import Matcher
from crosshost.check.variation import varied_cases
from crosshost.errors import InputError
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor, Traces
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.paths import overlap
from crosshost.values.stored import dump
from crosshost.values.trace import ALL_FRAMES, Trace
from crosshost.worker.messages import AreOffered

_RECORDED_CASES, _VARIED_CASES, _STEPS = 600, 300, 5000
_GLANCE, _FIRST_LOOK = 8, 40
_MAX_HANGS = 3
# A case that hangs costs as much as dozens that don't, and one that its host doesn't survive far more.
_MOST_HUNG_CASES, _WEIGHT_OF_A_RESTART = 600, 100
# On a varied case, one of these mostly means that the input is none that the code was meant for.
_ACCIDENTS = ("IndexError", "KeyError", "TypeError", "AttributeError", "ZeroDivisionError", "UnboundLocalError")


class Sample(NamedTuple):
    case: Case
    # The same case in the port's terms.
    ported: Case
    expected: Trace
    # What the port does without any edit, and the first step at which that is wrong.
    before: Trace
    wrong_at: int | None


@dataclass
class Score:
    mended: int = 0
    # Cases that still fail at the same step: as they did before, or otherwise.
    same: int = 0
    changed: int = 0
    broken: int = 0
    # Those of the changed cases whose failing step now throws.
    throwing: int = 0
    # The verbs of the commands at which the same and the changed ones fail.
    still_failing: tuple[Hashable, ...] = ()
    # The same for those of the mended cases that fail at a later step.
    failing_later: tuple[Hashable, ...] = ()

    def __add__(self, other: "Score") -> "Score":
        return Score(*map(operator.add, astuple(self), astuple(other)))

    @property
    def confirms(self) -> bool:
        """A case may meet a second bug once the first is mended, so a few may fail in a new way."""
        return not self.broken and self.changed <= self.mended // 10


class Prover:
    def __init__(self, session: Session, suite: Suite, bench: Supervisor, unedited: Suite):
        self._session, self._suite, self._bench, self._unedited = session, suite, bench, unedited
        self._matcher, self._keep = Matcher(suite), ALL_FRAMES if suite.rules else 0
        # How many cases have run to a limit, in the search at hand.
        self._hangs = 0
        # About the CPU time that edits of the reference have taken.
        self.reference_seconds = 0.0
        # By the port and the failure's id(). The failure is kept, so that no other gets that id.
        self._mended: dict[tuple[str, int], tuple[Failure, bool]] = {}

    def begin_search(self) -> None:
        self._hangs = 0

    @property
    def is_worn_out(self) -> bool:
        return self._hangs > _MOST_HUNG_CASES

    def run(self, batch: Batch, keep: int) -> Traces:
        try:
            traces = self._bench.run_later(batch, keep=keep).result()
        except InputError:
            # An edit outside all functions may keep the port from loading.
            return [None] * len(batch.cases)
        faults = (trace.fault for trace in traces if trace and trace.fault)
        self._hangs += sum(_WEIGHT_OF_A_RESTART if fault.kind == "timeout" else 1 for fault in faults)
        return traces

    @cached_property
    def _reference(self) -> SwitchedReference:
        """With no switch on, it is the reference under a limit on CPU time, which a varied case may need."""
        session, suite = self._session, self._suite
        return session.shared((SwitchedReference, suite), lambda: SwitchedReference(session, suite))

    def case_of(self, failure: Failure) -> Case:
        """What is needed of its case, which ends in the failing step."""
        return ending_at(self._reference, failure.case, failure.step or 0)

    def verb_at(self, case: Case, step: int) -> Hashable:
        interface = self._reference.interface
        return interface.verb(case.commands[step - 1]) if step and interface.operations else None

    def _wrong_at(self, expected: Trace, actual: Trace | None) -> int | None:
        if actual is None:
            return 0
        step = self._matcher.first_difference(expected, actual)
        return actual.length if step is None and actual.fault else step

    def mending(self, failures: Sequence[Failure]) -> "Mending":
        cases = list(map(self.case_of, failures))
        expected = self._session.host(REFERENCE).run_later(Batch(self._suite, cases), keep=self._keep or 1)
        return Mending(self, self._matcher, self._session.translate(Batch(self._suite, cases)), failures, expected)

    def are_mended(self, failures: Sequence[Failure], port: Suite) -> list[bool]:
        """For a port with a bundle of its own. No failure runs on it twice."""
        if new := [failure for failure in failures if (port.port_key, id(failure)) not in self._mended]:
            answers = zip(new, self.mending(new).mended_by(port), strict=True)
            self._mended |= {(port.port_key, id(answer[0])): answer for answer in answers}
        return [self._mended[port.port_key, id(failure)][1] for failure in failures]

    @cached_property
    def recorded(self) -> list[Sample]:
        reference = self._reference
        golden = take(calls(reference, golden_cases(reference)), _RECORDED_CASES, _STEPS)
        drawn = (
            []
            if len(golden) >= _FIRST_LOOK or (not self._suite.generate and golden)
            else drawn_cases(reference, _FIRST_LOOK * 2)
        )
        written = [*calls(reference, self._suite.inputs.written), *golden]
        drawn = take(calls(reference, drawn), _RECORDED_CASES, _STEPS)
        return [*self._samples(written, trusted=True), *self._samples(drawn, trusted=False)]

    def samples(self, failures: Sequence[Failure]) -> list[Sample]:
        return self._samples(list(map(self.case_of, failures)), trusted=True) if failures else []

    def varied(self, failures: Sequence[Failure]) -> list[Sample]:
        interface = self._reference.interface
        models = [
            *map(self.case_of, failures),
            *islice(calls(self._reference, self._suite.inputs.written), len(failures) + 3),
        ]
        models = [
            case
            for case in models
            if not interface.independent_steps
            or interface.verb(case.commands[0]) == interface.verb(models[0].commands[0])
        ]
        samples = self._variants(models)
        # Variants of those that fail are likelier to fail too, and lie further from the first.
        failing = [sample.case for sample in samples if sample.wrong_at is not None]
        seen = {dump([sample.case.spec, sample.case.commands]) for sample in samples}
        further = self._variants(failing[:_FIRST_LOOK]) if len(failing) < _FIRST_LOOK else []
        # Empty lists and other signs may lie beyond what the port is for, so they count only if an edit breaks them.
        further += [sample for sample in self._variants(models, bold=True) if sample.wrong_at is None]
        return [*samples, *(one for one in further if dump([one.case.spec, one.case.commands]) not in seen)]

    def _variants(self, models: Sequence[Case], *, bold: bool = False) -> list[Sample]:
        interface = self._reference.interface
        cases = take(
            varied_cases(self._suite, models, interface, bold=bold), _VARIED_CASES // (3 if bold else 1), _STEPS
        )
        if interface.operations and cases:
            offered = self._session.reference("search").stream(self._suite, AreOffered(cases))
            cases = [case for case, is_offered in zip(cases, list(offered), strict=True) if is_offered]
        return [
            sample
            for sample in self._samples([*models, *cases], trusted=False)
            if all(error.classes[0] not in _ACCIDENTS for error in sample.expected.raised.values())
        ]

    def _samples(self, cases: Sequence[Case], *, trusted: bool) -> list[Sample]:
        cases = list({dump([case.spec, case.commands]): case for case in cases}.values())
        runs = self._reference.run(cases, keep=self._keep, hangs=_MAX_HANGS, trusted=trusted)
        usable = [(case, run.trace) for case, run in zip(cases, runs, strict=True) if not run.trace.fault]
        batch = self._session.translate(Batch(self._unedited, [case for case, _ in usable]))
        traces = self._bench.run_later(batch, keep=self._keep).result()
        return [
            Sample(case, ported, expected, before, self._wrong_at(expected, before))
            for (case, expected), ported, before in zip(usable, batch.cases, traces, strict=True)
            if before
        ]

    def is_one_sided(self, verb: Hashable, varied: Sequence[Sample]) -> bool:
        """Whether the reference returns one and the same in all these calls, so that a constant would pass too."""
        if not self.has_independent_steps:
            return False
        samples = (one for one in (*varied, *self.recorded) if one.case.commands and self.verb_at(one.case, 1) == verb)
        outcomes = {one.expected.digest(1) for one in samples if not one.expected.raised}
        return len(outcomes) < 2

    @property
    def has_independent_steps(self) -> bool:
        return self._reference.interface.independent_steps

    def effects(self, samples: Sequence[Sample], port: Suite) -> Score:
        batch = Batch(port, [one.ported for one in samples], self._reference.interface.binding)
        return self._scored(samples, self.run(batch, self._keep)) if samples else Score()

    def imitated(self, samples: Sequence[Sample], overlay: Mapping[str, bytes]) -> Score:
        """The same for an edit of the reference, with the port as the side that is right."""
        runs = self._reference.run([one.case for one in samples], keep=self._keep, overlay=overlay)
        self.reference_seconds += max((run.seconds for run in runs), default=0)
        swapped = [one._replace(expected=one.before, before=one.expected) for one in samples]
        return self._scored(swapped, [None if run.trace.fault else run.trace for run in runs])

    def are_imitated(self, failures: Sequence[Failure], overlay: Mapping[str, bytes]) -> list[bool]:
        """Whether the edited reference gives the very frame that failed."""
        cases = list(map(self.case_of, failures))
        frames = (
            run.last_frame(case)
            for case, run in zip(cases, self._reference.run(cases, keep=1, overlay=overlay), strict=True)
        )
        pairs = zip(frames, (failure.mismatch.actual for failure in failures), strict=True)
        return [bool(ours and theirs and self._matcher.comparer.agree(ours, theirs)) for ours, theirs in pairs]

    def _scored(self, samples: Sequence[Sample], traces: Traces) -> Score:
        score = Score()
        for sample, after in zip(samples, traces, strict=True):
            step, was = self._wrong_at(sample.expected, after), sample.wrong_at
            if step is not None and step == was:
                score.still_failing += (self.verb_at(sample.case, step),)
            if step is not None and (was is None or step < was):
                score.broken += 1
            elif step != was:
                score.mended += 1
                score.failing_later += () if step is None else (self.verb_at(sample.case, step),)
            elif step is not None and after and after.digest(step) == sample.before.digest(step):
                score.same += 1
            elif step is not None:
                score.changed += 1
                score.throwing += not after or bool(after.fault) or step in after.raised
        return score

    def score(self, port: Suite, varied: Sequence[Sample], *, however_many_change: bool = False) -> Score:
        """It stops as soon as the port is seen to be no patch."""
        score = Score()
        samples = list(chain(varied[:_FIRST_LOOK], self.recorded, varied[_FIRST_LOOK:]))
        for part in (samples[:_GLANCE], samples[_GLANCE:_FIRST_LOOK], samples[_FIRST_LOOK:]):
            if part:
                score += self.effects(part, port)
            if score.broken or (score.changed > max(score.mended, _GLANCE) and not however_many_change):
                break
        return score


class Mending:
    """Tells which of some failures a port mends."""

    def __init__(
        self,
        prover: Prover,
        matcher: Matcher,
        batch: Batch,
        failures: Sequence[Failure],
        expected: Future[Traces],
    ):
        self._prover, self._matcher, self._batch = prover, matcher, batch
        self._failures, self._expected = failures, expected

    def _traces(self, port: Suite) -> Traces:
        return self._prover.run(Batch(port, self._batch.cases, self._batch.binding), ALL_FRAMES if port.rules else 1)

    def mended_by(self, port: Suite) -> list[bool]:
        traces = self._traces(port)
        return list(map(self._is_mended, self._failures, self._expected.result(), traces))

    def altered_by(self, port: Suite) -> list[bool]:
        """Whether the port gives another frame at the failing step than the one that failed."""
        frames = (trace.frames[-1] if trace and trace.frames else None for trace in self._traces(port))
        pairs = zip((failure.mismatch.actual for failure in self._failures), frames, strict=True)
        return [bool(before and after and not self._matcher.comparer.agree(before, after)) for before, after in pairs]

    def _is_mended(self, failure: Failure, expected: Trace | None, actual: Trace | None) -> bool:
        if not expected or not actual or actual.fault or actual.length != expected.length:
            return False
        step, last = self._matcher.first_difference(expected, actual), expected.length - 1
        if step is None or step < last:
            return step is None
        # The failure may be one cause's share of a frame that has other causes too.
        mismatch, left = failure.mismatch, self._matcher.leaves(expected, actual, last)
        before = (
            self._matcher.comparer.glance(mismatch.expected, mismatch.actual)
            if mismatch.expected and mismatch.actual
            else []
        )
        own = [difference.steps for difference in mismatch.differences]
        return all(one in before and not any(overlap(one.steps, path) for path in own) for one in left)
