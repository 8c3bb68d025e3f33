"""The reference: what the port must do. A machine needs no base class and no import."""


class Counter:
    def __init__(self, spec: dict[str, int]):
        self.total = spec["start"]
        self.limit = spec["limit"]

    def step(self, amount: int) -> bool:
        """Applies one command. What it returns or raises is compared with the port's."""
        if self.total + amount > self.limit:
            raise ValueError("over the limit")
        self.total += amount
        return self.total > 0

    def snapshot(self) -> dict[str, int]:
        """The state, compared after every step."""
        return {"total": self.total}

    def commands(self) -> list[int]:
        """What generated cases may do next. The port has no such method."""
        return [-3, -1, 1, 5]
