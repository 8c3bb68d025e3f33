"""NumPy arrays and scalars as arguments, against real ports."""

import json

import pytest

from support.projects import Project

PYTHON = """
from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@dataclass
class Series:
    stamps: NDArray[np.int64]
    weight: np.float32


def kinds(plain: np.ndarray, single: NDArray[np.float32], flags: NDArray[np.bool_], series: Series) -> list[str]:
    assert (plain.dtype, single.dtype, flags.dtype, series.stamps.dtype) == ("float64", "float32", "bool", "int64")
    assert type(series.weight) is np.float32
    return KINDS


def echo(values: NDArray[np.float32], loose: ArrayLike | None, scale: np.float32, count: np.int64):
    return [values, loose, scale, count, [math.copysign(1, one) for one in values if one == 0]]


def negate(values: np.ndarray) -> None:
    values *= -1


def invert(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pixels[:1] = 7
    return 255 - pixels


def first_column(grid: np.ndarray) -> np.ndarray:
    assert (grid.dtype, grid.ndim) == ("int16", 2)
    return grid[:, 0]


def unhinted(counts):
    return counts[::-1]
"""
PORT = """
type Numbers = Float64Array | number[];
export const kinds = (plain: any, single: any, flags: any, series: any) =>
  [plain, single, flags, series.stamps].map((one) => one.constructor.name);
export const echo = (values: Numbers, loose: unknown, scale: number, count: number) =>
  [values, loose, scale, count, [...values].filter((one) => one === 0).map((one) => (Object.is(one, -0) ? -1 : 1))];
export function negate(values: Numbers) { for (let at = 0; at < values.length; at++) values[at] *= -1; }
export const invert = (pixels: Uint8Array) => Uint8Array.from(pixels.fill(7, 0, 1), (one) => 255 - one);
export const first_column = (grid: Int16Array[]) => Int16Array.from(grid, (row) => row[0]);
export const unhinted = (counts: Numbers) => counts.map((one) => one + 0).reverse();
"""
TYPED = ["Float64Array", "Float32Array", "Array", "BigInt64Array"]
CALLS = [
    {"call": "echo", "args": [{"#ndarray": "float32[5] NaN -Infinity -0.0 0.0 0.1"}, [1, 2], 0.1, 3]},
    {"call": "negate", "args": [{"#ndarray": "float64[1] NaN"}]},
    {"call": "first_column", "args": [{"#ndarray": "int16[2,3] 11 12 13 14 15 16"}]},
    {"call": "unhinted", "args": [{"#ndarray": "int64[3] 1 2 3"}]},
]
FILTER_PY = """
import numpy as np

class Filter:
    def __init__(self, taps: np.ndarray):
        assert taps.dtype == "float32"
        self.taps = taps

    def load(self, taps: np.ndarray) -> None:
        self.taps[: len(taps)] = taps[: len(self.taps)]
"""
FILTER_TS = """
export class Filter {
  constructor(public taps: Float32Array) {}
  load(taps: Float64Array) { this.taps.set(taps.subarray(0, this.taps.length)); }
}
"""


def add(project, name, port=PORT, settings="", kinds=TYPED):
    project.write(f"{name}.py", f"{PYTHON}\nKINDS = {kinds}\n")
    project.write(f"{name}.ts", port)
    project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}"\nport = "{name}.ts"')
    project.configure(f"generate = {{ cases = 6, steps = 20 }}\n{settings}")
    project.write_cases(name, {"written": CALLS})


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("numpy"))
    add(project, "typed")
    add(project, "lists", settings='types = { ndarray = "array" }', kinds=["Array"] * 4)
    project.add("filter", FILTER_PY, FILTER_TS, export="Filter", settings="generate = { cases = 6, steps = 20 }")
    project.write("fixtures/filter/spec.json", json.dumps({"taps": {"#ndarray": "float32[2] 0.1 0.2"}}))
    add(
        project,
        "copies",
        PORT.replace(
            "function negate(values: Numbers) {", "function negate(values: Numbers) { values = values.slice();"
        ),
    )
    add(project, "column", PORT.replace("row[0])", "Math.min(row[0], 10))"))
    project.record()
    return project


def test_faithful_ports_agree_and_no_step_raises(project):
    result = project.verify("typed", "lists", "filter")
    assert result.exit == 0, result.text
    assert not any("AssertionError" in project.golden(name).read_text() for name in ("typed", "lists", "filter"))


def test_an_array_that_only_the_reference_changes_is_a_finding(project):
    finding = project.verify("copies", "--explain", "0").finding()
    assert list(finding["expected"]["state"]["#arguments"]) == ["values"] and finding["actual"]["state"] is None


def test_a_failing_array_is_shrunk_and_shown_with_its_dtype(project):
    result = project.verify("column")
    assert "first_column(int16([[11]]))" in result.text


def test_a_written_array_that_does_not_fit_is_refused(tmp_path):
    project = Project(tmp_path)
    add(project, "typed")
    project.write_cases("typed", {"ragged": [{"call": "negate", "args": [[[1, 2], [3]]]}]})
    result = project.run("record")
    assert result.exit == 2 and "cases.json" in result.text and "its rows differ in length" in result.text
