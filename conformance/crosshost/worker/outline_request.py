"""The request for a reference's Outline. Like those of messages.py, both processes import it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from crosshost.suite.outline import Outline
from crosshost.worker.messages import Replies, Request

if TYPE_CHECKING:
    from crosshost.worker.subjects.subject import Subject


@dataclass(frozen=True)
class ReadOutline(Request[Outline]):
    """Calls nothing."""

    def serve(self, subject: "Subject") -> Replies[Outline]:
        from crosshost.worker.outline import outline_of

        return [outline_of(subject)]
