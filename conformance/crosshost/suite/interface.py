"""What can be called on the code under test. Each kind of reference supplies one; nothing else asks for the kind."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

from crosshost.values.calls import WAIT, action_name, called_name, is_wait
from crosshost.values.stored import Json, dump


@dataclass(frozen=True)
class Operation:
    """A function of a module, or a method of a class."""

    name: str
    port_name: str
    # Why no call of it can be drawn, if none can.
    cannot_draw: str = ""
    # The parameters that have a default, in their order, each with its position unless it is keyword-only.
    options: tuple[tuple[str, int | None], ...] = ()
    # Those of them that can't be drawn, each with why.
    obstacles: tuple[tuple[str, str], ...] = ()
    # Whether its return hint says that it always raises.
    never_returns: bool = False
    # For an operator or a setter: the names that its twin may have in place of `port_name`, the likeliest first.
    twins: tuple[str, ...] = ()
    # Its `port` under `calls`, which is then its only twin.
    route: str = ""

    @property
    def port_names(self) -> tuple[str, ...]:
        return (self.route,) if self.route else self.twins or (self.port_name,)

    def twin_in(self, members: Collection[str]) -> str | None:
        return next((name for name in self.port_names if name in members), None)


@dataclass(frozen=True)
class Interface:
    # Whether a step depends on no earlier step, as a function's call doesn't. Each can then run as a case of its own.
    independent_steps: bool
    # Whether the reference itself says which commands are valid, so that others may be beyond what a port owes it.
    lists_its_inputs: bool
    # Why no command can be drawn, and what to do about it. Empty if commands can be drawn.
    cannot_draw: str = ""
    # Why its states can't be explored. Empty if they can.
    cannot_explore: str = ""
    # What commands call by name. A machine has none.
    operations: tuple[Operation, ...] = ()
    # How a host calls the port: see Binding in js/core/calls.ts. With None, the port takes commands as they are.
    binding: Json = None
    # The names under `types` of the types that the hints mention.
    types: tuple[str, ...] = ()
    # Whether nothing can be drawn from hints alone, so that every drawn case changes with the written ones.
    draws_from_cases: bool = False
    # A module's public classes and submodules that no suite checks, and that the suite doesn't leave out.
    classes: tuple[str, ...] = ()
    # Specs as the port gets them, from which it can build an object and tell what members that has.
    port_specs: tuple[Json, ...] = ()

    @property
    def has_object(self) -> bool:
        """Whether the commands go to an object. A module's calls may depend on each other too, as through chance."""
        return (self.binding or {}).get("kind") not in ("module", "function") and not self.independent_steps

    @property
    def has_no_function(self) -> bool:
        """Whether it is a module of classes alone, whose suite only tells which of them go unchecked."""
        return not self.has_object and not self.operations

    @property
    def port_names(self) -> set[str]:
        """All that the commands may call in the port."""
        return {name for one in self.operations for name in one.port_names}

    def operation(self, command: Json) -> str | None:
        """The name of the function that a command calls."""
        if not self.operations:
            return None
        return self.operations[0].name if type(command) is list else called_name(command)

    def verb(self, command: Json) -> Hashable:
        """What a command does, as against what it does it with: "play" for ["play", 3] or {"do": "play", "n": 3}."""
        if self.operations:
            return self.operation(command) or action_name(command)
        if is_wait(command):
            return WAIT
        if type(command) not in (list, dict):
            return command  # type: ignore[no-any-return]
        members = command.values() if type(command) is dict else command
        return next((member for member in members if type(member) is str), None) or dump(command)[:24]
