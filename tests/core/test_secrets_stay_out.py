"""No secret and no private attribute reaches a file that crosshost writes, or its output."""

import json

import pytest

from crosshost.golden import Reader, unpacked
from support.projects import Project

KEY = "madeup_Zq81xWv07LmNb52Rt"
PIN = "private-Hy73kd"
SECRET = {"SHOP_KEY": KEY}
# The same value under a name that doesn't look secret, to make the fixtures that earlier versions wrote.
UNNOTICED = {"SHOP_WORD": KEY}
READ_KEY = 'import os\nKEY = os.environ.get("SHOP_KEY") or os.environ["SHOP_WORD"]\n'
GENERATE = "generate = { cases = 8, steps = 4, seed = 1 }\n"


def machine(state="self.count", commands='["a", "bb"]', more=""):
    return f"""{READ_KEY}
class Account:
    def __init__(self, count):
        self.count, self._pin = count, "{PIN}"

class Machine:
    def __init__(self, spec):
        self.count = 0
    def step(self, command):
        self.count += len(command)
    def snapshot(self):
        return {state}
    def commands(self):
        return {commands}
    {more}
"""


def port(state="this.count", added="command.length"):
    return f"""export class Machine {{
  count = 0;
  step(command: string) {{ this.count += {added}; }}
  snapshot() {{ return {state}; }}
}}"""


def stored(project, suite):
    with Reader(project.golden(suite)) as reader:
        packed = [frame for entry in reader for frame in unpacked(entry.packed)]
    return "\n".join([project.golden(suite).read_text(), *packed])


def assert_no_part(text):
    assert not [start for start in range(len(KEY) - 9) if KEY[start : start + 10] in text]


@pytest.fixture(scope="module")
def cleaned(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("secrets"))
    written = {"cases": {"one": ["a"]}, "settings": GENERATE}
    project.add("offered", machine(commands='["a", "bb", "ccc", "Bearer " + KEY]'), port(), settings=GENERATE)
    specs = '@staticmethod\n    def specs(): return [{"key": KEY}, {"other": 1}]'
    project.add("specs", machine(more=specs), port(), settings=GENERATE)
    project.add("shown", machine("[self.count, KEY]"), port(f'[this.count, "{KEY}"]'), **written)
    project.add("typed", machine(), port(), cases={"plain": ["a"], "keyed": [KEY]})
    captured = [{"name": "t.py::a", "commands": ["a"]}, {"name": f"t.py::b[{KEY}]", "commands": ["b"]}]
    project.write("fixtures/typed/captured.json", json.dumps(captured))
    account = f'{{ count: this.count, _pin: "{PIN}" }}'
    project.add("private", machine("Account(self.count)"), port(account), **written)
    for name, rule in (("ignored", '"state._pin" = "ignore"'), ("ruled", '"state.count" = { abs = 0.01 }')):
        state = "{ count: this.count }" if name == "ignored" else account
        project.add(name, machine("Account(self.count)"), port(state), settings=f"{GENERATE}compare = {{ {rule} }}")
    assert project.run("record", env=UNNOTICED).exit == 0
    assert all(KEY in stored(project, suite) for suite in ("offered", "specs", "shown", "typed"))
    project.recorded = project.run("record", "--markdown", "changes.md", env=SECRET)
    return project


def test_record_removes_secrets_from_old_fixtures(cleaned):
    assert cleaned.recorded.exit == 0, cleaned.recorded.text
    assert_no_part(cleaned.recorded.text + (cleaned.root / "changes.md").read_text())
    for suite in ("offered", "specs", "shown", "typed"):
        assert_no_part(stored(cleaned, suite))
        assert f"SHOP_KEY was in fixtures/{suite}, and is now removed" in cleaned.recorded.out
    assert "rotate" in cleaned.recorded.out
    captured = json.loads((cleaned.root / "fixtures/typed/captured.json").read_text())
    assert [case["name"] for case in captured] == ["t.py::a"]


def test_a_typed_case_stays_where_it_is(cleaned):
    assert KEY in (cleaned.root / "fixtures/typed/cases.json").read_text()
    assert 'SHOP_KEY is in 1 case ("keyed"): not recorded' in cleaned.recorded.out
    result = cleaned.verify("typed", "--golden-only", env=SECRET)
    assert result.exit == 3
    assert '"keyed" is not recorded' in result.report["gaps"][0]["message"]


def test_the_fixtures_are_current_and_every_case_is_compared(cleaned):
    assert cleaned.run("record", "--check", env=SECRET).exit == 0
    result = cleaned.verify(env=SECRET)
    assert result.exit == 0, result.text
    assert (result.suite("typed")["cases"], result.suite("specs")["cases"]) == (3, 8)
    result = cleaned.run("-q", "-k", "ruled or ignored or private", module="pytest", env=SECRET)
    assert result.exit == 0, result.text


def test_private_attributes_are_not_stored(cleaned):
    for suite in ("private", "ignored", "ruled"):
        assert PIN not in stored(cleaned, suite)
    result = cleaned.verify("private", "ignored", "ruled", "--golden-only", env=SECRET)
    assert result.exit == 0, result.text


def test_reports_and_saved_cases_hold_no_secret(tmp_path):
    project = Project(tmp_path)
    long = machine('["x" * 150 + KEY + "y" * 900, KEY.encode(), {KEY: print(KEY)}]')
    project.add("shown", long, port('["x".repeat(150), null, {}]'), cases={"one": ["a"]})
    project.add("private", machine("Account(0)"), port('{ count: 0, _pin: "" }'), cases={"one": ["a"]})
    project.add("fuzzed", machine(commands="[KEY]"), port(added=f"Math.min(command.length, {len(KEY) - 1})"))
    project.write_cases("fuzzed", {"one": ["a"]})
    assert project.run("record", env=SECRET).exit == 0
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md", **SECRET}
    verified = project.verify("--junit", "r.xml", "--html", "r.html", env=github)
    assert verified.finding("private")["paths"] == ["state._pin"]
    others = [
        project.run("-k", "shown", "--junitxml", "pytest.xml", module="pytest", env=SECRET),
        project.run("trace", "shown", "one", "--full", env={"COLUMNS": "60", **SECRET}),
        project.run("explore", "fuzzed", "--depth", "1", "--save", env=SECRET),
    ]
    files = [(tmp_path / name).read_text() for name in ("report.json", "r.xml", "r.html", "summary.md", "pytest.xml")]
    for text in (*files, verified.text, *(result.text for result in others)):
        assert "SHOP_KEY" in text
        assert KEY.encode().hex()[:24] not in text
        assert_no_part(text)
    assert "not saved" in others[-1].out
    assert_no_part((tmp_path / "fixtures/fuzzed/cases.json").read_text())


def test_a_captured_case_with_a_secret_is_not_kept(tmp_path):
    project = Project(tmp_path)
    project.write("m.py", "def size(items: list[dict[str, bytes]]) -> int:\n    return len(items)\n")
    project.write("m.ts", "export const size = (items: unknown[]) => items.length;")
    project.configure('[tool.crosshost.suites.m]\nreference = "m"\nport = "m.ts"')
    tests = """
        import os, m
        def test_nested():
            m.size([{"header": b"Bearer " + os.environ["SHOP_KEY"].encode()}])
        def test_patched(monkeypatch):
            monkeypatch.setenv("OTHER_TOKEN", "literal-Vk39x")
            m.size([{os.environ["OTHER_TOKEN"]: b""}])
    """
    project.write("tests/test_m.py", tests)
    result = project.run("record", "--from-pytest", "tests", env=SECRET)
    assert 'SHOP_KEY is in 1 case ("tests/test_m.py::test_nested"): not kept' in result.out
    captured = json.loads((tmp_path / "fixtures/m/captured.json").read_text())
    assert [case["name"] for case in captured] == ["tests/test_m.py::test_patched"]
    assert KEY.encode().hex() not in stored(project, "m")


def test_variables_that_only_the_reference_or_the_tests_have(tmp_path):
    project = Project(tmp_path)
    project.write("keys.txt", f"{KEY} other_Jp40dTq6")
    loading = 'import os\nos.environ["{}"] = open("keys.txt").read().split()[{}]\n'
    source = 'def key(text: str) -> str:\n    return text or os.environ["SHOP_KEY"]\n'
    project.write("m.py", loading.format("SHOP_KEY", 0) + source)
    project.write("m.ts", "export const key = (text: string) => text;")
    project.configure('[tool.crosshost.suites.m]\nreference = "m"\nport = "m.ts"')
    project.write_cases("m", {"empty": [{"call": "key", "args": [""]}]})
    project.write("tests/conftest.py", loading.format("TEST_TOKEN", 1))
    project.write("tests/test_m.py", 'import os, m\ndef test_key():\n    m.key(os.environ["TEST_TOKEN"])\n')
    recorded, verified = project.run("record", "--from-pytest", "tests"), project.verify()
    assert "TEST_TOKEN is in 1 case" in recorded.out
    assert "other_Jp40dTq6" not in stored(project, "m")
    assert "<secret SHOP_KEY>" in verified.out
    assert_no_part(stored(project, "m") + verified.text + json.dumps(verified.report))
