"""The plain values that a test may assign between two calls: `parser.strict = True`, `parser.options["html"] = False`.

They are read without running any of the object's code. A setting is named as a `set` command names it: "options.html".
"""

from collections.abc import Mapping
from enum import Enum
from types import NoneType
from typing import Any

from crosshost.values.attributes import attributes_of
from crosshost.values.codecs import codec_of

Settings = dict[str, Any]
# A holder with more entries is data. Settings are read after every call, so this must be quick.
_MOST_ENTRIES = 50
_PLAIN = frozenset((NoneType, bool, int, float, str))
_ABSENT = object()


def is_plain(kind: type) -> bool:
    return kind in _PLAIN or issubclass(kind, Enum) or (codec_of(kind) is not None and kind.__hash__ is not None)


def _entries(holder: Any) -> dict[str, Any]:
    """The public attributes, or the entries of a dict or of a mapping that wraps one."""
    found = holder if issubclass(type(holder), dict) else attributes_of(holder)
    if found is not holder and issubclass(type(holder), Mapping):
        wrapped = [one for one in found.values() if type(one) is dict]
        found = wrapped[0] if len(wrapped) == 1 else {}
    if dict.__len__(found) > _MOST_ENTRIES:
        return {}
    return {key: one for key, one in dict.items(found) if type(key) is str and key[:1] not in "_" and "." not in key}


def settings_of(instance: Any) -> Settings:
    settings = {}
    for name, value in _entries(instance).items():
        settings[name] = value if is_plain(type(value)) else _ABSENT
        if settings[name] is _ABSENT:
            for key, member in _entries(value).items():
                settings[f"{name}.{key}"] = member if is_plain(type(member)) else _ABSENT
    return settings


def assigned(before: Settings, after: Settings) -> Settings:
    """The plain values that are new, or that took the place of another plain value."""
    return {
        name: value
        for name, value in after.items()
        if value is not _ABSENT and (name not in before or _replaces(value, before[name]))
    }


def _replaces(new: Any, old: Any) -> bool:
    return old is not _ABSENT and old is not new and (type(old) is not type(new) or old != new)
