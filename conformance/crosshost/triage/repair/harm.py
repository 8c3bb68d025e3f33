"""Whether a patch does harm beyond the suite that it was found for: to another suite, or to the project's types.

A patch is harmless only if that was seen. A check that fails to run, or runs out of time, counts against it.

For example, suites `ship` and `gift` both import `THRESHOLD = 60`, and the reference of `ship` has 50. Changing the
constant mends `ship`, but `gift(55)` agreed and now differs, so that edit is no patch.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice

from crosshost.check.further_cases import calls, drawn_cases, golden_cases, take
from crosshost.check.matcher import Matcher
from crosshost.check.variation import varied_cases
from crosshost.errors import CrosshostError, UnavailableError
from crosshost.hosts.host import Batch
from crosshost.hosts.process import HostFault
from crosshost.hosts.session import Session
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.toolchain.typecheck import TypeCheck
from crosshost.triage.own_scripts import own_scripts
from crosshost.triage.repair.callers import importers_in, unchecked_callers
from crosshost.triage.repair.edit import Edit, edited
from crosshost.triage.repair.trials import limited
from crosshost.values.trace import ALL_FRAMES, Trace
from crosshost.worker.messages import AreOffered

__all__ = ["harm_of", "unchecked_callers"]

# As many as a small suite records, since drawing is the slow part.
_DRAWN_CASES = 60
# Of each kind of varied case, and of the drawn ones once they are split into calls.
_FURTHER_CASES = 400
_FURTHER_STEPS = 5000
# Few enough that the deadline is kept, and that a harmful edit is rejected early.
_CASES_AT_ONCE = 250
# What the unedited port does is kept for the next edit, but only for this many batches, since traces may be large.
_REMEMBERED_BATCHES = 12
# After this many cases on which the reference hangs, the rest of a batch is not run.
_MAX_HANGS = 3


def harm_of(session: Session, suite: Suite, edit: Edit) -> str | None:
    """Why the edit, which was found for `suite`, is unsafe. None if it is safe."""
    file, text = edit.script.file, edited(edit.script, [edit])
    # The compiler takes seconds, and is a process of its own, so the other suites run beside it.
    with ThreadPoolExecutor(1, "crosshost-types") as pool:
        key = _harm_to_types, file, text
        to_types = pool.submit(session.shared, key, lambda: _harm_to_types(session, edit, text))
        for other in importers_in(session).suites_bundling(file):
            if other.name != suite.name and (harm := _harm_to_suite(session, other, edit, text)):
                return harm
        return to_types.result()


def _harm_to_suite(session: Session, suite: Suite, edit: Edit, text: bytes) -> str | None:
    def check() -> str | None:
        try:
            broken = session.shared((_OtherSuite, suite.name), lambda: _OtherSuite(session, suite)).broken_by(edit)
        except (CrosshostError, HostFault) as error:
            return f"suite {suite.name} uses {edit.script.file.name} too, and can't be checked: {error.message}"
        return f'it breaks suite {suite.name}, in the case "{broken.name}"' if broken else None

    return session.shared((_harm_to_suite, suite.name, edit.script.file, text), check)


def _harm_to_types(session: Session, edit: Edit, text: bytes) -> str | None:
    file, scratch, drafts = edit.script.file, session.workspace.folder, session.bundler.drafts
    check = session.shared((TypeCheck, file), lambda: TypeCheck(session.project, scratch, file, drafts))
    try:
        errors = check.added_errors(text, session.deadline)
    except CrosshostError as error:
        return f"its types can't be checked: {error.message}"
    return f"it adds a type error: {errors[0]}" if errors else None


class _OtherSuite:
    """Runs cases on the port with and without an edit. The reference is asked only about those that change."""

    def __init__(self, session: Session, suite: Suite):
        self._session, self._suite, self._matcher = session, suite, Matcher(suite)
        self._reference = session.shared((SwitchedReference, suite), lambda: SwitchedReference(session, suite))
        self._keep = ALL_FRAMES if suite.rules else 0
        # By a batch's number: its cases in the port's terms, and the unedited port's traces in each time zone.
        self._baselines: dict[int, tuple[Batch, list[list[Trace]]]] = {}

    def broken_by(self, edit: Edit) -> Case | None:
        """A case that goes wrong sooner with the edit than without it."""
        session, suite = self._session, self._suite
        scripts = [edit.script, *(one for one in own_scripts(session, suite) if one.file != edit.script.file)]
        unedited, port = limited(suite, scripts), limited(suite, scripts, [edit])
        # esbuild leaves out a function that this port never calls.
        if session.bundler.port(unedited, "node").code == session.bundler.port(port, "node").code:
            return None
        has_run = False
        for number, (cases, are_recorded) in enumerate(self._batches()):
            if time.monotonic() > session.deadline:
                raise _unchecked("time ran out")
            if not (baseline := self._baselines.get(number)):
                ported = session.translate(Batch(suite, cases))
                baseline = ported, self._traces(unedited, ported)
                if number < _REMEMBERED_BATCHES:
                    self._baselines[number] = baseline
            ported, in_each_zone = baseline
            for before, after in zip(in_each_zone, self._traces(port, ported), strict=True):
                has_run = has_run or any(not trace.fault for trace in before)
                changed = [one for one in zip(cases, before, after, strict=True) if _differ(one[1], one[2])]
                if changed and (broken := self._first_broken(changed, are_recorded)):
                    return broken
        if not has_run:
            raise _unchecked("none of its cases runs")
        return None

    def _recorded(self) -> Iterator[Case]:
        return calls(self._reference, chain(self._suite.inputs.written, golden_cases(self._reference)))

    @cached_property
    def _further(self) -> list[Case]:
        """Newly drawn cases, and variants, in which the constructor's arguments vary too."""
        reference = self._reference
        cases = take(calls(reference, drawn_cases(reference, _DRAWN_CASES)), _FURTHER_CASES, _FURTHER_STEPS)
        models = [*islice(self._recorded(), _FURTHER_CASES), *cases]
        for bold in (False, True):
            varied = varied_cases(self._suite, models, reference.interface, bold=bold)
            cases += take(varied, _FURTHER_CASES, _FURTHER_STEPS)
        return cases

    def _batches(self) -> Iterator[tuple[list[Case], bool]]:
        for are_recorded in (True, False):
            cases = self._recorded() if are_recorded else iter(self._further)
            while batch := list(islice(cases, _CASES_AT_ONCE)):
                yield batch, are_recorded

    def _traces(self, port: Suite, ported: Batch) -> list[list[Trace]]:
        """A list for each time zone. The zones run side by side."""
        benches = map(self._session.bench, self._suite.timezones)
        runs = [bench.run_later(Batch(port, ported.cases, ported.binding), keep=self._keep) for bench in benches]
        in_each_zone = [run.result() for run in runs]
        if any(trace is None for traces in in_each_zone for trace in traces):
            raise _unchecked("some of its cases did not run")
        return [[trace for trace in traces if trace] for traces in in_each_zone]

    def _first_broken(self, changed: Sequence[tuple[Case, Trace, Trace]], are_recorded: bool) -> Case | None:
        if not are_recorded and self._reference.interface.operations:
            offered = self._session.reference("search").stream(self._suite, AreOffered([one[0] for one in changed]))
            changed = [one for one, is_offered in zip(changed, list(offered), strict=True) if is_offered]
        cases = [case for case, _, _ in changed]
        runs = self._reference.run(cases, keep=self._keep, hangs=_MAX_HANGS, trusted=are_recorded)
        for (case, before, after), run in zip(changed, runs, strict=True):
            if not run.trace.fault and self._right_steps(run.trace, after) < self._right_steps(run.trace, before):
                return case
        # A varied case may be one that the reference was never meant for, but then some others must have run.
        faults = [run.trace.fault for run in runs]
        if any(faults) and (are_recorded or all(faults)):
            raise _unchecked("its reference fails on a case that the patch changes")
        return None

    def _right_steps(self, expected: Trace, actual: Trace) -> int:
        step = self._matcher.first_difference(expected, actual)
        return actual.length if step is None else step


def _differ(before: Trace, after: Trace) -> bool:
    def outcome(trace: Trace) -> object:
        classes = {step: error.classes for step, error in trace.raised.items()}
        return trace.digests, bool(trace.fault), classes, trace.details

    return outcome(before) != outcome(after)


def _unchecked(reason: str) -> UnavailableError:
    return UnavailableError(reason, hint="Run crosshost verify on that suite.")
