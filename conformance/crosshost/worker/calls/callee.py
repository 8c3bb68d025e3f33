"""One function or method: reading its arguments, drawing them, and laying them out as the port takes them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from inspect import Parameter
from itertools import product
from typing import Any, NamedTuple, Never, NoReturn

from crosshost.suite.conventions import Conventions, distinct, placed_names
from crosshost.suite.interface import Operation
from crosshost.values.calls import STUB, marked
from crosshost.values.codecs.undefined import UNDEFINED
from crosshost.values.stored import Json, ValueProblem
from crosshost.worker.calls.further_keywords import holds_keywords
from crosshost.worker.calls.members import GIVING_NOTHING
from crosshost.worker.calls.order import ordered_names, ordered_places
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.hints.annotations import signature_of
from crosshost.worker.hints.catalogue import Hints
from crosshost.worker.hints.drawing import Drawing
from crosshost.worker.hints.hint import Hint, Misfit, NoValue, Rejected
from crosshost.worker.hints.named_class import with_objects_built
from crosshost.worker.hints.records import GIVEN_SHARE
from crosshost.worker.hints.scalars import Anything
from crosshost.worker.hints.stubs import Stub
from crosshost.worker.origins import OwnFailure, is_own
from crosshost.worker.surroundings.stubs import stub_log

_MOST_LISTED_CALLS = 200


class Arguments(NamedTuple):
    args: list[Any]
    kwargs: dict[str, Any]


class Slot(NamedTuple):
    """A parameter."""

    name: str
    hint: Hint
    required: bool
    port_name: str
    # The hint, if the port's view of a value needs it.
    guide: Hint | None


_ANY = Slot("", Anything(), False, "", None)


class Callee:
    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        conventions: Conventions,
        hints: Hints,
        view: PortView,
        *,
        takes_self: bool = False,
        has_twin: bool = True,
        key: str = "",
        hint_of_class: Callable[[str], Hint | None] = lambda name: None,
    ):
        """A setter's name ends in "=". `key` is its name under `calls`."""
        self.name, self.function, self.attribute = name, function, name.removesuffix("=")
        self.action = "new" if isinstance(function, type) else "call" if name == self.attribute else "set"
        self.port_name, self.has_twin, self._any_stub = conventions.port_name(self.attribute), has_twin, hints.any_stub
        self._hint_of_class = hint_of_class
        # For an operator or a setter: the names that the port may have for it.
        self.twins: tuple[str, ...] = ()
        # Whether "calling" it only reads it.
        self.is_property = False
        self.key, self._shape, self._suite_fails = key, conventions.calls.get(key, {}), conventions.fails
        self.route: str = self._shape.get("port", "")
        # Gives the observed state of a result that is of the class under test, and None for any other. It gets the
        # result, and whether that is the object on which the method was called.
        self.state_of_result: Callable[[Any, bool], Any] | None = None
        # The `returns` of a reducer.
        self.reduces: Json = self._shape.get("returns")
        # What else the layout says, where the port has functions in place of a class.
        self.further_layout: dict[str, Json] = {}
        signature = signature_of(function)
        parameters = list(signature.parameters.values())
        parameters = parameters[takes_self and bool(parameters) and parameters[0].kind < Parameter.VAR_POSITIONAL :]
        self.signature = signature.replace(parameters=parameters)
        self.returns = hints.of(signature.return_annotation)
        self.result_guide = view.guide(self.returns)
        self.ordered = list(ordered_places(signature.return_annotation, conventions.port_name))
        if [] not in self.ordered and not isinstance(function, type) and "return" in ordered_names(function):
            self.ordered.append([])

        def slots(*kinds: object) -> list[Slot]:
            chosen = ((one, hints.of(one.annotation)) for one in parameters if one.kind in kinds)
            return [
                Slot(one.name, hint, one.default is one.empty, conventions.port_name(one.name), view.guide(hint))
                for one, hint in chosen
            ]

        self.positional = slots(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
        self.keywords = slots(Parameter.KEYWORD_ONLY)
        self.by_name = {slot.name: slot for slot in (*self.positional, *self.keywords)}
        self._rest = next(iter(slots(Parameter.VAR_POSITIONAL)), None)
        self._more = next(iter(slots(Parameter.VAR_KEYWORD)), None)
        distinct({slot.name: slot.port_name for slot in self.by_name.values()}, f"{name}()")
        self._further_name = conventions.port_name if self._more and holds_keywords(function, self._more.name) else str
        self._positional_only = len(slots(Parameter.POSITIONAL_ONLY))
        keywords = self._shape.get("keywords", conventions.keywords)
        self._placed = [self.by_name[name] for name in placed_names(parameters, keywords)]

    @property
    def hints(self) -> list[Hint]:
        """The hints of all the parameters."""
        return [slot.hint for slot in (*self.by_name.values(), self._rest, self._more) if slot]

    @property
    def never_returns(self) -> bool:
        return self.signature.return_annotation in (NoReturn, Never)

    @property
    def fails(self) -> Json:
        """How the port reports what this raises."""
        gives_an_object = self.action == "new" or self.reduces
        # Where Python may itself return None, the port's null is no sign of a failure.
        is_ambiguous = self._suite_fails == "null" and not gives_an_object and self._may_return_none
        return self._shape.get("fails", "throw" if is_ambiguous else self._suite_fails)

    @cached_property
    def _may_return_none(self) -> bool:
        return self.name in GIVING_NOTHING or (not self.returns.problem and self.returns.holds(None))

    @cached_property
    def gives_function(self) -> bool:
        return any(isinstance(one, Stub) and one.is_function for one in self.returns.options)

    @cached_property
    def _may_take_stubs(self) -> bool:
        return any(isinstance(part, Stub | Anything) for hint in self.hints for part in hint.walk())

    @property
    def has_options(self) -> bool:
        return len(self._placed) < len(self.by_name) or self._more is not None

    def has_options_in(self, given: Arguments) -> bool:
        return not given.kwargs.keys() <= {slot.name for slot in self._placed}

    @property
    def layout(self) -> Json:
        """How the port takes this function's arguments. See Layout in js/core/calls.ts."""
        layout: Json = {"names": [slot.port_name for slot in self._placed]} | self.further_layout
        if self.route:
            layout["route"] = self.key
        if self.reduces:
            layout["returns"] = self.reduces
        if self.ordered:
            layout["ordered"] = self.ordered
        if self.twins:
            layout["twins"] = list(self.twins)
        if self.name in GIVING_NOTHING or self.gives_function:
            layout["gives"] = "function" if self.gives_function else "nothing"
        if self.fails != "throw":
            layout["fails"] = self.fails
        if self.never_returns:
            layout["neverReturns"] = True
        return layout | ({"options": "last" if self._rest else len(self._placed)} if self.has_options else {})

    @property
    def obstacle(self) -> str:
        """Why no call can be drawn, if none can."""
        if self._rest and not self.by_name and self._rest.hint.obstacle():
            return f'its parameter "{self._rest.name}" {self._rest.hint.obstacle()}'
        required = (slot for slot in self.by_name.values() if slot.required)
        return next((f'its parameter "{slot.name}" {why}' for slot in required if (why := slot.hint.obstacle())), "")

    def operation(self, cannot_draw: str) -> Operation:
        places = {slot.name: index for index, slot in enumerate(self.positional)}
        options = tuple((name, places.get(name)) for name, slot in self.by_name.items() if not slot.required)
        obstacles = {name: why for name, _ in options if (why := self.by_name[name].hint.obstacle())}
        return Operation(
            self.name,
            self.port_name,
            cannot_draw,
            options,
            tuple(obstacles.items()),
            self.never_returns,
            self.twins,
            self.route,
        )

    def slots(self, given: Arguments) -> Iterable[tuple[Slot, Any]]:
        """Pairs each argument with its parameter. An argument beyond the signature gets one that takes anything."""
        args, kwargs = given
        pairs: Iterable[tuple[Slot, Any]] = zip(self.positional, args)  # noqa: B905
        if kwargs or len(args) > len(self.positional):
            pairs = list(pairs)
            for index in range(len(self.positional), len(args)):
                pairs.append(((self._rest or _ANY)._replace(port_name=str(index)), args[index]))
            for name, value in kwargs.items():
                pairs.append(
                    (self.by_name.get(name) or (self._more or _ANY)._replace(port_name=self._further_name(name)), value)
                )
        return pairs

    def read(self, given: Arguments, *, strict: bool = False) -> Arguments:
        """Turns arguments from JSON into Python values. Unless `strict`, a misfit for its hint stays as it is."""
        values = []
        if takes_stubs := self._may_take_stubs:
            stub_log.begin_arguments(is_for_a_constructor=self.action == "new")
        for slot, value in self.slots(given):
            hint = slot.hint
            if takes_stubs:
                stub_log.parameter = slot.name
                hint = self._any_stub if isinstance(hint, Anything) and marked(value, STUB) else hint
            try:
                values.append(hint.read(with_objects_built(value, self._hint_of_class) if takes_stubs else value))
            except Misfit as misfit:
                if strict or isinstance(misfit, Rejected):
                    misfit.args = (f'has an argument for "{slot.name}" that doesn\'t fit: {misfit}',)
                    raise
                values.append(value)
            except Exception as error:
                if is_own(error):
                    raise OwnFailure from error
                raise
        if not given.kwargs:
            return Arguments(values, {})
        count = len(given.args)
        return Arguments(values[:count], dict(zip(given.kwargs, values[count:], strict=True)))

    def read_for_a_call(self, given: Arguments) -> Arguments:
        """Raises Rejected if an argument's own class refuses it, and ValueProblem if it can't be read at all."""
        try:
            return self.read(given)
        except Rejected:
            raise
        except Misfit as misfit:
            raise ValueProblem(f"is a call that {misfit}") from None

    def from_names(self, spec: Any) -> Arguments:
        """The arguments in a spec. All go by name, but for those that Python takes only by position."""
        named, args = dict(spec) if isinstance(spec, dict) else {}, []
        for name, parameter in self.signature.parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY and name in named:
                args.append(named.pop(name))
            elif parameter.kind is parameter.VAR_POSITIONAL and name in named:
                args += [*(named.pop(slot.name) for slot in self.positional if slot.name in named), *named.pop(name)]
        return Arguments(args, named)

    def for_port(self, given: Arguments, view: PortView) -> list[Any]:
        """The port's list of arguments. One that is left out before a later one is `undefined`."""
        viewed = {slot.port_name: view(value, slot.guide) for slot, value in self.slots(given)}
        placed = [viewed.pop(slot.port_name, UNDEFINED) for slot in self._placed]
        placed += [viewed.pop(str(index)) for index in range(len(self.positional), len(given.args))]
        while not viewed and placed and placed[-1] is UNDEFINED and len(placed) > len(given.args):
            placed.pop()
        return [*placed, viewed] if viewed else placed

    def draw(self, drawing: Drawing) -> Arguments:
        """Draws arguments in stored form. An optional one is sometimes left out, since the defaults must agree too."""
        drawn, random = Arguments([], {}), drawing.random
        for index, slot in enumerate(self.by_name.values()):
            by_position = len(drawn.args) == index < len(self.positional)
            if slot.required or (
                (by_position or index >= self._positional_only)
                and random.random() < GIVEN_SHARE
                and not slot.hint.obstacle()
            ):
                value = self.draw_one(slot, drawing)
                if self.is_left_out(slot, value):
                    continue
                drawn.args.append(value) if by_position else drawn.kwargs.update({slot.name: value})
        if self._rest and len(drawn.args) == len(self.positional) and not self._rest.hint.obstacle():
            drawn.args.extend(self.draw_one(self._rest, drawing) for _ in range(random.choice((0, 1, 2, 3, 5))))
        if self._more and not self._more.hint.obstacle():
            names = [name for name in random.sample(("a", "b", "zed"), random.randrange(3)) if name not in self.by_name]
            drawn.kwargs.update({name: self.draw_one(self._more, drawing) for name in names})
        return drawn

    def is_left_out(self, slot: Slot, value: Any) -> bool:
        """`limit=None` is how Python leaves an argument out. The port's `limit?: number` need not take null."""
        return value is None and slot.name in self.by_name and self.signature.parameters[slot.name].default is None

    def draw_one(self, slot: Slot, drawing: Drawing) -> Json:
        try:
            return slot.hint.draw(drawing, slot.name)
        except NoValue as lack:
            raise NoValue(
                f'arguments can\'t be generated for {self.name}(): its parameter "{slot.name}" {lack}'
            ) from None

    def every_call(self) -> list[Arguments] | None:
        """Every possible call, or None if there are too many to list."""
        each = [slot.hint.every_value for slot in self.by_name.values()]
        if self._rest or self._more or any(values is None for values in each):
            return None
        calls, count = [], len(self.positional)
        choices = [
            [value for value in values or () if not self.is_left_out(slot, value)]
            + ([] if slot.required else [UNDEFINED])
            for slot, values in zip(self.by_name.values(), each, strict=True)
        ]
        for values in product(*choices):
            given = Arguments([], {})
            for index, (slot, value) in enumerate(zip(self.by_name.values(), values, strict=True)):
                if value is not UNDEFINED:
                    given.args.append(value) if len(given.args) == index < count else given.kwargs.update(
                        {slot.name: value}
                    )
            if given.kwargs.keys().isdisjoint(list(self.by_name)[: self._positional_only]):
                calls.append(given)
            if len(calls) > _MOST_LISTED_CALLS:
                return None
        return calls
