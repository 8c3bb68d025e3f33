"""`--save`: adding cases that a search found to cases.json, and recording them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from crosshost.check.fixtures import same_inputs
from crosshost.commands.record import record
from crosshost.commands.screening import Screen
from crosshost.errors import InputError
from crosshost.files import read_text, write_file
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.inputs import appended as appended
from crosshost.suite.model import Suite


def refuse_if_stale(session: Session, suite: Suite) -> None:
    """Saving records the whole suite, which would silently bless any other change. Call this before searching."""
    if suite.golden_file.exists():
        recording = record(session, suite, check=True)
        if recording.outdated or recording.refused:
            raise InputError(
                "the golden file is stale, so --save is refused",
                file=suite.golden_file,
                hint=suite.record_hint,
            )


def savable(session: Session, suite: Suite, cases: Sequence[Case]) -> tuple[list[Case], list[str]]:
    """The cases that hold no secret, which alone may go to `save_cases`, and notes on the others."""
    screen = Screen(session, suite)
    return screen.without_secrets(cases, "not saved", parts=True), list(screen.notes())


def save_cases(session: Session, suite: Suite, cases: Sequence[Case]) -> list[str]:
    """Returns the name under which each case now stands in cases.json. A name that is taken gains a number."""
    written, added, names = suite.inputs.written, [], []
    for case in cases:
        twin = next((other for other in written if same_inputs(other, case)), None)
        if twin is None:
            taken = {other.name for other in written}
            options = (case.name if number == 1 else f"{case.name}-{number}" for number in count(1))
            twin = replace(case, name=next(name for name in options if name not in taken))
            written.append(twin)
            added.append(twin)
        names.append(twin.name)
    if added:
        file = suite.inputs.cases_file
        text = appended(read_text(file) if file.exists() else "[]", added)
        if file.exists() and b"\r\n" in file.read_bytes():
            text = text.replace("\n", "\r\n")
        own = [*suite.inputs.own_cases, *added]
        written = [*own, *suite.inputs.captured]
        if not record(
            session, suite, written=written, before_writing=partial(write_file, file, text, screened=True)
        ).written:
            message = "nothing was saved: the reference crashes, hangs or disagrees with itself on these cases"
            raise InputError(message, file=file, hint="Correct the reference first.")
        suite.inputs.own_cases = own
    return names
