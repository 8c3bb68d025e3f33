"""A host's process: its deadline, its memory cap, its prints, and lines to and from it."""

import fcntl
import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crosshost.errors import UnavailableError
from crosshost.hosts.workspace import Closed, Workspace
from crosshost.limits import MAX_OUTPUT_BYTES, MAX_REPLY_BYTES
from crosshost.values.trace import FaultKind

_CHECK_SECONDS = 0.1
_CHUNK = 1 << 20
# Letting a few answers gather costs no time, and saves waking up for each.
_GATHER_SECONDS = 0.002


class HostFault(Exception):
    """The host is of no more use, and must be restarted."""

    def __init__(self, kind: FaultKind, message: str):
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.step: int | None = None
        self.output = ""


class Process:
    def __init__(
        self,
        workspace: Workspace,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = None,
        pass_fds: Sequence[int] = (),
    ):
        self._workspace = workspace
        self._output = b""
        self._cut = False
        self._next_check = time.monotonic() + _CHECK_SECONDS
        # Megabytes that any one process of this host may hold.
        self.memory: int | None = None
        self.on_output: Callable[[bytes], None] | None = None
        self._prints, sink = os.pipe()
        self._prints_open = True
        os.set_blocking(self._prints, False)
        try:
            self._popen = workspace.spawn(
                command, env, cwd=cwd, stdin=stdin, stdout=stdout or sink, stderr=sink, pass_fds=pass_fds
            )
        except OSError as error:
            os.close(self._prints)
            hint = "Check that it is installed, and on PATH."
            raise UnavailableError(f"{command[0]} can't be run: {error.strerror}", hint=hint) from None
        finally:
            os.close(sink)

    def wait(self, descriptor: int | None, deadline: float, *, writing: bool = False) -> bool:
        """Waits until the descriptor is ready (or, given none, for prints). False once the deadline has passed."""
        while True:
            now = time.monotonic()
            poller = select.poll()
            if self._prints_open:
                poller.register(self._prints, select.POLLIN)
            if descriptor is not None:
                poller.register(descriptor, select.POLLOUT if writing else select.POLLIN)
            ready = dict(poller.poll(1000 * max(min(deadline, self._next_check) - now, 0)))
            if self._prints in ready:
                self._drain()
            if time.monotonic() >= self._next_check:
                self._check_health(expect_alive=not ready)
            if descriptor in ready or (descriptor is None and ready and now < deadline):
                return True
            if now >= deadline:
                return False

    def _drain(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._prints, _CHUNK)
            self._prints_open = bool(data)
            self._cut |= len(self._output) + len(data) > MAX_OUTPUT_BYTES
            self._output = (self._output + data)[-MAX_OUTPUT_BYTES:]
            if self.on_output:
                self.on_output(data)

    def take_output(self) -> str:
        """The end of what was printed since the last call."""
        self._drain()
        text = ("[...]" if self._cut else "") + self._output.decode(errors="replace")
        self._output, self._cut = b"", False
        return text.rstrip()

    def _check_health(self, *, expect_alive: bool) -> None:
        if self._workspace.closed:
            raise Closed
        if expect_alive and self._popen.poll() is not None:
            raise self.death()
        started = time.monotonic()
        if self.memory and self._largest_process() > self.memory * 2**20:
            raise HostFault("crash", f"it used more than {self.memory} MB of memory, the cap that `memory` sets")
        # Listing processes is slow on a crowded machine; keep it under a twentieth of the time.
        now = time.monotonic()
        self._next_check = now + max(_CHECK_SECONDS, min(20 * (now - started), 0.5))

    def _largest_process(self) -> int:
        import psutil

        sizes = [0]
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError, SystemError):
                if os.getsid(pid) == self._popen.pid:
                    sizes.append(psutil.Process(pid).memory_info().rss)
        return max(sizes)

    def death(self) -> HostFault:
        try:
            status = self._popen.wait(1)
        except subprocess.TimeoutExpired:
            return HostFault("crash", "it closed its connection")
        if status >= 0:
            return HostFault("crash", f"it exited with status {status}")
        name = next((known.name for known in signal.Signals if known == -status), str(-status))
        return HostFault("crash", f"it was killed by signal {name}")

    def kill(self) -> None:
        self._workspace.kill(self._popen)
        os.close(self._prints)


class Channel:
    """A process that answers in lines: on its standard streams, or on two pipes named by its last arguments."""

    def __init__(
        self,
        workspace: Workspace,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str],
        standard_streams: bool = False,
    ):
        source, self._requests = os.pipe()
        self._replies, sink = os.pipe()
        os.set_blocking(self._requests, False)
        # Where pipes can grow, a whole batch or its answers fit, and the host never waits for the harness.
        with suppress(AttributeError, OSError):
            for pipe in (self._requests, self._replies):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _CHUNK)
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        try:
            if standard_streams:
                self.process = Process(workspace, command, cwd=cwd, env=env, stdin=source, stdout=sink)
            else:
                command = [*command, str(source), str(sink)]
                self.process = Process(workspace, command, cwd=cwd, env=env, pass_fds=(source, sink))
        except Exception:
            self._close_pipes()
            raise
        finally:
            os.close(source)
            os.close(sink)

    def send(self, line: bytes, seconds: float) -> None:
        rest, deadline = memoryview(line + b"\n"), time.monotonic() + seconds
        while rest:
            if not self.process.wait(self._requests, deadline, writing=True):
                raise HostFault("timeout", f"it did not read its input within {seconds:g} s")
            try:
                rest = rest[os.write(self._requests, rest) :]
            except BlockingIOError:
                continue
            except BrokenPipeError:
                raise self.process.death() from None

    def receive(self, deadline: float, *, gather: bool = False) -> bytes | None:
        """The next line, or None at the deadline. `gather` says that many more lines are on their way."""
        if gather and not self._lines and not self._partial:
            time.sleep(_GATHER_SECONDS)
        while not self._lines:
            if not self.process.wait(self._replies, deadline):
                return None
            if not (data := os.read(self._replies, _CHUNK)):
                raise self.process.death()
            self._partial += data
            if b"\n" in data:
                *whole, rest = bytes(self._partial).split(b"\n")
                self._lines += whole
                self._partial = bytearray(rest)
            elif len(self._partial) > MAX_REPLY_BYTES:
                raise HostFault("crash", f"it sent a line of more than {MAX_REPLY_BYTES >> 20} MB, the limit")
            elif time.monotonic() > deadline:
                return None
        return self._lines.popleft()

    def kill(self) -> None:
        self.process.kill()
        self._close_pipes()

    def _close_pipes(self) -> None:
        os.close(self._requests)
        os.close(self._replies)
