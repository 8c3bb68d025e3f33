"""Mistakes for which a wrong edit comes first: it mends some of the failures and breaks nothing, or only covers up."""

import json

import pytest

from benchmarks.guilty_lines import attempt, in_projects
from crosshost.triage.edits.edit import patched_file

MISTAKES = {mistake.name: mistake for mistake in in_projects()}
RIGHT_LINES = {
    "jobs-3": "const gap = URGENCY[b.priority] - URGENCY[a.priority];",
    "kitchen-2": "return source.dry ? divide(base, density) : multiply(base, density);",
    "editor-4": "return source.slice(0, at) + after + source.slice(at + before.length);",
    "editor-9": "this.cursor = step.caret;",
    "editor-10": "this.#onDisk = this.text;",
}


@pytest.mark.parametrize("name", RIGHT_LINES)
def test_it_is_one_finding_whose_patch_restores_the_line(tmp_path, name):
    attempt(MISTAKES[name], tmp_path)
    (finding,) = json.loads((tmp_path / "report.json").read_bytes())["findings"]
    _, before, after = patched_file(tmp_path, finding["blame"]["patch"])
    pairs = zip(before.decode().splitlines(), after.decode().splitlines(), strict=True)
    assert [new.strip() for old, new in pairs if old != new] == [RIGHT_LINES[name]]
    assert finding["cause"] is None
