"""Every public name is checked, left out by the user, or a gap."""

import pytest

from support.projects import Project
from support.twins import Twin, add_twin, assert_agrees, assert_diverges, call, faults_of, gaps, recorded_twins

TILL = "def net(n: int) -> int:\n    return n + 1\nclass Till:\n    def ring(self, n: int) -> int:\n        return n\n"
NET_TS = "export const net = (n) => n + 1;\nexport class Till { ring(n) { return n; } }"
CHECKED = {
    "listed": Twin(
        """
        from functools import partial
        from typing import TypeVar
        __all__ = ["scale", "triple", "MAX_SIZE", "Sizes", "T"]
        MAX_SIZE, Sizes, T = 12, list[int], TypeVar("T")
        def scale(n: int, *, by: int) -> int: return n * by
        triple = partial(scale, by=3)
        """,
        "export const MAX_SIZE = 12, scale = (n, { by }) => n * by, triple = (n, { by = 3 } = {}) => n * by;",
        faults={"constant": ("= 12", "= 13"), "partial": ("by = 3", "by = 4")},
    ),
    "unlisted": Twin(
        """
        from functools import partial
        from os.path import join
        def _scale(by: int, n: int) -> int: return n * by
        class _Adder:
            def __call__(self, n: int) -> int: return n + 1
        triple, bump = partial(_scale, 3), _Adder()
        """,
        "export const triple = (n) => 3 * n, bump = (n) => n + 1;",
        faults={"assigned": ("3 * n", "n"), "instance": ("n + 1", "n")},
    ),
    "methods": Twin(
        """
        from functools import partialmethod
        from typing_helpers import Base
        class Lamp(Base):
            def model_code(self) -> str: return "L1"
            def _lit(self, level: int) -> int: return level
            dim = partialmethod(_lit, 2)
        """,
        "export class Lamp { watts() { return 40; } modelCode() { return 'L1'; } dim() { return 2; } }",
        member="Lamp",
        faults={"inherited": ("40", "41"), "prefixed": ("L1", "L2"), "partial_method": ("return 2", "return 3")},
    ),
    "only_data": Twin(
        """
        from typing import NoReturn, Protocol
        from pydantic import BaseModel, field_validator
        class Port(Protocol):
            def send(self) -> None: ...
        class Row(BaseModel):
            n: int
            @field_validator("n")
            @classmethod
            def positive(cls, n): return n
        def size(row: Row) -> int: return row.n
        def give_up(n: int) -> NoReturn: raise ValueError
        """,
        "export const size = (row) => row.n, giveUp = () => { throw new Error(); };",
    ),
    "class_skipped": Twin(TILL, NET_TS, 'skip = ["Till"]'),
    "class_elsewhere": Twin(TILL, NET_TS),
}
WHEN = 'known = [{ reason = "r", calls = ["net"], when = "when:%s" }]'
GAPS = {
    "class_lacking": (Twin(TILL, "export const net = (n) => n + 1;"), "no suite checks Till"),
    "stub": (
        Twin(
            "def one(n: int) -> int: return n\ndef two(code: str) -> int: return {'a' + 'xq' * 9: 1}[code]",
            "export const one = (n) => n, two = () => { throw new Error('to do'); };",
        ),
        "every call of two() raised",
    ),
    "always": (
        Twin(TILL, NET_TS.replace("n + 1", "n % 2 ? 0 : n + 1"), f'skip = ["Till"]\n{WHEN % "always"}'),
        "excuses every call of net()",
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"typing_helpers.py": "class Base:\n    def watts(self) -> int: return 40"}
    files["when.py"] = "def always(misspelt): return misspelt is not None"
    twins = CHECKED | {name: twin for name, (twin, _) in GAPS.items()}
    project = recorded_twins(tmp_path_factory.mktemp("names"), twins, files=files)
    project.configure(
        '[tool.crosshost.suites.till]\nreference = "class_elsewhere_py:Till"\nport = "class_elsewhere.ts:Till"'
    )
    project.write_cases("till", {"one": [call("ring", 1)]})
    project.record("till")
    project.result = project.verify()
    return project


@pytest.mark.parametrize("suite", CHECKED)
def test_a_correct_port_agrees(project, suite):
    assert_agrees(project.result, suite)


@pytest.mark.parametrize("suite", faults_of(CHECKED))
def test_a_fault_in_any_kind_of_member_is_found(project, suite):
    assert_diverges(project.result, suite)


@pytest.mark.parametrize("suite", GAPS)
def test_what_goes_unchecked_is_a_gap(project, suite):
    (message,) = gaps(project.result, suite)
    assert GAPS[suite][1] in message


def test_shards_do_not_lift_each_others_doubts(project):
    project.write_cases("stub", {"raises": [call("two", "x"), call("one", 1)], "other": [call("one", 2)]})
    config = project.root / "pyproject.toml"
    text = config.read_text()
    config.write_text(text.replace('port = "stub.ts"\ngenerate = { cases = 12, steps = 12 }', 'port = "stub.ts"'))
    project.record("stub")
    for shard in (1, 2):
        project.run("verify", "stub", "--shard", f"{shard}/2", "--json", f"{shard}.json")
    assert project.run("merge", "1.json", "2.json").exit == 3


def test_a_module_of_classes_alone_passes_once_each_is_checked_or_skipped(project):
    add_twin(project, "classes", Twin(TILL.split("\n", 2)[2], NET_TS, generate=""))
    assert "no suite checks Till" in gaps(project.verify("classes", "till"), "classes")[0]
    project.configure('skip = ["Till"]')
    assert project.verify("classes", "till").exit == 0


@pytest.mark.parametrize(
    "python",
    [
        "from typing import TypedDict\nclass R(TypedDict):\n    a_1: int\n    a1: int\ndef f() -> R: ...",
        "def f(a_1: int, a1: int) -> int: return a1",
        "from types import SimpleNamespace\ndef f(n: int): return SimpleNamespace(a_1=n, a1=0)",
    ],
)
def test_two_names_that_become_one_are_refused(tmp_path, python):
    project = Project(tmp_path, 'hosts = ["node"]\nnames = "camelCase"')
    add_twin(project, "clash", Twin(python, "export const f = () => ({ a1: 0 });"))
    result = project.run("record")
    assert result.exit and '"a_1" and "a1" both become "a1"' in result.text
