"""Scratch projects to measure, and the real command run in them."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from crosshost.suite.config import find_project
from crosshost.suite.model import Suite

ROOT = Path(__file__).parent.parent
STEPS_IN_A_CASE = 40
MACHINES = {
    "ashdeck": ("reference.ashdeck:Ashdeck", "ts-core/ashdeck.ts:Ashdeck"),
    "2 kB state": ("benchmarks.army:Army", "benchmarks/army.ts:Army"),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the largest process, if that was watched.
    megabytes: float


def crosshost(folder: Path, *arguments: str, watch_memory: bool = False) -> Cost:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "crosshost", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run:
        while watch_memory and run.poll() is None:
            with suppress(psutil.Error):
                harness = psutil.Process(run.pid)
                peak = max(peak, *(it.memory_info().rss for it in (harness, *harness.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.1)
    if run.returncode:
        raise SystemExit(f"crosshost {' '.join(arguments)} exited with {run.returncode}")
    return Cost(time.perf_counter() - start, peak / 2**20)


def _project(folder: Path, suites: dict[str, dict[str, str]], fixtures: Path) -> None:
    lines = ["[tool.crosshost]", f"pythonpath = [{json.dumps(str(ROOT))}]", f"fixtures = {json.dumps(str(fixtures))}"]
    for name, table in suites.items():
        lines += [f"[tool.crosshost.suites.{name}]", *(f"{key} = {value}" for key, value in table.items())]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pyproject.toml").write_text("\n".join(lines), encoding="utf-8")


def _table(reference: str, port: str, cases: int, steps: int, seed: int = 1) -> dict[str, str]:
    return {
        "reference": json.dumps(reference),
        "port": json.dumps(str(ROOT / port)),
        "generate": f"{{ cases = {cases}, steps = {steps}, seed = {seed} }}",
    }


def recorded(scratch: Path, machine: str, steps: int) -> Suite:
    """A project whose one suite has this many generated steps."""
    folder = scratch / f"{machine} {steps}"
    if not folder.exists():
        _project(folder, {"bench": _table(*MACHINES[machine], steps // STEPS_IN_A_CASE, STEPS_IN_A_CASE)}, folder)
        if (spec := ROOT / "fixtures" / machine / "spec.json").exists():
            (folder / "bench").mkdir()
            shutil.copy(spec, folder / "bench")
        crosshost(folder, "record")
    return find_project(folder).suites["bench"]


def four_suites_without_pages(scratch: Path) -> Path:
    tables = {}
    for name, suite in find_project(ROOT).suites.items():
        assert suite.port and suite.generate
        port, generate = f"{suite.port.file}:{suite.port.export}", suite.generate
        tables[name] = _table(suite.reference, port, generate.cases, generate.steps, generate.seed)
    _project(scratch / "four", tables, ROOT / "fixtures")
    return scratch / "four"
