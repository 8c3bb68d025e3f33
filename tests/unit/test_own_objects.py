"""A rule for the state reaches the named objects of the class under test, and no others."""

import json

import pytest

from crosshost.compare.rules import Comparer
from crosshost.suite.model import Rule
from crosshost.values.paths import Pattern


@pytest.mark.parametrize(
    ("table", "named", "agrees"),
    [
        ({"state.id": "ignore"}, {"total": 1}, True),
        ({"state.total": "ignore"}, {"total": 1}, False),
        ({"state.id": "ignore"}, {"price": 1}, False),
        ({'state["#objects"].*.id': "ignore"}, {"price": 1}, True),
    ],
)
def test_what_agrees(table, named, agrees):
    comparer = Comparer([Rule(Pattern.parse(path), kind) for path, kind in table.items()])
    states = ({"id": 0, "total": 1, "#objects": {"other": named | {"id": id}}} for id in (1, 2))
    assert comparer.agree(*(json.dumps({"state": state}) for state in states)) is agrees
