"""`init` works the config out from names and declared types, and tries both sides only for what those leave open."""

import tomllib

import pytest

from crosshost.cli.init_advice import pairing_lines
from crosshost.commands.conventions.search import ConventionSearch
from crosshost.hosts.session import Session
from crosshost.suite.config import load_project
from crosshost.suite.conventions import Conventions
from support.projects import Project
from support.twins import with_packages

PYTHON = """
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

class TooLate(Exception): ...

@dataclass
class Price:
    net_amount: Decimal
    note: str | None = None

def is_free(price: Price) -> bool:
    return price.net_amount == 0 and price.note is None

def note_of(price: Price) -> str:
    return "none" if price.note is None else price.note

def day_number(day: date, *, from_zero: bool = False) -> int:
    if day.day > 28:
        raise TooLate
    return day.day - from_zero

def size_of(data: bytes, stock: dict[str, bool]) -> int:
    return len(data) + len(stock)

def unported(x: bool) -> bool:
    return x
"""
PORT = """
import type Big from "big.js";
class TooLateError extends Error {}
export class Price {
  constructor(private netAmount: Big, readonly note?: string) {}
  costsNothing() { return this.netAmount.eq(0); }
}
export const free = (price: Price) => price.costsNothing() && price.note === undefined;
export const noteOf = ({ note = "none" }: Price) => note;
export function dayNumber(day: string, fromZero = false) {
  if (Number(day.slice(8)) > 28) throw new TooLateError();
  return Number(day.slice(8)) - Number(fromZero);
}
export const sizeOf = (data: Uint8Array, stock: Map<string, boolean>) => data.length + stock.size;
"""


def test_it_writes_what_it_worked_out_and_says_what_it_could_not_pair(tmp_path):
    project = with_packages(Project.at(tmp_path))
    project.write("server/src/shop/__init__.py", "")
    project.write("server/src/shop/prices.py", PYTHON)
    project.write("web/prices.ts", PORT)
    result = project.run("init", "--reference", "shop.prices", "--port", "web/prices.ts")
    assert result.exit == 0, result.text
    assert "paired is_free with free" in " ".join(result.out.split()) and "no twin of unported" in result.out

    config = tomllib.loads((tmp_path / "pyproject.toml").read_text())["tool"]["crosshost"]
    assert (config["names"], config["keywords"]) == ("camelCase", "positional")
    forms = {"Decimal": "big.js", "date": "string", "None": "undefined", "dict": "Map"}
    assert config["types"] == forms | {"Price": "web/prices.ts:Price"}
    assert config["suites"]["prices"]["errors"] == {"TooLate": "TooLateError"}

    verified = project.verify("--host", "node")
    assert (verified.exit, verified.findings()) == (3, [])


HEAD = """
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from typing import NamedTuple

class Size(Enum):
    SMALL = "s"
    LARGE = "l"

class Spot(NamedTuple):
    x: bool
    y: bool

@dataclass
class Guest:
    pet_name: str | None
"""
SIZE = "def size(big: bool) -> Size: return Size.LARGE if big else Size.SMALL"
PET = "def pet(guest: Guest) -> bool: return guest.pet_name is None"
WAIT = "def wait(long: bool) -> timedelta: return timedelta(seconds=5 + long)"
FEE = "def fee(a: bool, *, is_member: bool = False) -> bool: return a and is_member"
SPOT = "def spot(x: bool) -> Spot: return Spot(x, True)"
CAMEL = {"names": "camelCase"}
# Python, the port's file and source, and the conventions that aren't the default.
VARIANTS = {
    # Each of these ports has a bug that another convention would hide.
    "enum": (SIZE, ".ts", 'type T = "s" | "l"; export const size = (b): T => b ? "LARGE" : "SMALL";', {}),
    "enum_of_like_name": (
        SIZE,
        ".ts",
        'enum Size { A = "s", B = "l" } export const size = (b) => b ? "LARGE" : "SMALL";',
        {},
    ),
    "null": (PET, ".ts", "export const pet = (g: { petName: string | null }) => g.petName === undefined;", CAMEL),
    "optional": (
        PET,
        ".ts",
        "export const pet = (g: { petName?: string }) => g.petName === null;",
        CAMEL | {"types": {"None": "undefined"}},
    ),
    "unit": (
        WAIT,
        ".ts",
        "// In milliseconds.\nexport const wait = (l): number => 5 + l;",
        {"types": {"timedelta": "ms"}},
    ),
    "options": (FEE, ".ts", "export const fee = (a: boolean, o?: { isMember?: boolean }) => a && o === true;", CAMEL),
    "pair": (SPOT, ".ts", "export const spot = (x): [boolean, boolean] => ({ x, y: true }) as any;", {}),
    "day": (
        "def day(b: bool) -> date: return date(2024, 1, 1)",
        ".ts",
        'export const day = (b): Date => "2024-01-01" as any;',
        {},
    ),
    "opposite": ("def is_unpaid(b: bool) -> bool: return b", ".ts", "export const isPaid = (b) => b;", {}),
    # These are right.
    "enum_by_name": (
        SIZE,
        ".ts",
        'export const size = (b): "SMALL" | "LARGE" => b ? "LARGE" : "SMALL";',
        {"types": {"Enum": "name"}},
    ),
    "all": (FEE, ".ts", "export const fee = ({ a, isMember = false }) => a && isMember;", CAMEL | {"keywords": "all"}),
    "snake_field": (
        PET.replace("pet(", "has_no_pet("),
        ".ts",
        "export const hasNoPet = (g: { pet_name: string | null }) => g.pet_name === null;",
        CAMEL | {"rename": {"pet_name": "pet_name"}},
    ),
    "untyped_enum": (SIZE, ".js", 'export const size = (b) => b ? "LARGE" : "SMALL";', {"types": {"Enum": "name"}}),
    "untyped_unit": (WAIT, ".cjs", 'exports["wa" + "it"] = (l) => 5 + l;', {"types": {"timedelta": "s"}}),
    "untyped_none": (
        PET,
        ".js",
        "export const pet = (g) => g.petName === undefined;",
        CAMEL | {"types": {"None": "undefined"}},
    ),
    "untyped_flag": (FEE, ".js", "export const fee = (a, m) => a && m === true;", {"keywords": "positional"}),
    "untyped_options": (FEE, ".js", "export const fee = (a, o = {}) => a && !!o.isMember;", CAMEL),
    "untyped_spot": (SPOT, ".js", "export const spot = (x) => ({ x, y: true });", {"types": {"NamedTuple": "object"}}),
    "untyped_decimal": (
        "def minus(d: Decimal) -> bool: return d < 0",
        ".js",
        'import Big from "big.js"; export const minus = (d) => d.lt(Big(0));',
        {"types": {"Decimal": "big.js"}},
    ),
    "package": (WAIT, "", "", {"types": {"timedelta": "ms"}}),
}
PACKAGE = {
    "package.json": '{"name": "package", "main": "dist/main.js", "types": "types/all.d.ts"}',
    "dist/main.js": "exports.wait = (l) => 5 + l;",
    "types/all.d.ts": "/** Milliseconds. */\nexport function wait(long: boolean): number;",
}


@pytest.fixture(scope="module")
def pairing_of(tmp_path_factory):
    project = with_packages(Project(tmp_path_factory.mktemp("variants")))
    for name, text in PACKAGE.items():
        project.write(f"web/node_modules/package/{name}", text)
    for name, (python, suffix, port, _) in VARIANTS.items():
        project.write(f"{name}_py.py", HEAD + python)
        if port:
            project.write(name + suffix, port)
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}_py"\nport = "{name}{suffix}"')
    loaded = load_project(project.root / "pyproject.toml")
    with Session(loaded) as session:
        yield lambda name: ConventionSearch(session, loaded.suites[name]).run()


@pytest.mark.parametrize("name", VARIANTS)
def test_declarations_decide_and_calls_only_break_ties(pairing_of, name):
    pairing, expected = pairing_of(name), VARIANTS[name][3]
    assert pairing.conventions == Conventions(**expected)
    choices = [line for line in pairing_lines(pairing) if line.startswith("chose ")]
    assert [line.split()[1].partition(".")[0] for line in choices] == list(expected)


def test_calls_tell_that_one_function_takes_its_options_in_another_way(tmp_path):
    project = Project(tmp_path)
    project.write(
        "both.py", "def pad(a: bool, wide: bool = False): return wide\ndef cut(a: bool, all: bool = False): return all"
    )
    project.write("both.js", "export const pad = (a, w) => w === true, cut = (a, o) => o?.all === true;")
    project.configure('[tool.crosshost.suites.both]\nreference = "both"\nport = "both.js"')
    loaded = load_project(project.root / "pyproject.toml")
    with Session(loaded) as session:
        pairing = ConventionSearch(session, loaded.suites["both"]).run()
    found = pairing.conventions
    styles = {name: found.calls.get(name, {}).get("keywords", found.keywords) for name in ("pad", "cut")}
    assert styles == {"pad": "options", "cut": "defaults"}
    assert any(line.startswith("chose calls.") and line.endswith("check it") for line in pairing_lines(pairing))


def test_a_choice_is_shown_with_an_example_and_its_ground(pairing_of):
    assert (
        'Size.SMALL is "SMALL", and not "s", as the port declares for size()'
        in [*pairing_lines(pairing_of("enum_by_name"))][-1]
    )
    assert (
        "timedelta(seconds=90) is 90. The port doesn't declare this" in [*pairing_lines(pairing_of("untyped_unit"))][-1]
    )


def test_a_lone_function_finds_its_export_and_two_names_never_become_one(tmp_path):
    project = Project.at(tmp_path)
    project.write(
        "cells.py", "def mix_up(*, a_1: bool, a1: bool, in_use: bool) -> bool:\n    return a_1 and a1 and in_use"
    )
    project.write("lossy.ts", "export const mixUp = ({ a1, inUse }) => a1 && inUse;")
    project.write("whole.ts", "const mixUp = (o) => o.a_1 && o.a1 && o.inUse;\nexport { mixUp };")
    refused = project.run("init", "--reference", "cells.py", "--port", "lossy.ts")
    assert refused.exit == 2 and 'both become "a1"' in refused.err
    assert project.run("init", "--reference", "cells.py:mix_up", "--port", "whole.ts").exit == 0
    assert project.verify("--host", "node").exit == 0
