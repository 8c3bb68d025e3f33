"""How the fuzzer chooses a command: by the leanings of the case at hand, and by what all cases so far have met."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from crosshost.suite.interface import Interface
from crosshost.values.stored import Json, dump
from crosshost.worker.fuzzer.options import Chooser, Options
from crosshost.worker.subjects.subject import Subject

_MAX_REMEMBERED = 500_000
# A command after which the hosts differed counts as tried this often in its state.
_FAILED = 1_000_000
# Drawing from a strategy takes some twenty times as long as choosing from a list, so it gets fewer tries.
_TRIES_FROM_A_LIST = 12
_TRIES_FROM_A_STRATEGY = 4
_SEVERAL_FROM_A_LIST = 40
_SEVERAL_FROM_A_STRATEGY = 12


class History:
    """Which commands were tried in which states, and which led to a failure."""

    def __init__(self, interface: Interface, steps: int):
        self._verb, self._steps = interface.verb, steps
        self._tried: Counter[int] = Counter()
        self._uses: Counter[Hashable] = Counter()
        self._failures: Counter[Hashable] = Counter()
        self._fatal: set[Hashable] = set()

    def note_use(self, state: int, command: Json) -> None:
        if len(self._tried) > _MAX_REMEMBERED:
            for counter in (self._tried, self._uses, self._failures):
                counter.clear()
        self._tried[hash((state, dump(command)))] += 1
        self._uses[self._verb(command)] += 1

    def note_failure(self, state: int, command: Json) -> None:
        self._tried[hash((state, dump(command)))] = _FAILED
        self._failures[self._verb(command)] += 1

    def avoid(self, fatal: Sequence[Json]) -> None:
        self._fatal = set(map(self._verb, fatal))

    def times_tried(self, state: int, command: Json) -> int:
        return self._tried.get(hash((state, dump(command))), 0)

    def safety(self, verb: Hashable, times_tried: int, *, cautious: bool) -> float:
        """From 1 down to nearly 0, the likelier the command is to end in a failure that has been seen already."""
        if verb in self._fatal:
            return 1e-6
        if times_tried >= _FAILED:
            return 0.001 if cautious else 0.5
        if cautious and (failures := self._failures.get(verb)):
            return 1 / (1 + 2 * self._steps * failures / (self._uses[verb] + 1))
        return 1


class Choices:
    """Chooses the commands of one case. Favouring a few verbs gets further than choosing all with even odds.

    With even odds of "push" and "pop", for example, a stack never grows deep.
    """

    def __init__(self, subject: Subject, chooser: Chooser, history: History):
        self._subject, self._chooser, self._history = subject, chooser, history
        self._random = random = chooser.random
        self._independent = subject.interface.independent_steps
        self._named = len(subject.interface.operations) > 1
        self._repeat_chance = 0.02 if self._independent else random.choice((0, 0, 0, 0.3, 0.7, 0.95))
        # At 0 all verbs weigh the same; the higher, the more this case favours a few.
        self._bias = random.choice((0, 0, 1, 4))
        self._prefers_untried, self._cautious = random.random() < 0.6, random.random() < 0.6
        self._weights: dict[Hashable, float] = {}
        self._last: list[Any] = []

    def several(self, options: Options, state: int) -> list[Json]:
        """Commands to look ahead with. None of them is known to fail."""
        if type(options) is list:
            drawn = self._random.sample(options, min(len(options), _SEVERAL_FROM_A_LIST))
        else:
            drawn = [option for _ in range(_SEVERAL_FROM_A_STRATEGY) for option in self._chooser.pick(options)]
        history, verb = self._history, self._subject.interface.verb
        return [
            command
            for command in map(self._subject.stored_command, drawn)
            if history.safety(verb(command), history.times_tried(state, command), cautious=False) == 1
        ]

    def one(self, options: Options, state: int, *, resuming: bool) -> list[Json]:
        """The best of a few draws, if there is any. When `resuming` from the corpus, that is the least tried."""
        listed, best, command = type(options) is list, -1.0, []
        again = bool(self._last) and self._random.random() < self._repeat_chance
        for attempt in range(_TRIES_FROM_A_LIST if listed else _TRIES_FROM_A_STRATEGY):
            repeating = again and not attempt
            if listed and repeating and self._last[0] in options:
                option = [options[options.index(self._last[0])]]
            elif not (option := self._chooser.pick(options, again=repeating)):
                break
            candidate = self._subject.stored_command(option[0])
            weight = self._weight(candidate, state, resuming=resuming and listed, by_verb=listed and not repeating)
            # A candidate is taken at once with a chance equal to its weight.
            if (score := weight / (self._random.random() or 1)) > best:
                best, self._last, command = score, option, [candidate]
            if score >= 1:
                break
        return command

    def _weight(self, command: Json, state: int, *, resuming: bool, by_verb: bool) -> float:
        if self._independent:
            return self._history.safety(self._subject.interface.verb(command), 0, cautious=False) if self._named else 1
        verb, tried = self._subject.interface.verb(command), self._history.times_tried(state, command)
        safety = self._history.safety(verb, tried, cautious=self._cautious)
        if resuming:
            return safety * (0.01 / tried if tried else 1)
        if not by_verb:
            return safety
        if verb not in self._weights:
            self._weights[verb] = self._random.random() ** self._bias
        return safety * self._weights[verb] * (0.3 if self._prefers_untried and tried else 1)
