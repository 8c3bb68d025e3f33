"""The case's chance, in place of all that is unseeded: the twin of js/core/chance.ts.

Numbers, UUIDs and bytes each have a stream of their own, so the nth UUID is the same on both sides however many
numbers were drawn between. A generator that was given a seed is left as it is.
"""

import os
import random
import uuid
from typing import Any

from crosshost.worker.surroundings.callers import is_exempt

_NUMBERS, _UUIDS, _BYTES = range(3)
_MASK = 0xFFFFFFFF
_NO_STATE = ("unseeded",)


def _mixed(word: int) -> int:
    word = (word ^ word >> 16) * 0x7FEB352D & _MASK
    word = (word ^ word >> 15) * 0x846CA68B & _MASK
    return word ^ word >> 16


class Unseeded(random.Random):
    """Whole numbers are made as JavaScript makes them, by floor(u * n). `choice` and `shuffle` build on that."""

    def random(self) -> float:
        return chance.number()

    def _randbelow(self, n: int) -> int:
        return int(chance.number() * n) if n <= 2**53 else int(chance.number() * 2**53) * n >> 53

    def getrandbits(self, k: int) -> int:
        return self._randbelow(1 << k)

    def randbytes(self, n: int) -> bytes:
        return chance.bytes(n)

    def getstate(self) -> tuple[Any, ...]:
        return _NO_STATE


class Chance:
    def __init__(self) -> None:
        self._seed, self._taken = 0, [0, 0, 0]
        self._shared: Any = None

    def begin(self, seed: int) -> None:
        """A `random.seed()` of an earlier case ends here."""
        self._seed, self._taken = seed & _MASK, [0, 0, 0]
        if type(self._shared) is random.Random:
            self._shared.__class__ = Unseeded
        if self._shared:
            self._shared.gauss_next = None

    def _word(self, stream: int) -> int:
        self._taken[stream] += 1
        return _mixed((_mixed(self._seed ^ stream) + self._taken[stream] * 0x9E3779B9) & _MASK)

    def number(self) -> float:
        return ((self._word(_NUMBERS) >> 5) * 2**26 + (self._word(_NUMBERS) >> 6)) / 2**53

    def bytes(self, count: int, stream: int = _BYTES) -> bytes:
        return bytes(self._word(stream) >> 24 for _ in range(count))

    def install(self) -> None:
        """Before the reference is imported, since `from uuid import uuid4` keeps what it finds."""
        seed, setstate, urandom = random.Random.seed, random.Random.setstate, os.urandom

        def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
            # `Random()` comes here through `__init__`, so the code that made the generator is two calls up.
            if type(generator) in (random.Random, Unseeded):
                generator.__class__ = Unseeded if a is None and not is_exempt(2) else random.Random
            seed(generator, a, version)

        def restored(generator: random.Random, state: tuple[Any, ...]) -> None:
            # A copy of a seeded generator starts as `Random()`, and gets its state here.
            if type(generator) in (random.Random, Unseeded):
                generator.__class__ = Unseeded if state == _NO_STATE else random.Random
            if state != _NO_STATE:
                setstate(generator, state)

        def uuid4() -> uuid.UUID:
            return uuid.UUID(bytes=self.bytes(16, _UUIDS), version=4)

        shared = self._shared = vars(random)["_inst"]
        random.Random.seed = seeded  # type: ignore[method-assign, assignment]
        random.Random.setstate = restored  # type: ignore[method-assign, assignment]
        # The module's functions are bound to the shared generator's class as it was. These must follow its changes.
        vars(random).update(
            seed=lambda a=None, version=2: _reseed(shared, a, version),
            random=lambda: shared.random(),
            getstate=lambda: shared.getstate(),
            setstate=shared.setstate,
            getrandbits=lambda k: shared.getrandbits(k),
            randbytes=lambda n: shared.randbytes(n),
        )
        for name in ("random", "_randbelow", "getrandbits", "randbytes"):
            setattr(random.SystemRandom, name, vars(Unseeded)[name])
        vars(os)["urandom"] = lambda size: urandom(size) if is_exempt() else self.bytes(size)
        vars(uuid)["uuid4"] = uuid4


def _reseed(shared: random.Random, a: Any, version: int) -> None:
    shared.seed(a, version)
    shared.__class__ = Unseeded if a is None else random.Random


chance = Chance()
