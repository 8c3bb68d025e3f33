"""What the fast encoder hands to orjson for a type that JSON lacks. Each gives the bytes that `store` leads to."""

import dataclasses
import marshal
import math
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from enum import Enum
from numbers import Number
from os import PathLike
from typing import Any

import orjson

from crosshost.values.attributes import fields_of
from crosshost.values.codecs import CODEC_OF_TAG, codec_of
from crosshost.values.stored import ListedSet

# Stands for "#" in text that is canonical already, so that it isn't taken for a user's. No JSON holds this byte.
OWN_HASH = b"\x01"
_SIMPLE_MEMBERS = frozenset((int, str))
_MOST_TYPES = 1000
# Marshal's oldest format spells these out.
_has_non_finite = re.compile(rb"f(?:\x03nan|\x03inf|\x04-inf)").search
_instant_text = CODEC_OF_TAG["#instant"].content


def written(text: bytes) -> orjson.Fragment:
    return orjson.Fragment(text.replace(b"#", OWN_HASH))


def _set(members: Collection[Any]) -> orjson.Fragment:
    texts = [orjson.dumps(one, None, orjson.OPT_STRICT_INTEGER) for one in members if type(one) in _SIMPLE_MEMBERS]
    if len(texts) < len(members):
        from crosshost.values.canonical import encode_exact

        return written(encode_exact(members))
    texts.sort()
    return orjson.Fragment(b'{"\x01set":[%b]}' % b",".join(texts))


def _instant(moment: datetime) -> orjson.Fragment:
    return orjson.Fragment('{"\x01instant":"' + _instant_text(moment) + '"}')


def _dict(mapping: Any) -> dict[Any, Any]:
    return _unknown(mapping) if getattr(mapping, "__dict__", None) else dict(mapping)


def _unknown(value: Any) -> Any:
    raise TypeError


_FORMS: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys((set, frozenset, ListedSet), _set),
    **dict.fromkeys((defaultdict, Counter, OrderedDict), _dict),
    datetime: _instant,
    deque: list,
}


def _form_of(value: Any) -> Callable[[Any], Any]:
    kind = type(value)
    if issubclass(kind, tuple) and not hasattr(value, "__dict__"):
        return list
    is_model = hasattr(kind, "__pydantic_fields_set__")
    is_other = codec_of(kind) or kind.__module__ == "numpy" or isinstance(value, Number | PathLike | Collection)
    if is_other or (isinstance(value, Iterable) and not is_model) or fields_of(value) is None:
        return _unknown
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda record: {name: getattr(record, name) for name in names}
    slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return vars if hasattr(value, "__dict__") and all(name.startswith("__") for name in slots) else fields_of


def plain_form(value: Any) -> Any:
    """Raises TypeError where only the exact encoder will do."""
    if (form := _FORMS.get(type(value))) is None:
        # Code that makes a class for each value must not fill the memory.
        form = _FORMS.setdefault(type(value), _form_of(value)) if len(_FORMS) < _MOST_TYPES else _unknown
    return form(value)


def holds_non_finite(value: Any, convert: Callable[[Any], Any]) -> bool:
    """For a value that orjson has written, with `convert`. Such numbers within a Fragment are tags already."""
    kind = type(value)
    if kind in (dict, list, tuple):
        try:
            return bool(_has_non_finite(marshal.dumps(value, 0)))
        except ValueError:
            members = value.values() if kind is dict else value
            return any(holds_non_finite(one, convert) for one in members if type(one) not in _SIMPLE_MEMBERS)
    if kind is float:
        return not math.isfinite(value)
    if isinstance(value, Enum):
        return holds_non_finite(value.value, convert)
    form = _FORMS.get(kind, _unknown)
    is_written = convert is not plain_form or form in (_set, _instant, _unknown)
    return not is_written and holds_non_finite(form(value), convert)
