"""JavaScript's `Date`: its text, its time zone and its numbering."""

import re
from collections.abc import Iterator
from datetime import date

from crosshost.causes.model import Pitfall, Rewrite, Way
from crosshost.causes.shapes import Call, Member, Node, Other, Shape, text_of

_LOCAL = re.compile(r"(get|set)(FullYear|Month|Date|Day|Hours|Minutes)")


def _from_sunday(day: date) -> int:
    return day.isoweekday() % 7


def _date_text(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(moment, "toISOString" | "toJSON", []):
            yield from (f'$isoFormat({moment}, "{offset}")' for offset in ("+00:00", "", "Z"))


def _date_parsing(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("new", "Date", [text]):
            yield f"$parseDay({text})"


def _local_time(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Other("property_identifier", name) if found := _LOCAL.fullmatch(name):
            yield f"{found[1]}UTC{found[2]}"
        case Call("new", "Date", [text]):
            yield f"$parseAsUtc({text})"
        case Call("Date", "parse", [text]):
            yield f"$parseAsUtc({text}).getTime()"
        case Call("new", "Date", [_, _, *_] as parts):
            yield f"new Date(Date.UTC({', '.join(parts)}))"


def _weekday(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(_, "getDay" | "getUTCDay", []):
            yield from (f"({text_of(node)} + 6) % 7", f"{text_of(node)} || 7")
        case Member(_, "dayOfWeek"):
            yield f"{text_of(node)} - 1"


def _month(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(_, "getMonth" | "getUTCMonth", []):
            yield f"{text_of(node)} + 1"
        case Call("new" as owner, "Date" as name, [year, month, *rest]) | Call(
            "Date" as owner, "UTC" as name, [year, month, *rest]
        ):
            yield f"{owner}{' ' if owner == 'new' else '.'}{name}({', '.join([year, f'{month} - 1', *rest])})"


def _month_overflow(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(date, "setMonth" | "setUTCMonth", [month]):
            yield f"$setMonthWithin({date}, {month})"


PITFALLS = (
    Pitfall(
        "date-text",
        "isoformat() ends in +00:00 or in nothing, and leaves out zero microseconds. toISOString() always ends in "
        "milliseconds and Z.",
        rewrites=(Rewrite(_date_text),),
    ),
    Pitfall(
        "date-parsing",
        "new Date(text) guesses at many formats, rolls days over, and gives an Invalid Date where Python refuses "
        "the text.",
        rewrites=(Rewrite(_date_parsing),),
    ),
    Pitfall(
        "local-time",
        "The port uses the machine's own time zone here, and the reference doesn't.",
        rewrites=(Rewrite(_local_time),),
    ),
    Pitfall(
        "weekday-numbering",
        "Python's weekday() counts from Monday as 0, and isoweekday() from Monday as 1. getDay() counts from Sunday"
        " as 0.",
        ways=(Way("`getDay()`", date, {".weekday()": _from_sunday, ".isoweekday()": _from_sunday}),),
        is_slip=True,
        rewrites=(Rewrite(_weekday),),
    ),
    Pitfall(
        "month-numbering",
        "Python counts months from 1, and a JavaScript Date from 0.",
        rewrites=(Rewrite(_month),),
    ),
    Pitfall(
        "month-overflow",
        "Setting a Date's month rolls a day that it lacks, such as the 31st, into the next month. The reference "
        "stops at the month's last day.",
        rewrites=(Rewrite(_month_overflow),),
    ),
)
