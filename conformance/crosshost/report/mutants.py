"""What `mutate` found, as a person reads it."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.text import Text

from crosshost.findings import Mutant, Mutants, Report, SuiteSummary
from crosshost.report.commands_text import value_text
from crosshost.report.finding import safe
from crosshost.report.terminal import problem_blocks
from crosshost.words import counted

_WIDTH = 110


def mutants_text(report: Report, *, saved: bool) -> Text:
    measured = [(suite, suite.mutants) for suite in report.suites if suite.mutants]
    blocks = [Text("\n").join(_overview(suite, mutants)) for suite, mutants in measured]
    blocks += [Text("\n").join(_missed(suite, mutant)) for suite, mutants in measured for mutant in mutants.missed]
    blocks += problem_blocks(report)
    blocks += [safe(f"{suite.name}: {note}") for suite in report.suites for note in suite.notes]
    caught, missed = sum(suite.caught for _, suite in measured), sum(len(suite.missed) for _, suite in measured)
    if missed:
        advice = "With the saved cases they catch these." if saved else "To add the cases, run again with --save."
        verdict = Text(f"The fixtures missed {counted(missed, 'mistake')} and caught {caught:,}. {advice}", "bold red")
    elif report.status == "incomplete":
        verdict = Text("Incomplete: no mistake was missed, but not everything was measured.", "bold yellow")
    else:
        limit = " Some calls were not tried." if any(mutants.untried for _, mutants in measured) else ""
        verdict = Text(f"The fixtures caught {counted(caught, 'mistake')}, and missed none.{limit}", "bold green")
    return Text("\n\n").join([*blocks, verdict])


def _overview(suite: SuiteSummary, mutants: Mutants) -> Iterator[Text]:
    counts = f": {mutants.caught:,} caught, {len(mutants.missed):,} missed, in {counted(suite.cases, 'case')}"
    yield Text.assemble(safe(suite.name, "bold"), counts)
    if mutants.no_difference:
        yield Text("  no case was found in which these make a difference:")
        by_cause: dict[str, list[Mutant]] = {}
        for mutant in mutants.no_difference:
            by_cause.setdefault(mutant.cause, []).append(mutant)
        for cause, alike in sorted(by_cause.items()):
            yield _places(f"    {cause:19}", alike)
    if mutants.unreached:
        yield Text("  no case reaches:")
        yield _places("    ", mutants.unreached)
    if mutants.untried:
        yield Text("  not tried, since no wrong port of these calls is known:")
        for call in sorted({mutant.change for mutant in mutants.untried}):
            yield _places(f"    {call:18} ", [mutant for mutant in mutants.untried if mutant.change == call])


def _places(label: str, mutants: Sequence[Mutant]) -> Text:
    lines: dict[str, dict[str, None]] = {}
    for mutant in mutants:
        file, _, line = mutant.at.rpartition(":")
        lines.setdefault(file, {})[line] = None
    text = "; ".join(f"{file}:{', '.join(numbers)}" for file, numbers in lines.items())
    wrapped = textwrap.fill(
        text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label), break_long_words=False
    )
    return safe(wrapped, "dim")


def _missed(suite: SuiteSummary, mutant: Mutant) -> Iterator[Text]:
    yield Text.assemble(("missed", "bold red"), ": ", safe(f"{suite.name}, {mutant.cause} at {mutant.at}", "bold"))
    yield Text.assemble(("  mistake    ", "dim"), safe(mutant.change))
    if mutant.spec != {}:
        yield Text.assemble(("  spec patch ", "dim"), safe(value_text(mutant.spec)))
    yield Text.assemble(("  caught by  ", "dim"), safe(value_text(mutant.commands, 400)))
