"""Adding cases to cases.json and recording them, for `--save` and `add`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from crosshost.check.fixtures import same_inputs
from crosshost.commands.record import Recording, record
from crosshost.commands.screening import Screen
from crosshost.errors import InputError
from crosshost.files import read_text, replacing
from crosshost.hosts.session import Session
from crosshost.suite.case import GENERATED_NAME, Case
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
    """Returns the name under which each case now stands in cases.json."""
    names, added = placed(suite, cases, suite.inputs.written)
    if added:
        record_with(session, suite, added)
    return names


def placed(suite: Suite, cases: Sequence[Case], known: Sequence[Case]) -> tuple[list[str], list[Case]]:
    """The name that each case will have, and those that are not `known`. A name that is taken gains a number."""
    added, names = list[Case](), []
    for case in cases:
        twin = next((other for other in (*known, *added) if same_inputs(other, case)), None)
        if twin is None:
            taken = {other.name for other in (*suite.inputs.written, *added)}
            options = (case.name if number == 1 else f"{case.name}-{number}" for number in count(1))
            free = (name for name in options if name not in taken and not GENERATED_NAME.fullmatch(name))
            twin = replace(case, name=next(free))
            added.append(twin)
        names.append(twin.name)
    return names, added


def record_with(
    session: Session, suite: Suite, added: Sequence[Case], accept: Callable[[Recording], bool] | None = None
) -> Recording:
    """Writes cases.json once the recording is sure, and the golden file too unless `accept` declines it."""
    own, file = [*suite.inputs.own_cases, *added], suite.inputs.cases_file
    append = partial(_append, file, added)
    recording = record(session, suite, written=[*own, *suite.inputs.captured], before_writing=append, accept=accept)
    if recording.refused:
        message = "nothing was saved: the reference crashes, hangs or disagrees with itself on these cases"
        raise InputError(message, file=file, hint="Correct the reference first.")
    if not recording.written:
        append()
    suite.inputs.own_cases = own
    return recording


def _append(file: Path, cases: Sequence[Case]) -> None:
    """The file keeps its encoding and its line ends. The cases must have been screened for secrets."""
    text, before = (read_text(file), file.read_bytes()) if file.exists() else ("[]", b"")
    encoding = json.detect_encoding(before)
    line_end = "\r\n" if "\r\n" in before.decode(encoding) else "\n"
    with replacing(file) as stream:
        stream.write(appended(text, cases).replace("\n", line_end).encode(encoding, "backslashreplace"))
