"""The hint of a `random.Random` parameter. In JSON a value is its seed."""

from random import Random
from typing import Any

from crosshost.values.stored import Json
from crosshost.worker.hints.drawing import Drawing
from crosshost.worker.hints.hint import Hint, expect
from crosshost.worker.surroundings.chance import Unseeded


class SeededGenerator(Random):
    """Remembers its seed, which is what the port gets."""

    def __init__(self, seed: int):
        super().__init__(seed)
        self.given_seed = seed

    def __reduce__(self) -> tuple[Any, ...]:
        """Random's own would call the constructor with no seed, so that no pickle or copy of it could be loaded."""
        return type(self), (self.given_seed,), self.getstate()


class Generator(Hint):
    is_plain = False

    def __init__(self, form: str | None):
        """`form` is what `types` has for Random."""
        super().__init__()
        self._form = form
        if not form:
            self.problem = 'is a Random, which needs types = { Random = "seed" }, or "function"'

    def read(self, value: Any) -> Any:
        expect(type(value) is int and bool(self._form), value, "seed of a Random that `types` names")
        if self._form == "seed":
            return SeededGenerator(value)
        generator = Random(0)
        generator.__class__ = Unseeded
        return generator

    def fresh(self, drawing: Drawing, name: str) -> Json:
        return drawing.random.randrange(2**31) if self._form == "seed" else 0
