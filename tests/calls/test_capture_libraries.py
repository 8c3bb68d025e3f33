"""`record --from-pytest` on a library's whole suite: doctests, plugins' options, failing tests and large tables."""

import json

import pytest

from crosshost.commands.captured_cases import Tests as KnownTests
from crosshost.worker.capture.outcome import MOST_PARAMETER_SETS, Outcome
from crosshost.worker.capture.pytest_options import without_coverage_and_workers
from support.projects import Project
from support.twins import call

CODE = '''
def double(x):
    """
    >>> double(1)
    2
    """
    return 2 * x
'''
TESTS = f"""
import pytest
from twice import double

@pytest.fixture
def spoilt():
    yield
    raise OSError

def test_fails_later(): assert double(3) == 6
def test_fails(): assert double(4) == 0
def test_fails_in_teardown(spoilt): double(5)
def test_passes(): double(6)
@pytest.mark.parametrize("x", range({MOST_PARAMETER_SETS + 7}))
def test_table(x): double(x)
"""
OPTIONS = "[pytest]\naddopts = -x -n 2 --cov twice --cov-report=html --doctest-modules --doctest-glob=*.md twice.py"


def captured(project):
    cases = json.loads((project.root / "fixtures/twice/captured.json").read_text())
    return {case["name"]: case["commands"] for case in cases}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("library"), 'hosts = ["node"]')
    project.configure('[tool.crosshost.suites.twice]\nreference = "twice"\nport = "twice.ts"')
    files = {
        "twice.py": CODE,
        "twice.ts": "export const double = (x) => 2 * x;",
        "pytest.ini": OPTIONS,
        "tests/test_it.py": TESTS,
        "tests/test_uncollected.py": "import absent",
        "tests/guide.md": ">>> from twice import double\n>>> double(2)\n4\n",
    }
    for name, text in files.items():
        project.write(name, text)
    project.out = project.record("--from-pytest", "tests").out
    project.cases = captured(project)
    return project


def test_doctests_are_captured(project):
    assert project.cases["twice.py::twice.double"] == [call("double", 1)]
    assert project.cases["tests/guide.md::guide.md"] == [call("double", 2)]


def test_only_the_tests_that_passed_give_cases(project):
    names = {name.partition("::")[2] for name in project.cases if "test_it.py" in name and "[" not in name}
    assert names == {"test_fails_later", "test_passes"}
    assert "3 tests failed and 1,004 passed" in project.out and "tests/test_uncollected.py" in project.out


def test_a_large_table_is_sampled(project):
    assert sum("test_table" in name for name in project.cases) == MOST_PARAMETER_SETS
    assert "7 parameter sets not run" in project.out


def test_cases_outlive_a_test_that_fails_or_is_not_run(project):
    project.write("tests/test_it.py", TESTS.replace("double(3) == 6", "double(30) == 6"))
    project.write("tests/test_more.py", "\n".join(f"def test_{name}(): pass" for name in "abcde"))
    out = project.record("--from-pytest", "tests", "--", "-o", "addopts=", "-k", "not table").out
    assert "4 tests failed and 6 passed" in out
    assert captured(project) == project.cases


@pytest.mark.parametrize(
    ("test", "files", "doctest_files", "is_gone"),
    [
        ("twice.py::twice.double", {"twice.py"}, set(), False),
        ("twice.py::twice", {"twice.py"}, set(), False),
        ("twice.py::twice.half", set(), {"twice.py"}, True),
        ("twice.py::test_half", set(), {"twice.py"}, False),
        ("twice.py::test_half", {"twice.py"}, set(), True),
    ],
)
def test_a_test_is_gone_only_if_pytest_looked_for_its_kind(tmp_path, test, files, doctest_files, is_gone):
    (tmp_path / "twice.py").write_text(CODE)
    assert KnownTests(tmp_path, Outcome(files=files, doctest_files=doctest_files)).is_gone(test) is is_gone


def test_other_options_stay_in_their_order():
    others = ["-k", "a or b", "--co", "-p", "no:x", "tests", "--doctest-modules", "-m", "not slow", "--durations=3"]
    given = ["-nauto", *others[:3], "--cov=a", "--dist", "load", *others[3:], "--cov-fail-under", "100", "--cov"]
    assert without_coverage_and_workers(given) == others
