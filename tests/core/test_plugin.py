"""The plugin, in a real inner pytest."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from crosshost.pytest_plugin.items import STEPS_IN_AN_ITEM
from support.projects import COUNTER_PY, counter_py, counter_ts

CASES = {"small": [1], "seven": [1, 7]}
WRONG = counter_ts("if (command === 7) command++")
LOGS_START = "import fs from 'node:fs'; fs.appendFileSync('starts', process.pid + '\\n');"


def run(project, *options):
    result = project.run("-rA", *options, module="pytest", env={"PYTEST_ADDOPTS": ""})
    found = re.findall(r"^(PASSED|FAILED|XFAIL) \S*pyproject.toml::(\S+)", result.out, re.MULTILINE)
    return result, {name: outcome for outcome, name in found}


@pytest.fixture
def counter(project):
    project.add(port=WRONG, cases=CASES, settings="generate = { cases = 5, steps = 3 }").record()
    return project


def test_an_item_for_each_case_and_host(counter):
    result, items = run(counter, "--junitxml=junit.xml")
    names = [f"counter::{case}[{host}]" for case in ("small", "seven", "generated") for host in ("python", "node")]
    assert items == dict.fromkeys(names, "PASSED") | {"counter::seven[node]": "FAILED"}
    assert result.exit == 1
    (failure,) = ElementTree.parse(counter.root / "junit.xml").findall(".//failure")
    assert "state.total" in failure.text
    assert "crosshost trace counter seven" in failure.text
    assert run(counter, "--lf")[1] == {"counter::seven[node]": "FAILED"}
    assert run(counter, "-k", "small and node")[1] == {"counter::small[node]": "PASSED"}
    assert run(counter, "pyproject.toml::counter::small[node]")[1] == {"counter::small[node]": "PASSED"}


def test_items_of_one_name_get_ids_of_their_own(project):
    project.add(port=WRONG, cases={"generated": [7]}, settings="generate = { cases = 5, steps = 3 }").record()
    assert run(project, "-k", "node")[1] == {
        "counter::generated[node]": "FAILED",
        "counter::generated~2[node]": "PASSED",
    }
    assert run(project, "--lf")[1] == {"counter::generated[node]": "FAILED"}


@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["alone", "xdist"])
def test_a_project_that_sets_testpaths(counter, options):
    counter.configure('[tool.pytest.ini_options]\ntestpaths = ["tests"]')
    counter.write("tests/test_own.py", "def test_own(): pass")
    assert "1 failed, 6 passed" in run(counter, *options)[0].out
    assert list(run(counter, "--lf", *options)[1]) == ["counter::seven[node]"]
    if not options:
        assert run(counter, "tests")[1] == {}


@pytest.mark.parametrize(
    ("files", "variable"),
    [
        ({"pytest.ini": "[pytest]\naddopts = -q tests"}, ""),
        ({"tox.ini": "[pytest]\naddopts = . --ignore-glob=*.toml"}, ""),
        ({"tests/pytest.ini": "[pytest]"}, "tests"),
        ({}, "--rootdir=tests --pyargs tests"),
    ],
)
def test_only_a_typed_path_leaves_the_suites_out(project, files, variable):
    project.add(port=WRONG, cases={"seven": [7]}).record()
    for name, text in (files | {"tests/test_own.py": "def test_own(): pass", "tests/__init__.py": ""}).items():
        project.write(name, text)
    env = {"PYTEST_ADDOPTS": variable}
    # The value of an option is no path, even if it reads like one.
    assert "1 failed, 2 passed" in project.run("--junit-prefix", "tests", module="pytest", env=env).out
    assert "1 passed" in project.run("tests", module="pytest", env=env).out


def test_a_host_starts_once_for_each_worker(project):
    for name in ("one", "two"):
        project.add(name, port=counter_ts(top=LOGS_START), cases={f"case-{n}": [n] for n in range(6)})
    project.record()
    assert run(project, "-n2")[0].exit == 0
    assert len(set((project.root / "starts").read_text().split())) <= 2


def test_crosshost_host_picks_hosts(counter):
    assert run(counter, "--crosshost-host=chromium", "-k", "seven")[1] == {
        "counter::seven[python]": "PASSED",
        "counter::seven[chromium]": "FAILED",
    }


def test_crosshost_record_records(project):
    project.add(cases=CASES)
    unrecorded, _ = run(project)
    assert (unrecorded.exit, "Run: crosshost record" in unrecorded.out) == (2, True)
    result, items = run(project, "--crosshost-record", "-n2")
    assert (result.exit, len(items), "counter: wrote" in result.out) == (0, 4, True)


def test_nothing_passes_that_was_not_checked(project):
    project.add("stale", cases=CASES).add("edited", cases=CASES).add("empty")
    project.add("raises", counter_py("raise ValueError"), counter_ts("throw new Error()"), cases=CASES)
    project.add("absent", cases={"small": [1]}, settings='hosts = ["bun"]')
    project.run("record")
    project.write("stale.py", COUNTER_PY.replace("> 0", "> 1"))
    project.write_cases("edited", {"small": [1]})
    result = project.run("-rf", module="pytest", env={"CROSSHOST_BUN": "missing"})
    assert set(re.findall(r"^FAILED \S*pyproject.toml::(\S+)", result.out, re.MULTILINE)) == {
        *(f"stale::{case}[{host}]" for case in CASES for host in ("python", "node")),
        "edited::golden-file[python]",
        "empty::has-cases",
        "raises::has-cases",
        *(f"raises::{case}[{host}]" for case in CASES for host in ("python", "node")),
        "absent::small[bun]",
    }


def test_selecting_one_host_does_not_pass_a_suite_that_proves_nothing(project):
    project.add("raises", counter_py("raise ValueError"), counter_ts("throw new Error()"), cases={"one": [1]})
    project.add("ignored", cases={"one": [1]}, settings='compare = { state = "ignore", result = "ignore" }')
    throws, excuse = counter_ts("throw new Error()"), 'known = [{ reason = "policy", cause = "one-side-raises" }]'
    project.add("excused", port=throws, cases={"one": [1]}, settings=excuse).run("record")
    assert run(project, "-k", "node")[1] == {
        f"{name}::one[node]": "FAILED" for name in ("raises", "ignored", "excused")
    }


@pytest.mark.parametrize("options", [[], ["-n2"]], ids=["alone", "xdist"])
def test_warnings_are_shown_if_no_item_lifts_them(project, options):
    settings = 'errors = { KeyError = "Error", ValueErorr = "Error" }\ncompare = { "state.totl" = "ignore" }'
    raising = counter_py("if command == 7: raise KeyError"), counter_ts("if (command === 7) throw new Error()")
    project.add("counter", *raising, cases=CASES, settings=settings).record()
    result, _ = run(project, *options)
    assert (result.exit, result.out.count("no step raised")) == (0, 1)
    assert "counter: no step raised ValueErorr" in result.out
    assert '"state.totl" matches no path' in result.out


def test_a_known_difference_is_xfail_until_it_is_gone(project):
    project.add(port=WRONG, cases=CASES, settings='known = [{ reason = "policy", cases = ["seven"] }]').record()
    result, items = run(project)
    assert (result.exit, items["counter::seven[node]"]) == (0, "XFAIL")
    project.write("counter.ts", counter_ts())
    assert run(project)[1]["counter::known-differences-occur"] == "FAILED"


def test_it_costs_nothing_without_a_config(project):
    project.write("pyproject.toml", '[project]\nname = "other"\ndependencies = ["crosshost"]\n')
    loaded = "sorted(name for name in sys.modules if name.startswith('crosshost.'))"
    project.write(
        "test_it.py", f"import sys\ndef test_it(): assert {loaded} == ['crosshost.errors', 'crosshost.pytest_plugin']"
    )
    assert "1 passed" in run(project)[0].out


def test_a_large_suite_is_spread_over_socket_gateways(project):
    project.add(settings=f"generate = {{ cases = 30, steps = {STEPS_IN_AN_ITEM // 10} }}").record()
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
    servers = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        ports = [next(found[1] for line in it.stdout if (found := re.search(r"1', (\d+)", line))) for it in servers]
        gateways = (f"--tx=socket=127.0.0.1:{port}//chdir={project.root}" for port in ports)
        result, items = run(project, "-v", "--dist=load", *gateways)
    finally:
        for server in servers:
            server.kill()
            server.communicate()
    assert items == {f"counter::generated-part-{n}[{host}]": "PASSED" for n in (1, 2, 3) for host in ("python", "node")}
    assert set(re.findall(r"\[(gw\d)\] .*PASSED", result.out)) == {"gw0", "gw1"}
