"""Ports of another shape: a reducer or free functions for a class, a function of the user's own, several files."""

import subprocess

import pytest

from support.projects import Project

PURSE_PY = """
from typing import Self

class Purse:
    def __init__(self, coins: list[int], *, limit: int = 50) -> None:
        if limit < 0:
            raise ValueError(limit)
        self.coins, self._limit = coins, limit

    @property
    def total(self) -> int:
        return sum(self.coins)

    @property
    def limit(self) -> int:
        return self._limit

    @limit.setter
    def limit(self, limit: int) -> None:
        self._limit = limit

    def add(self, coin: int) -> Self:
        if self.total + coin > self._limit:
            raise ValueError(coin)
        self.coins.append(coin)
        return self

    def take(self) -> int:
        return self.coins.pop()

    def holds_more_than(self, other: "Purse") -> bool:
        return self.total > other.total
"""
PURSE_JS = """
export function open({ coins, limit = 50 }) {
  return limit < 0 ? { ok: false } : { ok: true, value: { coins, limit } };
}
export const sum = (purse) => purse.coins.reduce((a, b) => a + b, 0);
export const put = (purse, coin) =>
  sum(purse) + coin > purse.limit ? { ok: false } : { ok: true, value: { ...purse, coins: [...purse.coins, coin] } };
export const take = (purse) =>
  purse.coins.length
    ? { ok: true, next: { ...purse, coins: purse.coins.slice(0, -1) }, value: purse.coins.at(-1) }
    : { ok: false };
export const withLimit = (purse, limit) => ({ ...purse, limit });
export const holdsMoreThan = (purse, other) => sum(purse) > sum(other);
"""
PURSE = """
reference = "purse:Purse"
fails = { ok = "ok", value = "value" }
calls.__init__ = { port = "open", keywords = "all" }
calls.add = { port = "put", returns = "state" }
calls.take = { returns = { state = "next", value = "value" } }
calls.total = { port = "sum" }
calls."limit=" = { port = "withLimit", returns = "state" }
"""
PURSE_CASES = [
    {
        "name": "named",
        "spec": {"coins": [1]},
        "commands": [
            {"new": "Purse", "args": [[2]], "as": "other"},
            {"on": "other", "call": "add", "args": [3], "as": "same"},
            {"on": "same", "call": "add", "args": [4]},
            {"on": "other", "call": "take"},
            {"call": "add", "args": [3]},
            {"call": "holds_more_than", "args": [{"#ref": "other"}]},
            {"set": "limit", "value": 0},
            {"call": "add", "args": [1]},
            {"new": "Purse", "args": [[]], "kwargs": {"limit": -1}, "as": "refused"},
        ],
    }
]

ANGLE_PY = """
class Angle:
    def __init__(self, degrees: int) -> None:
        if degrees < 0:
            raise ValueError(degrees)
        self.degrees = degrees % 12

    @staticmethod
    def right(count: int) -> "Angle":
        return Angle(3 * count)

    def halves(self) -> list["Angle"]:
        return [Angle(self.degrees // 2), Angle(self.degrees - self.degrees // 2)]

    def __add__(self, other: "Angle") -> "Angle":
        return Angle(self.degrees + other.degrees)

    def __lt__(self, other: "Angle") -> bool:
        return self.degrees < other.degrees

    def __str__(self) -> str:
        return f"{self.degrees}h"
"""
ANGLE_JS = """
export function angle(degrees) { return degrees < 0 ? null : degrees % 12; }
export const degrees = (angle) => angle;
export const right = (count) => angle(3 * count);
export const halves = (angle) => [angle >> 1, angle - (angle >> 1)];
export const plus = (a, b) => (a + b) % 12;
export const compare = (a, b) => a - b;
export const toString = (angle) => `${angle}h`;
"""
ANGLE = """
reference = "angle:Angle"
fails = "null"
calls = { __init__ = { port = "angle" }, __lt__ = { port = "twins.mjs:less" } }
"""
CODES_PY = """
def validate(code: int) -> int:
    if code % 2:
        raise ValueError(code)
    return code

def is_valid(code: int) -> bool:
    return code % 2 == 0

def pad(code: int, width: int = 3) -> str:
    return str(code).rjust(width)
"""
CODES = """
reference = "codes"
fails = { ok = "isValid", value = "code" }
calls = { is_valid = { port = "twins.mjs:isValid" }, pad = { keywords = "defaults" } }
"""
FILES = {
    "purse.py": PURSE_PY,
    "purse.mjs": PURSE_JS,
    "in_place.mjs": PURSE_JS.replace("({ ...purse, limit })", "Object.assign(purse, { limit })"),
    "angle.py": ANGLE_PY,
    "angle.mjs": ANGLE_JS,
    "wrong_halves.mjs": ANGLE_JS.replace("angle - (angle >> 1)", "angle >> 1"),
    "codes.py": CODES_PY,
    "validate.mjs": "export default { validate: (code) => (code % 2 ? { isValid: false } : { isValid: true, code }) };",
    "pad.mjs": "export default function pad(code, { width = 3 } = {}) { return String(code).padStart(width); }",
    "twins.mjs": """
        import { compare } from "./angle.mjs";
        export const less = (a, b) => compare(a, b) < 0;
        export const isValid = (codes, code) => codes.validate(code).isValid;
    """,
}
RIGHT = ("purse", "angle", "codes")


def new_project(root, suites):
    project = Project(root, 'hosts = ["node"]\nnames = "camelCase"\nranges = { int = [-2, 30] }')
    for name, text in FILES.items():
        project.write(name, text)
    for name, settings in suites.items():
        project.configure(f"[tool.crosshost.suites.{name}]\ngenerate = {{ cases = 25, steps = 12 }}\n{settings}")
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    suites = {
        "purse": f'port = "purse.mjs"{PURSE}',
        "in_place": f'port = "in_place.mjs"{PURSE}',
        "angle": f'port = "angle.mjs"{ANGLE}',
        "wrong_halves": f'port = "wrong_halves.mjs"{ANGLE}',
        "codes": f'port = ["pad.mjs", "validate.mjs"]{CODES}',
    }
    project = new_project(tmp_path_factory.mktemp("shapes"), suites)
    project.write_cases("purse", PURSE_CASES)
    project.record()
    return project


def test_right_ports_agree_and_wrong_ones_differ(project):
    result = project.verify("--explain", "0")
    assert {finding["suite"] for finding in result.findings()} == {"in_place", "wrong_halves"}, result.text
    assert not result.report["gaps"], result.text
    assert "the reducer changed its input, at state.limit" in result.text
    assert {path for one in result.findings("wrong_halves") for path in one["paths"]} == {"result[1].degrees"}


def test_exported_tests_call_the_same_functions(project):
    assert project.run("export", *RIGHT, "wrong_halves", "--runner", "node", "--out", "checks").exit == 0

    def run(*suites):
        files = [f"checks/{suite}.test.mjs" for suite in suites]
        return subprocess.run(
            ["node", "--test", *files],
            cwd=project.root,
            capture_output=True,
            text=True,
            timeout=120,
        )

    assert (right := run(*RIGHT)).returncode == 0, right.stdout
    assert run("wrong_halves").returncode == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"put"', '"putt"', 'the `port` of add is "putt", which the port doesn\'t export'),
        ('"sum"', '"twins.mjs:sum"', "which twins.mjs doesn't export"),
        ('"sum"', '"nowhere.mjs:sum"', 'the function "nowhere.mjs:sum" is in no file'),
        ('"sum"', '"twins.mjs"', "names no function"),
        ('"open"', '"opens"', 'exports no class or function "opens"'),
        ("calls.add", "calls.ad", '`calls` names "ad", which is no function of purse:Purse'),
        ('"sum"', '"sum", returns = "state"', "has no object to replace"),
    ],
)
def test_a_mistake_under_calls_is_an_error(tmp_path, old, new, message):
    project = new_project(tmp_path, {"purse": f'port = "purse.mjs"{PURSE.replace(old, new)}'})
    result = project.run("fuzz", "--explain", "0")
    assert result.exit == 2, result.text
    assert message in result.text


def test_a_state_that_cannot_be_read_for_want_of_a_twin_is_no_agreement(tmp_path):
    """In a pattern suite, a missing export is no error."""
    project = Project(tmp_path)
    project.write("lib/box.py", "class Box:\n    @property\n    def size(self) -> int:\n        return 1\n")
    project.write("src/box.mjs", "export const open = () => ({});\n")
    calls = '{ __init__ = { port = "open" }, size = { port = "sizeOf" } }'
    project.configure(f'[tool.crosshost.suites.lib]\nreference = "lib.*:Box"\nport = "src/*.mjs"\ncalls = {calls}\n')
    project.write_cases("lib.box", {"new": []})
    project.run("record")
    result = project.verify()
    assert result.exit == 3 and 'the port lacks "sizeOf"' in result.out, result.text
