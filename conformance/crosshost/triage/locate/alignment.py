"""Pairing the statements of the port with those of the reference, so that their values can be compared.

Functions are paired by their names, classes and files, or else by content.
Within two functions, the statements are paired in order so that their likeness adds up to the most.
Partners are always of one kind, and a statement of the port has at most one.
A helper that only one side has is paired with the part of a function that reads like it.

For example, `let rowSum = 0;` is paired with `row_sum = 0`, and a `const n = a.length;` before it with nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from pathlib import PurePath
from typing import NamedTuple

from crosshost.suite.statement import NO_FUNCTION, Statement, plain_name
from crosshost.suite.tokens import is_a_word, tokens_of

# These say nothing of which statement it is.
_COMMON = {
    *("if", "else", "for", "while", "in", "of", "range", "return", "throw", "await"),
    *("null", "true", "false", "floor", "int", "length"),
}
# Statements that are less alike than this are never paired.
_LEAST_LIKENESS = 0.3
# Functions with different names must score this much to be paired.
_LEAST_FUNCTION_SCORE = 0.6
# Where several functions have one name, two of them must score this much.
_LEAST_NAMESAKE_SCORE = 0.3
# Added to the score of two functions for a class, and again for a file, of the same name.
_FOR_THE_SAME_PLACE = 0.3
# A function with no namesake is aligned with this many others: those that have most of its words.
_RENAMED_OPTIONS = 4
# Among more functions than that, two with different names must have this share of their words in common.
_LEAST_OVERLAP_IF_RENAMED = 0.3
# A function may be a piece of another that has this share of its words.
_LEAST_SHARE_OF_A_PIECE = 0.5
# Two statements of such functions must have this share of their words in common.
_LEAST_OVERLAP_IF_MOVED = 0.6
# The work grows with the square of a function's statements, so later ones are left out.
_LONGEST_FUNCTION = 400


class _Pair(NamedTuple):
    python: int
    port: int
    likeness: float


class Alignment:
    """Pairs functions, each known by the number of its entry, and their statements."""

    def __init__(self, python: Sequence[Statement], port: Sequence[Statement]):
        self._python, self._port = _by_function(python), _by_function(port)
        self._aligned = cache(lambda ours, theirs: _aligned(self._python[ours], self._port[theirs]))

    def pair_functions(
        self, python: Collection[int], port: Collection[int], outermost: Sequence[tuple[int, int]]
    ) -> dict[int, int]:
        """For each of these functions of the port that has a partner among those of Python, that partner.

        `outermost` has functions that did the work of the same step. They are partners if they have no others.
        """
        ours, theirs = (
            {at: side[at][at] for at in sorted(ran)} for side, ran in ((self._python, python), (self._port, port))
        )
        partners: dict[int, int] = {}

        def take(pairs: Iterable[tuple[int, int]]) -> None:
            for one, other in pairs:
                if one in ours and other in theirs:
                    partners[other] = one
                    del ours[one], theirs[other]

        take(self._namesakes(ours, theirs))
        take(self._perhaps_renamed(ours, theirs))
        take(outermost)
        return partners

    def _namesakes(self, python: Mapping[int, Statement], port: Mapping[int, Statement]) -> list[tuple[int, int]]:
        options = [(one, other) for one in python for other in port if python[one].function == port[other].function]
        counts = Counter(python[one].function for one, _ in options)
        scores = {pair: self._content(*pair) + _place(python[pair[0]], port[pair[1]]) for pair in options}
        likely = (
            pair for pair in options if counts[python[pair[0]].function] == 1 or scores[pair] >= _LEAST_NAMESAKE_SCORE
        )
        return sorted(likely, key=lambda pair: -scores[pair])

    def _perhaps_renamed(self, python: Mapping[int, Statement], port: Mapping[int, Statement]) -> list[tuple[int, int]]:
        words = {other: _words_in(self._port[other]) for other in port}
        scores = {}
        for one, entry in python.items():
            own = _words_in(self._python[one])
            for other in sorted(port, key=lambda other: -_overlap(own, words[other]))[:_RENAMED_OPTIONS]:
                # All short functions have an entry and a `return`, and so look alike.
                if len(port) > _RENAMED_OPTIONS and _overlap(own, words[other]) < _LEAST_OVERLAP_IF_RENAMED:
                    break
                names = SequenceMatcher(None, entry.function, port[other].function).ratio()
                scores[one, other] = self._content(one, other) + names / 4 + names * _place(entry, port[other]) / 2
        return sorted(
            (pair for pair in scores if scores[pair] >= _LEAST_FUNCTION_SCORE), key=lambda pair: -scores[pair]
        )

    def _content(self, python: int, port: int) -> float:
        longer = max(len(self._python[python]), len(self._port[port]))
        return sum(pair.likeness for pair in self._aligned(python, port)) / longer

    def pair_statements(
        self, functions: Mapping[int, int], python: Collection[int], port: Collection[int]
    ) -> dict[int, int]:
        """For each statement of these functions of the port that has a partner, that partner."""
        partners: dict[int, int] = {}
        for theirs, ours in functions.items():
            own = {pair.port: pair.python for pair in self._aligned(ours, theirs)}
            partners |= _split_assignments(self._python[ours], self._port[theirs], own) | own
        for ours, theirs in self._moved(functions, python, port):
            taken = set(partners.values())
            own = {
                pair.port: pair.python
                for pair in self._aligned(ours, theirs)
                if pair.port not in partners and pair.python not in taken
                if _reads_alike(self._python[ours][pair.python], self._port[theirs][pair.port])
            }
            partners = _split_assignments(self._python[ours], self._port[theirs], own) | own | partners
        return partners

    def _moved(
        self, functions: Mapping[int, int], python: Collection[int], port: Collection[int]
    ) -> list[tuple[int, int]]:
        """A function with no partner may be a piece of the one on the other side that has most of its words."""
        ours, theirs = (
            {at: _words_in(side[at]) for at in sorted(ran)}
            for side, ran in ((self._python, python), (self._port, port))
        )
        pieces = [(_holder_of(words, ours), at) for at, words in theirs.items() if at not in functions]
        others = [(at, _holder_of(words, theirs)) for at, words in ours.items() if at not in functions.values()]
        return [(one, other) for one, other in (*pieces, *others) if one is not None and other is not None]


def _holder_of(words: set[str], functions: Mapping[int, set[str]]) -> int | None:
    best = max(functions, key=lambda at: len(words & functions[at]), default=None)
    return best if best is not None and len(words & functions[best]) >= _LEAST_SHARE_OF_A_PIECE * len(words) else None


def _reads_alike(python: Statement, port: Statement) -> bool:
    """In functions that are no partners, order says little. A `return` gives another function's result there."""
    ours, theirs = _words(python), _words(port)
    is_alike = bool(ours & theirs) and _overlap(ours, theirs) >= _LEAST_OVERLAP_IF_MOVED
    return is_alike and python.kind not in ("entry", "return")


def _place(python: Statement, port: Statement) -> float:
    classes = [plain_name(one.name.rpartition(".")[0]) for one in (python, port)]
    files = [plain_name(PurePath(one.file).stem.replace("-", "")) for one in (python, port)]
    return _FOR_THE_SAME_PLACE * ((classes[0] == classes[1] != "") + (files[0] == files[1]))


def _words_in(function: Mapping[int, Statement]) -> set[str]:
    return {word for statement in function.values() for word in _words(statement)}


@lru_cache(8192)
def _words(statement: Statement) -> set[str]:
    return set(filter(is_a_word, tokens_of(statement.code))) - _COMMON


def _overlap(left: set[str], right: set[str]) -> float:
    """The share of its words that a statement has in common with the other, as the mean of both."""
    if not (left and right):
        return 1 if left == right else 0
    shared = len(left & right)
    return (shared / len(left) + shared / len(right)) / 2


def _likeness(python: Statement, port: Statement, overlap: float) -> float:
    if python.kind != port.kind:
        return 0
    is_as_deep = python.depth == port.depth
    if python.kind != "simple":
        # There are few of each of these kinds, so their order and depth say much.
        return 0.25 + 0.6 * overlap + (0.25 if is_as_deep else 0)
    return 0.7 * overlap + _for_the_same_target(python, port) + (0.1 if is_as_deep else -0.15)


def _for_the_same_target(python: Statement, port: Statement) -> float:
    """Assignments to one variable are likelier to be partners, and those to different variables less so."""
    if not (python.assigned and port.assigned):
        return 0
    return 0.35 if _targets(python) & _targets(port) else -0.25


def _targets(statement: Statement) -> set[str]:
    return {name.replace("_", "").replace("#", "").lower().rpartition(".")[2] for name in statement.assigned}


def _aligned(python: Mapping[int, Statement], port: Mapping[int, Statement]) -> list[_Pair]:
    """Pairs the statements of two functions."""
    rows = {number: _words(python[number]) for number in list(python)[:_LONGEST_FUNCTION]}
    columns = {number: _words(port[number]) for number in list(port)[:_LONGEST_FUNCTION]}
    table = [
        [
            _Pair(row, column, _likeness(python[row], port[column], _overlap(row_words, column_words)))
            for column, column_words in columns.items()
        ]
        for row, row_words in rows.items()
    ]
    return list(_in_order(table))


def _in_order(table: list[list[_Pair]]) -> Iterator[_Pair]:
    """The pairs that keep the order of both sides and have the most likeness: a longest common subsequence."""
    height, width = len(table), len(table[0])
    # The most likeness that the statements from this row and column on can give.
    best = [[0.0] * (width + 1) for _ in range(height + 1)]
    for row in reversed(range(height)):
        for column in reversed(range(width)):
            likeness = table[row][column].likeness
            paired = best[row + 1][column + 1] + likeness if likeness >= _LEAST_LIKENESS else 0
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    row = column = 0
    while row < height and column < width:
        pair = table[row][column]
        if pair.likeness >= _LEAST_LIKENESS and best[row][column] == best[row + 1][column + 1] + pair.likeness:
            yield pair
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1


def _split_assignments(
    python: Mapping[int, Statement], port: Mapping[int, Statement], partners: Mapping[int, int]
) -> dict[int, int]:
    """`x, y = a, b` is mostly ported as two statements, side by side. Both get it for a partner."""
    found = {}
    for number, partner in partners.items():
        left = set(map(plain_name, python[partner].assigned)) - set(map(plain_name, port[number].assigned))
        for other in range(number - len(left), number + len(left) + 1):
            if (one := port.get(other)) and one.kind == python[partner].kind == "simple" and one.assigned:
                is_beside = (one.function, one.depth) == (port[number].function, port[number].depth)
                if is_beside and left.issuperset(map(plain_name, one.assigned)):
                    found[other] = partner
    return found


def _by_function(statements: Sequence[Statement]) -> dict[int, dict[int, Statement]]:
    functions: dict[int, dict[int, Statement]] = defaultdict(dict)
    for number, statement in enumerate(statements):
        if statement.entry != NO_FUNCTION:
            functions[statement.entry][number] = statement
    return functions
