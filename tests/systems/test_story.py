"""The story against its published figures, and the promises that its spec makes."""

import json
from collections import deque
from collections.abc import Iterable
from graphlib import TopologicalSorter
from itertools import product
from pathlib import Path
from typing import Any

import pytest
from jsonschema import Draft202012Validator

from reference.story import Story

FIXTURES = Path(__file__).parents[2] / "fixtures" / "story"
SPEC, SCHEMA, CASES, FIGURES = (
    json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    for name in ("spec", "spec.schema", "cases", "figures")
)
NODES = SPEC["nodes"]
ENDINGS = {name for name, node in NODES.items() if "ending" in node}
CHOICES = [(name, choice) for name, node in NODES.items() for choice in node.get("choices", [])]


def patched(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: patched(base.get(key), value) for key, value in patch.items()}


def play(commands: Iterable[object], patch: Any = None) -> Story:
    story = Story(patched(SPEC, patch or {}))
    for command in commands:
        story.step(command)
    return story


def first_choice_playthrough() -> list[tuple[str | None, Any]]:
    story = Story(SPEC)
    steps: list[tuple[str | None, Any]] = [(None, story.snapshot())]
    while choice := next((command for command in story.commands() if story.step(command)["ok"]), None):
        steps.append((choice, story.snapshot()))
    return steps


def find_routes() -> dict[str, list[str]]:
    """A route from the start through each choice that can be found.

    There are too many states to visit, so one is kept only if it brings its node a new affinity,
    quantity or pair of flags. That can miss a route, but never invents one.
    """
    routes: dict[str, list[str]] = {}
    seen: set[tuple[str, object]] = set()
    queue: deque[tuple[Any, list[str]]] = deque([(SPEC["initial"], [])])
    while queue:
        situation, route = queue.popleft()
        for choice in NODES[situation["node"]].get("choices", []):
            story = Story(SPEC | {"initial": situation})
            if not story.step(choice["id"])["ok"]:
                continue
            longer = [*route, choice["id"]]
            routes.setdefault(choice["id"], longer)
            flag_pairs = product(story.flags, repeat=2)
            facts = {(story.node, fact) for fact in (*story.aff.items(), *story.items.items(), *flag_pairs)}
            if not facts <= seen:
                seen |= facts
                queue.append((story.snapshot(), longer))
    return routes


def test_shape_is_as_published() -> None:
    assert FIGURES["shape"] == {
        "nodes": len(NODES),
        "choices": len({choice["id"] for _, choice in CHOICES}),
        "distinctJumps": len({(source, choice["next"]) for source, choice in CHOICES}),
        "scenes": len(SPEC["scenes"]),
        "beats": len(SPEC["beats"]),
        "affinities": len(SPEC["characters"]),
        "flags": len(SPEC["flags"]),
        "items": len(SPEC["items"]),
    }
    assert len(CHOICES) == FIGURES["shape"]["choices"], "choice ids are unique"


def test_start_text_and_digest_are_as_published() -> None:
    story = Story(SPEC)
    assert story.digest_text() == FIGURES["startText"]
    assert story.snapshot()["digest"] == FIGURES["startDigest"]


def test_first_choice_trajectory_is_as_published() -> None:
    rows = [
        {
            "step": step,
            "choice": choice,
            "node": state["node"],
            **state["aff"],
            "flags": len(state["flags"]),
            "items": sum(quantity > 0 for quantity in state["items"].values()),
        }
        for step, (choice, state) in enumerate(first_choice_playthrough())
    ]
    assert rows == FIGURES["trajectory"]
    assert NODES[rows[-1]["node"]]["ending"] == "the Lamp Keeper"


def test_first_choice_coverage_is_as_published() -> None:
    _, final = first_choice_playthrough()[-1]
    scenes = {NODES[name]["scene"] for name in final["path"]}
    assert len(scenes) == FIGURES["scenesCovered"]
    assert sum(beat["scene"] in scenes for beat in SPEC["beats"].values()) == FIGURES["beatsCovered"]


def test_every_node_and_choice_is_reachable() -> None:
    routes = find_routes()
    assert set(routes) == {choice["id"] for _, choice in CHOICES}
    visited = set()
    for route in routes.values():
        story = Story(SPEC)
        assert all(story.step(command)["ok"] for command in route), route
        visited.update(story.path)
    assert visited == set(NODES)


def test_unconditional_choices_lead_from_every_node_to_an_ending() -> None:
    exits: dict[str, set[str]] = {name: set() for name in NODES}
    for source, choice in CHOICES:
        if "when" not in choice:
            exits[source].add(choice["next"])
    # Ordering raises on a cycle, so every walk stops, and only where there is no exit.
    assert {name for name in TopologicalSorter(exits).static_order() if not exits[name]} == ENDINGS


def test_every_name_is_both_defined_and_used() -> None:
    def named(section: str, *parts: str) -> set[str]:
        tables = (choice.get(section, {}).get(part, ()) for _, choice in CHOICES for part in parts)
        return set().union(*tables)

    assert named("when", "atLeast", "atMost") == named("effects", "add") == set(SPEC["characters"])
    assert named("when", "flags") <= named("effects", "set") == set(SPEC["flags"])
    assert named("effects", "take") <= named("when", "items") == named("effects", "give") == set(SPEC["items"])
    assert set(SPEC["initial"]["aff"]) == set(SPEC["characters"])
    assert set(SPEC["initial"]["items"]) == set(SPEC["items"])
    assert {node["scene"] for node in NODES.values()} == set(SPEC["scenes"])
    assert {beat["scene"] for beat in SPEC["beats"].values()} == set(SPEC["scenes"])


def test_every_flag_that_a_choice_waits_for_has_a_hint() -> None:
    wanted = {flag for _, choice in CHOICES for flag, on in choice.get("when", {}).get("flags", {}).items() if on}
    assert set(SPEC["hints"]) == wanted


def reachable_holdings(*names: str) -> set[tuple[str, tuple[int, ...]]]:
    """Each node with the quantities of these items that can be held there, if every other condition is met."""
    found = {(SPEC["initial"]["node"], (0,) * len(names))}
    queue = deque(found)
    while queue:
        node, held = queue.popleft()
        for choice in NODES[node].get("choices", []):
            needed = {name: count for name, count in choice.get("when", {}).get("items", {}).items() if name in names}
            start = {"node": node, "items": dict(zip(names, held, strict=True))}
            story = play([], {"initial": start, "nodes": {node: {"choices": [choice | {"when": {"items": needed}}]}}})
            story.step(choice["id"])
            reached = (story.node, tuple(story.items[name] for name in names))
            if reached not in found:
                found.add(reached)
                queue.append(reached)
    return found


def test_selling_the_ledger_leaves_no_page_of_it() -> None:
    holdings = reachable_holdings("ledger")
    assert {held for node, held in holdings if node == "d_dq_1"} == {(0,), (1,), (2,)}
    assert {held for node, held in holdings if node == "e_silver"} == {(0,)}


def test_only_a_lamp_that_was_filled_is_lit_and_its_oil_is_gone() -> None:
    givers = [choice["id"] for _, choice in CHOICES if "signal_glass" in choice.get("effects", {}).get("give", {})]
    assert givers == ["c_lt_3a"], "the choice that fills the lamp"
    assert {held for node, held in reachable_holdings("oil", "signal_glass") if node == "e_lit"} == {(0, 1)}


def test_written_cases_reach_every_ending_and_result() -> None:
    reasons: set[str] = set()
    last_nodes = set()
    for case in CASES:
        story = play([], case.get("spec"))
        reasons.update(story.step(command)["reason"] for command in case["commands"])
        last_nodes.add(story.node)
    assert reasons == {"chosen", "unknown-choice", "condition-failed"}
    assert last_nodes >= ENDINGS


@pytest.mark.parametrize("command", ["c_tavern_1b", "c_pier_1a", "constructor", None, ["c_tavern_1a"]])
def test_a_rejection_changes_nothing(command: object) -> None:
    story = play(["c_pier_1a", "c_pier_2a"])
    before = story.snapshot()
    assert not story.step(command)["ok"]
    assert story.snapshot() == before


@pytest.mark.parametrize(("start", "command", "end"), [(96, "c_tavern_1a", 100), (9, "c_tavern_1c", 0)])
def test_affinities_are_clamped(start: int, command: str, end: int) -> None:
    story = play([command], {"initial": {"node": "d_tavern_1", "aff": {"hui": start}}})
    assert story.snapshot()["aff"]["hui"] == end


def test_key_leaves_out_only_the_path() -> None:
    walked = play(["c_pier_1a", "c_pier_2a"])
    situation = {part: value for part, value in walked.snapshot().items() if part in SPEC["initial"]}
    assert play([], {"initial": situation}).key() == walked.key()
    changes: list[Any] = [{"node": "d_ch_1"}, {"aff": {"mu": 51}}, {"flags": []}, {"items": {"rope": 1}}]
    for change in changes:
        assert play([], {"initial": patched(situation, change)}).key() != walked.key()


def test_commands_include_closed_choices_and_an_unknown_one() -> None:
    route = ["c_pier_1a", "c_pier_2a"]
    reasons = [play(route).step(command)["reason"] for command in play(route).commands()]
    assert reasons == ["chosen", "condition-failed", "chosen", "unknown-choice"]


def test_schema_accepts_every_patch_in_use() -> None:
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA)
    for patch in [*Story.specs(), *(case["spec"] for case in CASES if "spec" in case)]:
        assert list(validator.iter_errors(patched(SPEC, patch))) == []


@pytest.mark.parametrize(
    "patch",
    [
        {"initial": {"aff": {"yan": 101}}},
        {"initial": {"items": {"__proto__": 1}}},
        {"nodes": {"d_pier_1": {"ending": "as well as choices"}}},
        {"nodes": {"d_new": {"scene": "pier", "text": "Neither choices nor an ending."}}},
        {"nodes": {"d_pier_1": {"choices": [{"id": "c", "text": "", "next": "d", "when": {"atleast": {}}}]}}},
    ],
)
def test_schema_refuses(patch: Any) -> None:
    assert not Draft202012Validator(SCHEMA).is_valid(patched(SPEC, patch))
