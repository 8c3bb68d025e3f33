"""An edited reference may have lost the test that guards a deletion, so it is kept from changing anything outside."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
# The starts of the names of audit events.
_OUTWARD = (
    *("os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "os.link", "os.symlink", "os.chmod", "os.chown"),
    *("os.system", "os.exec", "os.fork", "os.spawn", "os.posix_spawn", "os.kill", "subprocess.", "shutil."),
    *("socket.", "sqlite3.connect"),
)


class _Guard:
    is_on = False

    def __init__(self) -> None:
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.is_on and (event.startswith(_OUTWARD) or (event == "open" and arguments[2] & _WRITING)):
            raise PermissionError(f"an edited copy of the reference may not use {event}")


# A hook can't be taken out again, so there is just one.
_guard = cache(_Guard)


@contextmanager
def confined() -> Iterator[None]:
    _guard().is_on = True
    try:
        yield
    finally:
        _guard().is_on = False
