"""Breadth-first search over the reference's states."""

from collections.abc import Hashable, Iterator
from contextlib import closing
from hashlib import blake2b
from random import Random
from typing import Any

from crosshost.errors import InputError
from crosshost.values.canonical import encode
from crosshost.values.stored import Json, ValueProblem
from crosshost.worker.fuzzer.options import stored
from crosshost.worker.journal import Journal
from crosshost.worker.messages import (
    BEYOND_LIMIT,
    CRASHED,
    Expand,
    FindShortcuts,
    HiddenState,
    Transitions,
    Unexplorable,
)
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.subjects.subject import Subject

# The random walks that check whether the snapshot holds the whole state.
_WALKS = 100
_WALK_STEPS = 30


class _NotAList(Exception):
    """The commands are drawn, so they can't all be tried."""


def list_specs(subject: Subject) -> list[Json] | Unexplorable:
    if subject.patches is not None and type(subject.patches) is not list:
        return Unexplorable("its specs() is a strategy, and --all-specs needs a list")
    return [stored(patch, "specs()") for patch in subject.patches or ()]


def expand(subject: Subject, request: Expand) -> Iterator[Transitions | HiddenState | Unexplorable | None]:
    with closing(Journal(request.journal)) as journal:
        search, rows = _Search(subject, request.patch, journal), []
        try:
            for row in search.run(request.depth, request.max_states, None):
                # Whoever writes key() may well mean to take unlike states for one.
                if row is not None and not subject.has_own_key:
                    rows.append(row)
                yield row
            if rows:
                yield from search.find_hidden_state(rows)
        except _NotAList:
            yield Unexplorable("its commands() gives a strategy, not a list")


def shortcuts(subject: Subject, request: FindShortcuts) -> Iterator[list[Json] | None]:
    case, steps = request.case, request.max_steps
    with closing(Journal(request.journal)) as journal:
        search = _Search(subject, case.spec, journal)
        machine, keys = search.replayer.arrive(case.spec, []), []
        for command in case.commands if machine is not None else ():
            keys.append(search.key(machine) if advance(machine, command) else None)
        try:
            yield from (None for _ in search.run(len(case.commands) - 1, steps, steps) if journal.heartbeat_due())
        except _NotAList:
            return
        for step, key in enumerate(keys, 1):
            if key in search.numbers and len(path := search.path(search.numbers[key])) < step:
                yield [*path, *case.commands[step:]]


class _Search:
    def __init__(self, subject: Subject, patch: Json, journal: Journal):
        self._subject, self._patch, self._journal = subject, patch, journal
        self.replayer = Replayer(subject)
        self.numbers: dict[Hashable, int] = {}
        # For each state, the state and the command from which it was first reached.
        self._parents: list[tuple[int, Json]] = [(0, None)]

    def path(self, state: int) -> list[Json]:
        commands = []
        while state:
            state, command = self._parents[state]
            commands.append(command)
        return commands[::-1]

    def run(self, depth: int | None, max_states: int, max_steps: int | None) -> Iterator[Transitions | None]:
        spent = 0
        # The list grows as it is read. Machines are rebuilt, not copied: a copy may share state with its original.
        for state, _ in enumerate(self._parents):
            path = self.path(state)
            if len(path) == depth or (max_steps is not None and spent > max_steps):
                return
            self._journal.begin(self._patch, path)
            machine = self.replayer.arrive(self._patch, path)
            if machine is None or (not state and not self._start_at(machine)):
                yield Transitions([])
                continue
            if type(options := self._subject.commands(machine)) is not list:
                raise _NotAList
            targets: list[tuple[Json, int]] = []
            for command in [self._subject.stored_command(option) for option in options]:
                self._journal.begin(self._patch, [*path, command])
                machine = self.replayer.arrive(self._patch, path) if targets else machine
                key = self.key(machine) if machine is not None and advance(machine, command) else None
                targets.append((command, self._number(key, state, command, max_states)))
                if self._journal.heartbeat_due():
                    yield None
            spent += len(targets) * (len(path) + 1)
            yield Transitions(targets)
            if any(target == BEYOND_LIMIT for _, target in targets):
                return

    def find_hidden_state(self, rows: list[Transitions]) -> Iterator[HiddenState | None]:
        """Takes long ways through the states. A machine that leaves them keeps more than its snapshot shows."""
        random = Random(0)
        for _ in range(_WALKS):
            machine, state, commands, index = self.replayer.arrive(self._patch, []), 0, list[Json](), 0
            while machine is not None and len(commands) < _WALK_STEPS and state < len(rows) and rows[state].targets:
                targets = rows[state].targets
                # Half the time the same choice again, as a hidden counter may need several pushes to show.
                if index >= len(targets) or random.random() < 0.5:
                    index = random.randrange(len(targets))
                command, state = targets[index]
                commands.append(command)
                self._journal.begin(self._patch, commands)
                if state < 0 or not advance(machine, command):
                    break
                if self.numbers.get(self.key(machine)) != state:
                    yield HiddenState(commands)
                    return
            yield None

    def _start_at(self, machine: Any) -> bool:
        if (key := self.key(machine)) is not None:
            self.numbers[key] = 0
        return key is not None

    def _number(self, key: Hashable, parent: int, command: Json, max_states: int) -> int:
        if key is None:
            return CRASHED
        if key not in self.numbers:
            if len(self._parents) >= max_states:
                return BEYOND_LIMIT
            self.numbers[key] = len(self._parents)
            self._parents.append((parent, command))
        return self.numbers[key]

    def key(self, machine: Any) -> Hashable:
        """What identifies the machine's state, or None if its snapshot can't be taken."""
        if not self._subject.has_own_key:
            try:
                return _digest(self._subject.state_key(machine))
            except Exception:
                return None
        key = self._subject.state_key(machine)
        try:
            return _digest(key)
        except ValueProblem as problem:
            if isinstance(key, Hashable) and type(key).__hash__ is not object.__hash__:
                return (key,)
            raise InputError(f"key() gave a value that can't be compared: {problem}", hint="Give plain data.") from None


def _digest(value: object) -> bytes:
    # 128 bits, since two states with one digest would leave one of them unexplored.
    return blake2b(encode(value), digest_size=16).digest()
