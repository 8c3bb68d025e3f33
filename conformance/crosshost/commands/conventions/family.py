"""The conventions of a pattern suite, from a sample of its modules.

An entry of `calls`, `rename` or `errors` applies to every module, so it is kept only if no module of the sample that it
concerns says otherwise. For example, `validate` gets `fails` if it returns a result object wherever it has a twin.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from crosshost.commands.conventions.search import ConventionSearch, Pairing
from crosshost.errors import InputError
from crosshost.hosts.session import Session
from crosshost.suite.conventions import Conventions
from crosshost.suite.likeness import words_of
from crosshost.suite.model import Suite
from crosshost.toolchain.declarations.reader import Declarations

# Enough to tell a habit from an accident, in a few seconds.
_SAMPLE_SIZE = 6

_T = TypeVar("_T")


def sample_of(members: Sequence[Suite]) -> list[Suite]:
    """Spread evenly, since neighbours in a package are alike."""
    size = min(len(members), _SAMPLE_SIZE)
    sample = [members[index * len(members) // size] for index in range(size)]
    # Only a name of several words tells `names`.
    return list(dict.fromkeys([*sample, *islice(filter(_exports_a_long_name, [*sample, *members]), 1)]))


def _exports_a_long_name(suite: Suite) -> bool:
    assert suite.port
    functions = (name for name, shape in Declarations(suite.port).exports.items() if shape.kind == "function")
    return any(len(words_of(name)) > 1 for name in functions)


def family_pairing(session: Session, sample: Sequence[Suite]) -> Pairing:
    pairings, errors = [], []
    for suite in sample:
        try:
            pairings.append(ConventionSearch(session, suite).run())
        except InputError as error:
            errors.append(error)
    if not pairings:
        raise errors[0]
    return merged(pairings)


def merged(pairings: Sequence[Pairing]) -> Pairing:
    telling = [one for one in pairings if len(one.evidence.naming.styles) == 1] or pairings
    names = _commonest(one.conventions.names for one in telling)
    first = next(one for one in telling if one.conventions.names == names)
    laying_out = [one for one in pairings if any(one.evidence.keywords.styles.values())] or pairings
    keywords = _commonest(one.conventions.keywords for one in laying_out)
    kinds = dict.fromkeys(kind for one in pairings for kind in one.conventions.types)
    types = {kind: _commonest(filter(None, (one.conventions.types.get(kind) for one in pairings))) for kind in kinds}
    twins = {name: twin for one in pairings for name, twin in one.evidence.twins.items()}
    conventions = replace(
        first.conventions,
        keywords=keywords,
        types=types,
        calls=_undisputed([(one.conventions.calls, one.evidence.twins) for one in pairings]),
        rename=_undisputed([(one.conventions.rename, one.evidence.twins) for one in pairings]),
    )
    conventions = _with_common_fails(conventions)
    evidence = replace(
        first.evidence,
        twins=twins,
        keywords=next(one.evidence.keywords for one in laying_out if one.conventions.keywords == keywords)._replace(
            exceptions={name: call for one in pairings for name, call in one.evidence.keywords.exceptions.items()}
        ),
        forms={kind: forms for one in pairings for kind, forms in one.evidence.forms.items()},
        places=[place for one in pairings for place in one.evidence.places],
    )
    # The commonest come first, so that advice is about a function that many modules have.
    counts = Counter(operation.name for one in pairings for operation in one.operations)
    operations = {operation.name: operation for one in pairings for operation in one.operations}
    signatures = {name: signature for one in pairings for name, signature in one.outline.signatures.items()}
    return replace(
        first,
        conventions=conventions,
        errors=_undisputed([(one.errors, ()) for one in pairings]),
        unpaired_errors=(),
        evidence=evidence,
        outline=replace(first.outline, signatures=signatures),
        operations=[operations[name] for name, _ in counts.most_common()],
        unused=[],
        slow=[call for one in pairings for call in one.slow],
    )


def _with_common_fails(conventions: Conventions) -> Conventions:
    """A result object that several functions share is the suite's, for the modules outside the sample too.

    It can hide nothing there: a result of any other form is compared as it is.
    """
    objects = [entry["fails"] for entry in conventions.calls.values() if isinstance(entry.get("fails"), dict)]
    if len(objects) < 2 or any(one != objects[0] for one in objects):
        return conventions
    calls = {
        name: {key: one for key, one in entry.items() if one != objects[0]} for name, entry in conventions.calls.items()
    }
    return replace(conventions, fails=objects[0], calls={name: entry for name, entry in calls.items() if entry})


def _commonest(values: Iterable[_T]) -> _T:
    return Counter(values).most_common(1)[0][0]


def _undisputed(tables: Sequence[tuple[Mapping[str, _T], Iterable[str]]]) -> dict[str, _T]:
    """Each table comes with the further keys that it could have had, and so disputes."""
    entries = {key: value for table, _ in tables for key, value in table.items()}
    disputed = {
        key for table, keys in tables for key in entries.keys() & {*table, *keys} if table.get(key) != entries[key]
    }
    return {key: value for key, value in entries.items() if key not in disputed}
