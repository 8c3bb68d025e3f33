"""A switchable site at run time, in the reference's process. rewrite.py makes the code call these.

A site that is neither switched nor watched does what Python does, and nothing more.
"""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import BuiltinFunctionType, MethodDescriptorType, ModuleType
from typing import Any

from crosshost.causes import WAYS, WAYS_OF_SHAPE
from crosshost.causes import javascript as js
from crosshost.causes.formats import format_field
from crosshost.causes.model import Behaviour, Thrown
from crosshost.causes.ordering import sorted_positions
from crosshost.causes.switch import switch_name

_LIBRARIES = ("builtins", "collections", "json", "re")
_CONSUMING = ("sum()", "prod()")
_DICT_CHANGES = (".setdefault()", ".pop()")
_VIEWS: Any = (dict, type({}.keys()), type({}.values()), type({}.items()))
# When a site is watched sparingly, a pass with operands of no way's kind counts this many times.
_IDLE_PASS = 20
# Python's versions of these raise on NaN or pass over it, where JavaScript's hand it on.
SPREADING_NAN = ("int()", "float()", "min()", "max()")


@dataclass
class Log:
    """What the sites have seen."""

    step: int = 0
    # How often any site that is watched or switched was passed.
    operations: int = 0
    # The last step at which each switch made a difference at its site, or would have.
    fired: dict[str, int] = field(default_factory=dict)
    # The steps at which each switch that is on was passed.
    passed: dict[str, set[int]] = field(default_factory=dict)
    reached: set[str] = field(default_factory=set)
    # The switches that met operands of their kind.
    applied: set[str] = field(default_factory=set)


class Site:
    def __init__(self, key: str, shape: str, python: Behaviour, log: Log):
        self.key, self.shape, self.python, self._log = key, shape, python, log
        self.switches = {switch_name(key, number): WAYS[number][1] for number in WAYS_OF_SHAPE[shape]}
        self._active: list[tuple[str, Any, Behaviour]] = []
        self._on = False
        self._passes = math.inf
        self._retire: Callable[[], None] = lambda: None

    def limit(self, passes: float, retire: Callable[[], None]) -> None:
        """Watching is slow, so it may end after so many passes, with a call of `retire`."""
        self._passes, self._retire = passes, retire

    def arm(self, names: list[str], *, on: bool) -> Behaviour:
        """Switches one way on, or watches several. Returns what the rewritten code is to call."""
        self._active = [(name, self.switches[name].on, self.switches[name].behaviours[self.shape]) for name in names]
        self._on = on
        if self.shape.endswith("()"):
            return self._sort if self.shape in ("sorted()", ".sort()") else self._call
        if self.python is keep_value:
            return self._operand
        return self._membership if self.shape in ("in", "not in") else self._operate

    def _count(self, passes: int) -> None:
        self._log.reached.add(self.key)
        self._log.operations += 1
        self._passes -= passes
        if self._passes <= 0:
            self._retire()

    def _operate(self, *operands: Any) -> Any:
        if self.python in (operator.iadd, operator.imul) and not isinstance(operands[0], int):
            self._count(_IDLE_PASS)
            return self.python(*operands)
        return self._decide(self.python, operands, operands, {})

    def _membership(self, item: Any, container: Any) -> Any:
        return self._decide(self.python, (item, container), (container, item), {})

    def _operand(self, value: Any) -> "Tested":
        return Tested(value, self._decide(operator.truth, (value,), (value,), {}))

    def _call(self, function: Behaviour, /, *given: Any, **named: Any) -> Any:
        owner = getattr(function, "__self__", None)
        if not _is_standard(function):
            self._count(_IDLE_PASS)
            return function(*given, **named)
        if self.shape in SPREADING_NAN and any(operand is js.NAN or operand is js.UNDEFINED for operand in given):
            return js.NAN
        if self.shape in _CONSUMING and given and isinstance(given[0], Iterator):
            given = (list(given[0]), *given[1:])
        operands = given if owner is None or isinstance(owner, ModuleType) else (owner, *given)
        if self.shape in _DICT_CHANGES and isinstance(owner, dict) and len(given) == 2:
            value = self._decide(owner.get, given, operands, named)
            if function(*given) is not value and self.shape == ".setdefault()":
                owner[given[0]] = value
            return value
        return self._decide(function, given, () if self.shape in _DICT_CHANGES else operands, named)

    def _sort(self, function: Behaviour, /, *given: Any, **named: Any) -> Any:
        owner: Any = getattr(function, "__self__", None)
        in_place = type(owner) is list and not given
        if not (in_place or (function is sorted and len(given) == 1)) or named.keys() - {"key", "reverse"}:
            self._count(_IDLE_PASS)
            return function(*given, **named)
        items = list(owner if in_place else given[0])
        operands = (list(map(named["key"], items)) if named.get("key") else items, named.get("reverse", False))
        ordered = [items[position] for position in self._decide(sorted_positions, operands, operands, {})]
        if not in_place:
            return ordered
        owner[:] = ordered
        return None

    def _decide(self, python: Behaviour, given: Any, operands: Any, named: dict[str, Any]) -> Any:
        log, passes = self._log, _IDLE_PASS
        try:
            outcome = python(*given, **named)
        except Exception as error:
            outcome = Thrown(error)
        for name, kinds, behaviour in self._active:
            if self._on:
                log.passed.setdefault(name, set()).add(log.step)
            if not operands or not isinstance(operands[0], kinds):
                continue
            try:
                ported = behaviour(*operands, **named)
                if ported is NotImplemented:
                    continue
                log.applied.add(name)
                passes = 1
                if ported is outcome or _same(outcome, ported):
                    continue
            except Exception:
                continue
            log.fired[name] = log.step
            if self._on:
                outcome = ported
        self._count(passes)
        if type(outcome) is Thrown:
            raise outcome.error
        return outcome


def _is_standard(function: Any) -> bool:
    """Whether a name such as `round` or `.get` means Python's own, not something of the project's."""
    if type(function) in (BuiltinFunctionType, MethodDescriptorType):
        return True
    return getattr(function, "__module__", None) in _LIBRARIES


def _same(python: Any, ported: Any) -> bool:
    if isinstance(python, _VIEWS) and isinstance(ported, _VIEWS):
        return list(python) == list(ported)
    if type(python) is not type(ported):
        return False
    return type(python) is Thrown or bool(python == ported) or (python != python and ported != ported)


def keep_value(value: Any) -> Any:
    """An operand of `and` or `or`, whose value goes on as well as its truth."""
    return value


@dataclass(slots=True)
class Tested:
    value: Any
    truth: bool

    def __bool__(self) -> bool:
        return self.truth


def untested(value: Any) -> Any:
    return value.value if type(value) is Tested else value


@dataclass(slots=True)
class Left:
    """The left operand in a chain of comparisons or an augmented assignment, which hands the operation to a site."""

    site: Behaviour
    value: Any

    def _operate(self, other: Any) -> Any:
        return self.site(self.value, other.value if type(other) is Left else other)

    __lt__ = __le__ = __gt__ = __ge__ = __iadd__ = __isub__ = __imul__ = __ifloordiv__ = __imod__ = _operate
    __ipow__ = __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = _operate


class Updated:
    """Stands for `owner` in `owner.x += y` and `owner[x] += y`, so that every part is evaluated once, in order."""

    def __init__(self, site: Behaviour, owner: Any):
        object.__setattr__(self, "parts", (site, owner))

    def __getattribute__(self, name: str) -> Left:
        site, owner = object.__getattribute__(self, "parts")
        return Left(site, getattr(owner, name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "parts")[1], name, value)

    def __getitem__(self, key: Any) -> Left:
        site, owner = object.__getattribute__(self, "parts")
        return Left(site, owner[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        object.__getattribute__(self, "parts")[1][key] = value


@dataclass(slots=True)
class Assigned:
    """Stands for `items` in `items[i] = x`. The site says whether the assignment lands."""

    site: Behaviour
    items: Any

    def __getitem__(self, key: Any) -> Any:
        return self.items[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.site(self.items, key):
            self.items[key] = value


PYTHON: dict[str, Behaviour] = {
    "in": lambda item, container: item in container,
    "not in": lambda item, container: item not in container,
    "is None": operator.is_,
    "is not None": operator.is_not,
    "~": operator.invert,
    "index": operator.getitem,
    "fixed index": operator.getitem,
    "slice": operator.getitem,
    "store": lambda items, key: True,
    "iteration": lambda items: items,
    "test": operator.truth,
    "statement": operator.truth,
    "f-string": format_field,
}
