"""Soft limits on the studies' measures. One that is exceeded is a warning, and never a failure."""

import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from crosshost import CrosshostError
from reference.studies.lab import ROOT, Data, read_text

BUDGETS_FILE = ROOT / "reference" / "budgets.toml"
_SHAPE = "Under [STUDY], write MEASURE = { min = 1, max = 9 }, with either limit or both, the lower one as min."


@dataclass(frozen=True)
class Budgets:
    limits: dict[str, dict[str, dict[str, int]]]

    @classmethod
    def read(cls, file: Path, studies: Collection[str]) -> "Budgets":
        try:
            limits = tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise CrosshostError(f"not TOML: {error}", file=file, hint=_SHAPE) from None
        for study, measures in limits.items():
            if study not in studies:
                raise CrosshostError(
                    f'there is no study "{study}"', file=file, hint=f"Choose from: {', '.join(studies)}."
                )
            if not isinstance(measures, dict):
                raise CrosshostError(f"{study} is not a table", file=file, hint=_SHAPE)
            for measure, limit in measures.items():
                if not _is_limit(limit):
                    raise CrosshostError(f"{study}.{measure} has no valid limits", file=file, hint=_SHAPE)
        return cls(limits)

    def warnings(self, study: str, measures: Data) -> Iterator[str]:
        numbers = [name for name, value in measures.items() if type(value) is int]
        for measure, limit in self.limits.get(study, {}).items():
            name, value = f"{study}.{measure}", measures.get(measure)
            if measure not in numbers:
                yield f"{name} has a budget, but this run gave no such number. It gave: {', '.join(numbers)}"
            elif "min" in limit and measures[measure] < limit["min"]:
                yield f"{name} is {value}, below its budget of at least {limit['min']}"
            elif "max" in limit and measures[measure] > limit["max"]:
                yield f"{name} is {value}, above its budget of at most {limit['max']}"


def _is_limit(limit: object) -> bool:
    return (
        isinstance(limit, dict)
        and set() < limit.keys() <= {"min", "max"}
        and all(type(value) is int for value in limit.values())
        and (len(limit) == 1 or limit["min"] <= limit["max"])
    )
