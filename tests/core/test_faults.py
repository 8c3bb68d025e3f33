"""Machines that hang, die or shout: the finding names the case and the step, and the other cases still run."""

import re

import pytest

from support.projects import COUNTER_PY, Project, counter_py, counter_ts

CASES = {"before": [1, 1], "faulty": [1, 7, 2], "after": [1, 2, 3]}
BOTH = ["node", "chromium"]
SHORT = "timeout = 2"

# Each fault's settings, then what the reference and the port do on the command 7, then the finding.
FAULTS = {
    "loop": (
        SHORT,
        "print('stuck here'); exec('while 1: pass')",
        "console.log('stuck here'); for (;;);",
        "timeout",
        "2 s",
    ),
    "promise": (SHORT, None, "return new Promise(() => {})", "timeout", "2 s"),
    "exit": ('hosts = ["node"]', "__import__('os')._exit(0)", "process.exit(0)", "crash", "status 0"),
    "sys_exit": ("", "raise SystemExit", None, "crash", "SystemExit"),
    "killed": (
        'hosts = ["node"]',
        "import os; os.kill(os.getpid(), 9)",
        "process.kill(process.pid, 'SIGKILL')",
        "crash",
        "SIGKILL",
    ),
    "memory": (
        "memory = 500\ntimeout = 60",
        "hoard = [b'x' * 10**7 for _ in range(10**4)]",
        "const hoard = []; for (;;) hoard.push(new Uint8Array(1e7).fill(1))",
        "crash",
        "more than 500 MB",
    ),
    "overflow": ("", "self.step(7)", "return 1 + this.step(7)", "crash", "maximum"),
    "huge": ("", "return 'x' * 2**25", "return 'x'.repeat(2 ** 25)", "crash", "larger than 32 MB"),
    "deep": (
        "",
        "return __import__('json').loads('[' * 300 + ']' * 300)",
        "return JSON.parse('['.repeat(300) + ']'.repeat(300))",
        "crash",
        "256 levels",
    ),
    "timer": ("", None, "setTimeout(() => { throw new Error('late') })", "crash", "threw Error: late"),
    "microtask": ("", None, "queueMicrotask(() => { throw new Error('soon') })", "crash", "threw Error: soon"),
    "rejection": ("", None, "Promise.reject(new Error('lost'))", "crash", "threw Error: lost"),
    "snapshot": ("", "del self.total; return", "this.snapshot = () => null.x; return", "crash", "snapshot()"),
}
IN_PYTHON = [name for name, fault in FAULTS.items() if fault[1]]
IN_THE_PORT = [name for name, fault in FAULTS.items() if fault[2]]


@pytest.fixture(scope="module")
def faulty_ports(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ports"), "")
    for name in IN_THE_PORT:
        port = counter_ts(f"if (command === 7) {{ {FAULTS[name][2]} }}")
        project.add(name, port=port, cases=CASES, settings=FAULTS[name][0])
    flood = "for (let n = 0; n < 20000; n++) { console.log('{\"digests\":\"\"}'); console.error('noise') }"
    project.add("shouts", counter_py("print('noise\\n' * 10**6)"), counter_ts(flood), cases={"one": [1]})
    wrong = counter_ts("console.log('saw', command); if (command === 7) command++")
    project.add("prints", counter_py("print('got', command)"), wrong, cases=CASES)
    project.record()
    return project


@pytest.fixture(scope="module")
def ports(faulty_ports):
    """Each experiment on a hang takes a time-out. The findings must be the same wherever the explaining stops."""
    return faulty_ports.verify("--explain", 10)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("references"))
    for name in IN_PYTHON:
        project.add(name, cases=CASES, settings=FAULTS[name][0])
    project.record()
    for name in IN_PYTHON:
        project.write(f"{name}.py", counter_py(f"if command == 7: {FAULTS[name][1]}"))
    return project.verify()


def check(result, name, hosts):
    finding = result.finding(name)
    assert (finding["kind"], finding["case"], finding["step"], finding["hosts"]) == (
        FAULTS[name][3],
        "faulty",
        2,
        hosts,
    )
    assert FAULTS[name][4].lower() in finding["message"].lower()
    assert all(host["steps"] >= 5 for host in result.suite(name)["hosts"])
    assert (result.exit, result.report["gaps"]) == (1, [])


@pytest.mark.parametrize("name", IN_THE_PORT)
def test_a_fault_in_the_port(ports, name):
    check(ports, name, ["node"] if "hosts" in FAULTS[name][0] else BOTH)


@pytest.mark.parametrize("name", IN_PYTHON)
def test_a_fault_in_the_reference(references, name):
    check(references, name, ["python"])


def test_a_port_is_not_said_to_agree_with_a_reference_that_crashed(references):
    assert re.search(r"^overflow .* crash +incomplete$", references.out, re.MULTILINE)


def test_a_flood_of_prints_disturbs_nothing(ports):
    assert ports.findings("shouts") == []
    assert "noise" not in ports.text


def test_prints_are_shown_with_the_finding_that_they_belong_to(faulty_ports, ports, references):
    explained = faulty_ports.verify("prints")
    assert explained.finding()["output"] == "[python]\ngot 1\ngot 7\n[node, chromium]\nsaw 1\nsaw 7"
    assert "saw 7" in explained.out
    assert "stuck here" in ports.finding("loop")["output"]
    assert "stuck here" in references.finding("loop")["output"]


def test_a_port_that_hangs_on_every_case_is_given_up_on(project):
    project.add(port=counter_ts("for (;;) console.log('again')"), settings="generate = { cases = 300 }").record()
    project.configure("timeout = 0.5")
    result = project.verify()
    assert (result.exit, result.finding()["kind"], result.finding()["count"]) == (1, "timeout", 5)
    assert "counter on node: 295 of 300 cases went unchecked: gave up after 5 time-outs in a row" in result.out


def test_trace_shows_the_steps_before_a_death(project):
    project.add(port=counter_ts("if (command === 7) process.exit(3)"), cases=CASES)
    result = project.run("trace", "counter", "faulty")
    assert (result.exit, result.out.count("same"), "exited with status 3" in result.out) == (1, 2, True)


def test_a_death_that_does_not_recur_is_still_a_finding(project):
    once = "if (command === 7 && !fs.existsSync('died')) { fs.writeFileSync('died', ''); process.abort() }"
    project.add(
        port=counter_ts(once, top="import fs from 'node:fs';"), cases=CASES, settings='allow = ["files"]'
    ).record()
    finding = project.verify().finding()
    assert (finding["kind"], finding["case"]) == ("flaky", "faulty")
    assert "SIGABRT" in finding["message"]


def test_an_uncaught_error_that_does_not_recur_is_still_a_finding(project):
    port = counter_ts("if (command === 7 && !seen++) Promise.reject(new Error('once'))", top="let seen = 0;")
    project.add(port=port, cases=CASES).record()
    finding = project.verify().finding()
    assert (finding["kind"], finding["case"]) == ("crash", "faulty")
    assert "this case or an earlier one threw Error: once" in finding["message"]


def test_two_large_frames_that_differ_in_one_place(project):
    python = COUNTER_PY.replace('{"total": self.total}', '[{"id": n, "tags": ["a", "b"]} for n in range(170_000)]')
    rows = "Array.from({ length: 170000 }, (_, n) => ({ id: n, tags: ['a', n === 99999 && this.total ? 'c' : 'b'] }))"
    project.add(
        python=python, port=counter_ts(snapshot=rows), settings="generate = { cases = 1, steps = 1 }\ntimeout = 60"
    )
    project.write("counter.py", python.replace("[-1, 1, 5]", "[1]"))
    project.record()
    assert project.verify("--explain", 0).finding()["paths"] == ["state[99999].tags[1]"]
