"""Failing cases of thousands of steps, as their reader meets them."""

import random
import shlex

import pytest

from support.projects import Project, counter_ts

TIMES = "\N{MULTIPLICATION SIGN}"
# The port goes wrong in its 1,000th step, whatever the commands are.
LATE = counter_ts("if (++this.steps === 1000) command++").replace("total: number;", "total = 0; steps = 0;")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("long"))
    ticks = counter_ts("if (command === 1 && ++this.ones === 600) command++").replace(
        "total: number;", "total = 0; ones = 0;"
    )
    project.add("ticks", port=ticks, cases={"played": [*[1] * 9, 5] * 100})
    project.add("late", port=LATE, cases={"played": random.Random(1).choices([-1, 1, 5], k=1100)})
    project.record()
    return project


def test_every_report_counts_runs_and_the_json_has_every_command(project):
    result = project.verify("ticks", "--junit", "junit.xml", "--html", "report.html")
    finding = result.finding()
    assert (finding["step"], len(finding["commands"]), finding["shrunk"]["commands"]) == (666, 1000, [1] * 600)
    assert finding["shrunk"]["reproduce"] == """crosshost trace ticks '{"runs":[[600,1]]}'"""
    for text in (result.out, *((project.root / name).read_text("utf-8") for name in ("junit.xml", "report.html"))):
        assert f"(1 {TIMES} 9, 5) {TIMES} 66" in text
        assert f"600 steps: 1 {TIMES} 600" in text


def test_a_case_too_long_to_paste_is_replayed_from_a_file(project):
    result = project.report("fuzz", "late", "--cases", 1, "--seed", 1, "--explain", 0)
    command = result.finding()["reproduce"]
    assert command.startswith("crosshost trace late .crosshost/cases/")
    assert "steps left out], " in result.out
    traced = project.run(*shlex.split(command)[1:])
    assert (traced.exit, "node first differs at step 1000." in traced.out) == (1, True)
    assert "[994 steps left out]" in traced.out
    assert len(traced.out.splitlines()) < 30
