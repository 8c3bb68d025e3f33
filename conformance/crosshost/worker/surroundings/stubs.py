"""What stands in for a callback or a collaborator, and the log of the calls made to it: the twin of js/core/stubs.ts.

hints/stubs.py makes these from a case's {"#stub": ...}.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from fnv_hash_fast import fnv1a_32

from crosshost.values.canonical import encode
from crosshost.values.stored import Json

FUNCTION = {"#function": True}
ERROR_MESSAGE = "raised by a stub"

# "turns": the answers in turn. "keyed": one answer for each list of arguments, however often and whenever it is asked.
# "order": a comparator, which must be a consistent one. "value": an attribute.
Mode = Literal["turns", "keyed", "order", "value"]


class StandIn:
    """The base of all stubs. They hold nothing to compare, so a state shows one as null."""

    _stored: Json
    _name: str
    _scripts: dict[str, "Script"]


class Answer(NamedTuple):
    # Makes the value anew, since the reference may change it.
    make: Callable[[], Any]
    error: type[Exception] | None = None
    # The digest of the arguments that a test's callback gave this answer for.
    when: int | None = None


class _Log:
    def __init__(self) -> None:
        self.calls: list[Json] = []
        self.view: Callable[[Any], Any] = lambda value: value
        self.call_number = 0
        # For each parameter, the numbers of the calls that gave it a stub.
        self._given_in: dict[str, list[int]] = {}
        # While a call's arguments are read: the parameter, how many stubs each has, and whether an object is built.
        self.parameter, self._counts, self.is_for_a_constructor = "", Counter[str](), False

    def forget(self) -> None:
        self.calls.clear()
        self._given_in.clear()

    def begin_arguments(self, *, is_for_a_constructor: bool) -> None:
        self._counts.clear()
        self.is_for_a_constructor = is_for_a_constructor

    def new_name(self) -> str:
        """`hooks`, and `hooks[1]` for a second stub in the same argument."""
        count = self._counts[self.parameter]
        self._counts[self.parameter] += 1
        return f"{self.parameter}[{count}]" if count else self.parameter

    def numbered(self, name: str) -> str:
        """`hook#2` is the stub that the second call with a `hook` was given."""
        calls = self._given_in.setdefault(name, [])
        if calls[-1:] != [self.call_number]:
            calls.append(self.call_number)
        return f"{name}#{len(calls)}" if len(calls) > 1 else name


stub_log = _Log()


def shown_arguments(values: Sequence[Any], view: Callable[[Any], Any]) -> list[Any]:
    """A None at the end is left out, as the port may leave out an `undefined`."""
    shown = [FUNCTION if callable(value) and not isinstance(value, StandIn) else view(value) for value in values]
    while shown and shown[-1] is None:
        shown.pop()
    return shown


def digest_of(shown: Any) -> int:
    return int(fnv1a_32(encode(shown)))


@dataclass
class Script:
    """How one function of a stub answers."""

    label: str
    answers: Sequence[Answer]
    mode: Mode
    is_async: bool
    # How many arguments the port may pass, if the hints tell. JavaScript's `forEach` adds some of its own.
    arity: int | None
    # Python's arguments as the port passes them.
    lay_out: Callable[[tuple[Any, ...], dict[str, Any]], list[Any]]
    given_in: int = 0
    _asked: int = 0

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        shown = shown_arguments(self.lay_out(args, kwargs), stub_log.view)
        if self.mode == "order":
            left, right = (digest_of(one) for one in [*shown, None, None][:2])
            return (left > right) - (left < right)
        # A callback that is kept for a later call is no longer one of which only the effect counts.
        if self.mode == "turns" or stub_log.call_number != self.given_in:
            stub_log.calls.append({"to": self.label, "args": shown})
        answer = self._next(shown)
        return _later(answer) if self.is_async else _given(answer)

    def _next(self, shown: list[Any]) -> Answer | None:
        if not self.answers:
            return None
        if self.mode == "keyed":
            digest = digest_of(shown)
            return next((one for one in self.answers if one.when == digest), self.answers[digest % len(self.answers)])
        self._asked += 1
        return self.answers[min(self._asked, len(self.answers)) - 1]


def _given(answer: Answer | None) -> Any:
    if answer and answer.error:
        raise new_error(answer.error)
    return answer.make() if answer else None


async def _later(answer: Answer | None) -> Any:
    return _given(answer)


def new_error(kind: type[Exception]) -> Exception:
    try:
        return kind(ERROR_MESSAGE)
    except TypeError:
        return kind.__new__(kind, ERROR_MESSAGE)
