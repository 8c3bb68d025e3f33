"""Planted bugs are reported at the right step and path, and blamed on the right hosts."""

import shlex
from xml.etree import ElementTree

import pytest

from support.projects import COUNTER_PY, Project, counter_py, counter_ts

BOTH = ["node", "chromium"]
CASES = {"fine": [1, 1], "seven": [1, 7, 2]}
REJECTS = counter_py("if command == 7: raise KeyError('seven')")
MISSING = "if (command === 7) throw new Missing()"


def python_with(extra):
    return COUNTER_PY.replace('{"total": self.total}', f'{{"total": self.total, "extra": {extra}}}')


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("divergences"), "")

    def add(name, python=COUNTER_PY, settings="", **port):
        project.add(name, python, counter_ts(**port), cases=CASES, settings=settings)

    add("correct")
    add("browser", before="if (command === 7 && typeof window === 'object') command++")
    add("apart", before="if (command === 7) command += typeof window === 'object' ? 1 : 2")
    add("heals", snapshot="{ total: this.total === 8 ? 0 : this.total }")
    add("truth", python_with("1"), snapshot="{ total: this.total, extra: this.total === 8 || 1 }")
    add("nan", python_with("None"), snapshot="{ total: this.total, extra: this.total === 8 ? NaN : null }")
    add("undefined", snapshot="this.total === 8 ? { total: 8, extra: undefined } : { total: this.total }")
    add("typo", REJECTS, before="if (command === 7) (this as any).totl.add()")
    add("rejects", REJECTS, before="if (command === 7) throw new RangeError('other words')")
    add("one_side", REJECTS)
    listed = 'errors = { LookupError = "Missing" }'
    add("listed", REJECTS, listed, before=MISSING, top="class Missing extends Error {}")
    add("unlisted", REJECTS, listed, before="if (command === 7) throw new RangeError()")
    add("type_error", counter_py("if command == 7: raise TypeError"), before="if (command === 7) null.x")
    add("mutates", settings="", snapshot="Object.assign(shared, { total: this.total })", top="const shared = {};")
    many = "generate = { cases = 1000, steps = 8 }"
    project.add("many", port=counter_ts("if (command === 5) command = -5"), settings=many)
    project.add(
        "refuses",
        COUNTER_PY.replace('spec.get("start", 0)', 'int(spec.get("start", 0))'),
        cases=[{"name": "bad", "spec": {"start": "x"}, "commands": [1]}, {"name": "good", "commands": [1]}],
    )
    project.record()
    return project


@pytest.fixture(scope="module")
def result(project):
    return project.verify("--junit", "junit.xml")


@pytest.mark.parametrize(
    ("suite", "hosts", "paths"),
    [
        ("browser", ["chromium"], ["state.total"]),
        ("heals", BOTH, ["state.total"]),
        ("truth", BOTH, ["state.extra"]),
        ("nan", BOTH, ["state.extra"]),
        ("undefined", BOTH, ["state.extra"]),
        ("typo", BOTH, ["error"]),
        ("unlisted", BOTH, ["error"]),
        ("one_side", BOTH, ["error", "result", "state.total"]),
    ],
)
def test_a_planted_bug(result, suite, hosts, paths):
    finding = result.finding(suite)
    assert (finding["kind"], finding["case"], finding["step"]) == ("divergence", "seven", 2)
    assert (finding["hosts"], finding["paths"], finding["count"]) == (hosts, paths, 1)


@pytest.mark.parametrize("suite", ["correct", "rejects", "listed", "type_error", "mutates"])
def test_a_correct_port(result, suite):
    assert result.findings(suite) == []
    assert [(host["name"], host["steps"]) for host in result.suite(suite)["hosts"]] == [
        ("python", 5),
        ("node", 5),
        ("chromium", 5),
    ]


def test_the_report_has_the_published_shape(result):
    assert (result.exit, result.report["format"], result.report["status"]) == (1, 1, "differ")
    finding = result.finding("nan")
    assert finding["expected"] == {"result": True, "state": {"extra": None, "total": 8}}
    assert finding["actual"] == {"result": True, "state": {"extra": {"#number": "NaN"}, "total": 8}}
    assert (finding["spec"], finding["commands"]) == ({}, [1, 7, 2])
    assert all(host["version"] for host in result.suite("nan")["hosts"])


def test_steps_where_both_sides_raised_are_counted(result):
    assert [result.suite(name)["bothRaised"] for name in ("rejects", "typo", "correct")] == [1, 0, 0]
    assert "rejects: 1 step agreed only because both sides raised" in result.out


def test_hosts_that_fail_differently_are_different_findings(result):
    assert [(it["hosts"], it["actual"]["state"]["total"]) for it in result.findings("apart")] == [
        (["node"], 10),
        (["chromium"], 9),
    ]


def test_cases_that_fail_alike_are_one_finding(result, project):
    with_a_five = sum("5" in line.split('"digests"')[0].split('"commands"')[1] for line in _cases(project, "many"))
    assert result.finding("many")["count"] == with_a_five > 900


def _cases(project, suite):
    return project.golden(suite).read_text().splitlines()[1:]


def test_a_constructor_that_raises_on_one_side_differs_at_step_0(result):
    assert (result.finding("refuses")["step"], result.finding("refuses")["expected"]) == (
        0,
        {"error": True, "state": None},
    )


def test_the_terminal_tells_the_whole_story(result):
    block = next(block for block in result.out.split("\n\n") if block.startswith("divergence: browser"))
    words = " ".join(block.split())
    for part in (
        'browser, case "seven", step 2',
        "Only chromium differs; node agrees with the reference.",
        "command 7",
        "last agreed step 1",
        "state.total python 8 chromium 9",
        "crosshost trace browser seven",
    ):
        assert part in words
    assert result.err == "" or "installing" in result.err


def test_the_offered_trace_command_shows_it(result, project):
    traced = project.run(*shlex.split(result.finding("browser")["reproduce"])[1:])
    assert traced.exit == 1
    assert "state.total = 9, not 8" in traced.out
    assert "chromium first differs at step 2" in traced.out
    assert "node first differs" not in traced.out


def test_trace_takes_a_generated_case_or_one_given_as_json(project):
    assert "node first differs" in project.run("trace", "many", "generated-1", "--host", "node").out
    inline = project.run("trace", "correct", '{"spec": {"start": 4}, "commands": [1]}', "--host=node", "--full")
    assert (inline.exit, '{"result":true,"state":{"total":5}}' in inline.out) == (0, True)


def test_junit_fails_once_for_each_finding(result, project):
    root = ElementTree.parse(project.root / "junit.xml").getroot()
    assert int(root.get("failures")) == len(root.findall(".//failure")) == len(result.findings())
    assert [test.get("name") for test in root.find("testsuite[@name='browser']")] == [
        "python",
        "node",
        "seven[chromium]",
    ]


def test_more_jobs_find_the_same(result, project):
    spread = project.verify("many", "-j", 3, "--host", "node")
    assert [spread.finding()[key] for key in ("case", "step", "count")] == [
        result.finding("many")[key] for key in ("case", "step", "count")
    ]
    assert spread.suite("many")["steps"] == 8000


def test_one_fault_that_spoils_more_paths_in_some_cases_is_one_finding(tmp_path):
    project = Project(tmp_path)
    python = COUNTER_PY.replace('{"total": self.total}', '{"a": self.total, "b": -self.total, "big": self.total > 8}')
    snapshot = "{ a: this.total, b: -this.total, big: this.total > 8 }"
    cases = {"three": [1, 7], "two": [0] * 6 + [7], "two-again": [5, 7]}
    project.add("echoes", python, counter_ts("if (command === 7) command++", snapshot), cases=cases)
    second_fault = counter_ts("if (command === 7) command++", snapshot.replace("> 8", "> 8 || this.total === 5"))
    project.add("apart", python, second_fault, cases=cases)
    project.record()
    result = project.verify()
    assert [result.finding("echoes")[key] for key in ("case", "count")] == ["two", 3]
    assert "step 6, after 0 \N{MULTIPLICATION SIGN} 6" in result.out
    assert sorted(it["count"] for it in result.findings("apart")) == [1, 2]
