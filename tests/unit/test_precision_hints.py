"""Which differences between two numbers count as rounding, and the tolerance for each."""

import json
from types import SimpleNamespace

import pytest

from crosshost.check.failure import Failure, Mismatch
from crosshost.compare.rules import Difference
from crosshost.suite.case import Case
from crosshost.triage import hints


def advice(expected, actual, argument=1):
    mismatch = Mismatch((Difference(("result",), json.dumps(expected), json.dumps(actual)),))
    failure = Failure(Case("one", [[argument]]), ("node",), "divergence", 1, mismatch=mismatch)
    found = hints.hint_id(failure, hosts_differ=False)
    fix = found and hints.hint(SimpleNamespace(table_name="suite"), found, [failure], hosts_differ=False).fix
    return found, fix and fix.partition(" = ")[2]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ((0.1, 0.10000000149011612), ("float32", "{ rel = 1e-7 }")),
        ((0.3, 0.3000000044703484), ("float32", "{ rel = 1e-7 }")),
        ((0.3, 0.3000000000004), ("float-noise", "{ rel = 1e-11 }")),
        (
            ([5.0, 7.0, 1.234567890123456e-9], [5.000000000000001, 7.000000000000001, 1.334567890123456e-9], 1e6),
            ("float-noise", "{ rel = 1e-15, abs = 1e-9 }"),
        ),
        ((2.3456, 2.35), ("rounded", "{ abs = 1e-2 }")),
        ((2.4, 2), ("rounded", "")),
        ((0.123456789, 0.1240000005578995), (None, None)),
        ((1700000000.5, 1700000001.5), (None, None)),
        ((2147483647, 2147483648), (None, None)),
    ],
)
def test_the_tolerance_fits_the_error(given, wanted):
    assert advice(*given) == wanted
