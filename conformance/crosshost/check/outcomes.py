"""How each call of a function fared, for the table of status.

Every call gets exactly one outcome, and it is `agreed` only if the call returned alike on the reference and every host.

For example, a case calls `add`, `total` and `add` on one object, and `total` differs. The first `add` is agreed,
`total` differed, and the second `add` is hidden, since the two objects may no longer be alike. Calls of a module's
functions don't depend on each other, so there each is still compared.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from crosshost.check.failure import Failure
from crosshost.check.frames import DifferingStep
from crosshost.check.matcher import Matcher
from crosshost.findings import CallSummary
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import DIGEST_WIDTH, Trace

CONSTRUCTOR = "__init__"

# Each is a count of CallSummary.
Outcome = Literal["agreed", "both_raised", "differed", "excused", "hidden", "unchecked"]

_T = TypeVar("_T")


def function_names(interface: Interface) -> list[str]:
    """The rows of a suite in the table of status. A machine has none."""
    constructor = [CONSTRUCTOR] if interface.has_object and interface.binding else []
    return list(dict.fromkeys([*constructor, *(operation.name for operation in interface.operations)]))


def function_at(interface: Interface, case: Case, step: int | None) -> str | None:
    if step is None or step > len(case.commands):
        return None
    if step == 0:
        return CONSTRUCTOR if interface.has_object and interface.binding else None
    return interface.operation(case.commands[step - 1])


def failing_functions(suite: Suite, interface: Interface, failures: Iterable[Failure]) -> tuple[str, ...]:
    """As `Finding.functions` has them."""
    names = dict.fromkeys(function_at(interface, one.case, one.step) for one in failures if one.kind != "page")
    return tuple(f"{suite.name}.{name}" for name in names if name)


def part_of(trace: Trace, steps: range) -> Trace:
    """The trace of these steps alone, counted from 0."""

    def moved(by_step: Mapping[int, _T]) -> dict[int, _T]:
        return {step - steps.start: by_step[step] for step in steps if step in by_step}

    return replace(
        trace,
        digests=trace.digests[steps.start * DIGEST_WIDTH : steps.stop * DIGEST_WIDTH - 1],
        frames=[frame for step in steps if (frame := trace.frame(step)) is not None],
        raised=moved(trace.raised),
        getter_errors=moved(trace.getter_errors),
        details=moved(trace.details),
    )


class OutcomeTally:
    def __init__(self) -> None:
        self.counts: Counter[tuple[str | None, Outcome]] = Counter()
        # The cases of this batch that the judge could not judge, by their id.
        self.unjudged: set[int] = set()
        self._constructions = self._failed_constructions = 0

    def count(
        self,
        suite: Suite,
        interface: Interface,
        matcher: Matcher,
        cases: Sequence[Case],
        traces: Mapping[str, Sequence[Trace | None]],
        found: Iterable[Failure | DifferingStep],
    ) -> None:
        """Counts one batch. `found` is all that the judge has against its cases."""
        if not function_names(interface):
            return
        found_in: dict[int, list[Failure | DifferingStep]] = defaultdict(list)
        for item in found:
            found_in[id(item.case)].append(item)
        of_ports = [of_host for host, of_host in traces.items() if host != REFERENCE]
        for index, case in enumerate(cases):
            names = [function_at(interface, case, 0), *map(interface.operation, case.commands)]
            reference, ports = traces[REFERENCE][index], [of_host[index] for of_host in of_ports]
            outcomes: Iterable[Outcome] = ["unchecked"] * len(names)
            if reference and id(case) not in self.unjudged:
                self._constructions += 1
                self._failed_constructions += 0 in reference.raised
                outcomes = _CaseOutcomes(interface, matcher, case, reference, ports).of(found_in[id(case)])
            self.counts.update(zip(names, outcomes, strict=False))
        self.unjudged.clear()

    def summaries(
        self, interface: Interface, called: Iterable[CallSummary], twinless: Collection[str]
    ) -> tuple[CallSummary, ...]:
        """Adds the outcomes to `called`, which is what the reference alone made of the calls."""
        by_name = {CONSTRUCTOR: CallSummary(CONSTRUCTOR, self._constructions, self._failed_constructions)}
        by_name |= {summary.name: summary for summary in called}
        never_return = {operation.name for operation in interface.operations if operation.never_returns}
        counts = self.counts
        return tuple(
            replace(
                by_name[name],
                agreed=counts[name, "agreed"] + (counts[name, "both_raised"] if name in never_return else 0),
                both_raised=0 if name in never_return else counts[name, "both_raised"],
                differed=counts[name, "differed"],
                excused=counts[name, "excused"],
                hidden=counts[name, "hidden"],
                unchecked=counts[name, "unchecked"],
                has_twin=name not in twinless,
            )
            for name in function_names(interface)
        )


class _CaseOutcomes:
    def __init__(
        self,
        interface: Interface,
        matcher: Matcher,
        case: Case,
        reference: Trace,
        ports: Sequence[Trace | None],
    ):
        self._interface, self._matcher, self._case = interface, matcher, case
        self._reference, self._ports = reference, [port for port in ports if port]
        self._all_hosts_ran = 0 < len(self._ports) == len(ports)
        traces = [reference, *self._ports]
        self._length = 0 if reference.fault else min(trace.length for trace in traces)
        self._unrun = {step for trace in traces for step, error in trace.raised.items() if error.is_unrun}

    def of(self, found: Sequence[Failure | DifferingStep]) -> Iterable[Outcome]:
        """One for each step, from the constructor's. They end where the reference's constructor raised."""
        if found or self._unrun or not self._all_hosts_ran or self._length < self._reference.length:
            return self._one_by_one(found)
        outcomes: list[Outcome] = ["agreed"] * self._length
        for step in self._reference.raised:
            outcomes[step] = "both_raised"
        return outcomes

    def _one_by_one(self, found: Sequence[Failure | DifferingStep]) -> Iterator[Outcome]:
        excused = {item.step for item in found if isinstance(item, Failure) and item.known}
        wrong = {item.step for item in found if not (isinstance(item, Failure) and item.known)}
        has_object, commands = self._interface.has_object, self._case.commands
        is_independent = self._interface.independent_steps and not any(
            type(command) is dict and "as" in command for command in commands
        )
        # The judge has compared the steps before this one, and a long case is costly to compare again.
        first_found = min((item.step or 0 for item in found), default=math.inf)
        has_parted = has_missed_a_call = False
        for step in range(len(commands) + 1 if self._reference.fault else self._reference.length):
            if step in wrong:
                has_parted = True
                yield "differed"
            elif has_missed_a_call or (has_parted and not is_independent):
                yield "hidden"
            elif step in self._unrun:
                has_missed_a_call = has_object
                yield "unchecked"
            elif step >= self._length:
                # A host that hangs or dies takes the answers of the whole case with it.
                yield "hidden" if wrong else "unchecked"
            elif step in excused:
                yield "excused"
            elif step >= first_found and self._differs(step) and not (excused and self._only_inherits(step)):
                # The judge reports a known difference once in a case, and never a port that matches a stale file.
                yield "excused" if excused else "differed" if has_parted else "hidden"
            elif not self._all_hosts_ran:
                yield "unchecked"
            else:
                yield "both_raised" if step in self._reference.raised else "agreed"

    def _differs(self, step: int) -> bool:
        steps = range(step, step + 1)
        expected = part_of(self._reference, steps)
        return any(self._matcher.first_difference(expected, part_of(port, steps)) is not None for port in self._ports)

    def _only_inherits(self, step: int) -> bool:
        """Whether all that differs is state that an earlier step left so, and that this call didn't touch."""
        reference, leaves = self._reference, self._matcher.leaves
        if not step or not all(trace.frame(step - 1) for trace in (reference, *self._ports)):
            return False
        return all(
            difference.steps[0] == "state" and difference in leaves(reference, port, step - 1)
            for port in self._ports
            for difference in leaves(reference, port, step)
        )
