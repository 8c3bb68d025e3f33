"""A suite's `ranges`: two ends for a number or a date, and "ascii" or a regular expression for a text."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from crosshost.errors import InputError
from crosshost.values.paths import Steps
from crosshost.values.stored import Json

if TYPE_CHECKING:
    from crosshost.suite.model import ConfigFile

ASCII = "ascii"
_WORD = re.compile(r"[\w -]*")
TWO_ENDS = "Give the least and the greatest value, as in [0, 100]."


@dataclass(frozen=True)
class TextRange:
    # ASCII, or a regular expression for the whole text.
    source: str
    # Its place in the config. Only the reference's process can tell that it doesn't suit a parameter.
    file: Path | None = field(default=None, compare=False, repr=False)
    line: int | None = field(default=None, compare=False, repr=False)

    def admits(self, text: str) -> bool:
        return text.isascii() if self.source == ASCII else bool(compiled(self.source).fullmatch(text))

    def error(self, message: str, hint: str) -> InputError:
        return InputError(message, file=self.file, line=self.line, hint=hint)


Ranges = Mapping[str, Sequence[Json] | TextRange]


def compiled(expression: str) -> re.Pattern[str]:
    """Whoever narrows a text to digits or letters means those of ASCII."""
    with warnings.catch_warnings(action="ignore"):
        return re.compile(expression, re.ASCII)


def read_ranges(config: "ConfigFile", at: Steps, given: Mapping[str, Json], own: Mapping[str, Json]) -> Ranges:
    """`given` are the suite's `own` ranges over the shared ones."""
    ranges: dict[str, Sequence[Json] | TextRange] = dict(given)
    for key, value in given.items():
        steps = (*at, "ranges", key) if key in own else ("ranges", key)
        if type(value) is not str:
            if key == "str":
                hint = 'Give "ascii", or a regular expression such as "[a-z]{1,8}".'
                raise config.error(steps, "a str has no least and greatest value", hint)
            continue
        if key in ("int", "float"):
            raise config.error(steps, f'the range of {key} is the text "{value}", which is for a str', TWO_ENDS)
        # As a regular expression, a word such as "ASCII" or "unicode" would make every text that one word.
        if value != ASCII and (value.strip().lower() == ASCII or (key == "str" and _WORD.fullmatch(value))):
            hint = 'Give "ascii", or a regular expression such as "[a-z]{1,8}".'
            raise config.error(steps, f'the range "{value}" would allow only that very text', hint)
        try:
            compiled(value)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            hint = 'Give "ascii", or an expression in Python\'s syntax that the whole text must match.'
            raise config.error(steps, f'the range of "{key}" is no regular expression: {error}', hint) from None
        ranges[key] = TextRange(value, config.path, config.error(steps, "", "").line)
    return ranges
