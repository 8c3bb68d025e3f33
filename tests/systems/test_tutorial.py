"""The Tutorial reference against its rules."""

import json
from pathlib import Path

import pytest

from reference.tutorial import Tutorial

SPEC = json.loads((Path(__file__).parents[2] / "fixtures" / "tutorial" / "spec.json").read_text())

AT_SECOND_STEP = ["start", "trigger:first_tap"]
FINISHED = [*AT_SECOND_STEP, "skip", "trigger:shop_open", "skip", "trigger:place_done"]


def tutorial_after(commands):
    tutorial = Tutorial(SPEC)
    for command in commands:
        tutorial.step(command)
    return tutorial


def test_the_dump_lists_every_steps_status():
    assert tutorial_after(AT_SECOND_STEP).snapshot()["dump"] == (
        "started=true cursor=1 | tap_board=done,merge_two=active,open_shop=pending,buy_item=pending,place_item=pending"
    )


def test_there_are_25_states_and_250_transitions():
    seen, paths, transitions = {tutorial_after([]).key()}, [[]], 0
    for path in paths:
        for command in tutorial_after(path).commands():
            transitions += 1
            key = tutorial_after([*path, command]).key()
            if key not in seen:
                seen.add(key)
                paths.append([*path, command])
    assert (len(seen), transitions) == (25, 250)


@pytest.mark.parametrize(
    ("history", "command", "step", "status", "cursor", "reason"),
    [
        ([], "start", "tap_board", "active", 0, "start"),
        (["start"], "trigger:first_tap", "tap_board", "done", 1, "done"),
        (AT_SECOND_STEP, "skip", "merge_two", "skipped", 2, "skip"),
        (FINISHED, "back", "place_item", "active", 4, "back"),
    ],
)
def test_an_accepted_command_names_and_logs_its_step(history, command, step, status, cursor, reason):
    tutorial = tutorial_after(history)
    log = tutorial.snapshot()["log"]
    assert tutorial.step(command) == {
        "ok": True,
        "step": step,
        "status": status,
        "cursor": cursor,
        "reason": reason,
    }
    assert tutorial.snapshot()["log"] == [*log, f"{reason}:{step}"]


@pytest.mark.parametrize(
    ("history", "command", "reason", "active_step"),
    [
        ([], "trigger:first_tap", "not-started", ""),
        ([], "skip", "not-started", ""),
        ([], "back", "not-started", ""),
        ([], ["start"], "unknown-command", ""),
        (["start"], "start", "already-started", "tap_board"),
        (["start"], "trigger:a:b", "wrong-event:a:b", "tap_board"),
        (["start"], "skip", "not-skippable:tap_board", "tap_board"),
        (["start"], "back", "no-previous", "tap_board"),
        (FINISHED, "trigger:place_done", "finished", ""),
        (FINISHED, "skip", "finished", ""),
    ],
)
def test_a_rejection_names_the_active_step_and_changes_nothing(history, command, reason, active_step):
    tutorial = tutorial_after(history)
    before = tutorial.snapshot()
    assert tutorial.step(command) == {
        "ok": False,
        "step": active_step,
        "status": "active" if active_step else "pending",
        "cursor": before["cursor"],
        "reason": reason,
    }
    assert tutorial.snapshot() == before


def test_going_back_makes_later_steps_pending():
    state = tutorial_after([*FINISHED, "back", "back"]).snapshot()
    assert state["statuses"] == ["done", "skipped", "done", "active", "pending"]
    assert state["progress"] == 3


def test_reset_gives_a_new_state():
    tutorial = tutorial_after(FINISHED)
    assert tutorial.step("reset") == {
        "ok": True,
        "step": "",
        "status": "pending",
        "cursor": 0,
        "reason": "reset",
    }
    assert tutorial.snapshot() == tutorial_after([]).snapshot()


def test_an_empty_tutorial_cannot_start_and_counts_as_finished():
    empty = Tutorial({"steps": []})
    reasons = [empty.step(command)["reason"] for command in ("start", "trigger:tap", "skip", "back")]
    assert reasons == ["empty-tutorial", "finished", "finished", "not-started"]
