"""The guilty line is found late in a long case, behind hidden state, and deep in a port of many functions."""

import pytest

from support.projects import Project

VAULT_PY = """
class Machine:
    def __init__(self, spec):
        self.ticks = 0
        self.paid = 0
        self._bonus = 0
        self._limit = 2500

    def step(self, command):
        self.ticks += 1
        if command == "earn":
            self._bonus = self.ticks // 7
        if command == "pay":
            self.paid += self._bonus
        if command == "check" and self.ticks > self._limit:
            self.paid -= 1
        if command == "scale":
            self.paid = self.paid * 3 + 1

    def snapshot(self):
        return {"ticks": self.ticks, "paid": self.paid}
"""
VAULT_TS = """export class Machine {
  ticks = 0;
  paid = 0;
  #bonus = 0;
  private limit = 2500;
  step(command: string) {
    this.ticks += 1;
    if (command === "earn") {
      this.#bonus = Math.floor(this.ticks / 7);
    }
    if (command === "pay") {
      this.paid += this.#bonus;
    }
    if (command === "check" && this.ticks > this.limit) {
      this.paid -= 1;
    }
    if (command === "scale") {
      this.paid = this.paid * 3 + 1;
    }
  }
  snapshot() { return { ticks: this.ticks, paid: this.paid }; }
}
"""
# The right code, the mistake, the commands by step, and the guilty line.
VAULTS = {
    "late": ("* 3 + 1", "* 3 + 2", {3000: "scale"}, 18),
    "stored_earlier": ("this.ticks / 7", "this.ticks / 8", {3: "earn", 1200: "earn", 3000: "pay"}, 9),
    "first_value": ("limit = 2500", "limit = 3500", {3000: "check"}, 5),
}

# Sixteen stages share a large state, and one port holds a table in another way than Python does.
STAGES = range(16)
PIPELINE_PY = "\n".join(
    [
        "WIDTHS = {'a': 1, 'b': 2}",
        *(
            f"def stage_{n}(state, text):\n    width = WIDTHS['a']\n    if len(text) > {n}:\n"
            f"        state['cells'][{200 + n}] = len(text) * {n + 2}\n"
            for n in STAGES
        ),
        "def f(text):\n    state = {'cells': [0] * 300}",
        *(f"    stage_{n}(state, text)" for n in STAGES),
        "    return sum(state['cells'])\n",
    ]
)
PIPELINE_TS = "\n".join(
    [
        "const WIDTHS = { a: 10, b: 20 };",
        *(
            f"function stage{n}(state: any, text: string) {{\n  const width = WIDTHS.a;\n  if (text.length > {n}) {{\n"
            f"    state.cells[{200 + n}] = text.length * {n + 2};\n  }}\n}}"
            for n in STAGES
        ),
        "export function f(text: string) {\n  const state = { cells: new Array(300).fill(0) };",
        *(f"  stage{n}(state, text);" for n in STAGES),
        "  return state.cells.reduce((sum, cell) => sum + cell, 0);\n}\n",
    ]
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("down"))
    for name, (right, wrong, commands, _) in VAULTS.items():
        cases = {"long": [commands.get(step, "wait") for step in range(1, 3001)], "short": ["earn", "pay", "check"]}
        project.add(name, VAULT_PY, VAULT_TS.replace(right, wrong), cases=cases)
    # No small edit mends this one, so the line comes from the traces alone.
    port = PIPELINE_TS.replace("text.length * 13", "text.charCodeAt(0) - text.indexOf('q')")
    cases = {"short": [["abc"]], "longer": [["abcdefgh"]], "long": [["abcdefghijklmn"]]}
    project.add("pipeline", PIPELINE_PY, port, cases=cases, export="f")
    project.record()
    return project.verify()


@pytest.mark.parametrize("name", VAULTS)
def test_a_fault_that_shows_at_step_3000_gets_its_line(run, name):
    assert run.finding(name)["blame"]["at"][0] == f"{name}.ts:{VAULTS[name][3]}"


def test_a_wrong_item_deep_in_a_large_state_is_blamed_and_a_harmless_table_is_not(run):
    blame = run.finding("pipeline")["blame"]
    guilty = PIPELINE_TS[: PIPELINE_TS.index("text.length * 13")].count("\n") + 1
    assert blame["at"][0] == f"pipeline.ts:{guilty}"
    assert "WIDTHS" not in blame["why"]


def test_a_guard_is_no_difference_from_the_condition_that_it_inverts(tmp_path):
    python = """
        def note(log, items):
            if items:
                log.append(len(items))

        def f(items, price):
            log = []
            note(log, items)
            total = price * 3 + len(log)
            return total
    """
    port = """function note(log: number[], items: number[]) {
      if (items.length === 0) return;
      log.push(items.length);
    }
    export function f(items: number[], price: number) {
      const log: number[] = [];
      note(log, items);
      const total = price ** price + log.length;
      return total;
    }"""
    project = Project(tmp_path).add("f", python, port, cases={"empty": [[[], 5]]}, export="f")
    project.record()
    at = project.verify().finding()["blame"]["at"]
    assert at[0] == "f.ts:8" and "f.ts:2" not in at


TIME_ENDS_AT_THE_FIRST_EDIT = """
    import time
    from crosshost.cli import main
    from crosshost.commands import explaining
    from crosshost.triage.locator import Locator, OutOfTime

    def use_up_the_time(locator, *_, **__):
        locator._session.deadline = time.monotonic()
        if OVERRUNS:
            explaining._GRACE_SECONDS = -10**6
            time.sleep(600)
        raise OutOfTime

    Locator._experiment = use_up_the_time
    main()
"""


@pytest.mark.parametrize("overruns", [False, True])
def test_each_fault_of_a_large_port_has_its_line_though_the_first_search_uses_up_the_time(tmp_path, overruns):
    python = """
        def low(n):
            return n + 3

        def high(n):
            return n + 50

        def f(n):
            return low(n) if n < 10 else high(n) if n < 20 else 0
    """
    port = """function low(n: number) {
      return n + 7;
    }
    function high(n: number) {
      return n + 61;
    }
    export const f = (n: number) => (n < 10 ? low(n) : n < 20 ? high(n) : 0);
    """
    cases = {f"c{n}": [[n]] for n in (1, 2, 11, 12, 30)}
    project = Project(tmp_path).add("f", python, port + "// padding\n" * 4000, cases=cases, export="f")
    project.write("hurried.py", TIME_ENDS_AT_THE_FIRST_EDIT.replace("OVERRUNS", str(overruns)))
    project.record()
    found = {one["blame"]["at"][0]: sorted(one["cases"]) for one in project.verify(module="hurried").findings()}
    assert found == {"f.ts:2": ["c1", "c2"], "f.ts:5": ["c11", "c12"]}


SHRINKING_HANGS = """
    import time
    from crosshost.cli import main
    from crosshost.commands import explaining
    from crosshost.triage.pipeline import Triage

    def hang(*_):
        explaining._GRACE_SECONDS = -10**6
        time.sleep(600)

    Triage._shrunk = hang
    main()
"""


def test_the_line_and_the_patch_outlast_shrinking_that_overruns_the_time(tmp_path):
    python = "def f(age):\n    return age >= 18\n"
    port = "export function f(age: number) {\n  return age > 18;\n}\n"
    project = Project(tmp_path).add("f", python, port, cases={f"c{n}": [[n]] for n in (3, 18, 40)}, export="f")
    project.write("hurried.py", SHRINKING_HANGS)
    project.record()
    result = project.verify(module="hurried")
    assert "+  return age >= 18;" in result.finding()["blame"]["patch"] and "ended early" in result.out
