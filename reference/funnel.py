"""Simulated players going through the tutorial, and a count of what became of them at each step."""

from typing import Literal, TypedDict

from reference.rng import MODULUS, Rng
from reference.tutorial import TRIGGER_PREFIX, Tutorial, TutorialSpec

PERMILLE = 1000
# A batch must be smaller than this, so that no command runs for minutes.
BATCH_LIMIT = 1_000_000


class StepRates(TypedDict):
    skipPermille: int
    failPermille: int
    abandonPermille: int


class FunnelParams(TypedDict):
    players: int
    retryMax: int
    retrySuccessPermille: int
    steps: dict[str, StepRates]


class FunnelSpec(TutorialSpec):
    seed: int
    funnel: FunnelParams


class StepCounts(TypedDict):
    """entered = completed + skipped + abandoned + stuck. The recovered are among the completed."""

    id: str
    entered: int
    completed: int
    skipped: int
    recovered: int
    abandoned: int
    stuck: int


class FunnelResult(TypedDict):
    ok: bool
    finished: int
    reason: Literal["bad-player-count"] | None


class FunnelSnapshot(TypedDict):
    players: int
    finished: int
    rngState: int
    steps: list[StepCounts]


class Funnel:
    """A command is a number of players to simulate. Its result says how many of them finished."""

    def __init__(self, spec: FunnelSpec) -> None:
        self.params = spec["funnel"]
        self.tutorial = Tutorial(spec)
        self.rng = Rng(spec["seed"])
        self.rates = [self.params["steps"][step["id"]] for step in spec["steps"]]
        self.counts = [
            StepCounts(id=step["id"], entered=0, completed=0, skipped=0, recovered=0, abandoned=0, stuck=0)
            for step in spec["steps"]
        ]
        self.players = self.finished = 0

    def step(self, command: object) -> FunnelResult:
        batch = _batch_size(command)
        if batch is None:
            return {"ok": False, "finished": 0, "reason": "bad-player-count"}
        finished = sum(self._simulate_player() for _ in range(batch))
        self.players += batch
        self.finished += finished
        return {"ok": True, "finished": finished, "reason": None}

    def snapshot(self) -> FunnelSnapshot:
        return {
            "players": self.players,
            "finished": self.finished,
            "rngState": self.rng.state,
            "steps": [counts.copy() for counts in self.counts],
        }

    def commands(self) -> list[int]:
        return [0, 1, 2, 3, 5, -1]

    @staticmethod
    def specs() -> list[dict[str, object]]:
        harsh = {"skipPermille": 400, "failPermille": 700, "abandonPermille": 250}
        harsh_steps = {"tap_board": harsh, "merge_two": harsh}
        return [
            {},
            {"seed": 0},
            {"seed": MODULUS},
            {"seed": 2**53 - 1},
            {"seed": 301, "funnel": {"steps": harsh_steps}},
            {"seed": 302, "funnel": {"steps": harsh_steps, "retryMax": 0}},
            {"seed": 303, "funnel": {"steps": harsh_steps, "retryMax": 6, "retrySuccessPermille": 150}},
            {"seed": 304, "funnel": {"steps": {"open_shop": {"abandonPermille": PERMILLE}}}},
            {"seed": 305, "steps": [{"id": "buy_item", "trigger": "buy", "skippable": True, "hintMs": 0}]},
            {"steps": []},
        ]

    def _simulate_player(self) -> bool:
        """Whether the player got to the end."""
        tutorial = self.tutorial
        tutorial.step("reset")
        tutorial.step("start")
        while not tutorial.finished:
            command = self._attempt(tutorial.cursor)
            if command is None:
                return False
            tutorial.step(command)
        return True

    def _attempt(self, index: int) -> str | None:
        """Count what a player does at a step. Return their command to the tutorial, or None if they quit."""
        step, rates, counts = self.tutorial.steps[index], self.rates[index], self.counts[index]
        counts["entered"] += 1
        if self._hits(rates["abandonPermille"]):
            counts["abandoned"] += 1
            return None
        if step["skippable"] and self._hits(rates["skipPermille"]):
            counts["skipped"] += 1
            return "skip"
        if self._hits(rates["failPermille"]):
            if not self._recovers():
                counts["stuck"] += 1
                return None
            counts["recovered"] += 1
        counts["completed"] += 1
        return TRIGGER_PREFIX + step["trigger"]

    def _recovers(self) -> bool:
        retries = range(int(self.params["retryMax"]))
        return any(self._hits(self.params["retrySuccessPermille"]) for _ in retries)

    def _hits(self, permille: int) -> bool:
        return self.rng.below(PERMILLE) < permille


def _batch_size(command: object) -> int | None:
    # As JavaScript sees them: 3.0 is 3, and true is not a number.
    if isinstance(command, bool) or not isinstance(command, int | float):
        return None
    return int(command) if 0 <= command < BATCH_LIMIT and command == int(command) else None
