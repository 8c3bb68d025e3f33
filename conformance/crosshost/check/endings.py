"""How the changed cases end, before and after, in the numbers at the top level of the state."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from crosshost.compare.rules import Comparer, Difference
from crosshost.values.canonical import parse, write
from crosshost.values.paths import format_path
from crosshost.values.readable import readable
from crosshost.values.stored import Json, is_tag, scalar_in
from crosshost.words import counted

# Such a number is no quantity, so its rise or fall says nothing.
_OPAQUE_NAME = re.compile(r"(?i:p?rng|random|seed|hash|checksum)(?![a-z])")
_LENGTH = 40


class _Ending(NamedTuple):
    case: str
    before: Decimal
    after: Decimal
    text: str


class Endings:
    def __init__(self, comparer: Comparer):
        self._comparer = comparer
        # The cases that end with some number in their state, and by path those in which it differs.
        self.cases = 0
        self._differing: dict[str, list[_Ending]] = defaultdict(list)

    def add(self, case: str, old_frame: str, new_frame: str) -> None:
        old, new = (_members(parse(frame)["state"]) for frame in (old_frame, new_frame))
        has_number = False
        for steps in old.keys() & new.keys():
            before, after = _number(old[steps]), _number(new[steps])
            if before is None or after is None or _OPAQUE_NAME.match(steps[-1]):
                continue
            has_number = True
            if self._comparer.within(Difference(steps, write(old[steps]).decode(), write(new[steps]).decode())):
                text = f"{readable(old[steps], _LENGTH)} \u2192 {readable(new[steps], _LENGTH)}"
                self._differing[format_path(steps)].append(_Ending(case, before, after, text))
        self.cases += has_number

    def lines(self) -> Iterator[str]:
        """One for each number that ends otherwise. The one that does so in the most cases comes first."""
        for path, endings in sorted(self._differing.items(), key=lambda pair: (-len(pair[1]), pair[0])):
            furthest = max(endings, key=lambda one: abs(one.after - one.before))
            example = f'{furthest.text} in "{furthest.case}"'
            if len(endings) == 1:
                yield f"{path}: {example}"
                continue
            higher = sum(one.after > one.before for one in endings)
            counts = (("higher", higher), ("lower", len(endings) - higher))
            ways = ", ".join(f"{way} in {counted(count, 'case')}" for way, count in counts if count)
            means = " \u2192 ".join(map(_mean, ([one.before for one in endings], [one.after for one in endings])))
            yield f"{path}: {ways}, on average {means}; the largest change is {example}"


def _members(state: Json) -> dict[tuple[str, ...], Json]:
    if type(state) is dict and not is_tag(state):
        return {("state", key): value for key, value in state.items()}
    return {("state",): state}


def _number(value: Json) -> Decimal | None:
    if is_tag(value) and (scalar := scalar_in(value)):
        value = scalar[1]
    number = Decimal(str(value)) if type(value) in (int, float, Decimal) else None
    # Sums of numbers beyond a double's range could overflow.
    return number if number is not None and number.is_finite() and abs(number.adjusted()) < 400 else None


def _mean(numbers: Sequence[Decimal]) -> str:
    mean = float(sum(numbers) / len(numbers))
    return f"{mean:.2f}".rstrip("0").rstrip(".") if 1 <= abs(mean) < 1e15 else f"{mean:.3g}"
