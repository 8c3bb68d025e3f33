"""What published libraries do: constants in `__all__`, hints for the type checker alone, aliases and CommonJS."""

import tomllib

import pytest

from support.projects import Project

FILES = {
    "spans/__init__.py": """
        from spans.core import UNIT, Span, label, unported
        from spans.width import width

        Interval = Span
        __all__ = ["UNIT", "Span", "Interval", "label", "unported", "width"]
    """,
    "spans/core.py": """
        UNIT = "furlongs"

        def label(is_long: bool) -> str:
            return "many " + UNIT if is_long else UNIT

        def unported(x): ...

        class Span:
            def __init__(self, is_open: bool) -> None:
                self.is_open, self.low, self.high = is_open, 0, 1

            def grow(self) -> None:
                self.high += 1
    """,
    "spans/sizes.py": "from typing import Literal\nSize = Literal[1, 2]",
    "spans/width.py": """
        from __future__ import annotations
        import typing

        if typing.TYPE_CHECKING:
            from _typeshed import StrPath
            from .sizes import Size as Given

        def width(size: Given) -> int:
            return 2 * size
    """,
    "port.cjs": """
        class Stretch {
          constructor(isOpen) { this.isOpen = isOpen; this.low = 0; this.high = 1; }
          grow() { this.high += 1; }
        }
        const UNIT = "furlongs";
        module.exports = { UNIT, Stretch, label: (isLong) => (isLong ? `many ${UNIT}` : UNIT), width: (n) => 2 * n };
    """,
    "test_spans.py": "import spans\n\ndef test_label(): assert spans.label(True) == 'many furlongs'",
}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("spans"))
    for name, text in FILES.items():
        project.write(name, text)
    result = project.run("init", "spans", "port.cjs")
    assert result.exit == 0, result.text
    return project, result


def test_a_class_of_another_name_pairs_by_its_members_and_its_alias_needs_no_suite(started):
    project, result = started
    suites = tomllib.loads((project.root / "pyproject.toml").read_text())["tool"]["crosshost"]["suites"]
    assert {one["reference"]: one["port"] for one in suites.values()} == {
        "spans": "port.cjs",
        "spans:Span": "port.cjs:Stretch",
    }
    assert "Interval" not in result.text


def test_a_hint_that_is_imported_for_the_type_checker_is_drawn(started):
    assert '{"call":"width","args":[2]}' in started[0].golden("spans").read_text()


def test_no_case_is_asked_for_a_function_with_no_twin(started):
    assert "the port has no twin of unported()" in started[1].text and "Write a case" not in started[1].text


def test_captured_tests_see_a_constant_as_it_is(started):
    result = started[0].record("--from-pytest", "test_spans.py", "spans")
    assert "kept 1 call" in result.out
