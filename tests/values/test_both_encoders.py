"""The TypeScript encoder, in real Node and Chromium, against Python's."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosshost.golden import Reader
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.config import find_project
from crosshost.values.canonical import encode_exact
from crosshost.values.stored import store
from crosshost.values.trace import ALL_FRAMES
from support.any_value import any_value, finite
from support.projects import Project

HOSTS = ("python", "node", "chromium")
ECHO_PY = """
class Machine:
    def __init__(self, spec): pass
    def step(self, value): return [value]
    def snapshot(self): return None
"""
PORT = "export class Machine { step(value) { return RESULT; } snapshot() { return null; } }"


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("encoders"))
    project.add("echo", ECHO_PY, PORT.replace("RESULT", "[value]"))
    project.add("make", ECHO_PY, PORT.replace("RESULT", "(0, eval)(value)"))
    loaded = find_project(project.root)
    with Session(loaded) as session:

        def run(host, suite, values):
            case = Case("case", [store(value) for value in values])
            whole, quick = (session.host(host).run(loaded.suites[suite], [case], keep=n)[0] for n in (ALL_FRAMES, 0))
            # With no frame kept, hosts take their fast paths.
            assert (quick.digests, quick.fault) == (whole.digests, whole.fault)
            return whole

        yield run


@settings(max_examples=40)
@given(st.lists(any_value | st.lists(finite), min_size=15, max_size=25))
def test_every_host_gives_the_same_bytes(frames, values):
    expected = [encode_exact({"result": [value], "state": None}).decode() for value in values]
    for host in HOSTS:
        assert frames(host, "echo", values).frames[1:] == expected, host


@pytest.mark.parametrize("host", HOSTS[1:])
def test_values_that_only_javascript_has(frames, host):
    kinds = {
        "undefined": "null",
        "[undefined, , 5n, 2n ** 60n]": '[{"#undefined":true},{"#undefined":true},5,1152921504606847000]',
        "new Map([[10, 0], [9n, 0], ['__proto__', 1]])": '{"10":0,"9":0,"__proto__":1}',
        "[new Int32Array([1, -2]), new Float64Array([0.5])]": "[[1,-2],[0.5]]",
        "[new Uint8Array([0, 1, 255]).subarray(1), new ArrayBuffer(1)]": '[{"#bytes":"01ff"},{"#bytes":"00"}]',
        "new (class { b = 1; a = 2; #hidden = 3; method() {} })": '{"a":2,"b":1}',
        "Object.assign(Object.create(null), {a: -0})": '{"a":0}',
        "(() => { const twice = []; return [twice, twice]; })()": "[[],[]]",
        "[{a: 1, b: 2}, {a: 1, c: 2}, {b: 2, a: 1}, {}]": '[{"a":1,"b":2},{"a":1,"c":2},{"a":1,"b":2},{}]',
        "[2 ** 31, -(2 ** 31), 2 ** 31 - 1, -10, 100, 1e21]": "[2147483648,-2147483648,2147483647,-10,100,1e+21]",
        "[{a: 1, b: 2}, {a: 1}, {a: 1, b: {a: 3}}, {a: 4}]": '[{"a":1,"b":2},{"a":1},{"a":1,"b":{"a":3}},{"a":4}]',
        "JSON.parse('['.repeat(100) + ']'.repeat(100))": "[" * 100 + "]" * 100,
        "'é'.repeat(40000)": f'"{"é" * 40000}"',
    }
    assert frames(host, "make", kinds).frames[1:] == [f'{{"result":{text},"state":null}}' for text in kinds.values()]


@pytest.mark.parametrize(
    ("code", "path", "said"),
    [
        ("(() => { const a = {b: []}; a.b.push(a); return a; })()", "result.b[0]", "contains itself"),
        ("({f() {}})", "result.f", "is of the type function"),
        ("[Symbol()]", "result[0]", "is of the type symbol"),
        ("[/a/]", "result[0]", "is of the type RegExp"),
        ("[Promise.resolve()]", "result[0]", "is of the type Promise"),
        ("new Map([[0.5, 1]])", "result", "has the key 0.5"),
        ("new Map([[1, 1], ['1', 1]])", "result", "twice"),
    ],
)
def test_any_other_value_is_a_crash_with_its_path(frames, code, path, said):
    fault = frames("node", "make", [1, code]).fault
    assert (fault.kind, fault.step, fault.path) == ("crash", 2, path)
    assert said in fault.message


def test_inputs_survive_the_golden_file(project):
    offered = '[4.0, -0.0, {"z": 1, "7": 2, "a": 3}, 2**64 + 1, float("nan"), b"x", {1, 2}, "\\ud800", {"#set": []}]'
    python = f"""
    class Machine:
        def __init__(self, spec): self.spec = spec
        def step(self, command): return repr(command)
        def snapshot(self): return repr(self.spec)
        def commands(self): return [{offered}]
    """
    project.add(python=python, settings="generate = { cases = 1, steps = 1 }")
    project.write("fixtures/counter/spec.json", '{"z": 1.0, "a": {"y": 1, "x": 2}}')
    project.write(
        "fixtures/counter/cases.json",
        '[{"name": "a", "spec": {"a": {"x": null}}, "commands": [1e2, 18446744073709551617]}]',
    )
    project.record()
    with Reader(project.golden()) as reader:
        written, generated = reader
    assert repr(generated.case.commands) == repr([store(eval(offered))])
    assert [json.loads(frame) for frame in written.trace.frames[1:]] == [
        {"result": result, "state": "{'z': 1.0, 'a': {'y': 1, 'x': None}}"} for result in ("100.0", str(2**64 + 1))
    ]
