"""The line at which a fault starts is named, and not a later one at which it could be covered up."""

import pytest

from support.projects import Project

# The reference's body, the port's body, the calls, the guilty line, and the cause.
PORTS = {
    "unrounded_index": (
        "middle = len(a) // 2\n    return a[middle]",
        "const middle = a.length / 2;\nreturn a[middle];",
        [[1, 2, 3], [4, 5]],
        2,
        "floor-division",
    ),
    "unfilled_list": (
        "sums = [0] * (len(a) + 1)\n    for i, n in enumerate(a):\n        sums[i + 1] = sums[i] + n\n"
        "    return sums[-1]",
        "const sums = new Array(a.length + 1);\nfor (let i = 0; i < a.length; i++) {\n"
        "sums[i + 1] = sums[i] + a[i];\n}\nreturn sums[a.length];",
        [[1, 2, 3], [4, 5]],
        2,
        None,
    ),
    "unrounded_root": (
        "low, high = 0, int(a**0.5)\n    area = low + high * high\n    return area",
        "const low = 0;\nconst high = Math.sqrt(a);\nconst area = low + high * high;\nreturn area;",
        [5, 9, 30],
        3,
        None,
    ),
    "grammar_stumbles": (
        "unique = sorted(set(a))\n    total = 0\n    for n in unique:\n        total += n\n    return total",
        "const unique: any[] = [...new Set(a)];\nlet total = 0;\nfor (let i = 0; i < unique.length; i++) {\n"
        "total -= unique[i];\n}\nreturn total;",
        [[1, 2, 2], [4, 5]],
        5,
        None,
    ),
    "map_as_an_object": (
        "return {'x': 1, 'y': 2}[a] + 1",
        'const rates: any = new Map([["x", 1], ["y", 2]]);\nrates.get("x");\nconst rate = rates[a];\nreturn rate + 1;',
        ["x", "y"],
        4,
        None,
    ),
}
# Python says these in another way, so the edit that mends them has no reason.
LINE_ONLY = ("unrounded_root", "map_as_an_object")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("starts"))
    for name, (python, port, calls, _, _) in PORTS.items():
        cases = {f"call-{number}": [[argument]] for number, argument in enumerate(calls)}
        port = f"export function f(a: any) {{\n{port}\n}}\n"
        project.add(name, f"def f(a):\n    {python}\n", port, cases=cases, export="f")
    project.record()
    return project.verify()


@pytest.mark.parametrize("name", PORTS)
def test_the_guilty_line_comes_first_and_no_false_cause_is_named(run, name):
    finding, (*_, line, cause) = run.finding(name), PORTS[name]
    assert (finding["blame"]["at"][0], finding["blame"]["confirmed"]) == (f"{name}.ts:{line}", name not in LINE_ONLY)
    assert (finding["cause"]["id"] if finding["cause"] and finding["cause"]["confirmed"] else None) == cause


def test_a_fault_with_no_patch_does_not_hide_one_that_looks_alike(tmp_path):
    python = """
        def f(n, weekend):
            if weekend:
                price = n * 3 + 5
            else:
                price = sum(int(digit) for digit in str(n * 7919))
            return price
    """
    port = """export function f(n: number, weekend: boolean) {
      let price = 0;
      if (weekend) {
        price = n * 3 + 6;
      } else {
        price = 1000;
      }
      return price;
    }"""
    cases = {"weekday": [[1, False]], "weekend": [[20, True]], "another": [[31, True]]}
    project = Project(tmp_path).add("f", python, port, cases=cases, export="f")
    project.record()
    blames = [finding["blame"] for finding in project.verify().findings()]
    # While the same path has a fault that is unexplained, the edit of line 4 may have mended its share by luck.
    assert sorted((blame["at"][0], blame["confirmed"]) for blame in blames) == [("f.ts:4", False), ("f.ts:6", False)]
