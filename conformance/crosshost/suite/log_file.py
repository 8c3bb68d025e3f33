"""Reads a log of commands: a JSON list, JSON Lines, or one object with "commands", as a case has.

A value of JSON Lines may be spread over several lines, as jq prints it. A lone list is the list of commands.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crosshost.errors import InputError
from crosshost.files import JsonFile
from crosshost.suite.inputs import stored_in
from crosshost.values.paths import Steps
from crosshost.values.stored import Json

# The fields of a case, other than its commands.
_OPENING_KEYS = {"spec", "now", "name", "description"}
_REST_OF_LINE = re.compile(r"\S.*")


@dataclass(frozen=True)
class Item:
    """A command of a log, or the fields before the commands. `value` is in stored form."""

    value: Json
    document: JsonFile
    steps: Steps = ()

    @property
    def line(self) -> int:
        return self.document.line_of(self.steps)

    def error(self, message: str, hint: str) -> InputError:
        return self.document.error(self.steps, message, hint)


def is_opening(value: Json) -> bool:
    """Whether it gives the log's spec or its clock, as {"spec": {"seed": 7}} does."""
    return type(value) is dict and value.keys() <= _OPENING_KEYS and ("spec" in value or "now" in value)


def items_in(file: Path, text: str) -> list[Item]:
    documents = list(_documents(file, text))
    if len(documents) != 1:
        return [_item(document, (), document.value) for document in documents]
    (document,) = documents
    match document.value:
        case list(values):
            return [_item(document, (index,), value) for index, value in enumerate(values)]
        case {"commands": list(values), **fields} if fields.keys() <= _OPENING_KEYS:
            commands = (_item(document, ("commands", index), value) for index, value in enumerate(values))
            return [_item(document, (), {"spec": {}} | fields), *commands]
    return [_item(document, (), document.value)]


def _item(document: JsonFile, steps: Steps, typed: Json) -> Item:
    return Item(stored_in(document, steps, typed), document, steps)


def _documents(file: Path, text: str) -> Iterator[JsonFile]:
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while first := _REST_OF_LINE.search(text, end):
        line, start = line + text.count("\n", start, first.start()), first.start()
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            # A line that is cut short would otherwise be blamed on the next one.
            end = first.end() if _stands_alone(first) else len(text)
        end = len(text) if (line_end := text.find("\n", end)) < 0 else line_end
        yield JsonFile(file, text[start:end], line)


def _stands_alone(line: re.Match[str]) -> bool:
    """Whether the line was meant as a whole value, to judge by the next one."""
    following = _REST_OF_LINE.search(line.string, line.end())
    try:
        json.loads(following[0] if following else "null")
    except (ValueError, RecursionError):
        return False
    return not line[0].rstrip().endswith(("[", "{"))
