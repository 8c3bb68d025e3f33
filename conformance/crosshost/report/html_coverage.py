"""How much of each side's code the cases reach, in the HTML report."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from crosshost.findings import SuiteSummary
from crosshost.report.families import first_few
from crosshost.report.html_markup import table, tag
from crosshost.report.terminal import places_text
from crosshost.suite.branch import Coverage

_SHOWN_PLACES = 300
_BOTH_SIDES = "crosshost verify --coverage"


def coverage_card(suites: Sequence[SuiteSummary]) -> Element | None:
    rows = [
        _row(suite.name, side, coverage)
        for suite in suites
        for side, coverage in (("reference", suite.coverage.reference), ("port", suite.coverage.port))
        if coverage
    ]
    if not rows:
        return None
    unmeasured = None
    if not any(suite.coverage.port for suite in suites):
        unmeasured = tag("p.absent", "The port was not measured. To measure it, run ", tag("code", _BOTH_SIDES))
    elif lacking := [suite.name for suite in suites if not suite.coverage.port]:
        unmeasured = tag("p.absent", f"The port was not measured in {first_few(lacking)}.")
    headings = ["suite", "side", "branches reached", "never reached"]
    return tag("div.card.coverage", table("table", "Coverage", headings, rows), unmeasured)


def _row(suite: str, side: str, coverage: Coverage) -> Element:
    missed = tag("code", places_text(coverage.missed, _SHOWN_PLACES))
    return tag(
        "tr",
        tag("th", suite, scope="row"),
        tag("td.side", side),
        tag(
            "td.reached",
            tag("meter", value=str(coverage.percent), max="100", aria_hidden="true"),
            f" {coverage.percent}% ({coverage.reached:,} of {coverage.branches:,})",
        ),
        tag("td.missed", missed if coverage.missed else tag("span.absent", "none")),
    )
