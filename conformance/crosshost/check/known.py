"""Which of a suite's known differences excuse what differs at a step.

The answer follows from the case and its frames alone, never from what else failed or from how long a search took.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from crosshost.check.failure import Excuse, Failure, is_typo
from crosshost.check.field_differences import LAX_COERCION, is_only_lax
from crosshost.check.matcher import Matcher
from crosshost.compare import likeness
from crosshost.compare.rules import Comparer, Difference
from crosshost.findings import Caveat
from crosshost.hosts.process import HostFault
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.field_rules import Rules, schema_in
from crosshost.suite.model import Known, Rule, Suite
from crosshost.suite.zones import is_among
from crosshost.values.calls import is_wait
from crosshost.values.stored import Json
from crosshost.values.trace import Trace
from crosshost.words import is_named
from crosshost.worker.messages import TestCall

if TYPE_CHECKING:
    from crosshost.mutation.known_causes import KnownCauses
    from crosshost.mutation.switched_reference import SwitchedReference


class KnownDifferences:
    def __init__(self, session: Session, suite: Suite, matcher: Matcher):
        self.session, self.suite, self.matcher = session, suite, matcher
        # The hosts on which some value was compared, and not just excused.
        self.compared_on: set[str] = set()
        # For each entry with a `when`, by its index: the functions with a call that it doesn't excuse.
        self._spared: dict[int, set[str | None]] = {n: set() for n, entry in enumerate(suite.known) if entry.when}
        self._last_tested: tuple[TestCall | None, bool] = None, False

    @cached_property
    def switched(self) -> "SwitchedReference":
        from crosshost.mutation.switched_reference import SwitchedReference

        return SwitchedReference(self.session, self.suite)

    def holds(self, entry: Known, case: Case, step: int) -> bool:
        if not entry.calls and not entry.when:
            return True
        if not step:
            return False
        command = case.commands[step - 1]
        if not self._concerns(entry, command):
            return False
        if entry.when and self._last_tested[0] != (request := TestCall(entry.when, command)):
            try:
                self._last_tested = request, self.session.reference("when").ask(self.suite, request)
            except HostFault as fault:
                raise self.suite.error("known", f"{entry.when} failed: {fault.message}", "Correct it.") from None
        return not entry.when or self._last_tested[1]

    def stop_watching_predicates(self) -> None:
        """For a run with no reference to ask, in which no `when` excuses anything."""
        self._spared.clear()

    def note_calls(self, case: Case, reference: Trace) -> None:
        """Asks each `when` about the calls of a function until it has spared one."""
        interface = self.session.interface(self.suite)
        for index, spared in self._spared.items():
            entry = self.suite.known[index]
            for step, command in enumerate(case.commands[: reference.length - 1], 1):
                name = interface.operation(command)
                if (
                    name not in spared
                    and not is_wait(command)
                    and self._concerns(entry, command)
                    and not self.holds(entry, case, step)
                ):
                    spared.add(name)

    def unconditional(self) -> Iterator[Caveat]:
        """A `when` that holds of every call is a mistake, such as a misspelt parameter, and leaves nothing checked."""
        operations = self.session.interface(self.suite).operations
        for index, spared in self._spared.items():
            entry = self.suite.known[index]
            names = [one.name for one in operations if is_named(one.name, entry.calls or ["*"])]
            for name in names if operations else [None]:
                if name not in spared:
                    calls = f"every call of {name}()" if name else "every command"
                    advice = (
                        "Check the predicate and the names of its parameters, or add a case that it doesn't excuse."
                    )
                    yield Caveat(self.suite.name, f'when = "{entry.when}" excuses {calls}. {advice}', fails=True)

    def _concerns(self, entry: Known, command: Json) -> bool:
        return not entry.calls or is_named(str(self.session.interface(self.suite).verb(command)), entry.calls)

    def failures(
        self, case: Case, host: str, expected: Trace, actual: Trace, others: Sequence[Trace]
    ) -> Iterator[Failure]:
        """The failures of a case on one host, known or not. A step is reviewed only once the caller reads that far.

        `others` are the traces of the other hosts. All traces must hold their frames.
        """
        return _CaseReview(self, case, host, (expected, actual), others).failures()


class _CaseReview:
    def __init__(
        self, known: KnownDifferences, case: Case, host: str, traces: tuple[Trace, Trace], others: Sequence[Trace]
    ):
        self._known, self._matcher, self._suite = known, known.matcher, known.suite
        self._case, self._host, self._others = case, host, others
        self._expected, self._actual = traces
        self._entries = {
            index: entry for index, entry in enumerate(known.suite.known) if _applies(entry, host, case.name)
        }
        # A state that has parted for a known cause may stay as it is.
        self._earlier: dict[Difference, tuple[int, ...]] = {}

    def failures(self) -> Iterator[Failure]:
        matcher, expected, actual = self._matcher, self._expected, self._actual
        reported: set[int] = set()
        for step in range(min(expected.length, actual.length)):
            excuses = {
                difference: self._excuse(step, difference) for difference in matcher.leaves(expected, actual, step)
            }
            self._note_compared(step, excuses)
            entries = {index for indices in excuses.values() for index in indices}
            excused = all(excuses.values())
            if not excused or not entries <= reported:
                failure = matcher.failure(self._case, self._host, step, expected, actual)
                parted = bool(reported) and not matcher.states_agree(expected, actual, step - 1)
                yield replace(failure, excuse=Excuse(excuses, parted))
            reported |= entries
            self._earlier = {difference: excuses[difference] for difference in excuses if _in_state(difference)}

    def _note_compared(self, step: int, excuses: Mapping[Difference, tuple[int, ...]]) -> None:
        raised = step in self._expected.raised or step in self._actual.raised
        if raised or self._host in self._known.compared_on or (step == 0 and (self._case.commands or self._is_empty)):
            return
        unseen = [
            difference.steps
            for difference, indices in excuses.items()
            if any(_waives(self._entries[index], difference) for index in indices)
        ]
        if not excuses or self._matcher.comparer.compares_a_value(self._expected.frames[step], unseen):
            self._known.compared_on.add(self._host)

    @property
    def _is_empty(self) -> bool:
        return not self._matcher.comparer.compares_a_value(self._expected.frames[0])

    def _entries_at(self, step: int) -> dict[int, Known]:
        """Those whose `calls` and `when` hold of this step's command."""
        return {index: entry for index, entry in self._entries.items() if self._known.holds(entry, self._case, step)}

    def _excuse(self, step: int, difference: Difference) -> tuple[int, ...]:
        """The entries that excuse one difference."""
        covering = {index: entry for index, entry in self._entries_at(step).items() if _covers(entry, difference)}
        if plain := tuple(index for index, entry in covering.items() if not entry.cause):
            return plain
        if difference in self._earlier:
            return self._earlier[difference]
        causes = self._causes(step, difference, {entry.cause for entry in covering.values() if entry.cause})
        return tuple(index for index, entry in covering.items() if entry.cause in causes) or self._inside(
            step, difference
        )

    def _causes(self, step: int, difference: Difference, listed: set[str]) -> set[str]:
        """Those of the listed causes and hints that account for the difference."""
        if not listed:
            return set()
        expected, actual = self._expected, self._actual
        thrown = actual.raised.get(step)
        by_mistake = thrown is not None and is_typo(thrown) and thrown.classes[0] not in self._suite.errors.values()
        facts = {
            likeness.RAISES: (step in expected.raised) != (step in actual.raised),
            likeness.HOSTS: any(other.digest(step) not in ("", actual.digest(step)) for other in self._others),
            LAX_COERCION: LAX_COERCION in listed and self._is_only_lax(step),
        }
        frames = expected.frames[step], actual.frames[step]
        fitting = {hint for hint in listed if facts.get(hint) or likeness.fits(hint, difference, *frames)}
        if fitting and not by_mistake:
            return fitting
        return self._known_causes.causes(listed, step, difference, expected, actual)

    def _is_only_lax(self, step: int) -> bool:
        schema = schema_in(self._known.session.interface(self._suite).binding)
        if schema is None or step in self._expected.raised or step not in self._actual.details:
            return False
        return is_only_lax(Rules(schema), self._case.commands[step - 1], self._actual.details[step])

    @cached_property
    def _known_causes(self) -> "KnownCauses":
        from crosshost.mutation.known_causes import KnownCauses

        return KnownCauses(self._known.switched, self._case, {entry.cause or "" for entry in self._entries.values()})

    def _inside(self, step: int, difference: Difference) -> tuple[int, ...]:
        """A set or an unordered list differs as a whole, while an entry may name a field of its items."""
        depth = len(difference.steps)
        inner = {
            index: paths
            for index, entry in self._entries_at(step).items()
            if not entry.cause
            and (paths := [path for path in entry.paths if len(path.parts) > depth and path.passes(difference.steps)])
        }
        ignored = [Rule(path, "ignore") for paths in inner.values() for path in paths]
        return tuple(inner) if inner and Comparer([*self._suite.rules, *ignored]).accepts(difference) else ()


def _applies(entry: Known, host: str, case: str) -> bool:
    return (not entry.hosts or is_among(host, entry.hosts)) and (not entry.cases or is_named(case, entry.cases))


def _covers(entry: Known, difference: Difference) -> bool:
    return not entry.paths or any(pattern.covers(difference.steps) for pattern in entry.paths)


def _waives(entry: Known, difference: Difference) -> bool:
    """Whether the entry excuses any value at all there, and not just one that is related to the reference's."""
    return _covers(entry, difference) and entry.cause in (None, "one-side-raises", "hosts-differ")


def _in_state(difference: Difference) -> bool:
    return difference.steps[0] == "state"
