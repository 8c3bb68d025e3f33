"""The JSON report, and reading one back for `merge`."""

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from crosshost.errors import InputError
from crosshost.files import JsonFile
from crosshost.findings import Report
from crosshost.report.status import WORDS, function_totals, module_totals, status_table
from crosshost.values.stored import Json

FORMAT = 1
# These come from their own commands, and are left out otherwise.
_OPTIONAL = ("explored", "mutants", "shard", "seed")


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


def _plain(value: Any) -> Json:
    if dataclasses.is_dataclass(value):
        members = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {
            _camel(name): _plain(failure) for name, failure in members if failure is not None or name not in _OPTIONAL
        }
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def to_json(report: Report) -> dict[str, Json]:
    fields: dict[str, Json] = {"format": FORMAT, "status": report.status, **_plain(report)}
    if not report.reference_ran:
        fields["referenceRan"] = False
    if not report.caveats:  # only a shard leaves any open
        del fields["caveats"]
    modules = status_table(report)
    for suite, module in zip(fields["suites"], modules, strict=True):
        suite["status"] = module.status
        for function, row in zip(suite["functions"], module.functions, strict=True):
            function |= {"status": row.status, "why": row.why, "findings": list(row.findings), "known": list(row.known)}
    totals = {"modules": module_totals(report, modules), "functions": function_totals(modules)}
    fields["totals"] = {name: {status: counts[status] for status in WORDS} for name, counts in totals.items()}
    return fields


def render_json(report: Report) -> str:
    return json.dumps(to_json(report), indent=1) + "\n"


def read_report(file: Path) -> Report:
    fields = JsonFile(file).value
    hint = "Give a file that --json wrote."
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"this is not a crosshost report of format {FORMAT}", file=file, hint=hint)
    try:
        report: Report = _typed(Report, fields)
    except (TypeError, AttributeError) as error:
        raise InputError(f"this report is damaged: {error}", file=file, hint=hint) from None
    if report.status != fields.get("status"):
        raise InputError("this report is damaged: its status doesn't follow from the rest", file=file, hint=hint)
    return report


def _typed(kind: Any, value: Json) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, UnionType):
        return None if value is None and NoneType in arguments else _typed(arguments[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(arguments[0], item) for item in value)
    if origin is Mapping:
        return {key: _typed(arguments[1], member) for key, member in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind).items()
        return kind(**{name: _typed(hint, value[_camel(name)]) for name, hint in hints if _camel(name) in value})
    if type(value) is kind or (kind is float and type(value) is int) or (origin is Literal and value in arguments):
        return value
    raise TypeError(f"{value!r:.40} is out of place")
