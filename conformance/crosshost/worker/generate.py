"""Drawing cases from the live reference's `commands()` and `specs()`."""

from collections.abc import Iterator
from random import Random
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.case import patched
from crosshost.values.stored import Json, ValueProblem, restore, store
from crosshost.worker.subject import Subject

# How often a case keeps the spec as it is, where `specs()` offers patches.
PLAIN_SPEC_SHARE = 0.25


def generate(
    subject: Subject, spec: Json, seed: int, first: int, cases: int, steps: int, careful: bool
) -> Iterator[Json]:
    """Yields `{"spec", "commands"}` for each case. If `careful`, `{"unfinished"}` precedes each call of the machine.

    Each case has a generator of its own, so that it can be drawn again alone.
    """
    for number in range(first, cases):
        random = Random(f"{seed}/{number}")
        patch: Json = {}
        if hasattr(subject.target, "specs") and random.random() >= PLAIN_SPEC_SHARE:
            patch = next(iter(_choose(subject.target.specs(), random, "specs()")), {})
        case = {"spec": patch, "commands": []}
        for _ in _walk(subject, restore(patched(spec, patch)), case["commands"], steps, random):
            if careful:
                yield {"unfinished": case}
        yield case


def _walk(subject: Subject, spec: Any, commands: list[Json], steps: int, random: Random) -> Iterator[None]:
    if not hasattr(subject.target, "commands"):
        raise InputError(
            f"cases can't be generated: {subject.target.__name__} has no commands()",
            hint="Add a method commands() that returns the commands to try.",
        )
    yield
    try:
        machine = subject.build(spec)
    except Exception:
        return
    while len(commands) < steps and (chosen := _choose(machine.commands(), random, "commands()")):
        commands += chosen
        yield
        try:
            machine.step(restore(chosen[0]))
        except Exception:
            continue


def _choose(options: Any, random: Random, source: str) -> list[Json]:
    """One option in stored form, or none if there are none."""
    if not (options := list(options)):
        return []
    try:
        return [store(options[int(random.random() * len(options))])]
    except ValueProblem as problem:
        raise InputError(f"{source} gave a value that can't be stored: {problem}", hint="Give plain data.") from None
