"""A branching dialogue: choices open on affinities, flags and items, and change them in turn."""

from collections.abc import Hashable
from typing import Any, Literal, NotRequired, TypedDict

from fnv_hash_fast import fnv1a_32

MIN_AFFINITY = 0
MAX_AFFINITY = 100


class Condition(TypedDict, total=False):
    atLeast: dict[str, int]
    atMost: dict[str, int]
    flags: dict[str, bool]
    items: dict[str, int]


class Effects(TypedDict, total=False):
    add: dict[str, int]
    set: list[str]
    give: dict[str, int]
    take: dict[str, int]


class Choice(TypedDict):
    id: str
    when: NotRequired[Condition]
    effects: NotRequired[Effects]
    next: str


class Node(TypedDict):
    choices: NotRequired[list[Choice]]


class Situation(TypedDict):
    node: str
    aff: dict[str, int]
    flags: list[str]
    items: dict[str, int]


class Spec(TypedDict):
    """The part of the spec that the rules read. The rest is for display."""

    initial: Situation
    nodes: dict[str, Node]


class Snapshot(Situation):
    path: list[str]
    digest: int


class Result(TypedDict):
    ok: bool
    reason: Literal["chosen", "unknown-choice", "condition-failed"]


class Story:
    """One playthrough. A command is the id of a choice at the current node."""

    def __init__(self, spec: Spec) -> None:
        initial = spec["initial"]
        self.nodes = spec["nodes"]
        self.aff = dict(initial["aff"])
        self.flags = set(initial["flags"])
        self.items = dict(initial["items"])
        self.path = [initial["node"]]

    @property
    def node(self) -> str:
        return self.path[-1]

    def step(self, command: object) -> Result:
        choice = next((choice for choice in self._choices() if choice["id"] == command), None)
        if choice is None:
            return {"ok": False, "reason": "unknown-choice"}
        if not self._holds(choice.get("when", {})):
            return {"ok": False, "reason": "condition-failed"}
        self._apply(choice.get("effects", {}))
        self.path.append(choice["next"])
        return {"ok": True, "reason": "chosen"}

    def snapshot(self) -> Snapshot:
        return {
            "node": self.node,
            "aff": dict(self.aff),
            "flags": sorted(self.flags),
            "items": dict(self.items),
            "path": list(self.path),
            "digest": fnv1a_32(self.digest_text().encode()),
        }

    def digest_text(self) -> str:
        """What the digest hashes: `node|affinities|set flags|held items|path`."""
        affinities = [f"{name}={self.aff[name]}" for name in sorted(self.aff)]
        held = sorted(name for name, quantity in self.items.items() if quantity > 0)
        fields = ([self.node], affinities, sorted(self.flags), held, self.path)
        return "|".join(map(",".join, fields))

    def commands(self) -> list[str]:
        """Closed choices and an unknown id are offered too, so that random walks meet both rejections."""
        return [*(choice["id"] for choice in self._choices()), "c_unknown"]

    def key(self) -> Hashable:
        """No rule reads how a node was reached, so the path is left out."""
        return self.node, tuple(self.aff.values()), tuple(sorted(self.flags)), tuple(self.items.values())

    @staticmethod
    def specs() -> list[dict[str, Any]]:
        """Starts near each clamp, and late or well-equipped ones for what a random walk seldom earns."""
        trusted = {"yan": 95, "hui": 95, "shen": 95, "mu": 95}
        shunned = {"yan": 5, "hui": 5, "shen": 5, "mu": 5}
        kit = {"lantern": 1, "lamp_key": 1, "oil": 1, "shilling": 3, "rope": 1, "ledger": 1, "whistle": 1}
        return [
            {},
            {"initial": {"aff": trusted, "items": kit}},
            {"initial": {"aff": shunned}},
            {"initial": {"node": "d_hub_b1", "flags": ["shen_confessed", "empty_hold"], "items": kit}},
        ]

    def _choices(self) -> list[Choice]:
        return self.nodes[self.node].get("choices", [])

    def _holds(self, when: Condition) -> bool:
        return (
            all(self.aff[name] >= least for name, least in when.get("atLeast", {}).items())
            and all(self.aff[name] <= most for name, most in when.get("atMost", {}).items())
            and all((name in self.flags) == wanted for name, wanted in when.get("flags", {}).items())
            and all(self.items[name] >= needed for name, needed in when.get("items", {}).items())
        )

    def _apply(self, effects: Effects) -> None:
        for name, change in effects.get("add", {}).items():
            self.aff[name] = max(MIN_AFFINITY, min(MAX_AFFINITY, self.aff[name] + change))
        self.flags.update(effects.get("set", []))
        for name, quantity in effects.get("give", {}).items():
            self.items[name] += quantity
        for name, quantity in effects.get("take", {}).items():
            self.items[name] = max(0, self.items[name] - quantity)
