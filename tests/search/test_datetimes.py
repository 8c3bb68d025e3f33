"""The reference gets naive or aware datetimes, whichever it works on."""

import pytest

from crosshost.values.stored import restore
from support.drawn import drawn_calls, drawn_cases, imported, subject_of

# The two limits are made so that the source gives no sign of their kind.
HEAD = """
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pydantic import AwareDatetime, BaseModel, NaiveDatetime, field_validator
NAIVE, AWARE = map(datetime.fromisoformat, ("2024-01-01", "2024-01-01T00:00Z"))
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    return lambda source: imported(tmp_path, monkeypatch, HEAD + source)


def kinds(subject, pick=lambda given: given.args):
    """For each function, which of its datetimes were naive."""
    found = {}
    for name, given in drawn_calls(subject):
        found.setdefault(name, set()).add(tuple(moment.tzinfo is None for moment in pick(given)))
    return found


def test_each_parameter_gets_its_kind(module):
    source = """
def naive(at: datetime): return at < NAIVE
def aware(at: datetime): return (at - AWARE).days
def both(local: datetime, instant: datetime): return local < NAIVE and instant < AWARE
def converts(at: datetime): return at.astimezone(UTC).hour
def labels(at: datetime): return at.replace(tzinfo=UTC)
def hinted(local: NaiveDatetime, instant: AwareDatetime): return 1
def guarded(at: datetime):
    if at.tzinfo: raise ValueError("give local time")
"""
    assert kinds(subject_of(module(source))) == {
        "naive": {(True,)},
        "aware": {(False,)},
        "both": {(True, False)},
        "converts": {(False,)},
        "labels": {(True,)},
        "hinted": {(True, False)},
        "guarded": {(True,)},
    }


@pytest.mark.parametrize(("limit", "naive"), [("NAIVE", True), ("AWARE", False), ("datetime(2024, 1, 1)", True)])
def test_a_function_that_takes_either_follows_its_neighbours(module, limit, naive):
    source = f"def early(at: datetime): return at < {limit}\ndef hour(at: datetime): return at.hour"
    assert kinds(subject_of(module(source))) == {"early": {(naive,)}, "hour": {(naive,)}}


@pytest.mark.parametrize(
    "record",
    [
        "@dataclass\nclass Event:\n    at: datetime",
        "@dataclass\nclass Event:\n    at: datetime\n    def __post_init__(self): self.at < NAIVE",
        "class Event(BaseModel):\n    at: datetime\n    @field_validator('at')\n    def v(at): return max(at, NAIVE)",
    ],
)
def test_fields_get_their_kind(module, record):
    source = f"{record}\ndef past(events: list[Event]): return [event.at < NAIVE for event in events]"
    drawn = kinds(subject_of(module(source)), lambda given: [event.at for event in given.args[0]])
    assert {naive for call in drawn["past"] for naive in call} == {True}


def test_a_constructor_gets_the_kind_that_the_methods_need(module):
    source = """
class Pass:
    def __init__(self, start: datetime, synced: datetime): self.start, self.synced = start, synced
    def is_old(self): return self.start < NAIVE
    def is_stale(self): return self.synced < AWARE
    def covers(self, at: datetime): return self.start <= at
"""
    subject = subject_of(module(source).Pass)
    cases = drawn_cases(subject)
    assert {len(case.commands) for case in cases} == {10}
    for case in cases:
        machine = subject.build(restore(case.spec))
        assert all(type(machine.step(restore(command))) is bool or "new" in command for command in case.commands)
    assert drawn_cases(subject_of(subject.target), first=19) == cases[19:]


def test_a_rare_branch_is_still_reached_and_never_mixes(module):
    made = module("def rare(count: int, at: datetime): return at < NAIVE if count == 777 else None")
    results = [made.rare(*given.args) for _, given in drawn_calls(subject_of(made), cases=40)]
    assert {True, False} & set(results)


def test_a_call_that_hangs_is_left_for_the_real_run(module):
    made = module("def stuck(at: datetime):\n    while True: pass")
    assert len(drawn_calls(subject_of(made), cases=2)) == 20


@pytest.mark.parametrize(("form", "has_offsets"), [("string", True), ("Date", False), ("Temporal", False)])
def test_offsets_are_drawn_where_the_port_can_see_them(module, form, has_offsets):
    calls = drawn_calls(subject_of(module("def hour(at: datetime): return at.hour"), datetime=form))
    offsets = {given.args[0].utcoffset().total_seconds() for _, given in calls}
    assert 0 in offsets and (min(offsets) < 0 < max(offsets)) == has_offsets
