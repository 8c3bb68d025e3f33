"""A run in which no value was compared is incomplete, whole or in shards."""

import pytest

from support.projects import Project, counter_py, counter_ts

PAIR = "def f(n): return {'half': n / 2, 'list': [n]}"
GARBAGE = "export const f = () => ({ half: 0, list: [0] });"
CALLS = {"one": [[1]], "two": [[2]]}
CHECKS = "def f(n):\n    if n > 1: raise ValueError", "export function f(n: number) { if (n > 1) throw new Error() }"

# The reference, the port, the cases, the settings, and what the gap says.
EMPTY = {
    "uncalled": (PAIR, GARBAGE, {"one": [], "two": []}, "", "no step returned a value"),
    "in_place": ("def f(n): n.sort()", "export function f() {}", {"a": [[[2, 1]]], "b": [[[1]]]}, "", "no step ret"),
    "ignored": (PAIR, GARBAGE, CALLS, 'compare = { result = "ignore" }', "ignore every value"),
    "each": (PAIR, GARBAGE, CALLS, 'compare = { "result.half" = "ignore", "result.list[*]" = "ignore" }', "ignore ev"),
    "wide": (PAIR, GARBAGE, CALLS, "compare = { result = { abs = 1e9 } }", "would accept 0"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("nothing"))
    for name, (python, port, cases, settings, _) in EMPTY.items():
        project.add(name, python, port, cases=cases, settings=settings, export="f")
    # Its first shard alone compares nothing, and its second alone raises no KeyError.
    project.add(
        "checks", *CHECKS, cases=CALLS, export="f", settings='errors = { ValueError = "Error", Typo = "Error" }'
    )
    assert "warning: no step returned a value" in project.record().out
    return project


@pytest.fixture(scope="module", params=["whole", "merged"])
def result(request, project):
    if request.param == "whole":
        return project.verify()
    for shard in (1, 2):
        project.run("verify", "--shard", f"{shard}/2", "--json", f"{shard}.json")
    return project.report("merge", "1.json", "2.json")


def test_each_is_a_gap(result):
    gaps = {}
    for gap in result.report["gaps"]:
        gaps[gap["suite"]] = gaps.get(gap["suite"], "") + gap["message"]
    assert (result.exit, gaps.keys()) == (3, EMPTY.keys())
    assert [name for name, row in EMPTY.items() if row[-1] not in gaps[name]] == []


def test_a_warning_stands_only_if_it_holds_of_the_whole_suite(result):
    assert [note for note in result.suite("checks")["notes"] if "no step raised" in note] == [
        "no step raised Typo, which `errors` lists; check its spelling, or add a case"
    ]


def test_the_cases_of_a_renamed_suite_are_not_left_behind_in_silence(tmp_path):
    project = Project(tmp_path).add("old", cases={"one": [1]}, settings="generate = { cases = 2 }")
    project.record()
    config = project.root / "pyproject.toml"
    config.write_text(config.read_text().replace("suites.old", "suites.new"))
    assert "fixtures/old belongs to no suite" in project.record().out
    result = project.verify()
    assert (result.exit, "move the files to fixtures/new" in result.out) == (3, True)
    project.write_cases("new", {"one": [1]})
    project.record()
    result = project.verify()
    assert (result.exit, "fixtures/old belongs to no suite" in result.out) == (0, True)


def test_fuzzing_that_runs_out_of_time_after_a_few_steps_is_incomplete(tmp_path):
    project = Project(tmp_path).add(python=counter_py("import time; time.sleep(0.1)"), port=counter_ts())
    result = project.run("fuzz", "--seconds", "0.5", "--steps", "3")
    assert (result.exit, "time ran out after only" in result.out) == (3, True)
