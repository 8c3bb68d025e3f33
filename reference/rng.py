"""Lehmer's MINSTD generator, whose products all fit a JavaScript number exactly."""

from typing import TypeVar

MULTIPLIER = 48271
MODULUS = 2147483647

Item = TypeVar("Item")


class Rng:
    __slots__ = ("state",)

    def __init__(self, seed: int) -> None:
        # State 0 would repeat for ever. int(), because JSON Schema counts 7.0 as an integer.
        self.state = int(seed) % MODULUS or 1

    def below(self, bound: int) -> int:
        """Advance, and return a number from 0 to `bound` - 1."""
        self.state = self.state * MULTIPLIER % MODULUS
        return self.state % bound

    def shuffle(self, items: list[Item]) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]
