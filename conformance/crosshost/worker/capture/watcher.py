"""Keeps the outermost calls into one suite's functions, and the life of each object of its class."""

import inspect
import sys
import threading
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any
from weakref import ref

from crosshost.limits import MAX_COMMANDS
from crosshost.suite.case import Case, patched, split_now, with_now
from crosshost.values.calls import WAIT
from crosshost.values.stored import Json, dump
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.capture.arguments import (
    ERRORS,
    Call,
    Copier,
    NotKept,
    by_name,
    by_position,
    checked_arguments,
    read_call,
    read_machine_call,
    reason_of,
)
from crosshost.worker.capture.frozen import frozen_milliseconds, stored_instant
from crosshost.worker.capture.life import CHANGED, Life, Moment, frame_of
from crosshost.worker.capture.progress import Progress
from crosshost.worker.capture.results import Reference, Result, Results
from crosshost.worker.capture.settings import is_plain
from crosshost.worker.capture.spies import Spies
from crosshost.worker.capture.taps import RAISED, Leave, identity, listen, listen_to_method
from crosshost.worker.hints.annotations import fields_of_class, public_fields
from crosshost.worker.hints.drawing import as_typed
from crosshost.worker.messages import Captured
from crosshost.worker.origins import is_library_module
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.instance import ClassSubject
from crosshost.worker.subjects.objects import as_command
from crosshost.worker.subjects.subject import Subject

_BUILDING = "__init__"
_TOO_MANY = f"come after the first {MAX_COMMANDS:,} of a case"
_SET_BACK = "are made after the test set the clock back"
_UNNAMED = "use an object that came from a call that is not kept"
_ATTRIBUTE_HOOKS = ("__getattribute__", "__getattr__", "__setattr__")
_RESUMABLE = (GeneratorType, CoroutineType, AsyncGeneratorType)


def _is_of_library(kind: type) -> bool:
    return is_library_module(sys.modules.get(kind.__module__))


def _has_constructor(kind: type) -> bool:
    return inspect.getattr_static(kind, _BUILDING) is not vars(object)[_BUILDING]


class _Thread(threading.local):
    # How many calls into the suite are running.
    depth = 0


@dataclass
class _Run:
    """One test's calls that need no object, for as long as its clock only goes forward."""

    test: str
    fixture: str
    # In milliseconds, if the clock is frozen: at the first call and at the latest.
    start: int | None
    clock: int | None
    commands: list[Json] = field(default_factory=list)
    texts: set[bytes] = field(default_factory=set)
    kept: set[Call] = field(default_factory=set)

    def can_reach(self, call: Call) -> bool:
        if self.clock is None or call.milliseconds is None:
            return self.clock == call.milliseconds
        return self.clock <= call.milliseconds


def _wait(clock: int | None, call: Call) -> list[Json]:
    """The command that brings the clock to the call, if it has moved."""
    if clock is None or call.milliseconds is None or not (passed := call.milliseconds - clock):
        return []
    if passed < 0:
        raise NotKept(_SET_BACK)
    return [{WAIT: passed / 1000 if passed % 1000 else passed // 1000}]


class Watcher:
    def __init__(self, subject: Subject, progress: Progress):
        self._subject, self._progress, self._captured = subject, progress, Captured()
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
        # By fingerprint, a moment at which some object was in that state.
        self._moments: dict[int, Moment] = {}
        # By the id() of its frame, each generator or coroutine that a call gave, with the life that it belongs to.
        self._resumable: dict[int, tuple[ref[Any], Life | None]] = {}
        # The calls that need no object, each with the fixture that made it.
        self._calls: list[tuple[Call, str]] = []
        self._spies: dict[Life, Spies] = {}
        self._results = Results(subject, self._enter_result) if isinstance(subject, CallSubject) else None
        if isinstance(subject, CallSubject):
            # It reads the source, which must not happen while a test has patched `open`.
            self._copier = Copier(subject.known_classes.by_name, progress.recipe_of)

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
            if type(member.fset) is FunctionType and self._is_command(f"{name}="):
                listen(member.fset, partial(self._enter_method, kind, f"{name}=", may_change=True))
        elif is_command or (name == _BUILDING and type(member) is FunctionType):
            listen_to_method(owner, name, partial(enter, may_change=True))
        elif type(member) is FunctionType and name not in _ATTRIBUTE_HOOKS and not _is_of_library(owner):
            listen(member, partial(enter, may_change=False))

    def _is_command(self, name: str) -> bool:
        return name in self._callees if self._callees else name == "step"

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

    def _new_spies(self) -> Spies | None:
        return Spies(self._subject) if isinstance(self._subject, CallSubject) else None

    def _read(
        self,
        name: str,
        is_outermost: bool,
        given: Arguments,
        life: Life | None,
        spies: Spies | None,
        on: Result | None = None,
    ) -> Call:
        subject, callee, used = self._subject, self._callees.get(name), list[Call]()
        if on and self._results:
            callee = self._results.member(on, name)
        elif name == _BUILDING and isinstance(subject, ClassSubject):
            callee = subject.constructor
        if self._results:
            given, used = self._results.placed_in(given, life or (self._progress.test, self._progress.fixture))
        if life and name != _BUILDING and callee:
            invite = partial(self._invited, life, used)
            given = Arguments([*map(invite, given.args)], {key: invite(one) for key, one in given.kwargs.items()})
        if callee and spies:
            given = spies.placed_in(callee, given)
        if not callee:
            return read_machine_call(self._progress.test, name, is_outermost, given)
        call = read_call(self._progress.test, name, is_outermost, given, callee, self._copier)
        call.given_by, call.on = used, (on.named(), callee) if on else None
        return call

    def _assign(self, life: Life, name: str, value: Any) -> None:
        """Adds an assignment that the test made between two calls."""
        subject, attribute = self._subject, name.partition(".")[0]
        if not isinstance(subject, ClassSubject) or attribute not in public_fields(subject.target):
            raise NotKept(CHANGED)
        if attribute in subject.reference.members.skip:
            raise NotKept(CHANGED)
        given = Arguments([value], {})
        life.add(read_call(self._progress.test, f"{name}=", False, given, self._callee(f"{name}="), self._copier))

    def _callee(self, name: str) -> Callee:
        """Of one of the suite's functions, or of an assignment to its object."""
        assert isinstance(self._subject, CallSubject)
        if not (callee := self._callees.get(name) or self._subject.known_classes.member(self._subject.target, name)):
            raise NotKept(CHANGED)
        return callee

    def _invited(self, life: Life, used: list[Call], value: Any) -> Any:
        """A second object of an ordinary class is built again within the case, by the calls of its own life so far.

        Where those don't tell all, it stays as it is, to go by value if that is faithful.
        """
        guest = self._life_by_id.get(id(value))
        if not guest or guest.threads or not guest.is_of(value) or fields_of_class(type(value)) is not None:
            return value
        if not guest.ended:
            guest.before_call(value)
            guest.after_call(value, may_change=False)
        if guest.ended or not guest.construction:
            return value
        new, count = life.guests.get(guest) or (replace(guest.construction, is_outermost=False), 0)
        calls, now = guest.calls[count:], frozen_milliseconds()
        if any(one.on or one.given_by or one.milliseconds != now for one in [*calls, *([] if new.alias else [new])]):
            return value
        if not new.alias:
            new.alias = f"other_{len(life.guests) + 1}"
            life.add(new)
        for call in calls:
            life.add(replace(call, is_outermost=False, on=(new, self._callee(call.name)), alias=""))
        life.guests[guest] = new, len(guest.calls)
        used.append(new)
        return Reference(new.alias)

    def _enter_function(
        self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], on: Result | None = None
    ) -> Leave | None:
        if not self._progress.test:
            return None
        call, spies, maker = None, None, (self._progress.test, self._progress.fixture)
        try:
            if not self._thread.depth and not self._resumed():
                spies = self._new_spies()
                call = self._read(name, True, Arguments(list(args), kwargs), None, spies, on)
                self._calls.append((call, self._progress.fixture))
        except ERRORS as error:
            self._drop(reason_of(error), self._progress.test)
        self._thread.depth += 1

        def leave(result: Any) -> None:
            self._leave(None, result)
            if spies and not (type(result) in _RESUMABLE and frame_of(result)):
                spies.pause()
            if call and self._results and not self._has_objects:
                self._results.note(result, call, maker)

        return leave

    def _enter_result(self, result: Result, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
        """A call on an object that the suite gave is a step of the case that it came from."""
        if self._thread.depth or self._resumed():
            return None
        if not isinstance(result.owner, Life):
            return self._enter_function(name, args, kwargs, result)
        if (instance := result.owner.instance) is None:
            self._drop("are made on an object whose owner is gone", self._progress.test)
            return None
        return self._enter_method(type(instance), name, (instance, *args), kwargs, may_change=True, on=result)

    def _enter_method(
        self,
        kind: type,
        name: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        may_change: bool,
        on: Result | None = None,
    ) -> Leave | None:
        """A property may change the object, to fill a cache. A private method is not replayed, and so may not."""
        if not self._progress.test or not args or kind not in type(args[0]).__mro__:
            return None
        instance, thread, resumed = args[0], threading.get_ident(), self._resumed()
        is_outermost = not self._thread.depth and not resumed
        known = self._life_by_id.get(id(instance))
        life = known if known and known.is_of(instance) else Life(instance, self._progress.test, self._progress.fixture)
        call, is_command = None, bool(on) or self._is_command(name)
        # A copy is still being filled, as by `__setstate__`. Its life begins when the test calls it.
        is_unfinished = life is not known and name != _BUILDING and _has_constructor(kind)
        if thread in life.threads or life in resumed or (is_unfinished and not (is_command and is_outermost)):
            self._thread.depth += 1
            return partial(self._leave, life)
        life.is_used |= is_outermost
        life.threads.add(thread)
        self._progress.used.add(life)
        earlier = {guest: len(guest.calls) for guest in life.guests}
        spies, refusal = self._spies.get(life) or self._new_spies(), ""
        try:
            if spies and not life.ended:
                self._spies[life] = spies
                spies.resume()
            if life is not known:
                self._begin(life, kind, name, instance, args[1:], kwargs)
            if not life.ended and (life is known or name != _BUILDING):
                life.before_call(instance, partial(self._assign, life))
        except ERRORS as error:
            life.ended = reason_of(error)
        if not life.ended and is_command:
            try:
                call = self._read(name, is_outermost, Arguments(list(args[1:]), kwargs), life, spies, on)
                life.add(call)
            except ERRORS as error:
                refusal = reason_of(error)
        elif not life.ended and may_change and name != _BUILDING:
            life.steps.append(name)
        if (life.ended or refusal) and is_outermost and (is_command or name == _BUILDING):
            self._drop(life.ended or refusal, self._progress.test)
        self._thread.depth += 1

        def leave(result: Any) -> None:
            try:
                self._leave(life, result)
                life.is_built |= result is not RAISED
                if spies and not life.unfinished and len(life.threads) == 1:
                    spies.pause()
                # What this call did to a guest is done again by its replay.
                for guest, (new, count) in life.guests.items():
                    if count >= earlier.get(guest, 0):
                        life.guests[guest] = new, len(guest.calls)
                if call and is_outermost and self._results:
                    self._results.note(result, call, life)
                if refusal:
                    life.after_refused_call(instance, refusal)
                elif not life.ended:
                    life.after_call(instance, may_change=may_change and (name != _BUILDING or life is not known))
                    life.note_moment(self._moments)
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
            life.construction = self._read(
                name, life.is_used, Arguments(list(args), kwargs), life, self._spies.get(life)
            )
            if isinstance(self._subject, ClassSubject):
                self._progress.built[id(instance)] = life, self._subject.constructor
        elif not _has_constructor(kind):
            life.construction = self._read(_BUILDING, life.is_used, Arguments([], {}), life, None)
            life.after_call(instance, may_change=True)
        elif not life.begin_as_copy(self._moments, instance):
            raise NotKept("are made on an object that its constructor didn't build")

    def _spec(self, call: Call) -> Json:
        subject = self._subject
        if isinstance(subject, ClassSubject):
            spec = by_name(subject.constructor, checked_arguments(subject, subject.constructor, call))
            # spec.json would fill an argument that the test left out, so its default must be given.
            defaults = {name: one.default for name, one in subject.constructor.signature.parameters.items()}
            left_out = (name for name in defaults if name in subject.reference.spec and name not in spec)
            spec |= {name: as_typed(defaults[name]) for name in left_out if is_plain(type(defaults[name]))}
        else:
            spec = next(iter(call.stored.args), {})
        if patched(subject.reference.spec, spec) != spec:
            raise NotKept("are made on an object that was built without something that spec.json sets")
        return {} if spec == subject.reference.spec else spec

    def _command(self, call: Call, kept: set[Call]) -> Json:
        """`kept` has the earlier calls of the case."""
        if not isinstance(self._subject, CallSubject):
            return next(iter(call.stored.args), {})
        if not kept.issuperset([*call.given_by, *(call.on[:1] if call.on else ())]):
            raise NotKept(_UNNAMED)
        if call.name == _BUILDING and isinstance(self._subject, ClassSubject):
            constructor = self._subject.constructor
            return as_command(constructor, checked_arguments(self._subject, constructor, call)) | {"as": call.alias}
        callee: Callee = call.on[1] if call.on else self._callee(call.name)
        stored = checked_arguments(self._subject, callee, call)
        if call.on:
            command = {"on": call.on[0].alias} | as_command(callee, by_position(callee, stored))
        else:
            is_plain = call.name in self._undecorated
            command = self._subject.command(callee, by_position(callee, stored) if is_plain else stored)
        return command | {"as": call.alias} if call.alias else command

    def _case_of(self, life: Life, construction: Call) -> Case | None:
        """Up to the first call that can't be kept."""
        case, kept = None, set[Call]()
        clock = next((one.milliseconds for one in (construction, *life.calls) if one.milliseconds is not None), None)
        try:
            case = Case(life.test, [], with_now(stored_instant(clock), self._spec(construction)))
            for call in life.calls:
                commands = [*_wait(clock, call), self._command(call, kept)]
                if len(case.commands) + len(commands) > MAX_COMMANDS:
                    raise NotKept(_TOO_MANY)
                case.commands.extend(commands)
                kept.add(call)
                clock = clock if call.milliseconds is None else call.milliseconds
        except ERRORS as error:
            for call in life.calls[len(kept) :] if case else [construction, *life.calls]:
                if call.is_outermost:
                    self._drop(reason_of(error), call.test)
        return case

    def _runs(self) -> list[_Run]:
        """Each test keeps its own calls, so that none is lost when another test stops making it."""
        runs: dict[tuple[str, str], list[_Run]] = {}
        for call, fixture in self._calls:
            own = runs.setdefault((call.test, fixture), [])
            if not own or not own[-1].can_reach(call):
                own.append(_Run(call.test, fixture, call.milliseconds, call.milliseconds))
            run = own[-1]
            try:
                command, wait = self._command(call, run.kept), _wait(run.clock, call)
                # Such a call may give something else the second time.
                if wait or call.on or call.given_by or call.alias:
                    run.texts.clear()
                if (text := dump(command)) in run.texts:
                    self._captured.repeats += 1
                    continue
                if len(run.commands) + len(wait) >= MAX_COMMANDS:
                    raise NotKept(_TOO_MANY)
                run.commands += [*wait, command]
                run.clock = call.milliseconds
                run.texts.add(text)
                run.kept.add(call)
            except ERRORS as error:
                self._drop(reason_of(error), call.test)
        return [run for own in runs.values() for run in own if run.commands]

    def finish(self, users: Mapping[str, list[str]], failed: Set[str]) -> Captured:
        """Leaves out what only failed tests did. `users` has, for each fixture, the tests that used it."""
        captured = self._captured
        runs = [run for run in self._runs() if not failed >= {run.test, *users.get(run.fixture, ())}]
        cases = [(life, self._case_of(life, life.construction)) for life in self._lives if life.construction]
        # A static method needs some object beside it, and any will do.
        spec: Json = next((split_now(case.spec)[1] for life, case in cases if case and life.is_built), {})
        if self._has_objects and any(self._subject.bad_commands([Case("", [], spec)])):
            reason = "are static, while no test builds an object and spec.json lacks the constructor's arguments"
            for run in runs:
                captured.dropped.setdefault(reason, []).extend([run.test] * len(run.kept))
            runs.clear()
        for run in runs:
            captured.sharers[len(captured.cases)] = [user for user in users.get(run.fixture, ()) if user != run.test]
            captured.cases.append(Case(run.test, run.commands, with_now(stored_instant(run.start), spec)))
        seen: set[bytes] = set()
        for life, case in cases:
            if not case or not life.is_used:
                continue
            tests = [*users.get(life.fixture, ()), *(call.test for call in life.calls)]
            sharers = [test for test in dict.fromkeys(tests) if test != life.test]
            if failed >= {life.test, *sharers}:
                continue
            if (text := dump([case.name, sharers, case.spec, case.commands])) in seen:
                captured.repeats += max(len(case.commands), 1)
                continue
            seen.add(text)
            captured.sharers[len(captured.cases)] = sharers
            if life.needs_replay:
                captured.checkpoints[len(captured.cases)] = life.steps, life.checkpoints
            captured.cases.append(case)
        dropped = {reason: [one for one in tests if one not in failed] for reason, tests in captured.dropped.items()}
        captured.dropped = {reason: tests for reason, tests in dropped.items() if tests}
        return captured
