"""A site is one operation in the reference's source. A switch makes one site behave as one wrong port of it does."""

from dataclasses import dataclass

from crosshost.causes.model import Pitfall, Way


def switch_name(site: str, way: int) -> str:
    return f"{site}/{way}"


@dataclass(frozen=True, eq=False)
class Switch:
    name: str
    site: str
    file: str
    shape: str
    line: int
    # The Python at the site.
    code: str
    # Whether it lies in commands(), specs() or key(), which no port has.
    python_only: bool
    pitfall: Pitfall
    way: Way
    rank: int

    @property
    def at(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def order(self) -> tuple[int, str, int, str]:
        """The catalogue's order, in which the likelier of two ways comes first."""
        return self.rank, self.file, self.line, self.site


Switches = frozenset[Switch]


def in_order(switches: Switches | set[Switch]) -> list[Switch]:
    return sorted(switches, key=lambda switch: switch.order)
