"""What is compared only where both sides have it, and so can't be in a frame: the twin of js/core/details.ts.

Those are the fields of errors, thrown or returned, and whether the rows of a result are one object.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from crosshost.values.canonical import encode
from crosshost.values.paths import Steps

# They hold the message, or mean something of their own in a JavaScript Error.
_NO_FIELDS = frozenset(("message", "msg", "args", "name", "stack", "cause"))


class _Details:
    def __init__(self) -> None:
        # Since the runner last looked: each path with its canonical text.
        self.found: list[tuple[Steps, str]] = []
        # By id, what stands for each error that was viewed, with the error's fields.
        self.errors: dict[int, tuple[Any, dict[str, str]]] = {}

    def clear(self) -> None:
        self.found.clear()
        self.errors.clear()

    def in_place_of(self, fields: dict[str, str]) -> Any:
        """What a frame has where an error is a value."""
        # Drawing takes states with no runner to empty the table.
        if len(self.errors) > 100_000:
            self.errors.clear()
        marker = {"#error": True}
        self.errors[id(marker)] = marker, fields
        return marker

    def note_rows(self, result: Any) -> None:
        """`Array(3).fill(row)` looks right until a row is changed."""
        if len(result) > 1 and type(result[0]) in (list, dict, set) and result[0] is not result[1]:
            with suppress(Exception):
                self.found += [(("result", "#rows"), '"separate objects"')] * (result[0] == result[1])
                del self.found[:-100]

    def taken(self, frame: Any) -> list[tuple[Steps, str]]:
        taken = [*self.found, *(self._within(frame, ()) if self.errors else ())]
        self.clear()
        return taken

    def _within(self, value: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
        if id(value) in self.errors:
            yield from (((*steps, name), text) for name, text in self.errors[id(value)][1].items())
        elif type(value) is dict:
            yield from (pair for key, member in value.items() for pair in self._within(member, (*steps, str(key))))
        elif type(value) is list:
            yield from (pair for at, item in enumerate(value) for pair in self._within(item, (*steps, at)))


details = _Details()


def error_fields(
    error: BaseException, names: list[str], view: Callable[[Any], Any], port_name: Callable[[str], str]
) -> dict[str, str]:
    """The canonical texts of the attributes of these names. One that has none, such as a socket, is left out."""
    fields = {}
    for name in dict.fromkeys(names):
        with suppress(Exception):
            value = getattr(error, name) if name[0] != "_" and name not in _NO_FIELDS else error
            # Under another name, the message is still a message. A bare word may well be a code.
            if value is not error and not (type(value) is str and " " in value and value == str(error)):
                fields[port_name(name)] = encode(view(value)).decode()
    return fields
