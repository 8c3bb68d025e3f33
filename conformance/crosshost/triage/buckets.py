"""Sorts failures by their look as they come, in bounded memory.

A look is what is left of a failure without its values, indices and steps: `total() differs at result.lines[*].tax`.
A bucket counts every case that has its look, even when it has no room to keep the failure.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from crosshost.check.failure import Failure
from crosshost.findings import Cause, Finding
from crosshost.triage.order import rank
from crosshost.triage.symptoms import direction, last_command, unusual_inputs
from crosshost.values.calls import action_name
from crosshost.values.paths import generalize
from crosshost.values.simpler import parts

# A bucket keeps failures for the later steps until it, or all buckets together, hold this much.
_FAILURES_IN_A_BUCKET = 4000
_BYTES_IN_A_BUCKET = 16 * 2**20
_BYTES_IN_ALL = 64 * 2**20
# About what a failure takes apart from its two frames.
_BYTES_BESIDE_THE_FRAMES = 1000
# This many buckets remember the cases that ran beside their first, in case it turns out to be flaky.
_WITH_NEIGHBOURS = 20
_ANSWERS = ("true", "false", "null")
_NUMBERS_AND_QUOTES = re.compile(r"""\d+|'[^']*'|"[^"]*\"""")


class Signature(NamedTuple):
    """A failure's look."""

    kind: str
    hosts: tuple[str, ...] = ()
    errors: tuple[str | None, ...] = ()
    message: str = ""
    known: Hashable = None
    # The function that the failing command calls, if commands are calls.
    call: str | None = None
    paths: frozenset[str] = frozenset()
    # Where the result is a yes or a no, or one side's is null: which side says which.
    answers: tuple[str, ...] = ()
    convention: tuple[str, ...] = ()

    def overlaps(self, other: "Signature") -> bool:
        """Whether both may come from one mistake: a path of one holds a path of the other, or one has none."""
        if self.convention != other.convention:
            return False
        if not self.paths or not other.paths:
            return True
        pairs = (sorted((ours, theirs), key=len) for ours in self.paths for theirs in other.paths)
        return any(inner == outer or inner.startswith((f"{outer}.", f"{outer}[")) for outer, inner in pairs)


def signature(source: Failure | Finding) -> Signature:
    if source.kind == "flaky":
        return Signature(source.kind, source.hosts)
    if source.kind == "stale":
        return Signature(source.kind, message=source.message)
    if convention := source.convention:
        return Signature(source.kind, source.hosts, convention=(convention.id, convention.key))
    commands = source.commands if isinstance(source, Finding) else source.case.commands
    # A result mostly follows from the state, so it tells failures apart only where the states agree.
    paths = [path for path in source.paths if path.startswith("state")] or source.paths
    call = action_name(commands[source.step - 1]) if source.step and source.step <= len(commands) else None
    is_a_call = call or (source.step and source.step <= len(commands) and type(commands[source.step - 1]) is list)
    return Signature(
        source.kind,
        source.hosts,
        _error_classes(source) if "error" in source.paths else (),
        _NUMBERS_AND_QUOTES.sub("", source.message),
        source.known,
        call,
        frozenset(map(generalize, paths)),
        _answers(source) if is_a_call and tuple(paths) == ("result",) else (),
    )


def _answers(source: Failure | Finding) -> tuple[str, ...]:
    """That Python accepts what the port refuses is another difference than the reverse."""
    differences = source.differences if isinstance(source, Finding) else source.mismatch.differences
    texts = [text for one in differences for text in (one.expected, one.actual)]
    return tuple(text if text in _ANSWERS else "" for text in texts) if any(text in _ANSWERS for text in texts) else ()


def _error_classes(source: Failure | Finding) -> tuple[str | None, ...]:
    if isinstance(source, Finding):
        # In a report, an error is a text that starts with its class.
        return tuple(text and re.split("[:\n]", text)[0] for text in (source.expected_error, source.actual_error))
    errors = source.mismatch.expected_error, source.mismatch.actual_error
    return tuple(error.classes[0] if error else None for error in errors)


def finer_key(failure: Failure) -> Hashable:
    """Also tells what the failing command does and how the values differ, so that a rare fault gets looked at."""
    if failure.kind != "divergence":
        return signature(failure)
    if failure.convention:
        return signature(failure), first_word(failure), failure.convention
    return signature(failure), first_word(failure), direction(failure), "huge" in unusual_inputs(failure)


def first_word(failure: Failure) -> str | None:
    """The word that says what the failing command does: "play" for ["play", 3] or {"call": "play"}."""
    if name := action_name(last_command(failure)):
        return name
    texts = (part for _, part in parts(last_command(failure), depth=1) if type(part) is str)
    word = next(texts, "")
    return word if word.isascii() and word.isidentifier() else None


@dataclass(frozen=True)
class Bucket:
    """Some failures, of which the first is the one shown. `count` is of cases, and may exceed those kept."""

    failures: Sequence[Failure]
    count: int
    cause: Cause | None = None
    # The port's function in which they go wrong, as `file:line`, once by_function.py has found it.
    function: str | None = None

    @property
    def first(self) -> Failure:
        return self.failures[0]

    @property
    def dropped(self) -> int:
        return max(self.count - len({id(failure.case) for failure in self.failures}), 0)

    def with_those_of(self, others: Iterable["Bucket"]) -> Self:
        """A case that is in several buckets counts once."""
        buckets: list[Bucket] = [self, *others]
        failures = [failure for bucket in buckets for failure in bucket.failures]
        count = len({id(failure.case) for failure in failures}) + sum(bucket.dropped for bucket in buckets)
        return replace(self, failures=failures, count=count)

    def split(self, chosen: Sequence[bool]) -> tuple[Self | None, Self | None]:
        """The chosen failures, and the others. The cases that weren't kept go with the larger part."""
        inside = [failure for failure, is_chosen in zip(self.failures, chosen, strict=True) if is_chosen]
        outside = [failure for failure, is_chosen in zip(self.failures, chosen, strict=True) if not is_chosen]
        if not inside:
            return None, self
        if not outside:
            return self, None
        taken, left = (len({id(failure.case) for failure in part}) for part in (inside, outside))
        if taken >= left:
            taken += self.dropped
        else:
            left += self.dropped
        return replace(self, failures=inside, count=taken), replace(self, failures=outside, count=left)


class Buckets:
    def __init__(self, key: Callable[[Failure], Hashable], most_kept: int = _FAILURES_IN_A_BUCKET):
        self._key, self._most_kept = key, most_kept
        self._kept: dict[Hashable, list[Failure]] = {}
        self._counts: dict[Hashable, int] = {}
        self._bytes: dict[Hashable, int] = {}
        self._total_bytes = 0
        self._last_case: dict[Hashable, object] = {}

    def add(self, failures: Iterable[Failure]) -> None:
        for failure in failures:
            key = self._key(failure)
            # A case counts once, however often it fails alike.
            if self._last_case.get(key) is not failure.case:
                self._last_case[key] = failure.case
                self._counts[key] = self._counts.get(key, 0) + 1
                self._keep(key, failure)
            elif rank(failure) < rank(self._kept[key][0]):
                self._keep(key, failure)

    def _keep(self, key: Hashable, failure: Failure) -> None:
        kept, held = self._kept.setdefault(key, []), self._bytes.get(key, 0)
        # There is always room for the most ordinary failure, which comes first.
        is_first = not kept or rank(failure) < rank(kept[0])
        if not is_first and (
            len(kept) >= self._most_kept or held >= _BYTES_IN_A_BUCKET or self._total_bytes >= _BYTES_IN_ALL
        ):
            return
        alone = not is_first or len(self._kept) > _WITH_NEIGHBOURS
        kept.insert(0 if is_first else len(kept), replace(failure, neighbours=()) if alone else failure)
        size = _BYTES_BESIDE_THE_FRAMES + len(failure.mismatch.expected or "") + len(failure.mismatch.actual or "")
        self._bytes[key], self._total_bytes = held + size, self._total_bytes + size

    @property
    def groups(self) -> list[Bucket]:
        return [Bucket(kept, self._counts[key]) for key, kept in self._kept.items()]
