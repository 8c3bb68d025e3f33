"""Choosing `names` and `rename`, from how the port spells what the reference has."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crosshost.commands.conventions.places import Place
from crosshost.suite.conventions import Conventions, camel_case
from crosshost.suite.likeness import likely_twin

_STYLES = ("camelCase", "same")


class Naming(NamedTuple):
    # Both styles, if no name tells.
    styles: Sequence[str]
    # The port's spelling of each name that it exports or declares, and then of those that it merely mentions.
    declared: Mapping[str, str]
    mentioned: Mapping[str, str]

    def renames(self, style: str) -> dict[str, str]:
        plain = Conventions(names=style)
        return {name: twin for name, twin in self.declared.items() if plain.port_name(name) != twin}


def paired_names(names: Sequence[str], members: Collection[str], style: str) -> dict[str, str]:
    """The port's member for each of these that has one. `style` chooses where the port has both spellings."""
    twins: dict[str, str] = {}
    for name in sorted(names, key=lambda name: name != camel_case(name)):
        spellings = (camel_case(name), name) if style == "camelCase" else (name, camel_case(name))
        if twin := next((one for one in spellings if one in members and one not in twins.values()), None):
            twins[name] = twin
    lacking, free = (
        [name for name in names if name not in twins],
        [one for one in members if one not in twins.values() and one[0] != "_"],
    )
    for name in lacking:
        if (twin := likely_twin(name, free)) and likely_twin(twin, lacking) == name:
            twins[name] = twin
    return {name: twins[name] for name in names if name in twins}


def naming(
    twins: Mapping[str, str], places: Iterable[Place], options: Mapping[str, str], identifiers: Collection[str]
) -> Naming:
    """`options` has the keywords that the port may take by name, each with its spelling if that is declared."""
    spellings: dict[str, set[str]] = {name: {spelling} - {""} for name, spelling in options.items()}
    for name, spelling in _fields(places):
        spellings.setdefault(name, set()).update({spelling} - {""})
    declared = {**twins} | {
        name: min(found) for name, found in spellings.items() if len(found) == 1 and name not in twins
    }
    # Where `q_1` stands beside `q1`, a port that mentions both can only mean one for each.
    declared |= {
        name: name
        for name in sorted(spellings.keys() - declared.keys())
        if name != camel_case(name) in spellings and name in identifiers
    }
    mentioned = {}
    for name in sorted(spellings.keys() - declared.keys()):
        if len(found := {name, camel_case(name)}.intersection(identifiers)) == 1:
            mentioned[name] = min(found)
    votes = Counter(
        style
        for name, twin in (declared | mentioned).items()
        for style in _STYLES
        if name != camel_case(name) and Conventions(names=style).port_name(name) == twin
    )
    return Naming([max(_STYLES, key=lambda style: votes[style])] if votes else _STYLES, declared, mentioned)


def _fields(places: Iterable[Place]) -> Iterator[tuple[str, str]]:
    for place in places:
        if (path := place.use.path) and (name := path[-1].name) and not path[-1].alias:
            yield name, place.field
