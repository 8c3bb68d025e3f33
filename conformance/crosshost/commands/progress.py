"""Telling how far through its suites a command is."""

from collections.abc import Collection, Generator
from typing import TypeVar

from crosshost.hosts.session import Session

T = TypeVar("T")


def in_turn(session: Session, suites: Collection[T]) -> Generator[T, None, None]:
    """Meanwhile, each report of progress says which of the suites is at work, as in "[3/150] numbers.br.cpf"."""
    show, place = session.progress, ""

    def show_with_place(label: str, done: int, total: int | None) -> None:
        show(place + label, done, total)

    session.progress = show_with_place
    try:
        for number, suite in enumerate(suites, 1):
            place = f"[{number}/{len(suites)}] " if len(suites) > 1 else ""
            yield suite
    finally:
        if session.progress is show_with_place:
            session.progress = show
