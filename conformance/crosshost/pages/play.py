"""Playing one case on a page, and holding the page's state against the expected one after every command."""

import time
from collections.abc import Callable
from functools import partial

from crosshost.check.failure import Clues, Failure, Mismatch, errors_agree
from crosshost.compare.rules import Comparer
from crosshost.hosts.host import Batch
from crosshost.hosts.process import HostFault
from crosshost.hosts.stage import Control, Sight, Stage, Trouble
from crosshost.suite.case import Case
from crosshost.suite.model import Suite
from crosshost.values.canonical import parse, write
from crosshost.values.trace import Raised, Trace

WRONG_STATE = "The port is right, but the page is wrong: played through its controls, it reaches another state."
WRONG_START = "The port is right, but the page is wrong: crosshostMount doesn't start a new machine from its spec."
WRONG_AFTER_CLICKS = (
    "The port is right, but the page is wrong: after the clicks so far, its `step` reaches another state by this step."
)

# A page that looks wrong gets this long to come right, or the suite's timeout for as long as it is busy.
_GRACE_SECONDS = 0.3
_POLL_SECONDS = 0.02


def states_of(trace: Trace) -> list[str]:
    """Each frame with only its state: a page's results go to the player, not to the harness."""
    return [state_of(frame) for frame in trace.frames]


def state_of(frame: str) -> str:
    state = parse(frame)["state"]
    if isinstance(state, dict):
        state.pop("#arguments", None)
    return write({"state": state}).decode()


def _wrong_click(click: Control) -> str:
    name = "-".join([*click.keys, "click"])
    message = (
        f"The port is right, but the page is wrong: the {name} at ({click.x}, {click.y}), "
        "where `locate` puts this command, leads to another state."
    )
    if click.cover:
        return f"{message} The canvas is covered there by {click.cover}."
    return f"{message} Either the page's handling of the click or its `locate` is at fault."


class _Fails(Exception):
    def __init__(self, failure: Failure):
        self.failure = failure


class Play:
    """Once it has run, `clicked` is the number of commands that went through a control."""

    def __init__(self, stage: Stage, suite: Suite, host: str, case: Case, ported: Batch, expected: Trace):
        self._stage = stage
        self._suite = suite
        self._host = host
        self._states = states_of(expected)
        self._case = case.until(len(self._states) - 1)
        self._whole_case = case
        self._ported = ported
        self._raising = expected.raised
        self._comparer = Comparer(suite.rules)
        self._step = 0
        self.clicked = 0
        # The click that the current step was given by, if `locate` placed it.
        self.located: Control | None = None
        self._is_in_a_stretch = False

    def run(self) -> Failure | None:
        try:
            # Only equal texts count here, since a step may change a number by less than its tolerance.
            idle = [step for step in range(1, len(self._states)) if self._states[step - 1] == self._states[step]]
            mounted = self._stage.mount(self._case, self._ported, idle, list(self._raising))
            sight = self._agreed(self._checked(mounted))
            if sight.steps:
                self._play_with_stretches()
                return None
            controls = list(sight.controls)
            for step in range(1, len(self._states)):
                self._step = step
                controls = self._give_command(controls or list(self._look(step).controls))
        except _Fails as fails:
            return fails.failure
        except HostFault as fault:
            verb = "stopped answering" if fault.kind == "timeout" else "broke down"
            return Failure(self._whole_case, (self._host,), fault.kind, self._step, message=f"The page {verb}: {fault}")
        return None

    def _play_with_stretches(self) -> None:
        """The steps between two gestures go through `step` in one call, and only the last one's state is compared."""
        while self._step < len(self._states) - 1:
            sight = self._stage.advance(self._step + 1)
            if sight.reached > self._step:
                self._step, self.located, self._is_in_a_stretch = sight.reached, None, True
            sight = self._agreed(self._checked(sight))
            if sight.controls:
                self._step, self.located, self._is_in_a_stretch = self._step + 1, None, False
                self._give_command(list(sight.controls))

    def _is_idle(self, step: int) -> bool:
        return self._comparer.agree(self._states[step - 1], self._states[step])

    def _look(self, step: int) -> Sight:
        """With the controls of the commands from this step on."""
        return self._checked(self._stage.look(step))

    def _checked(self, sight: Sight) -> Sight:
        for trouble in sight.troubles:
            if not self._is_rejection(trouble):
                raise self._fails(f"The page failed: {trouble.message}", self._stage.page.source_stack(trouble.stack))
        return sight

    def _is_rejection(self, trouble: Trouble) -> bool:
        expected = self._raising.get(self._step)
        if expected is None or not trouble.thrown:
            return False
        # A page's bundle may rename classes, so only a typo is held to the suite's `errors`.
        actual = Raised(tuple(trouble.thrown))
        return errors_agree(expected, actual, {}) or errors_agree(expected, actual, self._suite.errors)

    def _fails(self, message: str, stack: str = "") -> _Fails:
        return _Fails(Failure(self._whole_case, (self._host,), "page", self._step, message, clues=Clues(stack=stack)))

    def _give_command(self, controls: list[Control | str]) -> list[Control | str]:
        """Returns what is known of the controls for the commands after this one."""
        step, control = self._step, controls[0]
        idle = self._is_idle(step)
        if isinstance(control, str) and idle:
            return controls[1:]
        deadline = time.monotonic() + self._suite.timeout
        while True:
            if isinstance(control, str):
                sight = self._await(self._look(step), step, lambda seen: isinstance(seen.controls[0], Control))
                control = sight.controls[0]
            self.located = control if isinstance(control, Control) and control.way == "locate" else None
            obstacle = control if isinstance(control, str) else self._stage.use(control)
            if obstacle and idle:
                return list(self._agreed(self._look(step + 1)).controls)
            if obstacle:
                raise self._fails(f"The command changes the state, but a player can't give it: {obstacle}.")
            sight = self._look(step + 1)
            # A page may act as the button goes down, so a click that slipped off can still have given the command.
            if sight.pressed or not self._shows(sight, step - 1):
                self.clicked += 1
                return list(self._agreed(sight).controls)
            if time.monotonic() > deadline:
                raise self._fails("The command's control can't be clicked: it moves away, or something covers it.")
            control = self._look(step).controls[0]

    def _shows(self, sight: Sight, step: int) -> bool:
        return sight.state is not None and self._comparer.agree(self._states[step], sight.state)

    def _agreed(self, sight: Sight) -> Sight:
        expected = self._states[self._step]
        agrees = partial(self._shows, step=self._step)
        if agrees(sight := self._await(sight, self._step + 1, agrees)):
            return sight
        differences = tuple(self._comparer.differences(expected, sight.state or "{}"))
        message = WRONG_STATE if self._step else WRONG_START
        if self.located:
            message = _wrong_click(self.located)
        elif self._is_in_a_stretch:
            message = WRONG_AFTER_CLICKS
        raise _Fails(
            Failure(
                self._whole_case,
                (self._host,),
                "divergence",
                self._step,
                message,
                Mismatch(differences, expected, sight.state),
            )
        )

    def _await(self, sight: Sight, step: int, wanted: Callable[[Sight], bool]) -> Sight:
        """Looks again until the sight is as wanted, or there is no more hope of it."""
        start = last_busy = time.monotonic()
        while not wanted(sight):
            now = time.monotonic()
            last_busy = now if sight.busy else last_busy
            if now > min(last_busy + _GRACE_SECONDS, start + self._suite.timeout):
                break
            time.sleep(_POLL_SECONDS)
            sight = self._look(step)
        return sight
