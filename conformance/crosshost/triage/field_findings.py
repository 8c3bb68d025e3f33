"""The findings of a schema suite: one for each field and kind of break, in a plain sentence.

Nothing has to run, since each side says which field it refuses. The invariant is that every difference in a failure
is in some finding, so a failure may be in several. pydantic's conversions are one finding, whatever their fields.

For example, the port refuses `coupon: null`, `parcels: "5"` and `gift: "true"`, which Python accepts. That gives one
finding for the null, and one for the two conversions.
"""

import json
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from crosshost.check.failure import Failure
from crosshost.check.field_differences import LAX_COERCION, FieldDifference, parsed_field, refused_fields
from crosshost.check.judge import Judge
from crosshost.findings import Finding
from crosshost.suite.conventions import camel_case
from crosshost.suite.field_rules import ABSENT, Rules, schema_in
from crosshost.triage.buckets import Bucket
from crosshost.triage.fault import Fault, Strength, faults_by_look
from crosshost.triage.field_lines import field_blame
from crosshost.values.paths import format_path
from crosshost.values.stored import Json
from crosshost.words import counted, listed, shortened

_NAMES = "names"
_LONGEST_VALUE = 40
_LONGEST_INPUT = 300
_FURTHER_VALUES = 3
_NAMED_CONVERSIONS = 4
# A refusal in this share of all cases is one of ordinary input, since about half of them are valid.
_HIDING_SHARE = 0.15
_ENOUGH_CASES = 100
_VERDICTS = {
    "reference": "accepted by Python and refused by the port",
    "port": "accepted by the port and refused by Python",
}
_END_COERCION = (
    "To end it, give the model ConfigDict(strict=True), or let the port convert too. If it is meant, add this to the "
    f'suite: known = [{{ cause = "{LAX_COERCION}", reason = "only the server converts" }}]'
)
_END_NAMES = 'If the port is as it is meant to be, add this to the suite: names = "camelCase"'
_MAY_HIDE = "The port refuses ordinary inputs for this reason, so more may show once it is mended."
_PYDANTICS_OWN_LINES = re.compile(r"\n\s*For further information visit .*|\nat .*[/\\]pydantic[/\\].*")
# From where pydantic repeats the input, and whatever else in a message may be a value.
_VALUES_IN_A_MESSAGE = re.compile(r""" \[type=.*|\d+|'[^']*'|"[^"]*\"""", re.DOTALL)


@dataclass(frozen=True)
class FieldLook:
    """An explanation with one difference for each of its failures."""

    key: Hashable
    differences: Sequence[FieldDifference]
    strength = Strength.LOOK

    def covers(self, failures: Sequence[Failure]) -> list[bool]:
        return [False for _ in failures]


def field_faults(judge: Judge, buckets: Iterable[Bucket]) -> list[Fault]:
    """A failure that names no field, such as a crash, goes by its look."""
    rules = Rules(schema_in(judge.interface.binding))
    groups: dict[Hashable, list[tuple[Failure, FieldDifference]]] = {}
    others: list[Bucket] = []
    for bucket in buckets:
        found = [_differences(rules, failure) for failure in bucket.failures]
        if any(entry.cause == LAX_COERCION for entry in judge.suite.known):
            found = [[one for one in some if one.oddity != "lax"] or some for some in found]
        others += filter(None, bucket.split([not differences for differences in found])[:1])
        for failure, differences in zip(bucket.failures, found, strict=True):
            for one in differences:
                share = failure.share((one.parsed,)) if one.parsed else failure
                groups.setdefault(_key(share, one, differences), []).append((share, one))
    faults, written = [], {case.name for case in judge.suite.inputs.written}
    for key, pairs in _without_mere_astral(groups).items():
        pairs.sort(key=lambda pair: (pair[0].case.name not in written, _length(pair[1])))
        failures, look = [failure for failure, _ in pairs], FieldLook(key, [one for _, one in pairs])
        fault = Fault(failures, len({id(failure.case) for failure in failures}), explanation=look)
        faults.append(fault if _is_convention(fault) else replace(fault, blame=field_blame(judge, look.differences[0])))
    return [*faults_by_look(others), *sorted(faults, key=_is_convention)]


def _length(one: FieldDifference) -> int:
    """Numbers keep the order of their cases, in which a bound comes first."""
    return len(str(one.value)) if type(one.value) in (str, list, dict) and one.oddity != "lax" else 0


def _differences(rules: Rules, failure: Failure) -> list[FieldDifference]:
    mismatch = failure.mismatch
    if failure.kind != "divergence" or not failure.step or (mismatch.expected_error and mismatch.actual_error):
        return []
    command = failure.case.commands[failure.step - 1]
    if mismatch.expected_error or mismatch.actual_error:
        return refused_fields(rules, command, mismatch.expected_details or mismatch.actual_details)
    excused = failure.excuse.entries if failure.excuse and not failure.known else {}
    return [parsed_field(rules, command, one) for one in mismatch.differences if not excused.get(one)]


def _key(failure: Failure, one: FieldDifference, all_of_it: Sequence[FieldDifference]) -> Hashable:
    scope = failure.hosts, failure.known
    if one.oddity == "lax":
        return scope, LAX_COERCION
    if one.parsed and any(_is_renamed(one, other) or _is_renamed(other, one) for other in all_of_it):
        return scope, _NAMES
    if one.parsed:
        return scope, one.field, one.accepting, one.oddity if one.oddity in ("missing", "unknown") else "none"
    # The validators of a whole object share one kind of issue, and only their messages tell them apart.
    error = failure.mismatch.expected_error or failure.mismatch.actual_error
    is_of_an_object = error and type(one.value) is dict and len(all_of_it) == 1
    wording = _VALUES_IN_A_MESSAGE.sub("", error.message) if error and is_of_an_object else ""
    broken = (one.rule, wording) if one.oddity in ("none", "astral") else ()
    return scope, one.field, one.accepting, broken, one.oddity


def _is_renamed(ours: FieldDifference, theirs: FieldDifference) -> bool:
    """Whether the port's value has a key in camelCase in place of Python's."""
    if not (ours.parsed and theirs.parsed and ours.steps) or ours.parsed.actual or theirs.parsed.expected:
        return False
    is_twin = theirs.steps == (*ours.steps[:-1], camel_case(str(ours.steps[-1])))
    return is_twin and ours.parsed.expected == theirs.parsed.actual


def _without_mere_astral(
    groups: dict[Hashable, list[tuple[Failure, FieldDifference]]],
) -> dict[Hashable, list[tuple[Failure, FieldDifference]]]:
    """Where plain text breaks the same rule, the characters of a text are not the reason."""
    for key in [key for key in groups if isinstance(key, tuple) and key[-1] == "astral"]:
        if (plain := (*key[:-1], "none")) in groups:
            groups[plain] += groups.pop(key)
    return groups


def _convention(look: FieldLook) -> str:
    assert isinstance(look.key, tuple)
    return str(look.key[-1]) if look.key[-1] in (LAX_COERCION, _NAMES) else ""


def _is_convention(fault: Fault) -> bool:
    return isinstance(fault.explanation, FieldLook) and bool(_convention(fault.explanation))


def with_field_sentence(judge: Judge, fault: Fault, finding: Finding) -> Finding:
    if not isinstance(look := fault.explanation, FieldLook):
        return finding
    first, advice = look.differences[0], ""
    if _convention(look) == LAX_COERCION:
        sentence, advice = _of_conversions(look.differences), _END_COERCION
    elif _convention(look) == _NAMES:
        sentence, advice = "The port gives the parsed value's keys in camelCase.", _END_NAMES
    elif first.parsed:
        ours, theirs = (shortened(text or "nothing", 80) for text in (first.parsed.expected, first.parsed.actual))
        sentence = f"{_subject(first)} is accepted by both, but Python gives {ours} there and the port {theirs}."
    else:
        sentence = f"{_subject(first)} is {_VERDICTS[first.accepting]}.{_further(look.differences)}"
        is_usual = first.accepting == "reference" and fault.count > _HIDING_SHARE * judge.tally.cases
        advice = _MAY_HIDE if is_usual and judge.tally.cases >= _ENOUGH_CASES else ""
    # Which hosts differ is worth telling only where some agree.
    message = f"{sentence}\n{finding.message}" if fault.first.others.agreeing else sentence
    if first.parsed:
        return replace(finding, message=message, next_step=advice)
    # The sentence says more than the two frames, of which one is empty.
    path = format_path(("result", *first.steps))
    error = finding.expected_error and _PYDANTICS_OWN_LINES.sub("", finding.expected_error)
    return replace(
        finding, message=message, next_step=advice, differences=(), paths=("error", path), expected_error=error
    )


def _subject(one: FieldDifference) -> str:
    path = format_path(one.steps)
    if one.checked and one.accepting == "port" and one.oddity == "none":
        members = (
            f"`{key}: {_text(one.value[key], _LONGEST_VALUE)}`" if key in one.value else f"no `{key}`"
            for key in one.checked
        )
        return f"{f'`{path}`' if path else 'An input'} with {listed(members)}"
    if not one.steps:
        return f"The input `{_text(one.value, _LONGEST_INPUT)}`"
    if one.value is ABSENT:
        return f"An input without `{path}`"
    if one.oddity == "unknown":
        return f"The unknown key `{path}`"
    return f"`{path}: {_text(one.value, _LONGEST_INPUT if type(one.value) is dict else _LONGEST_VALUE)}`{_size(one)}"


def _text(value: Json, length: int) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), length)


def _size(one: FieldDifference) -> str:
    """Where the reader would have to count."""
    if one.oddity == "astral":
        units = len(one.value.encode("utf-16-le", "replace")) // 2
        return f" ({counted(len(one.value), 'character')}, or {units:,} UTF-16 units)"
    if type(one.value) is list and len(one.value) > 1:
        return f" ({counted(len(one.value), 'item')})"
    is_long = type(one.value) is str and len(one.value) > 9 and not one.rule[1]
    return f" ({counted(len(one.value), 'character')})" if is_long else ""


def _further(differences: Sequence[FieldDifference]) -> str:
    if differences[0].oddity not in ("none", "type") or differences[0].model:
        return ""
    texts = dict.fromkeys(json.dumps(one.value, ensure_ascii=False) for one in differences)
    others = [f"`{text}`" for text in list(texts)[1:] if len(text) <= _LONGEST_VALUE][:_FURTHER_VALUES]
    return f" So {'are' if others[1:] else 'is'} {listed(others)}." if others else ""


def _of_conversions(differences: Sequence[FieldDifference]) -> str:
    by_field = {one.field: one for one in reversed(differences)}
    examples = listed(_subject(one) for one in list(reversed(by_field.values()))[:_NAMED_CONVERSIONS])
    fields = counted(len(by_field), "field")
    return f"In {fields}, pydantic converts a value of another type, which the port refuses: {examples}."
