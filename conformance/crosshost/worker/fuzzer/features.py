"""A state as a short list of its parts with their rough values, by which the fuzzer tells that it got somewhere new."""

import math
from itertools import islice
from typing import Any

from crosshost.worker.subjects.subject import Subject

# A part of the state, such as (("", "hand"), 0) for state.hand[0], and roughly its value.
Feature = tuple[object, object]

# These keep a large state from slowing every step.
_MAX_FEATURES = 80
_MAX_DEPTH = 4
_SHORT_LIST = 4
_SHORT_TEXT = 24
# Each small number may be a stage of its own. Of larger ones, only the sign and the size count.
_EXACT_UP_TO = 128


def features_of(machine: Any, subject: Subject) -> list[Feature]:
    """The features of the snapshot, and of the machine's own attributes, since progress may be private."""
    features: list[Feature] = []
    state = machine.snapshot()
    _gather(state, "", 0, features)
    shown = state if type(state) is dict else ()
    for name, value in getattr(subject.instance(machine), "__dict__", {}).items():
        if name not in shown:
            if type(value) in (int, bool):
                features.append((name, _roughly(value)))
            elif type(value) in (list, dict, set):
                features.append((name, len(value)))
    return features


def _gather(value: Any, part: object, depth: int, features: list[Feature]) -> None:
    members: Any
    if isinstance(value, dict):
        members = value.items()
    elif isinstance(value, list | tuple):
        features.append((part, len(value)))
        members = enumerate(value) if len(value) <= _SHORT_LIST else ((-1, value[-1]),)
    elif hasattr(value, "__dataclass_fields__"):
        members = ((name, getattr(value, name)) for name in value.__dataclass_fields__)
    else:
        features.append((part, _roughly(value)))
        return
    for key, member in islice(members, max(_MAX_FEATURES - len(features), 0)):
        kind = type(member)
        if kind is bool or (kind is int and -_EXACT_UP_TO <= member <= _EXACT_UP_TO):
            features.append(((part, key), member))
        elif depth < _MAX_DEPTH:
            _gather(member, (part, key), depth + 1, features)


def _roughly(value: Any) -> object:
    if isinstance(value, int):
        return value if abs(value) <= _EXACT_UP_TO else (value < 0, value.bit_length())
    if isinstance(value, float):
        return value < 0, math.frexp(value)[1]
    if isinstance(value, str):
        return value if len(value) <= _SHORT_TEXT else len(value) // 8
    if isinstance(value, set | frozenset):
        return len(value)
    return getattr(value, "_name_", type(value).__name__)
