"""One playthrough of the story, and how much of the story it meets."""

from itertools import cycle, groupby

from reference.story import MAX_AFFINITY, MIN_AFFINITY
from reference.studies.canvas import BLUE, GREEN, MUTED, ORANGE, PANEL, PURPLE, RED, SKY, Canvas, clipped
from reference.studies.lab import Data, Lab
from reference.studies.moves import play
from reference.studies.plot import Plot
from reference.studies.result import Result


def trajectory(lab: Lab) -> Result:
    """Where does always taking the first available choice lead in the story?"""
    spec = lab.spec
    choices = play(lab.machine({}), lambda state, options: options[0])
    states = [frame["state"] for frame in lab.frames(choices)]
    names = list(spec["initial"]["aff"])
    rows = [
        {"step": step, "choice": choice, "node": state["node"]}
        | {name: state["aff"][name] for name in names}
        | {"flags": len(state["flags"]), "items": sum(quantity > 0 for quantity in state["items"].values())}
        for step, (choice, state) in enumerate(zip([None, *choices], states, strict=True))
    ]
    path = states[-1]["path"]
    scenes = [spec["nodes"][node]["scene"] for node in path]
    affinities = [value for state in states for value in state["aff"].values()]
    measures = {
        "choices": len(choices),
        "nodes": len(path),
        "scenes": len(spec["scenes"]),
        "scenesCovered": len(set(scenes)),
        "beats": len(spec["beats"]),
        "beatsCovered": sum(beat["scene"] in scenes for beat in spec["beats"].values()),
        "affinitiesOutOfRange": sum(not MIN_AFFINITY <= value <= MAX_AFFINITY for value in affinities),
        "startDigest": states[0]["digest"],
        "ending": spec["nodes"][path[-1]].get("ending"),
    }
    return Result({}, measures, {"trajectory": rows}, _chart(states, names, scenes, measures))


def _chart(states: list[Data], names: list[str], scenes: list[str], measures: Data) -> Canvas:
    title = f"Trajectory: {measures['choices']} choices lead to {measures['ending'] or 'a dead end'}"
    subtitle = "Always the first available choice: {scenesCovered} of {scenes} scenes, {beatsCovered} of {beats} beats"
    canvas = Canvas(title, subtitle.format(**measures), 480)
    colours = dict(zip(names, cycle((RED, BLUE, GREEN, ORANGE, PURPLE, SKY))))
    canvas.legend(colours)
    # Step n stands at 2n, so that a scene's band can end between steps.
    plot = Plot(canvas, (-1, 2 * len(states) - 1), (MIN_AFFINITY, MAX_AFFINITY), bottom=416)
    visits = [(scene, list(steps)) for scene, steps in groupby(range(len(scenes)), scenes.__getitem__)]
    for _, steps in visits[::2]:
        left, right = plot.x(2 * steps[0] - 1), plot.x(2 * steps[-1] + 1)
        canvas.rect(left, plot.top, right - left, plot.bottom - plot.top, PANEL)
    plot.y_axis("affinity")
    plot.x_axis("choices made", {2 * step: str(step) for step in range(0, len(states), 5 * (len(states) // 60 + 1))})
    for scene, steps in visits:
        x, y = plot.x(steps[0] + steps[-1]) + 4, plot.top + 6
        canvas.text(x, y, clipped(scene, 12), "end", MUTED, font_size=11, transform=f"rotate(-90 {x} {y})")
    for index, (name, colour) in enumerate(colours.items()):
        # Equal affinities would hide each other.
        nudge = f"translate(0 {2 * index - len(names) + 1})"
        plot.curve([(2 * step, state["aff"][name]) for step, state in enumerate(states)], colour, transform=nudge)
    return canvas
