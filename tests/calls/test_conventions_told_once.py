"""A convention is one finding with its line of config, and hides no other. Findings go by their inputs."""

import pytest

from support.projects import Project

PARSE_PY = """
def parse(text: str) -> int:
    if not text.isdigit():
        raise ValueError(text)
    return int(text)

def size(text: str) -> int:
    return len(str(parse(text)))
"""


def calls(name, *arguments):
    return [{"call": name, "args": [argument]} for argument in arguments]


PARSE_CASES = {"all": calls("parse", "x", "1", "7", "8", "9x") + calls("size", "x", "12")}


def parser(good, bad):
    """It refuses 7, is wrong for 8, and accepts 9x."""
    return f"""
    const good = (n: number) => ({good}), bad = (): any => {{ {bad} }};
    export const parse = (text: string) => text === "9x" ? good(9) : text === "8" ? good(80)
      : /^\\d+$/.test(text) && text !== "7" ? good(Number(text)) : bad();
    export const size = (text: string) => /^\\d+$/.test(text) ? good(text.length) : bad();
    """


RECORD_PY = """
from dataclasses import dataclass

@dataclass
class Line:
    unit_price: int
    tags: list[str] | None = None

def first(n: int) -> Line:
    return Line(n)

def second(n: int) -> Line:
    return Line(n)
"""
RECORD_CASES = {"all": calls("first", 1) + calls("second", 1, 5)}


def records(fields):
    """`second` is wrong for 5."""
    return f"""
    export const first = (n: number) => ({{ {fields} }});
    export const second = (n: number) => first(n === 5 ? 6 : n);
    """


CLOCK_PY = """
from datetime import datetime, timedelta

class Clock:
    def __init__(self):
        self.at = datetime(2024, 1, 1, 0, 0, 0, 123456)
    def wait(self, seconds: int) -> None:
        self.at += timedelta(seconds=seconds)
"""
CLOCK_TS = """
export class Clock {
  at = new Date("2024-01-01T00:00:00.123Z");
  wait(seconds: number) { this.at = new Date(+this.at + 1000 * (seconds === 3 ? 4 : seconds)); }
}
"""
ONE_SIDED = [("error", "result"), ("error", "result"), ("result",)]
# By suite: both sides, the cases, the line, and the paths of each true difference.
TWINS = {
    "nulls": (
        PARSE_PY,
        parser("n", "return null"),
        PARSE_CASES,
        'fails = "null"',
        [("error", "result"), ("result",), ("result",)],
    ),
    "results": (
        PARSE_PY,
        parser("{ isValid: true, compact: n, isSmall: true }", 'return { isValid: false, error: "no" }'),
        PARSE_CASES,
        'fails = { ok = "isValid", value = "compact" }',
        ONE_SIDED,
    ),
    "classes": (
        PARSE_PY,
        parser("n", "throw new TypeError()"),
        PARSE_CASES,
        'errors = { ValueError = "TypeError" }',
        ONE_SIDED,
    ),
    "names": (
        RECORD_PY,
        records("unitPrice: n, tags: null"),
        RECORD_CASES,
        'names = "camelCase"',
        [("result.unit_price",)],
    ),
    "fields": (
        RECORD_PY,
        records("unit_price: n, tags: null, cached: true"),
        RECORD_CASES,
        'compare = { result = "shared" }',
        [("result.unit_price",)],
    ),
    "empties": (
        RECORD_PY,
        records("unit_price: n, tags: []"),
        RECORD_CASES,
        'compare = { "result.*" = "empty" }',
        [("result.unit_price",)],
    ),
    "clock": (
        CLOCK_PY,
        CLOCK_TS,
        {"all": calls("wait", 1, 2, 3, 1)},
        'compare = { "state[*]" = { seconds = 0.001 } }',
        [("state.at",)],
    ),
}


def add(project, name, python, port, cases, settings=""):
    member = ":Clock" * ("class Clock" in python)
    project.write(f"{name}.py", python)
    project.write(f"{name}.ts", port)
    project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}{member}"\nport = "{name}.ts{member}"')
    project.configure(settings)
    project.write_cases(name, cases)


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("conventions"))
    for name, (python, port, cases, line, _) in TWINS.items():
        add(project, name, python, port, cases)
        add(project, f"{name}_told", python, port, cases, line)
    lacking = (
        "export const first = (n: number) => ({ unit_price: n, ...(n === 5 ? {} : { tags: ['a'] }) }), second = first;"
    )
    add(project, "slip", RECORD_PY.replace("Line(n)", "Line(n, ['a'])"), lacking, RECORD_CASES)
    counts = "from collections import Counter\ndef count(text: str):\n    return dict(Counter(text.split()))"
    add(project, "data", counts, "export const count = () => ({ one: 1 });", {"all": calls("count", "one two")})
    same = "def is_even(n: int) -> bool:\n    return n % 2 == 0"
    add(project, "answers", same, "export const is_even = (n: number) => n < 2;", {"all": calls("is_even", 1, 2)})
    refusing = CLOCK_PY.replace("(self):", "(self, hour: int):").replace("1, 1, 0,", "1, 1, hour,")
    hours = [{"name": f"at-{hour}", "spec": {"hour": hour}, "commands": calls("wait", 1)} for hour in (1, 25)]
    add(project, "unbuilt", refusing, CLOCK_TS, hours, "observe = []")
    project.record()
    return project.verify("--explain", "0")


@pytest.mark.parametrize("name", TWINS)
def test_a_convention_is_told_once_and_hides_nothing(verified, name):
    *_, line, paths = TWINS[name]
    (told,) = [finding for finding in verified.findings(name) if finding["convention"]]
    assert told["nextStep"].endswith(f'"{name}": {line}')
    others = [finding for finding in verified.findings(name) if finding is not told]
    assert sorted(tuple(finding["paths"]) for finding in others) == paths
    # The line ends the convention, and leaves the same true differences.
    left = verified.findings(f"{name}_told")
    assert not any(finding["convention"] for finding in left)
    assert sorted(finding["step"] for finding in left) == sorted(finding["step"] for finding in others)


@pytest.mark.parametrize("name", ["slip", "data", "unbuilt"])
def test_a_forgotten_field_a_missing_key_and_a_missing_check_are_no_convention(verified, name):
    assert verified.finding(name)["convention"] is None


def test_accepting_too_much_and_too_little_are_two_findings(verified):
    assert [finding["actual"]["result"] for finding in verified.findings("answers")] == [True, False]


@pytest.mark.parametrize("seconds", ["0", "900"])
def test_a_pattern_has_one_finding_for_a_convention_and_the_rest_in_order(tmp_path, seconds):
    project = Project(tmp_path)
    wrong = {"a": "/[^\\0-\\u017f]/.test(s)", "b": "s.length % 2", "c": "s.length % 2"}
    project.write("lib/__init__.py", "")
    for name, condition in wrong.items():
        project.write(f"lib/{name}.py", "def echo(s: str):\n    return {'value': s, 'kind': 'str'}")
        port = f"export const echo = (s: string) => ({{ value: {condition} ? 'no' : s, kind: 'str', from_{name}: 1 }});"
        project.write(f"js/{name}.ts", port)
    project.configure('[tool.crosshost.suites.lib]\nreference = "lib.*"\nport = "js/*.ts"')
    project.configure("generate = { cases = 30, steps = 4 }")
    project.write_cases("lib.c", {"odd": calls("echo", "odd")})
    project.record()
    told, *others = project.verify("--explain", seconds).findings()
    assert (told["suite"], sorted(told["alsoIn"])) == ("lib.c", ["lib.a", "lib.b"])
    assert told["nextStep"].endswith('"lib": compare = { result = "shared" }')
    assert "result.from_a, result.from_b and result.from_c" in told["message"]
    found = [(finding["suite"], finding["inputs"]) for finding in others]
    assert found == [("lib.c", "tests"), ("lib.b", "ordinary"), ("lib.a", "extreme")]
