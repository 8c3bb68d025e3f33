"""Which player types are never worse than which, shuffle by shuffle."""

from itertools import permutations

from reference.studies.canvas import BLUE, GRID, INK, MUTED, SKY, TOP, WHITE, Canvas
from reference.studies.fights import PLAYER_TYPES, scores, shuffles
from reference.studies.lab import Data, Lab
from reference.studies.options import Seeds
from reference.studies.result import Result

_COLOURS = {"strict": BLUE, "weak": SKY, "none": GRID}


def dominance(lab: Lab, *, seeds: Seeds = 64) -> Result:
    """Which player type dominates another over the shuffles, strictly or weakly?"""
    results = scores(lab, shuffles(lab, seeds))
    rows = [{"policy": a, "other": b} | compared(results[a], results[b]) for a, b in permutations(results, 2)]
    dominated = {row["other"] for row in rows if row["dominance"] != "none"}
    measures = {
        "strictPairs": sum(row["dominance"] == "strict" for row in rows),
        "weakPairs": sum(row["dominance"] == "weak" for row in rows),
        "dominated": len(dominated),
        "undominated": [name for name in results if name not in dominated],
    }
    return Result({"seeds": seeds}, measures, {"rows": rows}, _chart(rows, len(dominated), seeds))


def compared(ours: list[int], theirs: list[int]) -> Data:
    margins = [our - their for our, their in zip(ours, theirs, strict=True)]
    better, worse = sum(margin > 0 for margin in margins), sum(margin < 0 for margin in margins)
    kind = "strict" if better == len(margins) else "weak" if better and not worse else "none"
    return {"better": better, "equal": margins.count(0), "worse": worse, "dominance": kind}


def _chart(rows: list[Data], dominated: int, seeds: int) -> Canvas:
    names, left, width, height = list(PLAYER_TYPES), 124, 108, 44
    title = f"Dominance: {dominated} of {len(names)} player types {'is' if dominated == 1 else 'are'} dominated"
    subtitle = f"Of {seeds} shuffles, those in which the row scores better / the same / worse than the column"
    canvas = Canvas(title, subtitle, TOP + 48 + height * len(names))
    canvas.legend({"strict: always better": BLUE, "weak: never worse, sometimes better": SKY, "neither": GRID})
    for index, name in enumerate(names):
        canvas.text(left + width * index + width // 2, TOP + 10, name, "middle", MUTED, font_size=13)
        canvas.text(left - 14, TOP + 46 + height * index, name, "end", font_size=13)
    for row in rows:
        x, y = left + width * names.index(row["other"]), TOP + 22 + height * names.index(row["policy"])
        canvas.rect(x + 2, y, width - 4, height - 4, _COLOURS[row["dominance"]], rx=4)
        ink = WHITE if row["dominance"] == "strict" else INK
        canvas.text(x + width // 2, y + 24, "{better} / {equal} / {worse}".format(**row), "middle", ink)
    return canvas
