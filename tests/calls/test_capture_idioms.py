"""`record --from-pytest` keeps the idioms of libraries: constants, copies, fluent methods and assigned options."""

import json

import pytest

from support.projects import Project
from support.twins import assert_agrees, assert_diverges, call

CODE = """
from collections import UserDict

class Day:
    __slots__ = ("day", "nth")
    def __init__(self, number, nth=None):
        self.day, self.nth = number, nth
    def __call__(self, nth):
        return Day(self.day, nth)

MONDAY = Day(1)

class Engine:
    def __init__(self):
        self._hidden = 1

class Plan:
    def __init__(self, days=(), unit="day"):
        self._days, self._unit, self._steps = [one.day * (one.nth or 1) for one in days], unit, 0
        self._pending = self._count()
        self.options, self.limits, self.engine = UserDict(is_loud=False), {"most": 9}, Engine()
        self.scale, self.note = 1, ""
    def _count(self):
        yield from self._days
    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "_pending"}
    def __setstate__(self, state):
        vars(self).update(state)
        self._pending = self._count()
    def advance(self):
        self._steps += 1
        return self
    def total(self, extra=None):
        total = min((sum(self._days) + self._steps) * self.scale, self.limits["most"])
        return f"{total} {self._unit}" + "!" * self.options["is_loud"]

class Code:
    def __init__(self, text):
        self._parts = text.split(".")
    @property
    def major(self):
        return self._parts[0]

def size(values):
    return len(values)
def describe(code):
    return code.major
"""
PORT = """
export class Day {
  constructor(public day, public nth = null) {}
}
export class Code {
  #text;
  constructor(text) { this.#text = text; }
  get major() { return this.#text.split(".")[0]; }
}
export const describe = (code) => code.major, size = (values) => values.length;
export class Plan {
  #sum; #unit; #steps = 0;
  options = { isLoud: false };
  limits = new Map([["most", 9]]);
  scale = 1;
  constructor(days = [], unit = "hour") {
    this.#sum = days.reduce((sum, one) => sum + (one instanceof Day ? one.day * (one.nth ?? 1) : NaN), 0);
    this.#unit = unit;
  }
  get note() { return ""; }
  advance() { this.#steps++; return this; }
  total() {
    const total = Math.min((this.#sum + this.#steps) * this.scale, this.limits.get("most"));
    return `${total} ${this.#unit}${this.options.isLoud ? "!" : ""}`;
  }
}
"""
TESTS = """
import copy, pickle
import numpy
from plans import MONDAY, Code, Plan, describe, size

def test_constants():
    assert Plan([MONDAY, MONDAY(2)]).total() == "3 day"
def test_copy():
    plan = Plan().advance()
    twin, thawed = copy.deepcopy(plan), pickle.loads(pickle.dumps(plan))
    assert twin.total(1) == thawed.total(2) == "1 day"
def test_options():
    plan = Plan().advance()
    plan.options["is_loud"], plan.limits["most"], plan.scale = True, 2, 3
    assert plan.total() == "2 day!"
def test_more_than_options():
    plan = Plan().advance()
    plan.scale, plan._steps = 2, 4
    plan.total()
def test_read_only_in_the_port():
    plan = Plan().advance()
    plan.note = "x"
    plan.total()
def test_odd_argument():
    plan = Plan()
    plan.total(slice(1))
    plan.advance()
def test_arrays():
    values = numpy.array([0.5, 2], "float32")
    size(values), size([values[0], numpy.int64(3)]), size(numpy.array([1j]))
def test_other_suite():
    describe(Code("1.2"))
"""
CONFIG = """
[tool.crosshost.suites.plan]
reference = "plans:Plan"
port = "plans.ts:Plan"
observe = ["scale"]
generate = { cases = 20, steps = 3 }

[tool.crosshost.suites.code]
reference = "plans:Code"
generate = { cases = 1, steps = 1 }
port = "plans.ts:Code"

[tool.crosshost.suites.plans]
reference = "plans"
port = "plans.ts"
only = ["describe", "size"]
"""
ADVANCE, MONDAY = call("advance"), {"#class": "Day", "number": 1, "nth": None}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("idioms"), 'hosts = ["node"]\nnames = "camelCase"')
    project.configure(CONFIG)
    for name, text in {"plans.py": CODE, "plans.ts": PORT, "test_it.py": TESTS}.items():
        project.write(name, text)
    project.write("fixtures/plan/spec.json", '{"unit": "day"}')
    project.record("--from-pytest", "test_it.py")
    return project


def captured(project, suite="plan"):
    cases = json.loads((project.root / "fixtures" / suite / "captured.json").read_text())
    return {case["name"].partition("::")[2]: case for case in cases}


def test_an_object_that_no_hint_names_goes_by_its_class(project):
    assert captured(project)["test_constants"]["spec"]["days"] == [MONDAY, MONDAY | {"nth": 2}]


def test_an_object_of_another_suite_goes_by_the_arguments_that_built_it(project):
    code = {"#class": "Code", "text": "1.2"}
    assert captured(project, "plans")["test_other_suite"]["commands"] == [call("describe", code)]


def test_numpy_values_keep_their_dtype(project):
    array, scalars = {"#ndarray": "float32[2] 0.5 2.0"}, [{"#ndarray": "float32 0.5"}, 3]
    assert captured(project, "plans")["test_arrays"]["commands"] == [call("size", array), call("size", scalars)]


@pytest.mark.parametrize(
    ("test", "commands"),
    [
        ("test_copy (2)", [ADVANCE, call("total", 1)]),
        ("test_copy (3)", [ADVANCE, call("total", 2)]),
        (
            "test_options",
            [
                ADVANCE,
                {"set": "options.is_loud", "value": True},
                {"set": "limits.most", "value": 2},
                {"set": "scale", "value": 3},
                call("total"),
            ],
        ),
        ("test_more_than_options", [ADVANCE, {"set": "scale", "value": 2}]),
        ("test_read_only_in_the_port", [ADVANCE]),
        ("test_odd_argument", [ADVANCE]),
    ],
)
def test_the_calls_that_are_kept(project, test, commands):
    assert captured(project)[test]["commands"] == commands


def test_the_cases_tell_a_right_port_from_one_that_ignores_an_option(project):
    result = project.verify()
    assert_agrees(result, "plan")
    assert_agrees(result, "plans")
    project.write("plans.ts", PORT.replace('"!"', '""'))
    assert_diverges(project.verify("plan"), "plan")
