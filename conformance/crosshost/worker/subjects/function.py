"""A lone function: a module of one. A command may be just its list of arguments, and `args` may supply those."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.values.calls import action_of
from crosshost.values.stored import Json, ValueProblem, restore
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.fuzzer.options import Options, as_options
from crosshost.worker.hints.drawing import as_typed
from crosshost.worker.subjects.module import ModuleSubject
from crosshost.worker.subjects.objects import Kinds


class FunctionSubject(ModuleSubject):
    source_of_commands = "`args`"
    how_to_draw = (
        'Give it a plainer type hint, write a case, or name a strategy for the arguments: args = "module:name"'
    )
    kind = "function"

    @classmethod
    def takes(cls, target: Any) -> bool:
        return callable(target)

    @cached_property
    def _callee(self) -> Callee:
        return self.callee(self.reference.target.replace(":", ".").rpartition(".")[2], self.target)

    @cached_property
    def callees(self) -> dict[str, Callee]:
        return {self._callee.name: self._callee}

    @cached_property
    def interface(self) -> Interface:
        self.refuse_keys("a function", "only", "skip", "observe")
        interface = self.describe(
            independent_steps=self._has_independent_calls, cannot_explore="it is a function, which has no states"
        )
        if self.reference.args:
            return replace(interface, lists_its_inputs=True, cannot_draw="", draws_from_cases=False)
        return interface

    def parse(self, command: Any) -> tuple[Callee, Arguments]:
        return (self._callee, Arguments(command, {})) if type(command) is list else super().parse(command)

    def command(self, callee: Callee, given: Arguments) -> Json:
        return super().command(callee, given) if given.kwargs else given.args

    def commands(self, machine: Any) -> Options:
        return self._options

    @cached_property
    def _options(self) -> Options:
        if not self.reference.args:
            return self.drawer
        given = self.importer.find(self.reference.args)
        return as_options(given() if callable(given) else given, self.source_of_commands)

    def stored_command(self, option: object) -> Json:
        if not self.reference.args:
            return option
        if not isinstance(option, list | tuple):
            hint = "Each value is one call's list of arguments, as st.tuples(...) gives."
            raise InputError(f"`args` gave {option!r:.60}, which is no list of arguments", hint=hint)
        try:
            return as_typed(option)
        except ValueProblem as problem:
            raise InputError(f"`args` gave a value that can't be stored: {problem}", hint="Give plain data.") from None

    def offers(self, case: Case) -> bool:
        return bool(self.reference.args) or super().offers(case)

    def problem_of(self, command: Json, kinds: Kinds) -> tuple[str, str] | None:
        if type(command) is list:
            has_codecs = any(not hint.is_plain and not hint.parts for hint in self._callee.hints)
            return self.argument_problem(self._callee, Arguments(restore(command), {})) if has_codecs else None
        if action_of(command):
            return super().problem_of(command, kinds)
        return (
            "is no list of arguments",
            "The reference is a function, so write each call as a list, as in [[1, 2], [3, 4]].",
        )
