"""The cases of `fuzz`: random walks over the reference. Unlike generated cases, each learns from those before it.

A walk starts afresh, or from an entry of the corpus. From there it may *look ahead*: try each command in turn, and
take one that gives the entry's part of the state a new value. tests/search/test_fuzz.py plants bugs that need this.
"""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from random import Random

from crosshost.values.stored import Json
from crosshost.worker.fuzzer.choices import Choices, History
from crosshost.worker.fuzzer.corpus import Corpus, Walk
from crosshost.worker.fuzzer.features import features_of
from crosshost.worker.fuzzer.options import Chooser
from crosshost.worker.journal import Journal
from crosshost.worker.messages import DrawnCase, Fuzz
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.subjects.subject import Subject

# The shares of walks that start from the corpus, and that look ahead if they do.
_RESUMED_SHARE = 0.6
_LOOK_AHEAD_SHARE = 0.6
# Looking ahead replays the walk for each command. It gets this many steps, and then a few for each that was walked.
_FREE_LOOK_AHEAD_STEPS = 50_000
# Where looking ahead went on for this many steps and then found no way further, a goal has likely been reached.
# Each command is then tried there in a case of its own, and this share of walks are such cases.
_STEPS_TO_A_GOAL = 3
_AT_A_GOAL_SHARE = 0.35
_MAX_WAITING = 400
_PROMISING_SHARE = 0.12

# What `fuzz` has learnt of each subject in its earlier rounds.
_walks: dict[Subject, "RandomWalk"] = {}


def fuzz(subject: Subject, request: Fuzz) -> Iterator[DrawnCase | None]:
    yield None
    if subject not in _walks:
        if request.port_constants:
            subject.constants |= request.port_constants
        _walks[subject] = RandomWalk(subject, request.steps)
    walker = _walks[subject]
    walker.learn(request)
    with closing(Journal(request.journal)) as journal:
        for number in request.numbers:
            yield from walker.draw(number, Random(f"{request.seed}/{number}"), journal)


class RandomWalk:
    def __init__(self, subject: Subject, steps: int):
        self._subject, self._steps = subject, steps
        self._replayer, self._corpus, self._history = Replayer(subject), Corpus(), History(subject.interface, steps)
        self._walked_steps = 0
        self._look_ahead_steps: Counter[object] = Counter()
        # Walks that reached a goal, each with the depth of that goal and a command to try there.
        self._waiting: deque[tuple[Walk, int, Json]] = deque(maxlen=_MAX_WAITING)
        # Walks that reached new code, each with the depth at which it did.
        self._promising: deque[tuple[Walk, int]] = deque(maxlen=_MAX_WAITING)
        # The last round's walks by number, each with the state before each of its steps.
        self._recent: dict[int, tuple[Walk, dict[int, int]]] = {}

    def learn(self, request: Fuzz) -> None:
        """The commonest fault would end most cases early, so later ones steer around it."""
        self._history.avoid(request.fatal)
        for number, step in request.failed:
            if number in self._recent:
                walk, states = self._recent[number]
                walk.failed_at = min(walk.failed_at, step)
                if step in states:
                    self._history.note_failure(states[step], walk.commands[step - 1])
        for number, step in request.promising:
            if number in self._recent and step:
                walk = self._recent[number][0]
                self._subject.learn(walk.commands[step - 1])
                if not self._subject.interface.independent_steps and step < min(walk.failed_at, self._steps):
                    self._promising.append((walk, step))
        self._recent.clear()

    def draw(self, number: int, random: Random, journal: Journal) -> Iterator[DrawnCase | None]:
        chooser, stateful = (
            Chooser(self._subject, random, searching=True),
            not self._subject.interface.independent_steps,
        )
        choices = Choices(self._subject, chooser, self._history)
        walk, part = self._start(chooser)
        commands, states, listed, start = walk.commands, dict[int, int](), True, len(walk.commands)
        self._recent[number] = walk, states
        journal.begin(walk.patch, commands)
        machine = self._replayer.arrive(walk.patch, commands)
        while machine is not None and len(commands) < self._steps:
            try:
                state = self._corpus.visit(features_of(machine, self._subject), walk) if stateful else 0
            except Exception:
                break  # Running the case will report it.
            options = self._subject.commands(machine)
            listed = listed and type(options) is list
            chosen: list[Json] = []
            if part is not None:
                tries = choices.several(options, state)
                if not (chosen := (yield from self._look_ahead(walk, tries, part, journal))):
                    part = None
                    if len(commands) - start >= _STEPS_TO_A_GOAL:
                        self._waiting.extend((walk, len(commands), command) for command in tries)
            if not (chosen := chosen or choices.one(options, state, resuming=0 < start == len(commands))):
                break
            if part is None:
                chosen = [self._subject.instead_of(chosen[0], chooser, machine, walk.patch, commands)]
            commands += chosen
            if stateful:
                states[len(commands)] = state
                self._history.note_use(state, chosen[0])
                journal.add(chosen[0])
                if not advance(machine, chosen[0]):
                    break
            if journal.heartbeat_due():
                yield None
        self._walked_steps += len(commands)
        if chooser.mends:
            journal.begin(walk.patch, commands)
        patch, commands = chooser.mended(walk.patch, commands)
        if not stateful:
            walk.commands = commands  # `learn` finds a call by its step
        yield DrawnCase(patch, commands, listed=listed)

    def _start(self, chooser: Chooser) -> tuple[Walk, object]:
        """How a case begins, and the part of the state for which it looks ahead, if any."""
        random = chooser.random
        if self._waiting and random.random() < _AT_A_GOAL_SHARE:
            walk, depth, command = self._waiting.popleft()
            if depth < walk.failed_at:
                return Walk(walk.patch, [*walk.commands[:depth], command]), None
        if self._promising and random.random() < _PROMISING_SHARE:
            # The latest are the rarest.
            walk, depth = self._promising[max(random.choices(range(len(self._promising)), k=3))]
            return Walk(walk.patch, walk.commands[:depth]), None
        wish, resumed = random.random() < _LOOK_AHEAD_SHARE, random.random() < _RESUMED_SHARE
        if not resumed or not (entry := self._corpus.choose_start(random, self._steps, to_look_ahead=wish)):
            return Walk(chooser.patch(), []), None
        looks_ahead = wish and not entry.looked_ahead and self._may_look_ahead(entry.part)
        entry.looked_ahead |= looks_ahead
        return Walk(entry.walk.patch, entry.walk.commands[: entry.depth]), entry.part if looks_ahead else None

    def _may_look_ahead(self, part: object) -> bool:
        """No one part of the state gets all the steps."""
        allowance, spent = _FREE_LOOK_AHEAD_STEPS + self._walked_steps, self._look_ahead_steps
        return spent.total() < 4 * allowance and spent[part] < allowance / max(self._corpus.changing_parts, 4)

    def _look_ahead(self, walk: Walk, tries: Json, part: object, journal: Journal) -> Generator[None, None, list[Json]]:
        """The first of these commands that takes one part of the state further, if any does."""
        found = []
        for command in tries:
            commands = [*walk.commands, command]
            self._look_ahead_steps[part] += len(commands)
            journal.begin(walk.patch, commands)
            with suppress(Exception):
                features = features_of(self._replayer.arrive(walk.patch, commands), self._subject)
                if self._corpus.is_progress(features, part, len(commands)):
                    found = [command]
                    break
            if journal.heartbeat_due():
                yield None
        journal.begin(walk.patch, walk.commands)
        return found
