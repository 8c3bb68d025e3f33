"""The table of status in a terminal: its totals, and the functions that don't agree."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from crosshost.findings import FunctionStatus, Report, SuiteSummary
from crosshost.report.families import families_of, first_few, short_name
from crosshost.report.finding import safe
from crosshost.report.status import LABELS, WORDS, function_totals, module_totals, status_table, totals_text

# The functions that differ are what a maintainer came for, so nearly all are named.
_SHOWN_DIFFERING = 60
_SHOWN_OTHERS = 6
# Of a family's functions, each of this many names gets a line that lists its modules.
_LINES_FOR_A_FAMILY = 6
_STYLES = {"differs": "red"}


def status_lines(report: Report) -> list[Text]:
    """Empty where the rows of suites tell as much: with one function in each, or none."""
    modules = status_table(report)
    if not report.only and not any(len(module.functions) > 1 or module.suite.family for module in modules):
        return []
    lines = []
    if any(module.suite.family for module in modules) and len(modules) + len(report.unpaired) > 1:
        lines.append(Text(totals_text(module_totals(report, modules), "module"), "bold"))
    if totals := function_totals(modules):
        lines.append(Text(totals_text(totals, "function"), "bold"))
    group_of = {suite.name: name for name, suites in families_of(report).items() for suite in suites}
    wrong: dict[FunctionStatus, dict[tuple[str, str], list[tuple[SuiteSummary, str]]]] = {}
    for module in modules:
        for row in module.functions:
            if row.status != "agrees":
                functions = wrong.setdefault(row.status, {}).setdefault((group_of[module.suite.name], row.why), [])
                functions.append((module.suite, row.summary.name))
    width = max((len(LABELS[status]) for status in wrong), default=0)
    for status in filter(wrong.__contains__, WORDS):
        most = _SHOWN_DIFFERING if status == "differs" else _SHOWN_OTHERS
        texts = [
            f"{group}: {names} ({why})" if why else f"{group}: {names}"
            for (group, why), functions in wrong[status].items()
            for names in _names(group, functions, most)
        ]
        for number, text in enumerate(texts):
            label = ("" if number else LABELS[status]).ljust(width)
            lines.append(Text.assemble("  ", (label, _STYLES.get(status, "yellow")), "  ", safe(text)))
    return lines


def _names(group: str, functions: Sequence[tuple[SuiteSummary, str]], most: int) -> Iterator[str]:
    """A family's modules mostly have the same functions, so there it is "validate in br.cpf and cz.dic"."""
    if functions[0][0].name == group:
        yield first_few([name for _, name in functions], most)
        return
    modules: dict[str, list[str]] = {}
    for suite, name in functions:
        modules.setdefault(name, []).append(short_name(suite))
    by_size = sorted(modules, key=lambda name: -len(modules[name]))
    shared = [name for name in by_size if len(modules[name]) > 1][:_LINES_FOR_A_FAMILY]
    yield from (f"{name} in {first_few(modules[name], most)}" for name in shared)
    if rest := [f"{short_name(suite)}.{name}" for suite, name in functions if name not in shared]:
        yield first_few(rest, most)
