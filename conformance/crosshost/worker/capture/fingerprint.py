"""Telling whether an object still holds the same, without running its methods or keeping its members alive."""

from collections import OrderedDict, deque
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from itertools import islice
from logging import Logger
from types import FunctionType
from typing import Any
from weakref import ref
from zlib import crc32

from crosshost.values.attributes import attributes_of
from crosshost.values.codecs import codec_of
from crosshost.worker.capture.frozen import plain_date
from crosshost.worker.surroundings.stubs import StandIn

_SCALARS = frozenset((type(None), bool, int, float, str, bytes))
_CONTAINERS = frozenset((dict, list, tuple))
_GLANCE_DEPTH = 2
_GLANCE_ITEMS = 2
_GLANCE_ATTRIBUTES = 30
# Hashing this many bytes takes about as long as visiting one member.
_BYTES_PER_MEMBER = 200
# Gives a text the hash that `_text` gives it.
_TEXT_SEED = crc32(b"'")

# By id(), what the tests gave as stubs.
_stubs: dict[int, Callable[[], Any]] = {}


def look_past(stub: Any) -> Callable[[], Any]:
    """A test may set its mock up anew, which is no change of the object that holds it. Gives a weak hold, if it can."""
    key = id(stub)
    if key not in _stubs:
        is_weak = type(stub).__weakrefoffset__
        _stubs[key] = ref(stub, lambda _: _stubs.pop(key, None)) if is_weak else lambda: stub
    return _stubs[key]


def _text(value: Any) -> bytes | None:
    """A scalar's text, or None for a value that has members."""
    kind = type(value)
    if kind.__module__ == "freezegun.api":
        kind = type(value := plain_date(value))
    if issubclass(kind, Enum):
        return str(value._name_).encode()
    if issubclass(kind, int):
        return hex(value).encode()
    if issubclass(kind, str):
        return b"'" + str.encode(value, "utf-8", "surrogatepass")
    if issubclass(kind, float):
        return float.hex(value).encode()
    if kind.__module__ in ("array", "numpy") and hasattr(kind, "tobytes"):
        return bytes(value.tobytes())
    return repr(value).encode() if value is None or codec_of(kind) else None


def _container_base(kind: type) -> Any:
    return next(
        (base for base in (OrderedDict, dict, list, tuple, deque, set, frozenset) if issubclass(kind, base)), None
    )


_base: Callable[[type], Any] = lru_cache(maxsize=1000)(_container_base)


def _label(value: Any) -> str:
    """A container has none, since a tuple that a test gives may be a list in the replay."""
    kind = type(value)
    if kind is FunctionType or issubclass(kind, type):
        return str(value.__qualname__)
    return "" if _base(kind) else kind.__qualname__


def _members(value: Any) -> list[Any]:
    kind, base = type(value), _base(type(value))
    if issubclass(kind, (Logger, type)):
        return []
    members = [] if base is None else list(base.__iter__(value))
    if issubclass(kind, dict):
        members += dict.values(value)
    if kind is base:
        return members
    # A copy may have its attributes in another order.
    attributes = attributes_of(value)
    return [*members, *map(attributes.get, sorted(attributes, key=str))]


def fingerprint(root: Any) -> tuple[int, int]:
    """A hash of all that the value holds, which is the same in any process, and the work that it took."""
    hashes: dict[int, int] = {}
    # Each container that is being visited, its members still to come, and the hashes of the others.
    stack: list[tuple[Any, Any, list[int]]] = [(None, iter([root]), [])]
    work = 0
    while True:
        holder, members, done = stack[-1]
        for member in members:
            work += 1
            if type(member) is str:
                work += len(member) // _BYTES_PER_MEMBER
                done.append(crc32(member.encode("utf-8", "surrogatepass"), _TEXT_SEED))
            elif member is not root and (id(member) in _stubs or issubclass(type(member), StandIn)):
                done.append(0)
            elif id(member) in hashes:
                done.append(hashes[id(member)])
            elif type(member) not in _CONTAINERS and (text := _text(member)) is not None:
                work += len(text) // _BYTES_PER_MEMBER
                done.append(crc32(text))
            else:
                hashes[id(member)] = 0
                stack.append((member, iter(_members(member)), [crc32(_label(member).encode())]))
                break
        else:
            stack.pop()
            if not stack:
                return done[0], work
            hashes[id(holder)] = hash(tuple(sorted(done) if issubclass(type(holder), set | frozenset) else done))
            stack[-1][2].append(hashes[id(holder)])


def glance(value: Any, depth: int = _GLANCE_DEPTH) -> Any:
    """Takes a bounded time: it sees attributes, and the size and the last items of a container."""
    kind = type(value)
    if kind in _SCALARS:
        return value.hex() if kind is float else value
    base = _base(kind)
    if not depth or (depth < _GLANCE_DEPTH and id(value) in _stubs) or issubclass(kind, Logger | type):
        return id(value), base and base.__len__(value)
    if base in (None, set, frozenset):
        members = list(islice(attributes_of(value).values(), _GLANCE_ATTRIBUTES))
    else:
        last = reversed(dict.values(value)) if issubclass(kind, dict) else None
        members = list(
            islice(last or (tuple.__iter__(value) if base is tuple else base.__reversed__(value)), _GLANCE_ITEMS)
        )
    return base and base.__len__(value), [glance(member, depth - 1) for member in members]
