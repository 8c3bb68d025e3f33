"""A run that checked less than it was asked to never exits 0."""

import os
import py_compile

from support.projects import COUNTER_PY, counter_py, counter_ts

CASES = {"one": [1, 2]}


def test_a_suite_without_cases_is_incomplete(project):
    project.add("full", cases=CASES).add("empty").add("emptied", cases=[])
    assert project.run("record").exit == 3
    result = project.verify()
    assert (result.exit, result.report["status"]) == (3, "incomplete")
    assert [gap["suite"] for gap in result.report["gaps"]] == ["empty", "emptied"]


def test_a_suite_in_which_every_step_raised_is_incomplete(project):
    project.add(python=counter_py("raise ValueError"), port=counter_ts("throw new Error()"), cases=CASES)
    assert project.run("record").exit == 3
    result = project.verify()
    assert (result.exit, result.suite("counter")["bothRaised"]) == (3, 2)
    assert "every step raised" in result.out


def test_a_host_that_does_not_start_is_incomplete_and_the_others_still_run(project):
    project.add(cases=CASES).record()
    broken = project.write("driver", "#!/bin/sh\necho 'no such browser'; exit 1\n")
    broken.chmod(0o755)
    for driver in (broken, project.root / "missing"):
        result = project.verify(
            "--host=node", "--host=chromium", "--junit=junit.xml", env={"CROSSHOST_CHROMEDRIVER": str(driver)}
        )
        assert (result.exit, result.report["status"]) == (3, "incomplete")
        assert [host["steps"] for host in result.suite("counter")["hosts"]] == [2, 2, 0]
        assert 'errors="1"' in (project.root / "junit.xml").read_text()


def test_no_host_but_the_reference_is_wrong_usage(project):
    project.add(cases=CASES, settings="hosts = []").record()
    for options in ([], ["--host", "python"]):
        result = project.run("verify", *options)
        assert (result.exit, "record --check" in result.err) == (2, True)


def test_the_report_of_an_earlier_run_does_not_outlive_a_failed_one(project):
    project.add(cases=CASES).record()
    assert project.verify().report["status"] == "agree"
    project.write("counter.ts", "export class {")
    assert project.run("verify", "--json", "report.json").exit == 2
    assert not (project.root / "report.json").exists()


def test_cached_bytecode_does_not_hide_a_quick_edit(project):
    project.add(cases=CASES).record()
    source = project.root / "counter.py"
    py_compile.compile(source)
    before = source.stat()
    source.write_text(COUNTER_PY.replace("+=", "-="))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.verify().finding()["kind"] == "stale"


def test_a_port_without_step_does_not_pass_for_one_that_rejects(project):
    python = counter_py("if command == 2: raise TypeError")
    project.add(python=python, port=counter_ts().replace("step(", "stpe("), cases={"one": [2]})
    project.run("record")
    assert project.verify().finding()["kind"] == "crash"


def test_a_case_without_commands_counts_only_where_no_case_has_one(project):
    broken = counter_py("raise TypeError"), counter_ts("throw new TypeError()")
    project.add("raises", *broken, cases=CASES | {"none": []}).add("built", cases={"none": []})
    project.run("record")
    assert [gap["suite"] for gap in project.verify().report["gaps"]] == ["raises"]
    for shard in (1, 2):
        project.run("verify", "raises", "--shard", f"{shard}/2", "--json", f"{shard}.json")
    assert project.run("merge", "1.json", "2.json").exit == 3


def test_generated_cases_without_a_command_are_not_recorded(project):
    result = project.add(python=COUNTER_PY.replace("[-1, 1, 5]", "[]"), settings="generate = {}").run("record")
    assert (result.exit, project.golden().exists()) == (2, False)
    assert "commands() offered none" in result.err


def test_a_link_that_leads_nowhere_is_not_an_absent_file(project):
    project.add(settings="generate = { cases = 2 }").record()
    for name in ("cases.json", "spec.json", "spec.schema.json"):
        (link := project.golden().with_name(name)).symlink_to("moved.json")
        result = project.run("verify")
        assert (result.exit, name in result.err) == (2, True)
        link.unlink()


def test_what_had_no_effect_is_pointed_out(project):
    settings = 'page = "page.html"\nerrors = { LookupError = "Error", ValueErorr = "Error" }'
    raising = counter_py("if command == 2: raise KeyError"), counter_ts("if (command === 2) throw new Error()")
    project.add("counter", *raising, cases=CASES, settings=settings).write("fixtures/counter/specs.json", "{}")
    project.add("f", "def f(items): sorted(items)", "export function f() {}", cases={"one": [[[2, 1]]]}, export="f")
    project.record()
    result = project.verify()
    page, errors, file = result.suite("counter")["notes"]
    assert "page was not played" in page
    assert "no step raised ValueErorr" in errors
    assert "specs.json is not read; did you mean spec.json?" in file
    assert "f: every frame is the same" in result.out
