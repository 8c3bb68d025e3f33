"""Turns a log, as a game or a bot wrote it, into a case of a suite.

What the log leaves open is filled in only where the reference and the suite's cases allow one reading, and each such
reading is told to the user. For `Game(config, rng)` with the method `apply(action)`, the log

    {"seed": 7}
    {"type": "tick"}

has the spec {"config": <that of the written cases>, "rng": 7} and one command, a call of apply({"type": "tick"}).
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from crosshost.errors import InputError, did_you_mean, short_path
from crosshost.golden import Reader
from crosshost.limits import MAX_COMMANDS
from crosshost.suite.case import Case, patch_of, split_now
from crosshost.suite.interface import Interface
from crosshost.suite.log_file import Item, is_opening
from crosshost.suite.model import Suite
from crosshost.values.calls import action_of, called_name, is_wait, wait_problem
from crosshost.values.readable import readable
from crosshost.values.stored import Json, ValueProblem, dump
from crosshost.words import listed
from crosshost.worker.messages import Parameters

# In a log's spec, this key stands for the constructor's one random generator.
_SEED = "seed"
# So many cases of the golden file are enough to show what the suite's specs and commands look like.
_SAMPLED_CASES = 100
_SHOWN_LENGTH = 100


@dataclass(frozen=True)
class LogCase:
    file: Path
    case: Case
    # The item that gave the spec, if any did, and one for each command.
    opening: Item | None
    items: Sequence[Item]
    # How the log was read, where it didn't say so itself.
    readings: Sequence[str]
    # Whether the commands are data for the reference to take apart, so that no signature vouches for them.
    has_plain_commands: bool

    def error(self, step: int, problem: str, hint: str) -> InputError:
        """Step 0 is the spec."""
        if step:
            return self.items[step - 1].error(f"command {step:,} {problem}", hint)
        line = self.opening.line if self.opening else None
        return InputError(f"the spec {problem}", file=self.file, line=line, hint=hint)


class LogReader:
    def __init__(self, suite: Suite, interface: Interface, parameters: Parameters, method: str | None = None):
        """`method` takes the plain commands. Without it, that method is looked for."""
        self._suite, self._interface, self._parameters, self._method = suite, interface, parameters, method
        self._binding = interface.binding or {}
        if method is not None and method not in parameters.take_one_argument:
            message = f'--call "{method}" is no function or method of the suite that takes one argument'
            raise InputError(message, hint=did_you_mean(method, list(parameters.take_one_argument)))

    def read(self, file: Path, name: str, items: Sequence[Item]) -> LogCase:
        opening, items = self._split(items)
        if not items:
            hint = "Give a JSON list of commands, or one command on each line."
            raise InputError("the log has no command", file=file, hint=hint)
        if len(items) > MAX_COMMANDS:
            message = f"the log has {len(items):,} commands; the limit is {MAX_COMMANDS:,}"
            raise items[MAX_COMMANDS].error(message, "Keep only the commands before this one.")
        readings: list[str] = []
        patch, commands = self._patch(opening, readings), [item.value for item in items]
        if method := self._method or self._method_for(file, commands):
            commands = [one if is_wait(one) else {"call": method, "args": [one]} for one in commands]
            readings.append(f"each command is the argument of {method}()")
        is_plain = bool(method) or not self._interface.operations
        log = LogCase(file, Case(name, commands, patch), opening, items, readings, is_plain)
        for step, command in enumerate(commands, 1):
            if is_wait(command) and (fault := wait_problem(command)):
                raise log.error(step, fault, 'Write it as {"#wait": 90}.')
        if problem := self._suite.inputs.spec_problem(patch):
            schema = short_path(self._suite.inputs.schema_file)
            raise log.error(0, f"doesn't fit {schema}: {problem.message}", problem.hint)
        return log

    def _split(self, items: Sequence[Item]) -> tuple[Item | None, Sequence[Item]]:
        """The item that gives the spec, and the commands."""
        is_bare = [self._is_bare_spec(item.value) for item in items[:2]] == [True, False]
        has_opening = is_bare or (bool(items) and is_opening(items[0].value))
        opening, commands = (items[0], items[1:]) if has_opening else (None, items)
        for item in commands:
            is_like_opening = is_bare and _shape(item.value) == _shape(items[0].value)
            if is_like_opening or (is_opening(item.value) and _shape(item.value) not in self._command_shapes):
                raise item.error("a spec stands among the commands", "Give each run a file, with its spec first.")
        return opening, commands

    def _is_bare_spec(self, value: Json) -> bool:
        """Whether it is a spec without the key "spec" around it: it has a spec's keys, and no command's."""
        if type(value) is not dict or not value or is_opening(value):
            return False
        return value.keys() <= self._spec_keys and _shape(value) not in self._command_shapes

    def _patch(self, opening: Item | None, readings: list[str]) -> Json:
        fields = {} if opening is None else opening.value if is_opening(opening.value) else {"spec": opening.value}
        if type(spec := fields.get("spec", {})) is dict:
            if self._seeded and self._seeded not in spec:
                spec = {self._seeded if key == _SEED else key: value for key, value in spec.items()}
            for name in self._parameters.generators:
                if opening and type(seed := spec.get(name)) not in (int, type(None)):
                    message = f"the seed {readable(seed, _SHOWN_LENGTH)} is no whole number that JSON holds exactly"
                    raise opening.error(message, "Write it as a plain number, such as 7.")
            if opening and spec and opening.value.get("spec") != spec:
                readings.append(f"line {opening.line} gives the spec {readable(spec, _SHOWN_LENGTH)}")
            if shared := dict(self._shared_arguments(spec)):
                names = listed(f'"{name}"' for name in shared)
                readings.append(f"the log lacks {names}, so the case has what all the written cases have")
            spec = shared | spec
        try:
            return patch_of(fields | {"spec": spec})
        except ValueProblem:
            assert opening
            raise opening.error('"now" is no instant', 'Write it as "2025-03-07T12:00:00Z".') from None

    def _shared_arguments(self, given: dict[str, Json]) -> Iterator[tuple[str, Json]]:
        """What the constructor needs beyond the log and spec.json, as far as the written cases agree on it."""
        inputs = self._suite.inputs
        for name in self._parameters.required:
            if name not in given and name not in inputs.spec:
                values = [spec[name] for spec in _specs(inputs.written) if name in spec]
                if len(set(map(dump, values))) == 1:
                    yield name, values[0]

    def _method_for(self, file: Path, commands: Sequence[Json]) -> str | None:
        """The method that takes these plain commands. None if they are commands of the suite as they stand."""
        candidates = self._parameters.take_one_argument
        if not candidates or self._binding.get("kind") == "function" or any(map(action_of, commands)):
            return None
        shapes = set(map(_shape, commands))
        alike = [name for name in candidates if any((name, shape) in self._uses for shape in shapes)]
        calls = self._suite.conventions.calls
        reducers = [name for name in alike or candidates if "returns" in calls.get(name, {})]
        for found in (candidates, alike, reducers):
            if len(found) == 1:
                return found[0]
        message = f"its commands name no function, and could be for {listed(alike or candidates)}"
        raise InputError(message, file=file, hint=f"Say which takes them, as in: --call {(alike or candidates)[0]}")

    @cached_property
    def _seeded(self) -> str | None:
        """The constructor's parameter for which a log may say "seed"."""
        generators = self._parameters.generators
        return generators[0] if len(generators) == 1 and _SEED not in self._parameters.of_constructor else None

    @cached_property
    def _spec_keys(self) -> set[str]:
        if self._interface.operations:
            return {*self._parameters.of_constructor, *([_SEED] if self._seeded else [])}
        return {key for spec in _specs([Case("", [], self._suite.inputs.spec), *self._samples]) for key in spec}

    @cached_property
    def _uses(self) -> set[tuple[str | None, Hashable]]:
        """The shapes of the suite's plain commands, each with the method that takes it. A machine's have none."""
        commands = [command for case in self._samples for command in case.commands]
        if not self._interface.operations:
            return {(None, _shape(command)) for command in commands}
        calls = (command for command in commands if called_name(command) and len(command.get("args", ())) == 1)
        return {(called_name(call), _shape(call["args"][0])) for call in calls}

    @cached_property
    def _command_shapes(self) -> set[Hashable]:
        return {shape for _, shape in self._uses}

    @cached_property
    def _samples(self) -> list[Case]:
        cases = self._suite.inputs.written
        with suppress(InputError), Reader(self._suite.golden_file) as reader:
            cases += (entry.case for entry in islice(reader, _SAMPLED_CASES))
        return cases


def _specs(cases: Sequence[Case]) -> Iterator[dict[str, Json]]:
    return (spec for case in cases if type(spec := split_now(case.spec)[1]) is dict)


def _shape(value: Json) -> Hashable:
    """An object's keys, or any other value's type."""
    return frozenset(value) if type(value) is dict else type(value).__name__
