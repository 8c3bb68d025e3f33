"""The hint of a NumPy array or scalar.

What the annotation leaves open is taken from the suite's cases: if they give `points` a float32 array of the shape
(4, 2), drawn ones are float32 too, have two axes, and mostly two columns.
Where neither tells, an array is float64, with as many axes as the function's source uses.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from crosshost.suite.conventions import Conventions
from crosshost.values.bounds import Bounds
from crosshost.values.codecs.arrays import ARRAYS, NumericArray, cast, shortest
from crosshost.values.numpy_values import as_lists, from_numpy, to_numpy
from crosshost.values.stored import Json, ValueProblem, is_tag, restore, store
from crosshost.worker.hints.array_annotations import ArrayType
from crosshost.worker.hints.containers import Alias
from crosshost.worker.hints.drawing import Drawing, from_typed
from crosshost.worker.hints.hint import Hint, Misfit, expect
from crosshost.worker.hints.records import Record
from crosshost.worker.hints.scalars import Coded, Integer, OneOf, Real

# The longest axis of an array with one axis, and with more. The last is drawn only in extreme cases.
_LONGEST = (1, 3, 3, 6, 6, 12, 80)
_LONGEST_OF_SEVERAL = (2, 3, 3, 4, 6)
_EMPTY_SHARE = 0.04
# How often an axis is as long as one of an earlier array in the call, since most functions of two arrays need that.
_MATCHING_SHARE = 0.92
# How often an axis keeps an example's size: the first counts rows, but others often have a meaning, as x and y.
_KEPT_FIRST_SHARE = 0.25
_KEPT_LATER_SHARE = 0.85
# A larger example lends its sizes only to short axes.
_MOST_DRAWN_ITEMS = 400
_MOST_EXAMPLES = 50

Layout = tuple[str, tuple[int, ...] | None]


class Array(Coded):
    def __init__(self, declared: ArrayType, conventions: Conventions):
        super().__init__(NumericArray, ARRAYS, conventions.form(ARRAYS), conventions.ranges)
        self.declared = declared
        if declared.is_scalar:
            self.type_name = ""
        if not declared.dtypes:
            self.problem = "has a dtype that can't be carried to the port: only numbers and bool can"
        # By function and parameter, the dtypes and shapes that the suite's cases give it.
        self._examples: dict[tuple[str, str], list[Layout]] = {}
        # The same for a parameter that has no example, going by the function's source.
        self._guesses: dict[tuple[str, str], list[Layout]] = {}
        self._item_hints: dict[str, Hint] = {}

    @property
    def names_64_bits(self) -> bool:
        """Whether int64 is the annotation's own choice, and not just what NumPy makes of whole numbers."""
        return self.declared.dtypes in (("int64",), ("uint64",))

    def read(self, value: Any) -> Any:
        """An array keeps its own dtype, as it would in a call. Plain data gets the hint's."""
        value = from_typed(value)
        if from_numpy(value) or (self.problem and not is_tag(value)):
            return value
        declared, array = self.declared, self._from_plain(value)
        expect(declared.is_loose or (array.shape is None) == declared.is_scalar, value, self._wanted)
        return value if declared.is_loose else to_numpy(array)

    @property
    def _wanted(self) -> str:
        dtypes = self.declared.dtypes
        items = dtypes[0] if len(dtypes) == 1 else "numbers"
        return items.removesuffix("s") if self.declared.is_scalar else f"array of {items}"

    def _from_plain(self, value: Any) -> NumericArray:
        shape, items = [], [value]
        while items and all(isinstance(item, list | tuple) for item in items):
            expect(len(set(map(len, items))) == 1, value, f"{self._wanted}: its rows differ in length")
            shape.append(len(items[0]))
            items = [inner for item in items for inner in item]
        items = [array.nested() if (array := from_numpy(item)) else item for item in items]
        for dtype in self.declared.dtypes:
            with suppress(ValueError):
                return NumericArray.of(dtype, tuple(shape) or None, items)
        raise Misfit(f"{value!r:.60} is no {self._wanted}")

    def holds(self, value: Any) -> bool:
        declared, array = self.declared, from_numpy(value)
        if not array or array.dtype not in declared.dtypes or (array.shape is None) != declared.is_scalar:
            return False
        wanted, shape = declared.shape, array.shape or ()
        return wanted is None or (
            len(wanted) == len(shape) and all(size in (None, given) for size, given in zip(wanted, shape, strict=True))
        )

    def note_example(self, function: str, name: str, stored: Json) -> None:
        with suppress(Misfit, ValueProblem):
            value = self.read(restore(stored))
            array = from_numpy(value) or self._from_plain(value)
            known = self._examples.setdefault((function, name), [])
            layout = array.dtype, array.shape
            is_new = layout not in known and (len(known) < _MOST_EXAMPLES or not _has_alike(known, array))
            if is_new and self.holds(to_numpy(array)):
                known.append(layout)

    def note_axes(self, function: str, name: str, axes: int) -> None:
        if axes > 1 and self.declared.shape is None and self.declared.dtypes and not self.declared.is_scalar:
            self._guesses[function, name] = [(self.declared.dtypes[0], (rows, *[3] * (axes - 1))) for rows in (3, 4)]

    def _layouts(self, function: str, name: str) -> list[Layout]:
        """From this parameter's examples, or else from its use, or else from its namesakes in other functions."""
        namesakes = (layout for (_, other), known in self._examples.items() if other == name for layout in known)
        return self._examples.get((function, name)) or self._guesses.get((function, name)) or list(namesakes)

    def fresh(self, drawing: Drawing, name: str) -> Json:
        layouts = self._layouts(drawing.function, name)
        dtype, example = drawing.random.choice(layouts) if layouts else (self.declared.dtypes[0], None)
        shape = None if self.declared.is_scalar else self._shape(drawing, example)
        item = self._item_hint(dtype)
        array = NumericArray.of(
            dtype, shape, [restore(item.draw(drawing, name)) for _ in range(math.prod(shape or ()))]
        )
        is_plain = shape is None and dtype == self.declared.dtypes[0]
        return store(shortest(array.items[0], dtype)) if is_plain else ARRAYS.store(array)

    def _shape(self, drawing: Drawing, example: tuple[int, ...] | None) -> tuple[int, ...]:
        random, wanted = drawing.random, self.declared.shape
        if wanted is None:
            wanted = (None,) * (1 if example is None else len(example))
        earlier = [
            array.shape for _, value in drawing.in_this_call.values if (array := from_numpy(value)) and array.shape
        ]
        partner = earlier[-1] if earlier and random.random() < _MATCHING_SHARE else ()
        if len(partner) == len(wanted) and (len(wanted) == 1 or random.random() < _MATCHING_SHARE):
            sizes = list(partner)
        else:
            sizes = [self._size(drawing, axis, len(wanted), example) for axis in range(len(wanted))]
            if example and len(set(example)) == 1 and random.random() < _KEPT_LATER_SHARE:
                sizes = [sizes[0]] * len(sizes)
            if partner and sizes:
                # As for `matrix @ vector`, or for one label to each row.
                sizes[0] = random.choice((partner[0], partner[-1]))
        return tuple(drawn if size is None else size for size, drawn in zip(wanted, sizes, strict=True))

    def _size(self, drawing: Drawing, axis: int, axes: int, example: tuple[int, ...] | None) -> int:
        random = drawing.random
        is_kept = example and random.random() < (_KEPT_LATER_SHARE if axis else _KEPT_FIRST_SHARE)
        if example and is_kept and example[axis] ** axes <= _MOST_DRAWN_ITEMS:
            return example[axis]
        lengths = _LONGEST_OF_SEVERAL if axes > 1 else _LONGEST if drawing.wants_extreme() else _LONGEST[:-1]
        # A list of no rows can't tell the port how many columns it has.
        least = 0 if axes == 1 and random.random() < _EMPTY_SHARE else 1
        least = max(least, 0 if axis else self.bounds.min_length or 0)
        most = least and least - 1 + random.choice(lengths)
        return random.randint(least, max(least, most if axis else min(most, self.bounds.max_length or most)))

    def _item_hint(self, dtype: str) -> Hint:
        if dtype not in self._item_hints:
            self._item_hints[dtype] = hint = _item_hint(dtype, self)
            if "float" in dtype or "int" in dtype:
                hint.bounds = replace(self.bounds, min_length=None, max_length=None)
        return self._item_hints[dtype]

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        if self.declared.is_loose and not self.holds(value):
            array = from_numpy(value) or self._from_plain(value)
        elif not self.holds(value) or not (array := from_numpy(value)):  # type: ignore[assignment]
            return False
        else:
            axes = 1 if self.declared.shape is None else len(self.declared.shape)
            usual = [(self.declared.dtypes[0], None if self.declared.is_scalar else (1,) * axes)]
            if not _has_alike(self._layouts(drawing.function, name) or usual, array):
                return False
        lengths = Bounds(min_length=self.bounds.min_length, max_length=self.bounds.max_length)
        if array.shape and not (lengths.admit(value) and (len(array.shape) == 1 or array.items)):
            return False
        item = self._item_hint(array.dtype)
        return all(item.admits(shortest(one, array.dtype), drawing, name) for one in array.items)

    def extreme(self, value: Any) -> tuple[Json, ...] | None:
        if not (array := from_numpy(value)):
            return None
        return next(filter(None, map(self._item_hint(array.dtype).extreme, array.items)), None)


def _has_alike(layouts: Iterable[Layout], array: NumericArray) -> bool:
    """Whether one of them has the array's dtype and number of axes."""
    return any(dtype == array.dtype and len(shape or ()) == len(array.shape or ()) for dtype, shape in layouts)


class _WholeItem(Integer):
    """An integer that its dtype can hold."""

    def __init__(self, dtype: str, owner: Array):
        super().__init__("int", owner.ranges)
        self._dtype, self._bits = dtype, int(dtype.partition("int")[2])

    def bounds_for(self, drawing: Drawing, name: str) -> Bounds:
        bounds, is_signed = super().bounds_for(drawing, name), self._dtype[0] == "i"
        half = 2 ** (self._bits - 1)
        least, most = (-half, half - 1) if is_signed else (0, 2 * half - 1)
        # All of a narrow dtype's values are ordinary, as a pixel's and a sample's are. A wide one's limits are extreme.
        is_narrow = self._bits <= 16
        if (is_narrow or not is_signed) and (bounds.low is None or bounds.low < least):
            bounds = replace(bounds, ge=least)
        if is_narrow and (bounds.high is None or bounds.high > most):
            bounds = replace(bounds, le=most)
        return bounds

    def admits(self, value: Any, drawing: Drawing, name: str) -> bool:
        try:
            return super().admits(cast(value, self._dtype), drawing, name)
        except ValueError:
            return False

    def extreme(self, value: Any) -> tuple[Json, ...] | None:
        return super().extreme(value) if self._bits > 16 else None


def _item_hint(dtype: str, owner: Array) -> Hint:
    if dtype == "bool":
        return OneOf([False, True])
    return Real("float", owner.ranges) if "float" in dtype else _WholeItem(dtype, owner)


def note_examples(hint: Hint, stored: Json, function: str, name: str) -> None:
    """Tells each array's hint within this one what a case gives it."""
    for option in hint.options:
        if isinstance(option, Array):
            option.note_example(function, name, stored)
        elif isinstance(option, Alias):
            note_examples(option.parts[0], stored, function, name)
        elif type(stored) in (list, dict) and not is_tag(stored):
            for key, member in stored.items() if type(stored) is dict else enumerate(stored):
                if inner := option.member(key):
                    is_field = isinstance(option, Record) and type(key) is str
                    note_examples(inner, member, function, str(key) if is_field else name)


def bytes_are_lists(parameters: Iterable[Hint], results: Iterable[Hint], *, is_given_arrays: bool) -> bool:
    """Whether a Uint8Array from the port stands for an array of uint8. It does unless a result may be `bytes`."""
    parts = [part for hint in results for part in hint.walk()]
    if any(isinstance(part, Coded) and bytes in part.codec.types for part in parts):
        return False
    arrays = [hint for hint in parameters if isinstance(hint, Array)]
    arrays += [part for part in parts if isinstance(part, Array) and part.declared.dtypes == ("uint8",)]
    return is_given_arrays or any(not array.declared.is_scalar for array in arrays)


def numpy_view(value: Any, hint: Hint | None, *, form: str | None, inbound: bool) -> Any:
    """A NumPy array or scalar as the port has it. Results are compared as lists, whatever holds them in the port."""
    if not inbound:
        return as_lists(value)
    if not (array := from_numpy(value)):
        raise ValueProblem(f"is a {type(value).__name__} of {value.dtype}, which can't be carried to the port")
    return array.for_port(typed=form != "array", keeps_64_bits=isinstance(hint, Array) and hint.names_64_bits)
