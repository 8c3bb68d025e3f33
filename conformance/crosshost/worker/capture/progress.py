"""Where pytest is in its run. All watchers read one Progress, so a suite that a test doesn't call costs it nothing."""

from contextlib import suppress
from dataclasses import dataclass, field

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

    def end_test(self) -> None:
        self.test = ""
        pause_all()
        while self.used:
            with suppress(Exception):
                self.used.pop().end_test()
