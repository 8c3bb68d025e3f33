"""Mistakes from the benchmark, most of which tempt a wrong edit: one that mends some failures, or only covers up."""

import json
import re

import pytest

from benchmarks.guilty_lines import attempt, in_projects

MISTAKES = {mistake.name: mistake for mistake in in_projects()}
RIGHT_LINES = {
    "jobs-3": "const gap = URGENCY[b.priority] - URGENCY[a.priority];",
    "kitchen-2": "return source.dry ? divide(base, density) : multiply(base, density);",
    "editor-4": "return source.slice(0, at) + after + source.slice(at + before.length);",
    "editor-9": "this.cursor = step.caret;",
    "checks-10": "return Math.sign(gap ?? 0);",
    "editor-10": "this.#onDisk = this.text;",
}


@pytest.mark.parametrize("name", RIGHT_LINES)
def test_the_line_is_named_and_any_patch_restores_it(tmp_path, name):
    """Most of these ports are written afresh, so the right edit may have no reason, and then there is no patch."""
    attempt(MISTAKES[name], tmp_path)
    findings = json.loads((tmp_path / "report.json").read_bytes())["findings"]
    assert any(MISTAKES[name].place in finding["blame"]["at"] for finding in findings)
    assert [finding["cause"] for finding in findings] == [None] * len(findings)
    # In jobs-3, two wrong edits each mend a share of the failures, and those shares stay apart.
    assert len(findings) == 1 or name == "jobs-3"
    patches = [finding["blame"]["patch"] for finding in findings if finding["blame"]["patch"]]
    assert patches or name != "editor-10"
    for patch in patches:
        assert [line.strip() for line in re.findall(r"^\+(?!\+\+)(.*)", patch, re.MULTILINE)] == [RIGHT_LINES[name]]
        assert len(re.findall(r"^-(?!--)", patch, re.MULTILINE)) == 1


def test_a_forgotten_call_of_a_helper_is_put_back(tmp_path):
    result, _ = attempt(MISTAKES["permissions-7"], tmp_path)
    assert result.patched
    assert re.search(r"\+ +this\.(#drop|revoke)\(team, folder\);", (tmp_path / "report.json").read_text())


def test_beside_a_patch_that_makes_up_for_a_mistake_the_line_that_feeds_it_is_named(tmp_path):
    result, _ = attempt(MISTAKES["busfares-1"], tmp_path)
    assert result.among_three
