"""Pattern suites under pytest: naming several members at once, and the item for the modules that have no twin."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from crosshost.check.whole_suite import with_unpaired
from crosshost.errors import CrosshostError
from crosshost.findings import Report
from crosshost.suite.config import load_project
from crosshost.words import inert, visible


def unpaired_item_name(family: str) -> str:
    return f"{family}-unpaired"


def expanded(argument: str, file: Path) -> list[str]:
    """`pyproject.toml::numbers.br` as one argument for each suite that it selects. pytest reports a wrong name."""
    path, name = argument.split("::")
    with suppress(CrosshostError):
        project = load_project(file)
        names = [
            *(suite.name for suite in project.select([name])),
            *map(unpaired_item_name, project.unpaired_in([name])),
        ]
        return [f"{path}::{one}" for one in names]
    return [argument]


class Unpaired(pytest.Item):
    def __init__(self, *, family: str, modules: tuple[str, ...], **arguments: Any):
        super().__init__(**arguments)
        (self._gap,) = with_unpaired(Report(), {family: modules}).gaps
        self.add_marker("crosshost")

    def runtest(self) -> None:
        pytest.fail(inert(visible(self._gap.message)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
