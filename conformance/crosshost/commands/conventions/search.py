"""From a suite that names only its two sides to its conventions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crosshost.commands.conventions.errors import paired_errors
from crosshost.commands.conventions.failures import value_of, ways_to_fail
from crosshost.commands.conventions.forms import PLAIN_OBJECT, Forms, default_form, open_forms
from crosshost.commands.conventions.free_functions import FreeFunctions, free_functions
from crosshost.commands.conventions.keywords import STYLES, Keywords, keyword_styles
from crosshost.commands.conventions.names import Naming, naming, paired_names
from crosshost.commands.conventions.places import Place, arguments_of, places_of, spelt_in
from crosshost.commands.conventions.port import PortExports
from crosshost.commands.conventions.state import class_variable_paths, holding_no_data, observing
from crosshost.commands.conventions.trials import SlowCall, Trials
from crosshost.errors import InputError
from crosshost.hosts.reference_client import ReferenceClient
from crosshost.hosts.session import Session
from crosshost.suite.conventions import Conventions, camel_case
from crosshost.suite.interface import Interface, Operation
from crosshost.suite.model import REFERENCE, Members, Port, Suite
from crosshost.suite.outline import CONSTRUCTOR, STATE, Outline
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.values.stored import Json
from crosshost.worker.messages import ReadOutline

# Under a wrong style of keywords, the right form of a type may gain nothing. So while fewer than this share of the
# steps agree, each open style is tried with its own best forms.
_GOOD_SHARE = 0.8
# Of the port's functions that could make a class's state, this many are tried.
_MOST_MAKERS = 3


@dataclass(frozen=True)
class Evidence:
    """What names and declarations say, before any call."""

    # The port's name for each operation that has a twin.
    twins: Mapping[str, str]
    naming: Naming
    keywords: Keywords
    forms: Mapping[str, Forms]
    places: Sequence[Place]
    # By function, the values of `fails` that its declared result leaves open.
    fails: Mapping[str, Sequence[Json]]
    # Set if the port has functions over a state in place of a class.
    free: FreeFunctions | None


@dataclass(frozen=True)
class Pairing:
    conventions: Conventions
    # What the project's config had set already.
    given: Conventions
    members: Members
    errors: Mapping[str, str]
    # The reference's own error classes that have no twin, so that any error agrees with them.
    unpaired_errors: Sequence[str]
    evidence: Evidence
    outline: Outline
    operations: Sequence[Operation]
    # The port's names that nothing was paired with. None if not even its names could be read.
    unused: Sequence[str] | None
    slow: Sequence[SlowCall]
    # The attributes that are not compared, each with why.
    unobserved: Mapping[str, str]
    # The port, and what it declares for its module or class, to make examples of.
    port: Port
    declared: Mapping[str, Shape]
    # The number of steps that agreed in the trial.
    score: int

    @property
    def ignored_paths(self) -> list[str]:
        """Python's side of a frame never has these, so comparing them could only raise a false alarm."""
        return list(dict.fromkeys(class_variable_paths(self.evidence.places, self.conventions)))


def outline_of(session: Session, suite: Suite) -> Outline:
    return ReferenceClient(session.host(REFERENCE)).ask(suite, ReadOutline())


class ConventionSearch:
    def __init__(self, session: Session, suite: Suite):
        self._suite, self._given = suite, suite.conventions
        self._interface, self._outline = session.interface(suite), outline_of(session, suite)
        self._port, self._trials = PortExports(session, suite), Trials(session, suite)
        self._is_class = CONSTRUCTOR in self._outline.signatures
        self._is_lone = ":" in suite.reference and not self._is_class
        self._state = self._outline.attributes

    def run(self) -> Pairing:
        assert self._suite.port
        name, exports = self._suite.reference.rpartition(":")[2], self._port.declarations.exports
        ways = []
        if self._is_class and self._suite.port.export == "default" and not self._port.has_default_class:
            ways = free_functions(name, self._outline, self._interface.operations, exports)
        if not ways:
            members = self._members()
            return self._pairing(self._evidence(members), members)
        if pairings := list(filter(None, map(self._supported, ways[:_MOST_MAKERS]))):
            return max(pairings, key=lambda pairing: pairing.score)
        raise InputError(
            f"the port has no class {name}, and no trial call showed that {ways[0].maker}() makes its state",
            hint=f'If it does, write the suite with calls.{CONSTRUCTOR} = {{ port = "{ways[0].maker}" }}',
        )

    def _supported(self, free: FreeFunctions) -> Pairing | None:
        """Without the guesses that the trial speaks against. None if the whole way is such a guess."""
        members = [*free.state.members, *self._port.names]
        pairing = self._pairing(self._evidence(members, free), members)
        trial = self._trials.run(pairing.conventions)
        if not free.is_declared and trial.score == trial.agreed[CONSTRUCTOR] and not (trial.score and self._state):
            return None
        # Where the states differ from the start, or no call returned, only the declared types can tell.
        doubted = [name for name in free.guessed if not trial.agreed[name]]
        if doubted := [name for name in doubted if not free.is_declared or (trial.tried[name] and trial.score)]:
            return self._supported(free.without(doubted))
        return pairing

    def _pairing(self, evidence: Evidence, members: Sequence[str]) -> Pairing:
        assert self._suite.port
        best = self._likeliest(evidence)
        unobserved = self._unobserved(best, evidence, members) if self._is_class else {}
        chosen = observing(self._suite.members, self._observed, unobserved)
        # A namesake would be called with the state, and so differ in every call.
        self._trials.members = replace(chosen, skip=(*chosen.skip, *(evidence.free.misfits if evidence.free else ())))
        operations = self._trials.interface(best).operations
        # A class with no methods has its properties as operations, and those are read whatever is skipped.
        unpaired = [one.name for one in operations if one.name not in evidence.twins and one.name not in self._state]
        slow = self._trials.draw(best, unpaired)
        start, best = best, self._improved(best, evidence)
        for style in list(evidence.keywords.styles)[1:]:
            if (trial := self._trials.run(best)).score < _GOOD_SHARE * trial.possible:
                best = self._trials.best_of(best, [self._improved(replace(start, keywords=style), evidence)])
        best = self._with_own_keywords(best, evidence)
        for name, ways in evidence.fails.items():
            # Of several fields that could hold the value, none is written unless calls agree with it.
            if len(ways) > 1 and not self._trials.run(best).agreed[name]:
                best = _with_entry(best, name, "fails", None)
        # The few calls of a trial may miss an error that the suite's cases reach.
        rare = (name for function in evidence.twins for name in self._outline.signatures[function].raises)
        thrown = {name: Counter[str]() for name in rare if name in self._outline.errors}
        thrown |= self._trials.run(best).errors
        declared = self._port.declarations.error_classes
        bases = [base.name for one in declared for base in one.parts]
        errors = paired_errors(self._outline.errors, [one.name for one in declared], thrown, bases)
        taken = {*evidence.twins.values(), *map(best.port_name, self._state), *errors.values(), *best.routes.values()}
        unused = [name for name in members if name not in taken and name[0] != "_"]
        return Pairing(
            conventions=best,
            given=self._given,
            members=self._trials.members,
            errors=errors,
            unpaired_errors=sorted(thrown.keys() - errors.keys()),
            evidence=evidence,
            outline=self._outline,
            operations=operations,
            unused=unused if members or not self._is_class else None,
            slow=slow,
            unobserved=unobserved,
            port=self._suite.port,
            declared=self._port.declarations.exports if evidence.free else self._port.target.members,
            score=self._trials.run(best).score,
        )

    @property
    def _observed(self) -> list[str]:
        """The attributes that the suite would compare if nothing were left out."""
        return list((self._interface.binding or {}).get("attributes", ()))

    def _unobserved(self, conventions: Conventions, evidence: Evidence, members: Sequence[str]) -> dict[str, str]:
        observed, free = self._observed, evidence.free
        twins = free.twins if free else paired_names(observed, members, conventions.names)
        lacking = [name for name in observed if name not in twins and not (free and spelt_in(free.state, name))]
        reasons = {
            name: "nothing in it is public, and the port has none"
            for name in holding_no_data(self._outline)
            if name in lacking
        }
        if free and free.state.kind == "named":
            reasons |= dict.fromkeys(lacking, f"the port's state is a {free.state.name}, and no function gives it")
        rest = [name for name in observed if name not in reasons]
        unreadable = self._trials.unreadable(conventions, rest) if rest else []
        return reasons | dict.fromkeys(unreadable, "functions, modules and cycles are no data")

    def _members(self) -> Sequence[str]:
        if not self._is_class:
            return [] if self._is_lone else self._port.names
        declared = list(self._port.target.members)
        evidence = self._evidence(declared)
        layouts = (replace(self._likeliest(evidence), keywords=style) for style in evidence.keywords.styles)
        return next(filter(None, map(self._trials.instance_members, layouts)), declared)

    def _twins(self, members: Sequence[str], free: FreeFunctions | None) -> dict[str, tuple[str, Shape]]:
        """The port's name and declaration for each operation that has a twin."""
        assert self._suite.port
        target, operations = free.state if free else self._port.target, self._interface.operations
        names = [operation.name for operation in operations if not operation.twins]
        if self._is_lone:
            return {names[0]: (self._suite.port.export, target)}
        members = list(target.members) if free else members
        special = {one.name: twin for one in operations if one.twins and (twin := one.twin_in(members))}
        # What the port has for an attribute is no twin of a method, as `total` is none of `get_total()`.
        state = paired_names(sorted(set(self._state).difference(names)), members, self._given.names)
        spare = [one for one in members if one not in (*state.values(), *special.values()) or one in names]
        twins = paired_names(names, spare, self._given.names) | special
        found = {name: (twin, target.members.get(twin, UNKNOWN)) for name, twin in twins.items()}
        return found | {one.name: free.twins[one.name] for one in operations if free and one.name in free.twins}

    def _evidence(self, members: Sequence[str], free: FreeFunctions | None = None) -> Evidence:
        target, declarations, signatures = self._port.target, self._port.declarations, self._outline.signatures
        paired = self._twins(members, free)
        # An operator or a setter finds its twin as it is called, so no config comes of its name.
        special = {one.name for one in self._interface.operations if one.twins}
        shapes = {name: twin for name, twin in paired.items() if name[0] == "_" or name not in special}
        if free:
            shapes |= {CONSTRUCTOR: (free.maker, declarations.exports[free.maker]), STATE: ("", free.state)}
        elif self._is_class:
            shapes |= {CONSTRUCTOR: ("", target), STATE: ("", target)}
        functions = {name: shape for name, (_, shape) in shapes.items() if name != STATE}
        ways = {
            name: ways_to_fail(signatures[name], one.returned)
            for name, one in functions.items()
            if one.kind == "function"
        }
        fails = {name: found for name, found in ways.items() if found}
        for name, (way, *_) in fails.items():
            value = value_of(functions[name].result, way)
            shapes[name] = shapes[name][0], replace(functions[name], read_result=lambda value=value: value)  # type: ignore[misc]
        places = list(places_of(self._outline, shapes, declarations))
        options = {
            name: argument.name if argument.is_option else ""
            for function, twin in functions.items()
            for name, argument in arguments_of(signatures[function], twin).items()
            if argument.is_option is not False
        }
        # `names` leaves a constant's name as it is, and a free function of another name goes under `calls`.
        spelt = {
            name: twin
            for name, (twin, _) in paired.items()
            if name not in special and not (name == twin and name.isupper())
        }
        spelt |= {name: twin for name, (twin, _) in free.twins.items() if name not in special} if free else {}
        spelt = {
            name: twin
            for name, twin in spelt.items()
            if not (free and name in free.twins) or twin in (name, camel_case(name))
        }
        styles = dict.fromkeys((self._given.keywords, *STYLES))
        placed = {style: self._placed(self._trials.interface(replace(self._given, keywords=style))) for style in styles}
        return Evidence(
            {name: twin for name, (twin, _) in paired.items()},
            naming({} if self._is_lone else spelt, places, options, declarations.identifiers),
            keyword_styles(signatures, functions, placed),
            open_forms(self._suite, self._interface.types, places, declarations),
            places,
            fails,
            free,
        )

    def _calls(self, evidence: Evidence) -> dict[str, dict[str, Json]]:
        """The suite's `calls`, with the likeliest of what is open."""
        calls: dict[str, dict[str, Json]] = defaultdict(dict)
        if free := evidence.free:
            calls[CONSTRUCTOR]["port"] = free.maker
            usual = {one.name: one.twins for one in self._interface.operations}
            for name, (twin, _) in free.twins.items():
                if twin not in (usual.get(name) or (name, camel_case(name))):
                    calls[name]["port"] = twin
                if name in free.returns:
                    calls[name]["returns"] = free.returns[name]
        for name, (style, _) in evidence.keywords.exceptions.items():
            calls[name]["keywords"] = style
        for name, ways in evidence.fails.items():
            calls[name]["fails"] = ways[0]
        return dict(calls)

    def _placed(self, interface: Interface) -> dict[str, int]:
        """How many arguments the port gets by position, for each function."""
        binding = interface.binding or {}
        layouts = {one.name: binding.get("calls", {}).get(one.port_name) for one in interface.operations}
        layouts[CONSTRUCTOR] = binding.get("built")
        return {name: len(layout["names"]) for name, layout in layouts.items() if layout}

    def _likeliest(self, evidence: Evidence) -> Conventions:
        styles = evidence.naming.styles
        best = replace(self._given, keywords=next(iter(evidence.keywords.styles)), calls=self._calls(evidence))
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
            best = best_of(best, [replace(best, keywords=style) for style in evidence.keywords.styles])
            for name, ways in evidence.fails.items():
                best = best_of(best, [_with_entry(best, name, "fails", way) for way in (*ways, None)])
        return best

    def _with_own_keywords(self, best: Conventions, evidence: Evidence) -> Conventions:
        """A port may take one function's options in an object, and another's by position."""
        for name, calls in evidence.keywords.undecided.items():
            trial = self._trials.run(best)
            if trial.agreed[name] < trial.tried[name]:
                current = calls.get(best.calls.get(name, {}).get("keywords", best.keywords))
                others = {call: style for style, call in reversed(list(calls.items())) if call != current}
                best = self._trials.best_of(best, [_with_entry(best, name, "keywords", one) for one in others.values()])
        return best


def _with_entry(conventions: Conventions, name: str, setting: str, choice: Json) -> Conventions:
    """Sets a key of the function under `calls`. None takes the key out."""
    entry = {key: value for key, value in {**conventions.calls.get(name, {}), setting: choice}.items() if value}
    calls = {**conventions.calls, name: entry}
    return replace(conventions, calls={key: value for key, value in calls.items() if value})
