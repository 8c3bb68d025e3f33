"""The parts that make a long case cheap and readable, each without a host."""

import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosshost.check.failure import Failure
from crosshost.compare.rules import Comparer
from crosshost.errors import InputError
from crosshost.report.commands_text import commands_in_brief
from crosshost.report.trace_steps import asked_steps, shown_steps
from crosshost.suite.case import Case
from crosshost.suite.config import find_project
from crosshost.suite.given_case import case_argument, given_case
from crosshost.suite.interface import Interface
from crosshost.suite.model import Rule
from crosshost.triage.shrink.pace import Pace
from crosshost.triage.shrink.passes import Shrinker, shrink_together
from crosshost.triage.shrink.vocabulary import Vocabulary
from crosshost.values.canonical import encode
from crosshost.values.paths import Pattern
from support.projects import Project


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return find_project(Project(tmp_path_factory.mktemp("long")).add().root).suites["counter"]


@pytest.mark.parametrize(
    ("commands", "text"),
    [
        (["tick"] * 1840, '"tick" * 1,840'),
        ([1, 1, 1, 1, 2], "1, 1, 1, 1, 2"),
        ([1] * 5 + [True] * 5 + [1.0] * 5, "1 * 5, true * 5, 1.0 * 5"),
        ([0, *[1, 2] * 20, 1], "0, (1, 2) * 20, 1"),
        ([*[1] * 30, 2] * 100, "(1 * 30, 2) * 100"),
        ([1, 2] * 3, "1, 2, 1, 2, 1, 2"),
        ([0] * 2000 + list(range(1, 20)), "0 * 2,000, 1, [12 steps left out], 14, 15, 16, 17, 18, 19"),
    ],
)
def test_what_repeats_is_counted(commands, text):
    shown, _ = commands_in_brief(commands, first=2, last=6)
    assert ", ".join(shown) == text.replace("*", "\N{MULTIPLICATION SIGN}")


@settings(max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.lists(st.sampled_from([1, True, "a", [1], None]), max_size=4), st.integers(1, 90))))
def test_the_argument_of_trace_is_short_and_gives_the_case_back(suite, cycles):
    case = Case("c", [command for cycle, times in cycles for command in cycle * times], {"start": 2})
    argument = case_argument(suite, case)
    read = given_case(suite, argument)
    assert len(argument) <= 800
    assert json.dumps([read.spec, read.commands]) == json.dumps([case.spec, case.commands])


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ('{"runs": [[0, 1]]}', "a count of 1 or more"),
        ('{"runs": [[true, 1]]}', "a count of 1 or more"),
        ('{"runs": [[]]}', "a count of 1 or more"),
        ('{"runs": 3}', '"runs" is no list'),
        ('{"runs": [[1000000000000, 1]]}', "1,000,000,000,000 commands"),
        ('{"runs": [], "commands": []}', 'it needs "commands"'),
        ("gone.json", "no such file"),
    ],
)
def test_a_bad_case_is_refused(suite, argument, words):
    with pytest.raises(InputError, match=words):
        given_case(suite, argument)


def test_trace_shows_the_steps_around_each_difference():
    failures = [Failure(Case("c", []), ("node",), "divergence", step) for step in (3, 999)]
    assert shown_steps(1000, failures, None) == [*range(6), *range(994, 1001)]
    assert shown_steps(1000, [], None) == [0, *range(995, 1001)]
    assert shown_steps(60, failures[:1], None) == list(range(61))
    assert shown_steps(1000, failures, asked_steps("999-2,000")) == [999, 1000]
    assert shown_steps(1000, failures, asked_steps("all")) == list(range(1001))
    for text in ("9-3", "", "-1", "1001"):
        with pytest.raises(InputError):
            shown_steps(1000, failures, asked_steps(text))


def shrunk(suite, commands, fails, most_tries=math.inf):
    """The commands that are left, and the lengths of the cases that were tried."""
    tried = []

    def failure(case):
        return Failure(case, ("node",), "divergence", len(case.commands))

    def check(cases):
        tried.extend(len(case.commands) for case in cases)
        return [failure(case) for case in cases if fails(case.commands)]

    vocabulary = Vocabulary(Interface(independent_steps=False, lists_its_inputs=True))
    vocabulary.learn(commands)
    shrinker = Shrinker(failure(Case("c", commands)), lambda _: True, vocabulary, suite.inputs, 500)
    shrink_together([shrinker.run(thorough=False)], check, lambda _: len(tried) >= most_tries)
    return shrinker.best.case.commands, tried


def noise(count):
    return random.Random(1).choices(range(10, 60), k=count)


def needs(*wanted):
    return lambda commands: set(wanted) <= set(commands)


def test_a_fault_of_the_first_and_last_steps_costs_next_to_nothing(suite):
    left, tried = shrunk(suite, ["open", *noise(20_000), "close"], needs("open", "close"))
    assert (left, max(tried)) == (["open", "close"], 2)


def test_scattered_steps_are_found_in_a_few_times_the_length(suite):
    commands = [*noise(3000), "a", *noise(3000), "b", *noise(3000), "c", *noise(3000), "d"]
    left, tried = shrunk(suite, commands, needs(*"abcd"))
    assert left == list("abcd")
    assert sum(tried) < 12 * len(commands)


def test_a_counted_command_is_freed_of_the_others(suite):
    commands = [one for number in noise(500) for one in (number, "tick", "tick", "tick")]
    left, tried = shrunk(suite, commands, lambda commands: commands.count("tick") == 1500)
    assert left == ["tick"] * 1500
    assert len(tried) < 40


def test_a_case_that_needs_every_step_is_given_up(suite):
    commands = noise(1000)
    left, tried = shrunk(suite, commands, lambda tried: tried == commands)
    assert (left, len(tried) <= 80) == (commands, True)


def test_shrinking_that_is_stopped_keeps_its_best_case(suite):
    commands = [*noise(1000), "a", *noise(5000), "b"]
    left, _ = shrunk(suite, commands, needs("a", "b"), most_tries=20)
    assert needs("a", "b")(left) and len(left) < len(commands)


def test_a_long_case_keeps_its_time_only_by_getting_shorter():
    now = 0
    pace = Pace(deadline=60, cases=1, length=1000, clock=lambda: now)
    now = 2
    pace.note_length(950)
    assert pace.allows(1000)
    now = 3.5
    assert not pace.allows(1000)
    pace.note_length(500)
    pace.note_try(100, seconds=2)
    assert (pace.allows(400), pace.allows(500)) == (True, False)
    now = 30
    pace.note_length(100)
    assert not pace.allows(1)


def frames(states):
    return [encode({"result": None, "state": state}).decode() for state in states]


def objects(inner):
    return st.dictionaries(st.sampled_from(["a", "b", "c", "#set"]), inner, max_size=3)


leaves = st.sampled_from([1, 1, 1, True, None])
states = objects(leaves | objects(leaves) | st.lists(objects(leaves), max_size=2))


@settings(max_examples=400)
@given(states, states, st.sampled_from(["shared", "exact", "ignore", "empty"]), st.sampled_from(["a", "*.b"]))
def test_shared_fields_agree_quickly_only_where_they_agree(left, right, kind, path):
    rules = [Rule(Pattern.parse("state"), "shared"), Rule(Pattern.parse(f"state.{path}"), kind)]
    (ours,), (theirs,) = frames([left]), frames([left | right])
    quick, whole = Comparer(rules), Comparer(rules)
    agree = not whole.glance(ours, theirs)
    assert quick.first_disagreement([ours] * 2, [theirs] * 2) == (None if agree else 0)
    assert quick.uses["state"].uncompared == whole.uses["state"].uncompared


@pytest.mark.parametrize("step", [0, 127, 128, 299])
def test_a_difference_is_found_in_any_part_of_a_long_case(step):
    expected = frames({"n": n} for n in range(300))
    actual = frames({"n": -1 if n == step else n, "own": 1} for n in range(300))
    assert Comparer([Rule(Pattern.parse("state"), "shared")]).first_disagreement(expected, actual) == step
