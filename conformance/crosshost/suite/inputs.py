"""A suite's spec.json, spec.schema.json and cases.json."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from os.path import lexists
from pathlib import Path

from crosshost.errors import InputError, short_path
from crosshost.files import JsonFile
from crosshost.limits import MAX_COMMANDS, MAX_DEPTH
from crosshost.secrets import variables_in
from crosshost.suite.case import GENERATED_NAME, Case, patch_of, patched, split_now, written_fields
from crosshost.suite.schema import Problem, Schema, own_schema
from crosshost.values.calls import is_wait, wait_problem
from crosshost.values.stored import Json, ValueProblem, dump, load, restore, store

_REMEMBERED_PATCHES = 256


def normalized(typed: Json) -> Json:
    """JSON as a user typed it, in stored form: large integers gain their tag, and tags are checked."""
    try:
        return store(restore(typed))
    except RecursionError:
        raise ValueProblem(f"is nested more than {MAX_DEPTH} levels deep, the limit") from None


def stored_in(document: JsonFile, steps: Sequence[str | int], typed: Json) -> Json:
    try:
        return normalized(typed)
    except ValueProblem as problem:
        hint = "The reference page on values lists the tags and the limits."
        raise document.error([*steps, *problem.steps], str(problem), hint) from None


def appended(text: str, cases: Sequence[Case]) -> str:
    """Adds to the list as text, so that the user's layout stays."""
    body = text.rstrip().removesuffix("]").rstrip()
    for case in cases:
        fields = {
            "name": case.name,
            **written_fields(case.spec),
            "commands": case.commands,
        }
        body += ("" if body.endswith("[") else ",") + "\n  " + json.dumps(fields, ensure_ascii=False)
    return body + "\n]\n"


def secrets_in(case: Case) -> set[str]:
    """The variables whose values the case holds."""
    return variables_in(dump([case.name, case.spec, case.commands]).decode())


class Inputs:
    def __init__(self, folder: Path):
        self.spec_file = folder / "spec.json"
        self.schema_file = folder / "spec.schema.json"
        self.cases_file = folder / "cases.json"
        self.captured_file = folder / "captured.json"
        self._text = lru_cache(_REMEMBERED_PATCHES)(self._patched_text)
        self._problem = lru_cache(_REMEMBERED_PATCHES)(self._patched_problem)

    @cached_property
    def _schema(self) -> Schema | None:
        return Schema.from_user(self.schema_file) if lexists(self.schema_file) else None

    @cached_property
    def spec(self) -> Json:
        """The spec in stored form."""
        schema = self._schema
        if not lexists(self.spec_file):
            return {}
        document = JsonFile(self.spec_file)
        spec = stored_in(document, (), document.value)
        if schema and (problem := schema.problem(restore(spec))):
            message = f"it doesn't fit {self.schema_file.name}: {problem.message}"
            raise document.error(problem.steps, message, problem.hint)
        return spec

    def spec_text(self, patch: Json) -> str:
        """The patched spec as JSON text."""
        return self._text(dump(patch))

    def spec_problem(self, patch: Json) -> Problem | None:
        """Why the patched spec doesn't fit the schema, if it doesn't."""
        return self._problem(dump(patch)) if self._schema else None

    def _patched_text(self, patch: bytes) -> str:
        return dump(patched(self.spec, load(patch))).decode()

    def _patched_problem(self, patch: bytes) -> Problem | None:
        spec = patched(self.spec, split_now(load(patch))[1])
        if self._schema is None or (spec is self.spec and self.spec_file.exists()):
            return None
        return self._schema.problem(restore(spec))

    def check_patch(self, case: Case, hint: str) -> None:
        """For cases that come from somewhere other than cases.json."""
        if problem := self.spec_problem(case.spec):
            message = f'the spec of case "{case.name}" doesn\'t fit this schema: {problem.message}'
            raise InputError(message, file=self.schema_file, hint=hint)

    @cached_property
    def own_cases(self) -> list[Case]:
        return self._read_cases(self.cases_file, ())

    @cached_property
    def captured(self) -> list[Case]:
        """Those that `record --from-pytest` took from the project's tests."""
        return self._read_cases(self.captured_file, self.own_cases)

    @property
    def written(self) -> list[Case]:
        return [*self.own_cases, *self.captured]

    def _read_cases(self, file: Path, others: Sequence[Case]) -> list[Case]:
        if not lexists(file):
            return []
        document = JsonFile(file)
        if problem := own_schema("cases").problem(document.value):
            shape = 'The file is a list of {"name": ..., "spec": <optional>, "commands": [...]}.'
            raise document.error(problem.steps, problem.message, f"{problem.hint} {shape}")
        cases, names = [], {case.name for case in others}
        for index, typed in enumerate(document.value):
            if (name := typed["name"]) in names:
                message = f'the case name "{name}" is a duplicate'
                raise document.error([index, "name"], message, "Give each case a name of its own.")
            names.add(name)
            cases.append(self._written_case(document, index))
        return cases

    def command_error(self, index: int, place: int, problem: str, hint: str) -> InputError:
        """An error at a command of a written case, both counted from 0. The place -1 is the case's spec."""
        name, file = self.written[index].name, self.cases_file
        if index >= len(self.own_cases):
            file, index = self.captured_file, index - len(self.own_cases)
            hint = "If the code has changed, take the cases from its tests again: crosshost record --from-pytest PATH"
        what, steps = ("the spec", ["spec"]) if place < 0 else (f"command {place + 1}", ["commands", place])
        return JsonFile(file).error([index, *steps], f'{what} of case "{name}" {problem}', hint)

    def _written_case(self, document: JsonFile, index: int) -> Case:
        typed = document.value[index]
        name = typed["name"]
        if GENERATED_NAME.fullmatch(name):
            raise document.error([index, "name"], f'"{name}" is kept for generated cases', "Rename the case.")
        if len(typed["commands"]) > MAX_COMMANDS:
            message = f'case "{name}" has {len(typed["commands"]):,} commands; the limit is {MAX_COMMANDS:,}'
            raise document.error([index], message, "Split it into several cases.")
        commands = stored_in(document, [index, "commands"], typed["commands"])
        for place, command in enumerate(commands):
            if is_wait(command) and (fault := wait_problem(command)):
                message = f'command {place + 1} of case "{name}" {fault}'
                raise document.error([index, "commands", place], message, 'Write it as {"#wait": 90}.')
        try:
            patch = patch_of(typed | {"spec": stored_in(document, [index, "spec"], typed.get("spec", {}))})
        except ValueProblem:
            message = f'the "now" of case "{name}" is no instant'
            raise document.error([index, "now"], message, 'Write it as "2025-03-07T12:00:00Z".') from None
        case = Case(name, commands, patch)
        if problem := self.spec_problem(case.spec):
            message = f'the spec of case "{name}" doesn\'t fit {short_path(self.schema_file)}: {problem.message}'
            raise document.error([index, "spec", *problem.steps], message, problem.hint)
        return case
