"""The Node process that runs esbuild with plugins. It lives on, since its start costs more than most bundles."""

import json
import os
import select
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress


class PluginRunner:
    """The other end is js/node/plugins.ts, which stops when its input ends."""

    def __init__(self, command: Sequence[str]):
        # A pipe of its own, since whatever NODE_OPTIONS loads may print.
        source, sink = os.pipe()
        self._replies = os.fdopen(source, "rb")
        quiet = subprocess.DEVNULL
        try:
            self._process = subprocess.Popen(
                [*command, str(sink)], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, pass_fds=[sink]
            )
        finally:
            os.close(sink)

    def errors_of(self, job: Mapping[str, object], seconds: float) -> str:
        """As esbuild's own program prints them. After an OSError, the runner is of no more use."""
        assert self._process.stdin
        self._process.stdin.write(json.dumps(job).encode() + b"\n")
        self._process.stdin.flush()
        poller = select.poll()
        poller.register(self._replies, select.POLLIN)
        if not poller.poll(1000 * seconds):
            raise TimeoutError(f"it took more than {seconds:g} s")
        if not (reply := self._replies.readline()):
            raise ChildProcessError(f"Node exited with status {self._process.wait()}")
        return str(json.loads(reply))

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()
        self._replies.close()
