"""Which names are taken for twins."""

from collections import Counter

import pytest

from crosshost.commands.conventions.errors import paired_errors
from crosshost.suite.likeness import likely_twin


@pytest.mark.parametrize(
    "pair",
    [
        "is_free free",
        "total getTotal",
        "parse_url parseURL",
        "normalise_colour normalizeColor",
        "max_qty maximumQuantity",
        "line_total totalLine",
    ],
)
def test_names_that_say_the_same_are_twins(pair):
    name, twin = pair.split()
    assert likely_twin(name, ["other", twin]) == twin


@pytest.mark.parametrize(
    "pair",
    [
        *("is_unlocked isLocked", "encode decode", "min_price maxPrice", "get_rate setRate", "is_not_empty isEmpty"),
        *("miles_to_km kmToMiles", "to_json fromJson", "sha1 sha256", "increment decrement", "serialize deserialize"),
    ],
)
def test_names_that_only_look_alike_are_not(pair):
    name, other = pair.split()
    assert likely_twin(name, [other]) is None


@pytest.mark.parametrize(
    ("thrown", "declared", "expected"),
    [
        # Swapped by the port.
        (
            {"SoldOut": "ClosedShopError", "ShopClosed": "NoStockError"},
            "",
            {"SoldOut": "NoStockError", "ShopClosed": "ClosedShopError"},
        ),
        (
            {"TooLarge": "TooSmallError", "TooSmall": "TooBigError"},
            "",
            {"TooLarge": "TooBigError", "TooSmall": "TooSmallError"},
        ),
        # One class for two, with another that is never thrown.
        ({"Late": "Refused", "Full": "Refused"}, "Crowded", {"Late": "Refused", "Full": "Crowded"}),
        ({"Late": "Error"}, "LateError", {"Late": "LateError"}),
        # The port has just one class, or only the calls can tell.
        ({"Late": "Refused", "Full": "Refused"}, "", {"Late": "Refused", "Full": "Refused"}),
        ({"Late": "Tardy", "Full": "Crowded"}, "", {"Late": "Tardy", "Full": "Crowded"}),
        ({"Late": "Error"}, "Unrelated", {}),
    ],
)
def test_errors_pair_by_name_before_what_the_port_throws(thrown, declared, expected):
    classes = [*dict.fromkeys(name for name in thrown.values() if name != "Error"), *declared.split()]
    counts = {raised: Counter([name]) for raised, name in thrown.items()}
    assert paired_errors(list(thrown), classes, counts, []) == expected
