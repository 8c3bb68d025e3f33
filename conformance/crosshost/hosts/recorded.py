"""A session in which the golden files stand in for the reference, which never starts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from crosshost.errors import UnavailableError
from crosshost.golden import Entry
from crosshost.hosts.host import Batch, Host
from crosshost.hosts.reference_client import ReferenceClient
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import DIGEST_WIDTH, Trace


class NeedsReference(UnavailableError):
    """Only the reference could tell."""


@dataclass(slots=True)
class RecordedCase(Case):
    """It takes its golden entry along when it is cut short, and lets go of it when it is dropped."""

    entry: Entry = field(kw_only=True, compare=False, repr=False)


def _entry_of(case: Case) -> Entry:
    if not isinstance(case, RecordedCase):
        raise NeedsReference(f'the golden file has no case "{case.name}"')
    return case.entry


class RecordedHost:
    version = ""

    def run(self, batch: Batch, *, keep: int, careful: bool) -> Iterator[Trace]:
        for case in batch.cases:
            entry, length = _entry_of(case), len(case.commands) + 1
            raised = {step: error for step, error in entry.trace.raised.items() if step < length}
            frames = entry.recorded_frames()[:length][-keep:] if keep else []
            yield Trace(
                entry.trace.digests[: length * DIGEST_WIDTH - 1],
                raised,
                frames,
                getter_errors=entry.trace.getter_errors,
                details={step: texts for step, texts in entry.trace.details.items() if step < length},
            )

    def prepare(self, suite: Suite) -> None:
        """There is no process."""

    def start(self) -> None:
        """There is no process."""

    forget = stop = start


class RecordedSession(Session):
    """Every case that it runs must be a RecordedCase."""

    def learn(self, suite: Suite, interface: Interface) -> None:
        self._shared[Interface, suite.name] = interface

    def interface(self, suite: Suite) -> Interface:
        interface: Interface = self._shared[Interface, suite.name]
        return interface

    def warm_up(self, hosts_of: Mapping[Suite, Iterable[str]]) -> None:
        for name in dict.fromkeys(name for names in hosts_of.values() for name in names):
            self.host(name).warm_up()

    def reference(self, purpose: str, **options: object) -> ReferenceClient:
        raise NeedsReference("the reference doesn't run under --golden-only")

    def _translated(self, suite: Suite, cases: list[Case]) -> list[Case]:
        return [(_entry_of(case).port or case).until(len(case.commands)) for case in cases]

    def _new_host(self, name: str) -> Host:
        return RecordedHost() if name == REFERENCE else super()._new_host(name)
