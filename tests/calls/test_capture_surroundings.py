"""`record --from-pytest` keeps a test's clock, stubs and objects."""

import json

import pytest

from support.projects import Project
from support.twins import call

CODE = """
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

class Prices(Protocol):
    unit: str
    def price(self, sku: str) -> int: ...

class Row:
    def __init__(self, count: int):
        self.count = count
    def grow(self, by: int) -> None:
        self.count += by

class Bag:
    def __init__(self, prices: Prices | None = None, on_add: Callable[[str], None] | None = None):
        self._prices, self._on_add, self._since, self._limit = prices, on_add, time.time(), 0
        self.rows: list[Row] = []
    @property
    def limit(self) -> int:
        return self._limit
    @limit.setter
    def limit(self, value: int) -> None:
        self._limit = value
    def add(self, count: int) -> Row:
        self.rows.append(Row(count))
        if self._on_add:
            self._on_add("add")
        return self.rows[-1]
    def holds(self, row: Row) -> bool:
        return row in self.rows
    def cost(self, sku: str) -> int:
        return self._prices.price(sku)
    def age(self) -> float:
        return time.time() - self._since
    def merge(self, other: "Bag") -> None:
        self.rows += [Row(row.count) for row in other.rows]
    def __len__(self) -> int:
        return len(self.rows)

def stamp() -> float:
    return time.time()
def ranked(items: list[int], key: Callable[[int], int]) -> list[int]:
    return sorted(items, key=key)
def retry(action: Callable[[], int]) -> int:
    try:
        return action()
    except TimeoutError:
        return action()
async def fetch(get: Callable[[], Awaitable[int]]) -> int:
    return await get() + await get()
def ask(source):
    return source.next(1)
def new_row(count: int) -> Row:
    return Row(count)
def count_of(row: Row) -> int:
    return row.count
"""
PORT = """
export class Row {
  constructor(public count) {}
  grow(by) { this.count += by; }
}
export class Bag {
  #prices; #onAdd; #since = Date.now(); #limit = 0;
  rows = [];
  constructor(prices, onAdd) { this.#prices = prices; this.#onAdd = onAdd; }
  get limit() { return this.#limit; }
  set limit(value) { this.#limit = value; }
  add(count) { this.rows.push(new Row(count)); this.#onAdd?.("add"); return this.rows.at(-1); }
  holds(row) { return this.rows.includes(row); }
  cost(sku) { return this.#prices.price(sku); }
  age() { return Date.now() / 1000 - this.#since / 1000; }
  merge(other) { this.rows.push(...other.rows.map((row) => new Row(row.count))); }
  get size() { return this.rows.length; }
}
export const stamp = () => Date.now() / 1000, ask = (source) => source.next(1);
export const ranked = (items, key) => [...items].sort((a, b) => key(a) - key(b));
export function retry(action) { try { return action(); } catch { return action(); } }
export const fetch = async (get) => (await get()) + (await get());
export const newRow = (count) => new Row(count), countOf = (row) => row.count;
"""
TESTS = """
import asyncio, weakref
from unittest.mock import AsyncMock, Mock, patch
import pytest
from kit import *

def test_clock():
    with patch("time.time", return_value=60) as clock:
        bag = Bag()
        stamp()
        clock.return_value = 61.5
        assert (bag.age(), stamp()) == (1.5, 61.5)
        clock.return_value = 0
        bag.age(), stamp()
        assert clock.call_count == 6
def test_mock():
    prices, on_add = Mock(unit="kg"), Mock()
    prices.price.side_effect = [1, 2, KeyError("x")]
    bag = Bag(prices, on_add)
    assert (bag.cost("a"), prices.price("the test's own")) == (1, 2)
    with pytest.raises(KeyError):
        bag.cost("b")
    prices.price = lambda sku: 7
    assert bag.cost("c") == 7 and bag._prices is prices
    bag.add(1)
    on_add.assert_called_once_with("add")
def test_fake():
    class Fake:
        unit = "g"
        def price(self, sku):
            return len(sku)
    fake, events = Fake(), []
    bag, held = Bag(fake, events.append), weakref.ref(fake)
    assert bag.cost("abc") == 3
    del bag, fake
    assert held() is None
def test_key():
    assert ranked([1, 2], lambda x: -x) == [2, 1] and ranked([-2], abs) == [-2]
def test_retry():
    class Slow(TimeoutError): ...
    assert retry(Mock(side_effect=[Slow, 5])) == 5
def test_async():
    assert asyncio.run(fetch(AsyncMock(side_effect=[1, 2]))) == 3
def test_unhinted():
    assert ask(Mock(**{"next.return_value": 4})) == 4
def test_unheard():
    async def get():
        return 1
    asyncio.run(fetch(get))
def test_factory():
    row = new_row(1)
    row.grow(2)
    assert count_of(row) == 3 and count_of(Row(4)) == 4
def test_members():
    bag = Bag()
    row = bag.add(1)
    row.grow(2)
    bag.limit = 5
    assert bag.holds(row) and len(bag) == 1
def test_two():
    one, other = Bag(), Bag()
    other.add(1)
    one.merge(other)
    other.add(2)
    one.merge(other)
"""
ROW, OTHER = {"#ref": "row_1"}, {"#ref": "other_1"}


def stub(answers):
    return {"#stub": answers}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("surroundings"), 'hosts = ["node"]\nnames = "camelCase"')
    for name, member in (("kit", ""), ("bag", ":Bag")):
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "kit{member}"\nport = "kit.ts{member}"')
        project.configure("generate = { cases = 1, steps = 1 }" + ("" if member else '\nskip = ["Row"]'))
    for name, text in {"kit.py": CODE, "kit.ts": PORT, "test_kit.py": TESTS}.items():
        project.write(name, text)
    project.recording = project.record("--from-pytest", "test_kit.py")
    return project


def captured(project, suite):
    cases = json.loads((project.root / "fixtures" / suite / "captured.json").read_text())
    return {case.pop("name").partition("::")[2]: case for case in cases}


def test_a_frozen_clock_gives_now_and_waits(project):
    kit, bag, now = captured(project, "kit"), captured(project, "bag"), "1970-01-01T00:01:00Z"
    assert bag["test_clock"] == {"now": now, "commands": [{"#wait": 1.5}, call("age")]}
    assert kit["test_clock"] == {"now": now, "commands": [call("stamp"), {"#wait": 1.5}, call("stamp")]}
    assert kit["test_clock (2)"] == {"now": "1970-01-01T00:00:00Z", "commands": [call("stamp")]}
    assert "now" not in bag["test_members"]


def test_a_stub_has_what_the_object_was_answered(project):
    cases = captured(project, "bag")
    prices = stub({"unit": ["kg"], "price": [1, {"#raise": "KeyError"}, 7]})
    assert cases["test_mock"]["spec"] == {"prices": prices, "on_add": stub([])}
    assert len(cases["test_mock"]["commands"]) == 4
    assert cases["test_fake"]["spec"] == {"prices": stub({"unit": ["g"], "price": [3]}), "on_add": stub([])}


@pytest.mark.parametrize(
    ("suite", "test", "commands"),
    [
        (
            "kit",
            "test_key",
            [
                call("ranked", [1, 2], stub([{"#when": [1], "#then": -1}, {"#when": [2], "#then": -2}])),
                call("ranked", [-2], stub([{"#when": [-2], "#then": 2}])),
            ],
        ),
        ("kit", "test_retry", [call("retry", stub([{"#raise": "TimeoutError"}, 5]))]),
        ("kit", "test_async", [call("fetch", stub([1, 2]))]),
        ("kit", "test_unhinted", [call("ask", stub({"next": [4]}))]),
        (
            "kit",
            "test_factory",
            [
                call("new_row", 1) | {"as": "row_1"},
                call("grow", 2) | {"on": "row_1"},
                call("count_of", ROW),
                call("count_of", {"count": 4}),
            ],
        ),
        (
            "bag",
            "test_members",
            [
                call("add", 1) | {"as": "row_1"},
                call("grow", 2) | {"on": "row_1"},
                {"set": "limit", "value": 5},
                call("holds", ROW),
                call("__len__"),
            ],
        ),
        (
            "bag",
            "test_two",
            [
                {"new": "Bag", "args": [], "as": "other_1"},
                call("add", 1) | {"on": "other_1"},
                call("merge", OTHER),
                call("add", 2) | {"on": "other_1"},
                call("merge", OTHER),
            ],
        ),
    ],
)
def test_calls_are_kept_with_their_stubs_and_objects(project, suite, test, commands):
    assert captured(project, suite)[test]["commands"] == commands


@pytest.mark.parametrize(("test", "reason"), [("test_clock", "set the clock back"), ("test_unheard", "can't be heard")])
def test_what_is_not_kept_is_counted(project, test, reason):
    assert any(reason in line and line.endswith(test) for line in project.recording.out.splitlines())


def test_the_port_agrees_on_the_cases(project):
    result = project.run("verify")
    assert "All hosts agree" in result.out, result.text
