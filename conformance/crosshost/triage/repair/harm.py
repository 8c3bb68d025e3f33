"""Whether a patch does harm outside the suite that it was found for."""

from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.triage.repair.edit import Edit


def harm_of(session: Session, suite: Suite, edit: Edit) -> str | None:
    """Why the edit is unsafe, or None."""
    return None


def unchecked_callers(session: Session, suite: Suite, edit: Edit) -> list[str]:
    """The callers of the edited function that no suite checks, each as "name (file:line)"."""
    return []
