"""The values of one parameter that put a metric on target. Every value is tried, so "none" means none."""

from itertools import groupby
from typing import Annotated

import typer

from crosshost import CrosshostError
from reference.studies.canvas import BLUE, GREEN, PALE_GREEN, WHITE, Canvas
from reference.studies.claims import METRICS, WIN_RATE
from reference.studies.fights import measure, policy_named
from reference.studies.lab import Data, Lab
from reference.studies.options import (
    Param,
    PolicyName,
    Range,
    Seeds,
    Span,
    check_target,
    checked_range,
    one_of,
    parse_span,
)
from reference.studies.plot import Plot, rounded
from reference.studies.result import Result

MAX_VALUES = 1000
_EVEN_ODDS = Span(400, 600)

Metric = Annotated[
    str, typer.Option(parser=one_of(METRICS), metavar="NAME", help=f"What to measure: {', '.join(METRICS)}.")
]
Target = Annotated[
    Span | None,
    typer.Option(
        parser=parse_span, metavar="N|LOW:HIGH", help=f"What to reach. For the win rate, {_EVEN_ODDS} by default."
    ),
]


def tune(
    lab: Lab,
    *,
    param: Param = "enemyAttack",
    span: Range = None,
    metric: Metric = WIN_RATE,
    target: Target = None,
    policy: PolicyName = "probe",
    seeds: Seeds = 16,
) -> Result:
    """Which values of a parameter reach a target, if any do?"""
    if target is None and metric != WIN_RATE:
        raise CrosshostError(f"--metric {metric} needs a target", hint="Add one, as in --target 4:6.")
    target = target or _EVEN_ODDS
    check_target(metric, target)
    span, player = checked_range(lab, param, span), policy_named(policy)
    if span.high - span.low >= MAX_VALUES:
        hint = "Narrow --range. The phase study can find the part that matters."
        raise CrosshostError(f"the range {span} has more than {MAX_VALUES:,} values, the limit", hint=hint)
    results = {value: measure(lab, player, seeds, {param: value}, metric) for value in range(span.low, span.high + 1)}
    rows = [{"value": value, metric: result, "onTarget": result in target} for value, result in results.items()]
    misses = {value: max(target.low - result, result - target.high, 0) for value, result in results.items()}
    closest = min(misses, key=misses.__getitem__)
    values = [value for value, miss in misses.items() if not miss]
    measures = {"solutions": len(values), "values": values, "closest": closest, "missedBy": misses[closest]}
    settings = {
        "param": param,
        "range": span.ends,
        "metric": metric,
        "target": target.ends,
        "policy": policy,
        "seeds": seeds,
    }
    return Result(settings, measures, {"rows": rows}, _chart(results, target, settings | measures))


def _chart(results: dict[int, int], target: Span, facts: Data) -> Canvas:
    runs = [list(run) for on_target, run in groupby(results, lambda value: results[value] in target) if on_target]
    listed = ", ".join(Span(run[0], run[-1]).words for run in runs)
    title = f"Tune: on target at {facts['param']} {listed}"
    if not runs:
        title = "Tune: no {param} from {range[0]} to {range[1]} is on target; {closest} is closest".format(**facts)
    canvas = Canvas(title, "Policy {policy}, {seeds} shuffles at each value".format(**facts))
    canvas.legend({facts["metric"]: BLUE, f"target: {target.words}": PALE_GREEN, "on target": GREEN})
    plot = Plot(canvas, (min(results), max(results)), rounded([*results.values(), *target.ends]))
    top, bottom = plot.y(target.high) - 2, plot.y(target.low) + 2
    canvas.rect(plot.left, top, plot.right - plot.left, bottom - top, PALE_GREEN)
    plot.y_axis("win rate (‰)" if facts["metric"] == WIN_RATE else f"mean {facts['metric']} at the end")
    plot.x_axis(facts["param"])
    plot.curve(results.items(), BLUE)
    for value, result in results.items():
        if result in target:
            canvas.dot(plot.at(value, result), GREEN, 6 if len(results) <= 60 else 3)
        elif len(results) <= 60:
            canvas.dot(plot.at(value, result), BLUE, stroke=WHITE)
    return canvas
