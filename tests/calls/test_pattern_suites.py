"""A pattern suite's members share their hosts and one run of esbuild, yet each gets the verdict that it would alone."""

import pytest

from crosshost.suite.config import find_project
from support.projects import Project

DOUBLE_PY = "def double(n: int) -> int:\n    return 2 * n\n"
DOUBLE_TS = "export const double = (n: number) => 2 * n;\n"
FACTOR_TS = 'import { table } from "../table";\n'
# Each member's reference and port, in the order in which they run.
MEMBERS = {
    "a_fills_table": (DOUBLE_PY, FACTOR_TS + "table.factor = 2;\n" + DOUBLE_TS),
    "b_needs_table": (DOUBLE_PY, FACTOR_TS + "export const double = (n: number) => table.factor * n;"),
    "c_polyfills": (DOUBLE_PY, "(Math as any).twice = (n: number) => 2 * n;\n" + DOUBLE_TS),
    "d_needs_polyfill": (DOUBLE_PY, "export const double = (n: number) => (Math as any).twice(n);"),
    "e_no_import": ("import absent_module\n" + DOUBLE_PY, DOUBLE_TS),
    "f_no_bundle": (DOUBLE_PY, 'import "./absent";\n' + DOUBLE_TS),
    "g_no_case": (DOUBLE_PY, DOUBLE_TS),
    "h_known": (DOUBLE_PY + "def extra(): ...", "export const double = (n: number) => (n > 2 ? 0 : 2 * n);"),
    "i_raises": (
        DOUBLE_PY.replace("    return", "    if n > 2:\n        raise KeyError(n)\n    return"),
        "export function double(n: number) {\n  if (n > 2) throw new RangeError();\n  return 2 * n;\n}",
    ),
}
SUITE = """
[tool.crosshost.suites.lib]
reference = "lib.*"
port = "src/lib/*.ts"
skip = ["extra"]
errors = { KeyError = "RangeError", KeyEror = "RangeError" }
known = [{ calls = ["h_known.double"], reason = "gives 0 above 2" }]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pattern"), 'hosts = ["node", "chromium"]\nexplain = 0')
    project.configure(SUITE)
    project.write("src/table.ts", "export const table = { factor: 0 };")
    project.write("lib/lonely.py", DOUBLE_PY)
    for name, (python, port) in MEMBERS.items():
        project.write(f"lib/{name}.py", python)
        project.write(f"src/lib/{name}.ts", port)
        if name != "g_no_case":
            project.write_cases(f"lib.{name}", {"small": [{"call": "double", "args": [n]} for n in (1, 3)]})
    project.recording = project.run("record")
    return project


@pytest.fixture(scope="module")
def verified(project):
    return project.verify()


def test_record_goes_on_past_a_module_that_cannot_be_imported_and_is_brief(project):
    result = project.recording
    assert result.exit == 3 and "lib: wrote 7 golden files in fixtures (7 cases, 14 steps)" in result.out, result.text
    assert "lib.e_no_import: not recorded: lib/e_no_import.py:1" in result.out
    assert "lib.g_no_case: there is no case" in result.out and "a_fills_table" not in result.out


def test_no_member_passes_thanks_to_the_state_that_another_left(verified):
    hosts = {suite: one["hosts"] for one in verified.findings() for suite in (one["suite"], *one.get("also_in", ()))}
    assert hosts == {name: ["node", "chromium"] for name in ("lib.b_needs_table", "lib.d_needs_polyfill")}, (
        verified.text
    )


def test_what_did_not_run_is_a_gap(verified):
    gaps = {gap["suite"]: gap["message"] for gap in verified.report["gaps"]}
    assert gaps.keys() == {"lib", "lib.e_no_import", "lib.f_no_bundle", "lib.g_no_case"}, verified.text
    assert "lib.lonely" in gaps["lib"] and "f_no_bundle.ts:1" in gaps["lib.f_no_bundle"]


def test_the_advised_skip_is_for_one_module(project):
    assert find_project(project.root).suites["lib.h_known"].skip_line("extra") == 'skip = ["h_known.extra"]'


def test_an_entry_is_unused_only_if_no_member_uses_it(project):
    config = project.root / "pyproject.toml"
    text = config.read_text()
    config.write_text(text.replace('["extra"]', '["extra", "b_*", "d_*", "e_*", "f_*", "g_*", "lonely"]'))
    try:
        whole, part = project.verify("--host", "node"), project.verify("lib.a_fills_table", "--host", "node")
    finally:
        config.write_text(text)
    assert whole.exit == part.exit == 0, whole.text + part.text
    assert "no step raised KeyEror" in whole.out and "no step raised KeyError" not in whole.out
    assert "no step raised" not in part.out


def test_pytest_takes_the_name_of_a_pattern_suite(project):
    result = project.run("-q", "-rf", "--crosshost-host", "node", "pyproject.toml::lib", module="pytest")
    failed = {line.split("::")[1].split()[0] for line in result.out.splitlines() if line.startswith("FAILED")}
    assert failed == {"lib-unpaired", *(f"lib.{name}" for name in MEMBERS if name[0] in "bdefg")}, result.text
