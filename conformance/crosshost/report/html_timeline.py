"""What the HTML report's script needs to step through one finding."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from crosshost.findings import Finding, SuiteSummary
from crosshost.report.finding import sides
from crosshost.report.html_values import Labels, ValueTable, excerpts
from crosshost.suite.model import REFERENCE
from crosshost.values.calls import action_of
from crosshost.values.paths import Pattern
from crosshost.values.readable import command_text as call_text
from crosshost.values.readable import key_text, readable
from crosshost.values.stored import Json, dump
from crosshost.words import shortened, visible

_FRAME_BYTES = 200_000
_COMMAND_CHARACTERS = 300
_LABEL_CHARACTERS = 18
_ENDINGS = {"crash": "crashed", "timeout": "timed out"}


@dataclass
class _Column:
    name: str
    # Whether the finding is about this host.
    blamed: bool
    frames: dict[int, Json]
    error: str | None


def timeline_data(finding: Finding, suite: SuiteSummary | None, budget: int) -> dict[str, Json] | None:
    """None if there is no frame to show. `budget` is roughly how many bytes one host's frames may take."""
    columns = [column for column in _columns(finding) if column.frames or column.blamed]
    if finding.step is None or not any(column.frames for column in columns):
        return None
    steps = range(_first_step(columns, finding.step, budget), finding.step + 1)
    faults = list(_faults(finding))
    places = [(n, step) for n, column in enumerate(columns) for step in steps if step in column.frames]
    frames = excerpts([columns[n].frames[step] for n, step in places], faults, min(budget, _FRAME_BYTES))
    table = ValueTable()
    numbers = {
        (n, step): table.with_error(table.add(frame), columns[n].error if step == finding.step else None)
        for (n, step), frame in zip(places, frames, strict=True)
    }
    # Ports that did the very same share a column. The first column is what the others are held against.
    alike: dict[tuple[bool, bool, tuple[int | None, ...]], list[str]] = {}
    for n, column in enumerate(columns):
        run = tuple(numbers.get((n, step)) for step in steps)
        alike.setdefault((n == 0, column.blamed, run), []).append(visible(column.name))
    return {
        "start": steps.start,
        "commands": [command_text(finding, step) for step in steps],
        "labels": [_label(finding, step) for step in steps],
        "columns": [
            {"name": ", ".join(names), "blamed": blamed, "frames": run} for (_, blamed, run), names in alike.items()
        ],
        "values": table.entries,
        "faults": faults,
        "ending": _ENDINGS.get(finding.kind),
        "lenient": bool(suite and (suite.rules or suite.known)),
    }


def command_text(finding: Finding, step: int) -> str:
    if step == 0:
        return "(new)"
    if step > len(finding.commands):
        return ""
    return written_command(finding.commands[step - 1])


def written_command(command: Json) -> str:
    return call_text(command, _COMMAND_CHARACTERS) or readable(command, _COMMAND_CHARACTERS)


def _label(finding: Finding, step: int) -> str:
    """A step in a few characters. A call that doesn't fit keeps its name whole, as in `line_total(…)`."""
    text = command_text(finding, step)
    if (
        len(text) > _LABEL_CHARACTERS
        and step <= len(finding.commands)
        and (call := action_of(finding.commands[step - 1]))
    ):
        action, name = call
        return visible(f"{name} = …" if action == "set" else f"{name}({'' if text.endswith(f'{name}()') else '…'})")
    return shortened(text, _LABEL_CHARACTERS)


def _columns(finding: Finding) -> Iterator[_Column]:
    """The frames of the replay, and at the finding's step those that were compared."""
    timeline = finding.timeline
    replayed = (
        {name: dict(enumerate(pair, timeline.start)) for name, pair in timeline.frames.items()} if timeline else {}
    )

    def column(name: str, blamed: bool, compared: Json, error: str | None) -> _Column:
        frames = replayed.get(name, {})
        if compared is not None and finding.step is not None:
            # The finding holds its first host's frame. Another's may differ from that within the rules.
            last = frames.get(finding.step, compared) if name in finding.hosts[1:] else compared
            frames = frames | {finding.step: last}
        return _Column(name, blamed, frames, error)

    left, right = sides(finding)
    if finding.kind in _ENDINGS and REFERENCE in finding.hosts:
        yield from (column(name, name in finding.hosts, None, None) for name in replayed)
        return
    yield column(left, False, finding.expected, finding.expected_error)
    if left != REFERENCE:
        yield column(right, True, finding.actual, finding.actual_error)
        return
    for name in finding.hosts:
        yield column(name, True, finding.actual, finding.actual_error)
    for name in replayed:
        if name not in (REFERENCE, *finding.hosts):
            yield column(name, False, None, None)


def _first_step(columns: list[_Column], last: int, budget: int) -> int:
    """As far back as there are frames and room, which there always is for the step before the last."""
    first = last
    while earlier := [column.frames[first - 1] for column in columns if first - 1 in column.frames]:
        budget -= max(len(dump(frame)) for frame in earlier)
        if budget < 0 and first < last:
            break
        first -= 1
    return first


def _faults(finding: Finding) -> Iterator[Labels]:
    for path in finding.paths:
        # A path that leads into no frame is still listed above the timeline.
        with suppress(ValueError):
            yield tuple(key_text("*" if part is None else part) for part in Pattern.parse(path).parts)
