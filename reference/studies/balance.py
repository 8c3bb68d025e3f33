"""How often each player type wins, and how sure that figure is."""

from reference.studies.arithmetic import permille, wilson
from reference.studies.canvas import BLUE, INK, MUTED, ORANGE, Canvas
from reference.studies.fights import scores, shuffles
from reference.studies.lab import Data, Lab
from reference.studies.options import Seeds
from reference.studies.plot import Plot
from reference.studies.result import Result

VIABLE_PERMILLE = 500


def balance(lab: Lab, *, seeds: Seeds = 200) -> Result:
    """What is each player type's win rate, and how many are viable?"""
    rows: list[Data] = []
    for name, results in scores(lab, shuffles(lab, seeds)).items():
        wins = sum(result > 0 for result in results)
        low, high = wilson(wins, seeds)
        rates = {"winPermille": permille(wins, seeds), "lowPermille": low, "highPermille": high}
        rows.append({"policy": name, "wins": wins, **rates, "viable": low >= VIABLE_PERMILLE})
    win_rates = [row["winPermille"] for row in rows]
    measures = {"viable": sum(row["viable"] for row in rows), "spreadPermille": max(win_rates) - min(win_rates)}
    return Result({"seeds": seeds}, measures, {"rows": rows}, _chart(rows, measures["viable"], seeds))


def _chart(rows: list[Data], viable: int, seeds: int) -> Canvas:
    title = f"Balance: {viable} of {len(rows)} player types {'is' if viable == 1 else 'are'} viable"
    canvas = Canvas(title, f"Win rate over {seeds} shuffles, with its 95% confidence interval")
    canvas.legend({f"viable: the whole interval is {VIABLE_PERMILLE}‰ or more": BLUE, "not viable": ORANGE})
    ranked = sorted(rows, key=lambda row: -row["winPermille"])
    plot = Plot.of_rows(canvas, [row["policy"] for row in ranked], (0, 1000), 124, 630)
    plot.x_axis("win rate (‰)", grid=True)
    plot.curve([(VIABLE_PERMILLE, 0), (VIABLE_PERMILLE, 1)], INK, 1, stroke_dasharray="4 4")
    for index, row in enumerate(ranked):
        y, colour = plot.row(index), BLUE if row["viable"] else ORANGE
        ends = [(plot.x(row[end]), y) for end in ("lowPermille", "highPermille")]
        canvas.line(ends, colour, 16, stroke_opacity="35%")
        canvas.dot((plot.x(row["winPermille"]), y), colour, 5)
        canvas.text(686, y + 4, row["winPermille"], "end", font_weight=600)
        canvas.text(698, y + 4, "{lowPermille} to {highPermille}".format(**row), fill=MUTED)
    return canvas
