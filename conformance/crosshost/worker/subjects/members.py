"""Which names of a module or a class are public, and what each of them is."""

import inspect
import symtable
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import GenericAlias, ModuleType, UnionType
from typing import Any

from crosshost.worker.calls.members import is_operator
from crosshost.worker.hints.annotations import is_model, own_bases, properties_of
from crosshost.worker.origins import is_library

_PYDANTIC_HOOKS = (
    *("validators", "field_validators", "root_validators", "model_validators"),
    *("field_serializers", "model_serializers"),
)


def public_members(module: ModuleType) -> dict[str, Any]:
    """What `__all__` lists, or else the functions and classes that the module defines with no leading underscore."""
    if (names := getattr(module, "__all__", None)) is None:
        assigned = _assigned_names(module)
        names = [
            name
            for name, member in vars(module).items()
            if name[0] != "_"
            and callable(member)
            and (_is_defined_in(member, module) or (name in assigned and _is_code(member)))
        ]
    members = {name: getattr(module, name) for name in names if hasattr(module, name)}
    return {name: member for name, member in members.items() if not _is_only_a_type(member)}


def _assigned_names(module: ModuleType) -> set[str]:
    """A `partial`, or the result of another module's decorator, doesn't say which module made it."""
    with suppress(OSError, TypeError, SyntaxError):
        symbols = symtable.symtable(inspect.getsource(module), module.__name__, "exec").get_symbols()
        return {one.get_name() for one in symbols if one.is_assigned() and not one.is_imported()}
    return set()


def _is_code(member: Any) -> bool:
    """A library's object that happens to be callable, such as a database connection, is a variable like any other."""
    is_wrapper = isinstance(member, partial) or hasattr(member, "__wrapped__")
    file = getattr(inspect.getmodule(type(member)), "__file__", None)
    return inspect.isroutine(member) or is_wrapper or (file is not None and not is_library(file))


def _is_defined_in(member: Any, module: ModuleType) -> bool:
    """A package's own submodules count, since its __init__.py mostly just gathers them."""
    return f"{getattr(member, '__module__', '')}.".startswith(f"{module.__name__}.")


def _is_only_a_type(member: Any) -> bool:
    """Whether it is an alias, a TypeVar or the like, which has nothing to run on either side."""
    return isinstance(member, GenericAlias | UnionType) or type(member).__module__ in ("typing", "typing_extensions")


def is_function(member: Any) -> bool:
    return callable(member) and not inspect.isclass(member)


def method_names(kind: type) -> list[str]:
    """The names of all methods, private ones too, but for pydantic's hooks, which building an object runs."""
    decorators = getattr(kind, "__pydantic_decorators__", None)
    hooks = {name for group in _PYDANTIC_HOOKS for name in getattr(decorators, group, ())}
    hooks |= {"model_post_init"} if is_model(kind) else set()
    names = dict.fromkeys(name for base in own_bases(kind) for name in vars(base))
    return [name for name in names if name not in hooks and is_method(kind, name)]


def is_method(kind: type, name: str) -> bool:
    # A dataclass keeps a field's default on the class, and that may be a function.
    return name not in getattr(kind, "__dataclass_fields__", ()) and is_function(getattr(kind, name, None))


def takes_self(kind: type, name: str) -> bool:
    member = inspect.getattr_static(kind, name)
    return hasattr(member, "__get__") and not isinstance(member, staticmethod | classmethod)


def behaviour_of(kind: type, *, is_compared: bool) -> Iterator[str]:
    """The class's public logic. If its objects are compared as results, that covers its properties."""
    if getattr(kind, "_is_protocol", False):
        return
    names = [*method_names(kind), *(() if is_compared else properties_of(kind))]
    yield from (
        name
        for name in names
        if (name[0] != "_" or is_operator(kind, name)) and name not in getattr(kind, "__abstractmethods__", ())
    )
