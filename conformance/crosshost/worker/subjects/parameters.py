"""The facts about the reference's signatures by which `crosshost add` reads a log."""

from crosshost.worker.calls.callee import Callee
from crosshost.worker.hints.generators import Generator
from crosshost.worker.messages import Parameters
from crosshost.worker.subjects.calls import CallSubject
from crosshost.worker.subjects.instance import ClassSubject
from crosshost.worker.subjects.subject import Subject


def parameters_of(subject: Subject) -> Parameters:
    if not isinstance(subject, CallSubject):
        return Parameters()
    slots = subject.constructor.by_name if isinstance(subject, ClassSubject) else {}
    return Parameters(
        of_constructor=tuple(slots),
        required=tuple(name for name, slot in slots.items() if slot.required),
        generators=tuple(
            name for name, slot in slots.items() if any(isinstance(part, Generator) for part in slot.hint.walk())
        ),
        take_one_argument=tuple(name for name, callee in subject.callees.items() if _takes_one_argument(callee)),
    )


def _takes_one_argument(callee: Callee) -> bool:
    try:
        callee.signature.bind(None)
    except TypeError:
        return False
    # An operator or a setter has `twins`. No log of plain commands is meant for one.
    return not callee.twins
