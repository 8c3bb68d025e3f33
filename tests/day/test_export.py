"""Exported tests, run by vitest and by node:test, give the verdicts that `verify` gives."""

import json
import os
import re
import shutil
import subprocess
from collections import defaultdict

import pytest

from support.manual import ROOT
from support.projects import COUNTER_PY, Project, counter_py, counter_ts

CASES = {"up": [1, 5], "down": [-1]}
DIGESTS_ONLY = "generate = { cases = 3, steps = 8 }"
NOISY = counter_ts(snapshot="{ total: this.total * (1 + 1e-12) }")
OFF = counter_ts(snapshot="{ total: this.total === 6 ? 7 : this.total }")
RAISING = "class Full(KeyError): pass\n" + counter_py("if command == 5: raise Full()")
MONEY_PY = """
from decimal import Decimal

def add_fee(amount: Decimal, *, flat_fee: Decimal = Decimal(1)) -> Decimal:
    return amount + flat_fee

def is_free(amount: Decimal) -> bool:
    return amount == 0
"""
MONEY_CALLS = [{"call": "add_fee", "args": ["0.1"], "kwargs": {"flat_fee": "0.2"}}, {"call": "is_free", "args": ["0"]}]
ADD_FEE = "export const addFee = (amount: any, { flatFee }: any) => amount.plus(flatFee)"
IS_FREE = "export const isFree = (amount: any) => amount.isZero();"
IMPORTS_EXIT = 'import { exit } from "node:process";'
DAY_PY = "from datetime import datetime\n\ndef day(at: datetime) -> int:\n    return at.day\n"
# Node reads TypeScript only from 22.18 on.
LOADER = """
import { readFile } from "node:fs/promises";
import { transform } from "esbuild";
export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { code } = await transform(await readFile(new URL(url), "utf8"), { loader: "ts" });
  return { format: "module", source: code, shortCircuit: true };
}
"""


def throwing(kind):
    return counter_ts(f"if (command === 5) throw new {kind}()")


def known(filters):
    return f'known = [{{ reason = "as agreed", {filters} }}]'


# name: the verdict, the reference, the port and the settings
MACHINES = {
    "right": (True, COUNTER_PY, counter_ts(), DIGESTS_ONLY),
    "wrong": (False, COUNTER_PY, OFF, ""),
    "generated": (False, COUNTER_PY, counter_ts("if (command === 1 && this.total) command = 2"), DIGESTS_ONLY),
    "tolerated": (True, COUNTER_PY, NOISY, 'compare = { "state.total" = { rel = 1e-9 } }'),
    "beyond": (False, COUNTER_PY, NOISY, 'compare = { "state.total" = { rel = 1e-15 } }'),
    "too_wide": (False, COUNTER_PY, OFF, 'compare = { "state.total" = { abs = 1e9 } }'),
    "all_ignored": (False, COUNTER_PY, OFF, 'compare = { state = "ignore", result = "ignore" }'),
    "base_class": (True, RAISING, throwing("RangeError"), 'errors = { LookupError = "RangeError" }'),
    "other_class": (False, RAISING, throwing("Error"), 'errors = { LookupError = "RangeError" }'),
    "typo": (False, RAISING, throwing("TypeError"), ""),
    "excused": (True, COUNTER_PY, OFF, known('paths = ["state.total"], cases = ["u*"], calls = ["5"]')),
    "other_path": (False, COUNTER_PY, OFF, known('paths = ["result"]')),
    "other_case": (False, COUNTER_PY, OFF, known('cases = ["down"]')),
    "other_host": (False, COUNTER_PY, OFF, known('hosts = ["bun"]')),
    "mended": (False, COUNTER_PY, counter_ts(), known('paths = ["state.total"]')),
    "timer": (False, COUNTER_PY, counter_ts("setTimeout(() => { this.total++ }, 0)"), ""),
    "rejection": (False, COUNTER_PY, counter_ts("Promise.reject(new Error('lost'))"), ""),
    "pending": (False, COUNTER_PY, counter_ts("if (command < 0) return new Promise(() => {})"), "timeout = 1"),
    "exits": (False, COUNTER_PY, counter_ts("if (command === 5) process.exit(0)"), ""),
    "exits_for_error": (False, RAISING, counter_ts("if (command === 5) exit()", top=IMPORTS_EXIT), ""),
    "exit_caught": (False, COUNTER_PY, counter_ts("try { process.exit(0) } catch {}"), ""),
    "patched": (True, COUNTER_PY, counter_ts(), ""),
}


def add_money(project, name, port):
    project.write(f"{name}.py", MONEY_PY)
    project.write(f"{name}.ts", port)
    project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}"\nport = "{name}.ts"')
    project.configure('names = "camelCase"\ntypes = { Decimal = "decimal.js" }')
    project.write_cases(name, {"fee": MONEY_CALLS})


def with_packages(project):
    (project.root / "node_modules").symlink_to(ROOT / "node_modules")
    project.write("package.json", '{"type": "module"}')
    project.write("loader.mjs", LOADER)
    project.write("register.mjs", 'import { register } from "node:module"; register("./loader.mjs", import.meta.url);')
    return project


def run_node(project, *arguments):
    """With no Python on the PATH, and in a zone that no suite lists."""
    tools = project.root / "tools"
    if not tools.exists():
        tools.mkdir()
        (tools / "node").symlink_to(shutil.which("node"))
    env = {**os.environ, "PATH": str(tools), "TZ": "Asia/Tokyo", "NO_COLOR": "1"}
    return subprocess.run(["node", *arguments], cwd=project.root, env=env, capture_output=True, text=True, timeout=200)


def failures_under(runner, project, *options):
    """What each suite's tests said in failing."""
    said = defaultdict(str)
    if runner == "vitest":
        done = run_node(
            project,
            "node_modules/vitest/vitest.mjs",
            "run",
            "--reporter=json",
            "--no-isolate",
            "--maxWorkers=1",
            *options,
        )
        for file in json.loads(done.stdout)["testResults"]:
            messages = [message for test in file["assertionResults"] for message in test["failureMessages"]]
            said[re.search(r"/vitest/(\w+)", file["name"])[1]] += "\n".join([file["message"], *messages]).strip()
    else:
        everything = sorted((project.root / "node").glob("*.test.mjs"))
        # One process for all, since each would load the compiler again.
        project.write("all.mjs", "".join(f"import {json.dumps(str(file))};" for file in everything))
        done = run_node(project, "--import", "./register.mjs", "--test", "--test-reporter=tap", "all.mjs")
        for name, text, verdict in re.findall(r"(?ms)^# Subtest: (\w+)(.*?)^(ok|not ok) ", done.stdout):
            said[name] += "" if verdict == "ok" else text
    assert bool(done.returncode) == any(said.values()), done.stdout + done.stderr
    return dict(said)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    project = with_packages(Project(tmp_path_factory.mktemp("many")))
    for name, (_, python, port, settings) in MACHINES.items():
        project.add(name, python, port, cases=CASES, settings=settings)
    project.write("fixtures/patched/spec.json", '{"start": 3, "big": 9007199254740993}')
    project.write_cases(
        "patched", [{"name": "a", "commands": [1]}, {"name": "b", "spec": {"start": 9}, "commands": [1]}]
    )
    add_money(project, "money", f"{ADD_FEE};{IS_FREE}")
    add_money(project, "cent_off", f"{ADD_FEE}.plus('0.01');{IS_FREE}")
    add_money(project, "no_twin", ADD_FEE)
    for name, getter in (("utc", "getUTCDate"), ("local", "getDate")):
        port, cases = (
            f"export const day = (at: Date) => at.{getter}();",
            {"night": [[{"#instant": "2025-03-01T02:00:00.000Z"}]]},
        )
        project.add(
            name, DAY_PY, port, cases=cases, export="day", settings='timezones = ["UTC", "America/Los_Angeles"]'
        )
    project.record()
    report = project.verify().report
    troubled = {item["suite"] for item in (*report["findings"], *report["gaps"])}
    verdicts = {suite["name"]: suite["name"] not in troubled for suite in report["suites"]}
    others = {"money": True, "cent_off": False, "no_twin": False, "utc": True, "local": False}
    assert verdicts == {name: row[0] for name, row in MACHINES.items()} | others
    return project, verdicts


@pytest.mark.parametrize("runner", ["vitest", "node"])
def test_the_verdicts_are_those_of_verify(many, runner):
    project, verdicts = many
    assert project.run("export", "--runner", runner, "--out", runner).exit == 0
    said = failures_under(runner, project, "--dir", "vitest")
    assert {name: not text for name, text in said.items()} == verdicts, said
    for name, words in {
        "wrong": "step 2: state.total is 7, and should be 6",
        "generated": "state.total is",
        "cent_off": 'addFee("0.1", {"flatFee":"0.2"})',
        "other_class": "the reference raised Full, and the port Error",
        "mended": "no longer occurs",
        "rejection": "lost",
        "exit_caught": "tried to end the process, with process.exit(0)",
        "pending": "more than 1 s",
    }.items():
        assert words in said[name]


def test_what_cannot_be_judged_fails(project):
    with_packages(project)
    for name in ("sound", "truncated", "edited", "new_case", "new_spec"):
        project.add(name, cases=CASES)
    project.add("by_cause", port=NOISY, cases=CASES, settings=known('cause = "hosts-differ"'))
    project.add("old_file", RAISING, throwing("Error"), cases=CASES, settings='errors = { KeyError = "RangeError" }')
    project.record()
    assert "needs Python" in project.run("export", "--runner", "vitest", "--out", "vitest").out
    for name, pattern, text in (
        ("truncated", r'(?s)\{"case":"down".*', ""),
        ("edited", '"total":6', '"total":7'),
        ("old_file", r',"bases":\{.*?\}', ""),
    ):
        project.golden(name).write_text(re.sub(pattern, text, project.golden(name).read_text()))
    project.golden("sound").write_bytes(project.golden("sound").read_bytes().replace(b"\n", b"\r\n"))
    project.write_cases("new_case", CASES | {"up": [1, 1]})
    project.write("fixtures/new_spec/spec.json", '{"start": 1}')
    said = failures_under("vitest", project)
    assert said.pop("sound") == ""
    expected = {
        "truncated": "it is truncated",
        "edited": "stored digest",
        "new_case": 'stale: case "up"',
        "new_spec": "spec.json has changed",
        "by_cause": "can't be judged without Python",
        "old_file": "doesn't say what Full descends from",
    }
    assert {name: words for name, words in expected.items() if words not in said[name]} == {}, said
    assert "time zone can't be set" in failures_under("vitest", project, "--pool=threads", "sound")["sound"]


def test_a_call_that_proves_nothing_fails(project):
    with_packages(project)
    for name in ("raises", "refused", "absent"):
        add_money(project, name, f"{ADD_FEE}; export const isFree = () => {{ throw new Error(); }};")
        project.write(f"{name}.py", MONEY_PY.replace("return amount == 0", "raise ValueError"))
    project.run("record")
    project.run("export", "--runner", "node", "--out", "node")
    for name, raised in (("refused", "CrosshostRefused"), ("absent", "CrosshostNoTwin")):
        project.golden(name).write_text(project.golden(name).read_text().replace("ValueError", raised))
    said = failures_under("node", project)
    assert "no call of isFree() returned" in said["raises"]
    assert all("the reference did not run isFree() at step 2" in said[name] for name in ("refused", "absent"))


def test_the_port_cannot_make_the_process_succeed_or_hang(project):
    with_packages(project)
    ports = {
        "loads": (counter_ts(top="process.exit(0);"), "tried to end the process"),
        "resets": (counter_ts("command++", top='process.on("exit", () => { process.exitCode = 0; });'), "should be"),
        "early": (counter_ts("(globalThis as any).realExit(0)"), "before all cases of early had run"),
        "loops": (counter_ts("while (true) {}"), 'Case "up" of loops did not end'),
    }
    for name, (port, _) in ports.items():
        project.add(name, port=port, cases=CASES, settings="timeout = 1")
    project.record()
    project.run("export", "--runner", "node", "--out", "node")
    project.write("keep.mjs", 'import "./register.mjs"; globalThis.realExit = process.exit;')
    for name, (_, words) in ports.items():
        done = run_node(project, "--import", "./keep.mjs", f"node/{name}.test.mjs")
        assert done.returncode and words in done.stdout + done.stderr, name


def test_node_follows_path_aliases(project):
    with_packages(project)
    project.write("tsconfig.json", '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}')
    project.write("tsconfig.app.json", '{"compilerOptions": {"paths": {"@/*": ["./lib/*"]}}}')
    project.write("lib/one/index.ts", 'export { one } from "../value";')
    project.write("lib/value.ts", "export const one: number = 1;")
    project.add(port=counter_ts("command *= one", top='import { one } from "@/one";'), cases=CASES).record()
    project.run("export", "--runner", "node", "--out", "node")
    assert failures_under("node", project) == {"counter": ""}


def test_a_folder_outside_the_ports_package_is_refused(project):
    add_money(project, "money", f"{ADD_FEE};{IS_FREE}")
    project.record()
    project.write("web/package.json", "{}")
    (project.root / "web/node_modules").symlink_to(ROOT / "node_modules")
    (project.root / "money.ts").rename(project.root / "web/money.ts")
    project.write("pyproject.toml", (project.root / "pyproject.toml").read_text().replace("money.ts", "web/money.ts"))
    result = project.run("export", "--runner", "vitest", "--out", "test")
    assert result.exit == 2 and "copy of decimal.js" in result.err and "such as web/test" in result.err
    assert not (project.root / "test").exists()


def test_verify_tells_when_an_export_is_out_of_date(project):
    project.add(cases=CASES).record()
    export = ("export", "counter", "--runner", "node", "--out", "test")
    project.write("test/counter.test.mjs", "// mine")
    assert "would replace this file" in project.run(*export).err
    (project.root / "test/counter.test.mjs").unlink()
    project.run(*export)
    project.write_cases("counter", CASES | {"more": [5]})
    project.record()
    assert "out of date" not in project.verify().out
    project.configure('timezones = ["Asia/Tokyo"]')
    assert f"out of date. Run: crosshost {' '.join(export)}" in project.verify().out
    project.run(*export)
    assert [file.name for file in (project.root / "test").glob("*.test.mjs")] == ["counter.Asia-Tokyo.test.mjs"]
    assert "out of date" not in project.verify().out
