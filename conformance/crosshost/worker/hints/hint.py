"""What every kind of hint can do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.constants import Constants
from crosshost.values.bounds import Bounds
from crosshost.values.stored import Json, ValueProblem, restore
from crosshost.worker.fuzzer.primitives import Primitives
from crosshost.worker.hints.drawing import Drawing, Seen, as_typed
from crosshost.worker.origins import is_own

_ATTEMPTS = 100
_DEEPEST = 100


class Misfit(Exception):
    """The value is not of the hinted type."""


class Rejected(Misfit):
    """The value has the right shape, but its class's constructor or validator raised the `__cause__`."""


class NoValue(Exception):
    """Nothing could be drawn for a hint."""


class Hint:
    # Why no value of this type can be given to the port, if none can.
    problem = ""
    # Whether the stored form of a value is, under default settings, already what the port gets.
    is_plain = True
    # A class that can't be given to the port, but whose instances can be compared.
    result_class: type | None = None
    # Whether drawing a value runs a constructor or a strategy.
    runs_user_code = False
    # Whether its parts only tell how to make a value, as a constructor's do, and not what a result holds.
    is_only_built = False

    def __init__(self) -> None:
        self.bounds = Bounds()
        # Further conditions on a drawn value. They may raise in place of returning False.
        self.checks: list[Callable[[Any], object]] = []

    def read(self, value: Any) -> Any:
        """The Python value for one that came as JSON. Raises Misfit."""
        return value

    def holds(self, value: Any) -> bool:
        """Whether a Python value is of this type, going by its outermost layer."""
        return False

    def fresh(self, drawing: Drawing, name: str) -> Json:
        """A new value in stored form, which `draw` then checks. `name` is that of the parameter or field."""
        raise NoValue(self.problem)

    def adapted(self, value: Any, drawing: Drawing, name: str) -> Any:
        """A Python value of this type, made to suit the parameter or field that it is drawn for."""
        return value

    def member(self, key: Any) -> "Hint | None":
        """The hint of what stands under this key or index of a value."""
        return None

    def resolved(self, value: Any) -> "Hint":
        """For a union, the option that this Python value belongs to. Any other hint gives itself."""
        return self

    @property
    def parts(self) -> Sequence["Hint"]:
        return ()

    @property
    def options(self) -> Sequence["Hint"]:
        """Those of a union. Any other hint gives itself."""
        return (self,)

    @property
    def every_value(self) -> list[Json] | None:
        """Every value of this type, or None if there are too many to list."""
        return None

    def obstacle(self, within: tuple["Hint", ...] = ()) -> str:
        """Why no value can be drawn, if none can."""
        found = (part.obstacle((*within, self)) for part in self.parts if part not in within)
        return self.problem or next(filter(None, found), "") or self._trial_problem

    @property
    def can_be_a_key(self) -> bool:
        """Whether some of its values come back from the text that a key is in JSON."""
        return not self.parts

    @property
    def is_narrowed(self) -> bool:
        """Whether it takes only some values of its type, and so perhaps none."""
        return self.bounds != Bounds()

    @cached_property
    def _trial_problem(self) -> str:
        """Tries a narrowed hint. One that would run the user's code is left until a call is drawn."""
        if not self.is_narrowed or any(hint.checks or hint.runs_user_code for hint in self.walk()):
            return ""
        primitives = Primitives(Random(0), Constants(), safe_integers=True, extremes=False)
        drawing, problem = Drawing(primitives, Seen(), ""), "has a hint that no drawn value fits"
        for _ in range(_ATTEMPTS):
            primitives.start_over()
            try:
                if self.admits(self.read(restore(self.fresh(drawing, ""))), drawing, ""):
                    return ""
            except NoValue:
                return ""  # Such as a fault in `ranges`, which drawing reports as an error.
            except Misfit:
                continue
            except Exception as error:
                problem = _failed(error)
        return problem

    def extreme(self, value: Any) -> tuple[Json, ...] | None:
        """If the value is beyond ordinary ones for want of a bound: their two ends, or for a text just "ascii"."""
        return None

    def walk(self, *, as_result: bool = False) -> Iterator["Hint"]:
        """This hint and all within it, once each."""
        waiting, seen = [self], {id(self)}
        while waiting:
            yield (hint := waiting.pop())
            parts = () if as_result and hint.is_only_built else hint.parts
            waiting += [part for part in parts if id(part) not in seen]
            seen.update(map(id, parts))

    def draw(self, drawing: Drawing, name: str) -> Json:
        for value in drawing.reused(name, self.holds):
            with suppress(ValueProblem, RecursionError, OverflowError):
                if self._suits(stored := as_typed(self.adapted(value, drawing, name)), drawing, name):
                    return stored
        if len(drawing.within) > _DEEPEST:
            raise NoValue("holds itself without end")
        drawing.within.append(self)
        try:
            for _ in range(_ATTEMPTS):
                if self._suits(stored := self.fresh(drawing, name), drawing, name):
                    return stored
        except (NoValue, InputError):
            raise
        except Exception as error:
            if not is_own(error):
                raise
            raise NoValue(_failed(error)) from error
        finally:
            drawing.within.pop()
        raise NoValue("got no valid value in many tries")

    def _suits(self, stored: Json, drawing: Drawing, name: str) -> bool:
        try:
            value = self.read(restore(stored))
            suits = self.admits(value, drawing, name) and all(check(value) is not False for check in self.checks)
        except (Misfit, ValueProblem, ValueError, TypeError, ArithmeticError, AssertionError):
            return False
        if suits:
            drawing.in_this_call.add(name, value, depth=0)
        return suits

    def allows(self, value: Any, drawing: Drawing, name: str) -> bool:
        """Whether this Python value could have been drawn, as far as bounds and ranges go, at any depth."""
        hint = self.resolved(value)
        if not hint.admits(value, drawing, name) or any(check(value) is False for check in hint.checks):
            return False
        return all(inner.allows(member, drawing, label or name) for label, inner, member in hint.members(value))

    def members(self, value: Any) -> Iterator[tuple[str, "Hint", Any]]:
        """Each part of a Python value that has a hint, with its field's name if it is a field."""
        pairs = value.items() if isinstance(value, Mapping) else enumerate(value) if self.parts else ()
        return (("", hint, member) for key, member in pairs if (hint := self.member(key)))

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        return self.bounds.admit(value)


def _failed(error: Exception) -> str:
    return f"has a hint from which no value can be drawn ({error!s:.200})"


def expect(fits: bool, value: Any, wanted: str) -> None:
    if not fits:
        raise Misfit(f"{value!r:.60} is no {wanted}")
