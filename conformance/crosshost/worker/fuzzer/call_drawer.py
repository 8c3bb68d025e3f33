"""Draws calls of a subject's functions: afresh from their type hints, or by changing calls that are known."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from random import Random

from crosshost.errors import InputError
from crosshost.suite.case import patched, split_now
from crosshost.values.stored import Json, ValueProblem, dump, restore
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.fuzzer.callables import Callables
from crosshost.worker.fuzzer.datetimes import Datetimes
from crosshost.worker.fuzzer.nudges import Nudges
from crosshost.worker.fuzzer.options import Chooser, Drawer
from crosshost.worker.fuzzer.own_constants import Boundary, Definitions, OwnConstants
from crosshost.worker.fuzzer.validated import ValidatedParameters
from crosshost.worker.hints.array_axes import axes_used
from crosshost.worker.hints.arrays import Array, note_examples
from crosshost.worker.hints.drawing import as_typed
from crosshost.worker.hints.hint import Hint, Misfit, NoValue

# The shares of calls that are a known one changed, and whose arguments are then made to relate.
_CHANGED_SHARE = 0.45
_RELATED_SHARE = 0.25
# In a search, the share of a module's calls in which one integer is at the limit.
_LIMIT_SHARE = 0.1
# Among this many functions, one function's constants get lost in those of the module.
_MANY_FUNCTIONS = 5
# The shares of calls that are then drawn with its own constants alone, and that are moved to one of its boundaries.
_OWN_SHARE = 0.75
_BOUNDARY_SHARE = 0.35
# Of the calls of a function that validates an argument with a model, the share in which that model supplies it.
_VALIDATED_SHARE = 0.8
_ATTEMPTS = 5
_MAX_KNOWN = 2000


class CallDrawer(Drawer):
    def __init__(self, subject: Callables):
        self._subject = subject
        # For each function, the arguments of written calls, and of calls that reached new code.
        self._written: dict[str, list[Arguments]] = defaultdict(list)
        self._promising: dict[str, list[Arguments]] = defaultdict(list)
        self._own: dict[str, OwnConstants] = {}
        self._validated = cache(ValidatedParameters)
        for case in subject.reference.examples:
            for command in case.commands:
                self._remember(self._written, command)
        self._note_arrays()

    def _note_arrays(self) -> None:
        """The cases and the source tell an array's dtype and axes where its hint doesn't."""
        subject = self._subject
        calls = [(subject.callees[name], given) for name, known in self._written.items() for given in known]
        if constructor := getattr(subject, "constructor", None):
            specs = [patched(subject.reference.spec, split_now(case.spec)[1]) for case in subject.reference.examples]
            calls += [(constructor, constructor.from_names(spec)) for spec in (subject.reference.spec, *specs)]
        takers = {
            callee
            for callee in dict(calls)
            if any(isinstance(part, Array) for hint in callee.hints for part in hint.walk())
        }
        for callee in [*subject.callees.values(), *filter(None, [constructor])]:
            for name, slot in callee.by_name.items():
                for array in (option for option in slot.hint.options if isinstance(option, Array)):
                    array.note_axes(callee.name, name, axes_used(callee.function, name))
        for callee, given in calls:
            for slot, value in callee.slots(given) if callee in takers else ():
                note_examples(slot.hint, value, callee.name, slot.name)

    @property
    def parameters(self) -> Iterator[tuple[str, str, Hint]]:
        """Each function's name, with the name and the hint of each of its parameters."""
        callees = [*self._subject.callees.values(), *filter(None, [getattr(self._subject, "constructor", None)])]
        return ((callee.name, name, slot.hint) for callee in callees for name, slot in callee.by_name.items())

    @property
    def is_given_arrays(self) -> bool:
        """Whether a case has a NumPy array as an argument."""
        return any(b'{"#ndarray":' in dump([case.spec, case.commands]) for case in self._subject.reference.examples)

    def learn(self, command: Json) -> None:
        self._remember(self._promising, command)

    def _remember(self, known: dict[str, list[Arguments]], command: Json) -> None:
        with suppress(ValueProblem):
            callee, given = self._subject.parse(command)
            if len(known[callee.name]) < _MAX_KNOWN:
                known[callee.name].append(given)

    def obstacle(self, callee: Callee) -> str:
        return "" if self._written[callee.name] else callee.obstacle

    @cached_property
    def _callees(self) -> list[tuple[Callee, bool]]:
        """The functions that can be drawn, each with whether its hints alone are enough for that."""
        return [(callee, not callee.obstacle) for callee in self._subject.callees.values() if not self.obstacle(callee)]

    def draw(self, chooser: Chooser) -> Json:
        callees = [pair for pair in self._callees if pair[1] or not chooser.unaided] or self._callees
        if chooser.searching:
            # `record` draws them all the same, so that a function is checked as soon as it is ported.
            callees = [pair for pair in callees if pair[0].has_twin] or callees
        subject, random, count = self._subject, chooser.random, len(callees)
        chooser.primitives.begin(again=False)
        # A class gets further if a case favours some methods. A module's calls have nowhere to get.
        evenly = subject.interface.independent_steps or random.random() < 0.5
        callee, is_hinted = callees[random.randrange(count) if evenly else chooser.primitives.integer(0, count - 1)]
        own = self._own_constants(callee) if count >= _MANY_FUNCTIONS and not chooser.unaided else None
        constants = own.constants if own and random.random() < _OWN_SHARE else subject.constants
        chooser.primitives.constants = constants
        nudges = Nudges(random, constants)
        pools = [pool for pool in (self._written[callee.name], self._promising[callee.name]) if pool]
        given = None
        if pools and (not is_hinted or (not chooser.unaided and random.random() < _CHANGED_SHARE)):
            given = self._changed(callee, nudges, random.choice(pools), chooser)
        given = given or (self._fresh(callee, chooser) if is_hinted else random.choice(pools[0]))
        if (validated := self._validated(callee)) and random.random() < _VALIDATED_SHARE:
            by_model = validated.drawn_into(given, random)
            return subject.command(callee, by_model if subject.allows(callee, by_model) else given)
        if chooser.searching and is_hinted and subject.interface.independent_steps and random.random() < _LIMIT_SHARE:
            extreme = Arguments(*nudges.at_the_limit(list(given)))
            return subject.command(callee, extreme if subject.allows(callee, extreme) else given)
        if own and own.boundaries and random.random() < _BOUNDARY_SHARE:
            return subject.command(callee, self._at_boundaries(callee, nudges, given, own.boundaries, random))
        if random.random() < _RELATED_SHARE:
            related = Arguments(*nudges.related(list(given)))
            given = related if related != given and subject.allows(callee, related) else given
        return subject.command(callee, given)

    def _own_constants(self, callee: Callee) -> OwnConstants:
        if callee.name not in self._own:
            self._own[callee.name] = self._definitions.of(callee.name, self._subject.constants.patterns)
        return self._own[callee.name]

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(map(inspect.getmodule, self._subject.code()))

    def _at_boundaries(
        self, callee: Callee, nudges: Nudges, given: Arguments, boundaries: list[Boundary], random: Random
    ) -> Arguments:
        """Moves arguments to a boundary, or to several, since one condition may guard another."""
        names = [slot.name for slot in callee.positional]
        for boundary in random.choices(boundaries, k=random.choice((1, 1, 2, 3))):
            moved = Arguments(*nudges.at_a_boundary(list(given), names, boundary))
            given = moved if self._subject.allows(callee, moved) else given
        return given

    @cached_property
    def datetimes(self) -> Datetimes:
        return Datetimes(self._subject, [callee for callee, _ in self._callees], self._definitions)

    def _fresh(self, callee: Callee, chooser: Chooser) -> Arguments:
        drawing = self._subject.drawing(chooser, callee)
        try:
            given = callee.draw(drawing)
        except NoValue as lack:
            raise InputError(str(lack), hint=self._subject.how_to_draw) from None
        if not self._subject.interface.independent_steps:
            chooser.seen.values += drawing.in_this_call.values
        return given

    def _changed(self, callee: Callee, nudges: Nudges, known: list[Arguments], chooser: Chooser) -> Arguments | None:
        random = chooser.random
        for _ in range(_ATTEMPTS):
            arguments = self._tagged(callee, random.choice(known))
            for _ in range(random.choice((1, 1, 1, 2, 3))):
                arguments = nudges.changed(arguments, list(random.choice(known)))
            if self._subject.allows(callee, Arguments(*arguments)):
                return Arguments(*arguments)
        return None

    def _tagged(self, callee: Callee, given: Arguments) -> Json:
        """A written "19.99" is to be changed as the Decimal that it is, not as a text."""
        if all(hint.is_plain and not hint.parts for hint in callee.hints):
            return list(given)
        try:
            return as_typed(list(callee.read(Arguments(*restore(list(given))))))
        except (Misfit, ValueProblem):
            return list(given)
