"""The rules "shared" and "empty" accept what they name, and nothing more."""

import json

import pytest

from crosshost.compare.rules import Comparer
from crosshost.suite.model import Rule
from crosshost.values.paths import Pattern
from support.projects import Project

SHARED, EMPTY = {"state": "shared"}, {"state": "empty"}
TRIALS = [
    (SHARED, {"a": 1, "b": 2}, {"a": 1, "c": 3}, True),
    (SHARED, [{"a": {"x": 1, "y": 2}}], [{"a": {"x": 1}, "c": 3}], True),
    (SHARED, {"a": 1, "b": 2}, {"a": 2}, False),
    (SHARED, {"a": 1}, {"b": 1}, False),
    (SHARED, {"a": 1}, {}, False),
    (SHARED, {"a": 1}, None, False),
    (SHARED, {"a": 1}, [1], False),
    (SHARED, [1, 2], [1], False),
    (SHARED, {"a": 1}, {"a": 1, "#arguments": {"items": [1]}}, False),
    (SHARED, {"#arguments": {"a": [1]}}, {"#arguments": {"a": [1], "b": [2]}}, False),
    (SHARED | {"state.id": "ignore"}, {"id": 1, "a": 1}, {"id": 1, "b": 1}, False),
    (SHARED | {"state.b": "exact"}, {"a": 1, "b": 2}, {"a": 1}, False),
    ({"state.*": "shared"}, {"a": 1, "b": 2}, {"a": 1}, False),
    (SHARED | {"state.a": {"abs": 0.1}}, {"a": 1, "b": 2}, {"a": 1.05}, True),
    (SHARED | {"state.a": "unordered"}, {"a": [{"n": 1}, {"n": 2}]}, {"a": [{"n": 2, "x": 0}, {"n": 1}]}, True),
    (SHARED | {"state.a": "unordered"}, {"a": [{"n": 1}, {"n": 2}]}, {"a": [{"n": 1, "x": 0}, {"n": 1}]}, False),
    (EMPTY, {"a": None, "b": [], "c": {}}, {"a": [], "d": None}, True),
    (EMPTY, None, {}, True),
    *((EMPTY, {"a": value}, other, False) for value in ("", 0, False, [None]) for other in ({}, {"a": None})),
    (EMPTY, [1, None], [1], False),
    (EMPTY, {"#arguments": {"a": [1]}}, {"#arguments": {"a": [1], "b": []}}, False),
    (EMPTY | {"state.a": "exact"}, {"a": None}, {}, False),
]


@pytest.mark.parametrize(("table", "expected", "actual", "agrees"), TRIALS)
def test_what_agrees(table, expected, actual, agrees):
    rules = [
        Rule(Pattern.parse(path), rule) if isinstance(rule, str) else Rule(Pattern.parse(path), "tolerance", rule)
        for path, rule in table.items()
    ]
    frames = [json.dumps({"state": value}) for value in (expected, actual)]
    assert Comparer(rules).agree(*frames) is Comparer(rules).agree(*reversed(frames)) is agrees


@pytest.mark.parametrize(
    ("end", "agrees"), [("0.999999Z", True), ("1.000Z", False), ("0.000+01:00", False), ("0.000", False)]
)
def test_points_in_time_agree_if_they_are_less_than_the_bound_apart(end, agrees):
    comparer = Comparer([Rule(Pattern.parse("state"), "seconds", {"seconds": 1})])
    assert comparer.agree(*(json.dumps({"state": f"2024-01-01T00:00:0{text}"}) for text in ("0.000Z", end))) is agrees
    assert not comparer.agree('{"state":1}', '{"state":1.5}')


def test_a_run_names_what_went_uncompared_and_a_new_field_makes_the_golden_file_stale(tmp_path):
    project = Project(tmp_path)
    python = "def label(n: int):\n    return {'n': n, 'tags': None, 'trace': 'x'}\n"
    port = "export const label = (n: number) => ({ n, tags: [], cached: true });"
    settings = 'compare = { result = "shared", "result.tags" = "empty" }\ngenerate = { cases = 3, steps = 2 }'
    project.add("label", python, port, settings=settings, export="label").record()
    for options in ((), ("--golden-only",)):
        result = project.verify(*options)
        assert result.exit == 0, result.text
        assert '"shared" left uncompared what only the reference has: result.trace' in result.out
        assert '"shared" left uncompared what only the port has: result.cached' in result.out
    project.write("label.py", python.replace("'x'", "'x', 'cached': True"))
    assert project.verify("--explain", "0").finding()["kind"] == "stale"
