"""Mappings whose order is part of their value: OrderedDicts. js/core/order.ts is the port's side.

A port's Map may stand for a plain dict too, so the port must be told beforehand where the order counts.
The type hints tell that, and so does source such as `self.entries = OrderedDict()`.
"""

import ast
import inspect
import textwrap
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from crosshost.worker.hints.annotations import class_annotations, is_named_tuple

# A path into a value. None stands for every item of a list, or every value of a mapping.
Place = list[str | None]


def ordered_places(annotation: Any, port_name: Callable[[str], str], within: tuple[Any, ...] = ()) -> Iterator[Place]:
    """Where a value of this type holds an OrderedDict. Inner places come first, before "#order" is added above."""
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    members: Iterable[tuple[Place, Any]] = ()
    if kind in (Union, UnionType, Annotated):
        members = (([], part) for part in parts[: 1 if kind is Annotated else None])
    elif hasattr(kind, "__value__") and kind not in within:  # an alias from a `type` statement
        members = [([], kind.__value__)]
    elif not isinstance(kind, type) or kind in within:
        return
    elif kind is tuple and ... not in parts:
        members = (([str(index)], part) for index, part in enumerate(parts))
    elif parts:
        members = [([None], parts[-1] if issubclass(kind, Mapping) else parts[0])]
    elif not is_named_tuple(kind):
        fields = class_annotations(kind).items()
        members = (([port_name(name)], field) for name, field in fields if not name.startswith(("_", "model_")))
    for steps, member in members:
        inner = ordered_places(member, port_name, within if parts else (*within, kind))
        yield from ([*steps, *place] for place in inner)
    if isinstance(kind, type) and issubclass(kind, OrderedDict):
        yield []


def ordered_names(code: Any) -> set[str]:
    """What a function's or a class's source gives an OrderedDict: variables, attributes, and "return"."""
    names: set[str] = set()
    with suppress(OSError, TypeError, SyntaxError):
        if "OrderedDict" not in vars(module := inspect.getmodule(code)) and "collections" not in vars(module):
            return names
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(code)))):
            match node:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if _is_ordered(value, names):
                    names.add(ast.unparse(target).removeprefix("self."))
                case ast.Return(value) if _is_ordered(value, names):
                    names.add("return")
    return names


def _is_ordered(value: ast.expr | None, names: set[str]) -> bool:
    if isinstance(value, ast.Call):
        return "OrderedDict" in ast.unparse(value.func).split("[")[0].split(".")
    return isinstance(value, ast.Name) and value.id in names


def with_order(viewed: Any, places: Iterable[Place]) -> Any:
    """Adds the list of its keys to each mapping at these places. The value must be a view, since it is changed."""
    for place in places:
        _add_order(viewed, place)
    return viewed


def _add_order(value: Any, place: Place) -> None:
    if place:
        members: Any = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
        for key, member in members:
            if place[0] in (None, str(key)):
                _add_order(member, place[1:])
    elif type(value) is dict and len(value) > 1:
        value["#order"] = list(map(str, value))
