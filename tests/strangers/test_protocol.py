"""Fuzzing the reader of a program's replies: whatever arrives is a fault, or means just what it says."""

import json
from random import Random

import pytest

from crosshost.hosts.process import HostFault
from crosshost.hosts.protocol import CaseReader
from crosshost.suite.case import Case
from crosshost.suite.schema import own_schema
from crosshost.values.canonical import encode_exact

CASE = Case("case", [1, 2])
REPLIES = [
    {"id": 7, "step": 0, "result": None, "state": {"a": [1, 2.5], "b": {"#set": [1]}}},
    {"id": 7, "step": 1, "error": True, "class": "No", "message": "é", "state": {"#bigint": "9007199254740993"}},
    {"id": 7, "step": 2, "result": {"#bytes": "00"}, "state": {"#instant": "2020-01-01T00:00:00Z"}},
    {"protocol": 1, "version": "1"},
]
LINES = [json.dumps(reply).encode() for reply in REPLIES]
ODD_VALUES = [None, True, False, 0, 1, 2, 7, 7.5, -1, "", "7", [], {}, [[]], {"#set": 1}, {"#set": [{}]}]
ODD_VALUES += [{"#instant": "0001-01-01T00:00:00+23:00"}, {"#number": []}, {"#bigint": "x"}, "\ud800"]
SPLINTERS = [b"", b"\xff", b"\0", b'"', b"\\", b"{", b"]", b",", b"NaN", b"e999", b"9" * 5000, b"[" * 5000, b"\\ud800"]
KEYS = ["id", "step", "result", "state", "error", "class", "message", "protocol", "version", "other"]


def read(lines, case=CASE):
    """The trace, or None if the reader is still waiting."""
    reader = CaseReader(7, case, keep=9)
    return next(filter(None, map(reader.read, lines)), None)


def state(text):
    lines = [b'{"id":7,"step":0,"result":null,"state":%b}' % text.encode(), LINES[-1]]
    return read(lines, Case("case", [])).frames[0].encode()


def with_a_member_changed(random, line):
    reply, key = json.loads(line), random.choice(KEYS)
    reply[key] = random.choice(ODD_VALUES)
    if random.random() < 0.2:
        del reply[key]
    return json.dumps(reply).encode()


def with_bytes_changed(random, line):
    start = random.randrange(len(line))
    return line[:start] + random.choice(SPLINTERS) + line[start + random.randrange(4) :]


@pytest.mark.parametrize("damage", [with_a_member_changed, with_bytes_changed])
def test_a_damaged_line_is_refused_or_fits_the_schema_and_its_place(damage):
    random, schema, outcomes = Random(1), own_schema("protocol", "reply"), set()
    for _ in range(3000):
        lines, at = list(LINES), random.randrange(len(LINES))
        lines[at] = damage(random, lines[at])
        try:
            trace = read(lines)
        except HostFault:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        reply = json.loads(lines[at], parse_int=lambda digits: int(digits[:99]))
        assert schema.problem(reply) is None, lines[at]
        assert (reply.get("id"), reply.get("step")) == (REPLIES[at].get("id"), REPLIES[at].get("step"))
        assert trace.length == len(trace.frames) == 3
    assert outcomes == {"refused", "read"}


def test_only_the_right_lines_in_the_right_order_make_a_trace():
    random, traces = Random(2), 0
    for _ in range(3000):
        lines = random.choices(LINES, k=random.randrange(7))
        try:
            whole = read(lines) is not None
        except HostFault:
            whole = False
        assert whole == (lines[:4] == LINES)
        traces += whole
    assert traces


def test_a_rejected_spec_ends_the_case():
    rejection = b'{"id":7,"step":0,"error":true,"state":null}'
    assert read([rejection, LINES[-1]]).frames == ['{"error":true,"state":null}']
    with pytest.raises(HostFault, match="too many frames"):
        read([rejection, LINES[1]])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("18446744073709551617", 2**64 + 1),
        ("9007199254740993", 2**53 + 1),
        ("9007199254740993.0", 2**53),
        ("1E2", 100),
        ("0.30000000000000004", 0.1 + 0.2),
        pytest.param("1" + "0" * 5000, 10**5000, id="5001 digits"),
        ('{"#set": [3, 1]}', {1, 3}),
        ('{"\\u0023bytes": "FF"}', b"\xff"),
        ('{"#set": 1, "other": 2}', {"#set": 1, "other": 2}),
    ],
)
def test_values_keep_their_exact_meaning(text, value):
    assert state(text) == encode_exact({"result": None, "state": value})


def test_a_set_may_hold_objects_and_hides_no_repeat():
    assert b'[{"a":1},{"b":1}]' in state('{"#set": [{"b": 1}, {"a": 1}]}')
    assert state('{"#set": [1, 1]}') != state('{"#set": [1]}')


@pytest.mark.parametrize("text", ["NaN", "1e999", '{"a":1,"a":2}', "[" * 300 + "]" * 300, "9" * 200_000], ids=len)
def test_what_would_be_read_with_a_loss_is_refused(text):
    with pytest.raises(HostFault):
        state(text)
