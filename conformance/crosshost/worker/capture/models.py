"""Keeps what the tests give to the model of a schema suite, as the JSON that a server would get."""

import json
from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Any, NamedTuple

from crosshost.suite.case import Case, with_now
from crosshost.values.stored import Json, dump, store
from crosshost.worker.capture.arguments import ERRORS
from crosshost.worker.capture.frozen import frozen_milliseconds, stored_instant
from crosshost.worker.capture.progress import Progress
from crosshost.worker.capture.taps import Leave, listen
from crosshost.worker.messages import Captured
from crosshost.worker.schemas.parsed import as_json
from crosshost.worker.schemas.rules import input_key
from crosshost.worker.subjects.schema import json_text
from crosshost.worker.subjects.subject import Subject

_NO_JSON = "give the model something that JSON can't hold"
_WITH_OPTIONS = "pass the model an option, such as a context, that a case can't hold"


class _Validation(NamedTuple):
    test: str
    fixture: str
    now: Json
    given: Json


class ModelWatcher:
    """A Watcher's twin. Each input is a case of its own, so that none hides another."""

    def __init__(self, subject: Subject, progress: Progress):
        self._subject, self._progress, self._captured = subject, progress, Captured()
        self._validations: list[_Validation] = []
        self._watched: list[type] = []
        self._depth = 0

    def targets(self) -> list[tuple[str, Any]]:
        return [(self._subject.target.__name__, self._subject.target)]

    def watch(self, name: str, target: Any) -> None:
        if target not in self._watched:
            self._watched.append(target)
            listen(target.__init__, partial(self._enter_constructor, target))
            listen(target.model_validate, partial(self._enter_method, "obj", partial(as_json, only_given=True)))
            listen(target.model_validate_json, partial(self._enter_method, "json_data", json.loads))

    def _enter_constructor(self, kind: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Leave | None:
        if type(args[0]) is not kind:
            return None
        if kind.__pydantic_root_model__:
            return self._enter(lambda: as_json(args[1] if args[1:] else kwargs.get("root", kwargs), only_given=True))
        # Where Python may use a field's name, JSON still has its alias.
        config = kind.model_config
        by_name = config.get("validate_by_name") or config.get("populate_by_name")
        keys = {name: input_key(name, field, config) for name, field in kind.model_fields.items() if by_name}
        return self._enter(lambda: as_json({keys.get(key, key): one for key, one in kwargs.items()}, only_given=True))

    def _enter_method(
        self, parameter: str, read: Callable[[Any], Json], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Leave | None:
        has_options = any(value is not None for key, value in kwargs.items() if key != parameter)
        return self._enter(lambda: read(args[0] if args else kwargs[parameter]), _WITH_OPTIONS if has_options else "")

    def _enter(self, read: Callable[[], Json], obstacle: str = "") -> Leave | None:
        if not (test := self._progress.test):
            return None
        if not self._depth:
            try:
                if not obstacle:
                    given, now = store(json.loads(json_text(read()))), stored_instant(frozen_milliseconds())
                    self._validations.append(_Validation(test, self._progress.fixture, now, given))
            except ERRORS:
                obstacle = _NO_JSON
            if obstacle:
                self._captured.dropped.setdefault(obstacle, []).append(test)
        self._depth += 1
        return self._leave

    def _leave(self, result: Any) -> None:
        self._depth -= 1

    def finish(self, users: Mapping[str, list[str]], failed: Set[str]) -> Captured:
        captured, seen = self._captured, set[bytes]()
        for one in self._validations:
            if (text := dump(list(one))) in seen:
                captured.repeats += 1
            elif not failed >= {one.test, *users.get(one.fixture, ())}:
                seen.add(text)
                captured.sharers[len(captured.cases)] = [
                    user for user in users.get(one.fixture, ()) if user != one.test
                ]
                captured.cases.append(Case(one.test, [[one.given]], with_now(one.now, {})))
        return captured
