"""An onboarding tutorial: steps that are completed by game events, skipped, or gone back to."""

from typing import Literal, TypedDict

TRIGGER_PREFIX = "trigger:"

Status = Literal["pending", "active", "done", "skipped"]


class TutorialStep(TypedDict):
    id: str
    trigger: str
    skippable: bool
    hintMs: int


class TutorialSpec(TypedDict):
    steps: list[TutorialStep]


class TutorialResult(TypedDict):
    ok: bool
    step: str
    status: Status
    cursor: int
    reason: str


class TutorialSnapshot(TypedDict):
    started: bool
    cursor: int
    statuses: list[Status]
    log: list[str]
    progress: int
    dump: str


class Tutorial:
    """Commands are "start", "trigger:<event>", "skip", "back" and "reset". A rejection changes nothing."""

    started: bool
    cursor: int
    statuses: list[Status]
    log: list[str]

    def __init__(self, spec: TutorialSpec) -> None:
        self.steps = spec["steps"]
        self._reset()

    @property
    def finished(self) -> bool:
        return self.cursor >= len(self.steps)

    def step(self, command: object) -> TutorialResult:
        match command:
            case str() if command.startswith(TRIGGER_PREFIX):
                return self._trigger(command.removeprefix(TRIGGER_PREFIX))
            case "start":
                return self._start()
            case "skip":
                return self._skip()
            case "back":
                return self._back()
            case "reset":
                return self._reset()
            case _:
                return self._reject("unknown-command")

    def snapshot(self) -> TutorialSnapshot:
        started = "true" if self.started else "false"
        listing = ",".join(f"{step['id']}={self.statuses[index]}" for index, step in enumerate(self.steps))
        return {
            "started": self.started,
            "cursor": self.cursor,
            "statuses": list(self.statuses),
            "log": list(self.log),
            "progress": self.statuses.count("done") + self.statuses.count("skipped"),
            "dump": f"started={started} cursor={self.cursor} | {listing}",
        }

    def key(self) -> tuple[bool, int, tuple[Status, ...]]:
        """The state without its log, which grows without end and decides nothing."""
        return self.started, self.cursor, tuple(self.statuses)

    def commands(self) -> list[str]:
        triggers = [TRIGGER_PREFIX + step["trigger"] for step in self.steps]
        return ["start", *triggers, "skip", "back", "reset", "help"]

    @staticmethod
    def specs() -> list[dict[str, object]]:
        look = {"id": "look", "trigger": "tap", "skippable": True, "hintMs": 0}
        move = {"id": "move", "trigger": "tap", "skippable": False, "hintMs": 0}
        leave = {"id": "leave", "trigger": "door:open", "skippable": True, "hintMs": 0}
        return [{}, {"steps": []}, {"steps": [look]}, {"steps": [move]}, {"steps": [look, move, leave]}]

    def _start(self) -> TutorialResult:
        if self.started:
            return self._reject("already-started")
        if not self.steps:
            return self._reject("empty-tutorial")
        self.started = True
        self.statuses[0] = "active"
        return self._accept("start", 0)

    def _trigger(self, event: str) -> TutorialResult:
        if self.finished:
            return self._reject("finished")
        if not self.started:
            return self._reject("not-started")
        if event != self.steps[self.cursor]["trigger"]:
            return self._reject(f"wrong-event:{event}")
        return self._advance("done", "done")

    def _skip(self) -> TutorialResult:
        if self.finished:
            return self._reject("finished")
        if not self.started:
            return self._reject("not-started")
        step = self.steps[self.cursor]
        if not step["skippable"]:
            return self._reject(f"not-skippable:{step['id']}")
        return self._advance("skip", "skipped")

    def _back(self) -> TutorialResult:
        if not self.started:
            return self._reject("not-started")
        if self.cursor == 0:
            return self._reject("no-previous")
        # The steps beyond the active one are pending already.
        if not self.finished:
            self.statuses[self.cursor] = "pending"
        self.cursor -= 1
        self.statuses[self.cursor] = "active"
        return self._accept("back", self.cursor)

    def _reset(self) -> TutorialResult:
        self.started = False
        self.cursor = 0
        self.statuses = ["pending"] * len(self.steps)
        self.log = []
        return {"ok": True, "step": "", "status": "pending", "cursor": 0, "reason": "reset"}

    def _advance(self, reason: str, status: Status) -> TutorialResult:
        index = self.cursor
        self.statuses[index] = status
        self.cursor += 1
        if not self.finished:
            self.statuses[self.cursor] = "active"
        return self._accept(reason, index)

    def _accept(self, reason: str, index: int) -> TutorialResult:
        step_id, status = self.steps[index]["id"], self.statuses[index]
        self.log.append(f"{reason}:{step_id}")
        return {"ok": True, "step": step_id, "status": status, "cursor": self.cursor, "reason": reason}

    def _reject(self, reason: str) -> TutorialResult:
        has_active_step = self.started and not self.finished
        return {
            "ok": False,
            "step": self.steps[self.cursor]["id"] if has_active_step else "",
            "status": "active" if has_active_step else "pending",
            "cursor": self.cursor,
            "reason": reason,
        }
