"""The rule "json" accepts another spelling of the same data and nothing more, in Python and in JavaScript alike."""

import json

import pytest

from crosshost.compare.rules import Comparer
from crosshost.suite.model import Rule
from crosshost.values.paths import Pattern
from support.runtime import run_with_runtime

JSON = {"state": "json"}
NEAR = JSON | {"state.x": {"rel": 1e-9}}
TRIALS = [
    (JSON, '{"b": [1, 2], "a": "\\u00e9\\ud83d\\ude80"}\n', '{"a":"é🚀","b":[1,2]}', True),
    (JSON, "[1.0, 1e-07, -0.0, 1.2345678901234568e+20, 1E2]", "[1,1e-7,0,123456789012345680000,100]", True),
    (JSON, "null", " null", True),
    (JSON, "[1, 2]", "[2,1]", False),
    (JSON, "[true]", "[1]", False),
    (JSON, '{"a": null}', "{}", False),
    (JSON, "[9007199254740993]", "[9007199254740992]", False),
    (JSON, "[9007199254740993]", "[ 9007199254740993.0 ]", True),
    (JSON, f"[{2**60}]", "[1152921504606847000]", False),
    (JSON, f"[{'9' * 5000}]", f"[ {'9' * 5000}]", True),
    (JSON, "[0.10000000000000000001]", "[0.1]", False),
    (JSON, "[1e999]", "[2e999]", False),
    (JSON, "[1e-999]", "[0]", False),
    (JSON, '{"a": 1, "a": 2}', '{"a":2}', False),
    (JSON, '{"a": 2, "\\u0061": 2}', '{"a":2}', False),
    (JSON, '[{"a": {"a": 1}}, {"a": ":"}]', '[{"a":{"a":1}},{"a":":"}]', True),
    (JSON, '{"__proto__": 1}', '{"__proto__":2}', False),
    (JSON, '{"#set": [1, 2]}', '{"#set":[2,1]}', False),
    (JSON, '{"#decimal": "9007199254740993"}', "9007199254740993", False),
    (JSON, "[NaN]", "[ NaN]", False),
    (JSON, "no JSON", "no JSON", True),
    (JSON, "no JSON", "no  JSON", False),
    (JSON, "\ufeff{}", "{}", False),
    (JSON, '"a"', "a", False),
    (JSON, "[1]", [1], False),
    (JSON, "[" * 200 + "]" * 200, "[ " * 200 + "]" * 200, True),
    (JSON, "[" * 300 + "]" * 300, "[ " * 300 + "]" * 300, False),
    # A text within the JSON stays text, unless it has a rule of its own.
    (JSON, '{"name": "1.0"}', '{"name":"1"}', False),
    (JSON, '"1.0"', '"1"', False),
    (JSON, ["1.0"], ["1"], False),
    (JSON | {"state.name": "json"}, '{"name": "1.0"}', '{"name":"1"}', True),
    ({"state[*]": "json"}, ["1.0"], ["1"], True),
    ({"state.*": "json", "state.a": "exact"}, {"a": "1.0"}, {"a": "1"}, False),
    ({"state.a": "json"}, *({"a": "", "#objects": {"other": {"a": text}}} for text in ("1.0", "1")), True),
    (NEAR, '{"x": 0.30000000000000004}', '{"x":0.3}', True),
    (NEAR, '{"x": 0.31}', '{"x":0.3}', False),
    (NEAR, '{"y": 0.30000000000000004}', '{"y":0.3}', False),
    ({"state": {"abs": 0.1}, "state.a": "json"}, {"a": "[1]"}, {"a": "[1.05]"}, True),
    (JSON | {"state.at": "ignore"}, '{"at": 1, "a": 1}', '{"a":1}', True),
    (JSON | {"state.a": "unordered"}, '{"a": [1, 2]}', '{"a":[2,1]}', True),
    ({"state": "unordered", "state[*]": "json"}, ["1.0", "2.0"], ["2", "1"], True),
]
PROGRAM = """
import { Comparer } from "./rules";
const answer = ([rules, expected, actual]) => !new Comparer(rules).difference({ state: expected }, { state: actual });
"""


def rules_of(table):
    return [
        Rule(Pattern.parse(path), rule) if isinstance(rule, str) else Rule(Pattern.parse(path), "tolerance", rule)
        for path, rule in table.items()
    ]


def frames_of(*states):
    return [json.dumps({"state": state}) for state in states]


@pytest.mark.parametrize(("table", "expected", "actual", "agrees"), TRIALS, ids=range(len(TRIALS)))
def test_what_agrees(table, expected, actual, agrees):
    comparer, frames = Comparer(rules_of(table)), frames_of(expected, actual)
    assert comparer.agree(*frames) is comparer.agree(*reversed(frames)) is agrees
    assert not any(map(comparer.accepts, comparer.glance(*frames)))


def test_javascript_gives_the_same_verdicts():
    questions = [
        [
            [{"parts": rule.pattern.parts, "kind": rule.kind, "bounds": dict(rule.bounds)} for rule in rules_of(table)],
            *pair,
        ]
        for table, *pair, _ in TRIALS
    ]
    answers = run_with_runtime(PROGRAM, questions)
    assert [trial for trial, agrees in zip(TRIALS, answers, strict=True) if agrees is not trial[-1]] == []


def test_a_difference_has_its_path_within_the_text():
    (found,) = Comparer(rules_of(JSON)).differences(*frames_of('{"a": [1.0, 2.0]}', '{"a":[1,3]}'))
    assert (found.path, found.expected, found.actual) == ("state.a[1]", "2", "3")


def test_the_guards_against_idle_and_wide_rules_see_into_the_text():
    comparer = Comparer(rules_of(JSON | {"state.x": {"abs": 100}, "state.typo": "unordered"}))
    comparer.notice(frames_of('{"x": 5000}'))
    assert [path for path, use in comparer.uses.items() if not use.matched] == ["state.typo"]
    assert not comparer.wider_than_their_values()
    assert not Comparer(rules_of(JSON | {"state.*": "ignore"})).compares_a_value(*frames_of('{"x": 1}'))
