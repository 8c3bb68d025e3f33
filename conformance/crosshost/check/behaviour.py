"""What a change of the reference did to the recorded cases, by function and path, as a reviewer can judge it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crosshost.compare.rules import Comparer, within_one_side
from crosshost.golden import Entry
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.calls import called_name
from crosshost.values.canonical import parse
from crosshost.values.paths import generalize
from crosshost.values.readable import command_text, readable
from crosshost.values.stored import Json, dump
from crosshost.words import counted

_EXAMPLES = 2
_MAX_KINDS = 200
_PATHS_OF_A_STEP = 5
_LENGTH = 300


class Example(NamedTuple):
    size: tuple[int, int]
    text: str


@dataclass
class Changed:
    """All the changes at one path of one function's frames."""

    steps: int = 0
    examples: list[Example] = field(default_factory=list)


class BehaviourChanges:
    def __init__(self, suite: Suite):
        self._comparer, self._lone_name = Comparer(within_one_side(suite.rules)), suite.reference.rpartition(":")[2]
        self.kinds: dict[tuple[str, str], Changed] = {}
        # Changed cases whose old frames the golden file doesn't hold.
        self.unseen = 0

    def add(self, case: Case, old: Entry, new: Entry) -> None:
        before, after = old.recorded_frames(), new.recorded_frames()
        self.unseen += not (before and after)
        for step, frames in enumerate(zip(before, after, strict=False)):
            errors = [
                entry.trace.raised[step].classes[0] if step in entry.trace.raised else None for entry in (old, new)
            ]
            differences = self._comparer.glance(*frames)
            if errors[0] != errors[1]:
                outcomes = [
                    f"raises {error}" if error else readable(parse(frame)["result"], _LENGTH)
                    for error, frame in zip(errors, frames, strict=True)
                ]
                self._note(case, step, frames[1], {"error": ("", outcomes[0], outcomes[1])})
            elif differences:
                shown = {
                    generalize(one.path): (one.path, _shown(one.expected), _shown(one.actual))
                    for one in reversed(differences)
                }
                self._note(case, step, frames[1], dict(sorted(shown.items())[:_PATHS_OF_A_STEP]))
            # From here on the state differs, and so would everything else.
            if any(one.steps[0] == "state" and one.steps[1:2] != ("#arguments",) for one in differences):
                return

    def _note(self, case: Case, step: int, frame: str, changes: dict[str, tuple[str, str, str]]) -> None:
        command: Json = case.commands[step - 1] if step else None
        stateless = frame.endswith('"state":null}')
        if stateless and type(command) is list:
            command = {"call": self._lone_name, "args": command}
        call = (command_text(command, _LENGTH) or readable(command, _LENGTH)) if step else "at the start"
        where = "" if stateless or not step else f' (step {step} of "{case.name}")'
        for general, (path, before, after) in changes.items():
            key = called_name(command) or "", general
            if key in self.kinds or len(self.kinds) < _MAX_KINDS:
                kind = self.kinds.setdefault(key, Changed())
                label = "" if path in ("", "result") else f"{path} "
                example = Example(
                    (0 if stateless else step, len(dump(command))), f"{call}: {label}{before} \u2192 {after}{where}"
                )
                kind.steps, kind.examples = kind.steps + 1, sorted({*kind.examples, example})[:_EXAMPLES]

    def summary(self) -> Iterator[tuple[str, list[str]]]:
        """A heading and its smallest examples for each kind of change, the commonest first."""
        for (function, path), kind in sorted(self.kinds.items(), key=lambda pair: (-pair[1].steps, pair[0])):
            what = "whether or what it raises" if path == "error" else path
            heading = f"{function}: {what}" if function else what
            yield (
                f"{heading} changed in {counted(kind.steps, 'call' if function else 'step')}",
                [one.text for one in kind.examples],
            )

    def lines(self, most: int) -> list[str]:
        kinds = list(self.summary())
        lines = [line for heading, examples in kinds[:most] for line in (heading, *(f"  {text}" for text in examples))]
        return lines + [f"and {counted(len(kinds) - most, 'more kind')} of change"] * (len(kinds) > most)


def _shown(text: str | None) -> str:
    return "(missing)" if text is None else readable(parse(text), _LENGTH)
