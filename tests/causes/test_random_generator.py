"""A reference with a seeded generator: the hint for a port that has another, and the helper that matches Python."""

import pytest

from crosshost.mutation.reseeding import HELPER
from support.projects import Project

DRAWS = """import random
def f(seed):
    rng, deck = random.Random(int(seed)), list(range(52))
    rng.shuffle(deck)
    return [
        deck,
        [rng.random() for _ in range(700)],
        [rng.getrandbits(bits) for bits in range(54)],
        [rng.randrange(8), rng.randrange(1), rng.randrange(-5, 2**40), rng.randrange(50, 3, -7), rng.randint(1, 6)],
        [rng.choice("abcde"), rng.uniform(-2, 7.5)],
        [rng.sample(range(size), count) for size, count in [(5, 5), (21, 3), (22, 3), (85, 6), (86, 6), (300, 40)]],
    ]
"""
PORTED_DRAWS = """import { PythonRandom } from "./python-random";
const range = (size: number) => [...Array(size).keys()];
export function f(seed: string) {
  const rng = new PythonRandom(BigInt(seed)), deck = range(52);
  rng.shuffle(deck);
  return [
    deck,
    range(700).map(() => rng.random()),
    range(54).map((bits) => rng.getrandbits(bits)),
    [rng.randrange(8), rng.randrange(1), rng.randrange(-5, 2 ** 40), rng.randrange(50, 3, -7), rng.randint(1, 6)],
    [rng.choice("abcde"), rng.uniform(-2, 7.5)],
    [[5, 5], [21, 3], [22, 3], [85, 6], [86, 6], [300, 40]].map(([size, count]) => rng.sample(range(size), count)),
  ];
}
"""
SEEDS = [0, 1, -7, 2**32 - 1, 2**32, 3**90]
CONGRUENTIAL = "const draw = (seed: number) => ((seed * 48271) % 2147483647) % 1000;\n"
# The reference and the port of each suite that fails.
FAILING = {
    "instance": (
        "import random\ndef f(seed):\n    return random.Random(seed).randrange(1000)\n",
        f"{CONGRUENTIAL}export const f = (seed: number) => draw(seed);\n",
    ),
    "module": (
        "from random import seed as start, randrange\ndef f(seed):\n    start(seed)\n    return randrange(1000)\n",
        f"{CONGRUENTIAL}export const f = (seed: number) => draw(seed);\n",
    ),
    "right_generator": (
        "import random\ndef f(seed):\n    return random.Random(seed).randrange(1000)\n",
        'import { PythonRandom } from "./python-random";\n'
        "export const f = (seed: number) => Math.floor(new PythonRandom(seed).random() * 1000);\n",
    ),
    "other_value": (
        "import random\ndef f(seed):\n    random.Random(seed).random()\n    return len(str(seed**3))\n",
        "export const f = (seed: number) => -1;\n",
    ),
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("generators"))
    project.write("python-random.ts", HELPER.read_text(encoding="utf-8"))
    project.add("draws", DRAWS, PORTED_DRAWS, cases={"seeds": [[str(seed)] for seed in SEEDS]}, export="f")
    for name, (reference, port) in FAILING.items():
        project.add(name, reference, port, cases={"seeds": [[3], [41], [500]]}, export="f")
    project.record()
    return project.verify()


def test_the_helper_draws_what_python_draws(result):
    assert result.findings("draws") == []
    assert [suite["steps"] > 0 for suite in result.report["suites"] if suite["name"] == "draws"] == [True]


@pytest.mark.parametrize(("name", "line"), [("instance", 3), ("module", 3)])
def test_another_algorithm_gets_the_hint(result, name, line):
    cause = result.finding(name)["cause"]
    assert (cause["id"], cause["confirmed"], cause["at"]) == ("random-generator", False, [f"{name}.py:{line}"])


@pytest.mark.parametrize("name", ["right_generator", "other_value"])
def test_another_bug_does_not(result, name):
    causes = [finding["cause"] for finding in result.findings(name)]
    assert causes and not any(cause and cause["id"] == "random-generator" for cause in causes)
