"""What drawing one call goes by: the random choices, the values seen earlier, and the suite's `ranges`."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import islice
from typing import Any

from crosshost.values.attributes import fields_of
from crosshost.values.codecs import CODEC_OF_TAG, codec_of
from crosshost.values.codecs.arrays import ARRAYS, NumericArray
from crosshost.values.numpy_values import from_numpy, needs_tag, to_numpy
from crosshost.values.stored import TAG_LIKE, Json, scalar_in, store
from crosshost.worker.fuzzer.primitives import Primitives
from crosshost.worker.hints.annotations import fields_of_class, is_url, signature_of
from crosshost.worker.surroundings.stubs import StandIn

# How often an argument is one that was seen under the same name, such as `sku`. Each case has one of these shares,
# since a cart whose every `sku` is an old one never grows.
SAME_NAME_SHARES = (0.1, 0.35, 0.6, 0.75)
_SAME_TYPE_SHARE = 0.15
_REMEMBERED_VALUES = 200
_SCANNED_DEPTH = 3
_SCANNED_MEMBERS = 12


class Seen:
    """The latest arguments and results with their parts, each under the name of its parameter or field."""

    def __init__(self, same_name_share: float = 0) -> None:
        self.same_name_share = same_name_share
        self.values: deque[tuple[str, Any]] = deque(maxlen=_REMEMBERED_VALUES)

    def add(self, name: str, value: Any, depth: int = _SCANNED_DEPTH) -> None:
        if value is None or isinstance(value, bool | StandIn):
            return
        self.values.append((name, value))
        for inner_name, member in islice(_members(name, value), _SCANNED_MEMBERS) if depth else ():
            self.add(inner_name, member, depth - 1)


def _members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from ((name, key), (key if isinstance(key, str) else name, member))
    elif isinstance(value, list | tuple):
        yield from ((name, item) for item in value)
    elif not isinstance(value, str | int | float | Enum) and not codec_of(type(value)):
        # What is private may be a secret, and a value that is reused gets stored.
        yield from ((field, member) for field, member in (fields_of(value) or {}).items() if field[0] != "_")


class Drawing:
    def __init__(self, primitives: Primitives, earlier: Seen, function: str):
        self.primitives, self.random, self.numbers = primitives, primitives.random, primitives.numbers
        self.function = function
        self.earlier, self.in_this_call = earlier, Seen()
        # The hints being drawn, outermost first.
        self.within: list[object] = []

    def wants_extreme(self) -> bool:
        return self.primitives.wants_extreme()

    def reused(self, name: str, holds: Callable[[Any], bool]) -> Sequence[Any]:
        """Sometimes a list of one earlier value that suits this parameter, and otherwise an empty one."""
        roll = self.random.random()
        if roll < _SAME_TYPE_SHARE:
            own = [value for _, value in self.in_this_call.values if holds(value)]
            suitable = own or [value for _, value in self.earlier.values if holds(value)]
        elif roll < _SAME_TYPE_SHARE + self.earlier.same_name_share:
            suitable = [value for seen, value in self.earlier.values if _alike(seen, name) and holds(value)]
        else:
            return ()
        return [self.random.choice(suitable[-8:])] if suitable else ()


def _alike(seen: str, name: str) -> bool:
    """Whether both name one thing, as `id` and `order_id` do. A result, whose name is empty, may be anything."""
    return not seen or seen.rpartition("_")[2] == name.rpartition("_")[2]


def as_typed(value: Any) -> Json:
    """A Python value as it stands in a command: stored, with a tag for each type that only a hint brings back."""
    if isinstance(value, Enum):
        return as_typed(value.value)
    if value is None or isinstance(value, str | int | float):
        return store(value)
    if codec := codec_of(type(value)):
        is_utc = not hasattr(value, "utcoffset") or codec.needs_hint or value.tzname() == "UTC"
        return (codec if is_utc else CODEC_OF_TAG["#datetime"]).store(value)
    if (array := from_numpy(value)) and needs_tag(array):
        return ARRAYS.store(array)
    if isinstance(value, StandIn):
        return value._stored
    if is_url(type(value)):
        return str(value)
    if isinstance(value, Mapping):
        return {escaped(as_key(as_typed(key))): as_typed(member) for key, member in value.items()}
    if isinstance(value, set | frozenset):
        return {"#set": sorted(map(as_typed, value), key=repr)}
    if isinstance(value, Sequence):
        return [as_typed(item) for item in value]
    if fields_of(value) is None:
        return store(value)
    fields = fields_of_class(type(value))
    names = signature_of(type(value)).parameters if fields is None else [field.name for field in fields]
    return {name: as_typed(getattr(value, name)) for name in names if hasattr(value, name)}


def from_typed(value: Any) -> Any:
    """Brings back the tags that `restore` leaves, where no hint says what stands."""
    if type(value) is list:
        return list(map(from_typed, value))
    if type(value) is not dict:
        return value
    if scalar := scalar_in(value):
        return to_numpy(scalar[1]) if isinstance(scalar[1], NumericArray) else scalar[1]
    return {key: from_typed(member) for key, member in value.items()}


def numpy_or_itself(value: Any) -> Any:
    """Callers give a NumPy scalar for a `float`, and an array for a `list`, so such hints take those too."""
    return from_typed(value) if type(value) is dict and ARRAYS.tag in value else value


def as_key(stored: Json) -> str:
    if type(stored) is dict and (scalar := scalar_in(stored)) and isinstance(scalar[1], NumericArray):
        return str(scalar[1].nested())
    return str(next(iter(stored.values())) if type(stored) is dict else stored)


def escaped(key: str) -> str:
    return f"#{key}" if TAG_LIKE.fullmatch(key) else key
