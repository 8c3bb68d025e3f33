"""fuzz against planted bugs: finding, shrinking and telling apart."""

import pytest

from support.projects import COUNTER_PY, Project, counter_ts
from support.workshop import BUGS, PORT, PYTHON, port_with

# A run begins alike whatever its number of cases, so what a short one finds the default finds too.
SHORT = ("--seed", 1, "--cases", 200)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planted"))
    for bug in BUGS:
        project.add(bug, PYTHON, port_with(bug))
    project.add("three", PYTHON, port_with("modulo", "rounding", "no_clamp"))
    project.add("correct", PYTHON, PORT)
    slips = (
        "if (command === 5 && this.total === 3) this.total++;\nif (command === 1 && this.total === 7) this.total -= 99"
    )
    project.add("one_route", COUNTER_PY, counter_ts(slips))
    project.add("far", COUNTER_PY, counter_ts("if (this.total + command >= 43) this.total++"))
    return project.report("fuzz", *SHORT)


@pytest.mark.parametrize("bug", BUGS)
def test_each_bug_is_one_finding_with_the_shortest_case(planted, bug):
    finding = planted.finding(bug)
    assert len(finding["commands"]) == finding["step"] == BUGS[bug][2]


def test_a_spec_patch_keeps_only_what_the_bug_needs(planted):
    assert planted.finding("falsy_spec")["spec"] == {"cap": 0}
    assert planted.finding("modulo")["spec"] == {}


def test_three_bugs_at_one_path_are_three_findings(planted):
    findings = planted.findings("three")
    assert sorted(it["commands"][-1][0] for it in findings) == ["add", "halve", "mod"]
    assert all(it["paths"] == ["state.total"] and it["count"] > 1 for it in findings)


def test_two_like_bugs_of_one_function_that_no_edit_mends_show_as_one_shortest_case(planted):
    endings = sorted((it["commands"][-1], len(it["commands"])) for it in planted.findings("one_route"))
    assert endings in ([(1, 4)], [(5, 4)])


def test_several_commands_are_replaced_by_one(planted):
    assert planted.finding("far")["commands"] == [5] * 9


def test_a_correct_port_has_no_finding_and_shrinking_is_not_counted(planted):
    assert planted.exit == 1
    assert not planted.findings("correct")
    assert [(planted.suite(it)["cases"], planted.suite(it)["steps"]) for it in ("correct", "modulo")] == [
        (200, 10_000)
    ] * 2


def test_the_printed_seed_repeats_the_run(tmp_path):
    project = Project(tmp_path).add("bugs", PYTHON, port_with("off_by_one", "forgets"))
    first = project.report("fuzz", "--cases", 40)
    assert first.out.startswith(f"Fuzzing with --seed {first.report['seed']}\n")
    assert project.report("fuzz", "--cases", 40, "--seed", first.report["seed"]).report == first.report


def test_a_rare_bug_stands_beside_one_that_ends_most_cases(tmp_path):
    common = ('case "clear": this.total = 0;', 'case "clear": this.total = 1;')
    rare = ("this.total + argument", "this.total + argument + +(this.total === 44 && argument === 7)")
    result = Project(tmp_path).add("both", PYTHON, port_with(common, rare)).report("fuzz", "--seed", 1)
    many, few = result.findings()
    assert (many["commands"], len(few["commands"]), few["commands"][-1]) == ([["clear", 0]], 4, ["add", 7])
    assert many["count"] > 20 * few["count"]
    assert result.suite("both")["cases"] == 2000


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("faulty"))
    sleep = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"
    for name, fault in (("hangs", sleep), ("dies", "process.exit(4)")):
        port = port_with("forgets", ('case "sort":', f'case "sort": if (this.stack.length) {fault};'))
        project.add(name, PYTHON, port, settings="timeout = 2")
    dying = PYTHON.replace("self.stack.sort()", "self.stack and __import__('os')._exit(3)")
    project.add("reference_dies", dying, port_with("forgets"))
    project.add("leaks", COUNTER_PY, counter_ts("if (++calls % 500 === 0) this.total++", top="let calls = 0;"))
    return project.report("fuzz", "--seed", 1, "--cases", 60)


@pytest.mark.parametrize(
    ("suite", "kind", "host"),
    [("hangs", "timeout", "node"), ("dies", "crash", "node"), ("reference_dies", "crash", "python")],
)
def test_a_hang_or_death_is_shrunk_and_hides_nothing(faulty, suite, kind, host):
    by_kind = {it["kind"]: it for it in faulty.findings(suite)}
    assert sorted(by_kind) == sorted([kind, "divergence"]), faulty.text
    assert (by_kind[kind]["hosts"], by_kind[kind]["commands"]) == ([host], [["push", 2], ["sort", 0]])
    assert by_kind["divergence"]["commands"] == [["push", 2], ["clear", 0]]


def test_state_that_outlives_a_case_is_flaky(faulty):
    assert faulty.finding("leaks")["kind"] == "flaky"


def test_a_slow_case_is_no_time_out(tmp_path):
    slow = "if (command === 99) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300)"
    project = Project(tmp_path).add(port=counter_ts(slow), cases={"quick": [1], "slow": [99]}, settings="timeout = 60")
    result = project.report("fuzz", "--cases", 3, "--steps", 2)
    assert result.exit == 0, result.text
    assert [host["steps"] for host in result.suite("counter")["hosts"]] == [8, 8]


def test_only_the_failing_host_is_blamed(tmp_path):
    port = counter_ts('if (typeof window !== "undefined" && this.total === 6) this.total++')
    project = Project(tmp_path, 'hosts = ["node", "chromium"]').add(port=port)
    finding = project.report("fuzz", "--seed", 1, "--cases", 12).finding()
    assert (finding["hosts"], len(finding["commands"])) == (["chromium"], 3)
