"""Whole traces from any host, for code that measures a machine rather than checks it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosshost.check.stream import batches
from crosshost.errors import CrosshostError, Exit, InputError
from crosshost.hosts.session import Session
from crosshost.limits import MAX_COMMANDS
from crosshost.suite.case import Case, patch_of
from crosshost.suite.config import find_project
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.canonical import parse
from crosshost.values.stored import ValueProblem, restore, store
from crosshost.values.trace import ALL_FRAMES

Frames = list[dict[str, Any]]
_SHAPE = 'Give a list of {"spec": <optional>, "commands": [...]}.'


class _HostFailed(CrosshostError):
    exit = Exit.FINDING


@contextmanager
def tracer(
    suite: str, *, host: str = REFERENCE, folder: str | Path | None = None
) -> Iterator[Callable[[Iterable[Mapping[str, Any]]], list[Frames]]]:
    """Starts a host, and gives a function from cases to their frames.

    A case is `{"spec": patch, "commands": [...]}`, where the patch is optional. The project is the one
    at or above `folder`, by default the current one. A crash or a time-out raises CrosshostError.
    """
    project = find_project(Path(folder) if folder else None)
    chosen = project.select_one(suite)
    if host != REFERENCE:
        project.hosts_for(chosen, [host])

    def trace(cases: Iterable[Mapping[str, Any]]) -> list[Frames]:
        if session.workspace.closed:
            raise InputError("the tracer's host has been stopped", hint="Trace inside the `with` block.")
        stored = [_stored_case(chosen, f"case {number}", case) for number, case in enumerate(cases, 1)]
        return [
            frames
            for batch in batches(stored, lambda case: case, frames=True)
            for frames in _frames(session, chosen, host, batch)
        ]

    with Session(project) as session:
        yield trace


def _stored_case(suite: Suite, name: str, given: Mapping[str, Any]) -> Case:
    if not isinstance(given, Mapping) or not isinstance(given.get("commands"), list | tuple):
        raise InputError(f"{name} has no list of commands", hint=_SHAPE)
    if unknown := [key for key in given if key not in ("name", "now", "spec", "commands")]:
        raise InputError(f'{name} has the unknown key "{unknown[0]}"', hint=_SHAPE)
    try:
        case = Case(name, store(list(given["commands"])), patch_of({**given, "spec": store(given.get("spec", {}))}))
    except ValueProblem as problem:
        raise InputError(f"{name}: {problem}", hint="Give plain data.") from None
    if len(case.commands) > MAX_COMMANDS:
        raise InputError(f"{name} has more than {MAX_COMMANDS:,} commands, the limit", hint="Split it.")
    suite.inputs.check_patch(case, "Correct the patch.")
    return case


def _frames(session: Session, suite: Suite, host: str, cases: list[Case]) -> Iterator[Frames]:
    for case, trace in zip(cases, session.host(host).run(suite, cases, keep=ALL_FRAMES), strict=True):
        if trace is None:
            raise _HostFailed(f"{host} was given up on after {session.host(host).given_up(suite)}")
        if trace.fault:
            step = "" if trace.fault.step is None else f", at step {trace.fault.step}"
            raise _HostFailed(f"{host} failed in {case.name}{step}: {trace.fault.message}")
        try:
            frames = [restore(parse(frame)) if "#" in frame else parse(frame) for frame in trace.frames]
        except ValueProblem as problem:  # such as an Invalid Date
            raise _HostFailed(f"{host} gave a value in {case.name} that Python can't hold: {problem}") from None
        yield frames
