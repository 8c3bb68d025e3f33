"""Draws from a Hypothesis strategy with our own random choices. No other file uses Hypothesis's internals.

Hypothesis's own choices change with whatever modules are loaded, and seldom hit a tie or repeat a value.
Its public API can't draw one value with given choices. Only a reference that has a strategy gets here.
"""

import inspect
import math
import sys
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

import hypothesis
from hypothesis import strategies

from crosshost.errors import InputError
from crosshost.suite.constants import Constants
from crosshost.values.bounds import Bounds
from crosshost.values.codecs.binary import BytesCodec
from crosshost.worker.fuzzer.primitives import Primitives

_ATTEMPTS = 200
_LAST_TRIED_RELEASE = "6.179.0"


def draw_from(strategy: Any, primitives: Primitives, *, again: bool = False) -> list[Any]:
    """A list of one drawn value, empty if the strategy has none. `again` repeats the last draw if it can."""
    _require_known_internals()
    return _drawer()(strategy, primitives, again)


@cache
def _require_known_internals() -> None:
    """Draws each kind of choice once, so that a change in Hypothesis is never taken for a fault in a strategy."""
    kinds = (strategies.booleans(), strategies.integers(), strategies.floats(), strategies.binary())
    # Text of any characters would have Hypothesis build its tables of Unicode.
    sample = strategies.tuples(*kinds, strategies.text("ab"), strategies.builds(int))
    try:
        primitives = Primitives(Random(0), Constants(), safe_integers=True, extremes=False)
        (_,) = _drawer()(sample, primitives, False)
    except Exception as error:
        raise InputError(
            f"crosshost can't draw from a strategy with Hypothesis {hypothesis.__version__}: {error!r:.200}",
            hint=f"Upgrade crosshost, or install hypothesis=={_LAST_TRIED_RELEASE}. Only strategies need it.",
        ) from None


@cache
def _drawer() -> Callable[[Any, Primitives, bool], list[Any]]:
    from hypothesis.control import BuildContext
    from hypothesis.errors import StopTest, UnsatisfiedAssumption
    from hypothesis.internal.conjecture.data import ConjectureData
    from hypothesis.internal.conjecture.providers import PrimitiveProvider

    provider = type("Provider", (_Choices, PrimitiveProvider), {})
    # Newer releases of Hypothesis want to know which test is running.
    wants_test = "wrapped_test" in inspect.signature(BuildContext).parameters
    context: dict[str, Any] = {"wrapped_test": print} if wants_test else {}

    def draw(strategy: Any, primitives: Primitives, again: bool) -> list[Any]:
        primitives.begin(again=again)
        for _ in range(0 if strategy.is_empty else _ATTEMPTS):
            data = ConjectureData(random=primitives.random, provider=provider(primitives))
            try:
                with BuildContext(data, **context):
                    return [data.draw(strategy)]
            except (StopTest, UnsatisfiedAssumption):
                primitives.start_over()
        return []

    return draw


class _Choices:
    """The methods of Hypothesis's PrimitiveProvider."""

    lifetime = "test_function"

    def __init__(self, primitives: Primitives):
        super().__init__(None)  # type: ignore[call-arg]
        self._primitives = primitives

    def draw_boolean(self, p: float = 0.5) -> bool:
        return self._primitives.boolean(p)

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        weights: dict[int, float] | None = None,
        shrink_towards: int = 0,
    ) -> int:
        return self._primitives.integer(min_value, max_value, shrink_towards)

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        return self._primitives.floating(min_value, max_value, nan=allow_nan, smallest=smallest_nonzero_magnitude)

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = sys.maxsize) -> str:
        return self._primitives.text(intervals, min_size, max_size)

    def draw_bytes(self, min_size: int = 0, max_size: int = sys.maxsize) -> bytes:
        bounds = Bounds(min_length=min_size, max_length=max_size)
        return self._primitives.choice(bytes, bounds.admit, lambda: BytesCodec().draw(self._primitives, bounds))
