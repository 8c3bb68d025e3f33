"""The one limit on explaining that goes by the clock. Every other limit is a count."""

import time

from crosshost.hosts.session import Session


class OutOfTime(Exception):
    """A trial was about to start after the deadline. It is raised, so that no half-tested result is kept."""


def is_late(session: Session) -> bool:
    """The deadline is read anew each time, since stopping a run brings it forward."""
    return time.monotonic() > session.deadline


def check_deadline(session: Session) -> None:
    if is_late(session):
        raise OutOfTime
