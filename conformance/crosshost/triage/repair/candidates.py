"""Which edits to try for a failure, and in what order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest

from crosshost.suite.statement import Statement, plain_name
from crosshost.toolchain.probes.statements import PortStatement
from crosshost.toolchain.probes.syntax import enclosing_function
from crosshost.triage.locate.kinship import words_of
from crosshost.triage.locate.poll import Poll
from crosshost.triage.locate.suspects import Inquiry, Line, Tracer
from crosshost.triage.repair.edit import Edit
from crosshost.triage.repair.gaps import Gap, gaps_within
from crosshost.triage.repair.mutators.candidates import Editor, settings
from crosshost.triage.repair.mutators.insertions import forgotten_calls, insertions
from crosshost.triage.repair.mutators.typos import mistyped_numbers, off_by_one

_SUSPECTS, _NEARBY, _BESIDE = 5, 12, 2
# Each of these edits needs a bundle of its own.
_GIVEN_VALUES, _MISTYPED_NUMBERS, _CONSTANTS_OFF_BY_ONE = 5, 3, 4
_OMISSIONS = 20
_LINES, _GAPS = 4, 6
_MADE_FOR_A_GAP, _TRIED_AT_A_GAP = 2000, 200


def first_edits(tracer: Tracer, inquiry: Inquiry, frame: str) -> Iterator[Edit]:
    """At the lines that the traces point to. `frame` is the reference's at the failing step."""
    return _distinct(edit for edit in _edits(tracer, inquiry, frame) if _fits_the_trace(edit, inquiry))


def second_edits(tracer: Tracer, poll: Poll, lines: Sequence[Line]) -> Iterator[Edit]:
    """At the lines that won the vote."""
    return _distinct(_second_edits(tracer, poll, lines))


def _entries(tracer: Tracer, lines: Iterable[Line]) -> list[PortStatement]:
    numbers = dict.fromkeys(tracer.statement_at(*line) for line in lines)
    return [tracer.statements[number] for number in numbers if number is not None]


def _second_edits(tracer: Tracer, poll: Poll, lines: Sequence[Line]) -> Iterator[Edit]:
    """For a second search, at the lines that won the vote."""
    for imitation in (one for one in poll.imitations if one.edit.frame):
        for entry in _entries(tracer, sorted(lines[:_LINES], key=partial(poll.nearness, imitation), reverse=True)):
            yield from Editor(entry, None).framed(imitation.edit.frame)
    entries, partners = _entries(tracer, lines[:_LINES]), [one.edit.statement for one in poll.imitations]
    for editor in (Editor(entry, next(iter(partners), None)) for entry in entries):
        yield from chain(editor.other_tokens(), editor.slips())
    wanted = words_of(" ".join(statement.code for statement in partners))
    whole = [one.edit.statement for one in poll.imitations if one.edit.is_whole and one.fit == 1]
    model = whole[0] if len(whole) == 1 else None
    gaps = list(_gaps_around(entries))
    # A forgotten statement mostly belongs at the end of a block.
    ends = (gap for gap in gaps if gap.is_last)
    for gap in islice(dict.fromkeys((*(gap for gap, _ in poll.gaps[:2]), *ends)), _GAPS):
        edits = islice(insertions(gap, poll.seen[gap.script]), _MADE_FOR_A_GAP)
        ranked = sorted(edits, key=lambda edit: -len(wanted & words_of(edit.changes[0].text)))
        yield from (replace(edit, model=model) for edit in ranked[:_TRIED_AT_A_GAP])
    yield from (edit for gap in reversed(gaps) for edit in forgotten_calls(gap))


def _gaps_around(entries: Sequence[PortStatement]) -> Iterator[Gap]:
    """In the functions of these statements."""
    functions = {function: entry.script for entry in entries if (function := enclosing_function(entry.node))}
    for function, script in functions.items():
        yield from gaps_within(script, function)


def _edits(tracer: Tracer, inquiry: Inquiry, frame: str) -> Iterator[Edit]:
    suspects = list(dict.fromkeys(suspect.number for suspect in inquiry.suspects))[:_SUSPECTS]
    others = _called_first(tracer, suspects, [number for number in inquiry.ran if number not in suspects])
    editors = {
        number: Editor(
            tracer.statements[number],
            tracer.partner(number),
            [statement for statement, place in inquiry.unported if abs(number - place) <= _BESIDE],
            inquiry.ran_in_python,
        )
        for number in (*suspects, *others)
    }
    given = {reader: list(tracer.givers(reader)) for reader in editors}
    givers = list(chain.from_iterable(given.values()))
    yield from _given_values(tracer, (giver for giver in givers if giver[0] in suspects))
    for number in suspects:
        yield from editors[number].known_mistakes()
        yield from editors[number].other_tokens()
    yield from _given_values(tracer, givers)
    yield from settings(dict.fromkeys(tracer.statements[number].script for number in editors), frame)
    tables = [tracer.statements[number] for number in dict.fromkeys(number for number, _ in givers)]
    yield from islice(_distinct(mistyped_numbers(tables, tracer.reference)), _MISTYPED_NUMBERS)
    # A small mistake is better mended where it was made than made up for at a later line.
    for number in others[:_NEARBY]:
        yield from editors[number].known_mistakes()
        yield from editors[number].other_tokens()
    near = (number for reader in (*suspects, *others[:_NEARBY]) for number, _ in given[reader])
    yield from islice(_distinct(off_by_one(tracer.statements[number] for number in near)), _CONSTANTS_OFF_BY_ONE)
    for number in suspects:
        yield from editors[number].slips()
        for statement, _ in inquiry.unported[:_SUSPECTS]:
            yield from editors[number].replaced_by(statement)
    for number in (*suspects, *others[:_NEARBY]):
        yield from islice(editors[number].missing_operations(), _OMISSIONS)
    for number in others[_NEARBY:]:
        yield from editors[number].known_mistakes()
    for number in suspects:
        yield from editors[number].repeated_mistakes()
    for statement, place in inquiry.unported:
        yield from Editor(tracer.statements[place], None).with_missing(statement)
        for number in (number for number in others if abs(number - place) <= _BESIDE and not tracer.partner(number)):
            yield from editors[number].replaced_by(statement)
    yield from (edit for number in others for edit in editors[number].other_tokens())
    guesses = (
        chain(islice(editor.missing_conditions(), _OMISSIONS), editor.slips(), editor.missing_terms())
        for editor in editors.values()
    )
    yield from filter(None, chain.from_iterable(zip_longest(*guesses)))


def _called_first(tracer: Tracer, suspects: Sequence[int], others: Sequence[int]) -> list[int]:
    """A mistake in a helper can often be made up for in its argument, so the helper is looked at first."""
    statements = [tracer.statements[number].statement for number in suspects]
    called = {plain_name(name) for one in statements for name in re.findall(r"[\w$]+(?=\()", one.code)}
    called -= {one.function for one in statements}
    return sorted(others, key=lambda number: tracer.statements[number].statement.function not in called)


def _given_values(tracer: Tracer, givers: Iterable[tuple[int, Statement | None]]) -> Iterator[Edit]:
    """Of defaults, tables and constants. No trace shows these being set."""
    editors = (Editor(tracer.statements[number], partner) for number, partner in givers)
    edits = (edit for editor in editors for edit in chain(editor.mistyped_constants(), editor.other_patterns()))
    return islice(_distinct(edits), _GIVEN_VALUES)


def _distinct(edits: Iterable[Edit]) -> Iterator[Edit]:
    seen = set[object]()
    for edit in edits:
        if (key := (edit.script.file, edit.changes)) not in seen:
            seen.add(key)
            yield edit


def _fits_the_trace(edit: Edit, inquiry: Inquiry) -> bool:
    """A remedy for another kind of value may help by accident, and would name a cause that isn't there."""
    if not edit.remedy or not edit.remedy.kinds:
        return True
    operands = (
        part for start, end, _ in edit.changes for part in re.split(" [=!]== ", edit.script.data[start:end].decode())
    )
    return any(not _kinds_of(operand, inquiry).isdisjoint(edit.remedy.kinds) for operand in operands)


def _kinds_of(code: str, inquiry: Inquiry) -> set[str]:
    return inquiry.kinds.get(code) or {"number" if code.isdecimal() else "list" if code.startswith("[") else "?"}
