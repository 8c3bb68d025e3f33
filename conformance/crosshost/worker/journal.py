"""What a search is doing to the reference, kept where the harness can read it if the reference hangs or dies."""

import os
import time
from pathlib import Path

from crosshost.values.stored import Json, dump
from crosshost.worker.confinement import confined

_HEARTBEAT_SECONDS = 0.2


class Journal:
    """A line with a spec patch and commands, a line for each further command, and then an empty line.

    hosts/reference_client.py reads it.
    """

    def __init__(self, file: Path):
        with confined(None):
            self._descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        self._end = 0
        self._beat = 0.0

    def begin(self, patch: Json, commands: list[Json]) -> None:
        self._end = 0
        self.add([patch, commands])

    def add(self, command: Json) -> None:
        self._end += os.pwrite(self._descriptor, dump(command) + b"\n\n", self._end) - 1

    def heartbeat_due(self) -> bool:
        """Whether to yield None now, so that long work is not taken for a hang."""
        if time.monotonic() < self._beat:
            return False
        self._beat = time.monotonic() + _HEARTBEAT_SECONDS
        return True

    def close(self) -> None:
        os.close(self._descriptor)
