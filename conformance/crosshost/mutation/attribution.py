"""Says for each differing path of a failure which of the model's switches it takes to get the port's value there.

Invariant: a difference goes to some switches only if the whole model gives the port's value at its path, and makes no
path differ that didn't. A switch is needed if the path differs again without it.

Example: `state.x` needs the switch of a `%` and `state.name` that of a `len`. The failure has two causes.
"""

from collections.abc import Iterable, Sequence

from crosshost.causes.numbers import NARROW_BITS, UNSAFE_INTEGER
from crosshost.causes.switch import Switch, Switches, in_order
from crosshost.check.failure import Failure
from crosshost.check.further_cases import ending_at
from crosshost.compare.rules import Difference
from crosshost.findings import Cause
from crosshost.mutation.evidence import Observation
from crosshost.mutation.switched_reference import SwitchedReference
from crosshost.values.paths import Steps, overlap

# For each cause, the differences that it has a part in. Those that the model doesn't explain are left out.
Shares = dict[Switches, list[Difference]]

# A naive hash both overflows a double and cuts it to 32 bits, and is reported as one mistake.
_SAME_MISTAKE = {NARROW_BITS: UNSAFE_INTEGER}


def observation(switched: SwitchedReference, failure: Failure) -> Observation:
    assert failure.step is not None and failure.mismatch.actual
    return Observation(ending_at(switched, failure.case, failure.step), failure.mismatch.actual)


class Attribution:
    def __init__(self, switched: SwitchedReference, model: Switches, failures: Sequence[Failure]):
        self._switched, self._model, self._failures = switched, model, failures
        self._seen = [observation(switched, failure) for failure in failures]
        runs = switched.run([seen.case for seen in self._seen], model, keep=1)
        self._fired = [model.intersection(run.fired) for run in runs]
        self._frames = {model: {n: run.last_frame(self._seen[n].case) for n, run in enumerate(runs)}}

    def shares(self) -> list[Shares]:
        return [self._shares(number) for number in range(len(self._failures))]

    def _frame(self, on: Switches, number: int, concerned: Iterable[Switch]) -> str | None:
        """One run serves all the failures in which the `concerned` switches fired."""
        if number not in self._frames.setdefault(on, {}):
            numbers = [n for n, fired in enumerate(self._fired) if fired.issuperset(concerned)]
            cases = [self._seen[n].case for n in numbers]
            runs = self._switched.run(cases, on, keep=1)
            self._frames[on] |= {n: run.last_frame(case) for n, case, run in zip(numbers, cases, runs, strict=True)}
        return self._frames[on][number]

    def _paths(self, frame: str | None, other: str | None) -> list[Steps]:
        return self._switched.differing(frame, other) if frame and other else [()]

    def _shares(self, number: int) -> Shares:
        failure, fired, shares = self._failures[number], self._fired[number], Shares()
        left = self._paths(self._frames[self._model][number], failure.mismatch.actual)
        if not fired or not all(
            _touches(path, [difference.steps for difference in failure.mismatch.differences]) for path in left
        ):
            return shares
        # That one side goes on is no evidence of how it goes on, so there the whole frame must be explained.
        if left and (failure.mismatch.expected_error is None) != (failure.mismatch.actual_error is None):
            return shares
        # Frames don't show the classes of errors, in a step or in a getter, so they are no evidence about those.
        if (failure.mismatch.expected_error is None) == (failure.mismatch.actual_error is None):
            left.append(("error",))
        without = {
            switch: self._paths(self._frame(self._model - {switch}, number, [switch]), failure.mismatch.actual)
            for switch in (fired if len(fired) > 1 else ())
        }
        for difference in failure.mismatch.differences:
            if not _touches(difference.steps, left):
                needed = frozenset(switch for switch in without if _touches(difference.steps, without[switch])) or fired
                for cause in self._independent(needed, number):
                    shares.setdefault(cause, []).append(difference)
        return shares

    def _independent(self, needed: Switches, number: int) -> list[Switches]:
        """Mistakes of different kinds are different causes, if each would spoil the frame without the others."""
        kinds: dict[str, Switches] = {}
        for switch in in_order(needed):
            kind = _SAME_MISTAKE.get(switch.pitfall.id, switch.pitfall.id)
            kinds[kind] = kinds.get(kind, frozenset()) | {switch}
        expected = self._failures[number].mismatch.expected
        parts = list(kinds.values())
        if len(parts) > 1 and all(self._paths(self._frame(part, number, part), expected) for part in parts):
            return parts
        return [needed]


def _touches(path: Steps, others: Iterable[Steps]) -> bool:
    return any(overlap(path, other) for other in others)


def simplified(cause: Switches, causes: set[Switches]) -> list[Switches]:
    """How to report a cause among the others that were seen, so that one mistake makes one finding."""
    of_width = any(switch.pitfall.id in (UNSAFE_INTEGER, NARROW_BITS) for switch in cause)
    larger = [
        other for other in causes if other >= cause and ((of_width and _is_compound(other)) or _is_one_line(other))
    ]
    if larger:
        return [max(larger, key=lambda switches: (len(switches), [switch.order for switch in in_order(switches)]))]
    smaller = [other for other in causes if other < cause]
    if frozenset().union(*smaller) != cause:
        return [cause]
    least = [part for part in smaller if not any(other < part for other in smaller)]
    return sorted(least, key=lambda switches: [switch.order for switch in in_order(switches)])


def _is_compound(cause: Switches) -> bool:
    """Whether it is of a hash's kind, in which one input shows two wrong operations and the next just one."""
    kinds = {switch.pitfall.id for switch in cause}
    return len(kinds) > 1 and UNSAFE_INTEGER in kinds


def _is_one_line(cause: Switches) -> bool:
    """Whether all is one pitfall on one line, as with `text[:len(text) - 1]`."""
    return len({(switch.pitfall.id, switch.at) for switch in cause}) == 1


def confirmed(switches: Switches) -> Cause:
    ordered = in_order(switches)
    pitfalls = dict.fromkeys(switch.pitfall for switch in ordered)
    by_line = sorted(ordered, key=lambda switch: (switch.file, switch.line))
    rules = dict.fromkeys(f"{switch.code} at {switch.at}, ported as {switch.way.port}" for switch in by_line)
    return Cause(
        id=ordered[0].pitfall.id,
        confirmed=True,
        at=tuple(dict.fromkeys(switch.at for switch in by_line)),
        why="\n".join(
            [
                *(pitfall.why for pitfall in pitfalls),
                "The reference gives just what the port does with:",
                *(f"  {rule}" for rule in rules),
            ]
        ),
        fix="\n".join(dict.fromkeys(switch.way.fix or switch.pitfall.fix for switch in ordered)),
    )
