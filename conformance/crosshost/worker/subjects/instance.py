"""An ordinary class. The spec is its constructor's arguments, and the commands are calls of its methods."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from random import Random
from typing import Any, NamedTuple

from crosshost.errors import InputError, did_you_mean
from crosshost.suite.case import Case, patched, split_now
from crosshost.suite.conventions import distinct
from crosshost.suite.interface import Interface
from crosshost.values.stored import Json, ValueProblem, dump, restore, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.contents import contents
from crosshost.worker.calls.getters import attribute_of
from crosshost.worker.calls.members import is_operator, setter_names
from crosshost.worker.calls.order import Place, ordered_names, ordered_places, with_order
from crosshost.worker.calls.running import finished
from crosshost.worker.fuzzer.options import Chooser, Drawer, Options
from crosshost.worker.hints.annotations import (
    assigned_attributes,
    class_annotations,
    getters_of,
    own_bases,
    properties_of,
    public_fields,
    signature_of,
)
from crosshost.worker.hints.hint import Hint, Misfit, NoValue
from crosshost.worker.hints.records import GIVEN_SHARE
from crosshost.worker.messages import BadCommand
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.members import is_method, method_names
from crosshost.worker.subjects.objects import Kind, NamedObjects, as_command
from crosshost.worker.subjects.own_results import may_give_own
from crosshost.worker.subjects.shapes import getter_layout
from crosshost.worker.subjects.subject import Machine

# A constructor may well refuse some specs, so the port gets this many to build an object from.
_SAMPLE_SPECS = 8
# A command that builds a second object holds the whole spec, so it is drawn only up to this many bytes.
_LARGEST_REPEATED_SPEC = 4000


class _Observed(NamedTuple):
    port_name: str
    hint: Hint
    ordered: list[Place]
    # Empty if the port's member is simply read.
    layout: dict[str, Json]


class _Instance:
    def __init__(self, subject: "ClassSubject", given: Arguments):
        self._subject, self.caller = subject, subject.caller()
        self.instance = self.caller.construct(subject.constructor, given, watches=not subject.has_reducers)
        self.objects = NamedObjects(subject, subject.known_classes, self.caller)

    def step(self, command: Any) -> Any:
        return self.objects.step(command, self.instance)

    def shown(self) -> Iterator[tuple[str, Any]]:
        """The public attributes and properties that are observed, as Python has them."""
        for entry in self._subject.observed_entries:
            if entry[0] != "_" and not entry.endswith("()"):
                with suppress(Exception):
                    yield entry, getattr(self.instance, entry)

    def snapshot(self) -> Any:
        return self.caller.with_changes(self.objects.added_to(self._subject.state_of(self.instance)))


class _NextCall(Drawer):
    """Lets a call reuse the last result, and what the object shows now. What is private must never reach a case."""

    def __init__(self, calls: Drawer, machine: _Instance):
        self._calls, self._machine = calls, machine

    def draw(self, chooser: Chooser) -> Json:
        if chooser.random.random() < 0.3:
            for name, value in self._machine.shown():
                chooser.seen.add(name, value)
        chooser.seen.add("", self._machine.caller.result)
        return self._calls.draw(chooser)


class _Specs(Drawer):
    """Draws the constructor's arguments that spec.json leaves open."""

    def __init__(self, subject: "ClassSubject"):
        self._subject = subject

    def draw(self, chooser: Chooser) -> Json:
        subject = self._subject
        constructor, drawing = subject.constructor, subject.drawing(chooser, subject.constructor)
        # The optional argument for an attribute that the suite skips is left out too.
        skipped = [
            slot.name
            for slot in constructor.by_name.values()
            if slot.name in subject.reference.members.skip and slot.name in subject.attributes and not slot.required
        ]
        left_open = [
            slot for name, slot in constructor.by_name.items() if name not in (*subject.reference.spec, *skipped)
        ]
        if any(slot.required and slot.hint.obstacle() for slot in left_open):
            return split_now(chooser.random.choice(subject.reference.examples).spec)[1]
        chosen = [slot for slot in left_open if slot.required or chooser.random.random() < GIVEN_SHARE]
        try:
            patch = {slot.name: constructor.draw_one(slot, drawing) for slot in chosen if not slot.hint.obstacle()}
        except NoValue as lack:
            raise InputError(str(lack), hint="Give it a value in spec.json.") from None
        chooser.seen.values += drawing.in_this_call.values
        return {
            name: subject.open_records.fitted(constructor, name, value, chooser.random)
            for name, value in patch.items()
            if not constructor.is_left_out(constructor.by_name[name], value)
        }


class ClassSubject(CallSubject):
    kind = "class"

    @classmethod
    def takes(cls, target: Any) -> bool:
        return isinstance(target, type)

    @cached_property
    def constructor(self) -> Callee:
        return self.callee(self.target.__name__, self.target)

    @cached_property
    def callees(self) -> dict[str, Callee]:
        callees, routes = dict(self._members), self.reference.conventions.routes
        has_methods = any(not one.twins for one in callees.values())
        for name, getter in getters_of(self.target).items():
            # A class with no methods would have few steps or none, so reading a property then counts as a call.
            # So it does where `calls` pairs a property that is not observed.
            is_a_call = not has_methods or (name in routes and name not in self.observed_entries)
            if is_a_call and name not in self.reference.members.skip:
                callees[name] = self.callee(name, getter, takes_self=True, of=self.target)
                callees[name].is_property = True
        # What `observe` leaves out of the state is left out of a returned object too.
        if not self.constructor.route and self._observes_less:
            for callee in (one for one in callees.values() if may_give_own(one, self.target) and not one.reduces):
                callee.state_of_result, callee.further_layout["mayGiveOwn"] = self._state_of_result, True
        if not callees:
            hint = "Check the functions that take or return it, by naming their module."
            raise InputError(f"{self.target.__name__} has no public method or property to check", hint=hint)
        return callees

    @property
    def _observes_less(self) -> bool:
        listed = self.reference.members.observe
        is_all = set(self.view.without_stubs(self.target, self.attributes)) <= set(self.observed_entries)
        return not is_all or (listed is not None and not self.attributes)

    def _state_of_result(self, result: Any, is_itself: bool) -> Any:
        """With nothing observed, any two other objects would agree."""
        return self.state_of(result) if type(result) is self.target and (is_itself or self._observed) else None

    @cached_property
    def _members(self) -> dict[str, Callee]:
        """The methods, operators and setters."""
        kind, methods, renamed = self.target, method_names(self.target), self.reference.conventions.rename
        public = [name for name in methods if name[0] != "_" or name in renamed or is_operator(kind, name)]
        public += [f"{name}=" for name in setter_names(kind)]
        return {
            name: self.member_callee(kind, name) for name in self.chosen(public, methods, "method", self.attributes)
        }

    @cached_property
    def _observed(self) -> dict[str, _Observed]:
        """What the state is read from, by the entries of `observe`."""
        kind = self.target
        usual, annotations = self.view.without_stubs(kind, self.attributes), class_annotations(kind)
        known = {*usual, *annotations, *assigned_attributes(kind), *getattr(kind, "__dataclass_fields__", ())}
        names, observed = self.view.names_of(kind), {}
        assigned_in_order = {name for base in own_bases(kind) for name in ordered_names(base)}
        for entry in self.observed_entries:
            name = entry.removesuffix("()")
            member = inspect.getattr_static(kind, name, None)
            if is_method(kind, name) != (name != entry) or (member is None and name not in known):
                hint = did_you_mean(entry, [*usual, *(f"{method}()" for method in self.callees)])
                raise InputError(
                    f'`observe` names "{entry}", which {kind.__name__} doesn\'t have in that form', hint=hint
                )
            getter = (
                getattr(member, "fget", None)
                or getattr(member, "func", None)
                or (name != entry and getattr(kind, name))
            )
            annotation = signature_of(getter).return_annotation if getter else annotations.get(name, Any)
            port_name = names.get(name) or self.reference.conventions.port_name(name)
            places = list(ordered_places(annotation, self.reference.conventions.port_name))
            if [] not in places and (name in assigned_in_order or (getter and "return" in ordered_names(getter))):
                places.append([])
            layout = getter_layout(name, annotation, kind, self.reference.conventions)
            observed[entry] = _Observed(
                port_name, self.hints.of(annotation), [[port_name, *one] for one in places], layout
            )
        distinct({entry: one.port_name for entry, one in observed.items()}, kind.__name__)
        return observed

    @cached_property
    def attributes(self) -> list[str]:
        """The public fields and properties."""
        return [*public_fields(self.target), *properties_of(self.target)]

    @cached_property
    def observed_entries(self) -> list[str]:
        members = self.reference.members
        if members.observe is not None:
            return list(dict.fromkeys(members.observe))
        return [name for name in self.view.without_stubs(self.target, self.attributes) if name not in members.skip]

    @cached_property
    def has_reducers(self) -> bool:
        return any("returns" in shape for key, shape in self.reference.conventions.calls.items() if "." not in key)

    @cached_property
    def _guides(self) -> list[tuple[str, str, Hint | None]]:
        return [(entry, one.port_name, self.view.guide(one.hint)) for entry, one in self._observed.items()]

    @cached_property
    def _ordered(self) -> list[Place]:
        return [place for one in self._observed.values() for place in one.ordered]

    def state_of(self, instance: Any) -> dict[str, Any]:
        if self.reference.members.observe is None:
            for name, value in getattr(instance, "__dict__", {}).items():
                if name in self.attributes and name not in self._observed:
                    continue
                if name[0] != "_" and callable(value) and inspect.isroutine(value):
                    raise ValueProblem(f'has a function in its attribute "{name}": list the others in `observe`')
                if name[0] != "_" and name not in self._observed:
                    raise ValueProblem(
                        f'has the attribute "{name}", which no method assigns by name: list it in `observe`'
                    )
        state = {name: self.view(_observe(instance, entry, name), guide) for entry, name, guide in self._guides}
        return with_order(state, self._ordered)  # type: ignore[no-any-return]

    def view_named(self, value: Any, kind: Kind) -> Any:
        return self.state_of(value) if kind is self.target and value is not None else self.view(value)

    def new_instance(self, chooser: Chooser) -> Json | None:
        given = self.constructor.from_names(patched(self._spec, split_now(chooser.plain_patch())[1]))
        return as_command(self.constructor, given) if len(dump(list(given))) <= _LARGEST_REPEATED_SPEC else None

    def written_calls(self) -> Iterator[tuple[Callee, Arguments]]:
        patches: list[Json] = [{}, *(split_now(case.spec)[1] for case in self.reference.examples)]
        for patch in patches:
            yield self.constructor, self.constructor.from_names(patched(self._spec, patch))
        yield from super().written_calls()

    def parameter_hints(self) -> list[Hint]:
        return [*super().parameter_hints(), *(part for hint in self.constructor.hints for part in hint.walk())]

    def all_hints(self) -> list[Hint]:
        return [
            *super().all_hints(),
            *(part for one in self._observed.values() for part in one.hint.walk(as_result=True)),
        ]

    def classes(self) -> list[type]:
        return list(dict.fromkeys([self.target, *super().classes()]))

    @cached_property
    def interface(self) -> Interface:
        self.refuse_keys("a class", "args")
        if not self.reference.conventions.converter_name(self.target):
            self.inbound.set_converter(self.target, lambda value, hint: {"#new": self._constructor_arguments(value)})
        if self.constructor.route:
            self.view.set_converter(self.target, lambda value, hint: self.state_of(value))
        getters = {one.port_name: one.layout for one in self._observed.values() if one.layout}
        unset = [slot for name, slot in self.constructor.by_name.items() if slot.required and name not in self._spec]
        lack = "its methods take arguments of more values than can be listed" if self._every_call is None else ""
        lack = lack or (f'spec.json lacks the constructor\'s "{unset[0].name}"' if unset else "")
        interface = self.describe(
            independent_steps=False,
            cannot_explore=lack,
            observe=[one.port_name for one in self._observed.values()],
            attributes={entry: one.port_name for entry, one in self._observed.items()},
            built=self.constructor.layout,
            **({"ordered": self._ordered} if self._ordered else {}),
            **({"getters": getters} if getters else {}),
            **({"reduces": True} if self.has_reducers else {}),
        )
        if not self.reference.examples and (hard := next((slot for slot in unset if slot.hint.obstacle()), None)):
            problem = (
                f'the constructor\'s parameter "{hard.name}" {hard.hint.obstacle()}, and spec.json has no value for it'
            )
            return replace(interface, cannot_draw=problem)
        return replace(interface, draws_from_cases=True) if any(slot.hint.obstacle() for slot in unset) else interface

    @property
    def _spec(self) -> Json:
        if type(self.reference.spec) is not dict:
            raise InputError("spec.json is no object", hint="It holds the constructor's arguments, by name.")
        return self.reference.spec

    def _read_spec(self, spec: Any) -> Arguments:
        try:
            return self.constructor.read(self.constructor.from_names(spec))
        except Misfit as misfit:
            raise ValueProblem(f"is a spec that {misfit}") from None

    def build(self, spec: Any) -> Machine:
        return _Instance(self, self._read_spec(spec))

    def instance(self, machine: Any) -> Any:
        return machine.instance

    def state_key(self, machine: Any) -> Any:
        """The state with its private attributes, since states that look alike may go on differently."""
        return [self.state_of(machine.instance), repr(contents(machine.instance))]

    def port_spec(self, patch: Json) -> Json:
        given = self._read_spec(restore(patched(self._spec, patch)))
        return store(self.constructor.for_port(given, self.inbound))

    def sample_port_specs(self) -> Iterator[Json]:
        patches = [split_now(case.spec)[1] for case in self.reference.examples[:_SAMPLE_SPECS]]
        for seed in range(_SAMPLE_SPECS if self.patches and not self.interface.cannot_draw else 0):
            with suppress(InputError):
                patches.append(Chooser(self, Random(seed)).plain_patch())
        for patch in patches or [{}]:
            with suppress(ValueProblem):
                yield self.port_spec(patch)

    @cached_property
    def _every_call(self) -> list[Json] | None:
        each = [(callee, callee.every_call()) for callee in self.callees.values()]
        if any(calls is None for _, calls in each):
            return None
        return [self.command(callee, given) for callee, calls in each for given in calls or ()]

    def commands(self, machine: Any) -> Options:
        return _NextCall(self.drawer, machine) if self._every_call is None else self._every_call

    @cached_property
    def patches(self) -> Options | None:
        return _Specs(self) if self.constructor.by_name.keys() - self._spec.keys() else None

    def offers(self, case: Case) -> bool:
        spec = self.constructor.from_names(patched(self._spec, split_now(case.spec)[1]))
        return self.allows(self.constructor, spec) and super().offers(case)

    def bad_commands(self, cases: Sequence[Case]) -> Iterator[BadCommand]:
        for number, case in enumerate(cases):
            given = self.constructor.from_names(restore(patched(self._spec, split_now(case.spec)[1])))
            if problem := self.argument_problem(self.constructor, given):
                yield BadCommand(number, -1, *problem)
        yield from super().bad_commands(cases)


def _observe(instance: Any, entry: str, port_name: str) -> Any:
    if entry.endswith("()"):
        return attribute_of(lambda: finished(getattr(instance, entry[:-2])()), port_name)
    return attribute_of(partial(getattr, instance, entry), port_name)
