"""A designer's claims about what each parameter does, put to the test."""

from collections import UserDict
from functools import cache
from typing import Any

from reference.studies.canvas import (
    GREEN,
    GRID,
    INK,
    MARGIN,
    MUTED,
    PALE_ORANGE,
    RED,
    TOP,
    WHITE,
    WIDTH,
    Canvas,
    clipped,
)
from reference.studies.claims import CLAIM_KEYS, probe_commands, read_claims
from reference.studies.fights import observe
from reference.studies.lab import Case, Data, Lab, merged
from reference.studies.options import check_param
from reference.studies.result import Result

_COLOURS = {"MATCH": GREEN, "MISS": RED, "FLAT: saturated": PALE_ORANGE, "FLAT: dead": GRID}


class _Watched(UserDict[str, int]):
    """Parameters that note which of them are read."""

    def __init__(self, params: Data, read: set[str]) -> None:
        super().__init__(params)
        self._read = read

    def __getitem__(self, name: str) -> int:
        self._read.add(name)
        return super().__getitem__(name)


def mapping(lab: Lab) -> Result:
    """Does each parameter move what it is claimed to move, and which knobs are dead?"""
    inputs = read_claims()
    commands = probe_commands(inputs)
    read: set[str] = set()

    @cache
    def ends(**params: int) -> list[Data]:
        cases = [Case(commands, {"seed": seed, "params": params}) for seed in inputs["seeds"]]
        replayed = [frames[-1]["state"] for _, frames in lab.replay(cases)]
        for case in cases:
            _watch(lab, case, read)
        return replayed

    rows = []
    for enemy_hp in inputs["enemyHp"]:
        point = lab.spec["params"] | {"enemyHp": enemy_hp}
        for claim in inputs["claims"]:
            param = claim["param"]
            check_param(param, point)
            base = observe(claim["obs"], ends(**point))
            after = observe(claim["obs"], ends(**point | {param: point[param] + claim["step"]}))
            delta = after - base
            verdict = "FLAT" if delta == 0 else "MATCH" if delta * claim["sign"] > 0 else "MISS"
            found = {"enemyHp": enemy_hp, "base": base, "after": after, "delta": delta, "verdict": verdict}
            rows.append({key: claim[key] for key in CLAIM_KEYS} | found)

    dead = [param for param in lab.spec["params"] if param not in read]
    causes = [row["verdict"] == "FLAT" and ("dead" if row["param"] in dead else "saturated") for row in rows]
    explained = [row | {"cause": cause or None} for row, cause in zip(rows, causes, strict=True)]
    measures = {
        "matches": sum(row["verdict"] == "MATCH" for row in rows),
        "misses": sum(row["verdict"] == "MISS" for row in rows),
        "saturated": causes.count("saturated"),
        "dead": causes.count("dead"),
        "deadKnobs": dead,
    }
    flat = [{key: row[key] for key in ("param", "obs", "enemyHp", "cause")} for row in explained if row["cause"]]
    settings = {key: inputs[key] for key in ("seeds", "probePattern", "probeTurns")}
    return Result(settings, measures, {"rows": rows, "flat": flat}, _chart(explained, inputs), shown=[explained])


def _watch(lab: Lab, case: Case, read: set[str]) -> None:
    """Adds the parameters that the reference reads in this case."""
    watched: Any = _Watched(merged(lab.spec, case.patch)["params"], read)
    machine = lab.machine(case.patch | {"params": watched})
    for command in case.commands:
        machine.step(command)
    machine.snapshot()


def _chart(rows: list[Data], inputs: Data) -> Canvas:
    claims, points = inputs["claims"], inputs["enemyHp"]
    title = f"Mapping: {sum(row['verdict'] == 'MATCH' for row in rows)} of {len(rows)} claims hold"
    subtitle = f"The mean of {len(inputs['seeds'])} shuffles, before and after the parameter is raised"
    canvas = Canvas(title, subtitle, TOP + 44 + 30 * len(claims))
    canvas.legend(_COLOURS)
    left = 440
    width = (WIDTH - MARGIN - left) // len(points)
    for x, heading in ((MARGIN, "goal"), (156, "change"), (290, "claim")):
        canvas.text(x, TOP + 8, heading, fill=MUTED)
    for column, enemy_hp in enumerate(points):
        canvas.text(left + width * column + width // 2, TOP + 8, f"at enemyHp {enemy_hp}", "middle", MUTED)
    for index, row in enumerate(rows):
        column, line = divmod(index, len(claims))
        x, y = left + width * column, TOP + 20 + 30 * line
        if column == 0:
            canvas.text(MARGIN, y + 18, clipped(row["goal"], 18), font_weight=600)
            canvas.text(156, y + 18, f"{row['param']} {row['step']:+}")
            canvas.text(290, y + 18, f"{row['obs']} {'rises' if row['sign'] > 0 else 'falls'}")
        ink = INK if row["cause"] else WHITE
        canvas.rect(
            x + 2, y, width - 4, 27, _COLOURS[f"FLAT: {row['cause']}" if row["cause"] else row["verdict"]], rx=4
        )
        canvas.text(x + 12, y + 18, f"{row['base']} to {row['after']}", fill=ink, font_weight=600)
        canvas.text(x + width - 12, y + 18, row["cause"] or row["verdict"].lower(), "end", ink)
    return canvas
