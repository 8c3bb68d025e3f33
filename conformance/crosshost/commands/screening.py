"""Keeps secrets and private attributes out of a suite's fixtures.

What becomes of a case that holds a secret:

- in its name or inputs, if it is written or captured: it is left out of the golden file.
- in its inputs, if it is generated: it loses those commands. It keeps its place, since the header counts the cases.
- only in its frames: it is stored with digests alone, so it is still compared. So is one with a private attribute.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from crosshost.check.stream import batches
from crosshost.compare.rules import Comparer, within_one_side
from crosshost.errors import InputError, short_path
from crosshost.golden import Entry, Reader, unpacked
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.secrets import any_secrets, variables_in
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.canonical import digests_of, parse, write
from crosshost.values.stored import Json, dump
from crosshost.words import counted, listed

_PRIVATE_KEY = re.compile(r'[{,]"(_\w+)":')
_SHOWN_NAMES = 3


def _variables(*values: Json, parts: bool = False) -> set[str]:
    return variables_in(dump(values).decode(), parts=parts)


def _frames_text(entry: Entry) -> str:
    return "\n".join(entry.trace.frames or unpacked(entry.packed))


def _without(names: set[str], value: Json) -> Json:
    if isinstance(value, dict):
        return {key: None if key in names else _without(names, member) for key, member in value.items()}
    return [_without(names, item) for item in value] if isinstance(value, list) else value


def has_secret_inputs(entry: Entry) -> bool:
    return any(_variables(case.spec, case.commands, parts=True) for case in (entry.case, entry.port) if case)


def stored_secrets(suite: Suite) -> set[str]:
    """The variables whose values are in the files that an earlier `record` wrote."""
    found: set[str] = set()
    if any_secrets():
        for file in (suite.golden_file, suite.inputs.captured_file):
            with suppress(OSError), file.open(encoding="utf-8", errors="replace") as lines:
                found = found.union(*map(variables_in, lines))
        with suppress(InputError), Reader(suite.golden_file) as reader:
            for entry in reader:
                found |= variables_in(_frames_text(entry))
    return found


class Screen:
    def __init__(self, session: Session, suite: Suite):
        self._session, self._suite = session, suite
        self._interface = session.interface(suite)
        # The names of the cases, by what became of them and by the variables.
        self._affected: dict[tuple[str, str], dict[str, None]] = {}

    def notes(self) -> Iterator[str]:
        for (outcome, variables), names in self._affected.items():
            quoted = [f'"{name}"' for name in names]
            others = [f"{len(quoted) - _SHOWN_NAMES:,} more"] if len(quoted) > _SHOWN_NAMES else []
            which = listed([*quoted[:_SHOWN_NAMES], *others])
            yield f"the value of {variables} is in {counted(len(names), 'case')} ({which}): {outcome}"

    def _note(self, case: Case, variables: set[str], outcome: str) -> None:
        self._affected.setdefault((outcome, listed(sorted(variables))), {})[case.name] = None

    def _with_ports(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Case]]:
        for batch in batches(cases, lambda case: case):
            yield from zip(batch, self._session.translate(Batch(self._suite, batch)).cases, strict=True)

    def without_secrets(self, cases: Sequence[Case], outcome: str, *, parts: bool = False) -> list[Case]:
        """`outcome` tells the user what becomes of the other cases."""
        if not any_secrets():
            return list(cases)
        kept = []
        for case, port in self._with_ports(cases):
            if found := _variables(case.name, case.spec, case.commands, port.spec, port.commands, parts=parts):
                self._note(case, found, outcome)
            else:
                kept.append(case)
        return kept

    def generated(self, cases: Iterable[Case]) -> Iterator[Case]:
        """A case for each that is given. One whose spec holds a secret becomes an empty case with another's spec."""
        if not any_secrets():
            yield from cases
            return
        waiting: list[Case] = []
        clean: Case | None = None
        in_specs: set[str] = set()
        for case, port in self._with_ports(cases):
            if found := _variables(case.spec, port.spec, parts=True):
                self._note(case, found, "left empty")
                in_specs |= found
                waiting.append(case)
            else:
                clean = case
            if clean:
                yield from (Case(emptied.name, [], clean.spec) for emptied in waiting)
                waiting.clear()
            if not found:
                yield self._without_secret_commands(case, port)
        if waiting:
            message = f"the spec of every generated case holds the value of {listed(sorted(in_specs))}"
            hint = "Set the variable to a made-up value such as x, and record again."
            raise self._suite.error("generate", message, hint)

    def _without_secret_commands(self, case: Case, port: Case) -> Case:
        if not (found := _variables(case.commands, port.commands, parts=True)):
            return case
        self._note(case, found, "those commands are not kept")
        commands = []
        for command, for_port in zip(case.commands, port.commands, strict=True):
            if not _variables(command, for_port, parts=True):
                commands.append(command)
            elif not self._interface.independent_steps:
                # The later commands were drawn for the state that this one led to.
                break
        return replace(case, commands=commands)

    def storable(self, entry: Entry) -> Entry:
        """The entry, without its frames if they hold a secret or a private attribute."""
        text = _frames_text(entry)
        private = self._private_names(entry.case, text)
        if private and self._suite.rules and (blanked := self._blanked(entry, private)):
            entry, text, private = blanked, _frames_text(blanked), set()
        if found := variables_in(text, parts=True):
            self._note(entry.case, found, "only the digests of the results and states are kept")
        elif not private:
            return entry
        return replace(entry, trace=replace(entry.trace, frames=[]), packed="")

    def _private_names(self, case: Case, frames: str) -> set[str]:
        """Only a machine shows private attributes. A key that the inputs have too, such as "_id", is data."""
        if self._interface.operations or not (names := set(_PRIVATE_KEY.findall(frames))):
            return set()
        inputs = self._suite.inputs.spec_text(case.spec) + dump(case.commands).decode()
        return {name for name in names if f'"{name}"' not in inputs}

    def _blanked(self, entry: Entry, private: set[str]) -> Entry | None:
        """The entry with null for each private attribute, if `compare` ignores them all. Rules need the frames."""
        frames = [write(_without(private, parse(frame))).decode() for frame in entry.trace.frames]
        if not frames or not all(map(Comparer(within_one_side(self._suite.rules)).agree, entry.trace.frames, frames)):
            return None
        return replace(entry, trace=replace(entry.trace, frames=frames, digests=digests_of(frames)))


def rotation_note(suite: Suite, variables: set[str], *, removed: bool) -> str:
    names, folder = listed(sorted(variables)), short_path(suite.folder)
    what = (
        f"was in {folder}, and is now removed" if removed else f"is in {folder}, until crosshost record writes it anew"
    )
    return f"the value of {names} {what}. Version control may have a copy, so rotate that key."
