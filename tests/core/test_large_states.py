"""A large state is stored as its changes, and every way to check it gives the verdict that whole frames give."""

import json
import shutil
from pathlib import Path

import pytest

from crosshost.golden import Reader
from crosshost.values.changes import as_changes
from support.runtime import run_with_runtime

SAMPLE = Path(__file__).parent / "format-4"
PROGRAM = """
import { readGolden } from "../replay/golden-file";
import { Comparer } from "./rules";
import { judge } from "./verdict";
function answer([file, stored, rel]) {
  try {
    const { digests, frames } = readGolden(file).entries[0];
    const noisy = frames.map((frame) => frame.replace('"height":1.1,', '"height":1.1000001,'));
    const comparer = new Comparer([{ parts: ["state", "height"], kind: "tolerance", bounds: { rel } }]);
    return judge({ digests, frames: stored, raised: {} }, { digests: "", frames: noisy }, comparer, new Map())?.message;
  } catch (error) {
    return error.message;
  }
}
"""


@pytest.fixture
def sample(project):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    (project.root / "config.toml").replace(project.root / "pyproject.toml")
    return project


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_file_of_format_4_passes_unchanged_and_is_held_to_the_rules_of_today(sample):
    assert (sample.verify().exit, sample.verify("--golden-only").exit, sample.run("record", "--check").exit) == (
        0,
        0,
        0,
    )
    edit(sample.root / "pyproject.toml", "1e-9", "1e-20")
    found = sample.verify("--golden-only").findings()
    assert {path for finding in found for path in finding["paths"]} == {"state.height"}


def test_an_edited_change_never_passes(sample):
    edit(sample.root / "field/golden.jsonl", '"height":1.1,', '"height":1.1000000000001,')
    finding = sample.verify("--explain", "0").finding()
    assert (finding["kind"], finding["step"], sample.run("verify", "--golden-only").exit) == ("stale", 1, 2)


def test_exported_tests_and_the_self_check_read_the_same_frames(sample):
    sound, edited = SAMPLE / "field/golden.jsonl", sample.root / "field/golden.jsonl"
    edit(edited, '"height":1.1,', '"height":1.2,')
    with Reader(sound) as reader:
        stored = list(as_changes(next(iter(reader)).trace.frames))
    questions = [[str(file), stored, rel] for file, rel in ((sound, 1e-3), (sound, 1e-9), (edited, 1e-3))]
    within, beyond, damaged = run_with_runtime(PROGRAM, questions)
    assert (within, beyond) == (None, "state.height is 1.1000001, and should be 1.1")
    assert "golden.jsonl:4: the golden file is damaged" in damaged


def test_a_large_file_of_format_3_still_passes_and_record_makes_it_small(sample):
    golden = sample.root / "field/golden.jsonl"
    sample.write("field/cases.json", json.dumps([{"name": "long", "commands": [2, 9, 10] * 200}]))
    sample.record()
    small = golden.read_bytes()
    with Reader(golden) as reader:
        lines = [reader.header.encode().decode().strip().replace('"format":4', '"format":3')]
        for entry in reader:
            lines.append(entry.encode().decode().partition("\n")[0])
            for step, frame in enumerate(entry.trace.frames):
                command = f'"command":{entry.case.commands[step - 1]},' if step else ""
                lines.append(f'{{"step":{step},{command}"frame":{frame}}}')
    golden.write_text(whole := "\n".join(lines) + "\n")
    assert len(whole) > 4 * len(small)
    assert (sample.run("record", "--check").exit, golden.read_text()) == (0, whole)
    sample.record()
    assert golden.read_bytes() == small
