"""Which watcher a suite gets."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol

from crosshost.suite.field_rules import schema_in
from crosshost.worker.capture.progress import Progress
from crosshost.worker.capture.watcher import Watcher
from crosshost.worker.messages import Captured
from crosshost.worker.subjects.subject import Subject


class AnyWatcher(Protocol):
    def targets(self) -> Iterable[tuple[str, Any]]: ...

    def watch(self, name: str, target: Any) -> None: ...

    def finish(self, users: Mapping[str, list[str]], failed: Set[str]) -> Captured: ...


def watcher_of(subject: Subject, progress: Progress) -> AnyWatcher:
    if schema_in(subject.interface.binding) is None:
        return Watcher(subject, progress)
    # Only a project that has pydantic can import this one.
    from crosshost.worker.capture.models import ModelWatcher

    return ModelWatcher(subject, progress)
