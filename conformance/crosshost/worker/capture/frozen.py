"""The clock that a test has frozen. It is read from the freezer's own state, since asking the time may move it."""

import sys
import time
from typing import Any

from crosshost.values.stored import Json, restore, store
from crosshost.worker.surroundings.clock import DEFAULT_NOW

# freezegun replaces the name `datetime` in every module, but can't reach the class of a value.
_EPOCH = DEFAULT_NOW.replace(year=1970, month=1, day=1, hour=0)
_MILLISECOND = (_EPOCH.replace(microsecond=1000)) - _EPOCH


def is_mock(value: Any) -> bool:
    return any(base.__module__ in ("unittest.mock", "mock.mock") for base in type(value).__mro__)


def plain_date(value: Any) -> Any:
    """freezegun's dates as Python's own. Any other value stays as it is."""
    if type(value).__module__ != "freezegun.api":
        return value
    base: Any = next((base for base in type(value).__mro__ if base.__module__ == "datetime"), None)
    return base(*base.__reduce_ex__(value, 4)[1]) if base else value


def frozen_milliseconds() -> int | None:
    """Since 1970, or None under the real clock. A clock that ticks counts as standing where it was last set."""
    if factories := getattr(sys.modules.get("freezegun.api"), "freeze_factories", None):
        return int((plain_date(factories[-1].time_to_freeze).replace(tzinfo=_EPOCH.tzinfo) - _EPOCH) // _MILLISECOND)
    machine = sys.modules.get("time_machine")
    if travels := getattr(machine, "traveller_stack", None) or getattr(machine, "coordinates_stack", None):
        # The destination went through a float, and may be some nanoseconds short.
        return int(travels[-1]._destination_timestamp_ns + 1000) // 1_000_000
    clock: Any = time.time
    if is_mock(clock) and clock.side_effect is None and type(clock._mock_return_value) in (int, float):
        return round(float(clock._mock_return_value) * 1000)
    return None


def stored_instant(milliseconds: int | None) -> Json:
    if milliseconds is None:
        return None
    return store(restore({"#instant": (_EPOCH + milliseconds * _MILLISECOND).isoformat(timespec="milliseconds")}))
