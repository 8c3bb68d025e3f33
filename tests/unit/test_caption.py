"""A sentence names only what the lines beside it hold, and the Python line is the one that ran."""

import random
import re

import pytest

from crosshost.suite.statement import Statement
from crosshost.triage.caption import counterpart, sentence
from crosshost.triage.locate.reasons import ActsAsIf, OtherError, ShownLines, Thrown, WrongOutcome, WrongVariable
from crosshost.values.trace import Raised

# Each holds another, or is a part of one.
NAMES = ("total", "subtotal", "totals", "cart.total", "this.#total", "totals[i]", "$total", "i")
FORMS = {"simple": "{} = {} + 1;", "test": "if ({} > {}) {{", "return": "return {} * {};", "loop": "while ({} < {}) {{"}
SUBJECTS = {"the condition": "test", "the result": "return", "the loop": "loop"}


def statement(code, kind="return", assigned=()):
    return Statement("file", 1, "f", kind, code, assigned=assigned)


def drawn(rng):
    kind, names = rng.choice(list(FORMS)), rng.sample(NAMES, 2)
    port = statement(FORMS[kind].format(*names), kind, (names[0],) if kind == "simple" else ())
    pythons = [statement("x", kind), statement("raise Late()", "raise"), statement("raise Early()", "raise")]
    python = rng.choice([None, *pythons])
    ran, is_partner = (python is not None and rng.random() < 0.6 for _ in range(2))
    lines = ShownLines(("a.ts:1",), port.code, port, python, ran, is_partner, is_mended=rng.random() < 0.5)
    place = rng.choice(("a.ts:1", "a.ts:12", "b.ts:1"))
    reasons = [
        WrongVariable(rng.choice(NAMES), 1, 2),
        WrongOutcome(rng.choice(list(SUBJECTS.values())), True, False),
        Thrown(place, Raised(("TypeError",)), False),
        OtherError(place, "Late", "Early"),
        ActsAsIf(rng.choice(pythons), "without it"),
    ]
    return rng.sample(reasons, 2), lines, names


def test_whatever_is_offered_a_sentence_names_only_what_its_lines_hold():
    rng, said = random.Random(1), set()
    for _ in range(3000):
        reasons, lines, names = drawn(rng)
        text = sentence(reasons, lines)
        said.update(type(reason) for reason in reasons if str(reason) == text)
        if found := re.match("`(.+)` is", text):
            assert found[1] in (*names, *(part for name in names if "[" in name for part in ("totals", "i")))
            assert not lines.is_mended or lines.port.kind in ("simple", "loop")
        if found := re.match("|".join(SUBJECTS), text):
            assert lines.port.kind == SUBJECTS[found[0]]
            assert lines.python_ran or (lines.python is None and found[0] == "the result")
        assert set(re.findall(r"\w\.ts:\d+", text)) <= set(lines.places)
        if text.startswith("Python raises"):
            assert lines.python.code == "raise Late()"
        if text.startswith("the port acts"):
            assert lines.python in [reason.statement for reason in reasons if isinstance(reason, ActsAsIf)]
    assert len(said) == 5


def test_a_value_that_a_mended_line_only_reads_is_another_faults():
    port = statement("const due = amount * rate;", "simple", ("due",))
    lines = ShownLines(("a.ts:1",), port.code, port, None, False, False, is_mended=True)
    reasons = [WrongVariable("amount", 9.5, 10), WrongVariable("due", 1, 2)]
    assert sentence(reasons, lines) == "`due` is 1 in Python and 2 here"
    assert sentence(reasons, lines._replace(is_mended=False)) == "`amount` is 9.5 in Python and 10 here"


UP, DOWN, RESET = map(statement, ("return count + step", "return count - step", "return initial(config)"))


@pytest.mark.parametrize(
    ("partner", "ran", "shown"),
    [
        (UP, [DOWN], DOWN),
        (UP, [UP, DOWN], UP),
        (None, [DOWN], DOWN),
        (UP, [RESET], UP),
        (RESET, [RESET], RESET),
        (RESET, [], None),
        (None, [RESET], None),
    ],
)
def test_the_python_line_is_one_that_ran_or_one_that_reads_alike(partner, ran, shown):
    assert counterpart(statement("return count + step;"), partner, ran) == shown
