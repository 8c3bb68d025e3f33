"""Keeps the outermost calls into one suite's functions, and the life of each object of its class."""

import dis
import inspect
import os
import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from crosshost.suite.case import Case, patched
from crosshost.values.stored import Json, ValueProblem, dump, restore, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.contents import contents
from crosshost.worker.capture.arguments import NotKept, given_arguments, stored_arguments
from crosshost.worker.hints.annotations import properties_of
from crosshost.worker.messages import Captured
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.instance import ClassSubject
from crosshost.worker.subjects.subject import Subject

_RESUME = dis.opmap["RESUME"]
_BUILDING = "__init__"
_CHANGED = "are made on an object that was changed from outside"


@dataclass
class _Life:
    # Kept, so that no other object gets its id().
    instance: Any
    case: Case
    # Whether a test used it, and not only the code under test.
    is_used: bool
    # Whether its case has a spec that would build it again, and whether its constructor then returned.
    has_spec: bool = False
    is_built: bool = False
    contents: Any = None
    # Why its further calls can't be kept, once they can't.
    ended: str = ""
    # Whether what is running is no command, and so must change nothing.
    unreplayed: bool = False
    running: FrameType | None = field(default=None, repr=False)


def _identity(code: CodeType) -> object:
    """The same for a module that is imported twice, under different names."""
    if code.co_filename.startswith("<"):
        return id(code)
    return os.path.realpath(code.co_filename), code.co_firstlineno, code.co_name


def _codes(member: Any) -> Iterator[CodeType]:
    for name in ("__func__", "fget", "fset", "func"):
        if inner := getattr(member, name, None):
            yield from _codes(inner)
    if inspect.isfunction(member) and hasattr(member, "dispatch"):  # as with functools.singledispatch
        yield from (code for one in getattr(member, "registry", {}).values() for code in _codes(one))
    if isinstance(code := getattr(inspect.unwrap(member) if callable(member) else None, "__code__", None), CodeType):
        yield code


class Watcher:
    def __init__(self, subject: Subject):
        self._subject, self._captured, self._test = subject, Captured(), ""
        self._has_objects = isinstance(subject.target, type)
        self._callees = subject.callees if isinstance(subject, CallSubject) else {}
        members = {name: callee.function for name, callee in self._callees.items()}
        for base in reversed(subject.target.__mro__[:-1]) if self._has_objects else ():
            members |= {name: inspect.getattr_static(subject.target, name) for name in vars(base)}
        self._names = {_identity(code): name for name, member in members.items() for code in _codes(member)}
        self._known_codes: dict[CodeType, str | None] = {}
        # For each thread, the outermost frame of the suite's code that is running.
        self._outermost: dict[int, FrameType] = {}
        self._lives: dict[int, _Life] = {}
        self._running: dict[FrameType, _Life] = {}
        # For each test, its calls that need no object.
        self._calls: dict[str, list[Json]] = {}
        self._seen: set[bytes] = set()

    def begin_test(self, name: str, file: str) -> None:
        self._test = name
        self._captured.files.add(file)

    def enter(self, frame: FrameType) -> None:
        code = frame.f_code
        if code not in self._known_codes:
            self._known_codes[code] = self._names.get(_identity(code))
        if (name := self._known_codes[code]) is None:
            return
        instance = frame.f_locals.get(code.co_varnames[0]) if self._has_objects and code.co_argcount else None
        is_ours = (
            any(base.__qualname__ == self._subject.target.__qualname__ for base in type(instance).__mro__)
            if self._has_objects
            else False
        )
        if name not in self._callees and not is_ours:
            return
        is_outermost = self._outermost.setdefault(threading.get_ident(), frame) is frame
        # A generator or a coroutine is entered again each time that it goes on.
        is_start = code.co_code[frame.f_lasti] == _RESUME and not code.co_code[frame.f_lasti + 1] & 3
        try:
            if is_ours and not self._is_static(name):
                self._enter_object(instance, name if is_start else "", frame, is_outermost)
            elif is_outermost and is_start and name in self._callees:
                self._keep_call(self._command(name, frame))
        except NotKept as reason:
            if is_outermost:
                self._captured.dropped.setdefault(str(reason), []).append(self._test)

    def leave(self, frame: FrameType) -> None:
        if self._outermost and self._outermost.get(thread := threading.get_ident()) is frame:
            del self._outermost[thread]
        if self._running and (life := self._running.pop(frame, None)):
            now = contents(life.instance)
            # A setter or a private method that a test calls is not replayed. A property may only fill a cache.
            if life.unreplayed and now != life.contents:
                life.ended = life.ended or _CHANGED
            life.is_built |= dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN")
            life.running, life.contents = None, now

    def _is_static(self, name: str) -> bool:
        return isinstance(inspect.getattr_static(self._subject.target, name), staticmethod | classmethod)

    def _keep_call(self, command: Json) -> None:
        if dump(command) in self._seen:
            self._captured.repeats += 1
        else:
            self._seen.add(dump(command))
            self._calls.setdefault(self._test, []).append(command)

    def _enter_object(self, instance: Any, name: str, frame: FrameType, is_outermost: bool) -> None:
        life = self._lives.get(id(instance))
        if life and life.running:
            return
        if is_new := life is None:
            life = self._lives[id(instance)] = _Life(instance, Case(self._test, []), is_outermost)
        assert life
        life.running, life.is_used, self._running[frame] = frame, life.is_used or is_outermost, life
        is_command = name in self._callees or (name == "step" and not self._callees)
        is_reading = name in properties_of(self._subject.target) and frame.f_code.co_argcount == 1
        life.unreplayed = bool(name) and not (is_new or is_command or is_reading)
        try:
            if is_new:
                life.case.spec, life.has_spec = self._spec(instance, name, frame), True
            elif not life.ended and contents(instance) != life.contents:
                raise NotKept(_CHANGED)
            if is_command and not life.ended:
                life.case.commands.append(self._command(name, frame))
        except NotKept as reason:
            life.ended = str(reason)
        if life.ended and (is_command or name == _BUILDING):
            raise NotKept(life.ended)

    def _spec(self, instance: Any, name: str, frame: FrameType) -> Json:
        subject = self._subject
        if type(instance).__qualname__ != subject.target.__qualname__:
            raise NotKept("are made on an object of a subclass")
        if name != _BUILDING and subject.target.__init__ is not object.__init__:
            raise NotKept("are made on an object that its constructor didn't build")
        if not isinstance(subject, ClassSubject):
            spec = _machine_argument(frame)
        elif name == _BUILDING:
            spec = self._checked(subject.constructor, given_arguments(subject.constructor, frame, by_name=True)).kwargs
        else:
            spec = {}
        if patched(subject.reference.spec, spec) != spec:
            raise NotKept("are made on an object that was built without something that spec.json sets")
        return {} if spec == subject.reference.spec else spec

    def _command(self, name: str, frame: FrameType) -> Json:
        if not isinstance(self._subject, CallSubject):
            return _machine_argument(frame)
        callee = self._callees[name]
        return self._subject.command(callee, self._checked(callee, given_arguments(callee, frame)))

    def _checked(self, callee: Callee, given: Arguments) -> Arguments:
        assert isinstance(self._subject, CallSubject)
        stored = stored_arguments(callee, given)
        if problem := self._subject.argument_problem(callee, Arguments(*restore(list(stored)))):
            raise NotKept(re.sub(r"^has", "have", re.sub(r" \(.*?\)|: .* is no .*", "", problem[0])))
        return stored

    def finish(self) -> Captured:
        lives = [life.case for life in self._lives.values() if life.is_used and life.has_spec]
        # A static method needs some object beside it, and any will do.
        spec: Json = next((life.case.spec for life in self._lives.values() if life.has_spec and life.is_built), {})
        if self._has_objects and any(self._subject.bad_commands([Case("", [], spec)])):
            reason = "are static, while no test builds an object and spec.json lacks the constructor's arguments"
            for test, calls in self._calls.items():
                self._captured.dropped.setdefault(reason, []).extend([test] * len(calls))
            self._calls.clear()
        uses: Counter[str] = Counter()
        for case in [*(Case(test, calls, spec) for test, calls in self._calls.items()), *lives]:
            if (text := dump([case.spec, case.commands])) in self._seen:
                self._captured.repeats += max(len(case.commands), 1)
                continue
            self._seen.add(text)
            uses[case.name] += 1
            name = case.name if uses[case.name] == 1 else f"{case.name} ({uses[case.name]})"
            self._captured.cases.append(Case(name, case.commands, case.spec))
        return self._captured


def _machine_argument(frame: FrameType) -> Json:
    try:
        return store(frame.f_locals.get(frame.f_code.co_varnames[1], {}) if frame.f_code.co_argcount > 1 else {})
    except ValueProblem as problem:
        raise NotKept(f"have an argument that {problem.problem}") from None
