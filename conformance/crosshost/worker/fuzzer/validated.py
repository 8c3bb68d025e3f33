"""Arguments for a function that hands a plain dict to a pydantic model.

The hint of `def read(raw: dict[str, Any])` says nothing of keys, so no dict that is drawn from it gets past
`Reply.model_validate(raw)`. Such a parameter gets the inputs of a schema suite instead.
"""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from textwrap import dedent
from typing import Any

from crosshost.errors import InputError
from crosshost.suite.field_rules import Rule, Rules, member_rule
from crosshost.suite.model import Reference
from crosshost.values.stored import Json, store
from crosshost.worker.calls.callee import Arguments, Callee
from crosshost.worker.sources import ProjectImporter


def _validations(function: Any) -> Iterator[tuple[str, Any]]:
    """Each name that the function gives to a model, as in `Model.model_validate(name)` or `Model(**name)`."""
    with suppress(OSError, TypeError, SyntaxError, AttributeError):
        function = inspect.unwrap(function)
        for node in ast.walk(ast.parse(dedent(inspect.getsource(function)))):
            match node:
                case ast.Call(ast.Attribute(ast.Name(model), "model_validate"), [ast.Name(name)]) | ast.Call(
                    ast.Name(model), [], [ast.keyword(None, ast.Name(name))]
                ) if hasattr(found := function.__globals__.get(model), "model_validate_json"):
                    yield name, found


class ValidatedParameters:
    def __init__(self, callee: Callee):
        self._callee = callee
        self._subjects = {}
        for name, model in _validations(callee.function):
            # Only a project that has pydantic can import this one.
            from crosshost.worker.subjects.schema import SchemaSubject

            reference = Reference(model.__name__, None, {}, port_is_schema=True)
            self._subjects[name] = SchemaSubject(model, reference, ProjectImporter([]))

    def __bool__(self) -> bool:
        return bool(self._subjects)

    def drawn_into(self, given: Arguments, random: Random) -> Arguments:
        args, kwargs, names = list(given.args), dict(given.kwargs), [slot.name for slot in self._callee.positional]
        for name, subject in list(self._subjects.items()):
            try:
                value = store(_with_nulls(subject.rules, subject.rules.root, subject.plan.input(None, random)))
            except InputError:
                del self._subjects[name]
                continue
            if name in kwargs:
                kwargs[name] = value
            elif name in names[: len(args)]:
                args[names.index(name)] = value
        return Arguments(args, kwargs)


def _with_nulls(rules: Rules, rule: Rule, value: Json) -> Json:
    """A key that may be null is given. Left out, it would be None in Python's result and missing from the port's."""
    if type(value) not in (dict, list) or not (option := rules.closest(rule, value)):
        return value
    if type(value) is list:
        return [_with_nulls(rules, member_rule(option, at) or {}, item) for at, item in enumerate(value)]
    nulls = {key: None for key, one in option.get("properties", {}).items() if rules.closest(one, None)}
    return nulls | {key: _with_nulls(rules, member_rule(option, key) or {}, one) for key, one in value.items()}
