"""Recognises one outcome or one value in two forms, and gives the setting under which they agree."""

import json
import re

from crosshost.check.failure import Mismatch
from crosshost.compare.instants import microseconds_of
from crosshost.findings import Convention
from crosshost.suite.interface import Interface
from crosshost.suite.model import Suite
from crosshost.values.canonical import parse, write
from crosshost.values.stored import Json, is_tag

# In place of a field's path: a result that is null.
NULL_RESULT = "null"

_FORMS = {
    "str": "string",
    "int": "number",
    "float": "number",
    "#decimal": "decimal.js",
    "#instant": "Date",
    "#date": "Temporal",
    "#datetime": "Temporal",
}
# What a result object calls the field that tells success, and the one that holds the value.
_SIGN = re.compile(r"(is_?)?(ok|success|successful|succeeded|valid)", re.IGNORECASE)
_VALUE_NAMES = ("value", "data", "result", "output")
_ERROR_NAMES = ("error", "err")
# To what a side may cut a point in time: the bound in seconds, and the unit in microseconds.
_PRECISIONS = {"0.001": 1000, "1": 10**6}


def errors_as_typos(suite: Suite, mismatch: Mismatch) -> Convention | None:
    """The port throws a TypeError where Python raises a class that `errors` doesn't list."""
    raised, thrown = mismatch.expected_error, mismatch.actual_error
    if raised and thrown and thrown.classes[0] == "TypeError" and suite.errors.keys().isdisjoint(raised.classes):
        return Convention("errors", "errors", ((raised.classes[0], '"TypeError"'),))
    return None


def failure_as_value(
    suite: Suite, interface: Interface, function: str, mismatch: Mismatch
) -> tuple[Convention, str] | None:
    """The port reports failure by null or by a result object. Also gives its frame as it would be under `fails`."""
    port_name = next((one.port_name for one in interface.operations if one.name == function), None)
    layout = (interface.binding or {}).get("calls", {}).get(port_name, {})
    if mismatch.actual_error or "fails" in layout or layout.get("gives") == "nothing":
        return None
    expected, actual = parse(mismatch.expected or "{}"), parse(mismatch.actual or "{}")
    answer = actual.pop("result", None)
    if answer is None:
        # A method that goes on and changes its object has not reported a failure.
        if not mismatch.expected_error or actual.get("state") != expected.get("state"):
            return None
        id, settings, outcome, field = "null", {"": '"null"'}, {"error": True}, NULL_RESULT
    elif found := _result_object(answer, expected):
        fields, outcome = found
        id, settings = "result-object", {role: json.dumps(name) for role, name in fields.items()}
        field = f"result.{next(iter(fields.values()))}"
    else:
        return None
    key = "fails"
    if suite.conventions.fails != "throw" or "fails" in suite.conventions.calls.get(function, {}):
        key = f"calls.{function}.fails"
    return Convention(id, key, tuple(settings.items()), (field,)), write(actual | outcome).decode()


def _result_object(answer: Json, expected: Json) -> tuple[dict[str, str], Json] | None:
    """The names of its fields by their role under `fails`, and the outcome that it stands for."""
    wanted = expected.get("result")
    if type(answer) is not dict or is_tag(answer):
        return None
    sign = next((name for name in answer if _SIGN.fullmatch(name) and type(answer[name]) is bool), None)
    error = next((name for name in _ERROR_NAMES if name in answer), None)
    if sign:
        roles, has_failed = {"ok": sign}, not answer[sign]
    elif answer and answer.keys() <= {*_ERROR_NAMES, *_VALUE_NAMES}:
        roles, has_failed = {"error": error} if error else {}, answer.get(error) is not None
    else:
        return None
    # Python's own result is an object of that kind.
    if type(wanted) is dict and not {*map(_letters, wanted)}.isdisjoint(map(_letters, roles.values() or answer)):
        return None
    if has_failed:
        return roles, {"error": True}
    others = [name for name in answer if name not in (sign, error)]
    for names in (
        [name for name in others if name in _VALUE_NAMES],
        [name for name in others if write(answer[name]) == write(wanted) and "result" in expected],
        [name for name in others if type(answer[name]) is type(wanted)],
        others,
    ):
        if len(names) == 1:
            return roles | {"value": names[0]}, {"result": answer[names[0]]}
    return (roles, {"result": None}) if wanted is None else None


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def precision_of_time(expected: Json, actual: Json) -> str | None:
    """If one point in time is the other cut or rounded to milliseconds or to seconds, that unit in seconds."""
    if both := microseconds_of(expected, actual):
        for seconds, unit in _PRECISIONS.items():
            if abs(both[0] - both[1]) < unit and any(count % unit == 0 for count in both):
                return seconds
    return None


def type_in_another_form(suite: Suite, interface: Interface, expected: Json, actual: Json) -> Convention | None:
    is_record = type(expected) is list and type(actual) is dict and len(actual) > 1
    if is_record and sorted(map(repr, expected)) == sorted(map(repr, actual.values())):
        return _form(suite, "NamedTuple", "object")
    forms, texts = zip(
        *(next(iter(one.items())) if is_tag(one) else (type(one).__name__, one) for one in (expected, actual)),
        strict=True,
    )
    if forms[0] == forms[1] or not _FORMS.keys() >= set(forms):
        return None
    ours, theirs = map(str, texts)
    if _without_zeros(ours) != _without_zeros(theirs):
        return None
    is_day = re.match(r"\d{4}-\d\d-\d\d", ours)
    kinds = ("date", "datetime")[len(min(ours, theirs, key=len)) > 10 :] if is_day else ("Decimal",)
    kind = next((name for name in kinds if name in interface.types), None)
    return _form(suite, kind, _FORMS[forms[1]]) if kind else None


def _form(suite: Suite, kind: str, form: str) -> Convention | None:
    return None if suite.conventions.types.get(kind) == form else Convention("types", "types", ((kind, f'"{form}"'),))


def _without_zeros(text: str) -> str:
    return re.sub(r"T00:00:00.000Z$|\.0*$|(\.\d*[1-9])0+$", r"\1", text)
