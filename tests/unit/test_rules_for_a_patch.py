"""The parts of "confirmed" that need no run."""

from pathlib import Path

import pytest

from crosshost.causes.shapes import text_of
from crosshost.check.further_cases import with_other_options
from crosshost.suite.case import Case
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.repair.conditions import edited_conditions, only_turns_code_off
from crosshost.triage.repair.edit import Change, Edit, edited

CODE = """function f(a, b) {
  if (a > 3 && b) a += 1;
  const isLow = b < 2;
  return isLow ? a - 1 : b;
}
"""


def edit(old, new):
    start = CODE.index(old)
    return Edit(Script(Path("port.ts"), CODE.encode()), (Change(start, start + len(old), new),), (1,))


@pytest.mark.parametrize(
    ("old", "new", "conditions"),
    [
        ("a > 3", "a >= 3", ["a >= 3 && b"]),
        ("b < 2", "b <= 2", ["b <= 2"]),
        ("const", "if (!b) return 0;\n  const", ["!b"]),
        ("a += 1", "a += 2", []),
        ("a - 1", "$mod(a, 2)", []),
    ],
)
def test_the_conditions_that_an_edit_changes(old, new, conditions):
    one = edit(old, new)
    after = Script(one.script.file, edited(one.script, [one]))
    assert list(map(text_of, edited_conditions(one, after))) == conditions


@pytest.mark.parametrize(
    ("old", "new", "is_off"),
    [("a += 1;", ";", True), ("  const isLow = b < 2;\n", "", True), (" - 1", "", False), ("a += 1;", "a--;", False)],
)
def test_deleting_a_statement_only_turns_code_off(old, new, is_off):
    assert only_turns_code_off(edit(old, new)) == is_off


def test_further_cases_gain_the_arguments_that_a_failing_one_left_out():
    failing = Case("a", [{"call": "split", "args": ["a b"]}], {"size": 3})
    donors = [
        Case("b", [{"call": "other"}], {"size": 9, "separator": " "}),
        Case("c", [{"call": "split", "args": ["x"], "kwargs": {"limit": 2}}]),
        Case("d", [{"call": "split", "args": ["x", 5]}]),
        Case("e", [{"call": "split", "args": ["y"]}]),
    ]
    assert [(case.spec, *case.commands) for case in with_other_options([failing], donors)] == [
        ({"size": 3, "separator": " "}, {"call": "split", "args": ["a b"]}),
        ({"size": 3}, {"call": "split", "args": ["a b"], "kwargs": {"limit": 2}}),
        ({"size": 3}, {"call": "split", "args": ["a b", 5]}),
    ]
