"""Hints of callbacks, protocols and abstract classes. In JSON a value is {"#stub": its answers}.

A callback has a list of answers. An object has a list for each method, and a list of one for each attribute.
"""

import builtins
import inspect
import re
from collections import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from inspect import Parameter, Signature
from types import ModuleType, NoneType
from typing import Any, NamedTuple, get_args, get_origin

from crosshost.suite.conventions import Conventions, placed_names
from crosshost.values.calls import RAISE, STUB, marked
from crosshost.values.stored import Json, store
from crosshost.worker.hints.annotations import (
    MISSING,
    class_annotations,
    own_bases,
    property_annotations,
    signature_of,
)
from crosshost.worker.hints.drawing import Drawing
from crosshost.worker.hints.hint import Hint, Misfit, expect
from crosshost.worker.surroundings.stubs import ERROR_MESSAGE, Answer, Mode, Script, StandIn, digest_of, stub_log

CALL = "__call__"
# {"#when": arguments, "#then": answer} is what a test's callback answered to just these arguments.
WHEN, THEN = "#when", "#then"
_COMPARATOR = re.compile("cmp|compar")
_HANDLED = re.compile(r"\b(?:except|suppress) *\(?([\w., ]+)")
# The shares of stubs that raise at some turn: where the source handles errors, and where it doesn't.
_RAISING_SHARES = 0.4, 0.08
_ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL), Parameter("kwargs", Parameter.VAR_KEYWORD)]


class Errors:
    """The classes that a stub may raise."""

    def __init__(self, modules: Iterable[ModuleType] = (), source: str = ""):
        self._spaces, self._source = [*map(vars, modules), vars(builtins)], source

    def named(self, name: str) -> type[Exception] | None:
        """Also one that the source reaches through a module, as `asyncio.TimeoutError`."""
        modules = [vars(one) for space in self._spaces for one in space.values() if type(one) is ModuleType]
        found = (space.get(name) for space in (*self._spaces, *modules))
        return next((one for one in found if isinstance(one, type) and issubclass(one, Exception)), None)

    @cached_property
    def handled(self) -> list[str]:
        """Those that the source catches. One that needs more than a message can't be built alike on both sides."""
        names = [
            name.split(" as ")[0].strip().rpartition(".")[2]
            for listed in _HANDLED.findall(self._source)
            for name in listed.split(",")
        ]
        usable = []
        for name in dict.fromkeys(names):
            with suppress(Exception):
                if (kind := self.named(name)) and not vars(kind(ERROR_MESSAGE)):
                    usable.append("RuntimeError" if kind is Exception else name)
        return usable


class Member(NamedTuple):
    # None for an attribute.
    signature: Signature | None
    returns: Any = MISSING
    is_async: bool = False


def _method(signature: Signature, *, is_async: bool = False) -> Member:
    returns = signature.return_annotation
    if (get_origin(returns) or returns) in (abc.Awaitable, abc.Coroutine):
        returns, is_async = (get_args(returns) or [Any])[-1], True
    return Member(signature, returns, is_async)


_ANY_METHOD = _method(Signature(_ANY_ARGUMENTS))


def callback_members(type_arguments: Sequence[Any]) -> dict[str, Member]:
    """Of `Callable[[int], str]`, or of a bare `Callable`."""
    taken, returns = type_arguments or (..., MISSING)
    parameters = _ANY_ARGUMENTS
    if isinstance(taken, list):
        parameters = [
            Parameter(f"value{at}", Parameter.POSITIONAL_ONLY, annotation=one) for at, one in enumerate(taken)
        ]
    return {CALL: _method(Signature(parameters, return_annotation=returns))}


def class_members(kind: type) -> dict[str, Member]:
    """Concrete methods are stubbed too, since the port's stub has no class to inherit them from."""
    attributes = class_annotations(kind) | property_annotations(kind)
    members = {name: Member(None, annotation) for name, annotation in attributes.items() if name[0] != "_"}
    for name in dict.fromkeys(name for base in own_bases(kind) for name in vars(base)):
        if (name[0] != "_" or name == CALL) and inspect.isfunction(function := inspect.getattr_static(kind, name)):
            signature = signature_of(function)
            signature = signature.replace(parameters=list(signature.parameters.values())[1:])
            members[name] = _method(signature, is_async=inspect.iscoroutinefunction(function))
    return members


class Stub(Hint):
    is_plain, is_only_built = False, True

    def __init__(
        self,
        kind: type | None,
        members: Mapping[str, Member] | None,
        hint_of: Callable[[Any], Hint],
        conventions: Conventions,
        errors: Callable[[], Errors],
    ):
        """`kind` is the protocol or the abstract class. With no `members`, as for want of a hint, any stub fits."""
        super().__init__()
        self.kind, self.stubbed, self._is_open = kind, members or {}, members is None
        self._hint_of, self._conventions, self._errors = hint_of, conventions, errors
        self._classes: dict[tuple[str, ...], type[StandIn]] = {}

    @property
    def is_function(self) -> bool:
        return list(self.stubbed) == [CALL]

    def answer_hint(self, name: str) -> Hint | None:
        """None for a function that returns nothing."""
        returns = self.stubbed.get(name, _ANY_METHOD).returns
        return None if returns in (None, NoneType) else self._hint_of(Any if returns is MISSING else returns)

    @property
    def parts(self) -> Sequence[Hint]:
        return [hint for name in self.stubbed if (hint := self.answer_hint(name))]

    @property
    def argument_hints(self) -> list[Hint]:
        signatures = (member.signature for member in self.stubbed.values() if member.signature)
        return [self._hint_of(one.annotation) for signature in signatures for one in signature.parameters.values()]

    def members(self, value: Any) -> Any:
        return ()

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        """What is hinted to give a value must have one to give."""
        scripts = value._scripts.items() if isinstance(value, StandIn) else ()
        return all(script.answers or not self._must_answer(member) for member, script in scripts)

    def _must_answer(self, name: str) -> bool:
        return self.stubbed.get(name, _ANY_METHOD).returns not in (None, NoneType, MISSING, Any)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        answers = {member: self._drawn_answers(member, drawing, name) for member in self.stubbed}
        return {STUB: answers[CALL] if self.is_function else answers}

    def _drawn_answers(self, member: str, drawing: Drawing, name: str) -> list[Json]:
        random, hint, signature = drawing.random, self.answer_hint(member), self.stubbed[member].signature
        count = random.choice((1, 2, 3, 5)) if signature else 1
        name = name if member == CALL else member
        answers = [hint.draw(drawing, name) for _ in range(count)] if hint and self._must_answer(member) else []
        handled = self._errors().handled
        # A sort key that raises would be asked in turn, and so in an order that is up to each language's sort.
        is_asked_freely = self.is_function and answers and signature and signature.parameters
        may_raise = signature and (handled or not is_asked_freely) and not re.search("key|cmp|compar", name)
        if may_raise and random.random() < _RAISING_SHARES[not handled]:
            raised = [{RAISE: random.choice(handled or ["RuntimeError"])} for _ in range(random.randint(1, 4))]
            answers = answers or [None, None]
            at = random.choice((0, 0, 1, len(answers)))
            answers[at:at] = raised
        return answers

    def read(self, value: Any) -> Any:
        if not marked(value, STUB):
            # A named object of the case may stand for a stub.
            expect(not isinstance(value, str | int | float | list | dict | None), value, 'stub, as {"#stub": [...]} is')
            return value
        given = {CALL: value[STUB]} if type(value[STUB]) is list else value[STUB]
        expect(type(given) is dict and all(type(one) is list for one in given.values()), value, "stub of lists")
        if not self._is_open and (unknown := given.keys() - self.stubbed.keys()):
            wanted = "one list of answers" if self.is_function else f"answers for {', '.join(self.stubbed)}"
            raise Misfit(f'the stub has answers for "{min(unknown)}", where it should have {wanted}')
        names = tuple(self.stubbed or given)
        stand_in = object.__new__(self._class_with(names))
        stand_in._stored, stand_in._name = store(value), stub_log.new_name()
        label = stub_log.numbered(stand_in._name)
        stand_in._scripts = {name: self._script(label, name, given.get(name, [])) for name in names}
        for name, script in stand_in._scripts.items():
            value = script.answers[0].make() if script.mode == "value" and script.answers else None
            vars(stand_in)[name] = value if script.mode == "value" else script
        return stand_in

    def _class_with(self, names: tuple[str, ...]) -> type[StandIn]:
        """A subclass, so that `isinstance` holds. Each name is cleared, so that the object's own attribute counts."""
        if names not in self._classes:
            cleared: dict[str, Any] = dict.fromkeys((*names, *getattr(self.kind, "__abstractmethods__", ())))
            if CALL in names:
                cleared[CALL] = lambda stub, *args, **kwargs: stub._scripts[CALL](*args, **kwargs)
            self._classes[names] = type("Stub", (StandIn, *filter(None, [self.kind])), cleared)
        return self._classes[names]

    def _script(self, label: str, name: str, given: list[Any]) -> Script:
        member, answers = self.stubbed.get(name, _ANY_METHOD), [self._answer(name, one) for one in given]
        parameters = list(member.signature.parameters.values()) if member.signature else []
        is_open = any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters)
        mode: Mode = "turns" if member.signature else "value"
        gives_values = any(one is not None for one in given) and not any(answer.error for answer in answers)
        if name == CALL and not stub_log.is_for_a_constructor and gives_values:
            has_keys = any(answer.when is not None for answer in answers)
            mode = "keyed" if has_keys or (parameters and not is_open) else mode
            mode = "order" if len(parameters) == 2 and not is_open and _COMPARATOR.search(label) else mode
        return Script(
            label if name == CALL else f"{label}.{name}",
            answers,
            mode,
            member.is_async,
            None if is_open else len(parameters),
            partial(_laid_out, member.signature or Signature(), self._conventions),
            stub_log.call_number,
        )

    def _answer(self, name: str, given: Any) -> Answer:
        if marked(given, RAISE):
            if not (error := type(given[RAISE]) is str and self._errors().named(given[RAISE])):
                raise Misfit(f"the stub raises {given[RAISE]!r:.60}, which is no error class that the reference knows")
            return Answer(lambda: None, error)
        if type(given) is dict and given.keys() == {WHEN, THEN}:
            return self._answer(name, given[THEN])._replace(when=digest_of(given[WHEN]))
        hint = self.answer_hint(name) or self._hint_of(Any)
        hint.read(given)
        return Answer(partial(hint.read, given))


def _laid_out(signature: Signature, conventions: Conventions, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    """Keywords go to their places, and those that have none into one object of options, as `keywords` has it."""
    if not kwargs and conventions.keywords in ("options", "positional"):
        return list(args)
    parameters = signature.parameters.values()
    positional = [one.name for one in parameters if one.kind < one.VAR_POSITIONAL]
    # The parameters of a Callable[[int], str] have no names that the port could know.
    nameless = [one.name for one in parameters if one.kind is one.POSITIONAL_ONLY]
    placed = dict.fromkeys([*nameless, *placed_names(parameters, conventions.keywords)])
    named = dict(zip(positional, args, strict=False)) | kwargs
    values = [*(named.pop(name, None) for name in placed), *args[len(positional) :]]
    return [*values, {conventions.port_name(name): value for name, value in named.items()}] if named else values
