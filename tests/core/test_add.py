import json
import shutil
import subprocess
import sys

import pytest

from support.projects import Project, counter_py

MINE_PY = """
import random


class Mine:
    def __init__(self, rules: dict, rng: random.Random):
        self._rng, self._power = rng, rules["power"]
        self.depth = self.gold = 0

    def apply(self, action: dict) -> None:
        if action["type"] != "dig":
            raise ValueError("no such move")
        self.depth += self._power
        if self.depth > 10:
            self.gold += self.depth

    def cost(self, level: int) -> int:
        return level * 2
"""
MINE_TS = """
export class Mine {
  depth = 0; gold = 0;
  constructor(private rules: { power: number }, _seed: number) {}
  apply(action: { type: string }) {
    if (action.type !== "dig") throw new Error("no such move");
    this.depth += this.rules.power;
    if (this.depth > 10) this.gold += this.depth;
  }
  cost(level: number) { return level * 2; }
}
"""
DIG = {"call": "apply", "args": [{"type": "dig"}]}
DIGS = '{"type": "dig"}\n' * 4
OWN_TEXT = '[\r\n\t{ "name" : "run",\r\n\t  "commands" : [ 1 ] }\r\n]\r\n'


def mine_cases(power):
    spec = {"rules": {"power": power}, "rng": 1}
    return [{"name": "first", "spec": spec, "commands": [DIG, DIG, DIG, {"call": "cost", "args": [1]}]}]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("logs"))
    project.add("mine", MINE_PY, MINE_TS, cases=mine_cases(3), settings='types = { Random = "seed" }', export="Mine")
    project.add(python=counter_py("if command == 13: __import__('os')._exit(1)"), cases={})
    (project.root / "fixtures/counter/cases.json").write_bytes(OWN_TEXT.encode("utf-16"))
    project.record()
    return project.root


@pytest.fixture
def project(original, tmp_path):
    return Project.at(shutil.copytree(original, tmp_path / "project"))


def cases(project, suite):
    return json.loads((project.root / f"fixtures/{suite}/cases.json").read_bytes())


def fixtures(project):
    return {file: file.read_bytes() for file in project.root.glob("fixtures/*/*")}


def test_a_bots_output_becomes_a_case_of_a_class(project):
    log = '{"seed": 7}\n' + DIGS + '{"type": "fly"}\n'
    command = [sys.executable, "-m", "crosshost", "add", "mine", "-"]
    said = subprocess.check_output(command, input=log.encode("utf-16"), cwd=project.root).decode()
    assert "refuses 1 command, first on line 6, with ValueError: no such move" in said
    assert cases(project, "mine")[1] == {
        "name": "log",
        "spec": {"rules": {"power": 3}, "rng": 7},
        "commands": [DIG] * 4 + [{"call": "apply", "args": [{"type": "fly"}]}],
    }
    verified = project.verify("mine")
    assert (verified.exit, verified.suite("mine")["cases"]) == (0, 2), verified.text


def test_the_users_file_keeps_its_text_and_no_name_is_overwritten(project):
    project.write("run.jsonl", '{"spec": {"start": 2}}\n5\n-1')
    project.write("same.json", "[1]")
    added = project.run("add", "counter", "run.jsonl", "same.json")
    assert (added.exit, 'already, as "run"' in added.out) == (0, True), added.text
    text = (project.root / "fixtures/counter/cases.json").read_bytes().decode("utf-16")
    new = ',\r\n  {"name": "run-2", "spec": {"start": 2}, "commands": [5, -1]}\r\n]\r\n'
    assert text == OWN_TEXT.removesuffix("\r\n]\r\n") + new


@pytest.mark.parametrize(
    ("suite", "log", "options", "said"),
    [
        ("mine", DIGS + '{"typ": "dig"}', [], "bad.jsonl:5: command 5 makes the reference raise KeyError"),
        ("mine", '{"seed": 1}\n' + DIGS + '{"seed": 2}', [], "bad.jsonl:6: a spec stands among the commands"),
        ("mine", json.dumps(DIG) + '\n\n{"call": "aply"}', [], 'bad.jsonl:3: command 2 calls "aply"'),
        ("mine", '{"spec": {"colour": 1}}\n' + DIGS, [], "bad.jsonl:1: the spec doesn't fit the signature"),
        ("mine", '{"seed": "7"}\n' + DIGS, [], 'bad.jsonl:1: the seed "7" is no whole number'),
        ("mine", '"dig"\n"dig"', [], "could be for apply and cost"),
        ("mine", DIGS + '{"type": "kq8Zr2Lm9Xw4Tb7V"}', [], "bad.jsonl:5: command 5 holds the value of MINE_TOKEN"),
        ("counter", "1\n13\n1", [], "bad.jsonl:2: command 2 is one on which the reference fails"),
        ("counter", "\n", [], "bad.jsonl: the log has no command"),
        ("counter", "5\n5", ["--name", "run"], 'the name "run" is taken'),
    ],
)
def test_a_log_that_is_refused_changes_nothing(project, suite, log, options, said):
    before = fixtures(project)
    project.write("good.jsonl", DIGS if suite == "mine" else "1\n1")
    project.write("bad.jsonl", log)
    result = project.run(
        "add", suite, *(options or ["good.jsonl"]), "bad.jsonl", env={"MINE_TOKEN": "kq8Zr2Lm9Xw4Tb7V"}
    )
    assert (result.exit, said in result.err) == (2, True), result.text
    assert fixtures(project) == before


def test_a_change_of_the_reference_is_left_for_record_which_tells_how_it_began_and_ends(project):
    golden = project.golden("mine").read_bytes()
    project.write("mine.py", MINE_PY.replace("+= self._power", "+= self._power + 1"))
    project.write("run.jsonl", DIGS)
    added = project.run("add", "mine", "run.jsonl")
    assert (added.exit, added.out.endswith("crosshost record mine\n")) == (0, True), added.text
    assert (project.golden("mine").read_bytes(), cases(project, "mine")[1]["name"]) == (golden, "run")
    lines = [line.strip() for line in project.record("mine", "--markdown", "changes.md").out.splitlines()[1:6]]
    assert lines == [
        "apply: state.depth changed first, in 1 case",
        'apply({type: "dig"}): state.depth 3 → 4 (step 1 of "first")',
        "at the end of 1 changed case",
        'state.depth: 9 → 12 in "first"',
        'state.gold: 0 → 12 in "first"',
    ]
    markdown = (project.root / "changes.md").read_text(encoding="utf-8")
    assert [line.strip(" -`") for line in markdown.splitlines() if "- `" in line] == lines


def test_a_changed_spec_is_what_changed_first(project):
    project.write_cases("mine", mine_cases(4))
    said = project.record("mine").out
    assert "spec.rules.power changed first, in 1 case\n    at the start: spec.rules.power 3 → 4\n" in said
    assert 'state.gold: 0 → 12 in "first"' in said
