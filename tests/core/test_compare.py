import math
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosshost.compare.pairing import perfect_pairing
from crosshost.compare.rules import Comparer
from crosshost.suite.model import Rule
from crosshost.values.canonical import encode
from crosshost.values.paths import Pattern
from support.any_value import any_value
from support.projects import COUNTER_PY, counter_ts


def paths(expected, actual, rules=None):
    comparer = Comparer(
        [
            Rule(Pattern.parse(path), rule) if isinstance(rule, str) else Rule(Pattern.parse(path), "tolerance", rule)
            for path, rule in (rules or {}).items()
        ]
    )
    frames = (encode({"state": state}).decode() for state in (expected, actual))
    return [difference.path for difference in comparer.differences(*frames)]


@given(any_value, any_value)
def test_without_rules_frames_differ_exactly_when_their_texts_do(left, right):
    assert bool(paths(left, right)) == (encode(left) != encode(right))


@given(any_value, any_value)
def test_a_glance_sees_the_differences_that_are_reported(left, right):
    frames = [encode({"state": state}).decode() for state in (left, right)]
    assert set(Comparer().glance(*frames)) == set(Comparer().differences(*frames))


@given(st.integers(0, 5), st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=6))
def test_items_are_paired_whenever_they_can_be(count, fitting):
    pairs = perfect_pairing(count, lambda left, right: (left, right) in fitting)
    possible = [
        order for order in permutations(range(count)) if fitting.issuperset(zip(order, range(count), strict=True))
    ]
    assert not possible if pairs is None else tuple(pairs[right] for right in range(count)) in possible


def nested(value, depth=250):
    return [nested(value, depth - 1)] if depth else value


LOOSE = {"abs": 0.1}


@pytest.mark.parametrize(
    ("expected", "actual", "rules", "differing"),
    [
        (
            {"__a": 1, "b c": [1, 2], "d": {}},
            {"__a": 2, "b c": [1], "d": []},
            {},
            ["state.__a", 'state["b c"][1]', "state.d"],
        ),
        ([1, 0], [True, False], {"state": {"abs": 5}}, ["state[0]", "state[1]"]),
        ([1, 100], [1.05, 100.5], {"state": LOOSE}, ["state[1]"]),
        ([1, 100], [1.05, 100.5], {"state": {"rel": 0.01}}, ["state[0]"]),
        ([1, 100], [1.05, 100.5], {"state": {"rel": 0.01, "abs": 0.1}}, []),
        ([1.0, 1.0, 5e-324], [1 + 2**-52, 1 + 2**-50, -5e-324], {"state": {"ulps": 2}}, ["state[1]"]),
        ([math.nan, math.inf, 1], [0, 1e308, None], {"state": {"rel": 9}}, ["state[0]", "state[1]", "state[2]"]),
        ([1e308], [-1e308], {"state": {"rel": 1}}, ["state[0]"]),
        ([{"mu": 1, "n": 1}], [{"mu": 1.01, "n": 1.01}], {"state[*].mu": LOOSE}, ["state[0].n"]),
        ({"a": 1, "b": 1}, {"a": 1.01, "b": 1.01}, {"state": LOOSE, "state.b": {"abs": 0}}, ["state.b"]),
        ({"a": 1, "debug": 1}, {"a": 2}, {"state.debug": "ignore"}, ["state.a"]),
        ({"ab": 1}, {"ab": 2}, {"state.a": "ignore"}, ["state.ab"]),
        ([1, 2, 2], [2, 1, 2], {"state": "unordered"}, []),
        ([1, 2, 2], [2, 1, 1], {"state": "unordered"}, ["state"]),
        ([1, 2], [True, 2], {"state": "unordered"}, ["state"]),
        ([[1, 2], [3]], [[3], [2, 1]], {"state": "unordered"}, []),
        ([[1, 2], [3]], [[3], [2, 1]], {"state": "unordered", "state[*]": "exact"}, ["state"]),
        ([[1, 2], [3]], [[3], [1, 2]], {"state": "unordered", "state[*]": "exact"}, []),
        ([1.0, 1.1], [1.05, 0.95], {"state": "unordered", "state[*]": {"abs": 0.06}}, []),
        (
            [{"at": 1, "v": 1}, {"at": 2, "v": 2}],
            [{"at": 0, "v": 2}, {"at": 9, "v": 1}],
            {"state": "unordered", "state[*].at": "ignore"},
            [],
        ),
        ([[1.0, 5], [1.1, 9]], [[1.05, 9], [1.06, 5]], {"state": "unordered", "state[*]": {"abs": 0.07}}, []),
        ({1.0, 9.99}, {10.0, 1.01}, {"state": LOOSE}, []),
        (nested(1), nested(2), {}, ["state" + "[0]" * 250]),
        (list(range(500)), list(range(1, 501)), {}, ["state"]),
    ],
)
def test_rules(expected, actual, rules, differing):
    assert paths(expected, actual, rules) == differing


def noisy(project, port_before=""):
    project.add(
        python=COUNTER_PY.replace("self.total}", 'self.total + 0.5, "at": id(self)}'),
        port=counter_ts(port_before, snapshot="{ total: this.total + 0.5 + 1e-9, at: new Event('').timeStamp }"),
        cases={"long": [1, 1, 7, 1]},
        settings="""
        generate = { cases = 5, steps = 3 }
        compare = { "state.total" = { abs = 1e-6 }, "state.at" = "ignore", "state.totl" = "ignore" }
        """,
    ).record()
    return project


def test_the_report_gives_the_largest_error_and_a_rule_that_matches_nothing(project):
    result = noisy(project).verify()
    assert result.exit == 0
    total, at, misspelt = result.suite("counter")["rules"]
    assert total["largest"] == {"abs": pytest.approx(1e-9, rel=1e-3)}
    assert (at["matched"], misspelt["matched"]) == (True, False)
    assert 'largest error accepted under "state.total": abs 1e-09' in result.out
    assert '"state.totl" matches no path' in result.out


def test_noise_does_not_hide_a_later_real_difference(project):
    finding = noisy(project, "if (command === 7) command++").verify().finding()
    assert (finding["kind"], finding["step"], finding["paths"]) == ("divergence", 3, ["state.total"])


def test_a_golden_file_from_another_platform_stays_valid_within_the_tolerance(project):
    source, recorded = noisy(project).root / "counter.py", project.golden().read_bytes()
    source.write_text(source.read_text().replace("0.5", "0.50000001"))
    assert (project.verify().exit, project.record().exit, project.golden().read_bytes()) == (0, 0, recorded)
    source.write_text(source.read_text().replace("0.50000001", "0.51"))
    assert project.verify().finding()["kind"] == "stale"
