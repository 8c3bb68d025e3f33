import pytest

from support.projects import Project, counter_py, counter_ts

# The clock and Math.random are the case's, but the name of a blob is beyond them.
UNSTEADY = "(Number.parseInt(URL.createObjectURL(new Blob()).slice(-8), 16) / 2 ** 32)"
CASES = {"first": [1], "arms": [7], "between": [1, 1], "suffers": [1, 3], "last": [2]}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("flaky"), "")
    ports = {
        "random": counter_ts(f"command += {UNSTEADY}"),
        "coin": counter_ts(f"if (command === 5 && {UNSTEADY} < 0.5) command++"),
        "clock": counter_ts("command += Date.now() + Math.random()"),
        "leak": counter_ts("armed ||= command === 7; if (armed && command === 3) command++", top="let armed = false;"),
        "counts": counter_ts("if (command === 3) command += made", top="let made = -1;").replace(
            "this.total = s", "made++; this.total = s"
        ),
        "steady": counter_ts("Math.random(); Date.now(); if (command === 3) command++"),
        "python": counter_ts(),
    }
    for name, port in ports.items():
        project.add(f"{name}_port", port=port, cases=CASES, settings="generate = { cases = 20 }" * (name == "coin"))
    project.record()
    project.write("python_port.py", counter_py("command += __import__('time').process_time()"))
    return project.verify()


@pytest.mark.parametrize("name", ["random", "coin"])
def test_input_from_outside(result, name):
    finding = result.finding(f"{name}_port")
    assert (finding["kind"], finding["hosts"], finding["earlierCase"]) == ("flaky", ["node", "chromium"], None)


@pytest.mark.parametrize(("name", "earlier"), [("leak", "arms"), ("counts", "first")])
def test_state_left_behind_names_the_earlier_case(result, name, earlier):
    finding = result.finding(f"{name}_port")
    assert (finding["kind"], finding["case"], finding["step"]) == ("flaky", "suffers", 2)
    assert finding["earlierCase"] == earlier
    assert f'earlier case "{earlier}"' in result.out


@pytest.mark.parametrize("name", ["steady", "clock"])
def test_a_port_that_reads_the_clock_or_chance_is_not_flaky(result, name):
    assert {finding["kind"] for finding in result.findings(f"{name}_port")} == {"divergence"}


def test_a_flaky_reference_is_not_taken_for_a_stale_file(result):
    finding = result.finding("python_port")
    assert (finding["kind"], finding["hosts"]) == ("flaky", ["python"])
