"""Hints of classes that are built from named fields."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crosshost.values.stored import Json
from crosshost.worker.hints.annotations import MISSING, Field, fields_of_class, is_model, is_named_tuple, is_typed_dict
from crosshost.worker.hints.drawing import Drawing
from crosshost.worker.hints.hint import Hint, Misfit, Rejected, expect

# How often a field or parameter that has a default is given all the same.
GIVEN_SHARE = 0.6
_REMEMBERED_RECIPES = 2000
# By id, the latest objects of ordinary classes that were built, with their arguments.
_recipes: dict[int, tuple[Any, dict[str, Any]]] = {}


@dataclass(frozen=True)
class Named:
    """Stands for a case's named object where the case is only read, and not run."""

    name: str


def recipe_of(value: Any) -> dict[str, Any] | None:
    """The arguments that built it. The object itself may keep them privately, or not at all."""
    return _recipes[id(value)][1] if id(value) in _recipes else None


class Record(Hint):
    """A dataclass or its like. In JSON it is an object under Python's names, but a NamedTuple is a list."""

    runs_user_code = True

    def __init__(self, kind: Any, fields: Sequence[Field], hint_of: Callable[[Any], Hint], *, is_plain: bool):
        super().__init__()
        self.kind, self.fields, self._hint_of = kind, {field.name: field for field in fields}, hint_of
        self.is_plain = is_plain
        self._by_alias = {alias: field.name for field in fields for alias in (field.alias, field.argument) if alias}
        self._required = {field.name for field in fields if field.required}
        self._is_root = getattr(kind, "__pydantic_root_model__", False)
        # Whether it is no dataclass or the like, so that its fields are just its constructor's parameters.
        self.is_ordinary = fields_of_class(kind) is None
        self._is_model, self._is_typed_dict = is_model(kind), is_typed_dict(kind)

    @cached_property
    def _hints(self) -> dict[str, Hint]:
        """The fields' hints. They are made late, since a field may be of this very class."""
        return {name: self._hint_of(field.annotation) for name, field in self.fields.items()}

    def read(self, value: Any) -> Any:
        if type(value) is not dict and (
            type(value) is Named or (not self._is_typed_dict and isinstance(value, self.kind))
        ):
            return value
        is_usual = type(value) is dict and not self._is_root and self._required <= value.keys() <= self.fields.keys()
        given, members = value if is_usual else self._by_name(value), {}
        for name, key, read in self._readers:
            if name in given:
                try:
                    members[key] = read(given[name])
                except Misfit as misfit:
                    # A model's own validators may well take more than its hints say.
                    if not self._is_model or isinstance(misfit, Rejected):
                        raise
                    members[key] = given[name]
        if self._is_typed_dict:
            return given | members
        if not is_usual:
            members |= self._extra(given)
        try:
            built = self.kind(**members)
        except Exception as error:
            raise Rejected(f"{self.kind.__name__} refuses it: {' '.join(str(error).split())[:300]}") from error
        if self.is_ordinary:
            _recipes[id(built)] = built, members
            if len(_recipes) > _REMEMBERED_RECIPES:
                del _recipes[next(iter(_recipes))]
        return built

    @cached_property
    def _readers(self) -> list[tuple[str, str, Callable[[Any], Any]]]:
        """For each field: its name, what the constructor calls it, and what reads it."""
        return [
            (name, name if self._is_typed_dict else field.argument, self._hints[name].read)
            for name, field in self.fields.items()
        ]

    def _by_name(self, value: Any) -> dict[str, Any]:
        if is_named_tuple(self.kind) and isinstance(value, list | tuple) and len(value) <= len(self.fields):
            value = dict(zip(self.fields, value, strict=False))
        if self._is_root:
            value = {"root": value}
        expect(isinstance(value, Mapping), value, self.kind.__name__)
        given = {key if key in self.fields else self._by_alias.get(key, key): member for key, member in value.items()}
        if missing := [name for name, field in self.fields.items() if field.required and name not in given]:
            raise Misfit(f'the {self.kind.__name__} lacks its field "{missing[0]}"')
        return given

    def _extra(self, given: Mapping[str, Any]) -> dict[str, Any]:
        # A dataclass's fields that its constructor sets are stored too.
        unknown = given.keys() - self.fields.keys() - getattr(self.kind, "__dataclass_fields__", {}).keys()
        if unknown and not (self._is_model and self.kind.model_config.get("extra") == "allow"):
            raise Misfit(f'{self.kind.__name__} has no field "{min(unknown)}"')
        return {key: given[key] for key in unknown}

    def holds(self, value: Any) -> bool:
        if not self._is_typed_dict:
            return type(value) is self.kind
        if not isinstance(value, dict) or not value.keys() <= self.fields.keys():
            return False
        return all(name in value for name, field in self.fields.items() if field.required)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        members = {
            field.name: self._hints[field.name].draw(drawing, field.name)
            for field in self.fields.values()
            if field.required or self._is_given(field, drawing)
        }
        if self._is_root:
            return members.get("root")
        return list(members.values()) if is_named_tuple(self.kind) else members

    def obstacle(self, within: tuple[Hint, ...] = ()) -> str:
        holds_itself = any(self._hints[name] is self for name in self._required)
        return "holds itself without end" if holds_itself else super().obstacle(within)

    def _is_given(self, field: Field, drawing: Drawing) -> bool:
        # Left to a factory such as uuid4 or datetime.now, a value would differ from run to run.
        return field.has_factory or is_named_tuple(self.kind) or drawing.random.random() < GIVEN_SHARE

    def member(self, key: Any) -> Hint | None:
        return self._hints.get(list(self.fields)[key] if type(key) is int and key < len(self.fields) else key)

    def members(self, value: Any) -> Iterator[tuple[str, Hint, Any]]:
        for name, hint in self._hints.items():
            member = value.get(name, MISSING) if isinstance(value, dict) else getattr(value, name, MISSING)
            if member is not MISSING:
                yield name, hint, member

    @property
    def parts(self) -> Sequence[Hint]:
        return tuple(self._hints.values())
