"""Prints how often `verify` names and mends the guilty line, in lone functions and in small projects."""

import argparse
import json
import tempfile
import time
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.found_faults import crosshost

PROGRAMS = Path(__file__).with_name("fresh_ports.toml")
PROJECTS = Path(__file__).with_name("projects")
# Nothing is tuned on these, so that their score says what to expect of other code.
HELD_OUT = Path(__file__).with_name("held_out")
# The bound on explaining. It is never reached, so that a busy machine gives the same scores.
AMPLE_SECONDS = "600"
_CONFIG = """[tool.crosshost]
hosts = ["node"]
timeout = 2

[tool.crosshost.suites.program]
reference = "program:{name}"
port = "port.js:{export}"
"""


class Mistake(NamedTuple):
    name: str
    files: dict[str, str]
    # As `file:line`.
    place: str


class Result(NamedTuple):
    found: bool
    first_line: bool
    among_three: bool
    patched: bool
    patched_elsewhere: bool


def _planted(name: str, files: dict[str, str], file: str, right: str, wrong: str) -> Mistake:
    line = files[file].partition(right)[0].count("\n") + 1
    return Mistake(name, files | {file: files[file].replace(right, wrong)}, f"{file}:{line}")


def in_projects(folder: Path = PROJECTS) -> Iterator[Mistake]:
    for file in sorted(folder.glob("*.toml")):
        project = tomllib.loads(file.read_text(encoding="utf-8"))
        for number, mistake in enumerate(project["mistakes"], 1):
            yield _planted(f"{file.stem}-{number}", project["files"], *mistake)


def in_functions(file: Path = PROGRAMS) -> Iterator[Mistake]:
    for name, program in tomllib.loads(file.read_text(encoding="utf-8"))["programs"].items():
        cases = [
            {"name": f"example-{at}", "commands": [args]} for at, args in enumerate(json.loads(program["examples"]))
        ]
        files = {
            "pyproject.toml": _CONFIG.format(name=name, export=program["export"]),
            "program.py": program["reference"],
            "fixtures/program/cases.json": json.dumps(cases),
            "port.js": program["port"],
        }
        for number, (right, wrong) in enumerate(program["mistakes"], 1):
            yield _planted(f"{name}-{number}", files, "port.js", right, wrong)


SETS: dict[str, Callable[[], Iterator[Mistake]]] = {
    "functions": in_functions,
    "projects": in_projects,
    "held-out": lambda: chain(in_functions(HELD_OUT / "functions.toml"), in_projects(HELD_OUT / "projects")),
}


def lay_out(mistake: Mistake, root: Path) -> None:
    for name, text in mistake.files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def result_of(report: Path, guilty: Collection[str]) -> Result:
    """Any of the `guilty` places counts as right."""
    findings = json.loads(report.read_bytes())["findings"]
    blames = [finding["blame"] for finding in findings if finding["blame"]]
    is_right = [place in guilty for place in dict.fromkeys(place for blame in blames for place in blame["at"])]
    patched = [blame["at"][0] in guilty for blame in blames if blame["patch"]]
    return Result(bool(findings), any(is_right[:1]), any(is_right[:3]), any(patched), not all(patched))


def attempt(mistake: Mistake, root: Path) -> tuple[Result, float]:
    lay_out(mistake, root)
    crosshost(root, "record")
    start = time.perf_counter()
    crosshost(root, "verify", "--host", "node", "--explain", AMPLE_SECONDS, "--json", "report.json")
    seconds = time.perf_counter() - start
    return result_of(root / "report.json", [mistake.place]), seconds


def summary(rows: Sequence[tuple[Result, float]]) -> str:
    """A mistake that no recorded case shows has no line to find, so it is counted apart."""
    found = [row for row in rows if row[0].found]
    if not found:
        return f"0 of {len(rows)} mistakes found"
    results, seconds = zip(*found, strict=True)
    columns = list(zip(Result._fields, *results, strict=True))[1:]
    shares = ", ".join(f"{key} {sum(column) / len(results):.0%}" for key, *column in columns)
    return f"{len(results)} of {len(rows)} mistakes found; {shares}; median {median(seconds):.1f} s"


def score(name: str, every: int, folder: Path) -> str:
    rows = []
    for mistake in list(SETS[name]())[::every]:
        rows.append(attempt(mistake, folder / mistake.name))
        print(mistake.name, *(key for key, holds in rows[-1][0]._asdict().items() if holds), flush=True)
    return f"{name}: {summary(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SETS, help="score this set alone")
    parser.add_argument("--every", type=int, default=1, help="take every Nth mistake")
    parser.add_argument("--keep", type=Path, help="leave each mistake's project in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        names = [options.only] if options.only else SETS
        scores = [score(name, options.every, options.keep or Path(scratch)) for name in names]
    print(*scores, sep="\n")


if __name__ == "__main__":
    main()
