"""A machine with a 2 kB state and a trivial step, so that encoding is nearly all of its cost."""

from typing import Any

UNITS = 36


class Army:
    def __init__(self, spec: dict[str, Any]):
        self.units: list[dict[str, Any]] = [
            {"id": n, "name": f"unit {n}", "hp": 100, "at": [n, -n], "ready": True} for n in range(UNITS)
        ]

    def step(self, command: int) -> int:
        unit = self.units[command]
        unit["hp"] -= 7
        unit["ready"] = not unit["ready"]
        return int(unit["hp"])

    def snapshot(self) -> dict[str, Any]:
        return {"units": self.units}

    def commands(self) -> list[int]:
        return list(range(UNITS))
