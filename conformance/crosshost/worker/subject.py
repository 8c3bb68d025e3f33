"""A reference as the runner sees it: a way to build machines, whether it is a class or a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from crosshost.errors import InputError, did_you_mean
from crosshost.worker.sources import ProjectImporter


class FunctionMachine:
    """A function in a machine's place: each command is its list of arguments, and the state is null."""

    def __init__(self, function: Callable[..., Any]):
        self._function = function

    def step(self, command: Any) -> Any:
        return self._function(*command)

    def snapshot(self) -> None:
        return None


@dataclass(frozen=True)
class Subject:
    target: Any
    # What the suite's `args` names, if it has that key.
    args: Any
    importer: ProjectImporter

    @classmethod
    def load(cls, reference: str, args: str | None, importer: ProjectImporter) -> "Subject":
        target = _find(reference, importer)
        if not callable(target):
            raise InputError(f"{reference} is neither a class nor a function", hint="Name the machine's class.")
        for method in ("step", "snapshot") if isinstance(target, type) else ():
            if not hasattr(target, method):
                hint = "A machine has step(command) and snapshot()."
                raise InputError(f"{reference} has no method {method}", hint=hint)
        if args and isinstance(target, type):
            hint = "Remove `args`, and give the class a method commands()."
            raise InputError(f"`args` is for a function, and {reference} is a class", hint=hint)
        return cls(target, _find(args, importer) if args else None, importer)

    @property
    def is_function(self) -> bool:
        return not isinstance(self.target, type)

    def build(self, spec: Any) -> Any:
        return FunctionMachine(self._function) if self.is_function else self.target(spec)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        from crosshost.worker.hints import with_rebuilt_arguments

        return with_rebuilt_arguments(self.target)


def _find(name: str, importer: ProjectImporter) -> Any:
    module_name, _, attributes = name.partition(":")
    try:
        found: Any = import_module(module_name)
    except BaseException as error:
        hint = "Correct it, and try again."
        if isinstance(error, ModuleNotFoundError):
            hint = "Check the name and `pythonpath`, and that the package is installed beside crosshost."
        raise importer.blame(error, f"{module_name} can't be imported", hint) from None
    origin = getattr(found, "__file__", None) or module_name
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            names = [it for it in dir(found) if not it.startswith("_")]
            raise InputError(f'{origin} has no "{attribute}"', hint=did_you_mean(attribute, names))
        found = getattr(found, attribute)
    return found
