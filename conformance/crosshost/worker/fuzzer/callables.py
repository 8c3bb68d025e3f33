"""What drawing calls needs of a module, a class or a function. subjects/calls.py supplies it, and uses the drawers."""

from typing import Any, Protocol

from crosshost.suite.case import Case
from crosshost.values.stored import Json
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.fuzzer.options import Chooser, Drawable
from crosshost.worker.hints.drawing import Drawing
from crosshost.worker.hints.hint import Hint
from crosshost.worker.replay import Buildable


class Callables(Drawable, Buildable, Protocol):
    target: Any
    how_to_draw: str

    @property
    def callees(self) -> dict[str, Callee]: ...

    def code(self) -> list[Any]: ...

    def parameter_hints(self) -> list[Hint]: ...

    def parse(self, command: Any) -> tuple[Callee, Arguments]: ...

    def read(self, command: Any) -> tuple[Callee, Arguments]: ...

    def command(self, callee: Callee, given: Arguments) -> Json: ...

    def drawing(self, chooser: Chooser, callee: Callee) -> Drawing: ...

    def allows(self, callee: Callee, stored: Arguments) -> bool: ...

    def offers(self, case: Case) -> bool: ...
