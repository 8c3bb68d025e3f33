"""What lets a class be drawn and captured that takes a seeded generator and bare dicts."""

from random import Random

from crosshost.suite.conventions import Conventions
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.capture.seeds import seed_of
from crosshost.worker.fuzzer.open_records import OpenRecords
from crosshost.worker.hints.catalogue import Hints


def test_only_a_fresh_generator_tells_its_seed():
    seeds = [0, 7, 2**31, 2**32 - 1]
    assert [seed_of(Random(seed)) for seed in seeds] == seeds
    used = Random(7)
    used.random()
    assert [seed_of(one) for one in (used, Random(2**40), Random("text"))] == [None, None, None]


def test_a_dict_keeps_its_written_form_only_where_the_source_names_its_keys():
    def apply(action: dict, counts: dict): ...

    hints = Hints(Conventions())
    callee = Callee("apply", apply, Conventions(), hints, PortView(Conventions(), hints, public_only=True))
    written = Arguments([{"type": "sell", "slot": 0}, {"pears": 1}], {})
    records = OpenRecords([(callee, written)], ["type", "slot"])
    drawn = Arguments([{"type": "buy", "slot": "x", "more": 1}, {"plums": None}], {})
    assert not records.allows(callee, drawn)
    fitted = records.fitted_call(callee, drawn, Random(0))
    assert fitted.args == [{"type": "buy", "slot": 0}, {"plums": None}]
    assert records.allows(callee, fitted)
