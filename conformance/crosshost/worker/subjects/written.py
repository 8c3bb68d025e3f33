"""What is wrong with a command that someone wrote, and what to do about it."""

from crosshost.errors import did_you_mean
from crosshost.values.calls import REF, STUB, action_of, marked, marks_in
from crosshost.values.stored import Json, ValueProblem, restore, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.calls.port_view import PortView
from crosshost.worker.hints.hint import Misfit
from crosshost.worker.hints.records import Record
from crosshost.worker.hints.scalars import Coded
from crosshost.worker.hints.stubs import Stub
from crosshost.worker.subjects.objects import Classes, Kinds, Owner

# What is wrong, and what to do.
Problem = tuple[str, str]


def unknown_name(command: Json, kinds: Kinds) -> str | None:
    """The first object that the command uses, and that has no name yet."""
    used = [*([command["on"]] if type(command) is dict and "on" in command else ()), *marks_in(command, REF)]
    return next((str(name) or '""' for name in used if type(name) is not str or name not in kinds), None)


def command_problem(owner: Owner, classes: Classes, inbound: PortView, command: Json, kinds: Kinds) -> Problem | None:
    if (found := action_of(command)) is None:
        return "is no call", 'Write each command as {"call": "name", "args": [...], "kwargs": {...}}.'
    if unknown := unknown_name(command, kinds):
        hint = did_you_mean(unknown, list(kinds)) if kinds else 'Give an earlier command "as", to name its result.'
        return f'uses the object "{unknown}", which no earlier command names', hint
    action, name = found
    if action == "call" and "on" not in command and name not in owner.callees:
        return f'calls "{name}", which is not in the suite', did_you_mean(name, list(owner.callees))
    kind = kinds.get(command.get("on", ""), owner.target if isinstance(owner.target, type) else None)
    try:
        return argument_problem(*classes.parse_unrun(restore(command), kinds), inbound)
    except ValueProblem as problem:
        known = classes.by_name if action == "new" else classes.names_of(kind)
        return problem.problem, did_you_mean(name, [one.removesuffix("=") for one in known])


def argument_problem(callee: Callee, given: Arguments, inbound: PortView) -> Problem | None:
    hint = f"In Python it is {callee.name}({', '.join(callee.signature.parameters)})."
    try:
        callee.signature.bind(*given.args, **given.kwargs)
    except TypeError as error:
        return f"doesn't fit the signature: {error}", hint
    try:
        # A plain value of another type may be meant to be refused. A misspelt Decimal, field or stub never is.
        for slot, value in callee.slots(given):
            is_strict = marked(value, STUB) or any(isinstance(part, Coded | Record | Stub) for part in slot.hint.walk())
            if value is not None and is_strict:
                callee.read(Arguments([], {slot.name: value}), strict=True)
        store(callee.for_port(callee.read(given), inbound))
    except Misfit as misfit:
        return str(misfit), hint
    except ValueProblem as problem:
        return f"has an argument that {problem.problem}", "Change the argument, or the suite's `types`."
    return None
