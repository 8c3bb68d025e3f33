"""Whether a name in the port says the same as one in the reference.

Names are compared word by word, never letter by letter: `is_invalid` and `isValid`, or `encode` and `decode`, differ in
few letters and mean the opposite.
"""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
# Words that one side may add with no change of meaning.
_FILLERS = frozenset(("is", "get", "has", "calc", "calculate", "compute"))
# Around these, the order of the words is the meaning, as in `miles_to_km`.
_DIRECTIONS = frozenset(("to", "from", "into", "per", "by", "in", "of", "over", "before", "after", "as", "2"))
_ABBREVIATIONS = {
    "amt": "amount",
    "avg": "average",
    "char": "character",
    "config": "configuration",
    "dist": "distance",
    "fmt": "format",
    "idx": "index",
    "info": "information",
    "init": "initialize",
    "len": "length",
    "max": "maximum",
    "min": "minimum",
    "msg": "message",
    "num": "number",
    "pct": "percent",
    "percentage": "percent",
    "prev": "previous",
    "qty": "quantity",
    "str": "string",
    "val": "value",
}
_BRITISH = ((r"(?<=\w{3})our$", "or"), (r"(?<=\w{3}[iy])s(?=e$|ed$|ation$)", "z"), (r"(?<=\w{2}t)re$", "er"))
_FACTORY_OR_SCHEMA = re.compile(
    r"^(new|create|make|init|initial|empty|start)(_|(?=[A-Z]))|(?<=.)(Schema|_schema|Validator)$"
)


def words_of(name: str) -> list[str]:
    """In lower case, spelt out, and spelt the American way."""
    words = [_ABBREVIATIONS.get(word.lower(), word.lower()) for word in _WORD.findall(name)]
    for pattern, american in _BRITISH:
        words = [re.sub(pattern, american, word) for word in words]
    return words


def _meaning(name: str) -> list[str]:
    words = words_of(name)
    words = words[1:] if len(words) > 1 and words[0] in _FILLERS else words
    return words[:-1] if len(words) > 1 and words[-1] in ("of", "for") else words


def _are_alike(first: list[str], second: list[str]) -> bool:
    return "".join(first) == "".join(second) or (sorted(first) == sorted(second) and _DIRECTIONS.isdisjoint(first))


def likely_twin(name: str, candidates: Iterable[str]) -> str | None:
    """The one candidate that says the same, if there is just one."""
    candidates = list(candidates)
    alike = [one for one in candidates if words_of(one) == words_of(name)]
    alike = alike or [one for one in candidates if _are_alike(_meaning(name), _meaning(one))]
    return alike[0] if len(alike) == 1 else None


def bare_name(export: str) -> str:
    """The class that a factory or a schema is named for, as `Game` in `newGame` and `order` in `orderSchema`."""
    return _FACTORY_OR_SCHEMA.sub("", export)
