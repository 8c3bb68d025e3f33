import json
from pathlib import Path

import pytest

from crosshost.errors import InputError
from crosshost.files import decoded
from crosshost.suite.log_file import items_in

FILE = Path("run.jsonl")
SPEC, COMMANDS = {"seed": 7}, [{"type": "say", "text": "é\u2028"}, ["move", 1.0], {"type": "tick"}]
VALUES = [{"spec": SPEC}, *COMMANDS]
LINES = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in VALUES)


def items(data):
    return items_in(FILE, decoded(data, FILE))


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.rstrip("\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        ("\n" + LINES.replace("\n", " \n\n\t")).encode(),
        "\n".join(json.dumps(value, indent=2) for value in VALUES).encode(),
        json.dumps(VALUES).encode(),
        json.dumps(VALUES, indent=2).encode(),
        json.dumps({"spec": SPEC, "commands": COMMANDS}, indent=2).encode(),
    ],
)
def test_a_log_reads_alike_however_it_was_saved(data):
    assert json.dumps([item.value for item in items(data)]) == json.dumps(VALUES)


def test_each_item_knows_its_line():
    assert [item.line for item in items(b'1\n\n{\n "a": 2\n}\n3')] == [1, 3, 6]
    assert [item.line for item in items(b"\n[\n 1,\n\n 2]")] == [3, 5]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', 2, "not valid JSON"),
        ('{"a": 1}\n{"a":\n{"a": 3}\n{"a": 4}\n', 2, "not valid JSON"),
        ('{"a": 1}\n\n{"a": "cut\n\n', 3, "not valid JSON"),
        ("1\n{'a': 2}\n", 2, "quotation mark"),
        ("1\nGame over\n2\n", 2, "not valid JSON"),
        ("1\n007\n", 2, "Extra data"),
        ("1\n2 3\n", 2, "Extra data"),
        ('1\n{\n "a": 1,\n "b": oops\n}\n', 4, "not valid JSON"),
        ('[{"a": 1},\n{"a": 2},\n{oops}]', 3, "not valid JSON"),
        ('1\n{"a": 1, "a": 2}\n', 2, "duplicate"),
        ("1\n1e999\n", 2, "too large"),
        ('1\n{"#bigint": "x"}\n', 2, "#bigint"),
    ],
)
def test_a_bad_line_is_named(text, line, words):
    with pytest.raises(InputError) as caught:
        items(text.encode())
    assert (caught.value.file, caught.value.line) == (FILE, line)
    assert words in caught.value.message
