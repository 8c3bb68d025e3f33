"""The stored form: any supported value as plain JSON, with tags for what JSON lacks.

It loses nothing that a replay could notice: `4.0` stays a float, and keys keep their order.
"""

import json
import math
import re
from array import array
from collections import UserList, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from enum import Enum
from numbers import Number
from os import PathLike
from typing import Any

import orjson

from crosshost.limits import MAX_DEPTH
from crosshost.values.attributes import added_fields, fields_of
from crosshost.values.codecs import CODEC_OF_TAG, codec_of
from crosshost.values.codecs.codec import Codec
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.paths import format_path

Json = Any

TAGS = (*(tag for tag, codec in CODEC_OF_TAG.items() if not codec.needs_hint), "#set")
# These are plain data to `store` and `restore`. "#datetime" holds a datetime that is naive, or has an offset.
HINTED_TAGS = tuple(tag for tag, codec in CODEC_OF_TAG.items() if codec.needs_hint)
# A user's key that looks like a tag gains a "#", and so does one that looks like such an escape.
TAG_LIKE = re.compile("#+(?:" + "|".join(tag[1:] for tag in TAGS) + ")")
has_tag_like = re.compile(TAG_LIKE.pattern.encode()).search
_TAGGED_TEXT = re.compile(rb'\{"(#\w+)":"([^"\\]*)"\}')


class ListedSet(Set[Any]):
    """A set whose members need not be hashable, and in which one that is there twice still shows."""

    def __init__(self, members: list[Any]):
        self._members = members

    def __contains__(self, member: object) -> bool:
        return member in self._members

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


class ValueProblem(Exception):
    """A value that has no stored form. Each container that it passes through adds to the path."""

    def __init__(self, problem: str):
        self.problem = problem
        self.steps: list[str | int] = []

    @property
    def path(self) -> str:
        return format_path(self.steps[:12])

    def __str__(self) -> str:
        return f"{self.path or 'the value'} {self.problem}"


def is_tag(value: Json) -> bool:
    if type(value) is not dict or len(value) != 1:
        return False
    ((key, content),) = value.items()
    return key in TAGS or (key in HINTED_TAGS and type(content) is str)


def scalar_in(value: Json) -> tuple[Codec[Any], Any] | None:
    """The codec and the value of a well-formed tag other than a set's."""
    if is_tag(value):
        ((tag, content),) = value.items()
        with suppress(KeyError, ValueError, TypeError, ArithmeticError):
            return CODEC_OF_TAG[tag], CODEC_OF_TAG[tag].restore(content)
    return None


def has_sound_tags(text: bytes) -> bool:
    """A quick way to tell that dumped JSON's tags are spelt as `store` spells them. False leaves the question open."""
    if not has_tag_like(text):
        return True
    for tag, content in set(_TAGGED_TEXT.findall(text)):
        if has_tag_like(tag):
            scalar = scalar_in(stored := {tag.decode(): content.decode()})
            if not scalar or store(scalar[1]) != stored:
                return False
    return not has_tag_like(_TAGGED_TEXT.sub(b"", text))


def store(value: object) -> Json:
    return _store(value, [])


def _store(value: Any, parents: list[int]) -> Json:
    if value is None or value is True or value is False or type(value) is str:
        return value
    if isinstance(value, Enum):
        return _store(value.value, parents)
    if isinstance(value, int):
        return int(value) if abs(value) <= MAX_SAFE_INTEGER else CODEC_OF_TAG["#bigint"].store(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else CODEC_OF_TAG["#number"].store(value)
    if id(value) in parents:
        raise ValueProblem("contains itself (a cycle)")
    if len(parents) >= MAX_DEPTH:
        raise ValueProblem(f"is nested more than {MAX_DEPTH} levels deep, the limit")
    parents.append(id(value))
    stored: Json
    if isinstance(value, Mapping):
        stored = _store_members(value.items(), parents)
    elif isinstance(value, list | tuple | deque | range | array | UserList):
        stored = list(_store_members(enumerate(value), parents, int).values())
    else:
        stored = _store_other(value, parents)
    if type(value) not in (dict, list, tuple) and (fields := added_fields(value)):
        stored = {"#fields": _store_members(fields.items(), parents), "#items": stored}
    parents.pop()
    return stored


def _store_other(value: Any, parents: list[int]) -> Json:
    kind = type(value)
    if isinstance(value, str):
        return str.__str__(value)
    if codec := codec_of(kind):
        if codec.needs_hint:
            raise ValueProblem(f"is of the type {kind.__name__}, and {codec.how_to_configure}")
        return codec.store(value)
    if isinstance(value, Set):
        from crosshost.values.canonical import write

        return {"#set": sorted((_store(member, parents) for member in value), key=write)}
    if kind.__module__ == "numpy" and hasattr(value, "tolist"):
        return _store(value.tolist(), parents)
    # Other numbers and paths have fields too, but they are Python's own business.
    if not isinstance(value, Number | PathLike) and (fields := fields_of(value)) is not None:
        return _store_members(fields.items(), parents)
    raise ValueProblem(f"is of the type {'function' if callable(value) else kind.__name__}, which hosts can't compare")


def _key_text(key: object) -> str:
    if isinstance(key, Enum):
        key = key.value
    if isinstance(key, str):
        return "#" + key if TAG_LIKE.fullmatch(key) else str.__str__(key)
    if isinstance(key, int) and not isinstance(key, bool):
        return str(int(key))
    raise ValueProblem(f"has the key {key!r:.40}, but keys must be strings or integers")


def _store_members(
    members: Iterable[tuple[Any, Any]], parents: list[int], name_of: Callable[[Any], Any] = _key_text
) -> dict[Any, Json]:
    stored: dict[Any, Json] = {}
    for key, member in members:
        name = name_of(key)
        if name in stored:
            raise ValueProblem(f"has the key {name!r} twice, as a string and as an integer")
        try:
            stored[name] = _store(member, parents)
        except ValueProblem as problem:
            problem.steps.insert(0, name)
            raise
    return stored


def restore(stored: Json) -> Any:
    """A new Python value from its stored form. Raises ValueProblem on a malformed tag."""
    kind = type(stored)
    if kind is not dict and kind is not list:
        return stored
    if is_tag(stored) and next(iter(stored)) in TAGS:
        ((tag, content),) = stored.items()
        try:
            return _restore_tag(tag, content)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise ValueProblem(f'is not a well-formed "{tag}" tag') from None
    restored = {}
    members: Iterable[tuple[Any, Json]] = stored.items() if kind is dict else enumerate(stored)
    for key, member in members:
        escaped = kind is dict and key.startswith("##") and TAG_LIKE.fullmatch(key)
        try:
            restored[key[1:] if escaped else key] = restore(member)
        except ValueProblem as problem:
            problem.steps.insert(0, key)
            raise
    return restored if kind is dict else list(restored.values())


def _restore_tag(tag: str, content: Json) -> Any:
    if tag != "#set":
        return CODEC_OF_TAG[tag].restore(content)
    if type(content) is not list:
        raise TypeError(content)
    return {_hashable(restore(member)) for member in content}


class _FrozenDict(dict[str, Any]):
    """An object as a member of a set, where it may stand for a frozen dataclass."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset((key, _hashable(member)) for key, member in self.items()))


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    if isinstance(value, dict):
        return _FrozenDict(value)
    return frozenset(value) if isinstance(value, set) else value


def dump(stored: Json) -> bytes:
    """JSON text in UTF-8, quickly. The standard library takes over for lone surrogates and deep nesting."""
    try:
        return orjson.dumps(stored)
    except orjson.JSONEncodeError:
        return dump_stable(stored)


def dump_stable(stored: Json) -> bytes:
    """JSON text for files: its spelling of floats doesn't depend on a package's version."""
    text = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace")


def load(text: bytes | str) -> Json:
    """The inverse of `dump`. Raises ValueError."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return json.loads(text, parse_constant=_refuse_constant, parse_float=_finite)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is too large a number")
    return number
