"""A way that code can go, on either side. Rewritten code notes a branch's key when it takes it."""

from dataclasses import dataclass
from typing import NamedTuple


class Branch(NamedTuple):
    file: str
    line: int
    # The key of the branch that enters its function.
    function: str
    # False for one that only guides a search, such as that the two sides of a `<=` were equal.
    counts: bool = True


class Survey(NamedTuple):
    """The branches that a suite's cases could take, by key, and the files on which that depends."""

    branches: dict[str, Branch]
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """How many of one side's branches the cases reach, and the places of the others as `file:line`."""

    reached: int
    branches: int
    missed: tuple[str, ...] = ()
    # The reference's files that were measured. The figure holds for as long as they stay the same.
    sources: tuple[str, ...] = ()

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.reached // self.branches
