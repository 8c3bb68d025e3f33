"""`now`, waits, stubs and named objects as users write them."""

import json
import sys
from pathlib import Path

import pytest

from support.projects import Project, counter_py, counter_ts

TILL_PY = """
from collections.abc import Callable
from random import Random

class Line:
    def __init__(self, count: int) -> None:
        self.count = count
    def grow(self) -> None:
        self.count += 1

class Till:
    def line(self, count: int) -> Line: return Line(count)
    def count_of(self, line: Line) -> int: return line.count
    def ask(self, source: Callable[[], int]) -> list[int]: return [source(), source(), source()]
    def roll(self, generator: Random) -> float: return generator.random()
"""
TILL_TS = """
export class Line { constructor(public count) {} grow() { this.count++; } }
export class Till {
  line(count) { return new Line(count); }
  count_of(line) { return line.count; }
  ask(source) { return [source(), source(), source()]; }
  roll(generator) { return generator(); }
}
"""
SHARED_STREAM = 'types = { Random = "function" }'


def frames_of(project, suite):
    lines = map(json.loads, project.golden(suite).read_text().splitlines())
    return [line["frame"] for line in lines if "frame" in line]


def test_a_machine_starts_at_now_and_moves_only_by_waits(project):
    cases = [{"name": "late", "now": "2030-01-01T01:00:00+01:00", "commands": [0, {"#wait": 1.5}, 0]}]
    python = counter_py("import time; self.total = time.time()")
    project.add(python=python, port=counter_ts("this.total = Date.now() / 1000"), cases=cases).record()
    assert [frame["state"]["total"] for frame in frames_of(project, "counter")] == [
        0,
        1893456000,
        1893456000,
        1893456001.5,
    ]
    assert project.verify().exit == 0
    traced = project.run("trace", "counter", json.dumps({"now": "2000-01-01T00:00:00Z", "commands": [0]}))
    assert (traced.exit, "946684800" in traced.out) == (0, True)


def test_a_ports_timer_runs_when_the_wait_reaches_it(project):
    python = """
    import time
    class Machine:
        def __init__(self, spec): self.until = time.time() + 60
        def step(self, command): pass
        def snapshot(self): return time.time() < self.until
    """
    port = """export class Machine {
      isOpen = true;
      constructor() { setTimeout(() => { this.isOpen = false; }, 60_000); }
      step() {}
      snapshot() { return this.isOpen; }
    }"""
    project.add(python=python, port=port, cases={"closes": [{"#wait": 59.5}, {"#wait": 0.5}]}).record()
    assert ([frame["state"] for frame in frames_of(project, "counter")], project.verify().exit) == (
        [True, True, False],
        0,
    )


def test_objects_are_built_named_called_assigned_to_and_passed(project):
    commands = [
        {"new": "Line", "args": [1], "as": "first"},
        {"on": "first", "call": "grow"},
        {"call": "line", "args": [7], "as": "second"},
        {"on": "second", "set": "count", "value": 9},
        {"call": "count_of", "args": [{"#ref": "first"}]},
        {"call": "ask", "args": [{"#stub": [1, 2]}]},
        {"call": "roll", "args": [0]},
    ]
    project.add("till", TILL_PY, TILL_TS, cases={"all": commands}, export="Till", settings=SHARED_STREAM).record()
    *_, passed, asked, _ = frames_of(project, "till")
    assert passed == {"result": 2, "state": {"#objects": {"first": {"count": 2}, "second": {"count": 9}}}}
    assert (asked["result"], asked["calls"]) == ([1, 2, 2], [{"to": "source", "args": []}] * 3)
    assert project.verify().exit == 0


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ({"on": "lin", "call": "grow"}, 'Did you mean "line"'),
        ({"call": "count_of", "args": [{"#ref": "other"}]}, 'uses the object "other"'),
        ({"on": "line", "call": "gro"}, 'Did you mean "grow"'),
        ({"new": "Lime"}, "no class of the reference"),
        ({"#wait": "soon"}, "a number of seconds"),
        ({"#wait": -1}, "a number of seconds"),
        ({"call": "ask", "args": [{"#stub": [{"#raise": "Timeot"}]}]}, "no error class"),
        ({"call": "ask", "args": [{"#stub": {"next": [1]}}]}, "one list of answers"),
    ],
)
def test_a_wrong_command_is_named_with_its_file_case_and_step(project, command, said):
    cases = {"typo": [{"call": "line", "args": [1], "as": "line"}, command]}
    result = project.add("till", TILL_PY, TILL_TS, cases=cases, export="Till").run("record")
    text = " ".join(result.text.split())
    assert (result.exit, "cases.json" in text, 'command 2 of case "typo"' in text, said in text) == (
        2,
        True,
        True,
        True,
    ), text


def test_a_now_that_is_no_instant_is_refused(project):
    result = project.add(cases=[{"name": "soon", "now": "tomorrow", "commands": [1]}]).run("record")
    assert (result.exit, 'the "now" of case "soon" is no instant' in result.text) == (2, True)


def test_a_host_in_another_language_gets_a_gap(tmp_path):
    program = Path(tmp_path, "host.py")
    program.write_text("import sys\nfor line in sys.stdin: print('{\"protocol\": 1}', flush=True)")
    project = Project(
        tmp_path, f'hosts = ["other"]\nprograms = {{ other = {json.dumps([sys.executable, str(program)])} }}'
    )
    project.add(cases={"waits": [1, {"#wait": 5}]}).record()
    result = project.verify()
    assert (result.exit, result.findings()) == (3, [])
    assert "a host in another language is not given" in result.report["gaps"][0]["message"]


def test_a_class_that_the_port_does_not_export_is_a_gap(project):
    port = TILL_TS.replace("export class Line", "class Line")
    settings = 'only = ["count_of"]\ngenerate = { cases = 2, steps = 2 }'
    result = project.add("till", TILL_PY, port, export="Till", settings=settings).record() and project.verify()
    assert (result.exit, result.findings()) == (3, [])
    assert "count_of() needs a Line, and the port exports no such class" in result.report["gaps"][0]["message"]
