"""The case study: its README is followed, and then bugs are planted in the finished suite."""

import re
import shutil

import pytest

from support.example_copies import copy_example
from support.manual import ROOT, follow

REVIEW = "    const seconds ="
# Each shows at a path that some known difference names, or changes nothing else.
BUGS = {
    "leeches": "if (this.card.lapses > 3) this.card.stability *= 1.001;",
    "relearning": "if (this.card.state === State.Relearning) this.card.due = new Date(+this.card.due + 60_000);",
    "capped": "this.card.due = new Date(Math.min(+this.card.due, this.now + 365 * 86_400_000));",
    "difficult": "if (command.rating === 'Hard') this.card.difficulty += 1e-4;",
}


@pytest.fixture(scope="module")
def retraced(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        project = copy_example("fsrs", tmp_path_factory.mktemp("fsrs"), monkeypatch)
        assert follow("examples/fsrs/README.md", project.root) == 6
        yield project, (project.root / "pyproject.toml").read_text()


@pytest.fixture(scope="module")
def variants(retraced):
    """The suite's twins: one for each bug, and one with no known difference."""
    project, config = retraced
    port = (project.root / "port.ts").read_text()
    twins = dict.fromkeys(BUGS, config) | {"unexcused": re.sub(r"(?s)\[\[.*", "", config).replace("generate", "#")}
    for name, text in twins.items():
        project.configure(text.replace("suites.fsrs", f"suites.{name}").replace("port.ts", f"{name}.ts"))
        project.write(f"{name}.ts", port.replace(REVIEW, BUGS.get(name, "") + REVIEW))
        shutil.copytree(project.root / "fixtures/fsrs", project.root / "fixtures" / name)
    project.record("unexcused")
    return project


@pytest.fixture(scope="module")
def planted(variants):
    return variants.verify(*BUGS, "--host", "node", "--explain", "0")


def test_the_readme_ends_at_the_shipped_config(retraced):
    assert retraced[1] == (ROOT / "examples/fsrs/pyproject.toml").read_text()


def test_the_three_differences_have_the_figures_of_the_readme(variants):
    findings = variants.verify("unexcused", "--host", "node").findings()
    found = {it["case"]: (it["expected"], it["actual"]) for it in findings}
    assert [round(frame["state"]["stability"], 4) for frame in found.pop("across-midnight")] == [2.3065, 7.3153]
    assert {case: [frame["result"] for frame in frames] for case, frames in found.items()} == {
        "hard-when-new": [{"seconds": 330}, {"seconds": 360}],
        "good-after-easy": [{"days": 8}, {"days": 9}],
    }


@pytest.mark.parametrize("bug", BUGS)
def test_a_new_bug_is_not_excused(planted, bug):
    assert {finding["kind"] for finding in planted.findings(bug)} == {"divergence"}
