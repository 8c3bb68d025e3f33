"""A report as a person reads it in a terminal or a log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.text import Text

from crosshost.findings import Gap, Report, SuiteSummary
from crosshost.report.families import as_one_suite, families_of, folded_gaps
from crosshost.report.finding import finding_text, safe
from crosshost.report.status_text import status_lines
from crosshost.words import counted, listed

_SHOWN_FINDINGS = 25
# With a pattern suite, the table of status gives the overview.
_SHOWN_FINDINGS_OF_A_LIBRARY = 10
_SHOWN_PLACES = 20
# Those that are no kind of finding, the worst first. A host that a suite doesn't run on has none.
_MILD_VERDICTS = ("incomplete", "known", "agree", "")
_STYLES = {"agree": "green", "known": "yellow", "incomplete": "yellow", "differ": "red"}


def report_text(report: Report) -> Text:
    parts = list(_matrix(report)), list(map(safe, all_notes(report))), status_lines(report)
    blocks = [*problem_blocks(report), *(Text("\n").join(lines) for lines in parts if lines)]
    blocks.append(safe(conclusion(report), f"bold {_STYLES[report.status]}"))
    return Text("\n\n").join(blocks)


def problem_blocks(report: Report) -> Iterator[Text]:
    """The findings, and what went unchecked."""
    is_library = len(families_of(report)) < len(report.suites)
    shown = _SHOWN_FINDINGS_OF_A_LIBRARY if is_library else _SHOWN_FINDINGS
    yield from map(finding_text, report.findings[:shown])
    if len(report.findings) > shown:
        one = " To see one function's, add --only MODULE.NAME." if is_library else ""
        yield Text(f"... and {counted(len(report.findings) - shown, 'more finding')}; --json has them all.{one}")
    for gap in folded_gaps(report):
        yield Text.assemble(("incomplete", "bold yellow"), ": ", safe(gap_text(gap).replace("\n", "\n  ")))


def gap_text(gap: Gap) -> str:
    place = " on ".join(filter(None, (gap.suite, gap.host)))
    return f"{place}: {gap.message}" if place else gap.message


def host_names(report: Report) -> list[str]:
    return list(dict.fromkeys(host.name for suite in report.suites for host in suite.hosts))


def suite_rows(report: Report) -> Iterator[tuple[str, int, int, list[tuple[str, str]]]]:
    """For each suite or pattern suite: its name, cases and steps, and for each host the worst verdict and its text."""
    for name, members in families_of(report).items():
        verdicts = [worst_verdict(report, members, host) for host in host_names(report)]
        title = name if len(members) == 1 else f"{name} ({counted(len(members), 'module')})"
        yield title, sum(suite.cases for suite in members), sum(suite.steps for suite in members), verdicts


def worst_verdict(report: Report, members: Sequence[SuiteSummary], host: str) -> tuple[str, str]:
    """The verdict, and its text for a table: "divergence in 12", if not all of a pattern suite's members have it."""
    counts = Counter(report.verdict(suite, host) for suite in members)
    faults = [verdict for verdict, _ in counts.most_common() if verdict not in _MILD_VERDICTS]
    shown = faults or [next(filter(counts.__contains__, _MILD_VERDICTS))]
    if counts[shown[0]] == len(members):
        return shown[0], shown[0] or "-"
    return shown[0], ", ".join(f"{verdict} in {counts[verdict]:,}" for verdict in shown)


def _matrix(report: Report) -> Iterator[Text]:
    # Not a rich Table: that would cut names to fit the 80 columns that it assumes of a log.
    hosts = host_names(report)
    rows = [[safe(name, "dim") for name in ("suite", "cases", "steps", *hosts)]]
    for name, cases, steps, verdicts in suite_rows(report):
        cells = (Text(text, _STYLES.get(verdict, "red" if verdict else "dim")) for verdict, text in verdicts)
        rows.append([safe(name), Text(f"{cases:,}"), Text(f"{steps:,}"), *cells])
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        for number, (cell, width) in enumerate(zip(row, widths, strict=True)):
            cell.align("right" if number in (1, 2) else "left", width)
        line = Text("  ").join(row)
        line.rstrip()
        yield line


def all_notes(report: Report) -> Iterator[str]:
    for name, members in families_of(report).items():
        yield from (f"{name}: {note}" for note in suite_notes(as_one_suite(name, members)))


def suite_notes(suite: SuiteSummary) -> Iterator[str]:
    yield from suite.notes
    yield from coverage_notes(suite)
    if suite.both_raised:
        yield f"{counted(suite.both_raised, 'step')} agreed only because both sides raised"
    if stepped := [host for host in suite.hosts if host.page_steps]:
        steps, browsers = counted(stepped[0].page_steps, "step"), listed(host.name for host in stepped)
        yield f"{steps} also run through the page's own code, and {stepped[0].clicked:,} clicked, in {browsers}"
    elif clicked := [host for host in suite.hosts if host.clicked]:
        browsers = listed(host.name for host in clicked)
        yield f"{counted(clicked[0].clicked, 'step')} also played on the page, in {browsers}"
    for rule in suite.rules:
        if not rule.matched:
            yield unmatched_rule(rule.path)
        elif rule.largest:
            errors = ", ".join(f"{unit} {error:.3g}" for unit, error in rule.largest.items())
            yield f'largest error accepted under "{rule.path}": {errors}'
    for known in suite.known:
        if known.count:
            yield f"known difference in {counted(known.count, 'case')}: {known.reason}"


def coverage_notes(suite: SuiteSummary) -> Iterator[str]:
    for side, coverage in (("reference", suite.coverage.reference), ("port", suite.coverage.port)):
        if coverage:
            counts = f"{coverage.reached:,} of {coverage.branches:,}"
            share = f"the cases reach {coverage.percent}% of the {side}'s branches ({counts})"
            yield f"{share}; never {places_text(coverage.missed)}" if coverage.missed else share


def places_text(places: Sequence[str], most: int = _SHOWN_PLACES) -> str:
    """As in "a.py:3, 7; b.py:12"."""
    shown = groupby((place.rpartition(":") for place in places[:most]), lambda parts: parts[0])
    text = "; ".join(f"{file}:{', '.join(parts[2] for parts in lines)}" for file, lines in shown)
    return text + (f" and {len(places) - most:,} more" if len(places) > most else "")


def unmatched_rule(path: str) -> str:
    return f'the compare rule "{path}" matches no path; check its spelling'


def conclusion(report: Report) -> str:
    """The verdict in one line."""
    alone = " The reference didn't run: the port was held against the golden files alone."
    narrowed = (
        f" Only {listed(report.only)} {'was' if len(report.only) == 1 else 'were'} checked." if report.only else ""
    )
    return _outcome(report) + narrowed + ("" if report.reference_ran else alone)


def _outcome(report: Report) -> str:
    run = f" (shard {report.shard.index}/{report.shard.count})" if report.shard else ""
    run += "" if report.seed is None else f" (seed {report.seed})"
    if report.status == "differ":
        unchecked = " Some of the run went unchecked." if report.gaps else ""
        return f"{counted(len(report.findings), 'finding')}{_in_suites(report)}{run}.{unchecked}"
    if report.status == "incomplete" and report.shard and not report.gaps:
        return f"Incomplete{run}: no case falls to this shard. Use fewer shards."
    if report.status == "incomplete":
        return f"Incomplete{run}: no difference was found, but not everything was checked."
    steps, cases = sum(suite.steps for suite in report.suites), sum(suite.cases for suite in report.suites)
    apart = ", apart from known differences" if report.known else ""
    return f"All hosts agree on {counted(steps, 'step')} in {counted(cases, 'case')}{apart}{run}."


def _in_suites(report: Report) -> str:
    differing = dict.fromkeys(suite for finding in report.findings for suite in finding.suites)
    family_of = {suite.name: suite.family for suite in report.suites}
    groups: dict[str, list[str]] = {}
    for name in differing:
        groups.setdefault(family_of.get(name) or name, []).append(name)
    places = (names[0] if len(names) == 1 else f"{len(names):,} modules of {group}" for group, names in groups.items())
    return f" in {listed(places)}" if groups else ""
