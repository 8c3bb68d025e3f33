"""Checks on any recorded project that no rewritten copy acts otherwise than the code as it is written.

    python -m benchmarks.instrumented path/to/pyproject.toml [SUITE ...]

Each copy runs a seeded sample of the recorded cases, and must give the plain side's digests and errors. Blame's own
check (triage/faithful.py) is not in the way here, so a difference that it would hide is printed. Exits with 1 on any.
"""

import argparse
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crosshost.causes.shapes import FUNCTIONS, field, text_of
from crosshost.check.matcher import Matcher
from crosshost.errors import CrosshostError
from crosshost.golden import Reader
from crosshost.hosts.session import Session
from crosshost.hosts.supervisor import Supervisor, Traces
from crosshost.suite.case import Case
from crosshost.suite.config import load_project
from crosshost.suite.model import REFERENCE, Suite
from crosshost.suite.statement import MAX_TURNS, Focus
from crosshost.toolchain.probes.branches import with_branches_noted
from crosshost.toolchain.probes.statements import StatementRewriter
from crosshost.toolchain.probes.syntax import Script, walk
from crosshost.triage.own_scripts import own_scripts
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.trials import Trials, limited
from crosshost.triage.untraced import Untraced
from crosshost.values.trace import ALL_FRAMES

# Probes slow the code down, and that is no difference.
SECONDS_FOR_A_CASE = 60
FOCUSES = {
    "statements": Focus("statements"),
    "calls": Focus("calls"),
    "the statements of one step": Focus("statements", steps=[2]),
}


class Copy(NamedTuple):
    side: str
    name: str
    host: Supervisor
    # None if it doesn't build.
    suite: Suite | None


class Outcome(NamedTuple):
    suite: str
    copy: str
    # Empty if the copy acts as the plain side does.
    problem: str


def sampled_cases(suite: Suite, count: int, steps: int, seed: int) -> list[Case]:
    with Reader(suite.golden_file) as reader:
        cases = [entry.case for entry in reader]
    return [case.until(steps) for case in random.Random(seed).sample(cases, min(count, len(cases)))]


def copies_of(session: Session, suite: Suite, switches: int, seed: int) -> Iterator[Copy]:
    """`switches` is the number of trial edits to switch on, one at a time."""
    yield Copy("reference", "branches", session.reference("branches", variant="branches").supervisor, suite)
    tracing = session.reference("statements", variant="statements").supervisor
    for name, focus in FOCUSES.items():
        yield Copy("reference", name, tracing, suite.variant(focus=focus._asdict()))
    if not suite.port:
        return
    bench, scripts, rewriter = session.bench(), own_scripts(session, suite), StatementRewriter()
    traced = suite.with_overlay({script.file: rewriter.rewritten(script) for script in scripts})
    for name, focus in (FOCUSES | {"reach": Focus("reach")}).items():
        yield Copy("port", name, bench, traced.variant(focus=focus._asdict()))
    branches = {script.file: with_branches_noted(script, {}, {}) for script in scripts}
    yield Copy("port", "branches", bench, suite.with_overlay(branches))
    yield Copy("port", "loop limits", bench, limited(suite, scripts))
    edits = list(idle_edits(scripts))
    ports = list(Trials(session, suite, scripts).ports(edits, MAX_TURNS))
    if edits:
        yield Copy("port", "trial edits, all off", bench, ports[0][1].variant(trial_edit=0) if ports else None)
    for edit, port in random.Random(seed).sample(ports, min(switches, len(ports))):
        yield Copy("port", f"a trial edit at {edit.script.file.name}:{edit.lines[0]}", bench, port)


def idle_edits(scripts: Sequence[Script]) -> Iterator[Edit]:
    """For each function, an edit that puts the start of its body in its own place."""
    for script in scripts:
        for node in walk(script.root):
            if node.type in FUNCTIONS and (body := field(node, "body")):
                parts = body.named_children[:1] if body.type == "statement_block" else [body]
                yield from (Edit.of(script, [(part, text_of(part))]) for part in parts)


def outcomes(
    file: Path, names: Sequence[str] = (), *, cases: int = 30, steps: int = 200, switches: int = 30, seed: int = 1
) -> Iterator[Outcome]:
    project = load_project(file)
    with Session(project) as session:
        for whole in project.suites.values():
            if (names and whole.name not in names) or not whole.golden_file.exists():
                continue
            suite = whole.variant(timeout=SECONDS_FOR_A_CASE)
            sample, keep = sampled_cases(suite, cases, steps, seed), ALL_FRAMES if suite.rules else 0
            # A case that hangs or is slow on the plain side is left out, so that side has the suite's own timeout.
            plain = {"reference": session.host(REFERENCE).run(whole, sample, keep=keep)}
            if suite.port:
                plain["port"] = session.host("node").run(whole, sample, keep=keep)
            for copy in copies_of(session, suite, switches, seed):
                yield Outcome(suite.name, f"{copy.side}, {copy.name}", problem_of(copy, sample, plain[copy.side], keep))
            yield from (Outcome(suite.name, "port", note) for note in Untraced.of(session, suite).notes)


def problem_of(copy: Copy, cases: Sequence[Case], plain: Traces, keep: int) -> str:
    ending = [(case, trace) for case, trace in zip(cases, plain, strict=True) if trace and not trace.fault]
    if not copy.suite:
        return "it doesn't build"
    # Code that only raises would act alike in every copy.
    if not any(trace.exercised for _, trace in ending):
        return "no case runs to its end with a step that doesn't raise"
    try:
        traces = copy.host.run(copy.suite, [case for case, _ in ending], keep=keep)
    except CrosshostError as error:
        return str(error)
    matcher = Matcher(copy.suite)
    for (case, expected), trace in zip(ending, traces, strict=True):
        if not trace or trace.fault:
            return f"case {case.name} doesn't end: {trace.fault.message if trace and trace.fault else 'not run'}"
        if (step := matcher.first_difference(expected, trace, strict=True)) is not None:
            return (
                f"case {case.name} differs at step {step}: {str(case.commands[step - 1] if step else case.spec)[:200]}"
            )
        if type(trace.probe) is dict and (untraced := trace.probe.get("untraced")):
            return ": ".join(untraced[0])
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", type=Path, help="the project's pyproject.toml")
    parser.add_argument("suites", nargs="*", help="all, if none is named")
    parser.add_argument("--cases", type=int, default=30, help="how many recorded cases of each suite to run")
    parser.add_argument("--steps", type=int, default=200, help="at most this many steps of each")
    parser.add_argument("--switches", type=int, default=30, help="how many trial edits to switch on")
    parser.add_argument("--seed", type=int, default=1)
    options = vars(parser.parse_args())
    try:
        found = list(outcomes(options.pop("config").resolve(), options.pop("suites"), **options))
    except CrosshostError as error:
        parser.exit(2, f"{error}\n")
    if not found:
        parser.exit(2, "No such suite is recorded. Run crosshost record first.\n")
    problems = [outcome for outcome in found if outcome.problem]
    for outcome in problems:
        print(": ".join(outcome))
    print(f"{len(found) - len(problems)} of {len(found)} rewritten copies act as the plain code does.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
