import pytest

from crosshost.triage.locate.contrast import contrast

LONG = "x" * 90


@pytest.mark.parametrize(
    ("python", "port", "words"),
    [
        (25, 0, "is 25 in Python and 0 here"),
        ({"is_due": True}, {"isDue": False}, "is {is_due: True} in Python and {isDue: false} here"),
        (
            {"a": {"note": LONG, "unit_price": 2}},
            {"a": {"note": LONG, "unitPrice": 3}},
            "at `a.unitPrice` is 2 in Python and 3 here",
        ),
        ([*range(50), [1, 2]], [*range(50), [1, 3]], "at `[50]` is [1, 2] in Python and [1, 3] here"),
        ([*range(50)], [*range(51)], "at `[50]` is missing in Python and 50 here"),
        ([*range(51)], [*range(50)], "at `[50]` is 50 in Python and undefined here"),
        ({"1": LONG, "2 b": None}, {"1": LONG, "2 b": 0}, 'at `["2 b"]` is None in Python and 0 here'),
        (LONG + "a", LONG + "b", f'is ...{LONG[:20]}a" in Python and ...{LONG[:20]}b" here'),
    ],
)
def test_the_words_show_the_part_that_differs(python, port, words):
    assert contrast("`cart`", python, port) == f"`cart` {words}"
