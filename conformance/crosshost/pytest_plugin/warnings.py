"""The warnings that `verify` would give, gathered from pytest's items and shown once at the end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pytest

from crosshost.findings import Caveat, Report
from crosshost.pytest_plugin import WARNINGS
from crosshost.report.terminal import unmatched_rule
from crosshost.words import inert, visible

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

# An item's suite, and the warnings that hold of the cases that it ran.
Attached = tuple[str, list[str]]


def attach_warnings(item: pytest.Item, report: Report, of_files: Sequence[Caveat]) -> None:
    assert item.parent
    for suite in report.suites:
        caveats = [caveat for caveat in (*of_files, *report.caveats) if not caveat.fails]
        own = [caveat.message for caveat in caveats if not caveat.of_table]
        # Any member of a pattern suite may lift these.
        shared = [caveat.message for caveat in caveats if caveat.of_table]
        shared += [unmatched_rule(rule.path) for rule in suite.rules if not rule.matched]
        table = f"{item.parent.nodeid.rpartition('::')[0]}::table::{suite.family or suite.name}"
        setattr(item, WARNINGS, [(item.parent.nodeid, own), (table, shared)])


def show_warnings(terminal: "TerminalReporter", attached: Sequence[Attached]) -> None:
    """A warning stands only if no item of its suite lifted it."""
    standing: dict[str, list[str]] = {}
    for suite, warnings in attached:
        standing[suite] = [warning for warning in standing.get(suite, warnings) if warning in warnings]
    lines = [f"{suite.rpartition('::')[2]}: {warning}" for suite in standing for warning in standing[suite]]
    if lines:
        terminal.section("crosshost warnings", yellow=True)
        terminal.write_line(inert(visible("\n".join(lines))))
