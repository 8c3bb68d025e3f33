"""Drawing the cases that `record` keeps. Each has a generator of its own, so that it can be drawn again alone."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from crosshost.errors import InputError
from crosshost.worker.fuzzer.options import Chooser
from crosshost.worker.messages import UNAIDED_CASES, DrawCases, DrawnCase
from crosshost.worker.replay import Replayer, take_step
from crosshost.worker.subjects.subject import Subject


def generate(subject: Subject, request: DrawCases) -> Iterator[DrawnCase]:
    if lack := subject.interface.cannot_draw:
        raise InputError(f"cases can't be generated: {lack}", hint=subject.how_to_draw)
    for number in request.numbers:
        chooser = Chooser(subject, Random(f"{request.seed}/{number}"), unaided=number < UNAIDED_CASES, number=number)
        case = DrawnCase(chooser.patch(), [])
        for _ in _add_commands(subject, chooser, case, request.steps):
            if request.careful:
                yield case._replace(finished=False)
        if request.careful and chooser.mends:
            yield case._replace(finished=False)
        yield DrawnCase(*chooser.mended(case.spec, case.commands))


def _add_commands(subject: Subject, chooser: Chooser, case: DrawnCase, steps: int) -> Iterator[None]:
    """Yields before each call of the reference."""
    yield
    try:
        machine = Replayer(subject).build(case.spec)
    except Exception:
        return
    while len(case.commands) < steps and (chosen := chooser.pick(subject.commands(machine))):
        case.commands.append(
            subject.instead_of(subject.stored_command(chosen[0]), chooser, machine, case.spec, case.commands)
        )
        if not subject.interface.independent_steps:
            yield
            with suppress(Exception):
                take_step(machine, case.commands[-1])
