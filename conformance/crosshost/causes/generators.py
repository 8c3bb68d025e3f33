"""Seeded random generators, whose sequence is part of the behaviour."""

import re

from crosshost.causes.model import Pitfall

# A port with one of these has a Mersenne Twister: the algorithm's name, or its matrix constant in some spelling.
MERSENNE_TWISTER = re.compile(r"mersenne|mt19937|0x9908_?b0df|2567483615|1727483681", re.IGNORECASE)

# No switch can imitate an unknown algorithm, so this cause is only ever a hint. See mutation/reseeding.py.
RANDOM_GENERATOR = Pitfall(
    "random-generator",
    "The generators seem to differ. These values follow from a seed of Python's `random`, which is a Mersenne "
    "Twister, and the port has none. Another algorithm gives other numbers for the same seed.",
    "Draw from new PythonRandom(seed), in the same order as the reference. It matches Python for integer seeds. "
    "Copy it into the port from:",
)

PITFALLS = (RANDOM_GENERATOR,)
