"""What a change of the reference did to the recorded cases, as a reviewer can judge it.

Steps after which the state is still the recorded one are counted by function and path. Once a case's state differs,
the rest follows from that, so only two things count: the step at which it began, and how the case ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crosshost.check.endings import Endings
from crosshost.check.first_changes import FirstChange, Lead, following_paths, leads_among
from crosshost.compare.rules import Comparer, Difference, in_order, within_one_side
from crosshost.golden import Entry
from crosshost.suite.case import Case, patched
from crosshost.suite.model import Suite
from crosshost.values.calls import called_name
from crosshost.values.canonical import parse
from crosshost.values.paths import generalize
from crosshost.values.readable import command_text, readable
from crosshost.values.stored import Json, dump
from crosshost.words import counted, listed

_EXAMPLES = 2
_MAX_KINDS = 200
_PATHS_OF_A_STEP = 5
_LENGTH = 300
_SHOWN_NUMBERS = 6
_SHOWN_PATHS = 4
# With more leads than this for one function, the later ones mostly follow from the first.
_SHOWN_LEADS = 3


class Example(NamedTuple):
    size: tuple[int, int]
    text: str


class Section(NamedTuple):
    heading: str
    lines: Sequence[str] = ()


@dataclass
class Changed:
    """All the changes at one path of one function's frames."""

    steps: int = 0
    examples: list[Example] = field(default_factory=list)


class BehaviourChanges:
    def __init__(self, suite: Suite):
        self._suite = suite
        self._comparer, self._lone_name = Comparer(within_one_side(suite.rules)), suite.reference.rpartition(":")[2]
        self.kinds: dict[tuple[str, str], Changed] = {}
        self.first_changes: list[FirstChange] = []
        self._endings = Endings(self._comparer)
        # Changed cases whose old frames the golden file doesn't hold.
        self.unseen = 0

    def add(self, case: Case, old: Entry, new: Entry, steps: int | None = None) -> None:
        """If the commands have changed too, `steps` is the first step whose command did."""
        before, after = old.recorded_frames(), new.recorded_frames()
        self.unseen += steps is None and not (before and after)
        for step, frames in enumerate(zip(before[:steps], after, strict=False)):
            errors = [
                entry.trace.raised[step].classes[0] if step in entry.trace.raised else None for entry in (old, new)
            ]
            differences = self._comparer.glance(*frames)
            states_part = any(one.steps[0] == "state" and one.steps[1:2] != ("#arguments",) for one in differences)
            if errors[0] != errors[1]:
                outcomes = [
                    f"raises {error}" if error else readable(parse(frame)["result"], _LENGTH)
                    for error, frame in zip(errors, frames, strict=True)
                ]
                self._note(case, step, frames[1], {"error": " \u2192 ".join(outcomes)})
            elif states_part:
                self.first_changes.append(self._at(case, step, frames[1], _by_general_path(differences)))
            elif differences:
                self._note(
                    case, step, frames[1], dict(sorted(_by_general_path(differences).items())[:_PATHS_OF_A_STEP])
                )
            if states_part:
                self._endings.add(case.name, before[-1], after[-1])
                return

    def add_changed_spec(self, old: Entry, new: Entry) -> None:
        """For a case whose own spec has changed, as when the tests pass the game's config to its constructor."""
        specs = [dump(patched(self._suite.inputs.spec, entry.case.spec)).decode() for entry in (old, new)]
        if changes := _by_general_path(Comparer().within(Difference(("spec",), *specs))):
            self.first_changes.append(self._at(new.case, 0, "", changes))
            if (before := old.recorded_frames()) and (after := new.recorded_frames()):
                self._endings.add(new.case.name, before[-1], after[-1])

    def _at(self, case: Case, step: int, frame: str, changes: dict[str, str]) -> FirstChange:
        command: Json = case.commands[step - 1] if step else None
        stateless = frame.endswith('"state":null}')
        if stateless and type(command) is list:
            command = {"call": self._lone_name, "args": command}
        call = (command_text(command, _LENGTH) or readable(command, _LENGTH)) if step else "at the start"
        where = "" if stateless or not step else f' (step {step} of "{case.name}")'
        return FirstChange(
            called_name(command) or "", 0 if stateless else step, len(dump(command)), call, where, changes
        )

    def _note(self, case: Case, step: int, frame: str, changes: dict[str, str]) -> None:
        change = self._at(case, step, frame, changes)
        for path in changes:
            key = change.function, path
            if key in self.kinds or len(self.kinds) < _MAX_KINDS:
                kind = self.kinds.setdefault(key, Changed())
                example = Example((change.step, change.command_length), change.text([path]))
                kind.steps, kind.examples = kind.steps + 1, sorted({*kind.examples, example})[:_EXAMPLES]

    def summary(self, most: int | None = None) -> list[Section]:
        """What changed first, the calls that changed, and how the cases end. At most `most` of the first two."""
        changes = [*self._leads(), *self._kinds()]
        sections = changes[:most]
        if hidden := len(changes) - len(sections):
            sections.append(Section(f"and {counted(hidden, 'more kind')} of change"))
        cases, numbers = counted(self._endings.cases, "changed case"), list(self._endings.lines())
        if most and len(numbers) > _SHOWN_NUMBERS + 1:
            numbers[_SHOWN_NUMBERS:] = [f"and {counted(len(numbers) - _SHOWN_NUMBERS, 'more number')}"]
        if numbers:
            sections.append(Section(f"at the end of {cases}", numbers))
        elif self._endings.cases:
            sections.append(Section(f"at the end of {cases}, the state's top-level numbers are as they were"))
        return sections

    def following(self) -> list[tuple[str, int]]:
        """The paths that differ in a case's first changed step but don't lead, each with its number of cases."""
        return following_paths(self.first_changes, self._shown_and_folded()[0])

    def lines(self, most: int) -> list[str]:
        lines = [line for one in self.summary(most) for line in (one.heading, *(f"  {text}" for text in one.lines))]
        if paths := [path for path, _ in self.following()]:
            lines.append(f"also changed: {_some_of(paths)}")
        if self.first_changes and self.unseen:
            lines.append(f"not counted: {counted(self.unseen, 'changed case')} with only digests in the golden file")
        return lines

    def _leads(self) -> Iterator[Section]:
        shown, folded = self._shown_and_folded()
        for rank, lead in enumerate(shown):
            what = f"{lead.function}: {listed(lead.paths)}" if lead.function else listed(lead.paths)
            examples = list(dict.fromkeys(case.text(lead.paths) for case in lead.cases))
            heading = f"{what} changed first, in {counted(len(lead.cases), 'case')}"
            yield Section(heading, examples[: 1 if rank else _EXAMPLES])
        if folded:
            paths = _some_of(list(dict.fromkeys(lead.paths[0] for lead in folded)))
            yield Section(f"{paths} changed first, in {counted(sum(len(lead.cases) for lead in folded), 'other case')}")

    def _shown_and_folded(self) -> tuple[list[Lead], list[Lead]]:
        shown, folded = list[Lead](), list[Lead]()
        for lead in leads_among(self.first_changes):
            has_room = sum(other.function == lead.function for other in shown) < _SHOWN_LEADS
            (shown if has_room else folded).append(lead)
        return shown, folded

    def _kinds(self) -> Iterator[Section]:
        """The commonest comes first."""
        for (function, path), kind in sorted(self.kinds.items(), key=lambda pair: (-pair[1].steps, pair[0])):
            what = "whether or what it raises" if path == "error" else path
            heading = f"{function}: {what}" if function else what
            heading += f" changed in {counted(kind.steps, 'call' if function else 'step')}"
            yield Section(heading, [one.text for one in kind.examples])


def _by_general_path(differences: Sequence[Difference]) -> dict[str, str]:
    """For each general path, its first difference in words."""
    texts: dict[str, str] = {}
    for one in in_order(differences):
        if (general := generalize(one.path)) not in texts:
            label = "" if one.path in ("", "result") else f"{one.path} "
            texts[general] = f"{label}{_shown(one.expected)} \u2192 {_shown(one.actual)}"
    return texts


def _some_of(paths: Sequence[str]) -> str:
    if len(paths) <= _SHOWN_PATHS + 1:
        return listed(paths)
    return listed([*paths[:_SHOWN_PATHS], counted(len(paths) - _SHOWN_PATHS, "more path")])


def _shown(text: str | None) -> str:
    return "(missing)" if text is None else readable(parse(text), _LENGTH)
