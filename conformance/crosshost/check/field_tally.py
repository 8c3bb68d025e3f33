"""Which fields of a schema suite's model had a value in an input that it accepted."""

from collections.abc import Iterator

from crosshost.findings import Caveat
from crosshost.suite.case import Case
from crosshost.suite.field_rules import Rules, schema_in
from crosshost.suite.interface import Interface
from crosshost.values.trace import Trace


class FieldTally:
    def __init__(self) -> None:
        self._unseen: dict[tuple[str, str], None] | None = None

    def count(self, interface: Interface, case: Case, trace: Trace) -> None:
        if (schema := schema_in(interface.binding)) is None:
            return
        rules = Rules(schema)
        if self._unseen is None:
            self._unseen = dict.fromkeys(rules.fields())
        for step, command in enumerate(case.commands[: trace.length - 1], 1):
            if self._unseen and step not in trace.raised and type(command) is list and command:
                for field in rules.fields_in(command[0], rules.root):
                    self._unseen.pop(field, None)

    def caveats(self, suite: str) -> Iterator[Caveat]:
        for model, key in self._unseen or ():
            advice = "Write a case with one, and run: crosshost record --regenerate"
            yield Caveat(
                suite, f"{model} accepted no value of `{key}`, so a port that refuses all would pass. {advice}"
            )
