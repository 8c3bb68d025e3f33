"""Pairing the reference's error classes with the port's, one to one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from crosshost.suite.likeness import words_of

# These are in many errors' names, and so tell none from another.
_COMMON_WORDS = frozenset(("error", "exception", "err", "is", "not", "no", "too", "invalid", "bad", "failed"))
_SYNONYMS = {
    **dict.fromkeys(("enough", "insufficient"), "insufficient"),
    **dict.fromkeys(("missing", "found", "unknown", "such"), "missing"),
    **dict.fromkeys(("duplicate", "exists"), "duplicate"),
    **dict.fromkeys(("big", "large", "high", "long", "many", "over"), "large"),
    **dict.fromkeys(("small", "low", "short", "few", "under"), "small"),
}


def paired_errors(
    defined: Sequence[str], declared: Sequence[str], thrown: Mapping[str, Counter[str]], bases: Sequence[str]
) -> dict[str, str]:
    """The twin of each class that the reference raised.

    `defined` are the reference's classes and `declared` the port's, of which `bases` have subclasses. `thrown` counts
    what the port threw in place of each class. It only settles what the names leave open, since a faulty port may well
    throw the wrong class.
    """
    ours = list(dict.fromkeys((*defined, *thrown)))
    seen = [
        name for counts in thrown.values() for name in counts if name not in ("Error", "TypeError", "ReferenceError")
    ]
    theirs = list(dict.fromkeys((*declared, *seen)))
    twins: dict[str, str] = {}

    def left() -> tuple[list[str], list[str]]:
        return [name for name in ours if name not in twins], [name for name in theirs if name not in twins.values()]

    for name in ours:
        alike = [one for one in left()[1] if _stem(one) == _stem(name)]
        if alike:
            twins[name] = name if name in alike else alike[0]
    while pair := _closest(*left()):
        twins[pair[0]] = pair[1]
    habits = {name: next(iter(counts)) for name, counts in thrown.items() if len(counts) == 1 and name not in twins}
    spare = [name for name in left()[1] if name in declared and name not in bases and name not in habits.values()]
    for name in sorted(habits, key=lambda name: -thrown[name].total()):
        if habits[name] in left()[1] or (habits[name] in seen and not spare):
            twins[name] = habits[name]
    for name in sorted(thrown.keys() - twins.keys()):
        # The port throws another error's twin for it, and has a class to spare.
        if spare and not thrown[name].keys().isdisjoint(twins.values()):
            twins[name] = max(spare, key=lambda one: thrown[name][one])
            spare.remove(twins[name])
    return {name: twins[name] for name in sorted(thrown) if name in twins}


def _stem(name: str) -> list[str]:
    return sorted(word for word in words_of(name) if word not in ("error", "exception"))


def _telling_words(name: str) -> set[str]:
    """Cut to five letters, so that `expired` meets `expiry`."""
    return {_SYNONYMS.get(word, word).removesuffix("s")[:5] for word in words_of(name) if word not in _COMMON_WORDS}


def _closest(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, str] | None:
    """Two names that share more words with each other than either does with any other."""
    shared = {(one, other): len(_telling_words(one) & _telling_words(other)) for one in ours for other in theirs}
    for (one, other), count in sorted(shared.items(), key=lambda item: -item[1]):
        rivals = (number for pair, number in shared.items() if (pair[0] == one) != (pair[1] == other))
        if count > max(rivals, default=0):
            return one, other
    return None
