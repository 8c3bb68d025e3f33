"""The life of one object in the tests, and whether anything but its own methods changed it.

A case replays only the calls, so it must end where the test changed the object in another way. To see that, the
object's fingerprint after a call is compared with that before the next. For a growing object this would take quadratic
time, so each call earns a fixed amount of such work. When that runs out, the gap between two calls gets only a glance.
A gap can't be watched at all while a coroutine, a generator or another thread is at work on the object.

From the first such gap on, fingerprints are kept as checkpoints, as often as the work is earned. The worker replays
the case, and it is cut after the last checkpoint that the replay reaches with the same fingerprint.

A change of plain settings becomes assignments in the case. The same replay tells whether those were the whole change.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from types import FrameType, GeneratorType
from typing import Any, NamedTuple
from weakref import ref

from crosshost.values.attributes import attributes_of
from crosshost.values.calls import is_wait
from crosshost.worker.capture.arguments import Call
from crosshost.worker.capture.fingerprint import fingerprint, glance
from crosshost.worker.capture.settings import Settings, assigned, settings_of
from crosshost.worker.messages import Captured
from crosshost.worker.replay import Replayer, advance
from crosshost.worker.subjects.subject import Subject

CHANGED = "are made on an object that was changed from outside"
COMMAND = ""
# In members visited.
_WORK_AT_FIRST = 50_000
_WORK_PER_CALL = 100


def frame_of(result: Any) -> FrameType | None:
    """The frame of a generator or a coroutine, until it has finished."""
    return getattr(result, "gi_frame", None) or getattr(result, "cr_frame", None) or getattr(result, "ag_frame", None)


class Moment(NamedTuple):
    """A life after so many calls and steps."""

    life: "Life"
    calls: int
    steps: int


class Life:
    def __init__(self, instance: Any, test: str, fixture: str):
        self.test, self.fixture = test, fixture
        # Whether a test used it, and not only the code under test.
        self.is_used = False
        self.construction: Call | None = None
        self.is_built = False
        self.calls: list[Call] = []
        # For each other object that it was given: the call that builds that one in this case, and how many of that
        # one's calls the case accounts for.
        self.guests: dict[Life, tuple[Call, int]] = {}
        # Why its further calls can't be kept, once they can't.
        self.ended = ""
        # The threads that are in one of its methods.
        self.threads: set[int] = set()
        self.unfinished: deque[ref[Any]] = deque()
        # COMMAND for each call, and the name of each property that was read, which may have filled a cache.
        self.steps: list[str] = []
        # Its fingerprint after so many steps.
        self.checkpoints: dict[int, int] = {}
        self._has_unwatched_gap = False
        self._work_left = _WORK_AT_FIRST
        self._entries = 0
        self._fingerprint: int | None = None
        self._glance: Any = None
        self._settings: Settings = {}
        # An object must be freed when the test lets go of it. It is held only if there is no other way to know it
        # again, or from an unwatched gap until the checkpoint at the end of that test.
        self._weak = ref(instance) if type(instance).__weakrefoffset__ else None
        self._held = None if self._weak else instance

    @property
    def instance(self) -> Any:
        """None once it is freed."""
        return self._weak() if self._weak else self._held

    def is_of(self, instance: Any) -> bool:
        return self.instance is instance

    def before_call(self, instance: Any, assign: Callable[[str, Any], None] | None = None) -> None:
        """Ends the life if the object has changed since the last call, unless `assign` can repeat the change."""
        self._entries += 1
        self._work_left += _WORK_PER_CALL
        entries, earlier, glanced = self._entries, self._fingerprint, self._glance
        self._fingerprint = self._glance = None
        is_at_rest = self._is_at_rest()
        now = self._take(instance) if is_at_rest and (earlier is not None or self._work_left > 0) else None
        if earlier is None or now is None:
            has_changed = is_at_rest and glanced is not None and glance(instance) != glanced
        else:
            has_changed = now != earlier
        if entries != self._entries:  # Another thread began a call meanwhile.
            has_changed, now = False, None
        if has_changed:
            if not assign or earlier is None or not (made := assigned(self._settings, settings_of(instance))):
                self.ended = CHANGED
                return
            self.checkpoints[len(self.steps)], self._has_unwatched_gap = earlier, True
            for name, value in made.items():
                assign(name, value)
        self._has_unwatched_gap |= earlier is None or now is None
        if now is None:
            self._held = instance
        elif self._has_unwatched_gap:
            self.checkpoints[len(self.steps)] = now
        else:
            self.checkpoints = {len(self.steps): now}

    def after_call(self, instance: Any, *, may_change: bool) -> None:
        entries = self._entries
        if self._is_at_rest():
            now, glanced = self._take(instance) if self._work_left > 0 else None, glance(instance)
            if not may_change and now is not None and now != self.checkpoints.get(len(self.steps), now):
                self.ended = CHANGED
            if entries == self._entries:
                self._fingerprint, self._glance = now, glanced
                self._settings = {} if now is None else settings_of(instance)

    def after_refused_call(self, instance: Any, reason: str) -> None:
        """The life goes on without a call that can't be kept, if that was seen to change nothing and use no stub."""
        before = self.checkpoints.get(len(self.steps))
        self.after_call(instance, may_change=True)
        has_stubs = any(call and call.placeholders for call in (self.construction, *self.calls))
        if before is None or before != self._fingerprint or has_stubs:
            self.ended = reason

    def note_moment(self, moments: dict[int, Moment]) -> None:
        """Files the present moment under the object's fingerprint, unless this life was in that state before."""
        if (state := self._fingerprint) is None or self.ended or not self.is_built:
            return
        if state not in moments or moments[state].life is not self:
            moments[state] = Moment(self, len(self.calls), len(self.steps))

    def begin_as_copy(self, moments: dict[int, Moment], instance: Any) -> bool:
        """A copy, or an unpickled object, is built by the calls that brought its original to the same state."""
        if not (moment := moments.get(self._take(instance))) or not moment.life.construction:
            return False
        calls = [moment.life.construction, *moment.life.calls[: moment.calls]]
        if any(call.on or call.given_by or call.alias or call.placeholders for call in calls):
            return False
        self.construction, *self.calls = (replace(call, is_outermost=False, test=self.test) for call in calls)
        self.steps, self.is_built = moment.life.steps[: moment.steps], True
        self.after_call(instance, may_change=True)
        self.note_moment(moments)
        return True

    def add(self, call: Call) -> None:
        self.calls.append(call)
        self.steps.append(COMMAND)

    def end_test(self) -> None:
        instance = self._held
        self._held = None if self._weak else instance
        if instance is None or self.ended or not self._has_unwatched_gap or not self._is_at_rest():
            return
        # What a test changes after its last call does no harm.
        if self._glance is not None and self._glance == glance(instance):
            self.checkpoints[len(self.steps)] = self._fingerprint or self._take(instance)

    @property
    def needs_replay(self) -> bool:
        return self._has_unwatched_gap and len(self.checkpoints) > 1

    def _is_at_rest(self) -> bool:
        while self.unfinished and not self._may_run(self.unfinished[0]()):
            self.unfinished.popleft()
        return not self.unfinished and len(self.threads) <= 1

    def _may_run(self, resumable: Any) -> bool:
        """A generator that the object keeps, as to fill a cache, runs only within its calls."""
        if not frame_of(resumable):
            return False
        kept = attributes_of(self.instance).values() if type(resumable) is GeneratorType else ()
        return not any(one is resumable for one in kept)

    def _take(self, instance: Any) -> int:
        taken, work = fingerprint(instance)
        self._work_left -= work
        return taken


def outside_changes(subject: Subject, captured: Captured) -> Iterator[tuple[int, int] | None]:
    for index, (steps, checkpoints) in captured.checkpoints.items():
        case = captured.cases[index]
        if (machine := Replayer(subject).arrive(case.spec, [])) is None:
            continue
        instance, done, sound = subject.instance(machine), 0, None
        for place, step in enumerate([*steps, COMMAND]):
            has_wait = step == COMMAND and done < len(case.commands) and is_wait(case.commands[done])
            if place in checkpoints:
                if fingerprint(instance)[0] != checkpoints[place]:
                    # No outside change precedes the first checkpoint. If even that differs, the object holds something
                    # like the time, and a replay tells nothing.
                    yield None if sound is None else (index, sound)
                    break
                sound = done + has_wait + (step == COMMAND)
            if has_wait:
                advance(machine, case.commands[done])
                done += 1
            if step != COMMAND:
                with suppress(Exception):
                    getattr(instance, step)
            elif done == len(case.commands) or not advance(machine, case.commands[done]):
                break
            else:
                done += 1
            yield None
