"""A difference of convention is one finding, with a line of config that ends it in all its functions and suites."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from crosshost.findings import Convention, Finding
from crosshost.suite.model import Suite
from crosshost.triage.buckets import Bucket, first_word
from crosshost.words import listed

_NAMED_FIELDS = 12
_WHAT_DIFFERS = {
    "names": "the port's names are in camelCase",
    "fields": "only one side has {fields}",
    "empty": "one side has null, [] or {{}}, where the other has another of these or nothing",
    "precision": "one side cuts points in time shorter",
    "errors": "the port throws a TypeError, as a typo does, where Python raises another class",
    "null": "the port returns null or undefined where Python raises",
    "result-object": "the port returns a result object where Python returns or raises",
    "types": "the port has the same value in another form",
    "state": "the port doesn't show {fields}",
}
# A forgotten guard or field looks like one of these.
_LIKE_A_SLIP = ("fields", "empty", "errors", "null")
# The calls may all have failed, or all have succeeded, and so have shown only one of a result object's two fields.
_USUAL_FIELDS = {"error": '"error"', "value": '"value"'}


def without_doubt(buckets: Sequence[Bucket], suite: Suite) -> tuple[list[Bucket], list[Bucket]]:
    """The buckets that hold a convention and need no explaining, and the others.

    What only one function shows, in a suite that stands alone, may be a slip with a patch.
    """
    functions: dict[str, set[str | None]] = {}
    for bucket in buckets:
        if bucket.first.convention:
            functions.setdefault(bucket.first.convention.id, set()).add(first_word(bucket.first))
    sure, others = list[Bucket](), list[Bucket]()
    for bucket in buckets:
        id = bucket.first.convention and bucket.first.convention.id
        is_sure = id and (id not in _LIKE_A_SLIP or suite.family or len(functions[id]) > 1)
        (sure if is_sure else others).append(bucket)
    return sure, others


def merged(conventions: Iterable[Convention]) -> Convention:
    """One whose line ends all of these, which are of one kind."""
    first, *others = conventions
    settings: dict[str, str] = {}
    for convention in (first, *others):
        for name, value in convention.settings:
            # The wider of two bounds holds for both.
            settings[name] = (
                max(value, settings.get(name, "")) if first.id == "precision" else settings.get(name, value)
            )
    fields = sorted({name for convention in (first, *others) for name in convention.fields})
    return replace(first, settings=tuple(settings.items()), fields=tuple(fields))


def kind_of(convention: Convention) -> tuple[str, ...]:
    """Equal for conventions that one line can end."""
    is_own_list = convention.key == "observe"
    return convention.id, convention.key, convention.suite, convention.settings[0][1] if is_own_list else ""


def with_convention(finding: Finding, convention: Convention) -> Finding:
    fields = convention.fields[:_NAMED_FIELDS] + (("more",) if len(convention.fields) > _NAMED_FIELDS else ())
    what = _WHAT_DIFFERS[convention.id].format(fields=listed(fields))
    advice = f'If the port is as it is meant to be, add this to the suite "{convention.suite}": {_line(convention)}'
    return replace(finding, convention=convention, message=f"This looks like a convention: {what}.", next_step=advice)


def _line(convention: Convention) -> str:
    settings: Mapping[str, str] = {pair[0]: pair[1] for pair in convention.settings}
    if convention.id == "result-object":
        known = _USUAL_FIELDS | dict(settings)
        settings = {role: known[role] for role in ("ok" if "ok" in known else "error", "value")}
    table = ", ".join(f"{name} = {value}" for name, value in settings.items())
    return f"{convention.key} = {settings.get('') or f'{{ {table} }}'}"
