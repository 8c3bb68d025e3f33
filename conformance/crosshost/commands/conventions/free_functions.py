"""Pairing a Python class with a port that has none: one function makes a state, and others take that state first.

A function stands for a member only if it takes the state, and is named like the member or is the one reducer that
fits it. For example, `Game(config)` is `newGame(config): State`, and `apply(action) -> None` is
`step(state: State, action): State`. Whether calls agree is left to the trials.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crosshost.commands.conventions.failures import value_of, ways_to_fail
from crosshost.commands.conventions.places import spelt_in
from crosshost.suite.conventions import camel_case
from crosshost.suite.interface import Operation
from crosshost.suite.likeness import bare_name, likely_twin, words_of
from crosshost.suite.outline import CONSTRUCTOR, UNHINTED, Outline, Signature
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.values.stored import Json

_MAKING = ("new", "create", "make", "init", "initialize", "initial", "empty", "start", "parse", "from", "valid")
_LINKS = ("to", "from", "of", "in", "for")
# What a free function is called where a class would have `toString`.
_FORMATTING = ("stringify", "format", "serialize", "normalize", "canonicalize", "clean")


@dataclass(frozen=True)
class FreeFunctions:
    """One way to pair a class with the port's functions."""

    maker: str
    state: Shape
    # The export for each method and attribute that has one, and its declaration without the state.
    twins: Mapping[str, tuple[str, Shape]] = field(default_factory=dict)
    # The `returns` of each method whose twin is a reducer.
    returns: Mapping[str, Json] = field(default_factory=dict)
    # Exports that are named like a method, and don't take the state first.
    misfits: Mapping[str, str] = field(default_factory=dict)
    # The methods whose twins are not named like them.
    guessed: Sequence[str] = ()

    def without(self, methods: Sequence[str]) -> "FreeFunctions":
        twins = {name: twin for name, twin in self.twins.items() if name not in methods}
        return replace(self, twins=twins, guessed=[name for name in self.guessed if name not in methods])

    @property
    def is_declared(self) -> bool:
        """Whether the state is a type of the port's own. Any function may take a string."""
        return self.state.origin is not None


def free_functions(
    name: str, outline: Outline, operations: Sequence[Operation], exports: Mapping[str, Shape]
) -> list[FreeFunctions]:
    """The ways that pair the most methods, the likeliest first."""
    functions = {key: shape for key, shape in exports.items() if shape.kind == "function"}
    constructor, found = outline.signatures[CONSTRUCTOR], []
    for maker, shape in functions.items():
        state = value_of(shape.returned, next(iter(ways_to_fail(constructor, shape.returned)), "null"))
        is_named = _without(name, bare_name(maker)) in ("", "state") or words_of(maker)[:1] in (
            [one] for one in _MAKING
        )
        is_state_first = state.origin and _first(shape).origin == state.origin
        if _has_room_for(constructor, shape) and not is_state_first and (is_named or shape.result.kind != "unknown"):
            others = {key: one for key, one in functions.items() if key != maker}
            way = _Pairer(name, outline, others, state).paired(maker, operations)
            count = sum(one.name in way.twins or bool(spelt_in(state, one.name)) for one in operations)
            found.append((count, is_named, way))
    most = max((count for count, _, _ in found), default=0)
    return [way for count, _, way in sorted(found, key=lambda one: not one[1]) if count == most > 0]


class _Pairer:
    def __init__(self, name: str, outline: Outline, functions: Mapping[str, Shape], state: Shape):
        self._name, self._outline, self._functions, self._state = name, outline, functions, state
        firsts = Counter(one.parameters[0].name for one in functions.values() if one.parameters)
        # Where no type is declared, the state is what most functions take first.
        self._usual_first = next((first for first, _ in firsts.most_common(1)), None)

    def paired(self, maker: str, operations: Sequence[Operation]) -> FreeFunctions:
        takers = {key: _after_first(shape) for key, shape in self._functions.items() if self._takes_state(shape)}
        methods = {one.name: one for one in operations if not spelt_in(self._state, one.name)}
        attributes = [name for name in self._outline.attributes if not spelt_in(self._state, name)]
        twins: dict[str, str] = {}
        for name in dict.fromkeys((*methods, *attributes)):
            free = [key for key in takers if key not in twins.values() or name.startswith("__")]
            if name not in methods:
                free = [key for key in free if _has_room_for(Signature((), ()), takers[key])]
            if twin := self._namesake(name, methods[name].twins if name in methods else (), free):
                twins[name] = twin
        lacking = [name for name, one in methods.items() if name not in twins and not one.twins]
        misfits = {name: key for name in lacking for key in (name, camel_case(name)) if key in self._functions}
        spare = {key: shape for key, shape in takers.items() if key not in twins.values()}
        guessed = self._lone_reducers([name for name in lacking if name not in misfits], spare)
        twins |= guessed
        returns = {name: self._returns(name, takers[twin]) for name, twin in twins.items() if name in methods}
        shapes = {name: (twin, takers[twin]) for name, twin in twins.items()}
        reducers = {name: one for name, one in returns.items() if one}
        formatting = [name for name, twin in twins.items() if name == "__str__" and twin in _FORMATTING]
        return FreeFunctions(maker, self._state, shapes, reducers, misfits, [*guessed, *formatting])

    def _takes_state(self, function: Shape) -> bool:
        if not function.parameters:
            return False
        if _first(function).kind == "unknown" or self._state.kind == "unknown":
            return function.parameters[0].name == self._usual_first
        if not self._state.origin and self._state.kind == "object":
            return self._state.members.keys() >= _first(function).members.keys() > set()
        return self._is_state(_first(function))

    def _is_state(self, shape: Shape) -> bool:
        state = self._state
        if state.kind == "object" and not state.origin:
            return bool(state.members) and shape.members.keys() == state.members.keys()
        if state.origin:
            return any(one.origin == state.origin for one in (shape, *shape.options))
        return state.kind != "unknown" and any(
            (one.kind, one.name) == (state.kind, state.name) for one in shape.options
        )

    def _namesake(self, name: str, usual: Sequence[str], exports: Sequence[str]) -> str | None:
        """`total` may be `total` or `cartTotal`, and `add_item` may be `addItemToCart`."""
        short = {_without(self._name, export): export for export in exports}
        for spelling in (*usual, *(_FORMATTING if name == "__str__" else ())) or (name,):
            if twin := next((one for one in (camel_case(spelling), spelling) if one in exports), None):
                return twin
            if twin := likely_twin(spelling, exports) or short.get(likely_twin(spelling, short) or "?"):
                return twin
        return None

    def _lone_reducers(self, methods: Sequence[str], spare: Mapping[str, Shape]) -> dict[str, str]:
        """A method and a reducer that fit only each other: by their parameters' names, or else by their number."""
        found: dict[str, str] = {}
        for by_names in (True, False):
            left = [(name, key) for name in methods if name not in found for key in spare if key not in found.values()]
            pairs = [(name, key) for name, key in left if self._fits(name, spare[key], by_names=by_names)]
            counts = Counter(one for pair in pairs for one in enumerate(pair))
            found |= {name: key for name, key in pairs if counts[0, name] == counts[1, key] == 1}
        return found

    def _fits(self, method: str, reducer: Shape, *, by_names: bool) -> bool:
        ours, theirs = self._outline.signatures[method].parameters, [one.name for one in reducer.parameters or ()]
        is_alike = (
            list(map(camel_case, ours)) == list(map(camel_case, theirs)) if by_names else len(ours) == len(theirs)
        )
        return bool(ours) and is_alike and bool(self._returns(method, reducer))

    def _returns(self, method: str, function: Shape) -> Json:
        signature = self._outline.signatures[method]
        result = value_of(function.returned, next(iter(ways_to_fail(signature, function.returned)), None))
        kinds = {use.kind for use in signature.uses if use.parameter is None and not use.path}
        gives_nothing = kinds == {"None"} or (kinds == {UNHINTED} and not signature.gives_value)
        if gives_nothing or signature.gives_self:
            is_void = all(one.is_nothing for one in result.options) or not function.gives_value
            # A result that is declared as something else is compared as it is.
            return "state" if not is_void and (self._is_state(result) or function.result.kind == "unknown") else None
        for holder in (function.returned, result):
            if len(pair := dict(_state_and_value(holder, self._is_state, self._state))) == 2:
                return pair
        return None


def _state_and_value(result: Shape, is_state: Callable[[Shape], bool], state: Shape) -> Iterator[tuple[str, str]]:
    """The keys of `{ state, value }` or `[state, value]`."""
    for option in result.options:
        members = dict(zip("01", option.parts, strict=False)) if option.kind == "tuple" else dict(option.members)
        members = {key: one for key, one in members.items() if type(one.value) is not bool or len(members) == 2}
        states = [key for key, one in members.items() if (is_state(one) if state.origin else key == "state")]
        if len(members) == 2 and len(states) == 1 and not is_state(option):
            yield from (("state", states[0]), ("value", min(members.keys() - set(states))))


def _first(function: Shape) -> Shape:
    return function.parameters[0].shape if function.parameters else UNKNOWN


def _after_first(function: Shape) -> Shape:
    return replace(function, read_parameters=lambda: (function.parameters or ())[1:])


def _has_room_for(signature: Signature, function: Shape) -> bool:
    """Whether the port's function needs no more arguments than Python's has, and takes some if that needs some."""
    declared = function.parameters or ()
    needed = [one for one in declared if not one.is_optional and not one.is_rest]
    return len(needed) <= len(signature.parameters) and (bool(declared) or not signature.required)


def _without(class_name: str, export: str) -> str:
    """The export's words but for the class's, as "add_item" for `addItemToCart`."""
    words = [word for word in words_of(export) if word not in words_of(class_name)]
    is_linked = len(words) < len(words_of(export)) and len(words) > 1 and words[-1] in _LINKS
    return "_".join(words[:-1] if is_linked else words)
