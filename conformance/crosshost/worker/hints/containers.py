"""Hints of lists, tuples, sets, dicts and unions."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

from crosshost.values.numpy_values import is_numpy
from crosshost.values.stored import Json, dump, is_tag
from crosshost.worker.hints.drawing import Drawing, as_key, as_typed, escaped, numpy_or_itself
from crosshost.worker.hints.hint import Hint, Misfit, NoValue, Rejected, expect
from crosshost.worker.hints.scalars import Anything, drawn_from

# A type that holds itself, as a tree does, is drawn this many levels deep.
_MAX_NESTING = 3
# Beyond the 32 and 64 items at which a mask of bits or a fixed buffer runs out.
_LONG = 80
_REMEMBERED = 20_000


def _size(hint: Hint, drawing: Drawing) -> int:
    shortest, nesting = hint.bounds.min_length or 0, drawing.within.count(hint) - 1
    more = 0 if nesting >= _MAX_NESTING else 2 if nesting else drawing.random.choice((1, 3, 3, 6, 6, 12))
    if not nesting and not any(part.parts for part in hint.parts) and drawing.primitives.wants_extreme():
        more = drawing.random.choice((more, more, _LONG))
    longest = shortest + more if hint.bounds.max_length is None else min(shortest + more, hint.bounds.max_length)
    return drawing.random.randint(shortest, max(longest, shortest))


class Collection(Hint):
    """A list, a set, a deque or a tuple of any length."""

    def __init__(self, build: Callable[[Iterable[Any]], Any], item: Hint):
        super().__init__()
        self._build, self._item = build, item

    def read(self, value: Any) -> Any:
        if self._build is list and is_numpy(type(value := numpy_or_itself(value))) and value.shape:
            return value
        expect(isinstance(value, list | tuple | Set), value, "list")
        try:
            return self._build(map(self._item.read, value))
        except TypeError as error:
            raise Misfit(str(error)) from None

    def holds(self, value: Any) -> bool:
        return type(value) is self._build and all(map(self._item.holds, value))

    def fresh(self, drawing: Drawing, name: str) -> Json:
        items = [self._item.draw(drawing, name) for _ in range(_size(self, drawing))]
        if self._build in (set, frozenset):
            return {"#set": [item for _, item in sorted({dump(item): item for item in items}.items())]}
        return items

    def member(self, key: Any) -> Hint | None:
        return self._item

    @property
    def parts(self) -> Sequence[Hint]:
        return (self._item,)


class FixedTuple(Hint):
    def __init__(self, items: Sequence[Hint]):
        super().__init__()
        self._items = items

    def read(self, value: Any) -> Any:
        expect(isinstance(value, list | tuple) and len(value) == len(self._items), value, f"list of {len(self._items)}")
        return tuple(hint.read(item) for hint, item in zip(self._items, value, strict=True))

    def holds(self, value: Any) -> bool:
        return type(value) is tuple and len(value) == len(self._items)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        return [hint.draw(drawing, name) for hint in self._items]

    def member(self, key: Any) -> Hint | None:
        return self._items[key] if type(key) is int and key < len(self._items) else None

    @property
    def parts(self) -> Sequence[Hint]:
        return self._items


class Dictionary(Hint):
    """The hint of a mapping. In JSON its keys are texts, whatever their type in Python."""

    def __init__(self, key: Hint, value: Hint, build: Callable[[dict[Any, Any]], Any] = dict):
        super().__init__()
        self._key, self._value, self._build = key, value, build

    def read(self, value: Any) -> Any:
        expect(isinstance(value, dict), value, "object")
        return self._build({self._read_key(key): self._value.read(member) for key, member in value.items()})

    def _read_key(self, text: str) -> Any:
        with suppress(Misfit):
            return self._key.read(text)
        expect(text.removeprefix("-").isdecimal(), text, "key of this dict")
        return self._key.read(int(text))

    def holds(self, value: Any) -> bool:
        return isinstance(value, Mapping) and all(map(self._key.holds, value))

    def fresh(self, drawing: Drawing, name: str) -> Json:
        pairs = ((self._key.draw(drawing, name), self._value.draw(drawing, name)) for _ in range(_size(self, drawing)))
        return {escaped(as_key(key)): member for key, member in pairs if type(key) in (str, int) or is_tag(key)}

    def obstacle(self, within: tuple[Hint, ...] = ()) -> str:
        unfit = "holds a dict whose keys can't be carried to the port: only texts and integers can"
        return super().obstacle(within) or ("" if self._key.can_be_a_key else unfit)

    def member(self, key: Any) -> Hint | None:
        return self._value

    @property
    def parts(self) -> Sequence[Hint]:
        return self._key, self._value


class Union(Hint):
    def __init__(self, options: Sequence[Hint]):
        super().__init__()
        self._options = options

    def read(self, value: Any) -> Any:
        """An option that takes the value as it is comes first: "1.5" is a str, even beside Decimal."""
        misfits: list[Misfit] = []
        for option in sorted(self._options, key=lambda option: type(value) in (list, dict) or not option.holds(value)):
            try:
                return option.read(value)
            except Misfit as misfit:
                misfits.append(misfit)
        raise next((misfit for misfit in misfits if isinstance(misfit, Rejected)), misfits[0])

    def holds(self, value: Any) -> bool:
        return any(option.holds(value) for option in self._options)

    def resolved(self, value: Any) -> Hint:
        fitting = [option for option in self._options if option.holds(value)]
        containers = [option for option in self._options if option.parts]
        untyped = [option for option in self._options if isinstance(option, Anything)]
        return next(iter(fitting or containers or untyped), Anything()).resolved(value)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        options = self._options
        if drawing.within.count(self) > _MAX_NESTING:
            options = [option for option in options if not option.parts] or options
        if drawing.within.count(self) > 2 * _MAX_NESTING:
            raise NoValue("holds itself without end")
        return options[drawing.primitives.integer(0, len(options) - 1)].draw(drawing, name)

    @property
    def parts(self) -> Sequence[Hint]:
        return self._options

    @property
    def options(self) -> Sequence[Hint]:
        return [inner for option in self._options for inner in option.options]

    @property
    def can_be_a_key(self) -> bool:
        return any(option.can_be_a_key for option in self._options)

    @property
    def every_value(self) -> list[Json] | None:
        each = [option.every_value for option in self._options]
        return None if None in each else [value for values in each for value in values or ()]


class FromStrategy(Hint):
    """`Annotated[T, strategy]`: the strategy draws, and T reads."""

    runs_user_code = True

    def __init__(self, strategy: Any, inner: Hint):
        super().__init__()
        self._strategy, self._inner = strategy, inner
        self._given: set[bytes] = set()

    def read(self, value: Any) -> Any:
        return self._inner.read(value)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        value = drawn_from(self._strategy, drawing)
        if len(self._given) < _REMEMBERED:
            self._given.add(dump(value))
        return value

    def resolved(self, value: Any) -> Hint:
        return self._inner.resolved(value)

    def allows(self, value: Any, drawing: Drawing, name: str) -> bool:
        """A strategy can't be asked, so only the values that it has given are known to be its."""
        return dump(as_typed(value)) in self._given

    def obstacle(self, within: tuple[Hint, ...] = ()) -> str:
        return ""

    @property
    def parts(self) -> Sequence[Hint]:
        return (self._inner,)

    @property
    def can_be_a_key(self) -> bool:
        return self._inner.can_be_a_key


class Alias(Hint):
    """A `type` statement, which may name itself, and so is looked at only when it is used."""

    def __init__(self, find: Callable[[], Hint]):
        super().__init__()
        self._find = find

    def read(self, value: Any) -> Any:
        return self._find().read(value)

    def holds(self, value: Any) -> bool:
        return self._find().holds(value)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        return self._find().draw(drawing, name)

    def resolved(self, value: Any) -> Hint:
        return self._find().resolved(value)

    @property
    def parts(self) -> Sequence[Hint]:
        return (self._find(),)

    @property
    def can_be_a_key(self) -> bool:
        return self._find().can_be_a_key
