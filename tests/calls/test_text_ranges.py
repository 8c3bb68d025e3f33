"""`ranges` for text."""

from random import Random

import pytest

from crosshost.suite.constants import Constants
from crosshost.suite.ranges import TextRange
from crosshost.worker.fuzzer.primitives import Primitives
from crosshost.worker.hints.drawing import Drawing, Seen
from crosshost.worker.hints.scalars import Anything
from support.projects import Project

NARROW = r"""
import re
from dataclasses import dataclass
from typing import Any

@dataclass
class Item:
    sku: str

def f(name: str, item: Item, tags: dict[str, list[str]], extra: Any, loose=None) -> int:
    assert re.fullmatch("[A-Z]{2}-[0-9]+", item.sku) and f"{name}{tags}{extra}{loose}".isascii()
    return len(name) + len(item.sku)
"""
LENGTH = "def f(text: str, times: int) -> int:\n    return len(text)"
LENGTH_TS = "export const f = (text: string) => text.length;"


def test_drawn_and_fuzzed_texts_stay_within_their_ranges(tmp_path):
    project = Project(tmp_path).add(
        "narrow",
        NARROW,
        "export const f = (name: string, item: { sku: string }) => name.length + item.sku.length;",
        export="f",
        cases={"one": [["a", {"sku": "AB-1"}, {}, None, ["text"]]]},
        settings="generate = { cases = 20 }\nranges = { str = 'ascii', sku = '[A-Z]{2}-\\d+' }",
    )
    project.record()
    assert "AssertionError" not in project.golden("narrow").read_text()
    result = project.run("fuzz", "--cases", "40", "--seed", "1", "--explain", "0")
    assert result.exit == 0, result.text


def test_a_finding_that_needs_a_foreign_text_names_the_range_that_ends_it(tmp_path):
    project = Project(tmp_path).add("size", LENGTH, LENGTH_TS, export="f", settings="generate = { cases = 8 }")
    project.record()
    assert 'ranges = { text = "ascii" }' in project.verify().text
    project.configure('ranges = { text = "ascii" }')
    project.record("--regenerate")
    assert project.verify().exit == 0


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ('text = "[a-"', 'the range of "text" is no regular expression'),
        ('int = "ascii"', 'the range of int is the text "ascii", which is for a str'),
        ("str = [0, 5]", "a str has no least and greatest value"),
        ('text = "ASCII"', 'the range "ASCII" would allow only that very text'),
        ('str = "unicode"', 'the range "unicode" would allow only that very text'),
        ('times = "ascii"', 'the range "ascii" is for a str, and "times" holds none'),
        ('text = "a(?!a)a"', "no text could be drawn"),
    ],
)
def test_a_bad_range_is_an_error_at_its_line(tmp_path, ranges, message):
    settings = f"generate = {{ cases = 1 }}\nranges = {{ {ranges} }}"
    result = Project(tmp_path).add("size", LENGTH, LENGTH_TS, export="f", settings=settings).run("record")
    line = len((tmp_path / "pyproject.toml").read_text().splitlines())
    assert result.exit == 2 and f"pyproject.toml:{line}: {message}" in result.text


def test_plain_data_gets_new_texts_only_where_they_are_out_of_range():
    untyped = Anything()
    untyped.ranges = {"str": TextRange("ascii"), "zip": TextRange(r"\d{5}")}
    drawing = Drawing(Primitives(Random(1), Constants(), safe_integers=True, extremes=False), Seen(), "")
    kept = untyped.within_ranges({"zip": "x", "names": ["ok", "caf\xe9", 3]}, drawing, "")
    assert kept["zip"].isdigit() and kept["names"][::2] == ["ok", 3] and kept["names"][1].isascii()
