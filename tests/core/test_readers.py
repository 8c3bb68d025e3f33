"""The readers of golden files and of hosts' answers: whatever they are given, only clean errors come out."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crosshost
from crosshost.errors import InputError
from crosshost.golden import Reader
from crosshost.hosts.answers import read_answer
from crosshost.hosts.process import HostFault
from crosshost.suite.case import Case
from crosshost.values.canonical import digest
from support.any_value import plain_json

SAMPLE = Path(__file__).parent / "format-1"
GOLDEN = (SAMPLE / "counter/golden.jsonl").read_bytes()
LINES = GOLDEN.splitlines(keepends=True)
FRAME = '{"error":true,"state":0}'
ANSWER = {
    "digests": f"00000000 {digest(FRAME.encode())}",
    "raised": [[1, ["KeyError"], "", ""]],
    "frames": [FRAME],
    "crash": {"step": 2, "message": "is odd", "path": ["state", 0]},
}


@pytest.fixture
def sample(project):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    (project.root / "config.toml").replace(project.root / "pyproject.toml")
    return project


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("golden") / "golden.jsonl"

    def read(data):
        file.write_bytes(data)
        with Reader(file) as reader:
            return [(entry.encode(), entry.edited_step()) for entry in reader]

    return read


def test_a_file_of_format_1_passes_unchanged(sample):
    assert sample.verify().suite("counter")["cases"] == 6
    assert (sample.verify().exit, sample.run("record", "--check").exit) == (0, 0)


def test_record_leaves_a_file_of_format_1_alone_for_as_long_as_it_is_true(sample):
    sample.record()
    assert (sample.root / "counter/golden.jsonl").read_bytes() == GOLDEN
    cases = json.loads((sample.root / "counter/cases.json").read_text())
    sample.write("counter/cases.json", json.dumps(cases[1:]))
    sample.record()
    assert (sample.root / "counter/golden.jsonl").read_bytes().startswith(b'{"format":4,')


def test_a_file_of_format_2_passes_unchanged(project):
    shutil.copytree(SAMPLE.with_name("format-2"), project.root, dirs_exist_ok=True)
    (project.root / "config.toml").replace(project.root / "pyproject.toml")
    result = project.verify()
    assert (result.exit, result.suite("till")["cases"], project.run("record", "--check").exit) == (0, 4, 0)
    project.write("till.ts", (project.root / "till.ts").read_text().replace("+= price", "-= price"))
    assert project.verify().exit == 1


def test_a_file_of_format_3_passes_unchanged(project):
    shutil.copytree(SAMPLE.with_name("format-3"), project.root, dirs_exist_ok=True)
    (project.root / "config.toml").replace(project.root / "pyproject.toml")
    assert (project.verify().exit, project.run("record", "--check").exit) == (0, 0)
    project.write("ticket.ts", (project.root / "ticket.ts").read_text().replace('"expired"', '"late"'))
    assert project.verify("--golden-only").finding()["paths"] == ["error.code"]


def test_a_file_that_is_stale_only_because_more_is_compared_says_so_and_keeps_its_cases(project):
    shutil.copytree(SAMPLE.with_name("format-2-lone"), project.root, dirs_exist_ok=True)
    (project.root / "config.toml").replace(project.root / "pyproject.toml")

    def cases():
        with Reader(project.root / "smallest/golden.jsonl") as reader:
            return [(entry.case.name, entry.case.commands) for entry in reader]

    before, finding = cases(), project.verify().finding()
    assert (finding["kind"], "did not compare changes to a lone function's" in finding["message"]) == ("stale", True)
    project.record()
    assert (cases(), project.verify().exit) == (before, 0)


def test_one_that_git_turned_to_crlf_still_passes(sample):
    (sample.root / "counter/golden.jsonl").write_bytes(GOLDEN.replace(b"\n", b"\r\n"))
    assert (sample.verify().exit, sample.run("record", "--check").exit) == (0, 0)


def test_the_schema_describes_every_line():
    schema = json.loads((Path(crosshost.__file__).parent / "schemas/golden.schema.json").read_text())
    for line in (
        line for file in SAMPLE.parent.glob("format-*/*/golden.jsonl") for line in file.read_bytes().splitlines()
    ):
        jsonschema.validate(json.loads(line), schema)


def test_a_bom_blank_lines_and_reformatting_change_nothing(read):
    spaced = b"\n\n".join(json.dumps(json.loads(line)).encode() for line in LINES)
    assert read(b"\xef\xbb\xbf" + spaced) == read(GOLDEN)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "truncated"),
        (b"".join(LINES[:-1]), "truncated after 5 whole cases"),
        (b"".join([*LINES[:3], b"<<<<<<< HEAD\n", *LINES[3:]]), "golden.jsonl:4: .* merge conflict markers"),
        (GOLDEN.replace(b'"format":1', b'"format":5'), "newer format 5"),
        (GOLDEN.replace(b"fnv1a32", b"sha256"), "header is wrong"),
        (GOLDEN.decode().encode("utf-16"), "UTF-16"),
        (GOLDEN + LINES[-1], "goes on after the 6 cases"),
        (b"".join([*LINES[:-1], LINES[-2]]), "generated-3 should be here"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_damaged_file_is_refused_by_name(read, data, said):
    with pytest.raises(InputError, match=said):
        read(data)


def test_a_file_cut_at_any_byte_is_refused(read):
    for length in range(len(GOLDEN) - 1):
        with pytest.raises(InputError, match="truncated"):
            read(GOLDEN[:length])


def test_only_regenerate_replaces_a_damaged_file_and_nothing_a_newer_one(sample):
    golden = sample.root / "counter/golden.jsonl"
    golden.write_bytes(GOLDEN[:-20])
    assert [sample.run(command).exit for command in ("verify", "record")] == [2, 2]
    assert sample.run("record", "--regenerate").exit == 0
    golden.write_bytes(newer := GOLDEN.replace(b'"format":1', b'"format":5'))
    assert (sample.run("record", "--regenerate").exit, golden.read_bytes()) == (2, newer)


@st.composite
def spliced(draw, data):
    start = draw(st.integers(0, len(data)))
    return (
        data[:start]
        + draw(st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b"{", b"9" * 30]))
        + data[start + draw(st.integers(0, 9)) :]
    )


@st.composite
def altered(draw, value):
    """The value with one member, at any depth, replaced by anything."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 5)) == 0:
        return draw(plain_json)
    copy = value.copy()
    key = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    copy[key] = draw(altered(value[key]))
    return copy


@settings(max_examples=500)
@given(
    spliced(GOLDEN)
    | altered([json.loads(line) for line in LINES]).map(
        lambda lines: "\n".join(map(json.dumps, lines if isinstance(lines, list) else [lines])).encode()
    )
)
def test_fuzzed_golden_files(read, data):
    with suppress(InputError):
        assert len(read(data)) == json.loads(data.lstrip().splitlines()[0])["cases"]


def test_the_answer_that_is_fuzzed_below_is_a_sound_one():
    trace = read_answer(json.dumps(ANSWER), Case("a", [0, 0]), keep=2)
    assert (trace.length, trace.frame(1), trace.fault.path) == (2, FRAME, "state[0]")


@settings(max_examples=500)
@given(spliced(json.dumps(ANSWER).encode()) | altered(ANSWER).map(json.dumps), st.sampled_from([0, 2]))
def test_fuzzed_answers(line, keep):
    with suppress(HostFault):
        trace = read_answer(line, Case("a", [0, 0]), keep)
        assert trace.fault or trace.length == 3 or 0 in trace.raised


@pytest.mark.parametrize("digests", ["", "00000000 00000000", "00000000 " * 3 + "00000000"])
def test_too_few_or_too_many_digests_are_no_answer(digests):
    with pytest.raises(HostFault):
        read_answer(json.dumps({"digests": digests}), Case("a", [0, 0]), keep=0)
