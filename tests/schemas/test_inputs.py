"""The inputs that are drawn for a model, and the form in which its parsed values are compared."""

import json
import re
import subprocess
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import IntEnum
from functools import cache
from random import Random
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from pydantic import (
    UUID4,
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    NaiveDatetime,
    PastDate,
    RootModel,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from crosshost.check.field_differences import refused_fields
from crosshost.suite.field_rules import ABSENT, PORT_ISSUES, ROUNDS, value_at
from crosshost.suite.model import Reference
from crosshost.values.canonical import encode
from crosshost.worker.fuzzer.options import Chooser
from crosshost.worker.subjects.function import FunctionSubject
from crosshost.worker.subjects.schema import SchemaSubject
from support.manual import ROOT


class Level(IntEnum):
    LOW = 1
    HIGH = 3


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: Annotated[list[str], Field(max_length=2)] = []


class Size(TypedDict, total=False):
    width: Annotated[float, Field(gt=0, lt=1)]


@dataclass
class Point:
    x: int
    y: int = 0


class Everything(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    pet: Cat | Dog = Field(discriminator="kind")
    level: Level
    pair: tuple[int, Annotated[str, Field(max_length=3)]]
    size: Size
    point: Point
    anything: Any
    secret: SecretStr = Field(min_length=8)
    nick_name: str = Field(validation_alias=AliasChoices("nick", "alias"), max_length=4)
    by_number: dict[int, bool]
    packs: int = Field(multiple_of=6, ge=6)
    later_bound: Annotated[int, AfterValidator(abs), Field(le=7)] | None
    id: int | UUID
    born: PastDate
    opens: date = Field(ge=date(2030, 5, 1))
    local: NaiveDatetime


class Tree(BaseModel):
    name: str = Field(max_length=5)
    children: list["Tree"]
    parent: "Tree | None" = None


class Scores(RootModel[list[Annotated[int, Field(ge=0)]]]):
    pass


class SignUp(BaseModel):
    email: str
    password: str = Field(min_length=8)
    repeated: str
    sku: str

    @field_validator("email")
    @classmethod
    def has_a_domain(cls, email):
        if "@" not in email or "." not in email.partition("@")[2]:
            raise ValueError("it is no address")
        return email

    @field_validator("password")
    @classmethod
    def is_strong(cls, password):
        if not any(map(str.isdigit, password)) or not any(map(str.isupper, password)):
            raise ValueError("it is too weak")
        return password

    @field_validator("sku")
    @classmethod
    def is_a_sku(cls, sku):
        if not re.fullmatch(r"[A-Z]{3}-\d{4}", sku):
            raise ValueError("it is no SKU")
        return sku

    @model_validator(mode="after")
    def is_repeated(self):
        if self.password != self.repeated:
            raise ValueError("the passwords differ")
        return self


@cache
def subject_of(model):
    return SchemaSubject(model, Reference(f"forms:{model.__name__}", None, {}, port_is_schema=True), None)


def break_inputs(model):
    subject = subject_of.__wrapped__(model)
    numbers = range(ROUNDS * subject.interface.binding["schema"]["breaks"])
    return [subject.draw(Chooser(subject, Random(number), number=number))[0] for number in numbers]


def is_accepted(model, given):
    try:
        encode(subject_of(model).step([given]))
    except ValidationError:
        return False
    return True


EDGES = {
    Everything: [
        (("pet", "lives"), 9, 10),
        (("pet", "tricks"), ABSENT, None),
        (("level",), 3, 4),
        (("pair", 1), "😀😀😀", None),
        (("size", "width"), 0.99, 1),
        (("point", "y"), ABSENT, "x"),
        (("anything",), None, ABSENT),
        (("nick",), "😀😀😀😀", ABSENT),
        (("packs",), 6, 0),
        (("laterBound",), 7, 8),
        (("id",), -1, ""),
        (("opens",), "2030-05-01", "2030-04-30"),
    ],
    Tree: [(("children", 0, "name"), "😀" * 5, None), (("parent", "children"), [], ABSENT)],
    Scores: [((0,), 0, -1)],
    SignUp: [(("unknownKey",), 1, NotImplemented), (("sku",), NotImplemented, "")],
}


@pytest.mark.parametrize("model", EDGES)
def test_each_edge_is_met_from_both_sides_in_an_input_that_is_otherwise_valid(model):
    inputs = break_inputs(model)
    assert inputs == break_inputs(model)
    verdicts = [(given, is_accepted(model, given)) for given in inputs]
    for steps, inside, outside in EDGES[model]:
        seen = [
            (value_at(given, steps), accepted)
            for given, accepted in verdicts
            if type(value_at(given, steps[:-1])) in (dict, list)
        ]
        assert inside is NotImplemented or (inside, True) in seen, steps
        assert outside is NotImplemented or (outside, False) in seen, steps


@pytest.mark.parametrize(
    ("steps", "value", "oddity"),
    [
        (("packs",), "12", "lax"),
        (("level",), "3", "lax"),
        (("born",), "2001-01-01T00:00:00Z", "lax"),
        (("local",), 1, "lax"),
        (("packs",), 12, "none"),
        (("laterBound",), None, "null"),
        (("nick",), "😀", "astral"),
        (("nick",), 5, "type"),
        (("other",), 1, "unknown"),
    ],
)
def test_only_what_pydantic_converts_counts_as_lax(steps, value, oddity):
    issues = {("error", PORT_ISSUES): json.dumps([[steps, "code", []]])}
    (found,) = refused_fields(subject_of(Everything).rules, [{steps[0]: value}], issues)
    assert (found.steps, found.oddity) == (steps, oddity)


class Formats(BaseModel):
    moment: datetime
    clock: time
    span: timedelta
    amount: Decimal
    id: UUID4
    site: HttpUrl
    days: dict[str, date | None]


UNCHANGED = """
import { schemaBuilder } from "./conformance/crosshost/js/core/schema";
const [binding, inputs] = %s;
const port = { same: { "~standard": { validate: (value) => ({ value }) } } };
const machine = schemaBuilder(port, "same", binding)({});
console.log(JSON.stringify(inputs.map((given) => machine.step([given]))));
"""


def test_a_port_may_leave_each_format_as_the_text_that_it_was_given():
    subject, valid = subject_of(Formats), next(given for given in break_inputs(Formats) if is_accepted(Formats, given))
    spellings = {
        "moment": ["2024-03-09T23:30:00-02:00", "2024-03-09T10:00:00", "2024-03-09 10:00:00.123456Z"],
        "clock": ["10:30", "10:30:00.25", "10:30:00+00:00"],
        "span": ["PT36H", "P2W", "-PT0.5S", "P400D"],
        "amount": ["1.50", "100", 100, "-0.00", "1e3", "1.5E-3", 1e-7, ".5", "007"],
        "id": [valid["id"].upper(), valid["id"].replace("-", "")],
        "site": ["HTTPS://Example.com"],
        "days": [{"first": "2024-02-29", "last": None}],
    }
    inputs = [valid | {key: value} for key, values in spellings.items() for value in values]
    code = UNCHANGED % json.dumps([subject.interface.binding, inputs])
    esbuild = [ROOT / "node_modules/.bin/esbuild", "--bundle", "--format=esm"]
    bundle = subprocess.check_output(esbuild, input=code, cwd=ROOT, encoding="utf-8")
    printed = subprocess.check_output(["node", "--input-type=module"], input=bundle, encoding="utf-8")
    assert json.loads(printed) == [subject.step([given]) for given in inputs]


def read_tree(strict: bool, raw: dict[str, Any]) -> Tree:
    return Tree.model_validate(raw, strict=strict)


def test_a_function_that_gives_a_dict_to_a_model_gets_that_models_inputs():
    subject = FunctionSubject(read_tree, Reference("forms:read_tree", None, {}), None)
    calls = [subject.drawer.draw(Chooser(subject, Random(seed))) for seed in range(60)]
    verdicts = [is_accepted(Tree, call[1]) for call in calls]
    assert 10 < sum(verdicts) < 55
