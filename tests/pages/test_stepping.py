"""With `step`, every case runs through the page's own code. With `locate`, a canvas is clicked."""

from pathlib import Path

import pytest

from support.pages_kit import add_page
from support.projects import Project, counter_ts

GENERATE = "generate = { cases = 6, steps = 30 }"
GENERATED_STEPS = 6 * 30
CANVAS = '<canvas width="300" height="100" style="position: absolute; left: 40px; top: {}px"></canvas>'
# The left half adds 1, or 5 with Shift. No gesture subtracts.
LOCATE = """(command) => {
  const { x, y } = document.querySelector("canvas").getBoundingClientRect();
  return command < 0 ? null : { x: x + 100, y: y + 50, keys: command === 5 ? ["Shift"] : [] };
}"""
CLICK = """document.querySelector("canvas").onclick = (event) => {
  if (event.isTrusted && event.offsetX < 150) machine.step(event.shiftKey ? 5 : 1);
};"""

BANK_PY = """
class Bank:
    def __init__(self, start: int):
        self.total = start

    def apply(self, action: dict) -> None:
        if action["n"] < 0:
            raise ValueError
        self.total += action["n"]

    @property
    def rich(self) -> bool:
        return self.total > 4
"""
REDUCER_TS = """
export const open = (start) => ({ total: start });
export const isRich = (state) => state.total > 4;
export function reduce(state, action) {
  if (action.n < 0) throw new RangeError();
  return { total: state.total + action.n };
}
"""
REDUCER_CALLS = (
    """calls = { __init__.port = "open", apply = { port = "reduce", returns = "state" }, rich.port = "isRich" }"""
)
BANK_CASES = [
    {"name": "saves", "spec": {"start": 2}, "commands": [{"call": "apply", "args": [{"n": n}]} for n in (1, -1, 5)]}
]
CART_PY = """
class Line:
    def __init__(self, name: str):
        self.name = name

class Cart:
    def __init__(self, owner: str):
        self.owner = owner
        self.lines: list[Line] = []

    def add_item(self, name: str) -> Line:
        self.lines.append(Line(name))
        return self.lines[-1]

    def clear(self) -> None:
        self.lines = []
"""
CART_TS = """
class Line { cached = 1; constructor(public name: string) {} }
export class Cart {
  lines: Line[] = [];
  constructor(public owner: string) {}
  addItem(name: string) { this.lines.push(new Line(name)); return this.lines.at(-1); }
  clear() { this.lines = []; }
}
"""
# As a bundler leaves it: one module in the page, with the classes renamed, and a library's load that is never reached.
BUILT_CART = (
    '<!doctype html><script type="module">class a{cached=1;constructor(n){this.name=n}}'
    "class b{lines=[];constructor(o){this.owner=o}addItem(n){this.lines.push(new a(n))}clear(){CLEAR}}"
    f'const unused=()=>fetch("x/{"y" * 2000}.json");'
    "window.crosshostMount=(_,args)=>{const c=new b(...args);"
    "return{snapshot:()=>c,step:({call,args})=>c[call](...args)}}</script>"
)
CART_CASES = [
    {"name": "fills", "spec": {"owner": "Al"}, "commands": [{"call": "add_item", "args": ["tea"]}, {"call": "clear"}]}
]


def mount(step="machine.step(command)", locate="undefined", snapshot="machine.snapshot()"):
    return f"""window.crosshostMount = (spec) => {{
      machine = new Machine(spec);
      return {{ snapshot: () => {snapshot}, step(command) {{ {step}; }}, locate: {locate} }};
    }};"""


def add_stepping(project, name, step="machine.step(command)", settings="", **options):
    options.setdefault("mount", mount(step))
    add_page(project, name, "no controls", give=None, settings=f"{GENERATE}\n{settings}", **options)


def add_canvas(project, name, locate=LOCATE, script=CLICK, top=30, over="", cases=None):
    cases = cases or {"plays": [1, -1, 5, 1]}
    body = CANVAS.format(top) + over
    add_page(project, name, body, give=None, mount=mount(locate=locate), script=script, cases=cases)


def add_reducer(project, name, action):
    project.write(f"{name}.py", BANK_PY)
    project.write(f"{name}.ts", REDUCER_TS)
    project.write_cases(name, BANK_CASES)
    project.configure(
        f'[tool.crosshost.suites.{name}]\nreference = "{name}:Bank"\nport = "{name}.ts"\npage = "{name}.html"\n'
        + REDUCER_CALLS
    )
    project.write(
        f"{name}.html",
        f"""<script type="module">import {{ open, reduce }} from "./{name}.ts";
        window.crosshostMount = (spec, [start]) => {{
          let state = open(start === spec.start ? start : NaN);
          return {{ snapshot: () => state, step: (action) => (state = reduce(state, {action})) }};
        }};</script>""",
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stepped"), 'hosts = ["chromium"]\ntimeout = 60')
    add_stepping(project, "sound")
    late = "const { port1, port2 } = new MessageChannel(); port1.onmessage = () => machine.step(command)"
    add_stepping(project, "renders_later", f"{late}; port2.postMessage(0)")
    add_stepping(project, "ruled", "machine.step(command + 1e-9)", 'compare = { "state.total" = { abs = 1e-6 } }')
    add_stepping(project, "late_bug", "machine.step(machine.total > 20 ? 0 : command)")
    add_stepping(project, "core", port=counter_ts("if (this.total > 20) command = 0"))
    add_stepping(project, "throws", "if (machine.total > 20) missing(); machine.step(command)")
    add_stepping(project, "leaks", "machine.step(++steps > 40 ? 0 : command)", script="let steps = 0;")
    hangs = mount("while (command === -1); machine.step(command)")
    add_page(project, "hangs", "", give=None, mount=hangs, cases={"stuck": [1, -1]}, settings="timeout = 3")
    # The page's polyfill would reach the port too, if both ran in one tab.
    patched = {"port": counter_ts("command = Math.trunc(command)"), "script": "Math.trunc = Math.abs;"}
    add_stepping(project, "polyfill", **patched)
    add_canvas(project, "canvas", cases={"long": [1, *[-1] * 2000, 5, *[-1] * 500, 1]})
    add_canvas(project, "below", top=3000)
    add_canvas(project, "hit_test", script=CLICK.replace("offsetX", "clientX").replace("150", "120"))
    add_canvas(project, "no_shift", script=CLICK.replace("shiftKey", "altKey"))
    add_canvas(project, "outside", locate="() => ({ x: -30, y: 10 })")
    add_canvas(project, "covered", over='<div id="veil" style="position: fixed; inset: 0"></div>')
    add_canvas(project, "unfit", locate='() => ({ x: 50, y: 50, keys: ["Hyper"] })')
    add_reducer(project, "reducer", "action")
    add_reducer(project, "wrong_reducer", "{ n: Math.min(action.n, 4) }")
    for name, clear in {"built": "this.lines=[]", "wrongly_built": ""}.items():
        settings = f'page = "{name}.html"\nnames = "camelCase"'
        project.add(name, CART_PY, CART_TS, cases=CART_CASES, export="Cart", settings=settings)
        project.write(f"{name}.html", BUILT_CART.replace("CLEAR", clear))
    project.record()
    return project.verify("--explain", "0")


def counts(result, suite):
    host = result.suite(suite)["hosts"][-1]
    return host["pageSteps"], host["clicked"]


@pytest.mark.parametrize(
    ("suite", "stepped", "clicked"),
    [
        *((name, GENERATED_STEPS + 3, 0) for name in ("sound", "renders_later", "ruled")),
        ("canvas", 2503, 3),
        ("below", 4, 3),
        ("reducer", 3, 0),
        ("built", 2, 0),
    ],
)
def test_a_sound_page_passes_and_its_steps_are_counted(run, suite, stepped, clicked):
    assert run.findings(suite) == [gap for gap in run.report["gaps"] if gap["suite"] == suite] == []
    assert counts(run, suite) == (stepped, clicked)


def test_the_report_tells_steps_from_clicks(run):
    assert "canvas: 2,503 steps also run through the page's own code, and 3 clicked, in chromium" in run.out


@pytest.mark.parametrize("suite", ["late_bug", "polyfill", "wrong_reducer", "wrongly_built"])
def test_a_bug_that_only_the_page_has_is_the_pages(run, suite):
    finding = run.findings(suite)[0]
    assert finding["kind"] == "divergence"
    assert "The port is right, but the page is wrong: run through its `step`" in finding["message"]
    assert Path(finding["screenshot"]).is_file()


def test_a_bug_of_the_core_is_not_the_pages(run):
    assert run.findings("core")
    assert not any("page" in finding["message"] for finding in run.findings("core"))


def test_an_exception_in_a_generated_case_is_placed(run):
    finding = run.finding("throws")
    assert (finding["kind"], finding["stack"]) == ("page", "throws-page.js:5")
    assert "ReferenceError" in finding["message"]


def test_state_that_outlives_a_case_is_told_from_a_wrong_step(run):
    assert {finding["kind"] for finding in run.findings("leaks")} == {"flaky"}
    assert "must reset" in run.findings("leaks")[0]["message"]


def test_a_hang_has_its_step(run):
    finding = run.finding("hangs")
    assert (finding["kind"], finding["step"]) == ("timeout", 2)
    assert "The page stopped answering" in finding["message"]


@pytest.mark.parametrize(
    ("suite", "step", "words"),
    [
        ("hit_test", 1, "the click at (140, 80)"),
        ("no_shift", 3, "the Shift-click at (140, 80)"),
        ("outside", 1, "(-30, 10), which is outside the viewport"),
        ("covered", 1, 'covered there by <div id="veil">'),
        ("unfit", 1, "`keys` from Shift, Control, Alt, Meta"),
    ],
)
def test_a_click_that_goes_wrong_is_a_finding(run, suite, step, words):
    finding = run.finding(suite)
    assert finding["step"] == step
    assert words in finding["message"]
    assert Path(finding["screenshot"]).is_file()


def test_pytest_runs_generated_cases_through_the_page(project):
    add_stepping(project, "late_bug", "machine.step(machine.total > 20 ? 0 : command)")
    project.record()
    items = project.run("--crosshost-host=chromium", "-q", "-k", "chromium", module="pytest")
    assert "1 failed, 1 passed" in items.out
    assert "run through its `step`" in items.out
