"""A comparer for experiments, which meet the same two frames again and again."""

from collections.abc import Sequence
from functools import cached_property

from crosshost.compare.rules import Comparer

# All are forgotten beyond this many, to bound the memory.
_MOST_PAIRS = 500_000


class RememberingComparer(Comparer):
    """It compares no two frames again that it has seen to agree. So it can't count how often a rule is used."""

    @cached_property
    def _agreeing(self) -> set[int]:
        return set()

    def first_disagreement(self, expected: Sequence[str], actual: Sequence[str]) -> int | None:
        keys = list(map(hash, zip(expected, actual, strict=False)))
        new = [index for index, key in enumerate(keys) if key not in self._agreeing]
        found = super().first_disagreement([expected[at] for at in new], [actual[at] for at in new]) if new else None
        if len(self._agreeing) > _MOST_PAIRS:
            self._agreeing.clear()
        self._agreeing.update(keys[index] for index in new[:found])
        return None if found is None else new[found]
