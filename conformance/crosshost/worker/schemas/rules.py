"""Reads a model's rules from the JSON Schema that pydantic writes, and adds what JSON Schema can't say.

Beyond JSON Schema's own keys, a rule may have:

- `values`: the rule of a dict's values, and `keys`, that of its keys;
- `places` and `digits`: a Decimal's `decimal_places` and `max_digits`;
- `edges`: the bounds of a date or a time;
- `near`: the constants that the field's validators mention, and its examples;
- `varies`, on an object: the keys whose default comes from chance or the clock;
- `checked`, on a model: the keys that its own validators name.
"""

import ast
import inspect
import warnings
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from crosshost.suite.field_rules import Rule, json_type
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.stored import Json

_KEPT = ("type", "format", "pattern", "multipleOf", "uniqueItems", "places", "digits", "edges", "near", "checked")
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_LENGTHS = {"minLength": "minLength", "maxLength": "maxLength", "minItems": "minLength", "maxItems": "maxLength"}
_LENGTHS |= {"minProperties": "minLength", "maxProperties": "maxLength"}
# A validator's longer texts are its messages.
_LONGEST_CONSTANT = 40
_MOST_CONSTANTS = 12
# Defaults that these give are the same every time.
_STEADY_FACTORIES = (list, dict, set, frozenset, tuple, str, int, float, bool)


def input_key(name: str, field: Any, config: Any) -> str:
    """The key under which a field is given. Of several aliases, it is the first that is no path."""
    alias = getattr(field, "validation_alias", None) if config.get("validate_by_alias", True) else None
    paths = (getattr(choice, "path", [choice]) for choice in getattr(alias, "choices", [alias]))
    return next((path[0] for path in paths if len(path) == 1 and isinstance(path[0], str)), name)


class _Writer(GenerateJsonSchema):
    def __init__(self) -> None:
        super().__init__(ref_template="{model}")
        self.classes: list[Any] = []

    def generate_inner(self, schema: Any) -> Any:
        written = dict(super().generate_inner(schema))
        kind = schema["type"]
        bounds = {name: schema[key] for key, name in _BOUNDS.items() if key in schema}
        if kind == "decimal":
            more = {
                "multipleOf": schema.get("multiple_of"),
                "places": schema.get("decimal_places"),
                "digits": schema.get("max_digits"),
            }
            limits = {name: _number(limit) for name, limit in (bounds | more).items() if limit is not None}
            return {"anyOf": [{"type": form, "format": "decimal"} | limits for form in ("string", "number")]}
        if kind in ("date", "datetime", "time") and bounds:
            written["edges"] = [bound.isoformat() for bound in bounds.values() if hasattr(bound, "isoformat")]
        if kind in ("function-before", "function-after", "function-wrap", "function-plain"):
            self._note_constants(written, schema["function"]["function"])
        if kind == "dict" and "keys_schema" in schema:
            written["propertyNames"] = self.generate_inner(schema["keys_schema"])
        if kind == "default" and _varies(schema):
            written["hasVaryingDefault"] = True
        return written

    def model_schema(self, schema: Any) -> Any:
        written = super().model_schema(schema)
        self.classes.append(schema["cls"])
        return written | {"class": len(self.classes) - 1}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Any:
        return {}

    def _note_constants(self, written: dict[str, Any], validator: Any) -> None:
        """A model's validator passes its constants to the fields that it names."""
        if not (found := _read(validator)):
            return
        constants, names = found
        with suppress(Exception):
            if "class" in (model := self.resolve_ref_schema(written)):
                kind = self.classes[model["class"]]
                keys = {
                    input_key(name, one, kind.model_config) for name, one in kind.model_fields.items() if name in names
                }
                keys = {*keys, *model.get("checked", ())}
                model["checked"] = [key for key in model["properties"] if key in keys]
                for key in model["checked"]:
                    model["properties"][key]["near"] = [*model["properties"][key].get("near", ()), *constants]
                return
        written["near"] = [*written.get("near", ()), *constants]


def _number(value: Any) -> float:
    return int(value) if value == int(value) else float(value)


def _varies(schema: Any) -> bool:
    """A factory that takes the other fields is logic, which the port must repeat."""
    factory = schema.get("default_factory")
    if factory is None or factory in _STEADY_FACTORIES or schema.get("default_factory_takes_data"):
        return False
    with suppress(Exception):
        first = factory()
        return bool(first != factory() or hasattr(first, "isoformat") or "time" in getattr(factory, "__name__", ""))
    return False


def _read(validator: Any) -> tuple[list[Json], set[str]] | None:
    """The constants in the source of one of the user's functions, and the attributes and keys that it names."""
    try:
        if validator.__module__.partition(".")[0] == "pydantic":
            return None
        tree = ast.parse(dedent(inspect.getsource(validator)))
    except (AttributeError, OSError, TypeError, SyntaxError):
        return None
    nodes = list(_logic_in(tree))
    found = [node.value for node in nodes if isinstance(node, ast.Constant)]
    for name in (node.id for node in nodes if isinstance(node, ast.Name) and node.id.isupper()):
        value = getattr(validator, "__globals__", {}).get(name)
        found += sorted(value, key=repr) if isinstance(value, set | frozenset | list | tuple | dict) else [value]
    constants = [one for one in found if _is_plain(one) and (type(one) is not str or " " not in one.strip())]
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return constants, names | {one for one in found if type(one) is str}


def _logic_in(node: ast.AST) -> Iterator[ast.AST]:
    """Without decorators, hints and what is raised."""
    yield node
    for child in node.body if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node):
        if not isinstance(child, ast.Raise):
            yield from _logic_in(child)


def _is_plain(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_CONSTANT
    return type(value) in (int, float) and abs(value) < MAX_SAFE_INTEGER


def rules_of(model: Any) -> tuple[Json, dict[str, Any]]:
    """The rules, and the class behind each of their models."""
    writer = _Writer()
    with warnings.catch_warnings(action="ignore"):
        written = writer.generate(model.__pydantic_core_schema__, mode="validation")
    models = written.get("$defs", {})
    classes = {name: writer.classes[one["class"]] for name, one in models.items() if "class" in one}
    if "$ref" not in written:
        name = model.__name__ + "_" * (model.__name__ in models)
        models, written, classes = models | {name: written}, {"$ref": name}, classes | {name: model}
    return {"root": _reduced(written), "models": {name: _reduced(one) for name, one in models.items()}}, classes


def _reduced(written: Any) -> Rule:
    """Without titles and the like. What stands beside a union goes into each of its members."""
    if not isinstance(written, dict):
        return {}
    if "$ref" in written:
        return {"$ref": written["$ref"]}
    if members := written.get("anyOf") or written.get("oneOf") or written.get("allOf"):
        shared = {key: value for key, value in written.items() if key not in ("anyOf", "oneOf", "allOf", "near")}
        near = written.get("near", [])
        return {"anyOf": [_reduced(shared | one | {"near": near + one.get("near", [])}) for one in members]}
    if listed := [written["const"]] if "const" in written else written.get("enum"):
        kinds = dict.fromkeys(map(json_type, listed))
        options = [{"type": kind, "enum": [one for one in listed if json_type(one) == kind]} for kind in kinds]
        return options[0] if len(options) == 1 else {"anyOf": options}
    rule = {key: written[key] for key in _KEPT if key in written}
    for key, name in (_BOUNDS | {name: name for name in _BOUNDS.values()} | _LENGTHS).items():
        if type(written.get(key)) in (int, float) and abs(written[key]) <= MAX_SAFE_INTEGER:
            rule[name] = written[key]
    examples = written["examples"] if type(written.get("examples")) is list else []
    constants = [one for one in (*examples, *rule.pop("near", ())) if _is_plain(one)]
    if near := list(dict.fromkeys(constants))[:_MOST_CONSTANTS]:
        rule["near"] = near
    return rule | _members(written)


def _members(written: dict[str, Any]) -> Rule:
    if written.get("type") == "array":
        fixed = {"prefixItems": list(map(_reduced, written["prefixItems"]))} if "prefixItems" in written else {}
        return fixed | ({"items": _reduced(written.get("items"))} if "items" in written or not fixed else {})
    if "properties" in written:
        fields = written["properties"]
        varying = [key for key, one in fields.items() if one.get("hasVaryingDefault")]
        rule = {"properties": {key: _reduced(one) for key, one in fields.items()}}
        return rule | {"required": written.get("required", [])} | ({"varies": varying} if varying else {})
    if written.get("type") != "object":
        return {}
    values = next(iter(written.get("patternProperties", {}).values()), written.get("additionalProperties"))
    return {"values": _reduced(values), "keys": _reduced(written.get("propertyNames"))}


def places_of(classes: dict[str, Any]) -> dict[tuple[str, str], tuple[str, int]]:
    """By a model's name and a key: the file and line of the field. The key "" stands for the class itself."""
    places = {}
    for model, kind in classes.items():
        keys = {name: input_key(name, field, kind.model_config) for name, field in kind.model_fields.items()}
        for base in (one for one in reversed(kind.__mro__) if one.__module__.partition(".")[0] != "pydantic"):
            with suppress(OSError, TypeError, SyntaxError):
                (lines, start), file = inspect.getsourcelines(base), inspect.getfile(base)
                places[model, ""] = file, start
                for node in getattr(ast.parse(dedent("".join(lines))).body[0], "body", ()):
                    if isinstance(node, ast.AnnAssign) and (name := ast.unparse(node.target)) in keys:
                        places[model, keys[name]] = file, start + node.lineno - 1
    return places
