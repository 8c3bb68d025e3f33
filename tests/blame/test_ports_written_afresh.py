"""Mistakes in a port whose statements have no partners in the reference."""

import pytest

from support.projects import Project

REFERENCE = """
    from typing import Literal

    FREE = {"centre": 0, "outer": 30}
    HOURLY = {"centre": 360, "outer": 120}

    def f(zone: Literal["centre", "outer"], minutes: int, earlier: int, resident: bool) -> int:
        if minutes <= FREE[zone]:
            return 0
        total = minutes * HOURLY[zone] + 1000 * min(earlier, 3)
        return total - (50 if resident and zone != "centre" else 0) + (7 if minutes % 2 == 1 else 0)
"""
PORT = """const ZONES = {
  centre: { hourly: 360, free: 0 },
  outer: { hourly: 120, free: 30 },
};
const line = (slope: number, x: number, base: number) => slope * x + base;
export function f(zone: "centre" | "outer", minutes: number, earlier: number, resident: boolean) {
  const { hourly, free } = ZONES[zone];
  const parts = [Math.min(earlier, 3) * 1000];
  const isLocal = resident && zone !== "centre";
  if (isLocal) parts.push(-50);
  if (minutes % 2 === 1) parts.push(7);
  const extras = parts.reduce((a, b) => a + b);
  return minutes > free ? line(hourly, minutes, extras) : 0;
}
"""
MISTAKES = {
    "table": ("free: 30", "free: 15"),
    "bound": ("Math.min(earlier, 3)", "earlier"),
    "condition": ('resident && zone !== "centre"', "resident"),
    "guard": ("if (minutes % 2 === 1) parts.push(7)", "parts.push(7)"),
    "order": ("line(hourly, minutes, extras)", "line(hourly, extras, minutes)"),
}
SETTINGS = "generate = { cases = 20, steps = 10 }\nranges = { minutes = [0, 60], earlier = [0, 6] }"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("afresh"))
    for name, (right, wrong) in MISTAKES.items():
        project.add(name, REFERENCE, PORT.replace(right, wrong), settings=SETTINGS, export="f")
    project.record()
    return project.verify()


@pytest.mark.parametrize("name", ["table", "bound"])
def test_the_patch_puts_the_right_line_back(run, name):
    (line,) = (line for line in PORT.splitlines() if MISTAKES[name][0] in line)
    assert f"\n+{line}\n" in run.finding(name)["blame"]["patch"]


@pytest.mark.parametrize("name", ["condition", "guard", "order"])
def test_with_no_python_to_follow_the_line_is_among_the_first_two_and_there_is_no_patch(run, name):
    (number,) = (number for number, line in enumerate(PORT.splitlines(), 1) if MISTAKES[name][0] in line)
    blame = run.finding(name)["blame"]
    assert (f"{name}.ts:{number}" in blame["at"][:2], blame["patch"]) == (True, None)
