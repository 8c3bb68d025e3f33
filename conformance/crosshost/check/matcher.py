"""Where one trace departs from another."""

from collections.abc import Sequence

from crosshost.check.failure import Failure, Mismatch, errors_agree
from crosshost.compare.rules import MAX_DIFFERENCES, Comparer, Difference, in_order, within_one_side
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.paths import Steps
from crosshost.values.stored import dump
from crosshost.values.trace import Raised, Trace


class Matcher:
    """`strict` is for two runs of one host, or the golden file against the reference: error classes must be equal."""

    def __init__(self, suite: Suite):
        self._errors = suite.errors
        self._has_rules = bool(suite.rules)
        self.comparer = Comparer(suite.rules)
        own_rules = within_one_side(suite.rules)
        self._strict_comparer = self.comparer if len(own_rules) == len(suite.rules) else Comparer(own_rules)

    def _comparer(self, strict: bool) -> Comparer:
        return self._strict_comparer if strict else self.comparer

    def first_difference(self, expected: Trace, actual: Trace, *, strict: bool = False) -> int | None:
        """The first differing step, of those that both traces have. A fault is for the caller to see."""
        has_errors = expected.raised or actual.raised or actual.getter_errors or actual.details
        if expected.digests == actual.digests:
            if not has_errors:
                return None
            steps = {*expected.raised, *actual.raised, *actual.getter_errors, *actual.details}
            return min((step for step in steps if self._clashes(expected, actual, step, strict)), default=None)
        if self._has_rules and not has_errors and _are_whole(expected, actual):
            return self._comparer(strict).first_disagreement(expected.frames, actual.frames)
        for step in range(min(expected.length, actual.length)):
            if expected.left_unrun(step) or actual.left_unrun(step):
                continue
            if expected.digest(step) != actual.digest(step) and not self._rules_excuse(expected, actual, step, strict):
                return step
            if has_errors and self._clashes(expected, actual, step, strict):
                return step
        return None

    def leaves(self, expected: Trace, actual: Trace, step: int) -> list[Difference]:
        """Every difference at a step, however many. Both traces must hold the step's frame."""
        left, right = expected.frame(step), actual.frame(step)
        assert left and right
        if expected.left_unrun(step) or actual.left_unrun(step):
            return []
        return [*self._clashes(expected, actual, step, strict=False), *self.comparer.glance(left, right)]

    def same(self, first: Trace, second: Trace) -> bool:
        """Whether two runs of one host went alike."""
        return (
            first.length == second.length
            and (first.fault is None) == (second.fault is None)
            and self.first_difference(first, second, strict=True) is None
        )

    def states_agree(self, expected: Trace, actual: Trace, step: int) -> bool:
        """Both traces must hold the step's frame."""
        left, right = expected.frame(step), actual.frame(step)
        assert left and right
        return self.comparer.states_agree(left, right)

    def _rules_excuse(self, expected: Trace, actual: Trace, step: int, strict: bool) -> bool:
        left, right = expected.frame(step), actual.frame(step)
        return self._has_rules and left is not None and right is not None and self._comparer(strict).agree(left, right)

    def failure(
        self,
        case: Case,
        host: str,
        step: int,
        expected: Trace,
        actual: Trace,
        *,
        strict: bool = False,
        leaves: Sequence[Difference] = (),
    ) -> Failure:
        """The divergence at this step, with its paths if both traces hold the frame. Its `leaves` save time."""
        left, right = expected.frame(step), actual.frame(step)
        if 0 < len(leaves) <= MAX_DIFFERENCES:
            differences = list(in_order(leaves))
        else:
            differences = self._comparer(strict).differences(left, right) if left and right else []
            differences[:0] = self._clashes(expected, actual, step, strict)
        errors = expected.raised.get(step), actual.raised.get(step)
        details = expected.details.get(step, {}), actual.details.get(step, {})
        mismatch = Mismatch(tuple(differences), left, right, *errors, *details)
        return Failure(case, (host,), "divergence", step, mismatch=mismatch)

    def _clashes(self, expected: Trace, actual: Trace, step: int, strict: bool) -> list[Difference]:
        """The differences that no frame shows: in the classes of errors that both raised, and in details."""
        if expected.left_unrun(step) or actual.left_unrun(step):
            return []
        pairs: dict[Steps, tuple[Raised, Raised]] = {}
        if step in expected.raised and step in actual.raised:
            pairs["error",] = expected.raised[step], actual.raised[step]
        if step in expected.getter_errors and not strict:
            thrown = actual.getter_errors.get(step, {})
            raised = expected.getter_errors[step]
            pairs |= {("error", name): (raised[name], thrown[name]) for name in raised if name in thrown}
        clashes = [
            Difference(path, _class_text(left), _class_text(right))
            for path, (left, right) in pairs.items()
            if (left.classes[0] != right.classes[0] if strict else not errors_agree(left, right, self._errors))
        ]
        if clashes or step not in actual.details:
            return clashes
        ours, theirs = expected.details.get(step, {}), actual.details[step]
        differences = (Difference(path, text, theirs[path]) for path, text in ours.items() if path in theirs)
        return [one for one in differences if one.expected != one.actual and not self._comparer(strict).accepts(one)]


def _are_whole(*traces: Trace) -> bool:
    return all(len(trace.frames) == trace.length for trace in traces)


def _class_text(error: Raised) -> str:
    return dump(error.classes[0]).decode()
