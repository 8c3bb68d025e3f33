"""What the cases did with each function of a module, or each method of a class."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from crosshost.check.field_tally import FieldTally
from crosshost.findings import CallSummary, Caveat
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface, Operation
from crosshost.suite.model import Suite
from crosshost.values.calls import called_name
from crosshost.values.trace import Trace
from crosshost.words import listed

# With fewer calls, that all gave one result is no surprise.
_ENOUGH_CALLS = 10


class CallTally:
    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.raised: Counter[str] = Counter()
        # The functions of which some call was not run. That is a gap of its own, so nothing else is said of them.
        self._unrun: set[str] = set()
        # Enough of each function's digests to tell whether they vary.
        self._digests: dict[str, set[str]] = defaultdict(set)
        self._most_arguments: Counter[str] = Counter()
        self._keywords: dict[str, set[str]] = defaultdict(set)
        self._fields = FieldTally()

    def count(self, interface: Interface, case: Case, trace: Trace) -> None:
        self._fields.count(interface, case, trace)
        names = []
        for step, command in enumerate(case.commands[: trace.length - 1] if interface.operations else (), 1):
            if type(command) is list:
                name, count = interface.operations[0].name, len(command)
            else:
                name, count = called_name(command) or "", len(command.get("args", ()))
                if "kwargs" in command:
                    self._keywords[name].update(command["kwargs"])
            if step in trace.raised and trace.left_unrun(step):
                self._unrun.add(name)
                continue
            names.append(name)
            if count > self._most_arguments[name]:
                self._most_arguments[name] = count
            if step in trace.raised:
                self.raised[name] += 1
            elif len(digests := self._digests[name]) < 2:
                digests.add(trace.digest(step) + str(trace.details.get(step, "")))
        self.calls.update(names)

    def summaries(self, interface: Interface) -> tuple[CallSummary, ...]:
        return tuple(CallSummary(one.name, self.calls[one.name], self.raised[one.name]) for one in interface.operations)

    def caveats(self, suite: Suite, interface: Interface, twinless: Sequence[str] = ()) -> Iterator[Caveat]:
        """`twinless` are the uncalled functions that the port lacks. Writing a case wouldn't help those."""
        yield from self._fields.caveats(suite.name)
        if lacking := [name for name in twinless if name not in self._unrun]:
            which = listed(f"{name}()" for name in lacking)
            advice = f"Port it, or pair it through `rename`. To leave it out, add {suite.skip_line(*lacking)}."
            message = f"the port has no twin of {which}, which no case calls. {advice}"
            yield Caveat(suite.name, message, fails=True, topic="no twin and no call")
        for name in interface.classes:
            advice = f"Port it and run crosshost init again. To leave it out, add {suite.skip_line(name)}."
            yield Caveat(suite.name, f"no suite checks {name}. {advice}", fails=True, certain=True)
        for operation in interface.operations:
            name, calls = operation.name, self.calls[operation.name]
            if name in self._unrun or name in twinless:
                continue
            if not calls or (self.raised[name] == calls and not operation.never_returns):
                problem = _never_returned(name) if calls else _uncalled(suite, operation)
                message = f"{problem}. To leave it out, add {suite.skip_line(name)}."
                yield Caveat(suite.name, message, fails=True, topic=f"no call of {name} returned")
                continue
            if not interface.has_object and len(self._digests[name]) == 1 and calls >= _ENOUGH_CALLS:
                advice = "add a case that it treats otherwise, or record its tests with --from-pytest"
                if self._most_arguments[name] or self._keywords[name]:
                    yield Caveat(suite.name, f"{name}() gave the same result every time, which proves little; {advice}")
            for option, place in operation.options:
                if option not in self._keywords[name] and (place is None or place >= self._most_arguments[name]):
                    why = dict(operation.obstacles).get(option)
                    advice = f", which {why}. Add a case that gives it" if why else "; add a case that does"
                    yield Caveat(suite.name, f'no call of {name}() gives its parameter "{option}"{advice}')


def _never_returned(name: str) -> str:
    advice = "Write a case that it accepts, or record its tests with --from-pytest"
    return f"every call of {name}() raised, so a stub would pass. {advice}"


def _uncalled(suite: Suite, operation: Operation) -> str:
    if operation.cannot_draw:
        advice = f"None can be drawn, since {operation.cannot_draw}. Write a case that does"
    elif suite.generate:
        advice = "Write a case that does, or run crosshost record --regenerate"
    else:
        advice = "Write a case that does, or add generate = { cases = 50 } to the suite and run crosshost record"
    return f"no case calls {operation.name}(). {advice}"
