"""What every host can do, and the batch of cases that it is given."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple, Protocol

from crosshost.golden import Entry
from crosshost.hosts.process import HostFault
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.stored import Json, dump
from crosshost.values.trace import Trace

# Starting a host or importing a module may take this long, or the suite's timeout if that is longer.
START_SECONDS = 60
# Announcing each step takes time that the machine is not to blame for.
_SECONDS_TO_ANNOUNCE = 0.0003
# A rewritten port has a short `timeout`, which is meant to end a hang and not a long case.
_SECONDS_FOR_A_REWRITTEN_STEP = 0.002


class Shortcut(NamedTuple):
    """A quick run of a rewritten port, in which only the last step gets a frame and a digest."""

    # If given, the port's trial edit is on only after this step, and the steps up to it may come from a checkpoint.
    resume_after: int | None = None


class Batch:
    """Cases for one request. It holds no expected digest, and is encoded once for all hosts."""

    def __init__(self, suite: Suite, cases: Sequence[Case], binding: Json = None, shortcut: Shortcut | None = None):
        """With a `binding`, the cases are in the port's terms already."""
        self.suite, self.cases, self.binding, self.shortcut = suite, cases, binding, shortcut
        # The golden entries of these cases, as far as they have any.
        self.recorded: Sequence[Entry | None] = ()
        # The same batch in the port's terms, once some host has needed it.
        self.translated: Batch | None = None
        # Now, while the hosts are still busy with earlier batches.
        self._body = self._encode()

    def with_cases(self, cases: Sequence[Case], binding: Json) -> "Batch":
        other = copy(self)
        other.cases, other.binding = cases, binding
        other._body = other._encode()
        return other

    def _encode(self) -> bytes:
        indices: dict[bytes, int] = {}
        specs: list[str] = []
        cases = []
        for case in self.cases:
            index = indices.setdefault(dump(case.spec), len(specs))
            if index == len(specs):
                specs.append(self.suite.inputs.spec_text(case.spec))
            cases.append((index, case.commands))
        optional = {"binding": self.binding, "edit": self.suite.trial_edit, "allow": self.suite.allow}
        optional["focus"] = self.suite.focus
        if self.shortcut:
            optional["shortcut"] = {"resumeAfter": self.shortcut.resume_after}
        body = dump({"specs": specs, "cases": cases} | {key: value for key, value in optional.items() if value})
        return body[:-1] + (b',"tagged":true}' if b'"#' in body else b',"tagged":false}')

    def request(self, keep: int, careful: bool) -> bytes:
        opening = dump({"op": "run", "suite": self.suite.port_key, "keep": keep, "careful": careful})
        return opening[:-1] + b',"batch":' + self._body + b"}"

    def seconds(self, index: int, careful: bool) -> float:
        steps = len(self.cases[index].commands)
        allowance = _SECONDS_FOR_A_REWRITTEN_STEP * steps if self.suite.overlay else 0
        return self.suite.timeout + allowance + careful * _SECONDS_TO_ANNOUNCE * steps

    def timed_out(self) -> HostFault:
        return HostFault("timeout", f"the case took more than {self.suite.timeout:g} s, the suite's `timeout`")


class Host(Protocol):
    """Only one thread uses a host. After a HostFault it must be stopped; `prepare` then starts it again."""

    version: str

    def start(self) -> None:
        """Starts the process, unless it runs. Raises UnavailableError."""

    def prepare(self, suite: Suite) -> None:
        """Starts, and loads the suite's code, unless that is done. Raises InputError or UnavailableError."""

    def run(self, batch: Batch, *, keep: int, careful: bool) -> Iterator[Trace]:
        """Yields a trace for each case, with its last `keep` frames, or raises HostFault.

        A careful run is slower, but a fault then belongs to the first unanswered case and has its step,
        and a case that runs alone has its prints.
        """

    def forget(self) -> None:
        """Drops all state that earlier cases may have left."""

    def stop(self) -> None: ...
