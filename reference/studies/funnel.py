"""What becomes of the spec's players at each step of the tutorial, and whether chance explains it."""

from fractions import Fraction

from reference.studies.arithmetic import permille
from reference.studies.canvas import BLUE, GREEN, MUTED, ORANGE, RED, SKY, Canvas, clipped
from reference.studies.lab import Data, Lab
from reference.studies.plot import Plot
from reference.studies.result import Result

# Of 25 honest rates, one strays past 3 standard deviations in one run of 15; past 4, in one of 600.
DEVIATIONS = 4
_COLUMNS = ("id", "entered", "completed", "skipped", "recovered", "abandoned", "stuck")
_COLOURS = {"completed": BLUE, "skipped": SKY, "abandoned": ORANGE, "stuck": RED}


def funnel(lab: Lab) -> Result:
    """How many players get through each step of the tutorial?"""
    spec = lab.spec
    end = lab.frames([spec["funnel"]["players"]])[-1]["state"]
    rows = [{column: counts[column] for column in _COLUMNS} for counts in end["steps"]]
    rates = [
        {
            "id": row["id"],
            "outcome": outcome,
            "observedPermille": permille(row[outcome], row["entered"]),
            "expectedPermille": int(1000 * chance),
            "withinError": within_error(row[outcome], row["entered"], chance),
        }
        for step, row in zip(spec["steps"], rows, strict=True)
        for outcome, chance in _closed_form(step, spec["funnel"]).items()
    ]
    sent_on = [end["players"], *(row["completed"] + row["skipped"] for row in rows)]
    arrived = [*(row["entered"] for row in rows), end["finished"]]
    lost = sum(abs(sent - came) for sent, came in zip(sent_on, arrived, strict=True))
    measures = {
        "players": end["players"],
        "finished": end["finished"],
        "finishedPermille": permille(end["finished"], end["players"]),
        "lost": lost + sum(abs(row["entered"] - sum(row[outcome] for outcome in _COLOURS)) for row in rows),
        "ratesOutsideError": sum(not rate["withinError"] for rate in rates),
    }
    return Result({}, measures, {"rows": rows, "rates": rates}, _chart(rows, measures), _COLUMNS)


def within_error(hits: int, trials: int, chance: Fraction) -> bool:
    return (hits - trials * chance) ** 2 <= DEVIATIONS**2 * trials * chance * (1 - chance)


def _closed_form(step: Data, params: Data) -> dict[str, Fraction]:
    """The chance of each outcome, for a player who enters the step."""
    given = {name: Fraction(value, 1000) for name, value in params["steps"][step["id"]].items()}
    abandoned = given["abandonPermille"]
    skipped = (1 - abandoned) * given["skipPermille"] * step["skippable"]
    failed = (1 - abandoned - skipped) * given["failPermille"]
    stuck = failed * (1 - Fraction(params["retrySuccessPermille"], 1000)) ** params["retryMax"]
    completed = 1 - abandoned - skipped - stuck
    return dict(zip(_COLUMNS[2:], (completed, skipped, failed - stuck, abandoned, stuck), strict=True))


def _chart(rows: list[Data], measures: Data) -> Canvas:
    title = "Funnel: {finished:,} of {players:,} players finish".format(**measures)
    canvas = Canvas(title, "What becomes of the players who enter each step of the tutorial")
    canvas.legend(_COLOURS | {"finished": GREEN})
    names = [*(clipped(row["id"], 14) for row in rows), "finished"]
    plot = Plot.of_rows(canvas, names, (0, max(measures["players"], 1)), 130, 710)
    plot.x_axis("players", grid=True)
    canvas.text(772, plot.top - 4, "in all", "end", MUTED)
    bars = [[(row[outcome], colour) for outcome, colour in _COLOURS.items()] for row in rows]
    for index, parts in enumerate([*bars, [(measures["finished"], GREEN)]]):
        total = 0
        for players, colour in parts:
            canvas.rect(plot.x(total), plot.row(index) - 11, plot.x(total + players) - plot.x(total), 22, colour)
            total += players
        canvas.text(772, plot.row(index) + 4, f"{total:,}", "end", font_weight=600)
    return canvas
