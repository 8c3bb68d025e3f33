"""Each quick way gives just what the slow one does."""

import enum
import math
from collections import deque, namedtuple
from dataclasses import dataclass
from datetime import UTC
from types import SimpleNamespace
from typing import Any

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from crosshost.compare import rules as module
from crosshost.compare.rules import Comparer
from crosshost.suite.config import find_project
from crosshost.suite.conventions import Conventions
from crosshost.suite.model import Rule
from crosshost.values.canonical import encode, encode_exact, encoder_through
from crosshost.values.paths import Pattern
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.hints.catalogue import Hints
from support.any_value import finite, plain_text, scalars, sets, text
from support.projects import Project


@dataclass
class Data:
    some_field: Any


class Model(BaseModel):
    some_field: Any


@attrs.define
class Slotted:
    some_field: Any


class Ordinary:
    def __init__(self, some_field):
        self.some_field = some_field


class Odd(enum.Enum):
    NAN, ONE, TAG = math.nan, 1.0, "#set"


Pair = namedtuple("Pair", "some_field")
RECORDS = st.sampled_from([Data, Model, Slotted, Ordinary, Pair, SimpleNamespace])
typed = (
    st.decimals(allow_nan=False, places=3, min_value=-99, max_value=99)
    | st.dates()
    | st.times()
    | st.timedeltas()
    | st.fractions()
    | st.datetimes(timezones=st.sampled_from([None, UTC]))
    | st.sets(st.dates(), max_size=2)
)


def nested(leaves):
    def containers(inner):
        records = st.builds(lambda kind, value: kind(some_field=value), RECORDS, inner)
        lists = st.lists(inner, max_size=3)
        return records | lists | lists.map(deque) | st.dictionaries(text, inner, max_size=3)

    simple_sets = st.frozensets(st.integers(-20, 20) | plain_text | st.just("#set"), max_size=4)
    return st.recursive(leaves | sets | simple_sets | st.uuids() | st.sampled_from(Odd), containers, max_leaves=6)


@settings(max_examples=500)
@given(nested(scalars), st.sampled_from([None, 1]))
def test_sets_instants_and_records_give_the_exact_bytes(value, other):
    for frame in ({"result": other, "state": value}, {"result": value, "state": other}):
        assert encode(frame, True) == encode_exact(frame)


@pytest.mark.parametrize(
    "types",
    [
        {"Decimal": "decimal.js", "date": "Date", "datetime": "string", "time": "string", "timedelta": "ms"},
        {"Decimal": "number", "date": "Temporal", "datetime": "Date", "time": "Temporal", "timedelta": "Temporal"},
    ],
)
@settings(max_examples=250)
@given(value=nested(scalars | typed | typed))
def test_viewing_on_demand_gives_the_bytes_of_viewing_all(types, value):
    conventions = Conventions(names="camelCase", types=types)
    view = PortView(conventions, Hints(conventions), public_only=False)
    frame = {"result": None, "state": value}
    assert encoder_through(view)(frame, True) == encode_exact(view(frame))


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    compare = '{ "state" = { abs = 0.5 }, "state.a" = "exact", "state.*.*.b" = "ignore", "state.c" = "unordered" }'
    project = Project(tmp_path_factory.mktemp("rules")).add(settings=f"compare = {compare}")
    return find_project(project.root).suites["counter"].rules


def twins(leaf):
    """Two values of one shape."""

    def containers(inner):
        lists = st.lists(inner, max_size=3).map(lambda pairs: tuple([pair[side] for pair in pairs] for side in (0, 1)))
        dicts = st.dictionaries(st.sampled_from(["a", "b", "c", "d", "#set"]), inner, max_size=3)
        return lists | dicts.map(lambda pairs: tuple({key: pairs[key][side] for key in pairs} for side in (0, 1)))

    odd = st.sampled_from([(True, 1), ([1], [True]), ([1], [1, 2]), ({"d": 1}, {}), ({}, {"d": 1}), ({0.1}, {0.2})])
    return st.recursive(st.tuples(leaf, leaf) | finite.map(lambda it: (it, it)) | odd, containers, max_leaves=5)


@settings(max_examples=500)
@given(pair=twins(st.sampled_from([0.1, 0.2, 0.3, 0.9, 1])))
def test_the_quick_agreement_is_that_of_the_whole_comparison(rules, pair):
    left, right = (encode({"result": None, "state": value}).decode() for value in pair)
    assert Comparer(rules).agree(left, right) == (not Comparer(rules).glance(left, right))


@settings(max_examples=300)
@given(pairs=st.lists(twins(st.sampled_from([0.1, 0.2, 0.3, 1])), min_size=2, max_size=5), by_index=st.booleans())
def test_so_is_that_of_a_whole_case(rules, pairs, by_index):
    rules = [*rules, Rule(Pattern.parse("state[1]"), "exact")] if by_index else rules
    left, right = ([encode({"result": None, "state": pair[side]}).decode() for pair in pairs] for side in (0, 1))
    wrong = (step for step, frames in enumerate(zip(left, right, strict=True)) if Comparer(rules).glance(*frames))
    assert Comparer(rules).first_disagreement(left, right) == next(wrong, None)


@pytest.mark.parametrize(
    ("left", "right", "wrong_at"),
    [
        ([[0.1, 0.1], [0.1]], [[0.2], [0.1, 0.1]], 0),
        ([[0.1, 0.1], [0.1, 0.1]], [[0.2, 0.1], [0.1, 0.2]], 1),
        ([{"d": [0.1, 0.1]}, {"d": [0.1]}], [{"d": [0.2]}, {"d": [0.1, 0.1]}], 0),
        ([{"d": 0.1, "e": 1}, {"d": 0.1, "e": True}], [{"d": 0.2, "e": 1}, {"d": 0.2, "e": 1}], 1),
        ([{"d": 0.1}, {"d": 0.1}], [{"d": 0.2}, {"e": 0.1}], 1),
        ([{"d": 0.1}, None, {"e": [1]}], [{"d": 0.2}, None, {"e": [1.25]}], None),
    ],
)
def test_no_frame_borrows_from_its_neighbour(rules, left, right, wrong_at):
    frames = ([encode({"result": None, "state": state}).decode() for state in side] for side in (left, right))
    assert Comparer([*rules, Rule(Pattern.parse("state[1]"), "exact")]).first_disagreement(*frames) == wrong_at


def test_an_ignored_key_has_no_part_in_the_order_of_tries(rules, monkeypatch):
    tries, pairing = [], module.perfect_pairing
    monkeypatch.setattr(
        module, "perfect_pairing", lambda count, fits: pairing(count, lambda *pair: tries.append(pair) or fits(*pair))
    )
    left, right = ([{"b": n, "d": f"x{sign * n % 300}"} for n in range(300)] for sign in (1, -1))
    frames = (encode({"result": None, "state": {"c": items}}).decode() for items in (left, right))
    assert Comparer(rules).agree(*frames) and len(tries) == 300
