"""A model with every kind of field. Its three ports are beside it."""

from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal
from uuid import UUID, uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator, model_validator

MOST_GUESTS = 120


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(Strict):
    model_config = ConfigDict(extra="forbid")

    city: str = Field(min_length=2, max_length=8)
    zip_code: str = Field(alias="zipCode", pattern=r"^[0-9]{5}$")


class Card(Strict):
    kind: Literal["card"]
    number: str

    @field_validator("number")
    @classmethod
    def has_a_check_digit(cls, number):
        if not (len(number) == 6 and number.isascii() and number.isdigit() and sum(map(int, number)) % 10 == 0):
            raise ValueError("no card has this number")
        return number


class Invoice(Strict):
    kind: Literal["invoice"]
    days: int = Field(default=30, gt=0, le=90)


class Line(Strict):
    price: Decimal = Field(ge=0, lt=1000, decimal_places=2)
    count: int = Field(ge=1, le=10)


class Order(Strict):
    id: UUID = Field(default_factory=uuid4)
    address: Address
    payment: Card | Invoice
    lines: list[Line] = Field(min_length=1, max_length=3)
    speed: Speed = Speed.SLOW
    coupon: str | None = None
    start: date
    end: date
    placed: AwareDatetime
    guests: int
    tags: set[Literal["gift", "bulk"]] = Field(default_factory=set)
    weights: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)

    @field_validator("guests")
    @classmethod
    def fit_the_hall(cls, guests):
        if guests > MOST_GUESTS:
            raise ValueError("too many guests")
        return guests

    @model_validator(mode="after")
    def ends_after_it_starts(self):
        if self.end <= self.start:
            raise ValueError("it must end after it starts")
        return self
