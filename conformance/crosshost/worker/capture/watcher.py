"""Keeps the outermost calls into one suite's functions, and the life of each object of its class."""

import inspect
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any
from weakref import ref

import pytest

from crosshost.limits import MAX_COMMANDS
from crosshost.suite.case import Case, patched
from crosshost.values.stored import Json, dump
from crosshost.worker.calls.callee import Arguments
from crosshost.worker.capture.arguments import (
    Call,
    NotKept,
    by_name,
    by_position,
    checked_arguments,
    read_call,
    reason_of,
)
from crosshost.worker.capture.life import COMMAND, Life, frame_of
from crosshost.worker.capture.taps import RAISED, Leave, identity, listen, listen_to_method
from crosshost.worker.messages import Captured
from crosshost.worker.origins import OwnFailure, is_library
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.instance import ClassSubject
from crosshost.worker.subjects.subject import Subject

_BUILDING = "__init__"
_TOO_MANY = f"come after the first {MAX_COMMANDS:,} of a case"
# Reading an argument may run the test's own code, which can end in any of these ways.
_ERRORS = (Exception, SystemExit, OwnFailure, pytest.fail.Exception)
_ATTRIBUTE_HOOKS = ("__getattribute__", "__getattr__", "__setattr__")
_RESUMABLE = (GeneratorType, CoroutineType, AsyncGeneratorType)


def _is_of_library(kind: type) -> bool:
    return is_library(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<built in>")


class _Thread(threading.local):
    # How many calls into the suite are running.
    depth = 0


class Watcher:
    def __init__(self, subject: Subject):
        self._subject, self._captured = subject, Captured()
        # The test that is running, if any.
        self.test = ""
        # The fixture that is being set up, if it serves several tests.
        self.fixture = ""
        self._has_objects = isinstance(subject.target, type)
        self._callees = subject.callees if isinstance(subject, CallSubject) else {}
        self._undecorated = {
            name
            for name, callee in self._callees.items()
            if inspect.isroutine(callee.function) and not hasattr(callee.function, "__wrapped__")
        }
        self._thread = _Thread()
        # By identity, the functions, classes and methods that are watched.
        self._watched: dict[object, Any] = {}
        self._lives: list[Life] = []
        self._life_by_id: dict[int, Life] = {}
        self._used_in_test: set[Life] = set()
        # By the id() of its frame, each generator or coroutine that a call gave, with the life that it belongs to.
        self._resumable: dict[int, tuple[ref[Any], Life | None]] = {}
        # The calls that need no object, each with the fixture that made it.
        self._calls: list[tuple[Call, str]] = []

    def targets(self) -> Iterator[tuple[str, Any]]:
        """The class or the functions to watch, by name. Of two names for a function, its own comes first."""
        if self._has_objects:
            yield self._subject.target.__name__, self._subject.target
        else:
            functions = [(name, callee.function) for name, callee in self._callees.items()]
            yield from sorted(functions, key=lambda pair: pair[0] != getattr(pair[1], "__name__", ""))

    def watch(self, name: str, target: Any) -> None:
        if (key := identity(target)) in self._watched:
            return
        self._watched[key] = target
        if not self._has_objects:
            listen(target, partial(self._enter_function, name))
            return
        owners = {name: base for base in reversed(target.__mro__[:-1]) for name in vars(base)}
        for member_name, owner in sorted(owners.items(), key=lambda pair: not self._is_command(pair[0])):
            self._watch_member(target, owner, member_name)

    def _watch_member(self, kind: type, owner: type, name: str) -> None:
        member, is_command = vars(owner)[name], self._is_command(name)
        if (key := (id(kind), identity(member))) in self._watched or name == "__del__":
            return
        self._watched[key] = member
        enter = partial(self._enter_method, kind, name)
        if isinstance(member, staticmethod | classmethod):
            if is_command:
                listen(getattr(kind, name), partial(self._enter_function, name))
        elif isinstance(member, cached_property):
            # Not its getter, which returns before the value is put in the object.
            listen(member.__get__, partial(enter, may_change=True))
        elif isinstance(member, property):
            if type(member.fget) is FunctionType:
                listen(member.fget, partial(enter, may_change=True))
        elif is_command or (name == _BUILDING and type(member) is FunctionType):
            listen_to_method(owner, name, partial(enter, may_change=True))
        elif type(member) is FunctionType and name not in _ATTRIBUTE_HOOKS and not _is_of_library(owner):
            listen(member, partial(enter, may_change=False))

    def _is_command(self, name: str) -> bool:
        return name in self._callees if self._callees else name == "step"

    def end_test(self) -> None:
        self.test = ""
        while self._used_in_test:
            with suppress(Exception):
                self._used_in_test.pop().end_test()

    def _drop(self, reason: str, test: str) -> None:
        self._captured.dropped.setdefault(reason, []).append(test)

    def _resumed(self) -> list[Life | None]:
        """The owners of the suite's generators and coroutines that the present call comes from."""
        owners = []
        frame: FrameType | None = sys._getframe() if self._resumable else None
        while frame:
            if (known := self._resumable.get(id(frame))) and frame_of(known[0]()) is frame:
                owners.append(known[1])
            frame = frame.f_back
        return owners

    def _leave(self, life: Life | None, result: Any) -> None:
        self._thread.depth -= 1
        if type(result) in _RESUMABLE and (frame := frame_of(result)):
            key = id(frame)
            self._resumable[key] = ref(result, lambda _: self._resumable.pop(key, None)), life
            if life:
                life.unfinished.append(ref(result))

    def _read(self, name: str, is_outermost: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        return read_call(self.test, name, is_outermost, Arguments(list(args), kwargs), is_typed=bool(self._callees))

    def _enter_function(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
        if not self.test:
            return None
        try:
            if not self._thread.depth and not self._resumed():
                self._calls.append((self._read(name, True, args, kwargs), self.fixture))
        except _ERRORS as error:
            self._drop(reason_of(error), self.test)
        self._thread.depth += 1
        return partial(self._leave, None)

    def _enter_method(
        self, kind: type, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], *, may_change: bool
    ) -> Leave | None:
        """A property may change the object, to fill a cache. A private method is not replayed, and so may not."""
        if not self.test or not args or kind not in type(args[0]).__mro__:
            return None
        instance, thread, resumed = args[0], threading.get_ident(), self._resumed()
        is_outermost = not self._thread.depth and not resumed
        known = self._life_by_id.get(id(instance))
        life = known if known and known.is_of(instance) else Life(instance, self.test, self.fixture)
        if thread in life.threads or life in resumed:
            self._thread.depth += 1
            return partial(self._leave, life)
        life.is_used |= is_outermost
        life.threads.add(thread)
        self._used_in_test.add(life)
        try:
            if life is not known:
                self._begin(life, kind, name, instance, args[1:], kwargs)
            if not life.ended and (life is known or name != _BUILDING):
                life.before_call(instance)
            if not life.ended and self._is_command(name):
                life.calls.append(self._read(name, is_outermost, args[1:], kwargs))
                life.steps.append(COMMAND)
            elif not life.ended and may_change and name != _BUILDING:
                life.steps.append(name)
        except _ERRORS as error:
            life.ended = reason_of(error)
        if life.ended and is_outermost and (self._is_command(name) or name == _BUILDING):
            self._drop(life.ended, self.test)
        self._thread.depth += 1

        def leave(result: Any) -> None:
            try:
                self._leave(life, result)
                life.is_built |= result is not RAISED
                if not life.ended:
                    life.after_call(instance, may_change=may_change and (name != _BUILDING or life is not known))
            finally:
                life.threads.discard(thread)

        return leave

    def _begin(
        self, life: Life, kind: type, name: str, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._life_by_id[id(instance)] = life
        self._lives.append(life)
        if type(instance) is not kind:
            raise NotKept("are made on an object of a subclass")
        if name == _BUILDING:
            life.construction = self._read(name, life.is_used, args, kwargs)
        elif inspect.getattr_static(kind, _BUILDING) is vars(object)[_BUILDING]:
            life.construction = self._read(_BUILDING, life.is_used, (), {})
            life.after_call(instance, may_change=True)
        else:
            raise NotKept("are made on an object that its constructor didn't build")

    def _spec(self, call: Call) -> Json:
        subject = self._subject
        if isinstance(subject, ClassSubject):
            spec = by_name(subject.constructor, checked_arguments(subject, subject.constructor, call))
        else:
            spec = next(iter(call.stored.args), {})
        if patched(subject.reference.spec, spec) != spec:
            raise NotKept("are made on an object that was built without something that spec.json sets")
        return {} if spec == subject.reference.spec else spec

    def _command(self, call: Call) -> Json:
        if not isinstance(self._subject, CallSubject):
            return next(iter(call.stored.args), {})
        callee = self._callees[call.name]
        stored = checked_arguments(self._subject, callee, call)
        return self._subject.command(callee, by_position(callee, stored) if call.name in self._undecorated else stored)

    def _case_of(self, life: Life, construction: Call) -> Case | None:
        """Up to the first call that can't be kept."""
        case = None
        try:
            case = Case(life.test, [], self._spec(construction))
            for call in life.calls:
                if len(case.commands) == MAX_COMMANDS:
                    raise NotKept(_TOO_MANY)
                case.commands.append(self._command(call))
        except _ERRORS as error:
            for call in life.calls[len(case.commands) :] if case else [construction, *life.calls]:
                if call.is_outermost:
                    self._drop(reason_of(error), call.test)
        return case

    def _commands_by_test(self) -> dict[tuple[str, str], list[Json]]:
        """Each test keeps its own calls, so that none is lost when another test stops making it."""
        commands: dict[tuple[str, str], dict[bytes, Json]] = {}
        for call, fixture in self._calls:
            try:
                text = dump(command := self._command(call))
                if text in (own := commands.setdefault((call.test, fixture), {})):
                    self._captured.repeats += 1
                elif len(own) == MAX_COMMANDS:
                    raise NotKept(_TOO_MANY)
                own[text] = command
            except _ERRORS as error:
                self._drop(reason_of(error), call.test)
        return {maker: list(own.values()) for maker, own in commands.items()}

    def finish(self, users: Mapping[str, list[str]]) -> Captured:
        """What was captured. `users` has, for each fixture, the tests that used it."""
        captured, commands = self._captured, self._commands_by_test()
        cases = [(life, self._case_of(life, life.construction)) for life in self._lives if life.construction]
        # A static method needs some object beside it, and any will do.
        spec: Json = next((case.spec for life, case in cases if case and life.is_built), {})
        if self._has_objects and any(self._subject.bad_commands([Case("", [], spec)])):
            reason = "are static, while no test builds an object and spec.json lacks the constructor's arguments"
            for (test, _), calls in commands.items():
                captured.dropped.setdefault(reason, []).extend([test] * len(calls))
            commands.clear()
        for (test, fixture), calls in commands.items():
            captured.sharers[len(captured.cases)] = [user for user in users.get(fixture, ()) if user != test]
            captured.cases.append(Case(test, calls, spec))
        seen: set[bytes] = set()
        for life, case in cases:
            if not case or not life.is_used:
                continue
            tests = [*users.get(life.fixture, ()), *(call.test for call in life.calls)]
            sharers = [test for test in dict.fromkeys(tests) if test != life.test]
            if (text := dump([case.name, sharers, case.spec, case.commands])) in seen:
                captured.repeats += max(len(case.commands), 1)
                continue
            seen.add(text)
            captured.sharers[len(captured.cases)] = sharers
            if life.needs_replay:
                captured.checkpoints[len(captured.cases)] = life.steps, life.checkpoints
            captured.cases.append(case)
        return captured
