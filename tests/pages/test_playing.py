"""`verify` plays the written cases by clicking the page's controls."""

import subprocess
from pathlib import Path

import pytest

from support.pages_kit import BUTTONS, GIVE, MOUNT, add_page
from support.projects import Project, counter_py, counter_ts, require_firefox

MISWIRED = "machine.step(command === 5 ? 4 : command)"
FIVE = '<button data-command="1">+1</button> <button data-command="5" {}>+5</button>'
ECHO_PY = """
class Machine:
    def __init__(self, spec): self.seen = []
    def step(self, command): self.seen.append(command)
    def snapshot(self): return self.seen
"""
ECHO_TS = "export class Machine { seen = []; step(it) { this.seen.push(it); } snapshot() { return this.seen; } }"
FIELDS = """
<form><input data-command value="left over"></form> <form><input data-command type="number" step="any"></form>
<button data-command='{"b": [1.0], "a": null}'>object</button> <button data-command='"7"'>string</button>
<button data-command='{"#bigint": "9007199254740993"}'>large</button>
"""
TYPED = {
    "body": FIELDS,
    "python": ECHO_PY,
    "port": ECHO_TS,
    "give": 'machine.step(command["#bigint"] ? BigInt(command["#bigint"]) : command)',
    "script": """for (const form of document.forms) form.onsubmit = (event) => {
        event.preventDefault();
        machine.step(form[0].type === "number" ? form[0].valueAsNumber : form[0].value);
    };""",
    "cases": {"all": ["go North!", "", "é", -2.5, 7, "7", {"a": None, "b": [1]}, 2**53 + 1]},
}
UNUSABLE = {
    "absent": ('<button data-command="1">+1</button>', 'no element has data-command="5"'),
    "hidden": (FIVE.format("hidden"), "is hidden"),
    "clear": (FIVE.format('style="opacity: 0"'), "is hidden"),
    "offscreen": (FIVE.format('style="position: fixed; left: -999px"'), "is hidden"),
    "disabled": (FIVE.format("disabled"), "is disabled"),
    "covered": (
        FIVE.format('style="position: fixed; top: 50%"') + '<div id="veil" style="position: fixed; inset: 30% 0 0">',
        'is covered by <div id="veil">',
    ),
}
TALL = f'{BUTTONS}<div style="height: 300vh"></div>'
SOUND = {
    "plain": {"cases": [{"name": "patched", "spec": {"start": 9}, "commands": [1, 5, 1]}]},
    # The buttons change places as the pointer first arrives, so that press would hit the wrong one.
    "moving": {
        "script": """const first = document.querySelector("button");
            addEventListener("pointermove", () => document.body.append(first), { once: true });"""
    },
    # The page scrolls between a press and its release, so that no click comes of them.
    "slipping": {"body": TALL, "script": 'addEventListener("pointerdown", () => scrollBy(0, 200), { once: true });'},
    "acts_on_press": {
        "body": TALL,
        "give": None,
        "script": """addEventListener("pointerdown", ({ target }) => {
            machine.step(Number(target.dataset.command));
            scrollBy(0, 200);
        });""",
    },
    "far": {"body": f'<button data-command="5" hidden></button><div style="height: 300vh"></div>{BUTTONS}'},
    "shadow": {"body": f'<div><template shadowrootmode="open">{BUTTONS}</template></div>'},
    "slow": {"give": f"button.disabled = true; setTimeout(() => {{ button.disabled = false; {GIVE}; }}, 400)"},
    "dialog": {"give": f'if (event.isTrusted && confirm("Sure?")) {GIVE}; alert("Done")'},
    "awaits": {"mount": f"await new Promise((resolve) => setTimeout(resolve, 200)); {MOUNT}"},
    "ruled": {"give": "machine.step(command + 1e-9)", "settings": 'compare = { "state.total" = { abs = 1e-6 } }'},
    "skips": {"cases": {"idle": [1, *[0] * 30, 5, 1]}},
    "raises": {
        "python": counter_py("if command == 5: raise ValueError"),
        "port": counter_ts("if (command === 5) throw new RangeError()"),
    },
}
BROKEN = {
    "unmounted": ({"mount": ""}, 0, "defines no function window.crosshostMount"),
    "mute": ({"mount": "window.crosshostMount = () => {};"}, 0, "must return a function"),
    "stillborn": ({"mount": 'throw new Error("no canvas");'}, 0, "threw Error: no canvas"),
    "throws": ({"give": f"{GIVE}; if (command === 5) button.draw()"}, 2, "threw TypeError"),
    "typo": (SOUND["raises"] | {"give": f"if (command === 5) missing(); {GIVE}"}, 2, "threw ReferenceError"),
    "always_slips": (
        {"body": TALL, "script": "onpointerdown = () => scrollBy(0, 200);", "settings": "timeout = 2"},
        1,
        "it moves away",
    ),
    "reloads": ({"body": f"<form>{BUTTONS}</form>"}, None, "reloaded"),
    "leaves": ({"body": f'<a href="elsewhere.html">{BUTTONS}</a>'}, None, "left"),
    "fetches": ({"give": f"{GIVE}; new Image().src = command + '.png'"}, None, "not packed into it"),
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("played"), 'hosts = ["chromium"]\ntimeout = 60')
    for name, options in (SOUND | {name: it[0] for name, it in BROKEN.items()}).items():
        add_page(project, name, **options)
    for name, (body, _) in UNUSABLE.items():
        add_page(project, name, body)
    add_page(project, "hangs", give=f"while (command === 5); {GIVE}", settings="timeout = 2")
    add_page(project, "typed", **TYPED)
    add_page(project, "miswired", give=MISWIRED, cases={"../Odd name": [1, 5, 1], "again": [5], "fine": [1]})
    add_page(project, "twice", give=f"{GIVE}; setTimeout(() => {GIVE}, 100)", cases={"once": [1]})
    add_page(project, "deaf", mount=MOUNT.replace("Machine(spec)", "Machine({})"), **SOUND["plain"])
    wrong_port = counter_ts("if (command === 5) command = 4")
    add_page(project, "core", port=wrong_port)
    known = 'known = [{ reason = "fives", paths = ["state.total"] }]'
    add_page(project, "excused", port=wrong_port, settings=known)
    add_page(
        project, "unexcused", port=wrong_port, settings=known, give="machine.step(machine.total > 4 ? 0 : command)"
    )
    add_page(project, "idle", "no controls", cases={"nothing": [0]}, settings="generate = { cases = 2, steps = 2 }")
    project.record()
    result = project.verify()
    result.root = project.root
    return result


def clicked(result, suite):
    return {host["name"]: host["clicked"] for host in result.suite(suite)["hosts"]}


def gaps(result, suite):
    return [gap["message"] for gap in result.report["gaps"] if gap["suite"] == suite]


@pytest.mark.parametrize("suite", [*SOUND, "typed"])
def test_a_sound_page_passes(played, suite):
    assert played.findings(suite) == gaps(played, suite) == []
    assert clicked(played, suite) == {"python": 0, "chromium": 8 if suite == "typed" else 3}


def test_a_miswired_button_fails_although_the_port_is_right(played):
    finding = played.finding("miswired")
    assert played.exit == 1
    assert (finding["kind"], finding["step"], finding["paths"]) == ("divergence", 2, ["state.total"])
    assert (finding["expected"], finding["actual"]) == ({"state": {"total": 6}}, {"state": {"total": 5}})
    assert finding["count"] == 2
    assert "The port is right, but the page is wrong" in finding["message"]


def test_the_screenshot_outlives_the_run_and_git_ignores_it(played):
    file = Path(played.finding("miswired")["screenshot"])
    assert file.read_bytes().startswith(b"\x89PNG")
    assert file.parent == played.root / ".crosshost/screenshots/miswired"
    subprocess.run(["git", "init", "-q"], cwd=played.root, check=True)
    assert subprocess.run(["git", "check-ignore", "-q", file], cwd=played.root).returncode == 0


@pytest.mark.parametrize("suite", UNUSABLE)
def test_a_control_that_a_player_cannot_use_is_none(played, suite):
    finding = played.finding(suite)
    assert (finding["kind"], finding["step"]) == ("page", 2)
    assert UNUSABLE[suite][1] in finding["message"]
    assert finding["screenshot"]


@pytest.mark.parametrize("suite", BROKEN)
def test_a_broken_page_is_a_finding(played, suite):
    finding, (_, step, words) = played.finding(suite), BROKEN[suite]
    assert finding["kind"] == "page"
    assert step in (None, finding["step"])
    assert words in finding["message"]


def test_an_exception_is_placed_in_the_source(played):
    assert played.finding("throws")["stack"] == "throws-page.js:6"


def test_a_state_that_is_right_only_for_a_moment_fails(played):
    assert played.finding("twice")["actual"] == {"state": {"total": 2}}


def test_a_page_that_ignores_the_spec_fails_at_step_0(played):
    finding = played.finding("deaf")
    assert finding["step"] == 0
    assert "crosshostMount" in finding["message"]


def test_a_wrong_port_is_not_blamed_on_the_page(played):
    finding = played.finding("core")
    assert "page" not in finding["message"]
    assert not finding["screenshot"]


def test_past_a_known_difference_the_page_must_follow_the_port(played):
    assert played.findings("excused") == gaps(played, "excused") == []
    assert played.finding("unexcused")["step"] == 3


def test_a_page_that_no_case_exercises_is_not_passed(played):
    (gap,) = gaps(played, "idle")
    assert "proves nothing" in gap


def test_a_page_that_hangs_times_out(played):
    finding = played.finding("hangs")
    assert (finding["kind"], finding["step"]) == ("timeout", 2)
    assert "The page stopped answering" in finding["message"]


def test_pytest_items_and_shards_play_their_own_cases(project):
    add_page(project, "miswired", give=MISWIRED, cases={"fine": [1, 1], "five": [5]})
    project.record()
    shard = project.verify("--host=chromium", "--shard=1/2")
    assert (shard.exit, clicked(shard, "miswired")["chromium"]) == (0, 2)
    items = project.run("--crosshost-host=chromium", "-q", "-k", "chromium", module="pytest")
    assert "1 failed, 1 passed" in items.out
    assert "five[chromium]" in items.out
    assert "the page is wrong" in items.out


def test_firefox_clicks_and_types(project):
    require_firefox()
    add_page(project, "typed", **TYPED)
    add_page(project, "miswired", give=MISWIRED)
    project.record()
    result = project.verify("--host=firefox")
    assert clicked(result, "typed")["firefox"] == 8, result.text
    assert (result.finding()["suite"], result.finding()["step"]) == ("miswired", 2)
    assert Path(result.finding()["screenshot"]).is_file()
