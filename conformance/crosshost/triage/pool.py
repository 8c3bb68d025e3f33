"""The failures that no patch accounts for yet, and taking out those that an edit does."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from crosshost.check.failure import Failure
from crosshost.suite.model import Suite
from crosshost.triage.buckets import Group
from crosshost.triage.locate.panel import Imitation
from crosshost.triage.same_fault import signature
from crosshost.triage.samples import Prover

_MAX_SORTED_FAILURES, _AT_ONCE = 3000, 250


def _each(group: Group, ask: Callable[[Sequence[Failure]], list[bool]]) -> list[bool]:
    """For the group's first failures. A few at a time, since each may hold all the frames of two runs."""
    failures = group.failures[:_MAX_SORTED_FAILURES]
    return [answer for start in range(0, len(failures), _AT_ONCE) for answer in ask(failures[start : start + _AT_ONCE])]


class Pool:
    def __init__(self, prover: Prover, groups: Sequence[Group]):
        self._prover = prover
        self.waiting = list(groups)
        # Those for which no patch was found.
        self.examined: list[Group] = []

    def __iter__(self) -> Iterator[Group]:
        return iter((*self.waiting, *self.examined))

    def __bool__(self) -> bool:
        return bool(self.waiting or self.examined)

    def take_mended(self, port: Suite) -> list[Group]:
        return self._take(lambda group: _each(group, lambda some: self._prover.are_mended(some, port)))

    def take_imitated(self, home: Group, imitation: Imitation) -> list[Group]:
        """Failures that one edit of the reference gives too are one fault."""

        def are_imitated(group: Group) -> list[bool]:
            if group is home or group.first.kind != "divergence" or (group.cause and group.cause.confirmed):
                return []
            return _each(group, lambda some: self._prover.are_imitated(some, imitation.overlay))

        return self._take(are_imitated)

    def take_mixed(self, port: Suite) -> list[Group]:
        """Takes the failures that have both the patched fault and another, if others show that one alone."""
        groups = [group for group in self if group.first.kind == "divergence"]
        # It takes two groups that look alike, so no other needs to run again.
        looks = Counter(signature(group.first) for group in groups)
        groups = [group for group in groups if looks[signature(group.first)] > 1]
        altered = {
            id(group): _each(group, lambda some: self._prover.mending(some).altered_by(port)) for group in groups
        }
        alone = {signature(group.first) for group in groups if not all(altered[id(group)])}
        mixed = [group for group in groups if all(altered[id(group)]) and signature(group.first) in alone]
        for some in (self.waiting, self.examined):
            some[:] = [group for group in some if all(group is not other for other in mixed)]
        return mixed

    def _take(self, belong: Callable[[Group], list[bool]]) -> list[Group]:
        taken = []
        for groups in (self.waiting, self.examined):
            for group in list(groups):
                mended = belong(group)
                inside = [failure for failure, is_mended in zip(group.failures, mended, strict=False) if is_mended]
                if not inside:
                    continue
                left = [failure for failure, is_mended in zip(group.failures, mended, strict=False) if not is_mended]
                count = len(inside) + (group.count - len(mended)) * (len(inside) >= len(left))
                taken.append(replace(group, failures=inside, count=count))
                rest = [replace(group, failures=left, count=group.count - count)] if left else []
                index = next(index for index, other in enumerate(groups) if other is group)
                groups[index : index + 1] = rest
        return taken
