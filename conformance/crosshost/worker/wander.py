"""The fuzzer's walks over the reference. Unlike `generate`, each learns from those before it."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from random import Random
from typing import Any

from crosshost.values.stored import Json, dump
from crosshost.worker.journal import Journal
from crosshost.worker.landmarks import Landmarks, Trail, features_of
from crosshost.worker.offers import Chooser, Offers
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.subject import Subject

_RESUMED_SHARE = 0.6
_SCOUTED_FROM_A_LIST, _SCOUTED_FROM_A_STRATEGY = 40, 12
_SCOUTING_HEAD_START = 50_000
_MAX_REMEMBERED_MOVES = 500_000
# A move after which the hosts differed counts as tried this often.
_SPOILT = 1_000_000

_wanderers: dict[int, "_Wanderer"] = {}


def outline(subject: Subject) -> Iterator[str]:
    yield "function" if subject.is_function else "machine" if Offers(subject).has_commands else "mute"


def wander(
    subject: Subject, spec: Json, seed: int, numbers: list[int], steps: int, spoilt: Json, fatal: Json, journal: str
) -> Iterator[Json]:
    """Yields `{"spec", "commands", "listed"}` for each number, and None as a heartbeat.

    `spoilt` gives the number and step of each case of the last call that failed; `fatal`, commands that hung or died.
    """
    yield None
    if id(subject) not in _wanderers:
        _wanderers[id(subject)] = _Wanderer(subject, spec, steps)
    wanderer = _wanderers[id(subject)]
    wanderer.learn(spoilt, fatal)
    with closing(Journal(journal)) as notes:
        for number in numbers:
            yield from wanderer.walk(number, Random(f"{seed}/{number}"), notes)


def _verb(command: Json) -> object:
    """What kind of command this is, as far as its first word tells."""
    if type(command) is list or type(command) is dict:
        members = command.values() if type(command) is dict else command
        return next((it for it in members if type(it) is str), None) or dump(command)[:24]
    return command


class _Style:
    """How one case chooses. Leaving some commands out and repeating others gets further than even odds do."""

    def __init__(self, random: Random):
        self.repeats = random.choice((0, 0, 0, 0.3, 0.7, 0.95))
        self.bias = random.choice((0, 0, 1, 4))
        self.curious = random.random() < 0.6
        self.wary = random.random() < 0.6
        self.tastes: dict[object, float] = {}
        self.last: list[Any] = []


class _Wanderer:
    def __init__(self, subject: Subject, spec: Json, steps: int):
        self.offers = Offers(subject)
        self._replayer, self._steps = Replayer(subject, spec), steps
        self._landmarks = Landmarks()
        self._moves: Counter[int] = Counter()
        self._used: Counter[object] = Counter()
        self._blamed: Counter[object] = Counter()
        self._fatal: set[object] = set()
        self._walked_steps = 0
        self._scouted_steps: Counter[object] = Counter()
        # The last call's trails, each with its moves by step.
        self._recent: dict[int, tuple[Trail, dict[int, int]]] = {}

    def learn(self, spoilt: Json, fatal: Json) -> None:
        """The commonest fault would end most cases early, so later ones steer around it."""
        self._fatal = set(map(_verb, fatal))
        if len(self._moves) > _MAX_REMEMBERED_MOVES:
            self._moves.clear()
        for number, step in spoilt:
            if number in self._recent:
                trail, moves = self._recent[number]
                trail.spoilt_at = min(trail.spoilt_at, step)
                if step in moves:
                    self._moves[moves[step]] = _SPOILT
                    self._blamed[_verb(trail.commands[step - 1])] += 1
        self._recent.clear()

    def walk(self, number: int, random: Random, journal: Journal) -> Iterator[Json]:
        chooser, style, subject = Chooser(self.offers, random), _Style(random), self.offers.subject
        to_scout = random.random() < 0.6
        resumed = random.random() < _RESUMED_SHARE
        start = self._landmarks.choose(random, self._steps, to_scout=to_scout) if resumed else None
        trail = Trail(start.trail.patch, start.trail.commands[: start.depth]) if start else Trail(chooser.patch(), [])
        commands, moves, listed = trail.commands, dict[int, int](), True
        self._recent[number] = trail, moves
        goal = None
        if start and to_scout and not start.scouted and self._may_scout(start.where):
            goal, start.scouted = start.where, True
        journal.begin(trail.patch, commands)
        machine = self._replayer.arrive(trail.patch, commands)
        while machine is not None and len(commands) < self._steps:
            try:
                state = 0 if subject.is_function else self._landmarks.visit(features_of(machine), trail)
            except Exception:
                break  # Running the case will report it.
            options = self.offers.commands(machine)
            listed = listed and type(options) is list
            chosen = None
            if goal is not None:
                chosen = yield from self._scout(chooser, trail, options, state, goal, journal)
                goal = goal if chosen else None
            if not (chosen := chosen or self._choose(chooser, style, options, state, fresh=bool(start) and not moves)):
                break
            command, move = chosen
            commands.append(command)
            if not subject.is_function:
                moves[len(commands)] = move
                self._moves[move] += 1
                journal.add(command)
                if not advance(machine, command):
                    break
            if journal.heartbeat_due():
                yield None
        self._walked_steps += len(commands)
        yield {"spec": trail.patch, "commands": commands, "listed": listed}

    def _may_scout(self, where: object) -> bool:
        """Scouting takes a few times the steps that walking does at most, and no place in the state gets them all."""
        allowance, spent = _SCOUTING_HEAD_START + self._walked_steps, self._scouted_steps
        return spent.total() < 4 * allowance and spent[where] < allowance / max(self._landmarks.places, 4)

    def _scout(
        self, chooser: Chooser, trail: Trail, options: Any, state: int, goal: object, journal: Journal
    ) -> Generator[None, None, tuple[Json, int] | None]:
        """A command that takes one place in the state further. Looking ahead opens locks that chance never would."""
        if type(options) is list:
            tries = chooser.random.sample(options, min(len(options), _SCOUTED_FROM_A_LIST))
        else:
            tries = [option for _ in range(_SCOUTED_FROM_A_STRATEGY) for option in chooser.pick(options)]
        found = None
        for command in map(self.offers.command, tries):
            move, commands = hash((state, dump(command))), [*trail.commands, command]
            if self._moves[move] >= _SPOILT or _verb(command) in self._fatal:
                continue
            self._scouted_steps[goal] += len(commands)
            journal.begin(trail.patch, commands)
            with suppress(Exception):
                features = features_of(self._replayer.arrive(trail.patch, commands))
                if self._landmarks.leads_on(features, goal, len(commands)):
                    found = command, move
                    break
            if journal.heartbeat_due():
                yield None
        journal.begin(trail.patch, trail.commands)
        return found

    def _choose(
        self, chooser: Chooser, style: _Style, options: Any, state: int, *, fresh: bool
    ) -> tuple[Json, int] | None:
        """The best of a few draws. At a `fresh` start from a landmark, that is the least tried there."""
        random, listed = chooser.random, type(options) is list
        again = bool(style.last) and random.random() < style.repeats
        best: tuple[float, list[Any], Json, int] | None = None
        for attempt in range(12 if listed else 4):
            if listed and again and not attempt and style.last[0] in options:
                option = style.last
            elif not (option := chooser.pick(options, again=again and not attempt)):
                return None
            command = self.offers.command(option[0])
            if self.offers.subject.is_function:
                style.last, style.repeats = option, min(style.repeats, 0.02)
                return command, 0
            verb, move = _verb(command), hash((state, dump(command)))
            tried = self._moves[move]
            appeal = self._appeal(verb, tried, style)
            if listed and (fresh or not again):
                if verb not in style.tastes:
                    style.tastes[verb] = random.random() ** style.bias
                appeal *= 0.01 / (1 + tried) if fresh and tried else 1 if fresh else style.tastes[verb]
                appeal *= 0.3 if style.curious and tried else 1
            score = appeal / (random.random() or 1)
            if best is None or score > best[0]:
                best = score, option, command, move
            if score >= 1:
                break
        assert best
        _, style.last, command, move = best
        if len(self._used) < _MAX_REMEMBERED_MOVES:
            self._used[_verb(command)] += 1
        return command, move

    def _appeal(self, verb: object, tried: int, style: _Style) -> float:
        if verb in self._fatal:
            return 1e-6
        if tried >= _SPOILT:
            return 0.001
        if style.wary and (blamed := self._blamed.get(verb)):
            return 1 / (1 + 2 * self._steps * blamed / (self._used[verb] + 1))
        return 1
