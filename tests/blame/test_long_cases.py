"""A fault late in a long case gets its cause and its patch, whether or not a checkpoint can hold the state."""

import pytest

from support.projects import Project

BANK_PY = """
class Machine:
    def __init__(self, spec):
        self.ticks = 0
        self.gold = 0
        self.log = {}
        %s

    def step(self, command):
        self.ticks += 1
        self.log[command] = self.ticks
        if command == "pay":
            self.gold += round(self.ticks / 2)

    def snapshot(self):
        return {"ticks": self.ticks, "gold": self.gold}
"""
BANK_TS = """export class Machine {
  %(ticks)s = 0;
  gold = 0;
  log = new Map<string, number>();
  step(command: string) {
    this.%(ticks)s += 1;
    this.log.set(command, this.%(ticks)s);
    if (command === "pay") {
      this.gold += Math.round(this.%(ticks)s / 2);
    }
  }
  snapshot() { return { ticks: this.%(ticks)s, gold: this.gold }; }
}
"""
# No pickle holds a lambda, and no checkpoint of the port sees a #private field.
SIDES = {"open": ("pass", "ticks"), "sealed": ("self.hook = lambda: 0", "#ticks")}
# 1 / 2 rounds to the even 0 in Python, and so does 401 / 2 to 200. The other payments meet no tie.
GAME = ["wait", "pay"] * 200 + ["pay"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("long"))
    for name, (python, ticks) in SIDES.items():
        cases = {"game": GAME, "short": ["wait", "pay"]}
        project.add(name, BANK_PY % python, BANK_TS % {"ticks": ticks}, cases=cases)
    project.record()
    return project.verify()


@pytest.mark.parametrize("name", SIDES)
def test_the_cause_and_the_patch_are_confirmed(run, name):
    finding = run.finding(name)
    assert (finding["blame"]["at"][0], finding["blame"]["confirmed"]) == (f"{name}.ts:9", True)
    # Only a mutation of the reference names the reference's line.
    assert (finding["cause"]["id"], finding["cause"]["at"]) == ("half-rounding", [f"{name}.py:13"])
