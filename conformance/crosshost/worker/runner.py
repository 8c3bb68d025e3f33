"""Runs one case on the reference and writes its answer: the twin of js/core/runner.ts."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from fnv_hash_fast import fnv1a_32

from crosshost.limits import MAX_FRAME_BYTES
from crosshost.values.calls import WAIT
from crosshost.values.canonical import join_digests
from crosshost.values.codecs.undefined import UNDEFINED
from crosshost.values.stored import ValueProblem
from crosshost.values.trace import UNRUN_FRAME
from crosshost.worker.calls.details import details
from crosshost.worker.calls.getters import raised_by_getters
from crosshost.worker.confinement import guard
from crosshost.worker.origins import EXHAUSTION, OwnFailure, describe_own_failure, files_of, is_own
from crosshost.worker.sources import message_of, stack_of
from crosshost.worker.subjects.subject import Subject
from crosshost.worker.surroundings import whole as surroundings
from crosshost.worker.surroundings.stubs import stub_log

_UNRUN = UNRUN_FRAME.encode()


def run_case(
    subject: Subject,
    spec: Any,
    commands: list[Any],
    keep: int = 0,
    announce: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """`keep` is how many of the last frames to send whole. `announce` is called before each step."""
    hashes: list[int] = []
    frames: list[str] = []
    raised: list[Any] = []
    answer: dict[str, Any] = {}
    first_kept = len(commands) + 1 - keep
    machine: Any = None
    build, encode = subject.for_frames()
    step, doing, halted = 0, "the constructor", False
    refusals, getter_errors = guard.refusals, raised_by_getters
    refusals.clear()
    getter_errors.clear()
    details.clear()
    calls, noted, viewed_errors = stub_log.calls, details.found, details.errors
    frame: dict[str, Any] = {}
    try:
        for step, command in enumerate(chain((None,), commands)):
            if announce:
                announce(step)
            try:
                try:
                    if not step:
                        machine, result = build(surroundings.begin(spec)), None
                    elif not halted:
                        doing = "step()"
                        is_wait = type(command) is dict and WAIT in command
                        result = surroundings.wait(command) if is_wait else machine.step(command)  # type: ignore[func-returns-value]
                except (*EXHAUSTION, ValueProblem):
                    raise
                except Exception as error:
                    if keep and not step:
                        first_kept = 0
                    outcome = _describe(step, error, whole=step >= first_kept)
                    doing = "snapshot()"
                    frame = {"error": True, "state": machine.snapshot() if step else None}
                    text = encode(frame | {"calls": calls} if calls else frame)
                    if not refusals:
                        raised.append(outcome)
                        noted += ((("error", name), field) for name, field in subject.error_fields(error).items())
                else:
                    doing = "snapshot()"
                    frame = {"result": None if result is UNDEFINED else result, "state": machine.snapshot()}
                    text = encode(frame | {"calls": calls}) if calls else encode(frame, True)
            except (Exception, SystemExit):
                if not refusals:
                    raise
            if refusals:
                raised.append([step, list(refusals[0].classes), refusals[0].message, ""])
                text, machine, first_kept = _UNRUN, machine if step else None, first_kept if step or not keep else 0
                # An object that missed a call is in no state to compare, so the refusal stands for its later steps.
                if not (halted := subject.interface.has_object):
                    refusals.clear()
            if getter_errors:
                answer.setdefault("getters", []).extend([step, name, _classes(error)] for name, error in getter_errors)
                getter_errors.clear()
            if calls or noted or viewed_errors:
                if taken := details.taken(frame | {"calls": calls}):
                    answer.setdefault("details", []).extend([step, *pair] for pair in taken)
                calls.clear()
            if len(text) > MAX_FRAME_BYTES:
                raise ValueProblem(f"makes the frame larger than {MAX_FRAME_BYTES >> 20} MB, the limit")
            hashes.append(fnv1a_32(text))
            if step >= first_kept:
                frames.append(text.decode())
            if machine is None:
                break
    except ValueProblem as problem:
        answer["crash"] = {"step": step, "message": problem.problem, "path": problem.steps}
    except BaseException as error:
        message = f"{doing} raised {type(error).__name__}: {message_of(error)}"
        answer["crash"] = {"step": step, "message": message, "stack": stack_of(error)}
        if isinstance(error, OwnFailure) or (join_digests.__code__.co_filename in files_of(error) and is_own(error)):
            answer["ownFailure"] = describe_own_failure(error)
    answer["digests"] = join_digests(hashes)
    if raised:
        answer["raised"] = [outcome for outcome in raised if outcome[0] < len(hashes)]
    if frames:
        answer["frames"] = frames
    return answer


def _describe(step: int, error: Exception, *, whole: bool) -> list[Any]:
    return [step, _classes(error), *((message_of(error), stack_of(error)) if whole else ("", ""))]


def _classes(error: Exception) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__[:-2]]
