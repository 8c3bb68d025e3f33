"""Commands from strategies, and arguments from type hints."""

import dataclasses
import enum
from datetime import UTC, datetime
from random import Random
from types import SimpleNamespace
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

import pytest
from hypothesis import strategies as st

from crosshost.errors import InputError
from crosshost.suite.model import Reference
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER
from crosshost.values.stored import restore
from crosshost.worker.fuzzer.generate import generate
from crosshost.worker.fuzzer.options import Chooser
from crosshost.worker.messages import DrawCases
from crosshost.worker.subjects import load_subject
from support.projects import Project


class Suit(enum.Enum):
    HEARTS = 1
    SPADES = "s"


class Point(NamedTuple):
    x: int
    suit: Suit


class Options(TypedDict):
    corner: Point
    label: NotRequired[str]


@dataclasses.dataclass
class Tree:
    suit: Suit | None
    children: "list[Tree]"


def subject(target, args):
    importer = SimpleNamespace(find={"target": target, "args": args}.get)
    return load_subject(Reference("target", None if args is None else "args", {}), importer)


def draw(target, args=None, *, seed=1, first=0, cases=30):
    return [case._asdict() for case in generate(subject(target, args), DrawCases(seed, range(first, cases), 10))]


def calls(function, args=None):
    """What the function returns for each drawn call."""
    read = subject(function, args).read
    drawn = (read(restore(command))[1] for case in draw(function, args) for command in case["commands"])
    return [function(*given.args, **given.kwargs) for given in drawn]


def test_numbers_are_safe_and_lie_on_edges():
    def function(n: int, x: float):
        return n, x

    integers, floats = zip(*calls(function), strict=True)
    searched = subject(function, None)
    choosers = [Chooser(searched, Random(seed), searching=True) for seed in range(300)]
    assert max(map(abs, [*integers, *(searched.drawer.draw(one)[0] for one in choosers)])) == MAX_SAFE_INTEGER
    assert {0, 1, -1} <= set(integers)
    assert {0.5, -0.5, 2.5} <= set(floats)


def test_the_hinted_types_are_rebuilt():
    def function(
        tree: Tree, options: Options, table: dict[int, frozenset[Suit]], pair: tuple[bytes, ...], at: datetime
    ):
        return tree, options, table, pair, at

    drawn = calls(function)
    for tree, options, table, pair, at in drawn:
        assert all(type(it) is Tree and it.suit in (None, *Suit) for it in (tree, *tree.children))
        assert type(options["corner"]) is Point and type(options["corner"].suit) is Suit
        assert all(type(key) is int and type(suits) is frozenset and suits <= set(Suit) for key, suits in table.items())
        assert type(pair) is tuple
        assert at.tzinfo is UTC and at.microsecond % 1000 == 0
    assert any(tree.children and table for tree, _, table, _, _ in drawn)
    assert {"label" in options for _, options, *_ in drawn} == {True, False}


def test_defaults_are_sometimes_left_out():
    def function(n: Annotated[int, st.integers(3, 4)], mode: Literal["a"] = "unset", *, key=None):
        return n, mode

    assert set(map(tuple, calls(function))) == {(3, "a"), (4, "a"), (3, "unset"), (4, "unset")}


def test_a_strategy_may_depend_on_the_state_and_a_case_can_be_drawn_alone():
    class Machine:
        def __init__(self, spec):
            self.floor = spec.get("floor", 0)

        def step(self, command):
            self.floor = command

        def snapshot(self):
            return self.floor

        def commands(self):
            return st.integers(self.floor, self.floor + 999).filter(lambda it: it != self.floor)

        @staticmethod
        def specs():
            return st.fixed_dictionaries({"floor": st.integers(5, 9)})

    cases = draw(Machine)
    assert all(len(case["commands"]) == 10 and case["commands"] == sorted(set(case["commands"])) for case in cases)
    assert len({str(case["spec"]) for case in cases}) > 3
    assert draw(Machine, first=29) == cases[29:] != draw(Machine, first=29, seed=2)


@pytest.mark.parametrize(
    ("function", "args", "words"),
    [
        (lambda size: size, None, 'parameter "size" has no type hint'),
        (lambda *, size: size, None, 'parameter "size" has no type hint'),
        (lambda size: size, st.integers(), "no list of arguments"),
        (lambda size: size, st.tuples(st.integers().filter(lambda it: False)), "gave no value"),
    ],
)
def test_arguments_that_cannot_be_drawn_are_explained(function, args, words):
    with pytest.raises(InputError, match=words):
        draw(function, args)


def test_each_fault_of_a_function_is_found_and_shrunk(tmp_path):
    python = "def f(a: int, b: int, text: str):\n    return {'rest': a % b if b else 0, 'length': len(text)}"
    port = "export const f = (a: number, b: number, text: string) => ({ rest: b ? a % b : 0, length: text.length });"
    project = Project(tmp_path).add("hinted", python, port, export="f")
    python = "from hypothesis import strategies as st\nargs = st.tuples(st.integers(10, 9999))\ndef f(n): return n"
    project.add("named", python, "export const f = (n: number) => n + 1;", export="f", settings='args = "named:args"')
    result = project.report("fuzz", "--seed", 1, "--cases", 40)
    shrunk = {it["paths"][0]: it["commands"] for it in result.findings()}
    assert len(result.findings()) == 3, result.text
    assert shrunk["result"] == [[10]]
    assert shrunk["result.rest"] in ([[-1, 2, ""]], [[1, -2, ""]])
    ((a, b, text),) = shrunk["result.length"]
    assert (a, b, len(text)) == (0, 0, 1)
    # Every call is wrong, and none hides behind an earlier one.
    assert result.finding("named")["count"] == 400
