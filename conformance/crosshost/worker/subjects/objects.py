"""The objects that a case names: what can be called on each, and the live ones of one case.

What a name stands for is told from the commands alone, by the hint of the call that gave it. So a case can be put into
the port's terms without being run.
"""

from collections.abc import Callable, Iterator, MutableMapping
from functools import cached_property, partial
from operator import setitem
from typing import Any, Protocol

from crosshost.values.calls import REF, action_of, is_plain_call, marked, member_name
from crosshost.values.stored import Json, ValueProblem
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.members import is_operator, setter_names, with_signature
from crosshost.worker.calls.running import Caller
from crosshost.worker.hints.annotations import public_fields
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.records import Named, Record
from crosshost.worker.hints.stubs import CALL, Stub
from crosshost.worker.subjects.members import method_names
from crosshost.worker.surroundings.signs import Signs

# A class, the hint of a function, or None where no hint tells.
Kind = type | Stub | None
Kinds = dict[str, Kind]


class CrosshostUnnamed(Exception):
    """The step that was to give a named object raised, or gave None. The port's step then throws too."""


class Owner(Protocol):
    """What this file needs of a CallSubject."""

    target: Any

    @property
    def signs(self) -> Signs: ...

    @property
    def callees(self) -> dict[str, Callee]: ...

    def callee(self, name: str, function: Any, *, takes_self: bool = False) -> Callee: ...

    def member_callee(self, kind: type, name: str) -> Callee: ...

    def parse(self, command: Any) -> tuple[Callee, Arguments]: ...

    def arguments_for(self, callee: Callee, given: Arguments) -> Arguments: ...

    def view_named(self, value: Any, kind: Kind) -> Any: ...


def arguments_in(command: Json) -> Arguments:
    return Arguments([command["value"]] if "set" in command else command.get("args", []), command.get("kwargs", {}))


def as_command(callee: Callee, given: Arguments) -> Json:
    if callee.action == "set":
        return {"set": callee.attribute, "value": given.args[0]}
    return {callee.action: callee.name, "args": given.args} | ({"kwargs": given.kwargs} if given.kwargs else {})


def with_objects(value: Any, find: Callable[[Any], Any]) -> Any:
    """The value with something else in the place of each {"#ref": name}."""
    if marked(value, REF):
        return find(value[REF])
    if type(value) is dict:
        return {key: with_objects(member, find) for key, member in value.items()}
    return [with_objects(item, find) for item in value] if type(value) is list else value


class Classes:
    """The classes that one suite's cases can build and call."""

    def __init__(self, owner: Owner):
        self._owner = owner
        self._callees: dict[tuple[Kind, str], Callee] = {}

    @cached_property
    def by_name(self) -> dict[str, type]:
        """The classes that the reference's modules define. The class under test comes first."""
        target, modules = self._owner.target, self._owner.signs.modules
        names = {module.__name__ for module in modules}
        members = [member for module in modules for member in vars(module).items()]
        # A base class that is imported under another name may have the name of its subclass.
        members.sort(key=lambda pair: not (issubclass(type(pair[1]), type) and pair[1].__name__ == pair[0]))
        found = [target, *(one for _, one in members)]
        classes = [one for one in found if issubclass(type(one), type) and one.__module__ in names]
        return {kind.__name__: kind for kind in reversed(classes)}

    def names_of(self, kind: Kind) -> list[str]:
        """What can be called on such an object."""
        if not isinstance(kind, type):
            return [CALL] if kind else []
        methods = [name for name in method_names(kind) if name[0] != "_" or name == CALL or is_operator(kind, name)]
        return [*methods, *(f"{name}=" for name in (*setter_names(kind), *public_fields(kind)))]

    def member(self, kind: Kind, name: str) -> Callee | None:
        """An object may be of a subclass, or have no hint. Any class that has the name then tells how to call it."""
        for owner in (kind, *reversed(self.by_name.values())):
            if owner is self._owner.target and name in self._owner.callees:
                return self._owner.callees[name]
            # "options.html=" assigns within the attribute `options`.
            of_owner = f"{name.partition('.')[0]}=" if name.count(".") == 1 and name.endswith("=") else name
            if (owner, name) not in self._callees and of_owner in self.names_of(owner):
                self._callees[owner, name] = self._new_member(owner, name)
            if (owner, name) in self._callees:
                return self._callees[owner, name]
        return None

    def _new_member(self, kind: Kind, name: str) -> Callee:
        if isinstance(kind, type):
            return self._owner.member_callee(kind, name)
        signature = kind.stubbed[CALL].signature if kind else None
        assert signature
        return self._owner.callee(CALL, with_signature(signature, None))

    def constructor(self, kind: type) -> Callee:
        if (kind, "") not in self._callees:
            self._callees[kind, ""] = self._owner.callee(kind.__name__, kind)
        return self._callees[kind, ""]

    def parse(self, command: Json, kinds: Kinds) -> tuple[Callee, Arguments]:
        """The function and the stored arguments of any call. Notes in `kinds` what its "as" names."""
        action, name = action_of(command) or ("", "")
        callee: Callee | None
        if action == "new":
            if name not in self.by_name:
                raise ValueProblem(f'builds a "{name}", which is no class of the reference')
            callee, given = self.constructor(self.by_name[name]), arguments_in(command)
        elif action and ("on" in command or (action == "set" and isinstance(self._owner.target, type))):
            kind = kinds.get(command["on"]) if "on" in command else self._owner.target
            if not (callee := self.member(kind, member_name(command) or "")):
                raise ValueProblem(f'uses "{name}", which {command.get("on", "the object")} doesn\'t have')
            given = arguments_in(command)
        else:
            callee, given = self._owner.parse(command)
        if action and "as" in command:
            # Where the port gives only a state, Python's method can give nothing but its own object.
            itself = kinds.get(command["on"]) if "on" in command else self._owner.target
            kinds[command["as"]] = itself if callee.reduces == "state" else self.kind_given_by(callee)
        return callee, given

    def parse_unrun(self, command: Json, kinds: Kinds) -> tuple[Callee, Arguments]:
        """The same, with a stand-in for each named object among the arguments."""
        callee, given = self.parse(command, kinds)
        return callee, Arguments(*with_objects(list(given), lambda name: Named(str(name))))

    def kind_given_by(self, callee: Callee) -> Kind:
        if isinstance(callee.function, type):
            return callee.function
        return next(filter(None, _kinds_in(callee.returns)), None)


def _kinds_in(hint: Hint) -> Iterator[Kind]:
    for option in hint.options:
        if isinstance(option, Stub):
            yield option if option.is_function else option.kind
        else:
            yield option.kind if isinstance(option, Record) else option.result_class


class NamedObjects:
    """Those of one case."""

    def __init__(self, owner: Owner, classes: Classes, caller: Caller):
        self._owner, self._classes, self._caller = owner, classes, caller
        self.values: dict[str, Any] = {}
        self.kinds: Kinds = {}

    def step(self, command: Json, instance: Any = None) -> Any:
        """A call with no "on" goes to the `instance`, or with none to the module."""
        if not self.values and (type(command) is list or is_plain_call(command)):
            callee, given = self._owner.parse(command)
            function = callee.function if instance is None else _member_of(instance, callee)
            return self._caller.call(callee, function, self._owner.arguments_for(callee, given))
        callee, given = self._classes.parse(command, self.kinds)
        fields, result = command if type(command) is dict else {}, None
        try:
            target = self._find(fields["on"]) if "on" in fields else instance
            if self.values:
                given = Arguments(*with_objects(list(given), self._find))
            given = self._owner.arguments_for(callee, given)
            if callee.action == "new":
                result = self._caller.call_unseen(callee, callee.function, given)
                return None
            function = callee.function if target is None else _member_of(target, callee)
            viewed = self._caller.call(callee, function, given)
            result = self._caller.result
            return viewed
        finally:
            if "as" in fields:
                self.values[fields["as"]] = result

    def _find(self, name: Any) -> Any:
        if type(name) is not str or (value := self.values.get(name)) is None:
            raise CrosshostUnnamed(name)
        return value

    def added_to(self, state: dict[str, Any] | None) -> dict[str, Any] | None:
        """A function has no state to show."""
        if not self.values:
            return state
        kinds, view = self.kinds, self._owner.view_named
        shown = {name: view(one, kinds[name]) for name, one in self.values.items() if not isinstance(kinds[name], Stub)}
        return (state or {}) | {"#objects": shown} if shown else state


def _member_of(target: Any, callee: Callee) -> Callable[..., Any]:
    if callee.action == "set" and "." in callee.attribute:
        attribute, key = callee.attribute.split(".")
        holder = getattr(target, attribute)
        return partial(setitem, holder, key) if isinstance(holder, MutableMapping) else partial(setattr, holder, key)
    if callee.action == "set" or callee.is_property:
        return partial(getattr if callee.is_property else setattr, target, callee.attribute)
    method: Callable[..., Any] = getattr(target, callee.attribute)
    return method
