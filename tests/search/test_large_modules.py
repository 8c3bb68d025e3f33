"""Each function of a large module or class is tried as well as that of a small one."""

from textwrap import indent

import pytest

from crosshost.check.generation import generate_for_calls, in_proportion
from support.drawn import drawn_calls, imported, subject_of

# Each is a function's signature and its condition, with the boundary in place of N.
SHAPES = [
    ("count: int, other: int", "count >= N"),
    ("other: int, count: int", "count > -N"),
    ("count: int", "count <= LIMIT_N"),
    ("count: int", "_over_N(count)"),
    ("price: float", "price < 2 * N"),
    ("name: str", "len(name) > N"),
    ("name: str", "name == 'codeN'"),
]


@pytest.mark.parametrize("is_class", [False, True])
def test_every_boundary_is_hit(tmp_path, monkeypatch, is_class):
    shapes = {f"f{n}": [part.replace("N", str(n)) for part in SHAPES[n % len(SHAPES)]] for n in range(20, 90)}
    head = "".join(f"LIMIT_{n} = {n}\ndef _over_{n}(value): return value > {n}\n" for n in range(20, 90))
    body = "".join(f"def {name}({'self, ' * is_class}{one[0]}): return {one[1]}\n" for name, one in shapes.items())
    module = imported(tmp_path, monkeypatch, head + (f"class Big:\n{indent(body, '    ')}" if is_class else body))
    subject = subject_of(module.Big if is_class else module)
    size = generate_for_calls(subject.interface)
    hit = set()
    for name, given in drawn_calls(subject, cases=size.cases, steps=size.steps):
        n = int(name[1:])
        value = given.args[n % len(SHAPES) == 1]
        if (len(value) if "len" in shapes[name][1] else value) == [n, -n, n, n, 2 * n, n, f"code{n}"][n % len(SHAPES)]:
            hit.add(name)
    assert hit == shapes.keys()


def test_a_small_module_keeps_the_usual_number_of_cases(tmp_path, monkeypatch):
    interface = subject_of(imported(tmp_path, monkeypatch, "def f(a: int): pass\ndef g(a: int): pass")).interface
    assert (generate_for_calls(interface).cases, in_proportion(1000, interface)) == (100, 1000)
