"""The Funnel reference against its rules."""

import json
import math
from pathlib import Path

import pytest

from reference.funnel import BATCH_LIMIT, Funnel
from reference.rng import Rng

FIXTURES = Path(__file__).parents[2] / "fixtures"
SPEC = json.loads((FIXTURES / "funnel" / "spec.json").read_text())


@pytest.fixture(scope="module")
def full_run():
    funnel = Funnel(SPEC)
    funnel.step(SPEC["funnel"]["players"])
    return funnel.snapshot()


def one_step_funnel(*, skippable=False, abandon=0, skip=0, fail=0, retry_success=0):
    rates = {"abandonPermille": abandon, "skipPermille": skip, "failPermille": fail}
    return Funnel(
        {
            "seed": 1,
            "steps": [{"id": "only", "trigger": "tap", "skippable": skippable, "hintMs": 0}],
            "funnel": SPEC["funnel"] | {"retrySuccessPermille": retry_success, "steps": {"only": rates}},
        }
    )


@pytest.mark.parametrize("name", ["spec.json", "spec.schema.json"])
def test_the_funnel_and_the_tutorial_share_one_spec(name):
    assert (FIXTURES / "funnel" / name).read_text() == (FIXTURES / "tutorial" / name).read_text()


def test_15582_of_20000_players_finish(full_run):
    assert (full_run["players"], full_run["finished"]) == (20_000, 15_582)


def test_nobody_is_lost_between_steps(full_run):
    remaining = full_run["players"]
    for counts in full_run["steps"]:
        assert counts["entered"] == remaining
        remaining -= counts["abandoned"] + counts["stuck"]
        assert counts["completed"] + counts["skipped"] == remaining
    assert full_run["finished"] == remaining


@pytest.mark.parametrize(
    ("behaviour", "outcomes", "draws"),
    [
        ({}, {"completed"}, 2),
        ({"skippable": True}, {"completed"}, 3),
        ({"skippable": True, "abandon": 1000, "skip": 1000}, {"abandoned"}, 1),
        ({"skippable": True, "skip": 1000, "fail": 1000}, {"skipped"}, 2),
        ({"skip": 1000}, {"completed"}, 2),
        ({"fail": 1000, "retry_success": 1000}, {"completed", "recovered"}, 3),
        ({"fail": 1000}, {"stuck"}, 5),
        # The first draw from seed 1 is 271.
        ({"abandon": 271}, {"completed"}, 2),
        ({"abandon": 272}, {"abandoned"}, 1),
    ],
)
def test_one_players_outcome_and_the_draws_that_it_takes(behaviour, outcomes, draws):
    funnel = one_step_funnel(**behaviour)
    funnel.step(1)
    state = funnel.snapshot()
    assert {name for name, count in state["steps"][0].items() if count == 1} == {"entered", *outcomes}
    assert state["rngState"] == pow(48271, draws, 2147483647)


def test_batches_continue_one_stream_of_draws():
    whole, split = Funnel(SPEC), Funnel(SPEC)
    assert whole.step(100)["finished"] == sum(split.step(batch)["finished"] for batch in (1, 0, 60.0, 39))
    assert split.snapshot() == whole.snapshot()


@pytest.mark.parametrize("command", [-1, 1.5, math.nan, math.inf, BATCH_LIMIT, 2**64, True, "3", None, [3]])
def test_anything_but_a_whole_number_of_players_is_rejected(command):
    funnel = Funnel(SPEC)
    assert funnel.step(command) == {"ok": False, "finished": 0, "reason": "bad-player-count"}
    assert funnel.snapshot() == Funnel(SPEC).snapshot()


def test_a_step_without_rates_is_refused():
    with pytest.raises(KeyError, match="tap_board"):
        Funnel(SPEC | {"funnel": SPEC["funnel"] | {"steps": {}}})


def test_the_generator_reaches_minstds_check_value():
    rng = Rng(1)
    for _ in range(10_000):
        rng.below(2)
    assert rng.state == 399268537
