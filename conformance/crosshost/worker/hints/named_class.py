"""An argument that names its own class, where no hint does: {"#class": "Weekday", "day": 0} is `Weekday(day=0)`."""

from collections.abc import Callable
from typing import Any

from crosshost.values.calls import CLASS
from crosshost.worker.hints.hint import Hint, Rejected
from crosshost.worker.hints.records import Record


def with_objects_built(value: Any, hint_of_class: Callable[[str], Hint | None]) -> Any:
    """Raises Misfit if the name or the fields don't fit a class of the reference."""
    if type(value) is list:
        return [with_objects_built(item, hint_of_class) for item in value]
    if type(value) is not dict:
        return value
    fields = {key: with_objects_built(member, hint_of_class) for key, member in value.items()}
    if CLASS not in fields:
        return fields
    name = str(fields.pop(CLASS))
    if not isinstance(hint := hint_of_class(name), Record):
        raise Rejected(f'"{CLASS}" names "{name}", which is no class of the reference that a case can build')
    return hint.read(fields)
