"""Setting all of the surroundings up: once for the process, and anew for each case."""

from datetime import datetime
from typing import Any

from crosshost.suite.case import split_now
from crosshost.values.calls import WAIT, wait_problem
from crosshost.values.stored import ValueProblem
from crosshost.worker.surroundings.chance import chance
from crosshost.worker.surroundings.clock import DEFAULT_NOW, clock
from crosshost.worker.surroundings.event_loop import event_loop
from crosshost.worker.surroundings.stubs import stub_log


def install() -> None:
    clock.install()
    chance.install()


def begin(spec: Any = None) -> Any:
    """Starts a case, or an import. Gives the spec without its `now`."""
    now, spec = split_now(spec)
    if now is not None and not isinstance(now, datetime):
        raise ValueProblem('has a "now" that is no instant')
    event_loop.end_case()
    clock.begin(now or DEFAULT_NOW)
    chance.begin(clock.start)
    stub_log.forget()
    return spec


def wait(command: Any) -> None:
    if problem := wait_problem(command):
        raise ValueProblem(problem)
    event_loop.wait(command[WAIT])
