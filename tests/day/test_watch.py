"""`verify --watch`, driven by real edits."""

import queue
import signal
import threading
from contextlib import contextmanager

from support.projects import COUNTER_PY, Project, counter_py, counter_ts

CASES = {"up": [1, 5]}


@contextmanager
def watching(project):
    """Gives a function that makes an edit, and returns what is printed until the watch waits again."""
    lines = queue.Queue()

    def after(name=None, text=""):
        if name:
            # In one step, as editors save.
            project.write("draft", text).rename(project.root / name)
        said = ""
        while "Watching for changes" not in said:
            said += lines.get(timeout=60)
        return said

    with project.start("verify", "--watch") as process:
        threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()
        try:
            yield after
            process.send_signal(signal.SIGTERM)
            # While watchfiles waits, it takes any signal for Ctrl-C.
            assert process.wait(30) - 128 in (signal.SIGTERM, signal.SIGINT) and process.stderr.read() == ""
        finally:
            process.kill()


def test_it_reruns_what_an_edit_touches_and_outlives_every_fault(project):
    counting = "import helper\nopen('imports.log', 'a').write('.')\n" + counter_py("command *= helper.FACTOR")
    project.write("helper.py", "FACTOR = 1")
    project.write("factor.ts", "export const FACTOR = 1;")
    port = counter_ts("command *= FACTOR", top='import { FACTOR } from "./factor";')
    project.add("first", counting, port, cases=CASES, settings="timeout = 1").add("second", cases=CASES).record()
    recorded, log = project.golden("first").read_bytes(), project.root / "imports.log"
    with watching(project) as after:
        assert "All suites pass" in after()
        imports = log.read_text()
        said = after("factor.ts", "export const FACTOR = 2 - 1;")
        assert "factor.ts changed" in said and "All suites pass" in said and "second" not in said
        assert log.read_text() == imports
        assert "divergence: first" in after("factor.ts", "export const FACTOR = 2;")
        assert "Not passing: first" in after("second.ts", counter_ts("1"))
        assert "error: factor.ts:1" in after("factor.ts", "export const = ;")
        assert "Could not resolve" in after("factor.ts", 'export { FACTOR } from "./later";')
        assert "All suites pass" in after("later.ts", "export const FACTOR = 1;")
        assert "timeout: first" in after("first.ts", counter_ts("while (true) {}"))
        assert "All suites pass" in after("first.ts", port)
        assert "helper.py:1" in after("helper.py", "FACTOR = = 1")
        said = after("helper.py", "FACTOR = 3")
        assert "stale: first" in said and "second" not in said
        assert "All suites pass" in after("helper.py", "FACTOR = 1")
        assert "stale: second" in after("fixtures/second/spec.json", '{"start": 1}')
        config = (project.root / "pyproject.toml").read_text()
        assert "not valid TOML" in after("pyproject.toml", "[tool.crosshost")
        assert "All suites pass" in after("pyproject.toml", config.partition("[tool.crosshost.suites.second]")[0])
    assert project.golden("first").read_bytes() == recorded


def test_no_run_profits_from_an_earlier_one(tmp_path):
    project = Project(tmp_path, 'hosts = ["node", "chromium"]')
    leaning = counter_ts("command *= (globalThis as any).one ?? 2")
    project.add("counter", COUNTER_PY, "(globalThis as any).one = 1;" + leaning, cases=CASES).record()
    with watching(project) as after:
        assert "All suites pass" in after()
        assert "differs from the reference on node and chromium" in after("counter.ts", leaning)
        assert "All suites pass" in after("counter.ts", counter_ts())


def test_an_edit_during_a_run_is_not_lost(project):
    editing = "import os\nif os.path.exists('next.ts'): os.rename('next.ts', 'counter.ts')\n"
    project.add(python=counter_py(editing.replace("\n", "\n        ") + "pass"), cases=CASES).record()
    project.write("next.ts", counter_ts("command++"))
    with watching(project) as after:
        assert "Not passing: counter" in after()


READER = """
import json, pathlib
from helper import OFFSET
HERE = pathlib.Path(__file__).parent
OFFSET += sum(int(file.read_text()) for file in (HERE / "extras").glob("*.txt"))
OFFSET += (HERE / "switch").exists() + int((HERE / "current.txt").resolve().read_text())
"""
IMPORTS = """
import fs from "node:fs";
import a from "./util"; import b from "@/b"; import c from "./link"; import d from "local";
const late = (await import(new URL("late.mjs", import.meta.url).href)).default;
const listed = fs.readdirSync("tables").length - 1;
"""


def test_it_reruns_when_a_name_comes_to_mean_another_file(tmp_path):
    project = Project(tmp_path / "app")

    def link(name, target):
        (project.root / "draft").symlink_to(target)
        (project.root / "draft").rename(project.root / name)

    def aliases(folder):
        return f'{{"compilerOptions": {{"paths": {{"@/*": ["./app/{folder}/*"]}}}}}}'

    for name in ("util.js", "zero/b.ts", "zero.ts", "packages/local/zero.js", "late.mjs"):
        project.write(name, "export default 0;")
    for name in ("one/b.ts", "one.ts", "packages/local/one.js"):
        project.write(name, "export default 1;")
    texts = {"helper.py": "OFFSET = 0", "extras/a.txt": "0", "0.txt": "0", "1.txt": "1", "tables/a": ""}
    texts |= {"tsconfig.json": '{"extends": "../base.json"}', "../base.json": aliases("zero")}
    for name, text in (texts | {"packages/local/package.json": '{"main": "zero.js"}'}).items():
        project.write(name, text)
    (project.root / "node_modules").mkdir()
    link("node_modules/local", "../packages/local")
    link("link.ts", "zero.ts")
    link("current.txt", "0.txt")
    port = counter_ts("command += a + b + c + d + late + listed", top=IMPORTS)
    project.add(python=READER + counter_py("command += OFFSET"), port=port, cases=CASES).record()
    with watching(project) as after:
        assert "All suites pass" in after()
        for name, text in {
            "util.ts": "export default 1;",
            "../base.json": aliases("one"),
            "packages/local/package.json": '{"main": "one.js"}',
            "late.mjs": "export default 1;",
            "tables/b": "",
            "helper/__init__.py": "OFFSET = 1",
            "extras/b.txt": "1",
            "switch": "",
        }.items():
            file = project.root / name
            before = file.read_text() if file.exists() else None
            file.parent.mkdir(exist_ok=True)
            assert "Not passing" in after(name, text), name
            if before is None:
                file.unlink()
            assert "All suites pass" in (after() if before is None else after(name, before)), name
        for name, wrong, right in (("link.ts", "one.ts", "zero.ts"), ("current.txt", "1.txt", "0.txt")):
            link(name, wrong)
            assert "Not passing" in after(), name
            link(name, right)
            assert "All suites pass" in after(), name
