"""From a suite that names only its two sides to its conventions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from crosshost.commands.conventions.errors import paired_errors
from crosshost.commands.conventions.failures import ways_to_fail
from crosshost.commands.conventions.forms import PLAIN_OBJECT, Forms, default_form, open_forms
from crosshost.commands.conventions.names import Naming, naming, paired_names
from crosshost.commands.conventions.places import Place, arguments_of, places_of
from crosshost.commands.conventions.port import PortExports
from crosshost.commands.conventions.trials import SlowCall, Trials
from crosshost.hosts.reference_client import ReferenceClient
from crosshost.hosts.session import Session
from crosshost.suite.conventions import Conventions
from crosshost.suite.interface import Interface, Operation
from crosshost.suite.model import REFERENCE, Suite
from crosshost.suite.outline import CONSTRUCTOR, STATE, Outline
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.values.stored import Json
from crosshost.worker.messages import ReadOutline

_KEYWORDS = ("options", "positional", "defaults", "all")
# Under a wrong style of keywords, the right form of a type may gain nothing. So while fewer than this share of the
# steps agree, each open style is tried with its own best forms.
_GOOD_SHARE = 0.8


class Evidence(NamedTuple):
    """What names and declarations say, before any call."""

    # The port's name for each operation that has a twin.
    twins: Mapping[str, str]
    naming: Naming
    # The styles that the declarations leave open, each with a call that it lays out.
    keywords: Mapping[str, str]
    forms: Mapping[str, Forms]
    places: Sequence[Place]
    # The suite's `calls`.
    calls: Mapping[str, Json]


@dataclass(frozen=True)
class Pairing:
    conventions: Conventions
    errors: Mapping[str, str]
    # The reference's own error classes that have no twin, so that any error agrees with them.
    unpaired_errors: Sequence[str]
    evidence: Evidence
    outline: Outline
    operations: Sequence[Operation]
    # The port's names that nothing was paired with. None if not even its names could be read.
    unused: Sequence[str] | None
    slow: Sequence[SlowCall]


class ConventionSearch:
    def __init__(self, session: Session, suite: Suite):
        self._suite, self._given = suite, suite.conventions
        self._interface = session.interface(suite)
        self._outline = ReferenceClient(session.host(REFERENCE)).ask(suite, ReadOutline())
        self._port, self._trials = PortExports(session, suite), Trials(session, suite)
        self._is_class = CONSTRUCTOR in self._outline.signatures
        self._is_lone = ":" in suite.reference and not self._is_class

    def run(self) -> Pairing:
        members = self._members()
        evidence = self._evidence(members)
        best = self._likeliest(evidence)
        operations = self._trials.interface(best).operations
        # A class with no methods has its properties as operations, and those are read whatever is skipped.
        unpaired = [one.name for one in operations if one.name not in evidence.twins and one.name not in self._state]
        slow = self._trials.draw(best, unpaired)
        start, best = best, self._improved(best, evidence)
        for style in list(evidence.keywords)[1:]:
            if (trial := self._trials.run(best)).score < _GOOD_SHARE * trial.possible:
                best = self._trials.best_of(best, [self._improved(replace(start, keywords=style), evidence)])
        # The few calls of a trial may miss an error that the suite's cases reach.
        rare = (name for function in evidence.twins for name in self._outline.signatures[function].raises)
        thrown = {name: Counter[str]() for name in rare if name in self._outline.errors}
        thrown |= self._trials.run(best).errors
        declared = self._port.declarations.error_classes
        bases = [base.name for one in declared for base in one.parts]
        errors = paired_errors(self._outline.errors, [one.name for one in declared], thrown, bases)
        taken = {*evidence.twins.values(), *map(best.port_name, self._state), *errors.values()}
        unused = (
            [name for name in members if name not in taken and name[0] != "_"]
            if members or not self._is_class
            else None
        )
        lacking = sorted(thrown.keys() - errors.keys())
        return Pairing(best, errors, lacking, evidence, self._outline, operations, unused, slow)

    @cached_property
    def _state(self) -> set[str]:
        return {use.path[0].name for use in self._outline.signatures[STATE].uses} if self._is_class else set()

    def _members(self) -> Sequence[str]:
        if not self._is_class:
            return [] if self._is_lone else self._port.names
        declared = list(self._port.target.members)
        evidence = self._evidence(declared)
        layouts = (replace(self._likeliest(evidence), keywords=style) for style in evidence.keywords)
        return next(filter(None, map(self._trials.instance_members, layouts)), declared)

    def _evidence(self, members: Sequence[str]) -> Evidence:
        assert self._suite.port
        target, declarations = self._port.target, self._port.declarations
        # An operator or a setter finds its twin as it is called, so no config comes of it.
        special = {one.name: twin for one in self._interface.operations if one.twins and (twin := one.twin_in(members))}
        names = [operation.name for operation in self._interface.operations if not operation.twins]
        if self._is_lone:
            twins = {names[0]: self._suite.port.export}
            shapes = {names[0]: (self._suite.port.export, target)}
        else:
            # What the port has for an attribute is no twin of a method, as `total` is none of `get_total()`.
            state = paired_names(sorted(self._state.difference(names)), members, self._given.names)
            free = [one for one in members if one not in (*state.values(), *special.values()) or one in names]
            twins = paired_names(names, free, self._given.names)
            shapes = {name: (twin, target.members.get(twin, UNKNOWN)) for name, twin in twins.items()}
        if self._is_class:
            shapes |= {
                name: (twin, target.members.get(twin, UNKNOWN)) for name, twin in special.items() if name[0] == "_"
            }
            shapes |= {CONSTRUCTOR: ("", target), STATE: ("", target)}
        places = list(places_of(self._outline, shapes, declarations))
        options = {
            name: argument.name if argument.is_option else ""
            for function, (_, twin) in shapes.items()
            for name, argument in arguments_of(self._outline.signatures[function], twin).items()
            if argument.is_option is not False
        }
        # `names` leaves a constant's name as it is.
        spelt = {name: twin for name, twin in twins.items() if not (name == twin and name.isupper())}
        return Evidence(
            twins | special,
            naming({} if self._is_lone else spelt, places, options, declarations.identifiers),
            self._keyword_styles(shapes),
            open_forms(self._suite, self._interface.types, places, declarations),
            places,
            ways_to_fail(self._outline.signatures, {name: shapes[name][1] for name in twins}),
        )

    def _keyword_styles(self, twins: Mapping[str, tuple[str, Shape]]) -> dict[str, str]:
        """Those that contradict the fewest declared parameters. Of styles that lay all calls out alike, the first."""
        signatures = {name: self._outline.signatures[name] for name in twins if name != STATE}
        arguments = {name: arguments_of(signature, twins[name][1]) for name, signature in signatures.items()}
        layouts: dict[str, dict[str, int]] = {}
        for style in dict.fromkeys((self._given.keywords, *_KEYWORDS)):
            placed = self._placed(self._trials.interface(replace(self._given, keywords=style)))
            layout = {name: placed.get(name, len(signature.parameters)) for name, signature in signatures.items()}
            if layout not in layouts.values():
                layouts[style] = layout
        clashes = {
            style: sum(
                arguments[name][parameter].is_option == (index < count)
                for name, count in layout.items()
                for index, parameter in enumerate(signatures[name].parameters)
            )
            for style, layout in layouts.items()
        }

        def example(style: str) -> str:
            counts = layouts[style]
            others = (other for other in layouts.values() if other != counts)
            telling = (name for other in others for name, count in counts.items() if other[name] != count)
            if (name := next(telling, None)) is None:
                return ""
            parameters = signatures[name].parameters
            placed, rest = parameters[: counts[name]], ", ".join(parameters[counts[name] :])
            return f"{name}({', '.join((*placed, f'{{ {rest} }}') if rest else placed)})"

        return {style: example(style) for style in layouts if clashes[style] == min(clashes.values())}

    def _placed(self, interface: Interface) -> dict[str, int]:
        """How many arguments the port gets by position, for each function."""
        binding = interface.binding or {}
        layouts = {one.name: binding.get("calls", {}).get(one.port_name) for one in interface.operations}
        layouts[CONSTRUCTOR] = binding.get("built")
        return {name: len(layout["names"]) for name, layout in layouts.items() if layout}

    def _likeliest(self, evidence: Evidence) -> Conventions:
        styles = evidence.naming.styles
        best = replace(self._given, keywords=next(iter(evidence.keywords)), calls=evidence.calls)
        for kind, forms in evidence.forms.items():
            best = self._with_form(best, kind, forms.options[0])
        return self._with_names(best, evidence, self._given.names if self._given.names in styles else styles[0])

    def _with_form(self, conventions: Conventions, kind: str, form: str) -> Conventions:
        types = {**conventions.types, kind: form}
        if form == PLAIN_OBJECT or (form == default_form(kind) and kind not in self._given.types):
            del types[kind]
        return replace(conventions, types=types)

    def _with_names(self, conventions: Conventions, evidence: Evidence, style: str) -> Conventions:
        return replace(conventions, names=style, rename={**self._given.rename, **evidence.naming.renames(style)})

    def _improved(self, best: Conventions, evidence: Evidence) -> Conventions:
        """Keeps each open option with which more steps agree."""
        best_of = self._trials.best_of
        for _ in range(2):
            for kind, forms in evidence.forms.items():
                best = best_of(best, [self._with_form(best, kind, form) for form in forms.options])
            best = best_of(best, [self._with_names(best, evidence, style) for style in evidence.naming.styles])
            best = best_of(best, [replace(best, keywords=style) for style in evidence.keywords])
        return best
