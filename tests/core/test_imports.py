"""The code that is checked is the project's, and crosshost's own failures are not blamed on it."""

import os
import py_compile
import subprocess
import sys

import pytest

from support.manual import ROOT
from support.projects import COUNTER_PY, Project, counter_py

ONE = {"one": [1, 2]}
DOUBLE_TS = "export const double = (n: number) => 2 * n;"


def test_modules_named_like_those_of_python_are_the_projects(tmp_path):
    project = Project(tmp_path)
    for name in ("random.py", "json/__init__.py", "json/decoder.py", "numbers.py", "ast.py"):
        project.write(name, "TWO = 2")
    python = """
        import json.decoder, random
        from fractions import Fraction

        def dedent(n: int):
            import ast, numbers
            return int(Fraction(abs(n) % 1000)) * (random.TWO + json.decoder.TWO + numbers.TWO + ast.TWO) // 4
    """
    port = "export const dedent = (n: number) => 2 * (Math.abs(n) % 1000);"
    project.add("textwrap", python, port, export="dedent", cases={"one": [[3]]})
    project.configure("generate = { cases = 5, steps = 3 }")
    project.record()
    assert '"result":6' in project.golden("textwrap").read_text()
    result = project.verify()
    assert (result.exit, result.suite("textwrap")["bothRaised"]) == (0, 0), result.text
    project.write("textwrap.ts", port.replace("2 *", "3 *"))
    assert project.report("fuzz", "--seconds", "1").findings()[0]["kind"] == "divergence"


@pytest.mark.parametrize("name", ["time", "os"])
def test_a_reference_that_python_would_never_import_is_refused(tmp_path, name):
    result = Project(tmp_path).add(name, cases=ONE).run("record")
    assert (result.exit, f"{name}.py" in result.err, "built into Python" in result.err) == (2, True, True), result.text


def test_a_module_outside_the_project_is_never_read_from_old_bytecode(tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text("STEP = 1")
    py_compile.compile(rules, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    project = Project(tmp_path / "project").add(python=counter_py("import rules; command *= rules.STEP"), cases=ONE)
    env = {"PYTHONPATH": str(tmp_path)}
    assert project.run("record", env=env).exit == 0
    rules.write_text("STEP = 2")
    assert project.verify(env=env).finding()["kind"] == "stale"


def test_an_installed_copy_must_be_the_same_as_the_source(tmp_path):
    project = Project(tmp_path).add("game", cases=ONE)
    (tmp_path / "game.py").unlink()
    for folder in ("src", "site-packages"):
        project.write(f"{folder}/game/__init__.py", "from game.rules import Machine")
        project.write(f"{folder}/game/rules.py", COUNTER_PY)
    env = {"PYTHONPATH": str(tmp_path / "site-packages")}
    assert project.run("record", env=env).exit == 0
    project.write("src/game/rules.py", counter_py("command += 1"))
    result = project.run("verify", env=env)
    assert (result.exit, "src/game/rules.py: an installed copy" in result.err) == (2, True), result.text


@pytest.mark.parametrize(("module", "name"), [("worker.hints.containers", "expect"), ("values.stored", "_store_other")])
def test_a_failure_of_crosshost_is_not_the_references(tmp_path, module, name):
    # The reference breaks one function of the worker, which then fails with none of the reference's code running.
    python = f"""
        import crosshost.{module}
        crosshost.{module}.{name} = divmod
        def double(items: list[int]):
            return {{1}}, 2**70
    """
    project = Project(tmp_path).add("f", python, DOUBLE_TS, export="double", cases={"one": [[[1]]]})
    project.configure("generate = { cases = 2, steps = 2 }")
    result = project.run("record", env={"CROSSHOST_DEBUG": ""})
    assert (result.exit, "crosshost itself failed: TypeError" in result.err) == (3, True), result.text
    with project.start("record") as process:
        details = process.communicate()[1].partition("In the reference's process:")[2]
    assert "worker/" in details


@pytest.mark.parametrize("commands", ["def commands(self, more): pass", "def commands(self): return st.integers(2, 1)"])
def test_a_mistake_with_no_frame_of_its_own_is_still_the_references(tmp_path, commands):
    python = f"from hypothesis import strategies as st\n{COUNTER_PY}\n    {commands}"
    result = Project(tmp_path).add(python=python, settings="generate = { cases = 2 }").run("record")
    assert (result.exit, "the reference failed" in result.err) == (2, True), result.text


def test_a_case_that_is_stale_by_the_version_of_sum_says_so(tmp_path):
    project = Project(tmp_path)
    other = "reduce(add, items)" if sys.version_info >= (3, 12) else "fsum(items)"
    python = "from functools import reduce\nfrom math import fsum\nfrom operator import add\ndef total(items): return "
    port = "export const total = (items: number[]) => items.reduce((a, b) => a + b);"
    for name in ("version", "edited"):
        project.add(name, python + other, port, export="total", cases={"tenths": [[[0.1] * 10]]})
    project.record()
    project.write("version.py", python + "sum(items)")
    project.write("edited.py", python + "sum(items) + 1")
    for name, said in (("version", True), ("edited", False)):
        for command in (["verify"], ["record", "--check"]):
            result = project.run(*command, name)
            assert (result.exit, "sum()" in result.out) == (1, said), result.text


def test_hints_that_only_a_type_checker_can_see_on_the_newest_python(tmp_path, newest_python):
    python = """
        from dataclasses import dataclass
        from enum import Enum
        from typing import TYPE_CHECKING, TypedDict
        if TYPE_CHECKING:
            from stubs_only import Decimal

        class Size(Enum):
            BIG = 2

        class Note(TypedDict):
            price: Decimal

        @dataclass
        class Order:
            size: Size
            price: Decimal

        def double(order: Order, note: Note, more: list[Decimal]) -> Decimal:
            return order.size.value * order.price
    """
    port = "export const double = (order: { price: number }) => 2 * order.price;"
    cases = {"one": [[{"size": 2, "price": 4}, {"price": 1}, []]]}
    project = Project(tmp_path).add("f", python, port, export="double", cases=cases)
    for command in ("record", "verify"):
        done = subprocess.run([newest_python, "-m", "crosshost", command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert '"result":8' in project.golden("f").read_text()


@pytest.fixture
def newest_python(tmp_path_factory):
    python = os.environ.get("CROSSHOST_TEST_NEWEST_PYTHON")
    if not python:
        pytest.skip("CROSSHOST_TEST_NEWEST_PYTHON is not set")
    folder = tmp_path_factory.mktemp("newest")
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-compile", ROOT], check=True)
    return folder / "bin/python"
