"""Which input each case of a schema suite gets.

The first cases make each break in the fullest valid input, and the next ones make each again in another. Later cases,
and those of `fuzz`, choose by chance. A valid input may take hundreds of tries, so a few are drawn once and shared.
They have generators of their own, so that a case still depends on its seed and number alone.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random

from crosshost.errors import InputError
from crosshost.suite.field_rules import ROUNDS, Rules
from crosshost.values.paths import format_path
from crosshost.values.stored import Json, dump
from crosshost.worker.schemas.breaks import Break, Route, breaks_of
from crosshost.worker.schemas.inputs import Drafter, Refusals

HOW_TO_DRAW = "Write a case with an input that it accepts, or record its tests with --from-pytest."
# Enough for a check digit behind two other rules.
_TRIES_FOR_THE_FIRST_INPUT = 3000
_FURTHER_INPUTS = 12
# The share of the optional fields that those have.
_GIVEN_SHARE = 0.6
# Of the cases that choose by chance: those that are drawn afresh, and those that change a field or two. The rest break.
_FRESH_SHARE = 0.3
_VARIED_SHARE = 0.4


class Plan:
    def __init__(self, rules: Rules, refusals: Refusals, written: Sequence[Json], further: Callable[[Random], str]):
        """`written` are the inputs of the written cases. `further` makes a text from the constants of the module."""
        self._rules, self._refusals, self._written, self._further = rules, refusals, written, further
        self.breaks = breaks_of(rules)
        self._by_route: dict[Route, list[Json]] = {}

    def _drafter(self, random: Random) -> Drafter:
        return Drafter(self._rules, self._refusals, random, lambda: self._further(random))

    @cached_property
    def _accepted(self) -> list[Json]:
        """The written inputs that are valid, the fullest first."""
        return sorted((one for one in self._written if not self._refusals(one)), key=lambda one: -len(dump(one)))

    @cached_property
    def _valid(self) -> list[Json]:
        """Where drawing finds no valid input, the written cases may have some."""
        first = self._drafter(Random(0)).valid(1, _TRIES_FOR_THE_FIRST_INPUT)
        if not (refused := self._refusals(first)):
            drafter = self._drafter(Random(1))
            drafter.example = first
            others = [drafter.valid(_GIVEN_SHARE) for _ in range(_FURTHER_INPUTS)]
            return [first, *(one for one in others if not self._refusals(one))]
        if self._accepted:
            return self._accepted[:_FURTHER_INPUTS]
        where = f"`{format_path(refused[0])}`" if refused[0] else "the input as a whole"
        raise InputError(f"no input that the model accepts could be drawn: it kept refusing {where}", hint=HOW_TO_DRAW)

    def _leading_to(self, one: Break) -> list[Json]:
        """Inputs that have a place for the break. They are valid, unless no try made one so."""
        if one.route not in self._by_route:
            drafter = self._drafter(Random(repr(one.route)))
            having = [whole for whole in self._valid if drafter.has_route(whole, one.route)]
            if not having and self._refusals(grafted := drafter.with_route(self._valid[0], one.route)):
                having = [whole for whole in self._accepted if drafter.has_route(whole, one.route)]
            self._by_route[one.route] = having or [grafted]
        return self._by_route[one.route]

    def input(self, number: int | None, random: Random) -> Json:
        """`number` is that of a generated case."""
        drafter = self._drafter(random)
        turn, index = (ROUNDS, 0) if number is None else divmod(number, len(self.breaks))
        if turn < ROUNDS:
            first, *others = self._leading_to(one := self.breaks[index])
            return drafter.broken(random.choice(others) if turn and others else first, one, mends_around=turn > 0)
        if (roll := random.random()) < _FRESH_SHARE:
            return drafter.fresh(self._rules.root, _GIVEN_SHARE, guessing=random.random() < 0.3)
        if roll < _FRESH_SHARE + _VARIED_SHARE:
            varied = drafter.varied(random.choice(self._valid))
            return drafter.varied(varied) if random.random() < 0.5 else varied
        one = random.choice(self.breaks)
        return drafter.broken(random.choice(self._leading_to(one)), one, mends_around=False)
