"""`crosshost init`, on an empty folder and on a project that has code and settings already."""

import json
import re
import signal
import time
import tomllib

import pytest

from support.projects import COUNTER_PY, Project, counter_py, counter_ts

OWN = ("--reference", "logic:Machine", "--port", "logic.ts:Machine")
SETTINGS = '# Keep  me\n[project]\nname   =  "café"  # odd spacing\n\n[tool.other]\nlist = [\n  1,\n]'


@pytest.fixture
def folder(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "pyproject.toml").unlink()
    return project


@pytest.fixture
def own(folder):
    folder.write("logic.py", COUNTER_PY)
    folder.write("logic.ts", counter_ts())
    return folder


def contents(project):
    paths = project.root.rglob("*")
    return {str(path.relative_to(project.root)): path.is_file() and path.read_bytes() for path in paths}


def test_the_sample_passes_fails_as_promised_and_is_written_once(folder):
    first = folder.run("init")
    written = contents(folder)
    assert first.exit == 0, first.text
    assert {line.removeprefix("wrote ") for line in first.out.splitlines() if line.startswith("wrote ")} == {
        name for name, data in written.items() if data
    }
    again = folder.run("init")
    assert (again.exit, contents(folder)) == (0, written)
    assert "nothing was written" in again.out

    assert folder.run("init", "random").exit == 0
    assert (folder.root / "sample_random.py").exists(), "random.py would hide the standard library's"
    assert "change > 0 to >= 0 in counter.ts" in first.out
    folder.write("counter.ts", written["counter.ts"].decode().replace("> 0", ">= 0"))
    result = folder.verify("--host", "node")
    assert (result.finding()["suite"], result.finding()["paths"]) == ("counter", ["result"])
    assert result.suite("random")["cases"] == 202


@pytest.mark.parametrize(
    "settings",
    [SETTINGS.encode(), SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"), SETTINGS.encode("utf-16")],
    ids=["no last newline", "windows", "utf-16"],
)
def test_own_code_is_added_after_every_byte_of_the_settings(own, settings):
    config = own.root / "pyproject.toml"
    config.write_bytes(settings)
    result = own.run("init", "my suite.v2", *OWN)
    assert result.exit == 0, result.text
    assert config.read_bytes().startswith(settings)
    assert config.read_bytes().count(b"\r") in (0, config.read_bytes().count(b"\n"))
    assert own.golden("my suite.v2").exists()


def test_a_src_layout_is_found_and_the_suite_is_named_for_the_class(folder):
    folder.write("src/shop/cart.py", COUNTER_PY.replace("Machine", "ShoppingCart"))
    folder.write("cart.ts", counter_ts())
    arguments = ("init", "--reference", "shop.cart:ShoppingCart", "--port", "cart.ts:Machine")
    assert folder.run(*arguments).exit == 0
    assert folder.golden("shopping-cart").exists()
    written = contents(folder)
    assert folder.run(*arguments).exit == 0
    other = folder.run(*arguments[:-1], "cart.ts:Other")
    assert (other.exit, contents(folder)) == (2, written)
    assert "another name" in other.err


def test_without_commands_it_asks_for_cases_and_nothing_passes_until_there_are_some(own):
    own.write("logic.py", COUNTER_PY.replace("def commands", "def other"))
    result = own.run("init", *OWN)
    assert result.exit == 0
    assert "has no commands()" in result.out
    assert "fixtures/machine/cases.json" in result.out
    assert own.run("verify", "--host", "node").exit != 0
    own.write_cases("machine", {"up": [1]})
    own.record()


def test_fixtures_that_are_there_are_used(own):
    own.write("logic.py", COUNTER_PY.replace("def commands", "def other"))
    own.write("fixtures/machine/spec.json", '{"start": 41}')
    own.write_cases("machine", {"up": [1]})
    before = contents(own)
    assert own.run("init", *OWN).exit == 0
    assert before.items() <= contents(own).items()
    assert '"total":42' in own.golden("machine").read_text()


def test_a_constructor_that_needs_a_spec_leaves_no_empty_cases_behind(own):
    own.write("logic.py", COUNTER_PY.replace('spec.get("start", 0)', 'spec["start"]'))
    result = own.run("init", *OWN)
    assert "KeyError: 'start'" in result.out
    assert "fixtures/machine/spec.json" in result.out
    own.write("fixtures/machine/spec.json", json.dumps({"start": 1}))
    assert "8,000 steps" in own.record().out


def test_a_reference_that_always_raises_is_not_called_recorded(own):
    own.write("logic.py", counter_py("raise ValueError"))
    result = own.run("init", *OWN)
    assert "not recorded" in result.out
    assert "every step raised" in result.out
    assert not own.golden("machine").exists()


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({"counter.ts": "mine"}, (), "counter.ts: it is there already"),
        ({"fixtures": "a file", "pyproject.toml": SETTINGS}, (), "can't be written"),
        ({"pyproject.toml": "[project\n"}, (), "pyproject.toml:1: not valid TOML"),
        ({"pyproject.toml": "[tool.crosshost]\nsuites = {}\n"}, (), "by hand"),
        ({"logic.py": "import missing\n", "pyproject.toml": SETTINGS}, OWN, "logic.py:1: logic can't be imported"),
        ({}, ("--reference", "logic:Machin", *OWN[2:]), 'Did you mean "Machine"?'),
        ({}, OWN[:2], "go together"),
        ({}, ("--reference", "logik.py:Machine", *OWN[2:]), "there is no file logik.py"),
        ({}, (*OWN[:3], "lost.ts"), "there is no file lost.ts"),
        ({}, ("../up",), "can't be the name of a suite"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(own, files, arguments, said):
    for name, text in files.items():
        own.write(name, text)
    before = contents(own)
    result = own.run("init", *arguments)
    assert (result.exit, contents(own)) == (2, before), result.text
    assert said in result.err


def test_an_interruption_takes_everything_back(own, tmp_path_factory):
    started = tmp_path_factory.mktemp("signal") / "started"
    own.write("logic.py", f"import threading\nopen({str(started)!r}, 'w').close()\nthreading.Event().wait(600)")
    own.write("pyproject.toml", SETTINGS)
    before = contents(own)
    with own.start("init", *OWN) as process:
        while not started.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        assert contents(own) != before
        process.send_signal(signal.SIGTERM)
    assert contents(own) == before


SHOP = {
    "shop/__init__.py": """
        from .parts import Basket, Ledger, Price, wipe

        __all__ = ["Basket", "Ledger", "Price", "double", "halve", "wipe"]

        def double(n: bool) -> int:
            return 2 * n

        def halve(n: bool) -> float:
            raise SystemExit("halve was called")
    """,
    "shop/parts.py": """
        from dataclasses import dataclass

        class _Holder:
            def holds(self, full: bool) -> bool:
                return full

            def burn(self) -> None:
                raise SystemExit("burn was called")

        class Basket(_Holder): ...

        @dataclass
        class Price:
            is_net: bool

            def flipped(self) -> bool:
                return not self.is_net

        class Ledger:
            def post(self) -> None: ...

        def wipe() -> None:
            raise SystemExit("wipe was called")
    """,
    "shop.ts": """
        export * from "./basket";
        export default class Price {
          constructor(readonly isNet: boolean) {}
          flipped() { return !this.isNet; }
        }
        export const double = (n: boolean) => 2 * Number(n), halve = double;
    """,
    "basket.ts": "class Basket { holds(full: boolean) { return full; } burn() {} }\nexport { Basket };",
}


def suites_of_shop(folder, *options):
    for name, text in SHOP.items():
        folder.write(name, text)
    result = folder.run("init", "--reference", "shop", "--port", "shop.ts", *options)
    assert result.exit == 0 and "was called" not in result.text and "not recorded" not in result.out, result.text
    suites = tomllib.loads((folder.root / "pyproject.toml").read_text())["tool"]["crosshost"]["suites"]
    return result, {
        name: {key: suite[key] for key in ("port", "only", "skip") if key in suite} for name, suite in suites.items()
    }


def test_each_public_class_gets_a_suite_or_is_named_and_what_is_skipped_is_written(folder):
    result, suites = suites_of_shop(folder, "--skip", "halve", "--skip", "w*", "--skip", "Basket.burn")
    assert suites == {
        "shop": {"port": "shop.ts", "skip": ["halve", "w*"]},
        "basket": {"port": "shop.ts:Basket", "skip": ["burn"]},
        "price": {"port": "shop.ts"},
    }
    assert 'skip = ["Ledger"]' in result.out


def test_only_chooses_among_functions_classes_and_methods(folder):
    _, suites = suites_of_shop(folder, "--only", "double", "--only", "holds")
    assert suites == {
        "shop": {"port": "shop.ts", "only": ["double"]},
        "basket": {"port": "shop.ts:Basket", "only": ["holds"]},
    }
    before = contents(folder)
    result = folder.run("init", "other", "--reference", "shop", "--port", "shop.ts", "--skip", "hlave")
    assert (result.exit, contents(folder)) == (2, before)
    assert 'Did you mean "halve"?' in result.err


def test_calls_that_time_out_get_a_line_that_mends_them(folder):
    folder.write("slow.py", "def count(limit: int) -> int:\n    while abs(limit) > 20:\n        pass\n    return limit")
    folder.write("slow.ts", "export const count = (limit: number) => limit;")
    result = folder.run("init", "--reference", "slow.py", "--port", "slow.ts")
    assert "drawn calls of count time out in Python" in result.out and "no twin" not in result.out
    folder.configure(re.search(r"ranges = \{.*\}", result.out)[0])
    assert "2,500 steps" in folder.record().out
