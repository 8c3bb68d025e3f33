"""Prints what `verify` loses without each heuristic, vote and mutator, in points of the scores of guilty_lines.py.

Every mistake is run once with everything on, and that run notes the parts that bore on its score. It is then run
again without each of those parts only. So a part that would only hurt by crowding out another is not seen.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import pkgutil
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import takewhile
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from benchmarks.ablation_parts import SKIPPED, Part, Watcher, all_parts, rebind, turned_off
from benchmarks.guilty_lines import AMPLE_SECONDS, SETS, Result, lay_out, result_of, summary
from crosshost import cli
from crosshost.errors import Exit

_TUNING_SETS = ("functions", "projects")
# A list of the right places, each as `file:line`.
_GUILTY = "guilty.json"
# A part that has lost more points than this has earned its place, so its other mistakes aren't run.
_ENOUGH_LOST = 2
# `verify` imports these only when it needs them. Imported before the fork, they are imported once.
_IMPORTED_AHEAD = ("cli", "commands", "triage", "mutation", "causes", "report")


class Run(NamedTuple):
    result: Result
    seconds: float
    # With everything on: the names of the parts that bore on the result.
    involved: list[str]


class Loss(NamedTuple):
    """In points. The last is what is gained."""

    first_line: float
    among_three: float
    patched: float
    wrong_patches: float


def loss_of(pairs: Sequence[tuple[Result, Result]], mistakes: int) -> Loss:
    """Each pair is a mistake's result with a part and without it. The other mistakes count as unchanged."""

    def fall(field: str) -> float:
        return 100 * sum(int(getattr(on, field)) - int(getattr(off, field)) for on, off in pairs) / mistakes

    return Loss(fall("first_line"), fall("among_three"), fall("patched"), 0 - fall("patched_elsewhere"))


def _crosshost(root: Path, *arguments: str) -> None:
    """Runs a command in this process, which must be a fork that is used for nothing else."""
    os.chdir(root)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.argv = ["crosshost", *arguments]
    try:
        cli.main()
    except SystemExit as stop:
        # A run that was refused or stopped has no result to keep.
        if stop.code not in (None, *Exit) or stop.code == Exit.USAGE:
            raise


def _in_forks(jobs: Iterable[Callable[[], None]], at_once: int) -> None:
    """A job is taken from `jobs` only when there is room for it."""
    running: dict[object, BaseProcess] = {}
    for job in jobs:
        child = multiprocessing.get_context("fork").Process(target=job)
        child.start()
        running[child.sentinel] = child
        if len(running) >= at_once:
            running.pop(wait([one.sentinel for one in running.values()])[0]).join()
    for unfinished in running.values():
        unfinished.join()


class Study:
    """Keeps recorded projects and results in a folder, and never repeats what is there."""

    def __init__(self, folder: Path, projects: Sequence[Path], parts: Sequence[Part]):
        self._folder, self._projects, self._parts = folder, projects, parts

    def _file(self, project: Path, part: Part | None) -> Path:
        label = part.name if part else "baseline"
        return self._folder / "results" / label / project.parent.name / f"{project.name}.json"

    def _run(self, project: Path, part: Part | None = None) -> Run | None:
        with suppress(FileNotFoundError):
            result, seconds, involved = json.loads(self._file(project, part).read_bytes())
            return Run(Result(*result), seconds, involved)
        return None

    def _recorded(self, project: Path) -> Path:
        return self._folder / "recorded" / project.parent.name / project.name

    def _record(self, project: Path) -> None:
        draft = self._recorded(project).with_name(f"{project.name}.draft")
        shutil.copytree(project, draft, symlinks=True, dirs_exist_ok=True)
        _crosshost(draft, "record")
        draft.rename(self._recorded(project))

    def _verify(self, project: Path, part: Part | None) -> None:
        """Works on a copy, so that nothing which one run leaves behind helps the next."""
        guilty = json.loads((project / _GUILTY).read_bytes())
        watcher = Watcher(self._parts, {int(place.rpartition(":")[2]) for place in guilty})
        if part is None:
            watcher.install()
        for target, replacement in SKIPPED.items():
            rebind(target, replacement)
        with tempfile.TemporaryDirectory() as scratch, turned_off(part) if part else nullcontext():
            root = shutil.copytree(self._recorded(project), Path(scratch, "project"), symlinks=True)
            start = time.perf_counter()
            _crosshost(root, "verify", "--host", "node", "--explain", AMPLE_SECONDS, "--json", "report.json")
            seconds = time.perf_counter() - start - watcher.seconds
            run = Run(result_of(root / "report.json", guilty), seconds, sorted(watcher.involved))
        file = self._file(project, part)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".draft").write_text(json.dumps(run))
        file.with_suffix(".draft").rename(file)

    def recordings(self) -> Iterator[Callable[[], None]]:
        return (partial(self._record, one) for one in self._projects if not self._recorded(one).exists())

    def baseline_runs(self) -> Iterator[Callable[[], None]]:
        recorded = (one for one in self._projects if self._recorded(one).exists())
        return (partial(self._verify, one, None) for one in recorded if not self._run(one))

    def reruns(self, parts: Sequence[Part]) -> Iterator[Callable[[], None]]:
        """The parts with the fewest mistakes come first: they are the cheapest, and the likeliest to be needless."""
        baseline = self._found()
        for part in sorted(parts, key=lambda part: len(_involving(part, baseline))):
            for project in _involving(part, baseline):
                if max(loss_of(self._pairs(part, baseline), len(baseline))) > _ENOUGH_LOST:
                    break
                if not self._run(project, part):
                    yield partial(self._verify, project, part)

    def _found(self) -> dict[Path, Run]:
        return {project: run for project in self._projects if (run := self._run(project)) and run.result.found}

    def _pairs(self, part: Part, baseline: dict[Path, Run]) -> list[tuple[Result, Result]]:
        reruns = {project: self._run(project, part) for project in _involving(part, baseline)}
        return [(baseline[project].result, run.result) for project, run in reruns.items() if run]

    def scores(self) -> Iterator[str]:
        for folder in dict.fromkeys(project.parent for project in self._projects):
            runs = [self._run(project) for project in self._projects if project.parent == folder]
            missing = f"; {runs.count(None)} more have no result" if None in runs else ""
            yield f"{folder.name}: {summary([(run.result, run.seconds) for run in runs if run])}{missing}"

    def table(self, parts: Sequence[Part]) -> Iterator[str]:
        yield "| turned off | first line lost | among three lost | patched lost | wrong patches gained | rerun |"
        yield "|---|--:|--:|--:|--:|--:|"
        baseline = self._found()
        pairs = {part: self._pairs(part, baseline) for part in parts}
        losses = {part: loss_of(pairs[part], max(len(baseline), 1)) for part in parts}
        for part in sorted(parts, key=lambda part: -max(losses[part])):
            rerun, involved = len(pairs[part]), len(_involving(part, baseline))
            points = (f"{one:.1f}" if rerun or not involved else "not run" for one in losses[part])
            yield f"| {part.name} | {' | '.join(points)} | {rerun} of {involved} |"


def _involving(part: Part, baseline: dict[Path, Run]) -> list[Path]:
    return [project for project, run in baseline.items() if part.name in run.involved]


def _tuning_set(name: str, every: int, folder: Path) -> Iterator[Path]:
    for mistake in list(SETS[name]())[::every]:
        root = folder / "sets" / name / mistake.name
        lay_out(mistake._replace(files=mistake.files | {_GUILTY: json.dumps([mistake.place])}), root)
        yield root


def _import_ahead() -> None:
    for name in _IMPORTED_AHEAD:
        package = importlib.import_module(f"crosshost.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _until(deadline: float, jobs: Iterable[Callable[[], None]]) -> Iterator[Callable[[], None]]:
    return takewhile(lambda _: time.monotonic() < deadline, jobs)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"{', '.join(_TUNING_SETS)}, or a folder of projects with a {_GUILTY}")
    parser.add_argument("--every", type=int, default=1, help="take every Nth mistake of the tuning sets")
    parser.add_argument("--keep", type=Path, help="resume in this folder; delete its results/ when the code changes")
    parser.add_argument("--baseline", action="store_true", help="print only the scores with everything on")
    parser.add_argument("--part", action="append", help="turn off only the parts whose names hold this text")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no run after this time")
    parser.add_argument("--jobs", type=int, default=2, help="how many runs at a time")
    options = parser.parse_args()
    for name in options.sets:
        if name not in _TUNING_SETS and not any(Path(name).glob(f"*/{_GUILTY}")):
            parser.error(f"{name} is no tuning set, and no folder in it holds a {_GUILTY}")
    return options


def main() -> None:
    options = _options()
    deadline = time.monotonic() + options.seconds
    _import_ahead()
    parts = all_parts()
    chosen = [part for part in parts if any(text in part.name for text in options.part or [""])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        projects: list[Path] = []
        for name in options.sets or _TUNING_SETS:
            if name in _TUNING_SETS:
                projects += _tuning_set(name, options.every, folder)
            else:
                projects += sorted(file.parent for file in Path(name).resolve().glob(f"*/{_GUILTY}"))
        study = Study(folder, projects, parts)
        _in_forks(_until(deadline, study.recordings()), options.jobs)
        _in_forks(_until(deadline, study.baseline_runs()), options.jobs)
        print(*study.scores(), sep="\n")
        if not options.baseline:
            _in_forks(_until(deadline, study.reruns(chosen)), options.jobs)
            print("", *study.table(chosen), sep="\n")


if __name__ == "__main__":
    main()
