"""Learning what a test's mocks, lambdas and fakes answer, so that a case can have stubs in their place.

The code under test gets the test's own object. A spy only listens to it, and only while the call or the object that
was given it is at work: what the test asks its own mock is no answer of the case.
"""

import inspect
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from operator import itemgetter
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from crosshost.values.attributes import attributes_of
from crosshost.values.calls import RAISE, STUB
from crosshost.values.stored import Json, dump, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.capture.arguments import ERRORS, NotKept, Placeholder, reason_of, stored_answer
from crosshost.worker.capture.fingerprint import look_past
from crosshost.worker.capture.frozen import is_mock
from crosshost.worker.capture.life import frame_of
from crosshost.worker.capture.taps import RAISED, Leave, Listener, listen
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.scalars import Anything
from crosshost.worker.hints.stubs import CALL, THEN, WHEN, Errors, Stub
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.surroundings.stubs import shown_arguments

_UNHEARD = "are given a callback whose answers can't be heard, such as a builtin or a coroutine"
_NO_STUB = "are given a mock that is used as more than a function or a set of methods, with no type hint to tell how"
# Builtins can't be listened to. These give nothing, as in `events.append`.
_SILENT = ("append", "appendleft", "add", "extend", "print")
# And these have no effect, so they are asked about each item of the other arguments.
_PURE = (abs, len, int, float, str, round, sum, min, max, str.lower, str.upper, str.casefold)

_at_work: set["Spies"] = set()
_tapped: set[Any] = set()


class Spy(Placeholder):
    def __init__(self, subject: CallSubject, hint: Stub | None, target: Any, *, may_be_keyed: bool):
        self._subject, self._hint, self._may_be_keyed = subject, hint, may_be_keyed
        self._stored, self._problem = {STUB: []}, ""
        self.target, self.is_open = look_past(target), hint is None
        # By member: the arguments of each call if they may be its key, and the answer or the error's class.
        self._heard: dict[str, list[tuple[Json, Any]]] = {}

    def functions(self) -> list[tuple[str, Any]]:
        """What to listen to, by member. Attributes are noted on the way."""
        target, hint = self.target(), self._hint
        if target is None or (hint.is_function if hint else not is_mock(target)):
            return [(CALL, target)] if target is not None else []
        if not hint:
            given = {name: one for name, one in vars(target).items() if name[0] != "_" and name != "method_calls"}
            if not all(map(callable, given.values())):
                self._problem = _NO_STUB
            return [(CALL, target), *given.items()]
        found = []
        for name, member in hint.stubbed.items():
            if member.signature:
                found.append((name, target if name == CALL else getattr(target, name, None)))
            elif name not in self._heard:
                # A property is the test's own code, which must not run more often than it would.
                value = inspect.getattr_static(target, name, None)
                if hasattr(type(value), "__get__") and not is_mock(value):
                    self._problem = "are given a fake that has a property"
                elif value is not None:
                    self._note(name, None, value)
        return [(name, function) for name, function in found if function is not None]

    def _gives_nothing(self, name: str) -> bool:
        return self._hint is not None and self._hint.answer_hint(name) is None

    def ask(self, name: str, function: Any, others: list[Any]) -> None:
        """For a function that can't be listened to."""
        is_builtin = type(function) is BuiltinFunctionType
        if self._gives_nothing(name) or (is_builtin and function.__name__ in _SILENT):
            return
        items = [item for one in others if type(one) in (list, tuple, set, dict) for item in one]
        is_pure = type(function) is itemgetter or any(function is one for one in _PURE)
        is_data = all(type(item).__module__ == "builtins" and not attributes_of(item) for item in items)
        if not (self._may_be_keyed and is_pure and items and is_data):
            raise NotKept(_UNHEARD)
        try:
            for item in items:
                self._note(name, self._key(name, (item,), {}), function(item))
        except Exception:
            raise NotKept(_UNHEARD) from None

    def _key(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Json:
        if self._may_be_keyed and name == CALL and args and not kwargs and not self._gives_nothing(name):
            return store(shown_arguments(args, self._subject.view))
        return None

    def hear(self, name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
        if name != CALL and name[0] == "_":
            self._problem = _NO_STUB
        try:
            key = self._key(name, args, kwargs)
        except ERRORS:
            key = None

        def leave(result: Any) -> None:
            if result is RAISED:
                self._heard.setdefault(name, []).append((key, type(sys.exception())))
            elif not frame_of(result):
                self._note(name, key, result)
            elif is_mock(function):
                self._note_awaited(name, key, function)
            elif not self._gives_nothing(name):
                self._problem = _UNHEARD

        return leave

    def _note_awaited(self, name: str, key: Json, mock: Any) -> None:
        """An AsyncMock answers only when it is awaited, so the answer is read from how it is set up."""
        answer = mock.side_effect
        if type(answer).__name__ == "_MockIter":
            answer = answer.obj
        if type(answer) in (type(iter([])), type(iter(()))):
            answer = next(copy(answer), StopAsyncIteration)
        elif answer is None and mock._mock_wraps is None:
            answer = mock._mock_return_value
        elif not isinstance(answer, BaseException | type):
            self._problem = _UNHEARD
            return
        if isinstance(answer, BaseException | type):
            self._heard.setdefault(name, []).append((key, answer if isinstance(answer, type) else type(answer)))
        else:
            self._note(name, key, answer)

    def _note(self, name: str, key: Json, answer: Any) -> None:
        try:
            hint = self._hint.answer_hint(name) if self._hint else Anything()
            stored = None if hint is None or is_mock(answer) else stored_answer(answer, hint)
            self._heard.setdefault(name, []).append((key, stored))
        except ERRORS as error:
            self._problem = reason_of(error).replace("have an argument", "have a callback with an answer", 1)

    def settle(self) -> None:
        if self._problem:
            raise NotKept(self._problem)
        answers = {name: self._answers(heard) for name, heard in self._heard.items()}
        is_function = self._hint.is_function if self._hint else answers.keys() <= {CALL}
        self._stored[STUB] = answers.get(CALL, []) if is_function else answers

    def _answers(self, heard: list[tuple[Json, Any]]) -> list[Json]:
        answers = [{RAISE: self._known_name(one)} if isinstance(one, type) else one for _, one in heard]
        if all(one is None for one in answers):
            return []
        if not any(key is None or isinstance(one, type) for key, one in heard):
            keyed = {dump(key): {WHEN: key, THEN: one} for key, one in heard}
            if all(dump(keyed[dump(key)][THEN]) == dump(one) for key, one in heard):
                return list(keyed.values())
            if self._hint:
                raise NotKept("are given a callback that answers the same arguments in two ways")
        # The last answer repeats by itself.
        while len(answers) > 1 and dump(answers[-1]) == dump(answers[-2]):
            answers.pop()
        return answers

    def _known_name(self, error: type) -> str:
        """The reference can't tell an error that only the test defines from its base."""
        errors = Errors(self._subject.signs.modules)
        for base in error.__mro__:
            if errors.named(base.__name__) is base:
                return base.__name__
        raise NotKept(f"are given a callback that raises {error.__name__}")


class Spies:
    """Those of one call, or of one object's life."""

    def __init__(self, subject: CallSubject):
        self._subject = subject
        self._on_objects: list[Spy] = []
        # By the id() of a function and of its `self`: the first spy and the latest, with the member that it is.
        self._listening: dict[tuple[int, int], dict[Spy, str]] = {}

    def placed_in(self, callee: Callee, given: Arguments) -> Arguments:
        """The arguments with a spy in the place of each stub."""
        others = [*given.args, *given.kwargs.values()]
        values = [self._placed(value, slot.hint, callee, others) for slot, value in callee.slots(given)]
        count = len(given.args)
        return Arguments(values[:count], dict(zip(given.kwargs, values[count:], strict=True)))

    def _placed(self, value: Any, hint: Hint, callee: Callee, others: list[Any]) -> Any:
        kind = type(value)
        if value is None or kind in (str, int, float, bool):
            return value
        stubs = [one for one in hint.options if isinstance(one, Stub)]
        if kind in (list, tuple, dict):
            if not (inner := next((one for one in hint.walk() if isinstance(one, Stub)), None)):
                return value
            place = partial(self._placed, hint=inner, callee=callee, others=others)
            return {key: place(one) for key, one in value.items()} if kind is dict else kind(map(place, value))
        fitting = (one for one in stubs if is_mock(value) or _fits(value, one))
        # An object of one of the reference's own classes is data, even if it can be called.
        is_data = isinstance(value, type) or self._subject.known_classes.by_name.get(kind.__name__) is kind
        is_open = isinstance(hint, Anything) and (is_mock(value) or (callable(value) and not is_data))
        if not (stub := next(fitting, None)) and not is_open:
            return value
        spy = Spy(self._subject, stub, value, may_be_keyed=callee.action != "new")
        if not self._attach(spy, others):
            self._on_objects.append(spy)
        _at_work.add(self)
        return spy

    def _attach(self, spy: Spy, others: list[Any]) -> bool:
        """Whether it is just a function."""
        functions = spy.functions()
        for name, function in functions:
            if not (key := _tap(function)):
                spy.ask(name, function, others)
            elif spy not in (listening := self._listening.setdefault(key, {})):
                if len(listening) > 1:
                    listening.popitem()
                listening[spy] = name
        return [name for name, _ in functions] == [CALL]

    def resume(self) -> None:
        """The test may have given its mock other members since the last call."""
        for spy in self._on_objects:
            self._attach(spy, [])
        if self._listening:
            _at_work.add(self)

    def pause(self) -> None:
        _at_work.discard(self)

    def hearers(self, function: Any, owner: Any) -> list[tuple[Spy, str]]:
        if found := self._listening.get((id(function), id(owner))):
            return list(found.items())
        if function is None:
            # A method of a mock with no hint, which comes to be only when it is first used.
            parent = self._listening.get((id(None), id(owner._mock_new_parent)), {})
            return [(spy, owner._mock_new_name) for spy in parent if spy.is_open and owner._mock_new_name != "()"]
        return []


def pause_all() -> None:
    _at_work.clear()


def _fits(value: Any, hint: Stub) -> bool:
    if hint.is_function:
        return callable(value)
    return any(inspect.getattr_static(value, name, None) is not None for name in hint.stubbed)


def _tap(function: Any) -> tuple[int, int] | None:
    """Listens to it, and gives the key under which its calls are heard. None if they can't be."""
    if type(function) is FunctionType and is_mock(vars(function).get("mock")):
        function = vars(function)["mock"]  # What `create_autospec` makes of a function.
    call = inspect.getattr_static(type(function), "__call__", None)
    heard: Callable[..., Any]
    listener: Listener
    if is_mock(function) and type(call) is FunctionType:
        heard, owner, listener = call, function, _on_mock_call
    elif type(function) is FunctionType:
        heard, owner, listener = function, None, partial(_on_call, function, False)
    elif type(function) is MethodType and type(function.__func__) is FunctionType:
        heard, owner, listener = function.__func__, function.__self__, partial(_on_call, function.__func__, True)
    elif type(call) is FunctionType:
        heard, owner, listener = call, function, partial(_on_call, call, True)
    else:
        return (id(None), id(function)) if is_mock(function) else None
    if (heard, owner is None) not in _tapped:
        _tapped.add((heard, owner is None))
        listen(heard, listener)
    return id(None if is_mock(function) else heard), id(owner)


def _on_mock_call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
    return _on_call(None, True, args, kwargs)


def _on_call(function: Any, has_self: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
    owner = args[0] if has_self else None
    hearers = [one for spies in list(_at_work) for one in spies.hearers(function, owner)]
    leaves = [spy.hear(name, function or owner, args[has_self:], kwargs) for spy, name in hearers]

    def leave(result: Any) -> None:
        for one in filter(None, leaves):
            one(result)

    return leave if leaves else None
