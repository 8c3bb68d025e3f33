"""Verdicts come before explanations, and outlast whatever happens to the explaining."""

import json
import shutil
import signal
import time
from contextlib import contextmanager

import pytest

from support.projects import Project, counter_ts

SLIP = "if (command === 5) this.total++"
# Checking runs the failing step twice: once for its digest, and once for its frame. Any later run is explaining.
WAITS_WHILE_EXPLAINED = """
if (command === 5) {
  this.total++;
  fs.appendFileSync("runs.log", ".");
  if (fs.statSync("runs.log").size > 2) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}"""
VERDICT = '{} differs at case "up", step 2, 5\n  state.total: python 6, node 7\n'


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("verdicts"), 'hosts = ["node"]\ntimeout = 200\nallow = ["files"]')
    waiting = counter_ts(WAITS_WHILE_EXPLAINED, top='import fs from "node:fs";')
    for name, port in {"quick": counter_ts(SLIP), "stuck": waiting, "last": counter_ts(SLIP), "good": None}.items():
        project.add(name, port=port, cases={"up": [1, 5]})
    project.record()
    return project


@pytest.fixture
def project(recorded, tmp_path):
    return Project.at(shutil.copytree(recorded.root, tmp_path / "copy"))


def heed_signals():
    """Tests that run in the background ignore SIGINT, and under nohup SIGHUP."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def stuck_in_explaining(project, *arguments, **options):
    log = project.root / "runs.log"
    with project.start(*arguments, preexec_fn=heed_signals, **options) as process:
        try:
            while not log.exists() or log.stat().st_size <= 2:
                assert process.poll() is None, process.communicate()
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def read_until(process, words):
    said = ""
    while words not in said:
        said += (line := process.stdout.readline())
        assert line, said
    return said


def notes(report):
    return {suite["name"]: " ".join(suite["notes"]) for suite in report["suites"]}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_run_keeps_its_verdicts_and_finished_explanations(project, number):
    with stuck_in_explaining(project, "verify", "--json", "r.json", "--junit", "/dev/stdout") as process:
        early = read_until(process, "Explaining")
        process.send_signal(number)
        rest = process.stdout.read()
        assert (process.wait(), process.stderr.read()) == (1, "")
    assert all(VERDICT.format(name) in early for name in ("quick", "stuck", "last")) and "good" not in early
    assert "3 findings" in rest and rest.count("<testsuites") == 1
    report = json.loads((project.root / "r.json").read_text())
    assert [bool(finding["blame"]) for finding in report["findings"]] == [True, False, False]
    assert [name for name, text in notes(report).items() if "the run was stopped" in text] == ["stuck", "last"]


def test_a_killed_run_leaves_reports_that_say_they_are_unexplained(project):
    files = ("--json", "r.json", "--junit", "r.xml", "--html", "r.html")
    with stuck_in_explaining(project, "verify", "stuck", *files):
        pass
    assert json.loads((project.root / "r.json").read_text())["status"] == "differ"
    assert all("not explained" in (project.root / name).read_text() for name in files[1::2])


def test_one_bound_holds_for_all_suites(project):
    result = project.verify("stuck", "last", "--explain", 0.5)
    assert result.exit == 1 and [finding["blame"] for finding in result.findings()] == [None, None]
    assert all("not explained" in text and "--explain" in text for text in notes(result.report).values())


def test_with_no_time_nothing_is_explained_and_the_report_may_have_standard_output(project):
    config = project.root / "pyproject.toml"
    config.write_text(config.read_text().replace("timeout", "explain = 0\ntimeout"))
    result = project.run("verify", "stuck", "--json", "-")
    assert result.exit == 1 and json.loads(result.out)["findings"][0]["step"] == 2
    assert result.err.startswith(VERDICT.format("stuck")) and "not explained" in result.err
    assert (project.root / "runs.log").read_text() == ".." and not (project.root / "-").exists()


@pytest.mark.parametrize("command", [("fuzz", "--cases", 8, "--seed", 1), ("explore", "--depth", 2)])
def test_a_search_explains_only_after_the_last_verdict(project, command):
    result = project.report(*command, "quick", "last")
    order = [result.out.index(words) for words in ("quick differs", "last differs", "Explaining", "divergence: quick")]
    assert order == sorted(order) and result.finding("last")["blame"]


def test_a_run_that_is_stopped_while_it_checks_keeps_the_verdicts_so_far(project):
    project.write("last.ts", counter_ts("while (true) {}"))
    with project.start("fuzz", "quick", "last", "--cases", 4, "--save", "--json", "r.json") as process:
        read_until(process, "quick differs")
        process.terminate()
        assert process.wait() == 1
    report = json.loads((project.root / "r.json").read_text())
    assert report["findings"][0]["suite"] == "quick" and report["gaps"][-1]["suite"] == "last"
    assert "nothing was saved" in notes(report)["quick"]


def test_under_pytest_later_verdicts_come_first_and_a_stop_is_a_failure(project):
    with stuck_in_explaining(project, "--junitxml", "r.xml", module="pytest") as process:
        read_until(process, VERDICT.format("last"))
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
        assert process.wait() == 1
    assert "quick.ts:" in rest and "not explained, since the run was stopped" in rest
    assert (project.root / "r.xml").read_text().count("<failure") == 2


def test_pytest_items_share_the_bound(project):
    result = project.run("--crosshost-explain", 0.5, "-k", "not quick", module="pytest")
    assert result.exit == 1 and "2 failed, 4 passed" in result.out and "blame" not in result.out


def test_a_save_ends_the_explaining_of_a_watch(project):
    with stuck_in_explaining(project, "verify", "--watch", "quick", "stuck") as process:
        assert VERDICT.format("quick") in read_until(process, "Explaining")
        project.write("draft", counter_ts()).rename(project.root / "stuck.ts")
        said = read_until(process, "Watching for changes")
    assert "since a file changed" in said and "blame        quick.ts" in said and "Not passing: quick." in said


def test_the_early_verdict_hides_secrets(project):
    secret = "hunter2-Zq81xx-long-enough"
    project.write("quick.ts", counter_ts(snapshot=f'{{ total: "{secret}" }}'))
    result = project.run("verify", "quick", "--explain", 0, env={"API_TOKEN": secret})
    assert "<secret API_TOKEN>" in result.out.partition("divergence")[0] and secret not in result.text


@pytest.mark.parametrize("value", ["-1", "nan", "soon"])
def test_a_bad_bound_is_refused(project, value):
    result = project.run("verify", "--explain", value)
    assert result.exit == 2 and "--explain" in result.err and "number" in result.err
