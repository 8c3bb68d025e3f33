"""A mistake gets exit 2, the file and the place, and no traceback. Files as people save them work."""

import json
import os
import pty

import pytest

from crosshost.errors import InputError
from crosshost.limits import MAX_COMMANDS
from crosshost.suite.config import find_project
from crosshost.suite.inputs import Inputs
from support.projects import COUNTER_PY, Project, counter_py

SUITE = '[tool.crosshost.suites.a]\nreference = "a:A"\n'
SCHEMA = '{"properties": {"start": {"type": "integer"}}, "additionalProperties": false}'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("[tool.crosshost]\n# hosts = 1\nhots = []", 3, 'Did you mean "hosts"?'),
        ('[tool.crosshost.suites.a]\nrefrence = "a:A"', 2, 'Did you mean "reference"?'),
        (SUITE + "generate = { case = 3 }", 3, 'Did you mean "cases"?'),
        (SUITE + 'hosts = ["chrome"]', 3, 'Did you mean "chromium"?'),
        (SUITE + 'hosts = ["node@22"]', 3, "exact version"),
        (SUITE + "timeout = 0", 3, "timeout"),
        (SUITE + "timeout = nan", 3, "nan"),
        (SUITE + 'timeout = "10"', 3, "not of type 'number'"),
        (SUITE + 'reference = "b:B"', 3, "duplicate"),
        (SUITE + "timeout\xa0= 3", 3, "no-break space"),
        (SUITE + "port = ", 3, "not valid TOML"),
        (SUITE.replace("a:A", "src/a.py"), 2, "module:Name"),
        ('[tool.crosshost.suites."../up"]\nreference = "a:A"', 1, "can't be the name"),
        (SUITE + '[tool.crosshost.suites.a.compare]\n"state.x" = "unorderd"', 4, 'Did you mean "unordered"?'),
        (SUITE + '[tool.crosshost.suites.a.compare]\nstate.x = "ignore"', 4, "needs quotes"),
        (SUITE + "[tool.crosshost.suites.a.compare]\nstate = { rel = 1e9 }", 4, "nothing in common"),
        (SUITE + "[tool.crosshost.suites.a.compare]\nstate = { ulps = 9007199254740991 }", 4, "nothing in common"),
        (SUITE + '[tool.crosshost.suites.a.compare]\n"mu" = "ignore"', 4, "must start with state or result"),
        (SUITE + '[tool.crosshost.suites.a.compare]\n"state[" = "ignore"', 4, "is not a path"),
        (SUITE + '[tool.crosshost.suites.a.compare]\n"state.*" = "ignore"\n"state.a.b" = "exact"', 5, "do nothing"),
        (SUITE + '[[tool.crosshost.suites.a.known]]\nreason = "all"', 3, "would excuse every difference"),
        ('[tool.crosshost.programs]\nnode = ["x"]', 2, "built-in host"),
        ("[project]", None, "crosshost init"),
    ],
)
def test_a_mistake_in_the_config(tmp_path, text, line, said):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(InputError) as refusal:
        find_project(tmp_path)
    assert (refusal.value.file.name, refusal.value.line) == ("pyproject.toml", line)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "text", "line", "said"),
    [
        ("cases.json", '[\n{"name": "a", "commands": []},\n]', 2, "trailing comma"),
        ("cases.json", '[\n{"name": "a",\n"name": "b", "commands": []}]', 3, "duplicate of the one on line 2"),
        ("cases.json", '[{"name": "a", "commands": []},\n{"name": "a", "commands": []}]', 2, "is a duplicate"),
        ("cases.json", '[\n{"name": "a",\n"comands": []}]', 3, 'Did you mean "commands"?'),
        ("cases.json", '[\n{"name": "a", "commands":\n3}]', 3, "not of type 'array'"),
        ("cases.json", '[\n{"name": "generated-1", "commands": []}]', 2, "kept for generated"),
        ("cases.json", '[{"name": "a", "commands": [0,\n{"#bigint": "x"}]}]', 2, '"#bigint" tag'),
        ("cases.json", '[{"name": "a", "commands": [],\n"spec": {\n"start": "x"}}]', 3, 'spec of case "a"'),
        ("cases.json", "[\n// none yet\n]", 2, "comment"),
        ("cases.json", "[\n<<<<<<< HEAD\n]", 2, "merge conflict"),
        ("cases.json", "", 1, "empty"),
        ("cases.json", json.dumps([{"name": "a", "commands": [0] * (MAX_COMMANDS + 1)}]), 1, "limit is 100,000"),
        ("spec.json", '{\n"strat": 1}', 2, 'Did you mean "start"?'),
        ("spec.json", "{\n'start': 1}", 2, "double quotes"),
        ("spec.json", '{"start":\nTrue}', 2, "true, false or null"),
        ("spec.json", '{"start": 1e999}', None, "too large"),
        ("spec.json", "[" * 300 + "]" * 300, 1, "256 levels"),
        ("spec.json", "[" * 100_000, None, "256 levels"),
        ("spec.schema.json", '{\n"type": "objcet"}', 2, "not a valid JSON Schema"),
        ("spec.schema.json", '{"$ref": "missing.json"}', None, "leads nowhere"),
    ],
    ids=lambda it: str(it)[:24],
)
def test_a_mistake_in_a_fixture(tmp_path, name, text, line, said):
    for file, content in {"spec.json": "{}", "spec.schema.json": SCHEMA, name: text}.items():
        (tmp_path / file).write_text(content)
    inputs = Inputs(tmp_path)
    with pytest.raises(InputError) as refusal:
        _ = inputs.spec, inputs.written
    assert (refusal.value.file.name, refusal.value.line) == (name, line)
    assert said in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "fixtures/a").mkdir(parents=True)
    texts = {"pyproject.toml": SUITE, "fixtures/a/cases.json": '[\n{"name": "港", "commands": [1]}\n]\n'}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    (case,) = find_project(tmp_path).suites["a"].inputs.written
    assert (case.name, case.commands) == ("港", [1])


def test_a_legacy_encoding_is_named(tmp_path):
    (tmp_path / "spec.json").write_bytes('{\n"name": "café"}'.encode("cp1252"))
    with pytest.raises(InputError, match=r"spec\.json:2: this is not UTF-8"):
        _ = Inputs(tmp_path).spec


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("counter.py", "class Machine:\n  def step(self:\n", "counter.py:2: counter can't be imported: SyntaxError"),
        ("counter.py", "\nimport nowhere\n", "counter.py:2: counter can't be imported: ModuleNotFoundError"),
        ("counter.py", "import os\nos._exit(4)", "exited with status 4"),
        ("counter.py", COUNTER_PY.replace("Machine", "Machin"), 'Did you mean "Machin"?'),
        ("counter.ts", "export class Machine {\n  step( {\n}", "counter.ts:3: "),
        ("counter.ts", 'import { a } from "./nowhere";\na();', 'counter.ts:1: Could not resolve "./nowhere"'),
        ("counter.ts", "export class Other {}", 'no class or function "Machine". Its exports: Other'),
        ("counter.ts", 'export class Machine {}\nthrow new Error("early");', "counter.ts:2: the port can't be loaded"),
    ],
    ids=lambda it: it[:20],
)
def test_code_that_does_not_load(project, file, text, said):
    project.add(cases={"one": [1]})
    project.write("fixtures/counter/golden.jsonl", '{"format":1,"digest":"fnv1a32","cases":0}\n')
    project.write(file, text)
    result = project.run("verify")
    assert (result.exit, said in result.err) == (2, True), result.text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["verify"], "Run: crosshost record"),
        (["verify", "countr"], 'Did you mean "counter"?'),
        (["verify", "--host", "nod"], 'Did you mean "node"?'),
        (["verify", "--shard", "3/2"], "not a shard"),
        (["trace", "counter", "on"], 'Did you mean "one"?'),
        (["trace", "counter", '{"commands": 1}'], "the case is not valid"),
    ],
)
def test_wrong_usage(project, arguments, said):
    result = project.add(cases={"one": [1]}).run(*arguments)
    assert (result.exit, said in result.err) == (2, True), result.text


def test_spaces_and_chinese_in_paths_under_lang_c(tmp_path):
    project = Project(tmp_path / "雾港 night #1 100%", "").add(cases={"夜航": [1]})
    temp = tmp_path / "临时 files"
    temp.mkdir()
    env = {"LANG": "C", "LC_ALL": "C", "TMPDIR": str(temp)}
    assert "夜航" in project.run("record", env=env).out
    assert project.verify(env=env).exit == 0


def test_progress_shows_on_a_terminal_and_not_in_a_log(project):
    slow = counter_py("__import__('threading').Event().wait(0.02)")
    project.add(python=slow, settings="generate = { cases = 60, steps = 2 }")
    project.write("counter.py", COUNTER_PY)
    project.record()
    project.write("counter.py", slow)
    assert project.run("verify", "-j2").err == ""
    screen, terminal = pty.openpty()
    with project.start("verify", "-j2", env={"TERM": "xterm"}, preexec_fn=lambda: os.dup2(terminal, 2)) as process:
        assert process.wait() == 0
    assert b"/60" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_a_report_replaces_no_file_of_the_project(project):
    project.add(cases={"one": [1]}).record()
    project.write("index.html", "<p>mine")
    for name in ("counter.py", "counter.ts", "pyproject.toml", "index.html", "fixtures/counter/golden.jsonl"):
        before = (project.root / name).read_bytes()
        assert project.run("verify", "--json", name).exit == 2
        assert (project.root / name).read_bytes() == before
    assert "folder" in project.run("verify", "--html", "fixtures").err
    assert "two reports" in project.run("verify", "--json", "out", "--junit", "./out").err
    assert [project.run("verify", "--html", "report.html").exit for _ in range(2)] == [0, 0]


def test_a_function_s_command_must_be_a_list_of_arguments(project):
    project.add("f", "def f(n): return n", "export const f = (n: number) => n;", cases={"one": [[1], 5]}, export="f")
    result = project.run("record")
    assert (result.exit, "cases.json:8" in result.err) == (2, True), result.text
