"""Reading a property that may raise, as `top` does on an empty stack. The port's getter must then throw too."""

from collections.abc import Callable
from typing import Any

# The errors since the runner last looked, each with the port's name of the property.
# A frame only says that a property raised, since which classes agree is up to the suite's `errors`.
raised_by_getters: list[tuple[str, Exception]] = []


def attribute_of(read: Callable[[], Any], port_name: str) -> Any:
    try:
        return read()
    except Exception as error:
        return in_place_of(error, port_name)


def in_place_of(error: Exception, port_name: str) -> Any:
    if isinstance(error, RecursionError):
        raise error
    if isinstance(error, AttributeError):
        return None
    # Drawing and exploring take states with no runner to empty the list.
    del raised_by_getters[:-100]
    raised_by_getters.append((port_name, error))
    return {"#raised": True}
