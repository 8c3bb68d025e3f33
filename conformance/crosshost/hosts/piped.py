"""The part that the python, node and bun hosts share: a runner of ours at the end of a pipe."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from crosshost.errors import InputError
from crosshost.hosts.answers import read_answer, read_reply
from crosshost.hosts.host import START_SECONDS, Batch
from crosshost.hosts.process import Channel, HostFault
from crosshost.hosts.workspace import Workspace
from crosshost.suite.model import Project, Suite
from crosshost.values.stored import dump
from crosshost.values.trace import Trace

_WORTH_GATHERING = 32


class PipedHost(ABC):
    version = ""

    def __init__(self, project: Project, workspace: Workspace):
        self.project = project
        self.workspace = workspace
        self._channel: Channel | None = None
        self._loaded: set[str] = set()

    @abstractmethod
    def _open(self) -> Channel: ...

    @abstractmethod
    def _load(self, suite: Suite) -> None: ...

    @abstractmethod
    def _load_error(self, suite: Suite, problem: str) -> InputError: ...

    @property
    def channel(self) -> Channel:
        if self._channel is None:
            self._channel = self._open()
        return self._channel

    def start(self) -> None:
        _ = self.channel

    def prepare(self, suite: Suite) -> None:
        self.channel.process.memory = suite.memory
        if suite.port_key in self._loaded:
            return
        try:
            self._load(suite)
        except HostFault as fault:
            output = self.channel.process.take_output()
            self.stop()
            raise self._load_error(suite, "\n".join([fault.message, *output.splitlines()[-8:]])) from None
        self._loaded.add(suite.port_key)

    def ask(self, request: dict[str, Any], seconds: float = START_SECONDS) -> dict[str, Any]:
        self.channel.send(dump(request), seconds)
        line = self.channel.receive(time.monotonic() + seconds)
        if line is None:
            raise HostFault("timeout", f"it gave no answer within {seconds:g} s")
        return read_reply(line)

    def run(self, batch: Batch, *, keep: int, careful: bool) -> Iterator[Trace]:
        channel, count = self.channel, len(batch.cases)
        step: int | None = None
        channel.process.take_output()
        try:
            channel.send(batch.request(keep, careful), START_SECONDS)
            for index, case in enumerate(batch.cases):
                step, deadline = None, time.monotonic() + batch.seconds(index, careful)
                gather = count - index > _WORTH_GATHERING
                while (line := channel.receive(deadline, gather=gather)) and line.isdigit() and len(line) < 9:
                    step = int(line)
                    if time.monotonic() > deadline:
                        raise batch.timed_out()
                if line is None:
                    raise batch.timed_out()
                trace = read_answer(line, case, keep)
                if careful:
                    trace.output = channel.process.take_output()
                yield trace
        except HostFault as fault:
            fault.step, fault.output = step, channel.process.take_output()
            raise

    def forget(self) -> None:
        self.stop()

    def stop(self) -> None:
        if self._channel:
            self._channel.kill()
        self._channel = None
        self._loaded.clear()
