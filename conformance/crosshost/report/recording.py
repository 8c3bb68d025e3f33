"""What `record` tells about one suite."""

import re
from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from crosshost.commands.record import Change, Recording
from crosshost.errors import short_path
from crosshost.findings import Report
from crosshost.report.finding import safe
from crosshost.report.terminal import coverage_notes, problem_blocks
from crosshost.suite.case import GENERATED_NAME
from crosshost.words import counted, visible

_SHOWN_WRITTEN = 100
_SHOWN_GENERATED = 5
_SHOWN_KINDS = 20
_STYLES = {"added": "green", "removed": "red", "changed": "yellow"}


def recording_text(recording: Recording, report: Report, *, with_changes: bool = True) -> Text:
    lines = [safe(f"{recording.suite.name}: {_outcome(recording, report)}", "bold")]
    if with_changes and recording.changes and not recording.refused:
        lines.append(changes_text(recording))
    lines += [safe(f"  {note}") for suite in report.suites for note in coverage_notes(suite)]
    lines += [safe(f"  warning: {note}", "yellow") for suite in report.suites for note in suite.notes]
    return Text("\n\n").join([Text("\n").join(lines), *problem_blocks(report)])


def changes_text(recording: Recording) -> Text:
    behaviour = [safe(f"  {line}") for line in recording.behaviour.lines(_SHOWN_KINDS)]
    if not recording.behaviour.first_changes:
        return Text("\n").join([*_changes(recording.changes), *behaviour])
    # A change of the state reaches most cases, so their names would bury it.
    changed = [change for change in recording.changes if change.kind == "changed"]
    others = [change for change in recording.changes if change.kind != "changed"]
    more = f"; and {counted(len(changed) - 1, 'more case')}" if len(changed) > 1 else ""
    return Text("\n").join([*behaviour, *_changes(others), _line("changed", _change(changed[0]) + more)])


def recording_markdown(recording: Recording) -> str:
    """For a pull request. Users' text stands only in code spans, which it can't end."""
    counts = Counter(change.kind for change in recording.changes)
    cases = ", ".join(f"{counted(count, 'case')} {kind}" for kind, count in counts.items()) or "No change"
    text = f"### {_code(recording.suite.name)}\n\n{'Not recorded' if recording.refused else cases}.\n"
    for heading, examples in recording.behaviour.summary():
        text += f"\n- {_code(heading)}\n" + "".join(f"  - {_code(example)}\n" for example in examples)
    if following := recording.behaviour.following():
        text += f"\n<details><summary>Also changed: {counted(len(following), 'path')}</summary>\n\n"
        text += "".join(f"- {_code(path)} in {counted(cases, 'case')}\n" for path, cases in following)
        text += "\n</details>\n"
    if unseen := recording.behaviour.unseen:
        text += f"\nFor {counted(unseen, 'changed case')}, the golden file holds only digests.\n"
    return text


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {visible(text).replace(chr(10), ' ')} {fence}"


def _outcome(recording: Recording, report: Report) -> str:
    (summary,), file = report.suites, short_path(recording.suite.golden_file)
    size = f"{counted(summary.cases, 'case')}, {counted(summary.steps, 'step')}"
    if recording.refused:
        return "not recorded"
    if recording.written:
        return f"wrote {file} ({size})"
    if recording.declined:
        return "left as it was"
    return f"{file} is stale; crosshost record would rewrite it" if recording.outdated else f"unchanged ({size})"


def _changes(changes: list[Change]) -> Iterator[Text]:
    for kind in _STYLES:
        for generated, limit in ((False, _SHOWN_WRITTEN), (True, _SHOWN_GENERATED)):
            these = [
                change
                for change in changes
                if change.kind == kind and bool(GENERATED_NAME.fullmatch(change.case)) == generated
            ]
            if generated and kind != "changed" and len(these) > 1:
                lines = [f"{these[0].case} to {these[-1].case}"]
            else:
                lines = [_change(change) for change in these[:limit]]
                if len(these) > limit:
                    lines.append(f"and {len(these) - limit:,} more")
            yield from (_line(kind, line) for line in lines)


def _line(kind: str, text: str) -> Text:
    return Text.assemble("  ", (f"{kind:8}", _STYLES[kind]), " ", safe(text))


def _change(change: Change) -> str:
    if change.kind != "changed":
        return change.case
    return f"{change.case}, from step {change.step}" + (" (its spec or commands changed)" if change.inputs else "")
