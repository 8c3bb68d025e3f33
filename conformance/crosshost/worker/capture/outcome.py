"""What a pytest process tells the harness about the tests themselves."""

from collections import Counter
from dataclasses import dataclass, field

# Of one test function. A larger table is mostly a product of smaller ones, which a sample covers.
MOST_PARAMETER_SETS = 1000


@dataclass
class Outcome:
    """A test is named by its file, from the project's root, and the rest of its node id."""

    collected: set[str] = field(default_factory=set)
    # The tests that ran to their end.
    passed: set[str] = field(default_factory=set)
    # The tests that failed, and the files that could not be collected.
    failed: set[str] = field(default_factory=set)
    # The files that pytest searched whole: for test functions, and for doctests.
    files: set[str] = field(default_factory=set)
    doctest_files: set[str] = field(default_factory=set)
    # By test function, how many of its parameter sets were not run.
    left_out: Counter[str] = field(default_factory=Counter)
