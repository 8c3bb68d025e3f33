"""The table of status in the HTML report: a card for each module, and in it a row for each function."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from crosshost.findings import FunctionStatus, Report
from crosshost.report.html_markup import Child, table, tag
from crosshost.report.status import (
    LABELS,
    WORDS,
    FunctionRow,
    ModuleRow,
    function_totals,
    module_totals,
    status_table,
    totals_text,
)
from crosshost.words import counted

# With more modules that don't agree, all start folded, so that the list of them can be taken in.
_OPEN_MODULES = 5
_MODULES_WITHOUT_FILTER = 8
_TONES = {"agrees": "good", "differs": "bad"}
_OUTCOMES = {
    "agreed": "agreed",
    "both_raised": "raised alike",
    "differed": "differed",
    "excused": "excused",
    "hidden": "not reached",
    "unchecked": "not compared",
}


def status_section(report: Report) -> Element | None:
    # A machine has no functions, and its row among the suites says all.
    modules = [module for module in status_table(report) if module.functions or module.suite.family]
    if not modules:
        return None
    modules.sort(key=lambda module: list(WORDS).index(module.status))
    are_few = sum(module.status != "agrees" for module in modules) <= _OPEN_MODULES
    cards = [_module_card(report, module, opened=are_few and module.status != "agrees") for module in modules]
    totals = [(module_totals(report, modules), "module"), (function_totals(modules), "function")]
    cards += [_unpaired_card(*pair) for pair in report.unpaired.items()]
    search = None
    if len(cards) > _MODULES_WITHOUT_FILTER:
        hint = "Filter by module, function or status"
        search = tag("input.filter", type="search", placeholder=hint, aria_label=hint, hidden="")
    return tag(
        "section",
        tag("div.bar", tag("h2", "Status"), search),
        *(tag("p.absent.totals", totals_text(*pair)) for pair in totals if pair[0].total() > 1),
        tag("div.card.modules" if search is None else "div.card.modules.long", *cards),
        id="status",
    )


def _badge(status: FunctionStatus) -> Element:
    return tag(f"span.badge.{_TONES.get(status, 'warn')}", LABELS[status])


def _module_card(report: Report, module: ModuleRow, *, opened: bool) -> Element:
    suite = module.suite
    facts = totals_text(function_totals([module]), "function") if module.functions else "no function"
    heading = tag("summary", _badge(module.status), tag("strong", suite.name), tag("span.facts", facts))
    rows = [_row(row) for row in sorted(module.functions, key=lambda row: row.status == "agrees")]
    linked = {index for row in module.functions for index in row.findings}
    others = [n for n, finding in enumerate(report.findings) if suite.name in finding.suites and n not in linked]
    gaps = [n for n, gap in enumerate(report.gaps) if gap.suite == suite.name]
    hosts = ", ".join(host.name for host in suite.hosts)
    footer = tag(
        "p.absent",
        f"{counted(suite.cases, 'case')} and {counted(suite.steps, 'step')}, on {hosts} ",
        *_links("finding", others),
        *_links("gap", gaps),
    )
    functions = table("table", f"Functions of {suite.name}", ["function", "status", "calls"], rows) if rows else None
    words = " ".join([suite.name, *(f"{row.summary.name} {LABELS[row.status]}" for row in module.functions)])
    return tag("details.module", heading, functions, footer, open="" if opened else None, data_words=words)


def _row(row: FunctionRow) -> Element:
    counts = ((getattr(row.summary, field), words) for field, words in _OUTCOMES.items())
    return tag(
        "tr",
        tag("th", tag("code", row.summary.name), scope="row"),
        tag(
            "td",
            _badge(row.status),
            " ",
            *_links("finding", row.findings),
            *_links("known", row.known),
            tag("small", row.why) if row.why else None,
        ),
        tag("td.absent", " · ".join(f"{count:,}\u00a0{words}" for count, words in counts if count) or "none"),
    )


def _links(kind: str, indices: Sequence[int]) -> Iterator[Child]:
    for index in indices:
        yield from (tag("a.link", f"{kind} {index + 1}", href=f"#{kind}-{index + 1}"), " ")


def _unpaired_card(family: str, modules: Sequence[str]) -> Element:
    facts = tag("span.facts", counted(len(modules), "module"))
    heading = tag("summary", _badge("no-twin"), tag("strong", family), facts)
    names = tag("ul", *(tag("li", tag("code", module)) for module in modules))
    return tag("details.module", heading, names, data_words=" ".join(["no twin", *modules]))
