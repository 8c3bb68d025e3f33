"""`record --from-pytest`: the project's own tests become the port's cases."""

import json

import pytest

from support.projects import Project
from support.twins import assert_agrees, assert_diverges, call

CODE = """
import functools
from decimal import Decimal

def _logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

def double(x, *, extra=0):
    return 2 * x + extra
@_logged
def quadruple(x):
    return double(double(x))
def is_big(amount: Decimal) -> bool:
    return amount > 100
def first(items, key=None):
    return items.pop(0)
@functools.cache
def cached(x):
    return x

class Tally:
    def __init__(self, start=0):
        self.total = start
    def add(self, x):
        self.total += double(x)
    @staticmethod
    def zero():
        return 0
"""
PORT = """
export const double = (x, { extra = 0 } = {}) => 2 * x + extra;
export const quadruple = (x) => 4 * x, isBig = (amount) => amount > 100, first = (items) => items.shift();
export const cached = (x) => x;
export class Tally {
  constructor(public total = 0) {}
  add(x) { this.total += 2 * x; }
  static zero() { return 0; }
}
"""
TESTS = """
import threading
from decimal import Decimal
from unittest.mock import MagicMock
import pytest
import shop
from shop import Tally, double as twice

AT_IMPORT = shop.cached(1)

@pytest.mark.parametrize("x", [1, 777])
def test_table(x):
    assert twice(x) == twice(x) == 2 * x
def test_keywords():
    assert shop.double(x=5, extra=1) == 11
def test_outermost():
    assert shop.quadruple(10) == 40
def test_typed():
    assert shop.is_big(Decimal("100.5"))
def test_changed_argument():
    assert shop.first([1, 2]) == 1
def test_cached():
    assert shop.cached(2) == 2
def test_thread():
    thread = threading.Thread(target=twice, args=[6])
    thread.start()
    thread.join()
def test_mock():
    shop.first([MagicMock()])
def test_callback():
    shop.first([1], key=id)
def test_odd_value():
    shop.first([object()])
def test_unnamed_type():
    class Point:
        x = 1
    shop.first([Point()])
def test_patched(monkeypatch):
    monkeypatch.setattr(shop, "double", lambda x: 0)
    assert shop.quadruple(11) == 0

@pytest.fixture
def tally():
    return Tally(5)
def test_life(tally):
    tally.add(1)
    tally.add(Tally.zero())
def test_changed_from_outside():
    tally = Tally()
    tally.add(2)
    tally._offset = 9
    tally.add(3)
def test_subclass():
    class Other(Tally): ...
    Other().add(4)
def test_built_from_a_mock():
    Tally(MagicMock()).add(5)  # `+=` is no call that a stub can take.
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("captured"), 'hosts = ["node"]\nnames = "camelCase"')
    project.configure('types = { Decimal = "number" }')
    for name, member in (("shop", ""), ("tally", ":Tally")):
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "shop{member}"\nport = "shop.ts{member}"')
    for name, text in {"shop.py": CODE, "shop.ts": PORT, "tests/test_shop.py": TESTS}.items():
        project.write(name, text)
    project.recording = project.record("--from-pytest", "tests")
    return project


def captured(project, suite):
    cases = json.loads((project.root / "fixtures" / suite / "captured.json").read_text())
    return {case["name"].removeprefix("tests/test_shop.py::"): case for case in cases}


def test_outermost_calls_are_kept_once_and_named_after_their_tests(project):
    cases = {name: case["commands"] for name, case in captured(project, "shop").items()}
    assert cases["test_table[777]"] == [call("double", 777)]
    assert cases["test_keywords"] == [call("double", 5, extra=1)]
    assert cases["test_outermost"] == [call("quadruple", 10)]
    assert cases["test_typed"] == [call("is_big", {"#decimal": "100.5"})]
    assert cases["test_changed_argument"] == [call("first", [1, 2])]
    assert cases["test_cached"] == [call("cached", 2)]
    assert cases["test_thread"] == [call("double", 6)]
    assert f"shop: kept {sum(map(len, cases.values()))} calls" in project.recording.out


def test_an_object_is_kept_from_its_constructor_until_it_is_changed_from_outside(project):
    cases = captured(project, "tally")
    life = next(case for name, case in cases.items() if name.startswith("test_life") and len(case["commands"]) == 2)
    assert (life["spec"], life["commands"]) == ({"start": 5}, [call("add", 1), call("add", 0)])
    assert cases["test_changed_from_outside"]["commands"] == [call("add", 2)]
    assert not {"test_subclass", "test_built_from_a_mock"} & cases.keys()


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("test_mock", "a mock"),
        ("test_callback", "a callback"),
        ("test_odd_value", "of the type object"),
        ("test_unnamed_type", "the type Point, which its type hint doesn't name"),
        ("test_changed_from_outside", "changed from outside"),
        ("test_subclass", "a subclass"),
    ],
)
def test_it_says_why_a_call_was_not_kept(project, test, reason):
    (line,) = (line for line in project.recording.out.splitlines() if "not kept" in line and line.endswith(test))
    assert reason in line


def test_the_cases_outlive_a_plain_record_and_check_the_port(project):
    assert "unchanged" in project.record("shop").out
    project.write("shop.ts", PORT.replace("2 * x + extra", "(2 * x + extra) % 1000"))
    result = project.verify()
    assert_agrees(result, "tally")
    assert_diverges(result, "shop")
    assert result.finding()["case"] == "tests/test_shop.py::test_table[777]"


def test_failing_tests_record_nothing(project):
    before = project.golden("shop").read_bytes(), captured(project, "shop")
    project.write("broken/test_broken.py", "import shop\ndef test_it(): assert shop.double(123) == 0")
    result = project.run("record", "--from-pytest", "broken")
    assert result.exit == 1 and "nothing was recorded" in result.text and "test_it" in result.text
    assert (project.golden("shop").read_bytes(), captured(project, "shop")) == before


def test_a_call_that_singledispatch_hands_on_is_kept(tmp_path):
    python = """
        from functools import singledispatch

        @singledispatch
        def size(value):
            return 1

        @size.register
        def _(value: str):
            return len(value)
    """
    project = Project(tmp_path).add("size", python, "export const size = () => 1;", cases={}, export="size")
    project.write("test_size.py", "from size import size\ndef test_it():\n    assert size(7) + size('abc') == 4\n")
    assert project.run("record", "--from-pytest", "test_size.py").exit == 0
    finding = project.verify().finding()
    assert (finding["expected"]["result"], finding["actual"]["result"]) == (3, 1)
