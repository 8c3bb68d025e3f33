"""NumPy's values in stored form."""

import subprocess
import sys

import numpy as np
import pytest

from crosshost.suite.conventions import Conventions
from crosshost.values.readable import readable
from crosshost.values.simpler import simpler, weight
from crosshost.values.stored import scalar_in
from crosshost.worker.hints.array_axes import axes_used
from crosshost.worker.hints.catalogue import Hints
from crosshost.worker.hints.drawing import as_typed, from_typed
from crosshost.worker.hints.hint import Misfit


@pytest.mark.parametrize(
    ("value", "content"),
    [
        (np.array([0.1, np.nan, -np.inf, -0.0], np.float32), "float32[4] 0.1 NaN -Infinity -0.0"),
        (np.array([[1, 2], [3, 4]], np.int8).T, "int8[2,2] 1 3 2 4"),
        (np.array([2**64 - 1], np.uint64), "uint64[1] 18446744073709551615"),
        (np.array([True, False]), "bool[2] true false"),
        (np.zeros((0, 3)), "float64[0,3]"),
        (np.array(1.5), "float64[] 1.5"),
        (np.float16(0.1), "float16 0.1"),
    ],
)
def test_a_value_comes_back_bit_for_bit(value, content):
    assert as_typed(value) == {"#ndarray": content}
    back = from_typed({"#ndarray": content})
    assert (type(back), back.dtype, back.shape, back.tobytes()) == (
        type(value),
        value.dtype,
        value.shape,
        value.tobytes(),
    )


@pytest.mark.parametrize(
    "content",
    [
        "",
        "int8[1] 300",
        "int8[1] 0.5",
        "float64[3] 1 2",
        "complex64[1] 1",
        "bool[1] 1",
        "int8[1] [1]",
        "int8[9999999999,0]",
    ],
)
def test_a_malformed_tag_is_no_array(content):
    assert scalar_in({"#ndarray": content}) is None


def test_shrinking_keeps_the_dtype_and_the_axes():
    stored = {"#ndarray": "float32[2,2] 7.25 NaN 0.1 3.0"}
    while lighter := [one for one in simpler(stored) if "0.1" in one["#ndarray"] and weight(one) < weight(stored)]:
        stored = lighter[0]
    assert readable(stored, 80) == "float32([[0.1]])"


def test_the_harness_and_plain_hints_need_no_numpy():
    code = """
import sys
import crosshost.cli
from crosshost.suite.conventions import Conventions
from crosshost.values.readable import readable
from crosshost.values.simpler import simpler
from crosshost.worker.hints.catalogue import Hints
stored = {"#ndarray": "int8[2] 1 2"}
assert readable(stored, 80) == "int8([1, 2])" and list(simpler(stored))
assert Hints(Conventions()).of(list[float] | None).read([1.5]) == [1.5]
sys.exit("numpy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_source_tells_the_number_of_axes():
    def uses(grid, image, points, matrix, row):
        height, width, _ = image.shape
        return grid[height, width], np.sum(points, axis=1), np.linalg.det(matrix), row[:, None], row.sum(axis=0)

    assert [axes_used(uses, name) for name in ("grid", "image", "points", "matrix", "row")] == [2, 3, 2, 2, 1]


def test_a_float_takes_a_numpy_scalar_but_no_array():
    hint = Hints(Conventions()).of(float)
    assert type(hint.read({"#ndarray": "float32 0.5"})) is np.float32
    with pytest.raises(Misfit):
        hint.read({"#ndarray": "float32[1] 0.5"})
