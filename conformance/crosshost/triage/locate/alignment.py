"""Pairing the two sides' statements: functions by their names, and the statements of each by how alike they read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from crosshost.suite.statement import Statement, plain_name

_WORD = re.compile(r"[^\W\d]\w*|\d+(?:\.\d+)?")
# These say nothing of which statement it is.
_COMMON = frozenset(
    [
        "self",
        "this",
        "let",
        "var",
        "const",
        "new",
        "if",
        "elif",
        "else",
        "for",
        "while",
        "in",
        "of",
        "range",
        "return",
        "raise",
        "throw",
        "and",
        "or",
        "not",
        "is",
        "def",
        "function",
        "math",
        "len",
        "length",
        "size",
        "none",
        "null",
        "true",
        "false",
        "await",
    ]
)
_SYNONYMS = {"append": "push", "popleft": "shift", "add": "push", "sorted": "sort", "floor": "", "int": ""}
_LEAST_LIKENESS, _SURE_LIKENESS = 0.3, 1.05
_LONGEST_FUNCTION = 400


def _words(statement: Statement) -> Counter[str]:
    words = (word.replace("_", "").lower() for word in _WORD.findall(statement.code))
    return Counter({_SYNONYMS.get(word, word) for word in words if word not in _COMMON} - {""})


def is_a_copy(port: Statement, python: Statement) -> bool:
    """Whether it has no name or number that the other lacks."""
    return _words(port) <= _words(python)


def _likeness(left: Statement, right: Statement, words: tuple[Counter[str], Counter[str]]) -> float:
    if left.kind != right.kind:
        return 0
    shared, (fewer, more) = (words[0] & words[1]).total(), sorted(one.total() for one in words)
    overlap = (shared / fewer + shared / more) / 2 if fewer else float(not more)
    if left.kind != "simple":
        # There are few of each of these kinds, so their order and depth say much.
        return 0.25 + 0.6 * overlap + 0.25 * (left.depth == right.depth)
    targets = [
        {name.replace("_", "").replace("#", "").lower().rpartition(".")[2] for name in one.assigned}
        for one in (left, right)
    ]
    same_target = 0.35 if targets[0] & targets[1] else -0.25 if all(targets) else 0
    return 0.7 * overlap + same_target + (0.1 if left.depth == right.depth else -0.15)


def _aligned(python: Mapping[int, Statement], port: Mapping[int, Statement]) -> Iterator[tuple[int, int, float]]:
    """The pairs, in order, whose likeness adds up to the most."""
    left, right = list(python.items())[:_LONGEST_FUNCTION], list(port.items())[:_LONGEST_FUNCTION]
    words = [[_words(statement) for _, statement in side] for side in (left, right)]
    best = [[0.0] * (len(right) + 1) for _ in range(len(left) + 1)]
    likeness = {}
    for row in reversed(range(len(left))):
        for column in reversed(range(len(right))):
            score = likeness[row, column] = _likeness(left[row][1], right[column][1], (words[0][row], words[1][column]))
            paired = best[row + 1][column + 1] + score if score >= _LEAST_LIKENESS else 0
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    row = column = 0
    paired_rows, paired_columns = set[int](), set[int]()
    while row < len(left) and column < len(right):
        score = likeness[row, column]
        if score >= _LEAST_LIKENESS and best[row][column] == best[row + 1][column + 1] + score:
            yield left[row][0], right[column][0], score
            paired_rows.add(row)
            paired_columns.add(column)
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    # A port may make its checks in another order.
    for (row, column), score in sorted(likeness.items()):
        if score >= _SURE_LIKENESS and row not in paired_rows and column not in paired_columns:
            paired_rows.add(row)
            paired_columns.add(column)
            yield left[row][0], right[column][0], score


def pair_statements(python: Mapping[int, Statement], port: Mapping[int, Statement]) -> dict[int, int]:
    """For each statement of the port that has a partner, that partner."""
    left, right = _by_function(python), _by_function(port)
    options = []
    for ours, our_statements in left.items():
        namesakes = [theirs for theirs in right if theirs[1] == ours[1]]
        for theirs in namesakes or [theirs for theirs in right if all(theirs[1] != other[1] for other in left)]:
            pairs = list(_aligned(our_statements, right[theirs]))
            score = sum(score for _, _, score in pairs) / max(len(our_statements), len(right[theirs]))
            score += 1 if namesakes else SequenceMatcher(None, ours[1], theirs[1]).ratio() / 4
            options.append((score, ours, theirs, pairs))
    partners: dict[int, int] = {}
    taken: set[object] = set()
    for score, ours, theirs, pairs in sorted(options, key=lambda option: -option[0]):
        if score >= 2 * _LEAST_LIKENESS and taken.isdisjoint((("python", ours), ("port", theirs))):
            taken.update((("python", ours), ("port", theirs)))
            partners |= {number: partner for partner, number, _ in pairs}
    return dict(_split_assignments(python, port, partners)) | partners


def _split_assignments(
    python: Mapping[int, Statement], port: Mapping[int, Statement], partners: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    """`x, y = a, b` is mostly ported as two statements, side by side. Both get it for a partner."""
    for number, partner in partners.items():
        left = set(map(plain_name, python[partner].assigned)) - set(map(plain_name, port[number].assigned))
        for other in range(number - len(left), number + len(left) + 1):
            if (one := port.get(other)) and one.kind == python[partner].kind == "simple" and one.assigned:
                is_beside = (one.function, one.depth) == (port[number].function, port[number].depth)
                if is_beside and left.issuperset(map(plain_name, one.assigned)):
                    yield other, partner


def _by_function(statements: Mapping[int, Statement]) -> dict[tuple[int, str], dict[int, Statement]]:
    """Two classes may each have a method of one name, so a function goes by its entry too."""
    functions: dict[tuple[int, str], dict[int, Statement]] = defaultdict(dict)
    latest: dict[str, int] = {}
    for number, statement in statements.items():
        if statement.kind == "entry" and not statement.depth:
            latest[statement.function] = number
        if statement.function in latest:
            functions[latest[statement.function], statement.function][number] = statement
    return functions
