"""A pattern suite's module that can't be loaded is a gap, so that the other modules still get their verdict."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from crosshost.errors import InputError
from crosshost.findings import Gap
from crosshost.suite.model import Suite


class BrokenMembers:
    def __init__(self, suites: Sequence[Suite]):
        self._suites = suites
        self.errors: dict[str, InputError] = {}

    @contextmanager
    def set_aside(self, suite: Suite) -> Iterator[None]:
        """Around one suite's work. If every suite fails, the fault is likely in what they share, and ends the run."""
        try:
            yield
        except InputError as error:
            if not suite.family:
                raise
            self.errors.setdefault(suite.name, error)
            if len(self.errors) == len(self._suites):
                raise next(iter(self.errors.values())) from None

    @property
    def sound(self) -> list[Suite]:
        return [suite for suite in self._suites if suite.name not in self.errors]

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return tuple(Gap(name, None, str(error)) for name, error in self.errors.items())
