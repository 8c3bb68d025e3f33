"""What the player is shown for each command of the spec's strategy."""

from collections.abc import Iterator
from itertools import groupby

from reference.studies.arithmetic import permille
from reference.studies.canvas import BLUE, GREEN, GREY, MUTED, ORANGE, PANEL, PURPLE, RED, SKY, Canvas
from reference.studies.fights import Fight
from reference.studies.lab import Data, Lab
from reference.studies.plot import Plot, rounded, ticks
from reference.studies.result import Result

HIDDEN = {"cardCount", "damageConserved", "dealt", "played"}
SIGNALS = ("playerHp", "enemyHp", "block")
_COLUMNS = ("seq", "turn", "command", "signal", "delta")
_COLOURS = {"enemyHp": BLUE, "playerHp": RED, "block": SKY, "rejected": GREY, "won": GREEN}


def feedback(lab: Lab) -> Result:
    """What does the player see after each command, and how intense is each turn?"""
    commands = lab.spec["strategy"]
    frames = lab.frames(commands)
    length = next((step for step, frame in enumerate(frames) if frame["state"]["over"]), len(commands))
    fight = Fight([frame["state"] for frame in frames[: length + 1]])
    happenings = [
        (before["turn"], command, *signal)
        for command, before, frame in zip(commands[:length], fight.states, frames[1:], strict=False)
        for signal in _signals(before, frame)
    ]
    events = [dict(zip(_COLUMNS, (seq, *event), strict=True)) for seq, event in enumerate(happenings, 1)]
    intensity = [
        {"turn": turn, "net": _change(steps[0][0], steps[-1][1]), "total": sum(_change(*step) for step in steps)}
        for turn, steps in fight.turns()
    ]
    measures = {
        "surfacedPermille": permille(len(fight.end.keys() - HIDDEN), len(fight.end)),
        "rejectedPermille": permille(sum(event["signal"] == "rejected" for event in events), length),
    }
    return Result({}, measures, {"events": events, "intensity": intensity}, _chart(events, intensity), _COLUMNS)


def _signals(before: Data, frame: Data) -> Iterator[tuple[str, int]]:
    after = frame["state"]
    if not frame["result"]["ok"]:
        yield "rejected", 0
        return
    yield from ((signal, after[signal] - before[signal]) for signal in SIGNALS if after[signal] != before[signal])
    if after["won"]:
        yield "won", 1


def _change(before: Data, after: Data) -> int:
    numbers: int = sum(abs(after[key] - before[key]) for key in (*SIGNALS, "energy"))
    return numbers + abs(len(after["hand"]) - len(before["hand"]))


def _chart(events: list[Data], intensity: list[Data]) -> Canvas:
    title = f"Feedback: {len(events)} events in {len(intensity)} turns"
    canvas = Canvas(title, "What the player is shown while playing the spec's strategy", 600)
    canvas.legend(_COLOURS | {"net intensity": PURPLE, "total intensity": ORANGE})
    # Event n stands at 2n, so that the odd numbers are the gaps between events.
    deltas = rounded(event["delta"] * 5 // 4 for event in events)
    plot = Plot(canvas, (1, 2 * len(events) + 1), deltas, top=134, bottom=334)
    turns = {turn: [event["seq"] for event in group] for turn, group in groupby(events, lambda event: event["turn"])}
    for turn, seqs in turns.items():
        left, right = plot.x(2 * seqs[0] - 1), plot.x(2 * seqs[-1] + 1)
        canvas.rect(left + 2, 110, max(right - left - 4, 1), plot.bottom - 110, PANEL, rx=4)
        canvas.text((left + right) // 2, 126, f"turn {turn}" if right - left > 50 else turn, "middle", MUTED)
    plot.y_axis("change")
    width = min(max((plot.x(3) - plot.x(1)) * 3 // 5, 1), 28)
    roomy = width >= 12
    plot.x_axis("the command behind each event", {2 * event["seq"]: event["command"] for event in events if roomy})
    for event in events:
        x, colour = plot.x(2 * event["seq"]), _COLOURS[event["signal"]]
        if event["signal"] in SIGNALS:
            plot.column(x - width // 2, width, event["delta"], colour, f"{event['delta']:+}" if roomy else "")
        else:
            canvas.dot((x, plot.y(0)), colour, 6 if roomy else 3)

    heights = rounded(row["total"] for row in intensity)
    lower = Plot(canvas, (1, 2 * len(intensity) + 1), heights, top=410, bottom=536)
    lower.y_axis("intensity", ticks(heights, 5))
    lower.x_axis("turn", {2 * row["turn"]: str(row["turn"]) for row in intensity})
    width = min(max((lower.x(2) - lower.x(1)) * 3 // 4, 1), 40)
    for row in intensity:
        x = lower.x(2 * row["turn"])
        lower.column(x - width - 1, width, row["net"], PURPLE, str(row["net"]))
        lower.column(x + 1, width, row["total"], ORANGE, str(row["total"]))
    return canvas
