"""The arguments to try: two valid keys in order, either of which may be None for an open end."""

from fractional_indexing import BASE_62_DIGITS
from hypothesis import strategies as st

# A key's first letter says how many digits its integer has. A fraction may follow, and can't end in 0.
WIDTHS = {"Y": 2, "Z": 1, "a": 1, "b": 2, "z": 26}
digits = st.sampled_from("01yz") | st.sampled_from(BASE_62_DIGITS)


@st.composite
def keys(draw):
    head = draw(st.sampled_from(list(WIDTHS)))
    integer = draw(st.lists(digits, min_size=WIDTHS[head], max_size=WIDTHS[head]))
    return head + "".join(integer) + "".join(draw(st.lists(digits, max_size=4))).rstrip("0")


open_ended = st.tuples(st.none(), st.none() | keys()) | st.tuples(keys(), st.none())
bounds = open_ended | st.lists(keys(), min_size=2, max_size=2, unique=True).map(sorted)
