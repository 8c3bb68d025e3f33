"""Small pieces of English, and making users' text safe to show."""

import os
import re
from collections.abc import Iterable

from crosshost.secrets import hidden

# Controls that a terminal obeys, characters that XML forbids, and marks that reorder or hide text.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """The text with every unsafe character written as its JSON escape, and every secret hidden."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", hidden(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = list(names) or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """In a pattern, `*` stands for any text, and every other character for itself."""
    return any(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.DOTALL) for pattern in patterns)


def under_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def inert(lines: str) -> str:
    """Whole lines, in which GitHub's runner finds no command. Like `visible`, it writes a character as its escape."""
    if not under_github_actions():
        return lines
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1\\u003a", lines).replace("##[", "##\\u005b")
