"""The Ashdeck reference against its rules and the published figures."""

import json
from pathlib import Path

import pytest
import rfc8785

from reference.ashdeck import Ashdeck

FIXTURES = Path(__file__).parents[2] / "fixtures" / "ashdeck"
SPEC = json.loads((FIXTURES / "spec.json").read_text())
FIGURES = json.loads((FIXTURES / "figures.json").read_text())


def fight_after(commands, seed=SPEC["seed"], **params):
    """With the spec's seed, the opening hand is jab, heavy, strike, guard, guard."""
    fight = Ashdeck({**SPEC, "seed": seed, "params": SPEC["params"] | params})
    for command in commands:
        fight.step(command)
    return fight


def assert_rejected(fight, command, reason):
    before = fight.snapshot()
    assert fight.step(command) == {"ok": False, "reason": reason}
    assert fight.snapshot() == before


def test_the_strategy_ends_in_the_published_snapshot():
    assert rfc8785.dumps(fight_after(SPEC["strategy"]).snapshot()).decode() == FIGURES["finalSnapshot"]


def test_other_seeds_and_parameters_give_the_published_means():
    mapping = FIGURES["mapping"]
    probe = mapping["probePattern"] * mapping["probeTurns"]

    def mean(observed, params):
        finals = [fight_after(probe, seed, **params).snapshot() for seed in mapping["seeds"]]
        values = [1000 * final["won"] if observed == "winPermille" else final[observed] for final in finals]
        return sum(values) // len(values)

    for row in mapping["rows"]:
        base = SPEC["params"] | {"enemyHp": row["enemyHp"]}
        raised = base | {row["param"]: base[row["param"]] + row["step"]}
        assert (mean(row["obs"], base), mean(row["obs"], raised)) == (row["base"], row["after"]), row


def test_only_the_dead_knobs_go_unread():
    unread = set(SPEC["params"])

    class WatchedParams(dict):
        def __getitem__(self, name):
            unread.discard(name)
            return super().__getitem__(name)

    fight = Ashdeck({**SPEC, "params": WatchedParams(SPEC["params"])})
    for command in SPEC["strategy"]:
        fight.step(command)
    assert unread == {"punishHp", "rewardGold"}


@pytest.mark.parametrize(("guards", "player_hp"), [(0, 54), (1, 59), (2, 60)])
def test_block_absorbs_the_attack_and_does_not_outlast_the_turn(guards, player_hp):
    state = fight_after(["p3"] * guards + ["e"]).snapshot()
    assert (state["playerHp"], state["block"], state["energy"], state["turn"]) == (player_hp, 0, 3, 2)


def test_damage_is_capped_at_the_enemys_hp():
    fight = fight_after(["p1"], enemyHp=10)
    state = fight.snapshot()
    assert (state["dealt"], state["enemyHp"], state["won"]) == (10, 0, True)
    assert_rejected(fight, "e", "fight-over")


def test_a_fatal_attack_starts_no_new_turn():
    fight = fight_after(["p1"], playerHp=4)
    before = fight.snapshot()
    assert fight.step("e") == {"ok": True, "reason": None}
    assert fight.snapshot() == before | {"playerHp": 0, "over": True}


def test_the_first_command_past_the_turn_limit_loses_the_fight():
    fight = fight_after(["e", "e"], turnLimit=2)
    before = fight.snapshot()
    assert not before["over"]
    assert fight.step("p0") == {"ok": False, "reason": "turn-limit"}
    assert fight.snapshot() == before | {"over": True}


def test_a_card_must_be_in_the_hand_and_affordable():
    assert_rejected(fight_after([]), "p5", "no-such-card")
    assert_rejected(fight_after([], energyMax=1), "p1", "not-enough-energy")


@pytest.mark.parametrize("command", ["x", "p", "p-1", "p01", "p+1", "p1\n", "p\u0661", "p100", 0, None, ["e"]])
def test_anything_but_a_plainly_written_command_is_unknown(command):
    assert_rejected(fight_after([]), command, "unknown-command")


def test_seeds_that_reduce_to_zero_become_one():
    hands = [fight_after([], seed, handSize=12).snapshot()["hand"] for seed in (0, 2147483647, 1, 2)]
    assert hands[0] == hands[1] == hands[2] != hands[3]
