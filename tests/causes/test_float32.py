"""Single precision as a cause, and the tolerance that is advised."""

import pytest

from support.projects import Project

NUMPY = "import numpy as np\nfrom numpy.typing import NDArray\n"
MENDED = {
    "stored": (
        f"{NUMPY}def f(values: np.ndarray) -> float:\n    return values.sum()",
        """export function f(values: Float64Array): number {
          const total: Float32Array = new Float32Array(1);
          for (const value of values) total[0] += value;
          return total[0];
        }""",
        "const total: Float64Array = new Float64Array(1);",
    ),
    "missing": (
        f"{NUMPY}def f(values: NDArray[np.float32]):\n    return values * 0.1 + 1",
        "export const f = (values: Float32Array) => Array.from(values, (value) => value * 0.1 + 1);",
        "Math.fround(Math.fround(value * Math.fround(0.1)) + 1)",
    ),
}
SETTINGS = "generate = { cases = 3, steps = 10 }\nranges = { float = [0, 100] }"
# The error grows with each call, and the last is a plain bug.
GROWING = "export const f = (n: number) => (n / 7) * (n > 99 ? 1.5 : 1 + n ** 3 * 2 ** -52);"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("float32"))
    for name, (python, port, _) in MENDED.items():
        project.add(name, python, port, export="f", settings=SETTINGS)
    project.add("growing", "def f(n):\n    return n / 7", GROWING, export="f", cases={"up": [[1], [90]]})
    project.add("wrong", "def f(n):\n    return n / 7", GROWING, export="f", cases={"up": [[1], [100]]})
    project.record()
    return project, project.verify()


@pytest.mark.parametrize("suite", MENDED)
def test_the_cause_is_confirmed_by_its_patch(run, suite):
    finding = run[1].finding(suite)
    assert (finding["cause"]["id"], finding["cause"]["confirmed"]) == ("float32", True)
    assert MENDED[suite][2] in finding["blame"]["patch"]


def test_the_advised_tolerance_accepts_later_steps_too_but_no_plain_bug(run):
    project, result = run
    for suite in (*MENDED, "growing", "wrong"):
        advice, _, rules = result.finding(suite)["cause"]["fix"].partition("\n")
        assert ("1 value of these cases, too far off to be rounding" in advice) == (suite == "wrong")
        project.configure(f"{advice[advice.index('[') : -1]}\n{rules}")
    project.record()
    assert [(one["suite"], one["step"]) for one in project.verify("--explain", "0").findings()] == [("wrong", 2)]
