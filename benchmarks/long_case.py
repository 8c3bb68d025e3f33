"""The time and memory of one failing case, by its length. Both should grow in step with it.

The machine goes wrong ten ticks before the case ends, so no tick can be dropped. Run alone, it prints a table:

    python -m benchmarks.long_case [--explain SECONDS] [STEPS...]
"""

import argparse
import json
import random
import resource
import tempfile
from pathlib import Path

from benchmarks.workloads import crosshost

_LENGTHS = (25_000, 50_000, 100_000)
# One command in this many is no tick, so that the case is not a single run.
_TICKS_PER_DEPOSIT = 20
_REFERENCE = """
class Meter:
    def __init__(self, spec):
        self.due, self.ticks, self.total, self.level = spec["due"], 0, 0, 0.0

    def step(self, command):
        if command == "tick":
            self.ticks += 1
            self.level = self.ticks / 10
            if self.ticks >= self.due:
                self.total += 1
        else:
            self.total += command

    def snapshot(self):
        return {"ticks": self.ticks, "total": self.total, "level": self.level}
"""
_PORT = """
export class Meter {
  due: number;
  ticks = 0;
  total = 0;
  level = 0;
  constructor(spec: { due: number }) {
    this.due = spec.due;
  }
  step(command: "tick" | number) {
    if (command === "tick") {
      this.ticks += 1;
      this.level = this.ticks %s;
      if (this.ticks > this.due) this.total += 1;
    } else {
      this.total += command;
    }
  }
  snapshot() {
    return { ticks: this.ticks, total: this.total, level: this.level };
  }
}
"""
_CONFIG = '[tool.crosshost.suites.meter]\nreference = "meter:Meter"\nport = "meter.ts:Meter"\nhosts = ["node"]\n'
_RULE = 'compare = { "state.level" = { rel = 1e-9 } }\n'


def write_project(folder: Path, steps: int, *, with_rule: bool) -> None:
    """With the rule, the port's `level` is off in its last digit at about a third of the steps."""
    chance = random.Random(1)
    commands = ["tick" if chance.randrange(_TICKS_PER_DEPOSIT) else chance.randint(1, 9) for _ in range(steps)]
    files = {
        "meter.py": _REFERENCE,
        "meter.ts": _PORT % ("* 0.1" if with_rule else "/ 10"),
        "pyproject.toml": _CONFIG + (_RULE if with_rule else ""),
        "fixtures/meter/spec.json": json.dumps({"due": commands.count("tick") - 10}),
        "fixtures/meter/cases.json": json.dumps([{"name": "long", "commands": commands}]),
    }
    (folder / "fixtures" / "meter").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _row(folder: Path, *arguments: str) -> str:
    before = _processor_seconds()
    cost = crosshost(folder, *arguments, watch_memory=True, status=1)
    return f"{cost.seconds:.1f} s ({_processor_seconds() - before:.1f} s of CPU), {cost.megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explain", default="60")
    parser.add_argument("steps", nargs="*", type=int, default=_LENGTHS)
    options = parser.parse_args()
    print("| steps | rule | verify --html --json | trace | HTML | JSON |\n|--:|---|---|---|--:|--:|")
    for with_rule in (False, True):
        for steps in options.steps:
            with tempfile.TemporaryDirectory(prefix="crosshost-bench-") as temporary:
                folder = Path(temporary)
                write_project(folder, steps, with_rule=with_rule)
                crosshost(folder, "record")
                verify = _row(folder, "verify", "--explain", options.explain, "--html=r.html", "--json=r.json")
                sizes = [f"{(folder / name).stat().st_size / 1000:,.0f} kB" for name in ("r.html", "r.json")]
                cells = [f"{steps:,}", "yes" if with_rule else "no", verify, _row(folder, "trace", "meter", "long")]
                print(f"| {' | '.join([*cells, *sizes])} |", flush=True)


if __name__ == "__main__":
    main()
