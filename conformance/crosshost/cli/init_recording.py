"""The first recording of a new suite, and what `init` says where there can be none."""

from collections.abc import Iterator
from dataclasses import dataclass

from crosshost.check.generation import GenerationFault, generated_cases
from crosshost.cli.scaffold import Scaffold, exists
from crosshost.commands.record import record_suite
from crosshost.errors import InputError, short_path
from crosshost.hosts.session import Session
from crosshost.report.terminal import coverage_notes, problem_blocks
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Generate, Suite
from crosshost.words import counted, shortened

# A constructor may refuse most of the arguments that are drawn for it, so this many cases are drawn to get one call.
_CASES_FOR_A_CALL = 100


@dataclass(frozen=True)
class FirstRecording:
    lines: list[str]
    # Why drawn cases can't be recorded, if they are what stands in the way.
    drawing_problem: str = ""
    # Whether there are none at all. Otherwise `lines` says how to mend them.
    draws_nothing: bool = False


def unrecorded(suite: Suite, advice: list[str]) -> list[str]:
    return [f"The suite {suite.name} is not recorded yet.", *advice]


def first_recording(scaffold: Scaffold, session: Session, suite: Suite) -> FirstRecording:
    if session.interface(suite).has_no_function:
        return FirstRecording(
            [f"The suite {suite.name} has no function to record. It reports the classes that go unchecked."]
        )
    obstacle = _spec_obstacle(session, suite)
    if obstacle or exists(suite.golden_file):
        return FirstRecording(unrecorded(suite, obstacle or [f"{short_path(suite.golden_file)} was there already."]))
    if suite.generate and (why := list(_generation_obstacle(session, suite))):
        advice = [
            f"It has no generated cases: {why[0]}",
            *(f"  {line}" for line in why[1:]),
            "  To get them after that, add to the suite in pyproject.toml: generate = { cases = 200 }",
        ]
        return FirstRecording(advice, why[0], draws_nothing=True)
    return _record(scaffold, session, suite)


def _spec_obstacle(session: Session, suite: Suite) -> list[str]:
    """Cases drawn while the constructor rejects the spec would be empty, and `record` would keep them."""
    if session.interface(suite).operations:
        return []
    (trace,) = session.host(REFERENCE).run(suite, [Case("start", [])], keep=1, careful=True)
    assert trace
    problem = trace.fault.message if trace.fault else trace.raised.get(0)
    if not problem:
        return []
    return [
        f"The reference can't start from its spec: {problem}",
        f"Put what its constructor takes in {short_path(suite.inputs.spec_file)}.",
    ]


def _generation_obstacle(session: Session, suite: Suite) -> Iterator[str]:
    """The problem, and then the lines of a hint."""
    interface = session.interface(suite)
    try:
        cases = list(generated_cases(session, suite, Generate(cases=1)))
        if interface.operations and not cases[0].commands:
            cases = list(generated_cases(session, suite, Generate(cases=_CASES_FOR_A_CALL, steps=1)))
            (trace,) = session.host(REFERENCE).run(suite, cases[:1], keep=1)
            if trace and 0 in trace.raised and not trace.left_unrun(0) and not any(case.commands for case in cases):
                yield f"the constructor refuses drawn arguments, as with {shortened(str(trace.raised[0]), 80)}"
                yield f"Put arguments that it takes in {short_path(suite.inputs.spec_file)}."
    except InputError as error:
        yield from (error.message, *error.hint.splitlines())
    except GenerationFault as fault:
        yield str(fault)


def _record(scaffold: Scaffold, session: Session, suite: Suite) -> FirstRecording:
    scaffold.expect(suite.golden_file)
    recording, report = record_suite(session, suite)
    # A refused call leaves the other calls recorded, and `verify` then repeats the gap.
    if report.exit and not (recording.written and recording.triage.judge.tally.unrun):
        scaffold.discard(suite.golden_file)
        advice = [f"\n{block.plain}" for block in problem_blocks(report)]
        if session.interface(suite).operations and any(finding.kind == "timeout" for finding in report.findings):
            advice.append("\nTo draw smaller values, add to the suite the like of: ranges = { int = [0, 20] }")
        if len(session.interface(suite).operations) > 1:
            advice.append('\nTo leave a function out, add to the suite: skip = ["NAME"]')
        problems = [*(finding.message for finding in report.findings), *(gap.message for gap in report.gaps)]
        return FirstRecording(unrecorded(suite, advice), shortened(next(iter(problems), ""), 200))
    (summary,) = report.suites
    return FirstRecording(
        [
            *coverage_notes(summary),
            *(f"incomplete: {gap.message}" for gap in report.gaps),
            *(f"warning: {note}" for note in summary.notes),
            f"Recorded {suite.name}: {counted(summary.cases, 'case')}, {counted(summary.steps, 'step')}.",
        ]
    )
