"""Each type reaches the port in the form that `types` names, and what comes back is compared by value."""

import pytest

from support.twins import Twin, assert_agrees, assert_diverges, call, faults_of, gaps, recorded_twins

MONEY = """
from decimal import ROUND_HALF_EVEN, Decimal
def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_EVEN)
"""
SAME_MONEY = (
    "from decimal import Decimal\ndef pair(amount: Decimal) -> list[Decimal]:\n    return [amount, amount.copy_abs()]"
)
DATES = """
from datetime import date, datetime, time, timedelta
def later(day: date) -> date:
    return day + timedelta(days=31)
def hour_of(clock: time) -> tuple[int, time]:
    return clock.hour, clock
def shifted(moment: datetime, by: timedelta) -> tuple[datetime, timedelta]:
    return moment + by, -by
"""
OFFSETS = """
from datetime import UTC, datetime
def utc_hour(at: datetime) -> int:
    return at.astimezone(UTC).hour
def latest(a: datetime, b: datetime) -> datetime:
    return max(a, b)
def earliest(a: datetime, b: datetime) -> datetime:
    return min(a, b)
"""
NAIVE_AND_AWARE = """
from datetime import UTC, datetime, timedelta
def is_early(at: datetime) -> bool:
    return at < datetime(2024, 1, 1)
def later(at: datetime, wait: timedelta) -> datetime:
    return at.astimezone(UTC) + wait
"""
MODELS = """
from datetime import date
from typing import Annotated, Literal
from pydantic import AfterValidator, BaseModel, Field, computed_field, field_validator, model_validator

class Cat(BaseModel):
    kind: Literal["cat"]
    lives_left: int = Field(ge=1, le=9)
class Dog(BaseModel):
    kind: Literal["dog"]
    tag: str = Field(pattern=r"^[A-Z]{2}\\d$", alias="ID")
class Stay(BaseModel):
    pet: Cat | Dog = Field(discriminator="kind")
    first_day: date
    last_day: date
    meals: list[Annotated[int, Field(gt=0, multiple_of=5)]] = Field(min_length=1, max_length=3)
    owner: Annotated[str, AfterValidator(str.strip), Field(max_length=5)] = "x"
    room: int = 1
    @field_validator("room")
    @classmethod
    def is_odd(cls, room):
        assert room % 2
        return room
    @model_validator(mode="after")
    def in_order(self):
        if self.last_day < self.first_day:
            raise ValueError("ends before it starts")
        return self
class Bill(BaseModel):
    day_count: int = Field(serialization_alias="days")
    label: str
    @computed_field
    @property
    def is_long(self) -> bool:
        return self.day_count > 30

def bill(stay: Stay) -> Bill:
    label = stay.pet.tag if stay.pet.kind == "dog" else str(stay.pet.lives_left)
    return Bill(day_count=(stay.last_day - stay.first_day).days, label=label)
def same(stay: Stay) -> Stay:
    return stay
"""
RECORDS = """
from __future__ import annotations
import attrs
from dataclasses import InitVar, dataclass, field
from enum import Enum, IntFlag
from fractions import Fraction
from pathlib import Path
from typing import Generic, Literal, NamedTuple, NewType, NotRequired, TypedDict, TypeVar
from uuid import UUID

UserId, T = NewType("UserId", int), TypeVar("T")
class Colour(Enum):
    RED = "red"
    BLUE = "blue"
class Right(IntFlag):
    READ = 1
    WRITE = 2
class Point(NamedTuple):
    x: int
    y: int = 0
class Options(TypedDict):
    page_size: int
    sort_by: NotRequired[Literal["a", "b"]]
    free_form: dict[str, int]
@attrs.define
class Limit:
    max_count: int = attrs.field(validator=attrs.validators.ge(0))
@dataclass
class Tree:
    node_id: UUID
    children: list[Tree] = field(default_factory=list)
@dataclass
class Box(Generic[T]):
    held_item: T
@dataclass
class Scaled:
    size: int
    doubled: InitVar[bool]
    def __post_init__(self, doubled):
        self.size = self.size % 100 * (2 if doubled else 1)

def scalars(user: UserId, colour: Colour, rights: Right, part: Fraction, file: Path):
    return [user, colour, colour is Colour.RED, Right.WRITE in rights, part, file.name, file]
def flipped(point: Point) -> Point:
    return Point(point.y, point.x)
def first_page(options: Options) -> Options | None:
    return {"page_size": options["page_size"], "free_form": {"snake_key": 1}} if "sort_by" in options else None
def no_hint_on_result(options: Options) -> int:
    return options["page_size"]
def capped(limit: Limit) -> Limit:
    return Limit(min(limit.max_count, 5))
def ids(tree: Tree) -> list[UUID]:
    return [tree.node_id, *(one for child in tree.children for one in ids(child))]
def unboxed(box: Box[Colour]) -> bool:
    return box.held_item is Colour.RED
def size_of(scaled: Scaled) -> int:
    return scaled.size
def keyed(stock: dict[Colour, int], tags: frozenset[str]) -> dict[int, int]:
    return {len(tags): stock.get(Colour.RED, 0)}
def either(value: int | str | list[Point] | None) -> str:
    return "list" if isinstance(value, list) else "none" if value is None else type(value).__name__
"""
RECORDS_TS = """
export const scalars = (user, colour, rights, part, file) =>
  [user, colour, colour === "red", (rights & 2) !== 0, part, file.split("/").at(-1), file];
export const flipped = ([x, y]) => [y, x];
export const firstPage = (o) => ("sortBy" in o ? { pageSize: o.pageSize, freeForm: { snake_key: 1 } } : undefined);
export const noHintOnResult = (o) => o.pageSize;
export const capped = (limit) => ({ maxCount: Math.min(limit.maxCount, 5) });
export const ids = (tree) => [tree.nodeId, ...tree.children.flatMap(ids)];
export const unboxed = (box) => box.heldItem === "red";
export const sizeOf = (scaled) => scaled.size;
export const keyed = (stock, tags) => new Map([[tags.size, stock.red ?? 0]]);
export const either = (v) => (Array.isArray(v) ? "list" : v === null ? "none" : typeof v === "string" ? "str" : "int");
"""
TWINS = {
    "decimal_js": Twin(
        MONEY,
        "export const cents = (amount) => amount.toDecimalPlaces(2, 6);",
        'types = { Decimal = "decimal.js" }',
        cases={"typed": [call("cents", "0.125"), call("cents", 2), call("cents", "-0.001")]},
        faults={"half-up": ("2, 6", "2, 4"), "as-number": ("amount.toDecimalPlaces(2, 6)", "+amount.toFixed(2, 6)")},
    ),
    "big_js": Twin(MONEY, "export const cents = (amount) => amount.round(2, 2);", 'types = { Decimal = "big.js" }'),
    "bignumber_js": Twin(MONEY, "export const cents = (a) => a.dp(2, 6);", 'types = { Decimal = "bignumber.js" }'),
    "decimal_string": Twin(
        SAME_MONEY, 'export const pair = (a) => [a, a.replace("-", "")];', 'types = { Decimal = "string" }'
    ),
    "decimal_number": Twin(
        SAME_MONEY, "export const pair = (a) => [a, Math.abs(a)];", 'types = { Decimal = "number" }'
    ),
    "as_dates": Twin(
        DATES,
        """
        export const later = (day) => new Date(day.getTime() + 31 * 864e5);
        export const hourOf = (clock) => [clock.getUTCHours(), clock];
        export const shifted = (moment, by) => [new Date(moment.getTime() + by), -by];
        """,
        'types = { time = "Date", timedelta = "ms" }',
        faults={"at-noon": ("31 * 864e5", "31.5 * 864e5")},
    ),
    "as_strings": Twin(
        DATES,
        """
        export const later = (day) => new Date(Date.parse(day) + 31 * 864e5).toISOString().slice(0, 10);
        export const hourOf = (clock) => [Number(clock.slice(0, 2)), clock];
        export const shifted = (moment, by) => [new Date(Date.parse(moment) + Math.round(by * 1e3)).toISOString(), -by];
        """,
        'types = { date = "string", datetime = "string", timedelta = "s" }',
    ),
    "offsets": Twin(
        OFFSETS,
        """
        export const utcHour = (at) => new Date(at).getUTCHours();
        export const latest = (a, b) => (Date.parse(a) >= Date.parse(b) ? a : b);
        export const earliest = (a, b) => new Date(Math.min(Date.parse(a), Date.parse(b))).toISOString();
        """,
        'types = { datetime = "string" }',
        faults={
            "offset-ignored": ("new Date(at).getUTCHours()", "Number(at.slice(11, 13))"),
            "texts-compared": ("Date.parse(a) >= Date.parse(b)", "a >= b"),
        },
        generate="{ cases = 20, steps = 20 }",
    ),
    "naive_and_aware": Twin(
        NAIVE_AND_AWARE,
        """
        export const isEarly = (at) => at.year < 2024;
        export const later = (at, wait) => at.add(wait);
        """,
        'types = { datetime = "Temporal", timedelta = "Temporal" }',
    ),
    "as_temporal": Twin(
        DATES,
        """
        export const later = (day) => day.add({ days: 31 });
        export const hourOf = (clock) => [clock.hour, clock];
        export const shifted = (moment, by) => [moment.toZonedDateTimeISO("UTC").add(by), by.negated()];
        """,
        'types = { date = "Temporal", time = "Temporal", datetime = "Temporal", timedelta = "Temporal" }',
        faults={"a-month": ("days: 31", "months: 1")},
    ),
    "models": Twin(
        MODELS,
        """
        export function bill({ pet, firstDay, lastDay, meals, room }) {
          if (lastDay < firstDay || room % 2 === 0 || meals.some((meal) => meal <= 0 || meal % 5)) throw new Error();
          if (pet.kind === "dog" ? !/^[A-Z]{2}\\d$/.test(pet.ID) : pet.livesLeft > 9) throw new Error();
          const days = (lastDay - firstDay) / 864e5;
          return { days, label: pet.kind === "dog" ? pet.ID : String(pet.livesLeft), isLong: days > 30 };
        }
        export const same = (stay) => stay;
        """,
        faults={"no-computed-field": (", isLong: days > 30", "")},
    ),
    "records": Twin(
        RECORDS,
        RECORDS_TS,
        faults={"renamed-data": ("snake_key", "snakeKey")},
        generate="{ cases = 12, steps = 30 }",
    ),
    "optional": Twin(
        """
        from dataclasses import dataclass
        @dataclass
        class Person:
            name: str
            nick: str | None = None
        def shown(person: Person, title: str | None) -> str:
            return (title or "") + (person.name if person.nick is None else person.nick) + "?" * (title is None)
        def formal(person: Person) -> Person:
            return Person(person.name)
        """,
        """
        export const shown = ({ name, nick = name }, title) => (title || "") + nick + (title === undefined ? "?" : "");
        export const formal = ({ name }) => ({ name });
        """,
        'types = { None = "undefined" }',
        faults={"keeps-the-nick": ("({ name }) => ({ name })", "(person) => person")},
    ),
    "spelt_out": Twin(
        """
        from decimal import Decimal
        from enum import Enum, auto
        from typing import NamedTuple
        from pydantic import BaseModel, HttpUrl
        class Size(Enum):
            SMALL = auto()
            LARGE = auto()
        class Sum(NamedTuple):
            of_size: Size
            total: Decimal | None
        class Shop(BaseModel):
            site: HttpUrl
        def added(stock: dict[Size, Decimal]) -> Sum:
            return Sum(Size.SMALL, sum(price for size, price in stock.items() if size is Size.SMALL))
        def sites(shops: dict[Size, Shop]):
            return {size: shop.site for size, shop in shops.items()}.values()
        """,
        """
        import Big from "big.js";
        export const added = (stock) => ({ ofSize: "SMALL", total: stock.SMALL ?? new Big(0) });
        export const sites = (shops) => Object.values(shops).map((shop) => shop.site);
        """,
        'types = { Decimal = "big.js", Enum = "name", NamedTuple = "object" }',
    ),
    "converted": Twin(
        """
        from dataclasses import dataclass
        class Length:
            def __init__(self, whole_metres: int):
                self.whole_metres = whole_metres
        def longest(lengths: list[Length]) -> Length:
            return max(lengths, key=lambda length: length.whole_metres, default=Length(0))
        def count(stock: dict[int, int]) -> int:
            return len(stock) + (0 in stock)
        @dataclass
        class Span:
            low: int
            high: int
        def is_empty(span: Span) -> bool:
            return span.low >= span.high
        """,
        """
        import { Length } from "./length";
        export const longest = (all) => all.reduce((a, b) => (b.exceeds(a) ? b : a), all[0] ?? new Length(0));
        export const count = (stock) => stock.size + stock.has(0);
        export const isEmpty = (span) => span.isEmpty();
        """,
        'types = { Length = "length.ts:length", dict = "Map", Span = "length.ts:Span" }',
        faults={"shortest": ("b.exceeds(a)", "a.exceeds(b)")},
    ),
    "uncarried": Twin(
        """
        from collections.abc import Iterator
        from decimal import Decimal
        from socket import socket as Socket
        def fine(x: bool): return x
        def applied(change: Iterator[int]): return next(change)
        def sent(through: Socket): return 1
        def priced(amount: Decimal): return 1
        """,
        "export const fine = (x) => x, applied = fine, sent = fine, priced = fine;",
    ),
}
LENGTH = """
export class Length {
  #metres: number;
  constructor(metres: number) { this.#metres = metres; }
  valueOf() { return this.#metres; }
  exceeds(other: Length) { return this.#metres > other.#metres; }
}
export const length = {
  toPort: ({ wholeMetres }) => new Length(wholeMetres),
  fromPort: (value) => (value instanceof Length ? { wholeMetres: +value } : undefined),
};
export class Span {
  constructor(private low: number, private high: number) {}
  isEmpty() { return this.low >= this.high; }
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return recorded_twins(tmp_path_factory.mktemp("types"), TWINS, files={"length.ts": LENGTH})


@pytest.fixture(scope="module")
def verified(project):
    return project.verify()


@pytest.mark.parametrize("suite", [name for name in TWINS if name != "uncarried"])
def test_a_correct_port_agrees(verified, suite):
    assert_agrees(verified, suite)
    assert verified.suite(suite)["bothRaised"] == 0


@pytest.mark.parametrize("suite", faults_of(TWINS))
def test_a_faulty_port_diverges(verified, suite):
    assert_diverges(verified, suite)


def test_a_type_that_cannot_be_carried_names_its_parameter_and_the_next_step(verified):
    applied, sent, priced = gaps(verified, "uncarried")
    assert '"change"' in applied and 'skip = ["applied"]' in applied
    assert '"through"' in sent and "types = { socket = " in sent
    assert '"amount"' in priced and 'types = { Decimal = "decimal.js" }' in priced


def test_another_form_gets_the_line_of_config_that_mends_it(verified):
    assert 'types = { Decimal = "number" }' in verified.findings("as-number")[0]["nextStep"]


@pytest.mark.parametrize(
    ("suite", "command", "problem"),
    [
        ("decimal_number", call("pair", "0.12345678901234567890123"), "can't be given to the port as it is"),
        ("as_dates", call("shifted", "2024-01-01T00:00:00.000001Z", 1), "a Date has no microseconds"),
        ("decimal_js", call("cents", "1,5"), '"amount"'),
    ],
)
def test_a_written_value_is_never_rounded_or_guessed(project, suite, command, problem):
    project.write_cases(suite, {"odd": [command]})
    result = project.run("record", suite, "--check")
    assert result.exit == 2 and problem in result.text and "cases.json" in result.text
