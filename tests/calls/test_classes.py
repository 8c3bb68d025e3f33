"""Ordinary classes: methods are the commands, and what is public is the state."""

import pytest

from support.twins import Twin, assert_agrees, assert_diverges, call, faults_of, gaps, recorded_twins

SHELF = """
class Receipt:
    def __init__(self, sku, count):
        self.sku, self._count = sku, count
    @property
    def is_last(self):
        return self._count == 0

class Shelf:
    def __init__(self, max_kinds: int = 3, *, label: str = "shelf"):
        self.label, self.stock, self._max = label, {}, max_kinds
    @property
    def is_full(self) -> bool:
        return len(self.stock) >= self._max
    @property
    def first(self) -> str:
        return min(self.stock, key=lambda sku: sku.encode("utf-16-be"))
    def add_item(self, sku: str) -> "Shelf":
        self.stock["#" + sku] = self.stock.get("#" + sku, 0) + 1
        return self
    def remove_item(self, sku: str) -> Receipt:
        self.stock["#" + sku] -= 1
        return Receipt(sku, self.stock["#" + sku] or self.stock.pop("#" + sku))
    async def total(self) -> int:
        return sum(self.stock.values())
    @staticmethod
    def is_sku(text: str) -> bool:
        return text != ""
    @classmethod
    def named(cls, label: str) -> "Shelf":
        return cls(label=label)
"""
SHELF_TS = """
class Receipt {
  constructor(public sku: string, private count: number) {}
  get isLast() { return this.count === 0; }
}
export class Shelf {
  stock = new Map<string, number>();
  label: string;
  constructor(private maxKinds = 3, { label = "shelf" } = {}) { this.label = label; }
  get isFull() { return this.stock.size >= this.maxKinds; }
  get first() { if (!this.stock.size) throw new Error("empty"); return [...this.stock.keys()].sort()[0]; }
  addItem(sku) { this.stock.set(`#${sku}`, (this.stock.get(`#${sku}`) ?? 0) + 1); return this; }
  removeItem(sku) {
    const count = this.stock.get(`#${sku}`);
    if (!count) throw new RangeError(sku);
    if (count === 1) this.stock.delete(`#${sku}`); else this.stock.set(`#${sku}`, count - 1);
    return new Receipt(sku, count - 1);
  }
  async total() { return [...this.stock.values()].reduce((a, b) => a + b, 0); }
  static isSku(text) { return text !== ""; }
  static named(label) { return new Shelf(3, { label }); }
}
"""
SWITCH = """
class Switch:
    def __init__(self):
        self.presses, self.note = 0, None
    def press(self, twice: bool) -> None:
        self.presses = (self.presses + 1 + twice) % 4
    def is_on(self) -> bool:
        return self.presses % 2 == 1
"""
SWITCH_TS = """
export class Switch {
  #presses = 0;
  press(twice) { this.#presses = (this.#presses + 1 + twice) % 4; }
  isOn() { return this.#presses % 2 === 1; }
}
"""
TWINS = {
    "shelf": Twin(
        SHELF,
        SHELF_TS,
        member="Shelf",
        generate="{ cases = 24, steps = 12 }",
        cases=[{"name": "small", "spec": {"max_kinds": 1}, "commands": [call("add_item", "a")]}],
        faults={
            "keeps-empty-lines": ("count === 1", "count === 0"),
            "wrong-getter": ("size >= this", "size > this"),
            "wrong-value-object": ("Receipt(sku, count - 1)", "Receipt(sku, count)"),
            "wrong-static": ("{ label });", "{});"),
        },
    ),
    "vector": Twin(
        """
        from dataclasses import dataclass
        @dataclass(frozen=True)
        class Vector:
            x_part: int
            y_part: int = 0
            def joined(self, other: "Vector") -> "Vector":
                return Vector(self.x_part, other.y_part)
            def __len__(self):
                return 2
        """,
        """
        export class Vector {
          constructor(readonly xPart: number, readonly yPart = 0) {}
          joined(other: Vector) { return new Vector(this.xPart, other.y()); }
          y() { return this.yPart; }
          get size() { return 2; }
        }
        """,
        'rename = { __len__ = "size" }',
        member="Vector",
    ),
    "no_methods": Twin(
        """
        class Pair:
            def __init__(self, a: bool, b: bool):
                self.a, self.b = a, b
            @property
            def both(self) -> bool:
                return self.a and self.b
            @both.setter
            def both(self, value): ...
        """,
        "export class Pair { constructor(public a, public b) {} get both() { return this.a && this.b; } }",
        member="Pair",
        faults={"either": ("&&", "||")},
    ),
    "switch": Twin(SWITCH, SWITCH_TS, 'observe = ["is_on()"]', member="Switch", faults={"stuck": ("% 4", "% 3")}),
    "hidden": Twin(SWITCH, SWITCH_TS, member="Switch"),
    "lacking": Twin(SWITCH, SWITCH_TS.replace("press(twice)", "hit(twice)"), 'observe = ["is_on()"]', member="Switch"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return recorded_twins(tmp_path_factory.mktemp("classes"), TWINS)


@pytest.fixture(scope="module")
def verified(project):
    return project.verify()


@pytest.mark.parametrize("suite", ["shelf", "vector", "no_methods", "switch"])
def test_a_correct_port_agrees(verified, suite):
    assert_agrees(verified, suite)


@pytest.mark.parametrize("suite", faults_of(TWINS))
def test_a_faulty_port_diverges(verified, suite):
    assert_diverges(verified, suite)


def test_drawn_calls_meet_what_earlier_ones_added(verified):
    (removing,) = (one for one in verified.suite("shelf")["functions"] if one["name"] == "remove_item")
    assert removing["calls"] - removing["raised"] >= 5


def test_state_that_the_port_hides_gets_the_line_of_config_that_mends_it(verified):
    assert "observe = [" in verified.finding("hidden")["nextStep"]


def test_a_setter_is_said_to_go_unchecked(verified):
    assert any(note.endswith("setters go unchecked: both") for note in verified.suite("no_methods")["notes"])


def test_a_method_without_a_twin_is_no_pass(verified):
    assert "no twin of press()" in gaps(verified, "lacking")[0]


def test_explore_walks_a_class_whose_calls_can_be_listed(project):
    result = project.report("explore", "switch", "stuck")
    assert result.suite("switch")["explored"] == {"states": 4, "transitions": 12, "complete": True}
    assert_agrees(result, "switch")
    assert_diverges(result, "stuck")
