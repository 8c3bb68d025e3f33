"""Reading the built-in hosts' answers. User code shares their process, so nothing in an answer is trusted."""

import re
from typing import Any

from crosshost.hosts.process import HostFault
from crosshost.suite.case import Case
from crosshost.values.canonical import digests_of
from crosshost.values.stored import ValueProblem, load
from crosshost.values.trace import DIGEST_WIDTH, Fault, Raised, Trace, details_in

_DIGEST_CHARACTERS = re.compile("[0-9a-f ]*")


class WorkerError(Exception):
    """A failure of crosshost's own in the reference's process. It is no finding, and no mistake of the user's."""

    def __init__(self, summary: str, traceback: str):
        super().__init__(summary)
        self.add_note(f"In the reference's process:\n{traceback}")

    def __repr__(self) -> str:
        return str(self)


def garbled(line: bytes | str) -> HostFault:
    return HostFault("crash", f"it sent something that is no answer: {line[:80]!r}")


def read_reply(line: bytes | str) -> dict[str, Any]:
    try:
        reply = load(line)
    except ValueError:
        raise garbled(line) from None
    if type(reply) is not dict:
        raise garbled(line)
    match reply.get("ownFailure"):
        case [str(summary), str(traceback)]:
            raise WorkerError(summary, traceback)
    return reply


def read_answer(line: bytes | str, case: Case, keep: int) -> Trace:
    answer = read_reply(line)
    digests = answer.get("digests")
    if type(digests) is not str or not _DIGEST_CHARACTERS.fullmatch(digests):
        raise garbled(line)
    trace, frames = Trace(digests), len(case.commands) + 1
    if len(answer) > 1 or keep:
        try:
            frames = _read_details(answer, trace, frames, keep)
        except (TypeError, ValueError, KeyError, AttributeError):
            raise garbled(line) from None
    if len(digests) != max(frames * DIGEST_WIDTH - 1, 0):
        raise garbled(line)
    return trace


def _read_details(answer: dict[str, Any], trace: Trace, frames: int, keep: int) -> int:
    """Fills the trace in, and returns how many digests it must have."""
    for step, classes, message, stack in answer.get("raised", ()):
        _require(type(step) is int and 0 <= step < trace.length and type(classes) is list and len(classes) > 0)
        trace.raised[step] = Raised(tuple(map(str, classes)), str(message), str(stack))
    for step, name, classes in answer.get("getters", ()):
        _require(type(step) is int and type(classes) is list and len(classes) > 0)
        trace.getter_errors.setdefault(step, {})[str(name)] = Raised(tuple(map(str, classes)))
    trace.details = details_in(answer.get("details", ()))
    trace.probe = answer.get("probe")
    if 0 in trace.raised:
        frames = 1
    first_kept = max(frames - keep, 0)
    if "crash" in answer:
        crash = answer["crash"]
        _require(type(crash["step"]) is int and 0 <= crash["step"] < frames)
        frames, trace.fault = crash["step"], _crash(crash)
    trace.frames = answer.get("frames", [])
    _require(type(trace.frames) is list and len(trace.frames) == max(frames - first_kept, 0))
    if trace.frames:
        _require(digests_of(trace.frames) == trace.digests[first_kept * DIGEST_WIDTH :])
    return frames


def _crash(crash: dict[str, Any]) -> Fault:
    if "path" not in crash:
        return Fault("crash", crash["step"], str(crash["message"]), stack=str(crash.get("stack", "")))
    problem = ValueProblem(str(crash["message"]))
    problem.steps = [step if type(step) is int else str(step) for step in crash["path"]]
    return Fault("crash", crash["step"], str(problem), path=problem.path or None)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
