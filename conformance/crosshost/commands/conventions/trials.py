"""Running a few drawn calls on both sides, under one set of conventions after another."""

import builtins
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from crosshost.check.generation import GenerationFault, generated_cases
from crosshost.commands.conventions.port import HOST
from crosshost.errors import InputError
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.conventions import Conventions
from crosshost.suite.interface import Interface
from crosshost.suite.model import REFERENCE, Generate, Members, Suite
from crosshost.suite.outline import CONSTRUCTOR
from crosshost.values.stored import Json
from crosshost.values.trace import FAILED, NO_TWIN, REFUSED

_SAMPLE = Generate(cases=30, steps=12)
SECONDS_FOR_A_CALL = 2
# A constructor may well refuse some specs, so this many are tried to get an object.
_SPECS_FOR_A_START = 8
# After this many cases that ran out of time with no one call to blame, the code is taken to be slow throughout.
_MOST_SLOW_CASES = 3
# A step that raised one of these says nothing of the port's conventions.
_NOT_RUN = (NO_TWIN, REFUSED)


class SlowCall(NamedTuple):
    function: str
    # None for a constructor.
    command: Json
    host: str


@dataclass(frozen=True)
class Trial:
    # The steps that agreed without raising, and all those in which the reference didn't raise.
    score: int
    possible: int
    # For each error class of the reference's own, the classes that the port threw in its place.
    errors: Mapping[str, Counter[str]]
    # `score` and `possible`, by function.
    agreed: Counter[str] = field(default_factory=Counter)
    tried: Counter[str] = field(default_factory=Counter)


class Trials:
    def __init__(self, session: Session, suite: Suite):
        self._session, self._suite = session, suite
        self._variants: dict[str, Suite] = {}
        self._trials: dict[str, Trial] = {}
        self._cases: list[Case] = []
        self._left_out: tuple[str, ...] = ()
        # What the variants check and observe.
        self.members = suite.members

    def _variant(self, conventions: Conventions, members: Members | None = None) -> Suite:
        """Hosts know a suite by its name, so each variant has one of its own."""
        suite, members = self._suite, members or replace(self.members, skip=(*self.members.skip, *self._left_out))
        name, timeout = f"{suite.name} {len(self._variants)}", min(suite.timeout, SECONDS_FOR_A_CALL)
        variant = replace(suite, name=name, conventions=conventions, members=members, timeout=timeout)
        return self._variants.setdefault(repr((conventions, members)), variant)

    def _observing(self, conventions: Conventions, attributes: Sequence[str]) -> Suite:
        return self._variant(conventions, replace(self._suite.members, observe=tuple(attributes)))

    def interface(self, conventions: Conventions) -> Interface:
        return self._session.interface(self._variant(conventions))

    def instance_members(self, conventions: Conventions) -> list[str]:
        """Of an object of the port's class. Empty if none can be built. No method is called."""
        return self._session.port_members(self._observing(conventions, ())) or []

    def draw(self, conventions: Conventions, unpaired: Sequence[str]) -> list[SlowCall]:
        """Draws the cases for all trials. They call no function that is unpaired, or that turns out to hang."""
        self._left_out, self._trials = (), {}
        names, slow = {one.name for one in self.interface(conventions).operations}, list[SlowCall]()
        left_out = list(unpaired)
        while not names <= {*left_out} and CONSTRUCTOR not in left_out:
            self._left_out = tuple(left_out)
            suite = self._variant(conventions)
            if not (call := self._draw(suite) or self._slow_call(suite, REFERENCE) or self._slow_call(suite, HOST)):
                return slow
            slow.append(call)
            left_out.append(call.function)
        self._cases = []
        return slow

    def unreadable(self, conventions: Conventions, attributes: Sequence[str]) -> list[str]:
        """The attributes that one side can't put into a frame, as where they hold functions. No method is called."""
        variant = partial(self._observing, conventions)

        def can_read(observed: Sequence[str], case: Case) -> bool:
            try:
                traces = (self._session.host(host).run(variant(observed), [case])[0] for host in (REFERENCE, HOST))
                return all(trace and not trace.fault and not trace.raised for trace in traces)
            except InputError:
                return False

        cases = [Case("start", []), *(case.until(0) for case in self._suite.inputs.written[:_SPECS_FOR_A_START])]
        if not self._session.interface(variant(())).cannot_draw:
            with suppress(GenerationFault, InputError):
                cases += generated_cases(self._session, variant(()), Generate(cases=_SPECS_FOR_A_START, steps=0))
        start = next((case for case in cases if can_read((), case)), None)
        if start is None or can_read(attributes, start):
            return []
        return [name for name in attributes if not can_read([name], start)]

    def _draw(self, suite: Suite) -> SlowCall | None:
        """Drawing a class's cases runs them."""
        interface = self._session.interface(suite)
        written = suite.inputs.written[: _SAMPLE.cases]
        self._cases = [one for one in written if {*map(interface.operation, one.commands)}.isdisjoint(self._left_out)]
        if interface.cannot_draw:
            return None
        drawn, sample = list[Case](), replace(_SAMPLE, cases=max(_SAMPLE.cases, len(interface.operations)))
        try:
            for case in generated_cases(self._session, suite, sample):
                drawn.append(case)
        except GenerationFault as fault:
            if fault.kind == "timeout" and drawn and not interface.independent_steps:
                return self._call_at(suite, drawn[-1], len(drawn[-1].commands), REFERENCE)
            drawn = drawn[:-1]
        self._cases += drawn
        return None

    def _slow_call(self, suite: Suite, host: str) -> SlowCall | None:
        """One case at a time, so that a hang is waited for only once."""
        supervisor, slow_cases = self._session.host(host), 0
        for index, case in enumerate(self._cases):
            (trace,) = supervisor.run(suite, [case], careful=True)
            if not trace or not trace.fault or trace.fault.kind != "timeout":
                continue
            step = trace.fault.step or 0
            if not self._session.interface(suite).independent_steps:
                return self._call_at(suite, case, step, host)
            (alone,) = supervisor.run(suite, [Case(case.name, case.commands[step - 1 : step])], careful=True)
            if alone and alone.fault:
                return self._call_at(suite, case, step, host)
            if (slow_cases := slow_cases + 1) == _MOST_SLOW_CASES:
                self._cases = [Case(one.name, one.commands[:1]) for one in self._cases[: index + 1]]
                break
        return None

    def _call_at(self, suite: Suite, case: Case, step: int, host: str) -> SlowCall:
        command = case.commands[step - 1] if step else None
        return SlowCall((step and self._session.interface(suite).operation(command)) or CONSTRUCTOR, command, host)

    def best_of(self, current: Conventions, others: Sequence[Conventions]) -> Conventions:
        """The current one wins a tie."""
        for other in others:
            trial = self.run(current)
            if trial.score < trial.possible and self.run(other).score > trial.score:
                current = other
        return current

    def run(self, conventions: Conventions) -> Trial:
        if not self._cases:
            return Trial(0, 0, {})
        if repr(conventions) not in self._trials:
            self._trials[repr(conventions)] = self._run(self._variant(conventions))
        return self._trials[repr(conventions)]

    def _run(self, suite: Suite) -> Trial:
        agreed, tried, interface = Counter[str](), Counter[str](), self._session.interface(suite)
        errors: dict[str, Counter[str]] = defaultdict(Counter)
        runs = (self._session.host(host).run(suite, self._cases) for host in (REFERENCE, HOST))
        for case, expected, actual in zip(self._cases, *runs, strict=True):
            if not expected:
                continue
            for step in range(expected.length):
                raised, agrees = (
                    expected.raised.get(step),
                    bool(actual and expected.digest(step) == actual.digest(step)),
                )
                if actual and step in actual.raised and actual.raised[step].classes[0] in _NOT_RUN:
                    continue
                if not raised:
                    function = (step and interface.operation(case.commands[step - 1])) or CONSTRUCTOR
                    tried[function] += 1
                    agreed[function] += agrees
                # Any two errors agree anyway. It is a team's own classes that are worth telling apart.
                elif raised.classes[0] not in _NOT_RUN and not hasattr(builtins, raised.classes[0]):
                    thrown = actual.raised.get(step) if actual and agrees else None
                    # Under `fails`, a null or a result object has no class to pair.
                    errors[raised.classes[0]].update({thrown.classes[0]} - {FAILED} if thrown else ())
        return Trial(agreed.total(), tried.total(), errors, agreed, tried)
