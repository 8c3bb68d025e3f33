"""Between NumPy's own objects and NumericArray. NumPy is no dependency: only building one of its values imports it."""

import importlib
import math
from typing import Any

from crosshost.values.codecs.arrays import DTYPES, NumericArray
from crosshost.values.stored import ValueProblem

# A Python number stands for a scalar of these dtypes, as it computes much the same.
_PYTHON_DTYPES = ("bool", "int64", "float64")


def is_numpy(kind: type) -> bool:
    """Whether it is the class of NumPy's arrays, or of one of its scalars."""
    return kind.__module__ == "numpy" and hasattr(kind, "tolist")


def from_numpy(value: Any) -> NumericArray | None:
    """None for any other value, for a subclass such as a masked array, and for a dtype such as complex or object."""
    if not is_numpy(type(value)) or value.dtype.name not in DTYPES:
        return None
    if type(value).__name__ == "ndarray":
        return NumericArray(value.dtype.name, value.shape, tuple(value.ravel().tolist()))
    return None if value.shape else NumericArray(value.dtype.name, None, (value.item(),))


def needs_tag(array: NumericArray) -> bool:
    return array.shape is not None or array.dtype not in _PYTHON_DTYPES


def to_numpy(array: NumericArray) -> Any:
    try:
        numpy = importlib.import_module("numpy")
    except ImportError:
        raise ValueProblem("is a NumPy array, and the reference's Python has no numpy") from None
    flat = numpy.array(array.items, array.dtype)
    return flat[0] if array.shape is None else flat.reshape(array.shape).copy()


def as_lists(value: Any) -> Any:
    """A copy as plain data. Each NaN is the same object, so that two copies of an unchanged array are equal."""

    def with_one_nan(item: Any) -> Any:
        return list(map(with_one_nan, item)) if type(item) is list else math.nan if item != item else item

    has_nan = value.dtype.kind == "f" and (value != value).any()
    return with_one_nan(value.tolist()) if has_nan else value.tolist()
