"""Counts every way to play one shuffle, by counting over states."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any

import typer

from reference.studies.arithmetic import ceiling, millibits, permille
from reference.studies.canvas import BLUE, ORANGE, Canvas
from reference.studies.lab import Case, Data, Lab
from reference.studies.moves import check_length, identity, moves
from reference.studies.plot import Plot, ticks
from reference.studies.result import Result

Width = Annotated[
    int, typer.Option(min=1, metavar="N", help="Sample where one number of commands leads to more states than this.")
]
_POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(slots=True)
class _Reached:
    machine: Any
    state: Data
    # One of the sequences that lead here, and how many do.
    example: list[str]
    sequences: int


def strategies(lab: Lab, *, max_states: Width = 5000) -> Result:
    """How many ways are there to play the spec's shuffle, and how many win?"""
    start, dice = lab.machine({}), Random(lab.spec["seed"])
    layer = [_Reached(start, start.snapshot(), [], 1)]
    endings: Counter[tuple[int, bool]] = Counter()
    examples: dict[tuple[int, bool], Case] = {}
    states, exact = 0, True
    while layer:
        if len(layer) > max_states:
            layer, exact = _thinned(layer, max_states, dice), False
        states += len(layer)
        layer, ended = _advanced(layer)
        for end in ended:
            ending = end.state["turn"], end.state["won"]
            endings[ending] += end.sequences
            examples.setdefault(ending, Case(end.example, leads_to=end.state))

    replayed = {
        ending: case.commands for ending, (case, _) in zip(examples, lab.replay(examples.values()), strict=True)
    }
    table: list[Data] = [
        {"turn": turn, "won": won, "sequences": count} for (turn, won), count in sorted(endings.items())
    ]
    rows = [row | {"example": replayed[row["turn"], row["won"]]} for row in table]
    total, winning = endings.total(), sum(sequences for (_, won), sequences in endings.items() if won)
    measures = {
        "exact": exact,
        "sequences": total,
        "winning": winning,
        "winningPermille": permille(winning, total),
        "entropyMillibits": millibits(total),
        "winningEntropyMillibits": millibits(winning),
        "states": states,
    }
    return Result({"maxStates": max_states}, measures, {"rows": rows}, _chart(rows, measures), shown=[table])


def _advanced(layer: list[_Reached]) -> tuple[list[_Reached], list[_Reached]]:
    """The states one command further on, and those of this layer in which the fight has ended."""
    following: dict[Hashable, _Reached] = {}
    ended = []
    for here in layer:
        check_length(len(here.example))
        options = list(moves(here.machine))
        if not options:
            ended.append(here)
        for command, machine, state in options:
            key = identity(state)
            if key not in following:
                following[key] = _Reached(machine, state, [*here.example, command], 0)
            following[key].sequences += here.sequences
    return list(following.values()), ended


def _thinned(layer: list[_Reached], most: int, dice: Random) -> list[_Reached]:
    """Systematic resampling: at most so many states, each keeping its count on average, so estimates are unbiased."""
    stride = ceiling(sum(here.sequences for here in layer), most)
    position = dice.randrange(stride)
    for here in layer:
        picks, position = divmod(position + here.sequences, stride)
        here.sequences = picks * stride
    return [here for here in layer if here.sequences]


def _in_words(count: int, exact: bool) -> str:
    digits = str(count)
    if len(digits) <= (18 if exact else 3):
        return f"{'' if exact else 'about '}{count:,}"
    return f"about {digits[0]}.{digits[1]}·10{str(len(digits) - 1).translate(_POWERS)}"


def _chart(rows: list[Data], measures: Data) -> Canvas:
    title = f"Strategies: {_in_words(measures['sequences'], measures['exact'])} ways to play"
    subtitle = "{winningPermille}‰ of them win. Entropy: {entropyMillibits:,} millibits. ".format(**measures)
    canvas = Canvas(title, subtitle + ("Counted exactly." if measures["exact"] else "Estimated by sampling."))
    canvas.legend({"won": BLUE, "lost": ORANGE})
    decades = len(str(max(row["sequences"] for row in rows)))
    first, last = rows[0]["turn"], rows[-1]["turn"]
    # A count of 1 stands one bit above the axis, so that it has a bar.
    plot = Plot(canvas, (2 * first - 1, 2 * last + 1), (0, 1000 + millibits(10**decades)))
    powers = {1000 + millibits(10**power): f"10{str(power).translate(_POWERS)}" for power in ticks((0, decades))}
    plot.y_axis("sequences (log scale)", powers)
    plot.x_axis("turn in which the fight ends", {2 * turn: label for turn, label in ticks((first, last), 20).items()})
    width = min(max((plot.x(1) - plot.x(0)) * 3 // 4, 1), 40)
    bars = Counter(row["turn"] for row in rows)
    for row in rows:
        x = plot.x(2 * row["turn"]) - (width // 2 if bars[row["turn"]] == 1 else width * row["won"])
        plot.column(x, width, 1000 + millibits(row["sequences"]), BLUE if row["won"] else ORANGE)
    return canvas
