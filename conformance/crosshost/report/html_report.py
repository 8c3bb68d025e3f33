"""The HTML report: one page that holds all it needs, and may ask the network for nothing."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from crosshost.findings import Finding, Report, SuiteCoverage, SuiteSummary
from crosshost.report.families import as_one_suite, families_of
from crosshost.report.html_coverage import coverage_card
from crosshost.report.html_finding import finding_card
from crosshost.report.html_markup import Child, table, tag
from crosshost.report.html_status import status_section
from crosshost.report.terminal import conclusion, gap_text, host_names, suite_notes, worst_verdict
from crosshost.words import counted

# The findings share this much room for their frames, though none gets less than the minimum.
_FRAMES_BYTES = 5_000_000
_LEAST_FRAMES_BYTES = 4_000
_OPEN_FINDINGS = 3
_FINDINGS_WITHOUT_FILTER = 8
_ITEMS_WITHOUT_SCROLLING = 10
_HEADLINES = {"agree": "The hosts agree", "differ": "Differences found", "incomplete": "The run is incomplete"}
_TONES = {"agree": "good", "known": "warn", "incomplete": "warn"}


def render_html(report: Report) -> str:
    style = _assets("page.css", "status.css", "finding.css", "blame.css", "timeline.css")
    # The modules are inlined as one, each after those that it imports.
    modules = _assets("dom.js", "values.js", "frames.js", "timeline.js", "keys.js", "theme.js", "page.js")
    script = re.sub(r"(?m)^import .*\n", "", modules)
    policy = f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"crosshost: {conclusion(report)}"),
        tag("link", rel="icon", href="data:,"),
        tag("style", style),
    )
    body = tag("body", _header(report), tag("main", *_sections(report)), tag("script", script, type="module"))
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), encoding='unicode', method='html')}\n"


def _assets(*names: str) -> str:
    folder = files("crosshost.report") / "html_assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _header(report: Report) -> Element:
    figures = {
        "suites": f"{len(report.suites):,}",
        "cases": f"{sum(suite.cases for suite in report.suites):,}",
        "steps": f"{sum(suite.steps for suite in report.suites):,}",
        "seed": None if report.seed is None else str(report.seed),
        "shard": report.shard and f"{report.shard.index}/{report.shard.count}",
    }
    return tag(
        f"header.{_TONES.get(report.status, 'bad')}",
        tag("div.bar", tag("span.brand", "crosshost"), tag("button.theme", "Switch theme", type="button", hidden="")),
        tag(
            "div.verdict",
            tag("div", tag("h1", _HEADLINES[report.status]), tag("p", conclusion(report))),
            tag("dl", *(tag("div", tag("dt", name), tag("dd", text)) for name, text in figures.items() if text)),
        ),
    )


def _sections(report: Report) -> Iterator[Element]:
    if report.suites:
        rows = [_suite_row(report, name, members) for name, members in families_of(report).items()]
        matrix = table("table.matrix", "Suites by hosts", ["suite", *host_names(report)], rows)
        yield tag("section.card", tag("h2.unseen", "Suites"), matrix, id="suites")
    if (status := status_section(report)) is not None:
        yield status
    if report.gaps:
        gaps = [tag("li", gap_text(gap), id=f"gap-{n}") for n, gap in enumerate(report.gaps, 1)]
        yield tag("section", tag("h2", "Not checked"), _long_list("ul.card.notes.warn", "Not checked", gaps), id="gaps")
    if report.findings:
        yield _findings(report, report.findings, "Findings", "finding", _OPEN_FINDINGS)
    if report.known:
        yield _findings(report, report.known, "Known differences", "known", 0)
    if (coverage := coverage_card(report.suites)) is not None:
        yield tag("section", tag("h2", "Coverage"), coverage, id="coverage")
    # Coverage has its table, and needs no note.
    noted = [replace(suite, coverage=SuiteCoverage()) for suite in report.suites]
    if notes := [tag("li", tag("strong", suite.name), f": {note}") for suite in noted for note in suite_notes(suite)]:
        yield tag("section", tag("h2", "Notes"), _long_list("ul.card.notes", "Notes", notes), id="notes")


def _long_list(selector: str, label: str, items: Sequence[Element]) -> Element:
    """With many items it scrolls, so that what follows it stays within reach."""
    if len(items) <= _ITEMS_WITHOUT_SCROLLING:
        return tag(selector, *items)
    return tag(f"{selector}.long", *items, aria_label=label, tabindex="0")


def _suite_row(report: Report, name: str, members: Sequence[SuiteSummary]) -> Element:
    """A pattern suite has one row. The table of status has its members."""
    suite, names = as_one_suite(name, members), {member.name for member in members}
    modules = f"{counted(len(members), 'module')}, " if len(members) > 1 else ""
    details: list[Child] = [tag("small", f"{modules}{counted(suite.cases, 'case')}, {counted(suite.steps, 'step')}")]
    if explored := suite.explored:
        extent = f"{counted(explored.states, 'state')}, {counted(explored.transitions, 'transition')}"
        details.append(tag("small", f"explored {'all' if explored.complete else 'in part:'} {extent}"))
    # Some findings, such as a known difference that is gone, are about no host.
    if hostless := [n for n, finding in enumerate(report.findings, 1) if finding.suite in names and not finding.hosts]:
        kind = report.findings[hostless[0] - 1].kind
        details.append(tag("a.badge.bad", kind, href=f"#finding-{hostless[0]}"))
    cells = (_cell(report, suite, members, host) for host in host_names(report))
    return tag("tr", tag("th", name, *details, scope="row"), *cells)


def _cell(report: Report, suite: SuiteSummary, members: Sequence[SuiteSummary], host: str) -> Element:
    (verdict, text), names = worst_verdict(report, members, host), {member.name for member in members}
    # On a phone, the table has no row of headings.
    label = tag("span.host", host)
    if not verdict:
        return tag("td", label, tag("span.absent", "not run"))
    if verdict == "incomplete":
        places = (gap.suite in (*names, None) and gap.host in (host, None) for gap in report.gaps)
        targets = [f"#gap-{n}" for n, here in enumerate(places, 1) if here][:1]
    else:
        prefix, findings = ("known", report.known) if verdict == "known" else ("finding", report.findings)
        targets = [
            f"#{prefix}-{n}"
            for n, finding in enumerate(findings, 1)
            if not names.isdisjoint(finding.suites) and host in finding.hosts
        ]
    badge = tag(
        f"{'a' if targets else 'span'}.badge.{_TONES.get(verdict, 'bad')}",
        f"{len(targets):,} findings" if len(targets) > 1 and verdict != "known" else text,
        href=targets[0] if targets else None,
    )
    facts = [(other.version, counted(other.steps, "step")) for other in suite.hosts if other.name == host]
    return tag("td", label, badge, *(tag("small", " · ".join(filter(None, fact))) for fact in facts))


def _findings(report: Report, findings: Sequence[Finding], title: str, prefix: str, opened: int) -> Element:
    suites = {suite.name: suite for suite in report.suites}
    budget = max(_FRAMES_BYTES // (len(report.findings) + len(report.known)), _LEAST_FRAMES_BYTES)
    cards = (
        finding_card(finding, suites.get(finding.suite), anchor=f"{prefix}-{n}", opened=n <= opened, budget=budget)
        for n, finding in enumerate(findings, 1)
    )
    search = None
    if len(findings) > _FINDINGS_WITHOUT_FILTER:
        hint = "Filter by suite, case, host or path"
        search = tag("input.filter", type="search", placeholder=hint, aria_label=hint, hidden="")
    heading = tag("h2", f"{title} ", tag("output.count", f"{len(findings):,}"))
    return tag("section", tag("div.bar", heading, search), *cards, id=f"{prefix}-list")
