"""The `when` of a known difference."""

from collections.abc import Callable

from crosshost.values.calls import is_wait
from crosshost.values.stored import Json, restore
from crosshost.worker.hints.annotations import signature_of
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.subject import Subject


def holds(subject: Subject, name: str, command: Json) -> bool:
    """A predicate gets the arguments that it names. One that names none of them gets the whole call."""
    predicate = subject.importer.find(name)
    if not isinstance(subject, CallSubject):
        return not is_wait(command) and bool(predicate(restore(command)))
    try:
        return _holds_of_call(subject, predicate, command)
    except Exception:
        # Shrinking also tries calls that break the signature or the hints, which no predicate need expect.
        if subject.fits(command):
            raise
        return False


def _holds_of_call(subject: CallSubject, predicate: Callable[..., object], command: Json) -> bool:
    callee, given = subject.read(restore(command))
    parameters = signature_of(predicate).parameters
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters.values()):
        return bool(predicate(*given.args, **given.kwargs))
    known = {name for other in subject.callees.values() for name in other.by_name}
    if not parameters.keys() <= known:
        return bool(predicate({"call": callee.name, "args": given.args, "kwargs": given.kwargs}))
    bound = callee.signature.bind(*given.args, **given.kwargs)
    bound.apply_defaults()
    return parameters.keys() <= bound.arguments.keys() and bool(
        predicate(**{key: bound.arguments[key] for key in parameters})
    )
