"""Telling the seed of a `random.Random` that a test gave, since a case stores a generator as its seed.

Seeding fills the Mersenne Twister's words in two passes, and each word depends only on the one before it. Undoing both
passes at one word gives the seed: `seed_of(Random(7))` is 7. The answer is checked by seeding a generator with it.
"""

from random import Random

_WORD = 2**32
# The factors of init_genrand, and of the two passes of init_by_array, in CPython's _randommodule.c.
_BASE_FACTOR = 1812433253
_FIRST_FACTOR = 1664525
_SECOND_FACTOR = 1566083941
_BASE_SEED = 19650218
# The first words are written once more as the passes wrap around, so a later one is read.
_PLACE = 4


def _mixed(word: int, factor: int) -> int:
    return (word ^ word >> 30) * factor % _WORD


def seed_of(generator: Random) -> int | None:
    """None if it has been used since, or its seed was no integer of 32 bits."""
    if type(generator) is not Random:
        return None
    state = generator.getstate()
    words, base = state[1], _BASE_SEED
    for place in range(1, _PLACE + 1):
        base = (_mixed(base, _BASE_FACTOR) + place) % _WORD
    before, word = ((words[at] + at) % _WORD ^ _mixed(words[at - 1], _SECOND_FACTOR) for at in (_PLACE - 1, _PLACE))
    seed: int = (word - (base ^ _mixed(before, _FIRST_FACTOR))) % _WORD
    return seed if Random(seed).getstate() == state else None
