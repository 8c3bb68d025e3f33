"""A pattern, a schema and the rules for whole libraries hold in a browser and in exported tests as they do on Node."""

import subprocess

import pytest

from crosshost.toolchain.node import find_node
from support.projects import Project
from support.twins import with_packages

FILES = {
    "kit/__init__.py": "",
    "kit/tag.py": """
        def tag(is_new: bool) -> dict[str, object]:
            return {"new": is_new, "notes": None, "trace": "x"}
    """,
    "src/tag.mjs": "export const tag = (isNew) => ({ ok: true, value: { new: isNew, notes: [], cached: true } });",
    "kit/half.py": """
        def half(is_even: bool) -> int:
            if not is_even:
                raise ValueError
            return 1
    """,
    "src/half.mjs": "export const half = (isEven) => (isEven ? { ok: true, value: 1 } : { ok: false, why: 'odd' });",
    "form.py": """
        from pydantic import BaseModel, Field

        class Form(BaseModel, strict=True):
            age: int = Field(ge=1, le=9)
    """,
    "form.mjs": 'import { z } from "zod";\nexport const form = z.object({ age: z.number().int().min(1).max(9) });',
    "dial.py": """
        class Dial:
            def __init__(self) -> None:
                self.turns, self.maker = 0, "python"

            def copy(self) -> "Dial":
                return Dial()
    """,
    "dial.mjs": "export class Dial { turns = 0; maker = 'js'; copy() { return new Dial(); } }",
}
CONFIG = """
    [tool.crosshost.suites.kit]
    reference = "kit.*"
    port = "src/*.mjs"
    fails = { ok = "ok", value = "value" }
    compare = { result = "shared", "result.notes" = "empty" }
    generate = { cases = 2, steps = 6 }

    [tool.crosshost.suites.form]
    reference = "form:Form"
    port = "form.mjs:form"

    [tool.crosshost.suites.dial]
    reference = "dial:Dial"
    port = "dial.mjs:Dial"
    compare = { "state.maker" = "ignore", "result.maker" = "ignore" }
"""
# Each file's mistake, as the text to replace and its replacement.
MISTAKES = {
    "src/tag.mjs": ("notes: []", "notes: [0]"),
    "src/half.mjs": ("isEven ?", "false ?"),
    "form.mjs": ("max(9)", "max(8)"),
    "dial.mjs": ("return new Dial()", "const it = new Dial(); it.turns = 1; return it"),
}
SUITES = {"kit.tag", "kit.half", "form", "dial"}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    project = with_packages(Project(tmp_path_factory.mktemp("everywhere"), 'hosts = ["node", "chromium"]'))
    project.configure(CONFIG)
    project.write_cases("dial", {"copies": [{"call": "copy", "args": [], "as": "other"}]})
    for name, text in FILES.items():
        project.write(name, text)
    project.record()
    result = project.run("export", "--runner", "node", "--out", "test")
    assert result.exit == 0, result.text
    return project


def run_exported(project):
    files = sorted(project.root.glob("test/*.test.*"))
    assert len(files) == len(SUITES)
    return [
        subprocess.run([find_node().path, file], capture_output=True, text=True, cwd=project.root) for file in files
    ]


def test_right_ports_pass_and_each_mistake_fails(exported):
    result = exported.verify("--explain", "0")
    assert result.exit == 0, result.text
    assert [run.stdout + run.stderr for run in run_exported(exported) if run.returncode] == []

    for name, (right, wrong) in MISTAKES.items():
        exported.write(name, FILES[name].replace(right, wrong))
    result = exported.verify("--explain", "0")
    assert {finding["suite"] for finding in result.findings() if len(finding["hosts"]) == 2} == SUITES, result.text
    assert 'nothing, but returned a failure: {"ok":false,"why":"odd"}' in result.out
    runs = run_exported(exported)
    assert all(run.returncode for run in runs)
    assert any('returned {"ok":false,"why":"odd"}' in run.stdout for run in runs)
