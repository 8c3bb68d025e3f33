"""Pairing the statements of the port with those of the reference, so that their values can be compared.

Functions are paired by name, or else by content. Within two functions, the statements are paired in order so that
their likeness adds up to the most. Partners are always of one kind, and a statement of the port has at most one.

For example, `let rowSum = 0;` is paired with `row_sum = 0`, and a `const n = a.length;` before it with nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from crosshost.suite.statement import Statement, plain_name
from crosshost.suite.tokens import is_a_word, tokens_of

# These say nothing of which statement it is.
_COMMON = {
    *("if", "else", "for", "while", "in", "of", "range", "return", "throw", "await"),
    *("null", "true", "false", "floor", "int", "length"),
}
# Statements that are less alike than this are never paired.
_LEAST_LIKENESS = 0.3
# Functions with different names must score this much to be paired. Namesakes always do.
_LEAST_FUNCTION_SCORE = 0.6
# The work grows with the square of a function's statements, so later ones are left out.
_LONGEST_FUNCTION = 400

# The number of a function's entry, and its name.
_Function = tuple[int, str]


class _Pair(NamedTuple):
    python: int
    port: int
    likeness: float


def pair_statements(python: Mapping[int, Statement], port: Mapping[int, Statement]) -> dict[int, int]:
    """For each statement of the port that has a partner, that partner."""
    python_functions, port_functions = _by_function(python), _by_function(port)
    python_names = {name for _, name in python_functions}
    options = []
    for function, statements in python_functions.items():
        namesakes = [other for other in port_functions if other[1] == function[1]]
        for other in namesakes or _perhaps_renamed(list(port_functions), python_names):
            pairs = _aligned(statements, port_functions[other])
            score = sum(pair.likeness for pair in pairs) / max(len(statements), len(port_functions[other]))
            score += 1 if namesakes else SequenceMatcher(None, function[1], other[1]).ratio() / 4
            options.append((score, function, other, pairs))
    partners: dict[int, int] = {}
    paired_in_python, paired_in_port = set[_Function](), set[_Function]()
    for score, function, other, pairs in sorted(options, key=lambda option: -option[0]):
        if score >= _LEAST_FUNCTION_SCORE and function not in paired_in_python and other not in paired_in_port:
            paired_in_python.add(function)
            paired_in_port.add(other)
            partners |= {pair.port: pair.python for pair in pairs}
    return _split_assignments(python, port, partners) | partners


def _perhaps_renamed(port_functions: list[_Function], python_names: set[str]) -> list[_Function]:
    return [function for function in port_functions if function[1] not in python_names]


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


def _by_function(statements: Mapping[int, Statement]) -> dict[_Function, dict[int, Statement]]:
    """Two classes may each have a method of one name, so a function goes by its entry too."""
    functions: dict[_Function, dict[int, Statement]] = defaultdict(dict)
    latest: dict[str, int] = {}
    for number, statement in statements.items():
        if statement.kind == "entry" and not statement.depth:
            latest[statement.function] = number
        if statement.function in latest:
            functions[latest[statement.function], statement.function][number] = statement
    return functions
