"""Which known differences match a failure."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from crosshost.check.failure import Failure
from crosshost.compare import Difference
from crosshost.suite.model import Known, Suite


def candidates(suite: Suite, failure: Failure) -> tuple[int, ...]:
    """The known differences that together would excuse one host's divergence, if its cause fits."""
    if failure.kind != "divergence":
        return ()
    matching = (
        index
        for index, known in enumerate(suite.known)
        if (not known.hosts or failure.hosts[0] in known.hosts)
        and not (known.cause and failure.actual_error and failure.actual_error.classes[0] == "ReferenceError")
        and (not known.cases or any(_names(pattern, failure.case.name) for pattern in known.cases))
    )
    return _covering(suite, failure, matching)


def excusing(suite: Suite, failure: Failure, cause: str | None) -> tuple[int, ...]:
    """The known differences that do excuse a failure, now that its cause is named."""
    if failure.kind != "divergence":
        return ()
    return _covering(suite, failure, (index for index in failure.known if suite.known[index].cause in (None, cause)))


def hangs_on_cause(suite: Suite, failure: Failure) -> bool:
    """Whether only its cause can tell if the failure is a known one."""
    return bool(failure.known) and not excusing(suite, failure, None)


class Excused:
    """What one case has been excused for so far on one host, and so needn't be reported for again."""

    def __init__(self, suite: Suite):
        self._suite = suite
        self._entries: set[int] = set()
        self._differences: set[Difference] = set()

    def add(self, failure: Failure) -> None:
        self._entries.update(excusing(self._suite, failure, None))
        # An entry that goes by cause vouches only for these very values.
        self._differences.update(failure.differences)

    def includes(self, difference: Difference) -> bool:
        return difference in self._differences or any(_covers(self._suite.known[n], difference) for n in self._entries)


def _names(pattern: str, name: str) -> bool:
    return pattern == name or fnmatchcase(name, pattern)


def _covering(suite: Suite, failure: Failure, indices: Iterable[int]) -> tuple[int, ...]:
    """Those that cover some differing path, provided that between them they cover every one."""
    useful = tuple(n for n in indices if any(_covers(suite.known[n], it) for it in failure.differences))
    covered = all(any(_covers(suite.known[n], it) for n in useful) for it in failure.differences)
    return useful if covered else ()


def _covers(known: Known, difference: Difference) -> bool:
    return not known.paths or any(pattern.covers(difference.steps) for pattern in known.paths)
