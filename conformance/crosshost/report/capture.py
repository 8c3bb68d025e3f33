"""What `record --from-pytest` tells about the tests, and about the calls that it kept."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from rich.text import Text

from crosshost.commands.capture import Capture
from crosshost.report.finding import safe
from crosshost.values.calls import is_wait
from crosshost.words import counted, listed
from crosshost.worker.capture.outcome import MOST_PARAMETER_SETS, Outcome

_SHOWN_NAMES = 3
_SHOWN_REASONS = 12
_SHOWN_REMOVALS = 100


def capture_text(captures: Collection[Capture]) -> Text:
    """The suites of one pattern are told together."""
    groups: dict[str, list[Capture]] = defaultdict(list)
    for capture in captures:
        groups[capture.suite.family or capture.suite.name].append(capture)
    warnings = [safe(f"warning: {line}", "yellow") for line in _warnings(next(iter(captures)).outcome)]
    return Text("\n").join([*warnings, *(safe(line) for name, own in groups.items() for line in _lines(name, own))])


def _some(names: Sequence[str]) -> str:
    others = [f"{len(names) - _SHOWN_NAMES:,} more"] if len(names) > _SHOWN_NAMES else []
    return listed([*names[:_SHOWN_NAMES], *others])


def _warnings(outcome: Outcome) -> Iterator[str]:
    if outcome.failed:
        yield (
            f"{counted(len(outcome.failed), 'test')} failed and {len(outcome.passed):,} passed. "
            f"A failed test adds no case, and keeps its earlier ones: {_some(sorted(outcome.failed))}"
        )
    if outcome.left_out:
        yield (
            f"{counted(outcome.left_out.total(), 'parameter set')} not run, since a test gives at most "
            f"{MOST_PARAMETER_SETS:,}: {_some([name for name, _ in outcome.left_out.most_common()])}. "
            "To add others, choose them with -- -k EXPRESSION"
        )


def _lines(name: str, captures: Sequence[Capture]) -> Iterator[str]:
    cases = [case for one in captures for case in one.captured.cases]
    calls = counted(sum(not is_wait(command) for case in cases for command in case.commands), "call")
    repeats = sum(one.captured.repeats for one in captures)
    once = f"; {counted(repeats, 'repeated call')} kept once" if repeats else ""
    yield f"{name}: kept {calls} from the tests, in {counted(len(cases), 'case')}{once}"
    if captures[0].suite.family and (idle := [one.suite.name for one in captures if not one.merged.cases]):
        yield f"  no case from the tests for {len(idle):,} of {counted(len(captures), 'suite')}: {_some(idle)}"
    yield from _not_kept(captures)
    removals = [removal for one in captures for removal in one.merged.removals]
    for removal in removals[:_SHOWN_REMOVALS]:
        yield f"  removed {counted(removal.calls, 'call')} of {removal.case}: {removal.reason}"
    if rest := removals[_SHOWN_REMOVALS:]:
        yield f"  removed {counted(sum(one.calls for one in rest), 'call')} of {counted(len(rest), 'more case')}"


def _not_kept(captures: Sequence[Capture]) -> Iterator[str]:
    dropped: dict[str, list[str]] = defaultdict(list)
    for capture in captures:
        for reason, tests in capture.captured.dropped.items():
            dropped[reason] += tests
    commonest = sorted(dropped.items(), key=lambda pair: -len(pair[1]))
    for reason, tests in commonest[:_SHOWN_REASONS]:
        yield f"  not kept ({len(tests):,}): calls that {reason}, as in {tests[0]}"
    if rest := commonest[_SHOWN_REASONS:]:
        yield f"  not kept ({sum(len(tests) for _, tests in rest):,}): calls with {counted(len(rest), 'rarer reason')}"
