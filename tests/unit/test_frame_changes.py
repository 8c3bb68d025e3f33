"""Frames that are stored as changes come back byte for byte, in Python and in JavaScript."""

import json
import random

import pytest

from crosshost.errors import InputError
from crosshost.golden import Entry, Header, Reader
from crosshost.suite.case import Case
from crosshost.values.canonical import digests_of, write
from crosshost.values.changes import as_changes, changes_between
from crosshost.values.trace import Trace
from support.runtime import run_with_runtime

KEYS = ["a", "b", "9", "10", "__proto__", "frame", "\uffff", "\U0001f680", "\ud800"]
LEAVES = [0, 1, True, False, None, "", "\u2028", "\udc00", 0.1, 1e-6, 1e-7, 1e20, 1e21, 2.0**60]
LEAVES += [{"#bigint": "9007199254740993"}, {"#bigint": "9007199254740995"}, {"#number": "NaN"}]
MAP = "." * 2000
PROGRAM = """
import { FrameBuilder } from "./changes";
const answer = (stored) => { const builder = new FrameBuilder(); return stored.map((it) => builder.next(it)); };
"""


def drawn(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    items = [drawn(rng, rng.randrange(depth)) for _ in range(rng.randrange(7))]
    return rng.choice([items, dict(zip(rng.sample(KEYS, 6), items, strict=False))])


def changed(rng, value):
    if value in LEAVES or rng.random() < 0.05:
        return drawn(rng, rng.randrange(3)) if rng.random() < 0.3 else value
    if isinstance(value, dict):
        kept = {key: changed(rng, member) for key, member in value.items() if rng.random() < 0.9}
        return kept | {key: drawn(rng, 1) for key in rng.sample(KEYS, rng.randrange(2))}
    at, new = rng.randint(0, len(value)), [drawn(rng, 1) for _ in range(rng.randrange(3))]
    each = [changed(rng, item) for item in value]
    return rng.choice([each, value[at:] + new, new + value[:at], value[:at] + new + value[at + rng.randrange(2) :]])


def frames_of(states):
    return [write({"result": None, "state": {"map": MAP, "rest": state}}).decode() for state in states]


def stored(frames):
    entry = Entry(Case("a", [0] * (len(frames) - 1)), Trace(digests_of(frames), frames=frames))
    return Header(1, None).encode() + entry.encode()


def read(folder, data):
    (folder / "golden.jsonl").write_bytes(data)
    with Reader(folder / "golden.jsonl") as reader:
        (entry,) = reader
    return entry


def test_any_frames_come_back_as_they_were(tmp_path):
    rng, cases = random.Random(1), []
    for _ in range(60):
        states = [drawn(rng, 4)]
        for _ in range(15):
            states.append(changed(rng, states[-1]))
        cases.append(frames := frames_of(states))
        assert stored(frames).count(MAP.encode()) == 1
        assert read(tmp_path, stored(frames)).trace.frames == frames
    assert run_with_runtime(PROGRAM, [list(as_changes(frames)) for frames in cases]) == cases


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ([*range(50), 7], {"50": [7]}),
        ([*range(1, 51)], {"0": [], "50": [50]}),
        ([*range(-1, 49)], {"0": [-1, 0], "49": []}),
        ([*range(20), *range(21, 50)], {"20": []}),
        ([*range(20), 7, *range(20, 50)], {"20": [7, 20]}),
        ([0, True, *range(2, 50)], {"1": True}),
    ],
)
def test_a_list_that_grows_shrinks_or_shifts_has_few_changes(new, changes):
    assert json.dumps(changes_between([*range(50)], new)) == json.dumps(changes)


def test_an_edited_value_is_noticed_at_its_step(tmp_path):
    data = stored(frames_of([[1], [2], [3]]))
    assert read(tmp_path, data).edited_step() is None
    assert read(tmp_path, data.replace(b'"rest":[[3]]', b'"rest":[[4]]')).edited_step() == 2


@pytest.mark.parametrize("change", ['{"5":1}', '{"-1":1}', '{"x":1}', '{"0":{"a":1}}', "[1,2]", '1,"gone":[]'])
def test_changes_that_do_not_fit_are_refused_with_their_line(tmp_path, change):
    data = stored(frames_of([[1], [2], [3]])).replace(b'"rest":[[3]]', b'"rest":' + change.encode())
    with pytest.raises(InputError, match=r"golden.jsonl:5: .* don't fit the frame before"):
        read(tmp_path, data)
