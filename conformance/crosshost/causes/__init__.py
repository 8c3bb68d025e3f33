"""The catalogue of porting mistakes. A new cause is one Pitfall, in the PITFALLS of one of these modules."""

from crosshost.causes import containers, numbers, ordering, rendering, strings
from crosshost.causes.slips import SLIPS

PITFALLS = (*numbers.PITFALLS, *ordering.PITFALLS, *strings.PITFALLS, *rendering.PITFALLS, *containers.PITFALLS)

# The harness and the reference's process name a way by its place here.
WAYS = [(pitfall, way) for pitfall in (*PITFALLS, *SLIPS) for way in pitfall.ways]

WAYS_OF_SHAPE: dict[str, list[int]] = {}
for _number, (_, _way) in enumerate(WAYS):
    for _shape in _way.behaviours:
        WAYS_OF_SHAPE.setdefault(_shape, []).append(_number)
