"""`record`, and what `verify` says of a golden file that no longer fits."""

import json
import re

import pytest

from support.projects import COUNTER_PY, counter_py, counter_ts

CASES = {"small": [1, 1], "seven": [1, 7, 2]}
GENERATE = "generate = { cases = 5, steps = 4 }"
DOUBLES_SEVEN = counter_py("command *= 1 + (command == 7)")


@pytest.fixture
def recorded(project):
    project.add(cases=CASES, settings=GENERATE).record()
    return project


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def identity(file):
    return file.stat().st_ino, file.stat().st_mtime_ns


def test_with_nothing_changed_it_rewrites_nothing(recorded):
    before, text = identity(recorded.golden()), recorded.golden().read_bytes()
    assert "counter: unchanged (7 cases, 25 steps)" in recorded.record().out
    assert recorded.run("record", "--check").exit == 0
    assert identity(recorded.golden()) == before
    recorded.golden().unlink()
    recorded.record()
    assert recorded.golden().read_bytes() == text


def test_it_tells_what_changed_and_leaves_other_suites_alone(recorded):
    recorded.add("other", cases=CASES).record("other")
    for name in ("counter", "other"):
        recorded.write(f"{name}.py", DOUBLES_SEVEN)
    recorded.write_cases("counter", {"seven": [1, 7, 2], "new": [3]})
    before = identity(recorded.golden()), identity(recorded.golden("other"))
    checked = recorded.run("record", "--check", "counter")
    assert (checked.exit, identity(recorded.golden())) == (1, before[0])
    for said in (checked.out, recorded.record("counter").out):
        assert [" ".join(line.split()) for line in said.splitlines()[1:] if "branches" not in line] == [
            "state.total changed first, in 1 case",
            '7: state.total 8 \u2192 15 (step 2 of "seven")',
            "at the end of 1 changed case",
            'state.total: 10 \u2192 17 in "seven"',
            "added new",
            "removed small",
            "changed seven, from step 2",
        ]
    assert identity(recorded.golden()) != before[0]
    assert identity(recorded.golden("other")) == before[1]


def test_generated_cases_are_kept_until_asked_for_anew(recorded):
    def commands():
        lines = map(json.loads, recorded.golden().read_text().splitlines())
        return {command for line in lines if line.get("case", "").startswith("gen") for command in line["commands"]}

    recorded.write("counter.py", COUNTER_PY.replace("[-1, 1, 5]", "[3]"))
    recorded.record()
    assert commands() == {-1, 1, 5}
    recorded.record("--regenerate")
    assert commands() == {3}
    recorded.write("counter.py", COUNTER_PY.replace("[-1, 1, 5]", "[4]"))
    edit(recorded.root / "pyproject.toml", "cases = 5", "cases = 6")
    assert "`generate` setting changed" in recorded.verify().finding()["message"]
    recorded.record()
    assert commands() == {4}


def test_a_reference_that_disagrees_with_itself_is_refused(project):
    state = '{"total": self.total}'
    project.add("hashes", COUNTER_PY.replace(state, "list(set('abcdefgh'))"), cases=CASES)
    project.add("leaks", counter_py("Machine.runs = command = getattr(Machine, 'runs', 0) + 1"), cases=CASES)
    project.add("clock", COUNTER_PY.replace(state, "__import__('time').process_time_ns()"), settings=GENERATE)
    result = project.run("record")
    assert (result.exit, result.out.count("disagrees with itself")) == (1, 3)
    assert not list(project.root.glob("fixtures/*/golden.jsonl"))


def test_a_reference_that_hangs_while_cases_are_drawn_is_located(project):
    project.add(python=counter_py("while self.total > 5: pass"), settings=f"timeout = 0.5\n{GENERATE}")
    result = project.run("record")
    assert result.exit == 1
    assert re.search(r'timeout: counter, case "generated-\d", step \d', result.out), result.out
    assert not project.golden().exists()


def test_a_changed_reference_makes_the_file_stale_and_the_port_is_not_blamed(recorded):
    recorded.write("counter.py", DOUBLES_SEVEN)
    result = recorded.verify()
    finding = result.finding()
    assert (result.exit, finding["kind"], finding["hosts"], finding["step"]) == (1, "stale", ["python"], 2)
    assert (finding["expected"]["state"], finding["actual"]["state"]) == ({"total": 8}, {"total": 15})
    assert "On node, the port still matches the golden file" in finding["message"]
    assert "crosshost record counter" in result.out
    recorded.write("counter.ts", counter_ts("if (command === 7) command = 0"))
    assert [finding["kind"] for finding in recorded.verify().findings()] == ["stale", "divergence"]


def test_a_changed_spec_makes_the_file_stale(recorded):
    recorded.write("fixtures/counter/spec.json", '{"start": 1}')
    finding = recorded.verify().finding()
    assert (finding["kind"], finding["step"], finding["count"]) == ("stale", 0, 7)


def test_changed_cases_make_the_file_stale(recorded):
    recorded.write_cases("counter", {"seven": [1, 7.0, 2], "new": [3]})
    assert [(finding["kind"], finding["case"]) for finding in recorded.verify().findings()] == [
        ("stale", "new"),
        ("stale", "seven"),
        ("stale", "small"),
    ]


@pytest.mark.parametrize("case", ["seven", "generated-4"])
def test_an_edited_digest_is_caught(recorded, case):
    line = next(line for line in recorded.golden().read_text().splitlines() if f'"{case}"' in line)
    edit(recorded.golden(), line, line.replace(json.loads(line)["digests"].split()[3], "0badf00d"))
    finding = recorded.verify().finding()
    assert (finding["kind"], finding["case"], finding["step"]) == ("stale", case, 3)


def test_an_edited_frame_is_caught_and_recording_mends_it(recorded):
    whole = recorded.golden().read_bytes()
    edit(recorded.golden(), '"total":8', '"total":9')
    finding = recorded.verify().finding()
    assert (finding["kind"], finding["step"], finding["paths"]) == ("stale", 2, ["state.total"])
    recorded.record()
    assert recorded.golden().read_bytes() == whole


def test_a_changed_error_class_makes_the_file_stale(project):
    port = counter_ts("if (command === 7) throw new Error()")
    project.add(python=counter_py("if command == 7: raise KeyError"), port=port, cases=CASES).record()
    project.write("counter.py", counter_py("if command == 7: raise IndexError"))
    assert (project.verify().finding()["kind"]) == "stale"


def test_trace_shows_a_stale_golden_file_beside_the_hosts(project):
    project.add(cases={"one": [1, 2]}).record()
    project.write("counter.py", counter_py("if command == 2: command = 3"))
    project.write("counter.ts", counter_ts("if (command === 2) command = 3"))
    result = project.run("trace", "counter", "one")
    assert (result.exit, "state.total = 3, not 4" in result.out) == (1, True)
    assert "golden file differs from the reference at step 2" in result.out
