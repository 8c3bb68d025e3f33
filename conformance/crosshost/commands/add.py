"""`add`: keeping logs of commands as written cases. Nothing is written until every log has run on the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crosshost.commands.log_case import LogCase, LogReader
from crosshost.commands.record import Recording
from crosshost.commands.save import placed, record_with, savable
from crosshost.errors import InputError, short_path
from crosshost.hosts.reference_client import ReferenceClient
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.inputs import secrets_in
from crosshost.suite.log_file import Item
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import Trace
from crosshost.words import counted, listed
from crosshost.worker.messages import CheckCases, ListParameters

# What Python raises when code takes apart a command of another shape. A refusal by the rules has another class.
_SHAPE_ERRORS = ("KeyError", "TypeError", "AttributeError")
_GIVE_A_SPEC = 'Start the log with a line {"spec": {...}}, or put what all cases share in '


class Log(NamedTuple):
    file: Path
    name: str
    items: Sequence[Item]


@dataclass(frozen=True)
class Kept:
    log: LogCase
    # The name under which the case stands, and whether it was there before.
    name: str
    is_new: bool
    warnings: Sequence[str]


def add_logs(
    session: Session, suite: Suite, logs: Sequence[Log], *, method: str | None = None, exact_names: bool = False
) -> tuple[list[Kept], Recording | None]:
    """With `exact_names`, a name that is taken is an error. There is no recording if no case is new."""
    worker = ReferenceClient(session.host(REFERENCE))
    reader = LogReader(suite, session.interface(suite), worker.ask(suite, ListParameters()), method)
    read = [reader.read(*log) for log in logs]
    cases = [log.case for log in read]
    for bad in list(worker.stream(suite, CheckCases(cases)))[:1]:
        advice = f" {_GIVE_A_SPEC}{short_path(suite.inputs.spec_file)}." if bad.command < 0 else ""
        raise read[bad.case].error(bad.command + 1, bad.problem, bad.hint + advice)
    for log in read:
        _refuse_secrets(session, suite, log)
    # A captured case goes when its test does, so it can't stand in for a log.
    names, added = placed(suite, cases, suite.inputs.own_cases)
    if exact_names and added and names[0] != cases[0].name:
        message = f'the name "{cases[0].name}" is taken'
        raise InputError(message, file=suite.inputs.cases_file, hint=f'Give another --name, such as "{names[0]}".')
    new_names, kept = {case.name for case in added}, []
    for log, name in zip(read, names, strict=True):
        warnings = list(_replay(session, suite, log))
        kept.append(Kept(log, name, name in new_names, warnings))
        new_names.discard(name)
    return kept, record_with(session, suite, added, accept=_only_adds) if added else None


def _only_adds(recording: Recording) -> bool:
    """Any other change of the golden file is for the user to review, with `record`."""
    return all(change.kind == "added" for change in recording.changes)


def _refuse_secrets(session: Session, suite: Suite, log: LogCase) -> None:
    clean, notes = savable(session, suite, [log.case])
    if clean:
        return
    hint = "Put a made-up value in its place."
    parts = [Case("", [], log.case.spec), *(Case("", [command]) for command in log.case.commands)]
    for step, part in enumerate(parts):
        if variables := secrets_in(part):
            raise log.error(step, f"holds the value of {listed(sorted(variables))}", hint)
    raise InputError(notes[0], file=log.file, hint=hint)


def _replay(session: Session, suite: Suite, log: LogCase) -> Iterator[str]:
    """Runs the log on the reference. Raises InputError at a command that it can't take, and yields warnings."""
    (trace,) = session.host(REFERENCE).run(suite, [log.case])
    if trace is None:
        return
    if fault := trace.fault:
        problem, hint = f"is one on which the reference fails: {fault.message}", "Correct the log or the reference."
        if fault.step is None:
            raise InputError(f"this log {problem}", file=log.file, hint=hint)
        raise log.error(fault.step, problem, hint)
    errors = {step: error.classes[0] for step, error in sorted(trace.raised.items()) if not error.is_unrun}
    if 0 in errors:
        hint = f"{_GIVE_A_SPEC}{short_path(suite.inputs.spec_file)}."
        raise log.error(0, f"makes the reference raise {_error_at(session, suite, log, 0)}", hint)
    for step, name in errors.items():
        if log.has_plain_commands and name in _SHAPE_ERRORS:
            hint = f"Correct the line. If the error is meant, write the case in {short_path(suite.inputs.cases_file)}."
            if step == 1 and not log.opening:
                hint += ' If the line sets up the run, write it as {"spec": {...}}.'
            raise log.error(step, f"makes the reference raise {_error_at(session, suite, log, step)}", hint)
    if errors:
        first = min(errors)
        line, error = log.items[first - 1].line, _error_at(session, suite, log, first)
        yield (
            f"the reference refuses {counted(len(errors), 'command')}, first on line {line}, with {error}. "
            "If the logged run had no such error, it had another spec or other code."
        )


def _error_at(session: Session, suite: Suite, log: LogCase, step: int) -> str:
    """An error's message comes only with a whole frame."""
    (trace,) = session.host(REFERENCE).run(suite, [log.case.until(step)], keep=1)
    return str((trace or Trace("")).raised.get(step, "an error"))
