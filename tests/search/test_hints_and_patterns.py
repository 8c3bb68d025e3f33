"""Any hint gives values that fit it, or an obstacle that names the parameter. Only strategies need Hypothesis."""

import dataclasses
import enum
import re
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from pydantic import Field, TypeAdapter, confloat, conint, conlist, constr

from support.drawn import drawn_calls, module_of
from support.projects import Project


class Empty(enum.Enum):
    pass


@dataclasses.dataclass
class Loop:
    inner: "Loop"


def taking(hint):
    def f(thing):
        return 1

    f.__annotations__["thing"] = hint
    return module_of(f=f)


def values_of(hint):
    return [given.args[0] for _, given in drawn_calls(taking(hint), cases=10)]


@pytest.mark.parametrize(
    "field",
    [
        Field(pattern=r"^\p{L}+$"),
        Field(pattern=r"^\p{Lu}\pL{2,5}\z"),
        Field(pattern=r"^[\p{Greek}&&\p{Ll}]+$"),
        Field(pattern=r"^\p{Hiragana}+\P{L}$"),
        Field(pattern=r"^[[:alpha:]]+[a-z--[aeiou]]$"),
        Field(pattern=r"^(?<year>\d{4})-\x{1F600}$"),
        Field(pattern=r"^a(?i)b[]x]{3}$"),
        Field(pattern=r"(?x) ^ (?: one | two ) \d+  # a comment"),
        Field(pattern=r"^\w+$", min_length=30, max_length=32),
        Field(pattern=r"\d", min_length=8),
        Field(pattern=re.compile(r"^(?=.*\d)(\w)[a-c1]{3}\1$", re.IGNORECASE)),
    ],
    ids=lambda field: str(field.metadata[-1].pattern),
)
def test_texts_fit_the_pattern_as_pydantic_reads_it(field):
    texts = values_of(Annotated[str, field])
    assert list(map(TypeAdapter(Annotated[str, field]).validate_python, texts)) == texts
    assert len(set(texts)) > 5


def test_a_letter_may_be_foreign_but_a_digit_is_ascii():
    texts = values_of(Annotated[str, Field(pattern=r"^\p{L}\d$")])
    assert {text[0].isascii() for text in texts} == {True, False}
    assert all(text[1].isascii() for text in texts)


@pytest.mark.parametrize("key", [Any, object, int | None, str | tuple[int, int]])
def test_a_dict_gets_the_keys_that_can_be_carried(key):
    keys = {key for table in values_of(dict[key, Any]) for key in table}
    assert len(keys) > 10 and {type(key) for key in keys} <= {str, int}


@pytest.mark.parametrize(
    "hint",
    [
        dict[float, int],
        dict[tuple[int, int], int],
        Empty,
        Literal[()],
        Loop,
        conint(gt=5, lt=6),
        conint(multiple_of=0),
        confloat(ge=Decimal(1), multiple_of=Decimal("0.5")),
        constr(min_length=5, max_length=2),
        constr(pattern="("),
        conlist(int, min_length=3, max_length=1),
    ],
)
def test_a_hint_without_values_is_an_obstacle(hint):
    assert 'its parameter "thing"' in taking(hint).interface.cannot_draw


def test_changed_internals_of_hypothesis_concern_only_a_strategy(tmp_path):
    project = Project(tmp_path)
    changed = "import hypothesis.internal.conjecture.data as data\ndel data.ConjectureData\n"
    hinted = "from typing import Annotated\nfrom pydantic import Field\n"
    hinted += "def f(code: Annotated[str, Field(pattern='^a+$')]): return code"
    strategy = "from typing import Annotated\nfrom hypothesis import strategies as st\n"
    strategy += "def f(count: Annotated[int, st.integers(0, 9)]): return count"
    for name, python in {"hinted": hinted, "strategy": strategy}.items():
        settings = "generate = { cases = 3, steps = 3 }"
        project.add(name, changed + python, "export const f = (x: unknown) => x;", export="f", settings=settings)
    project.record("hinted")
    result = project.run("record", "strategy")
    assert result.exit == 2
    assert "can't draw from a strategy with Hypothesis" in result.text and "install hypothesis==" in result.text
