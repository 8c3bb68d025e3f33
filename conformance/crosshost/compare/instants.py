"""Reading points in time in a frame, for the rule `{ seconds = S }`."""

import re
from datetime import datetime, timedelta

from crosshost.values.stored import Json, is_tag

_ISO = re.compile(r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,6}))?(Z|[+-]\d\d:\d\d|)", re.ASCII)


def microseconds_of(expected: Json, actual: Json) -> tuple[int, int] | None:
    """Both values as counts of microseconds, if they are points in time of one form and with one offset."""
    left, right = _instant(expected), _instant(actual)
    return (left[1], right[1]) if left and right and left[0] == right[0] else None


def _instant(value: Json) -> tuple[tuple[str, str], int] | None:
    ((tag, text),) = value.items() if is_tag(value) else [("", value)]
    if type(text) is not str or not (found := _ISO.fullmatch(text)):
        return None
    whole, fraction, offset = found.groups("")
    try:
        since = datetime.fromisoformat(whole) - datetime.min
    except ValueError:
        return None
    return (tag, offset), since // timedelta(microseconds=1) + int(fraction.ljust(6, "0"))
