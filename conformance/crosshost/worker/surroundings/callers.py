"""Which code keeps the real clock and real chance, though it runs beside the reference."""

import sys

# These wait for real events, or need names that no other process picks.
_EXEMPT = frozenset(
    (
        *("crosshost", "hypothesis", "threading", "queue", "subprocess", "multiprocessing", "concurrent"),
        *("selectors", "socket", "ssl", "tempfile"),
    )
)


def is_exempt(depth: int = 1) -> bool:
    """Of the code that is this many calls above the function that asks."""
    return str(sys._getframe(depth + 1).f_globals.get("__name__")).partition(".")[0] in _EXEMPT
