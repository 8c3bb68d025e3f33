"""One finding in the HTML report. All but its timeline reads without the script."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from xml.etree.ElementTree import Element

from crosshost.findings import Cause, Finding, SuiteSummary
from crosshost.report.commands_text import left_out, stretch_text
from crosshost.report.finding import INPUTS, shrunk_rows, sides
from crosshost.report.html_blame import blame_card
from crosshost.report.html_markup import Child, table, tag, with_code
from crosshost.report.html_outline import outline
from crosshost.report.html_timeline import timeline_data, written_command
from crosshost.suite.case import written_fields
from crosshost.values.canonical import parse
from crosshost.values.readable import readable
from crosshost.values.runs import stretches
from crosshost.values.stored import Json
from crosshost.words import counted, shortened

_SHOWN_PATHS = 8
_SHOWN_COMMANDS = 200
_SHOWN_CHARACTERS = 10_000
_SCREENSHOT_BYTES = 8 * 2**20
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def finding_card(finding: Finding, suite: SuiteSummary | None, *, anchor: str, opened: bool, budget: int) -> Element:
    body = tag(
        "div.body",
        tag("p.message", shortened(finding.message, _SHOWN_CHARACTERS)),
        tag("p.message", tag("strong", "Known: "), finding.known) if finding.known else None,
        tag("p.message", tag("strong", "Next: "), finding.next_step) if finding.next_step else None,
        _differences(finding),
        _shrunk(finding),
        blame_card(finding.blame) if finding.blame else None,
        _cause(finding.cause) if finding.cause else None,
        _timeline(finding, suite, budget),
        *_evidence(finding),
        _screenshot(finding.screenshot) if finding.screenshot else None,
        _inputs(finding),
        _cases(finding),
        _reproduce(finding.reproduce) if finding.reproduce else None,
    )
    tone = "warn" if finding.known else "bad"
    return tag(f"details.card.finding.{tone}", _heading(finding), body, id=anchor, open="" if opened else None)


def _heading(finding: Finding) -> Element:
    facts = [
        None if finding.step is None else f"step {finding.step:,}",
        ", ".join(finding.hosts),
        INPUTS[finding.inputs] if finding.inputs else None,
        shortened(finding.paths[0], 60) + (" …" if len(finding.paths) > 1 else "") if finding.paths else None,
        finding.blame.at[0] if finding.blame else None,
        finding.cause.id if finding.cause and finding.cause.confirmed else None,
        f"{counted(finding.count, 'case')} alike" if finding.count > 1 else None,
    ]
    case = None if finding.case is None else tag("span.case", shortened(finding.case, 200))
    return tag(
        "summary",
        tag("span.badge", "known" if finding.known else finding.kind),
        tag("h3", ", ".join(finding.suites), " ", case),
        tag("span.facts", " · ".join(filter(None, facts))),
    )


def _part(title: str, *children: Child) -> Element:
    return tag("div.part", tag("h4", title), *children)


def _differences(finding: Finding) -> Element | None:
    if not finding.differences:
        return None
    rows = [
        tag(
            "tr",
            tag("th", difference.path, scope="row"),
            tag("td.expected", _value(difference.expected)),
            tag("td.fault", _value(difference.actual)),
        )
        for difference in finding.differences[:_SHOWN_PATHS]
    ]
    if more := len(finding.differences) - len(rows):
        rows.append(tag("tr", tag("td.absent", f"and at {counted(more, 'more path')}", colspan="3")))
    return table("table.values.differences", "Differing paths", ["differs at", *sides(finding)], rows)


def _value(canonical: str | None) -> Child:
    if canonical is None:
        return tag("span.absent", "missing")
    # A text that was cut is no longer JSON.
    with suppress(ValueError):
        return readable(parse(canonical), _SHOWN_CHARACTERS)
    return canonical


def _cause(cause: Cause) -> Element:
    return tag(
        "div.cause.confirmed" if cause.confirmed else "div.cause",
        tag(
            "h4",
            "Confirmed cause " if cause.confirmed else "Unconfirmed hint ",
            tag("code.id", cause.id),
            tag("span.at", f" at {', '.join(cause.at)}") if cause.at else None,
        ),
        tag("p", *with_code(cause.why)) if cause.why else None,
        tag("p", tag("strong", "Fix: "), *with_code(cause.fix)) if cause.fix else None,
    )


def _shrunk(finding: Finding) -> Element | None:
    lines = [text.plain for _, text in shrunk_rows(finding)]
    return _part("Shrunk to", tag("pre", "\n".join(lines), tabindex="0")) if lines else None


def _cases(finding: Finding) -> Element | None:
    if finding.count < 2 or not finding.cases:
        return None
    unlisted = finding.count - len(finding.cases)
    names = [tag("li", shortened(name, 200)) for name in sorted(finding.cases, key=_natural_order)]
    return tag(
        "details.inputs.cases",
        tag("summary", f"{counted(finding.count, 'case')} with this fault"),
        tag(
            "div.part",
            tag("ol", *names, tabindex="0"),
            tag("p.absent", f"and {unlisted:,} more") if unlisted > 0 else None,
        ),
    )


def _natural_order(name: str) -> list[tuple[int, str]]:
    """Puts "generated-9" before "generated-10"."""
    parts = enumerate(re.split("([0-9]+)", name.casefold()))
    return [(len(part) if number % 2 else 0, part) for number, part in parts]


def _timeline(finding: Finding, suite: SuiteSummary | None, budget: int) -> Element | None:
    data = timeline_data(finding, suite, budget)
    if data is None:
        return None
    # With no "<" in it, nothing can end the element or open a comment.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    fallback = tag("noscript", "Stepping through the frames needs JavaScript.")
    return tag("div.part.timeline", fallback, tag("script", text, type="application/json"))


def _evidence(finding: Finding) -> Iterator[Element]:
    left, right = sides(finding)
    for title, text in (
        (f"Raised on {left}", finding.expected_error),
        (f"Raised on {right}", finding.actual_error),
        ("Stack", finding.stack),
        ("Printed", finding.output),
    ):
        if text:
            yield _part(title, tag("pre", tag("samp", shortened(text, _SHOWN_CHARACTERS)), tabindex="0"))


def _screenshot(name: str) -> Element:
    """Only a PNG is taken in: a merged report may name any file of this machine's."""
    image = b""
    with suppress(OSError, ValueError):
        file = Path(name)
        if file.is_file() and file.stat().st_size <= _SCREENSHOT_BYTES:
            image = file.read_bytes()
    if not image.startswith(_PNG_SIGNATURE):
        return _part("Screenshot", tag("p.absent", f"{name} could not be included."))
    source = "data:image/png;base64," + base64.b64encode(image).decode()
    return _part("Screenshot", tag("img", src=source, alt="The page when the finding was made", loading="lazy"))


def _inputs(finding: Finding) -> Element | None:
    last = len(finding.commands) if finding.step is None else min(finding.step, len(finding.commands))
    written = written_fields(finding.spec)
    patched = written.get("spec") is not None
    if not last and not patched:
        return None
    return tag(
        "details.inputs",
        tag("summary", f"Input: {'a spec patch and ' * patched}{counted(last, 'command')}"),
        _part("Now", tag("pre", written["now"], tabindex="0")) if "now" in written else None,
        _part("Spec patch", tag("pre", outline(written["spec"], _SHOWN_CHARACTERS), tabindex="0")) if patched else None,
        _part("Commands", *_commands(finding.commands[:last])) if last else None,
    )


def _commands(commands: Sequence[Json]) -> Iterator[Element]:
    """The last of them, each numbered with its step. A run or a cycle has the number of its first step."""
    shown = stretches(commands)[-_SHOWN_COMMANDS:]
    earlier = len(commands) - sum(stretch.steps for stretch in shown)
    if earlier:
        yield tag("p.absent", left_out(earlier))
    starts = accumulate((stretch.steps for stretch in shown), initial=earlier + 1)
    items = (
        tag("li", stretch_text(stretch, written_command), value=str(start))
        for stretch, start in zip(shown, starts, strict=False)
    )
    yield tag("ol", *items, tabindex="0")


def _reproduce(command: str) -> Element:
    copy = tag("button.copy", "Copy", type="button", aria_live="polite", hidden="")
    return _part("Reproduce", tag("div.command", tag("pre", tag("code", command), tabindex="0"), copy))
