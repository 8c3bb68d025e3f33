"""The strategy for a function's list of arguments, from its type hints."""

import typing
from collections.abc import Callable
from datetime import UTC, datetime
from inspect import Parameter
from typing import Any, get_args, get_origin

from hypothesis import reject
from hypothesis import strategies as st

from crosshost.errors import InputError
from crosshost.worker.hints import MAPPINGS, SEQUENCES, SETS, UNIONS, bare, field_hints, parameters_of

USE_ARGS = 'Give it a plainer type hint, or name a strategy for the list of arguments: args = "module:name"'
_MAX_NESTING = 4

_INSTANTS = st.one_of(
    st.datetimes(datetime(1960, 1, 1), datetime(2040, 1, 1)),
    st.datetimes(datetime(2023, 12, 30), datetime(2024, 3, 2)),
    st.datetimes(),
).map(lambda it: it.replace(microsecond=it.microsecond // 1000 * 1000, fold=0, tzinfo=UTC))
_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=8,
)


def arguments_of(function: Callable[..., Any]) -> st.SearchStrategy[Any]:
    """Parameters with defaults are sometimes left out, since the two sides' defaults must agree too."""
    name = getattr(function, "__name__", "the function")
    each: list[st.SearchStrategy[Any]] = []
    rest: st.SearchStrategy[list[Any]] = st.just([])
    required, closed = 0, False
    for parameter in parameters_of(function):
        optional = parameter.default is not Parameter.empty or parameter.kind is Parameter.VAR_KEYWORD
        try:
            if optional and (closed or parameter.kind >= Parameter.KEYWORD_ONLY):
                continue
            strategy = _for_parameter(parameter)
        except Exception as error:
            if optional:
                closed = True
                continue
            message = f'arguments can\'t be generated for {name}(): its parameter "{parameter.name}" {error}'
            raise InputError(message, hint=USE_ARGS) from None
        if parameter.kind is not Parameter.VAR_POSITIONAL:
            each.append(strategy)
            required += not optional
        elif not closed:
            rest = st.lists(strategy)
    whole = st.tuples(st.tuples(*each), rest).map(lambda both: [*both[0], *both[1]])
    return st.one_of(whole, *(st.tuples(*each[:given]) for given in range(required, len(each))))


def _for_parameter(parameter: Parameter) -> st.SearchStrategy[Any]:
    hint = parameter.annotation
    if parameter.kind is Parameter.KEYWORD_ONLY:
        raise ValueError("is keyword-only, and a command is a list")
    if hint is Parameter.empty:
        raise ValueError("has no type hint")
    if isinstance(hint, str):
        raise ValueError(f"has the hint {hint}, which can't be evaluated")
    try:
        strategy = _for_hint(hint, ())
        strategy.validate()
    except Exception as error:
        raise ValueError(f"has a hint that gives no values: {error}") from None
    return strategy


def _for_hint(hint: Any, within: tuple[Any, ...]) -> st.SearchStrategy[Any]:
    if get_origin(hint) is typing.Annotated and any(map(_constrains, hint.__metadata__)):
        return st.from_type(hint)
    if within.count(hint) >= _MAX_NESTING:
        return st.nothing()
    within, hint = (*within, hint), bare(hint)
    kind, inner = get_origin(hint) or hint, get_args(hint)

    def part(index: int) -> st.SearchStrategy[Any]:
        return _for_hint(inner[index], within) if inner else _ANYTHING

    if kind in (Any, object) or isinstance(kind, typing.TypeVar):
        return _ANYTHING
    if kind is datetime:
        return _INSTANTS
    if kind in UNIONS:
        return st.one_of([part(n) for n in range(len(inner))])
    if kind is tuple and inner and inner[-1] is not ...:
        return st.tuples(*map(part, range(len(inner))))
    if kind is tuple or kind in SEQUENCES:
        items = st.lists(part(0), max_size=0 if part(0).is_empty else 2 if hint in within[:-1] else None)
        return items.map(tuple) if kind is tuple else items
    if kind in SETS:
        return st.frozensets(part(0) if inner else st.integers())
    if kind in MAPPINGS:
        return st.dictionaries(part(0) if inner else st.text(), part(1))
    if isinstance(kind, type) and (fields := field_hints(kind)) is not None:
        return _for_record(kind, {name: _for_hint(it, within) for name, it in fields.items()})
    return st.from_type(hint)


def _constrains(note: object) -> bool:
    return isinstance(note, st.SearchStrategy) or type(note).__module__.startswith("annotated_types")


def _for_record(kind: Any, fields: dict[str, st.SearchStrategy[Any]]) -> st.SearchStrategy[Any]:
    if typing.is_typeddict(kind):
        optional = {name: fields.pop(name) for name in sorted(kind.__optional_keys__)}
        return st.fixed_dictionaries(fields, optional=optional)

    def build(members: dict[str, Any]) -> Any:
        try:
            return kind(**members)
        except Exception:
            reject()

    return st.fixed_dictionaries(fields).map(build)
