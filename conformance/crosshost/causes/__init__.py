"""The catalogue of causes. A new cause is one Pitfall, in the PITFALLS of one of these modules.

The reference's process imports this package, so nothing here may import tree-sitter or anything else that is slow.
"""

from crosshost.causes import (
    containers,
    dates,
    decimals,
    encodings,
    generators,
    numbers,
    objects,
    ordering,
    precision,
    rendering,
    slips,
    strings,
)

# Where two causes fit equally, the earlier is named.
_MODULES = (
    numbers,
    ordering,
    strings,
    rendering,
    containers,
    slips,
    decimals,
    encodings,
    dates,
    objects,
    generators,
    precision,
)
CATALOGUE = tuple(pitfall for module in _MODULES for pitfall in module.PITFALLS)

# The causes that switching the reference can confirm.
PITFALLS = tuple(pitfall for pitfall in CATALOGUE if pitfall.ways and not pitfall.is_slip)

# The harness and the reference's process name a way by its place here.
WAYS = [(pitfall, way) for pitfall in CATALOGUE for way in pitfall.ways]

WAYS_OF_SHAPE: dict[str, list[int]] = {}
for _number, (_, _way) in enumerate(WAYS):
    for _shape in _way.behaviours:
        WAYS_OF_SHAPE.setdefault(_shape, []).append(_number)
