"""A port that spells things otherwise than the config says gets the line of config that mends it."""

import re
from collections.abc import Iterator

from crosshost.check.failure import Failure, is_typo
from crosshost.check.judge import Judge
from crosshost.check.unrun import twinless_functions
from crosshost.findings import Gap
from crosshost.suite.conventions import camel_case
from crosshost.suite.likeness import likely_twin
from crosshost.suite.model import REFERENCE
from crosshost.values.canonical import parse
from crosshost.words import listed

_CAMEL_CASE = 'names = "camelCase"'
_LACKING_MEMBER = (
    "the port has no twin of {}, for an object that a case names. "
    'Port it, or add skip = ["Class.method"] and run crosshost record --regenerate.'
)
_FORMS = {
    "str": "string",
    "int": "number",
    "float": "number",
    "#decimal": "decimal.js",
    "#instant": "Date",
    "#date": "Temporal",
    "#datetime": "Temporal",
}


def _public_members(judge: Judge) -> list[str]:
    return [name for name in judge.session.port_members(judge.suite) or () if name[0] != "_" and name != "default"]


def twinless_gaps(judge: Judge) -> Iterator[Gap]:
    suite, operations = judge.suite, judge.interface.operations
    for host, names in twinless_functions(judge).items():
        if host == REFERENCE:
            which = listed(f"{name}()" for name in sorted(names))
            yield Gap(suite.name, None, f"the reference did not run {which}, for want of a twin. Run: crosshost record")
            continue
        members = _public_members(judge)
        if others := sorted(names - {one.name for one in operations}):
            yield Gap(suite.name, host, _LACKING_MEMBER.format(listed(f"{name}()" for name in others)))
        everything = judge.session.port_members(suite)
        unused = [name for name in members if all(name != operation.twin_in(members) for operation in operations)]
        lacking = [one for one in operations if one.name in names or (everything and not one.twin_in(everything))]
        if not lacking:
            continue
        twins = {one.name: twin for one in lacking if (twin := likely_twin(one.name, unused))}
        if any(camel_case(name) == twin for name, twin in twins.items()):
            advice = f"Add {_CAMEL_CASE} to the suite"
        elif twins:
            pairs = ", ".join(f"{name} = {_quoted(twin)}" for name, twin in twins.items())
            advice = f"Add rename = {{ {pairs} }} to the suite"
        else:
            advice = "Port it, or pair it through `rename`"
        skip = ", ".join(_quoted(one.name) for one in lacking)
        which = listed(f"{one.name}()" for one in lacking)
        yield Gap(suite.name, host, f"the port has no twin of {which}. {advice}. To leave it out, add skip = [{skip}].")


def _quoted(name: str) -> str:
    return f'"{name}"'


def mismatch_advice(judge: Judge, failure: Failure) -> str:
    """Empty unless the failure looks like one of convention."""
    if failure.kind != "divergence" or not judge.interface.operations:
        return ""
    line = _by_names(judge, failure) or _by_types(judge, failure) or _by_absence(judge, failure)
    if line:
        return f"If the port is as it is meant to be, add this to the suite: {line}"
    error, raised = failure.mismatch.actual_error, failure.mismatch.expected_error
    if error and raised and error.classes[0] == "TypeError" and not judge.suite.errors.keys() & set(raised.classes):
        line = f'errors = {{ {raised.classes[0]} = "TypeError" }}'
        return f"A TypeError is what a typo throws. If the port means to throw it, add this to the suite: {line}"
    if error and is_typo(error) and not failure.mismatch.expected_error and _is_given_objects(judge, failure):
        return (
            "If the port takes its arguments in another form, set `names`, `keywords` or `types`. "
            "crosshost init works them out, for a suite of a new name."
        )
    return ""


def _is_given_objects(judge: Judge, failure: Failure) -> bool:
    command = failure.case.commands[failure.step - 1] if failure.step else {"kwargs": failure.case.spec}
    return bool(judge.interface.types or (type(command) is dict and command.get("kwargs")))


def _by_names(judge: Judge, failure: Failure) -> str | None:
    differences, conventions = failure.mismatch.differences, judge.suite.conventions
    extra = {one.steps[-1] for one in differences if one.expected is None}
    lacking = [one.steps for one in differences if one.actual in (None, "null") and isinstance(one.steps[-1], str)]
    if any(len(steps) == 2 and steps[0] == "state" for steps in lacking) and judge.interface.has_object:
        extra.update(_public_members(judge))
    renamed = any(camel_case(str(steps[-1])) in extra and steps[-1] not in extra for steps in lacking)
    return _CAMEL_CASE if renamed and conventions.names == "same" else None


def _by_types(judge: Judge, failure: Failure) -> str | None:
    """The same value, in another form."""
    for difference in failure.mismatch.differences:
        expected, actual = (parse(text or "null") for text in (difference.expected, difference.actual))
        if (
            type(expected) is list
            and type(actual) is dict
            and len(actual) > 1
            and sorted(map(repr, expected)) == sorted(map(repr, actual.values()))
        ):
            return 'types = { NamedTuple = "object" }'
        texts = [str(next(iter(one.values()), "") if type(one) is dict else one) for one in (expected, actual)]
        forms = [next(iter(one), "") if type(one) is dict else type(one).__name__ for one in (expected, actual)]
        if forms[0] == forms[1] or _without_zeros(texts[0]) != _without_zeros(texts[1]):
            continue
        is_day = re.match(r"\d{4}-\d\d-\d\d", texts[0])
        kinds = ("date", "datetime")[len(min(texts, key=len)) > 10 :] if is_day else ("Decimal",)
        kind = next((name for name in kinds if name in judge.interface.types), None)
        form = _FORMS.get(forms[1])
        if kind and form and judge.suite.conventions.types.get(kind) != form:
            return f'types = {{ {kind} = "{form}" }}'
    return None


def _by_absence(judge: Judge, failure: Failure) -> str | None:
    """State that the port keeps to itself, or a field that it leaves out where Python has None."""
    differences, binding = failure.mismatch.differences, judge.interface.binding or {}
    if all(one.expected == "null" and one.actual is None for one in differences) and differences and binding:
        return 'types = { None = "undefined" }'
    absent = {one.steps[1] for one in differences if len(one.steps) == 2 and one.actual == "null"}
    if absent.isdisjoint(binding.get("observe", ())) or judge.suite.members.observe is not None:
        return None
    members = _public_members(judge)
    if not members or absent <= set(members):
        return None
    shown = [name for name, port_name in binding["attributes"].items() if port_name in members]
    return f"observe = [{', '.join(map(_quoted, shown))}]"


def _without_zeros(text: str) -> str:
    return re.sub(r"T00:00:00.000Z$|\.0*$|(\.\d*[1-9])0+$", r"\1", text)
