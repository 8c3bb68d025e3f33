"""Where pytest is in its run. All watchers read one Progress, so a suite that a test doesn't call costs it nothing."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from crosshost.values.stored import Json
from crosshost.worker.calls.callee import Callee
from crosshost.worker.capture.arguments import by_name
from crosshost.worker.capture.life import Life
from crosshost.worker.capture.spies import pause_all


@dataclass
class Progress:
    # The test that is running, if any.
    test: str = ""
    # The fixture that is being set up, if it serves several tests.
    fixture: str = ""
    # The lives of the objects that this test has used.
    used: set[Life] = field(default_factory=set)
    # By the id() of each object that a suite saw being built: its life, and the constructor that its suite knows.
    built: dict[int, tuple[Life, Callee]] = field(default_factory=dict)

    def recipe_of(self, value: Any) -> Json:
        """The stored arguments that built it, by name, or None. They are no secret: its own suite stores them too."""
        life, constructor = self.built.get(id(value), (None, None))
        call = life.construction if life and life.is_of(value) else None
        return by_name(constructor, call.stored) if constructor and call and not call.placeholders else None

    def end_test(self) -> None:
        self.test = ""
        pause_all()
        while self.used:
            with suppress(Exception):
                self.used.pop().end_test()
