import time

import pytest

from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.triage.buckets import Buckets
from crosshost.triage.order import has_time_for, kind_of_inputs
from support.made_up import failure

FUNCTIONS = Interface(independent_steps=True, lists_its_inputs=False)
ORDINARY = [0, -1000, 0.25, "Zoë pays 5 €", {"#date": "2024-02-29"}, [None, True]]
EXTREME = [2**53, 1e-300, {"#number": "NaN"}, "\U0001f600", "\0", "\u0663", {"#date": "1066-10-14"}, [{"n": 1e9}]]


@pytest.mark.parametrize("value", ORDINARY + EXTREME)
def test_only_the_failing_call_of_a_drawn_case_tells_whether_it_is_extreme(value):
    failed = failure(Case("one", [[1e300], [value]]), step=2)
    assert kind_of_inputs(failed, FUNCTIONS, ()) == ("extreme" if value in EXTREME else "ordinary")
    assert kind_of_inputs(failed, FUNCTIONS, {"one"}) == "tests"


def test_a_full_bucket_has_room_for_a_more_ordinary_failure():
    buckets = Buckets(lambda failure: failure.step, most_kept=2)
    buckets.add(failure(inputs=kind) for kind in ("extreme", "extreme", "extreme", "ordinary"))
    (bucket,) = buckets.groups
    assert (bucket.first.inputs, bucket.count) == ("ordinary", 4)


def test_a_drawn_input_waits_while_time_is_short_for_other_suites_tests():
    in_a_minute, drawn = time.monotonic() + 60, failure(inputs="ordinary")
    assert not has_time_for(drawn, [0] * 30, in_a_minute)
    assert has_time_for(drawn, [0, *[1] * 30], in_a_minute)
    assert has_time_for(failure(inputs="tests"), [0] * 30, in_a_minute)
