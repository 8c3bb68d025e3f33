"""Stored values as a programmer would write them: `12n` and `NaN` in place of their tags."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from crosshost.values.calls import RAISE, REF, STUB, WAIT, action_of, is_wait, marked
from crosshost.values.canonical import number_text
from crosshost.values.codecs.arrays import NumericArray, shortest
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.stored import TAG_LIKE, Json, is_tag, scalar_in, store
from crosshost.words import shortened, visible

_BARE_KEY = re.compile(r"\w[\w-]*", re.ASCII)
_TAG_FORMS = {"#bigint": "{}n", "#bytes": "bytes({})", "#instant": "instant({})", "#undefined": "undefined"}


def readable(value: Json, length: int) -> str:
    """One line of at most `length` characters. No more of the value is walked than fits."""
    text = ""
    for piece in _pieces(value, length):
        text += piece
        if len(text) > length:
            break
    return shortened(text, length)


def command_text(command: Json, length: int) -> str | None:
    """A call, an assignment or a wait as Python would write it, or None for any other command."""
    if is_wait(command):
        return f"wait {readable(command[WAIT], length)} s"
    if (found := action_of(command)) is None:
        return None
    action, name = found
    owner = f"{command['on']}." if "on" in command else "self." * (action == "set")
    member = visible((f"{command['as']} = " if "as" in command else "") + owner + name)
    if action == "set":
        return shortened(f"{member} = {readable(command['value'], length)}", length)
    arguments = [readable(value, length) for value in command.get("args", ())]
    arguments += [f"{key_text(key)}={readable(value, length)}" for key, value in command.get("kwargs", {}).items()]
    return shortened(f"{member.removesuffix('.__call__')}({', '.join(arguments)})", length)


def key_text(key: str) -> str:
    """The key as its owner wrote it. Different keys give different texts."""
    if _BARE_KEY.fullmatch(key):
        return key
    return _quoted(key[1:] if key.startswith("##") and TAG_LIKE.fullmatch(key) else key)


def set_members(value: Json) -> list[Json] | None:
    members = value.get("#set") if is_tag(value) else None
    return members if isinstance(members, list) else None


def _quoted(text: str) -> str:
    return visible(json.dumps(text, ensure_ascii=False))


def _pieces(value: Json, length: int) -> Iterator[str]:
    members = set_members(value)
    if members is not None or isinstance(value, list):
        yield "[" if members is None else "Set {"
        for number, item in enumerate(value if members is None else members):
            yield ", " if number else ""
            yield from _pieces(item, length)
        yield "]" if members is None else "}"
    elif (scalar := scalar_in(value)) and isinstance(array := scalar[1], NumericArray):
        yield f"{array.dtype}("
        items = tuple(store(shortest(item, array.dtype)) for item in array.items[:length]) + array.items[length:]
        yield from _pieces(replace(array, items=items).nested(), length)
        yield ")"
    elif is_tag(value):
        ((name, content),) = value.items()
        yield visible(_TAG_FORMS.get(name, "{}").format(str(content)[:length]))
    elif marked(value, REF):
        yield visible(str(value[REF])[:length])
    elif marked(value, RAISE):
        yield f"raise {visible(str(value[RAISE])[:length])}"
    elif marked(value, STUB):
        yield "stub("
        yield from _pieces(value[STUB], length) if value[STUB] else ()
        yield ")"
    elif isinstance(value, dict):
        yield "{"
        for number, (key, member) in enumerate(value.items()):
            yield f"{', ' * bool(number)}{key_text(key)}: "
            yield from _pieces(member, length)
        yield "}"
    elif isinstance(value, str):
        yield _quoted(value[:length])
    elif isinstance(value, float) and not (value.is_integer() and abs(value) <= MAX_SAFE_INTEGER):
        yield number_text(value)
    else:
        # A command's `4.0` stays a float, as it does for the reference.
        yield json.dumps(value)
