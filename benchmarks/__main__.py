"""Prints each measure beside its target, as a Markdown table. Exits with 1 if a target is missed."""

import argparse
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import baselines, peer, watch
from benchmarks.workloads import STEPS_IN_A_CASE, crosshost, four_suites_without_pages, recorded

MILLION = 1_000_000
MAX_MEGABYTES = 300


@dataclass(frozen=True)
class Row:
    measure: str
    ours: float
    baseline: float
    unit: str
    target: float | None
    at_most: bool = False

    @property
    def met(self) -> bool:
        ratio = self.ours / self.baseline
        return self.target is None or (ratio <= self.target if self.at_most else ratio >= self.target)

    def __str__(self) -> str:
        ours, baseline = (f"{it:,.{2 if self.unit == 's' else 0}f} {self.unit}" for it in (self.ours, self.baseline))
        target = f"{'<=' if self.at_most else '>='} {self.target:g}x" if self.target else "none"
        target += "" if self.met else ", MISSED"
        return f"| {self.measure} | {ours} | {baseline} | {self.ours / self.baseline:.2f}x | {target} |"


@dataclass(frozen=True)
class Bench:
    scratch: Path
    scale: float
    repeats: int

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        """The measures take turns, so that a busy moment hits all alike."""
        rounds = [[measure() for measure in measures] for _ in range(self.repeats)]
        return [median(values) for values in zip(*rounds, strict=True)]

    def steps(self, count: int) -> int:
        return max(int(count * self.scale) // STEPS_IN_A_CASE, 2) * STEPS_IN_A_CASE

    def rate(self, machine: str, steps: int, *arguments: str) -> float:
        """Steps a second of the whole command, less its time on one case."""
        suites = (recorded(self.scratch, machine, count) for count in (steps, STEPS_IN_A_CASE))
        whole, start_up = (crosshost(it.root, "verify", *arguments or ("--host", "node")).seconds for it in suites)
        return (steps - STEPS_IN_A_CASE) / (whole - start_up)

    def throughput(self) -> Iterator[Row]:
        for machine, count, over_a_pipe, of_the_limit in (
            ("ashdeck", MILLION, 5, 0.8),
            ("2 kB state", MILLION // 2, 3, 0.5),
        ):
            steps = self.steps(count)
            workload = baselines.Workload.of(recorded(self.scratch, machine, steps), steps // STEPS_IN_A_CASE)
            node, chromium, pipe, calls, limit = self.medians(
                partial(self.rate, machine, steps),
                partial(self.rate, machine, steps, "--host", "chromium"),
                partial(baselines.pipe_round_trips, workload, 2 * self.scale),
                partial(baselines.browser_calls, workload, 2 * self.scale),
                partial(baselines.reference_alone, workload),
            )
            yield Row(f"{machine}: node, against a pipe", node, pipe, "steps/s", over_a_pipe)
            yield Row(f"{machine}: chromium, against a call a step", chromium, calls, "steps/s", 100)
            yield Row(f"{machine}: node, against the reference alone", node, limit, "steps/s", of_the_limit)

    def values(self) -> Iterator[Row]:
        targets = {"a set": 2, "a Decimal": 2, "a date": 2, "a model": 2, "a tolerance": 2.5}
        plain, *rates = self.medians(*(partial(self.rate, it, self.steps(MILLION)) for it in ("plain", *targets)))
        for (kind, target), rate in zip(targets.items(), rates, strict=True):
            yield Row(f"a step with {kind}, against a plain one", 1e9 / rate, 1e9 / plain, "ns", target, at_most=True)

    def module(self) -> Iterator[Row]:
        suite = recorded(self.scratch, "module", steps := self.steps(50_000))
        ours, limit = self.medians(partial(self.rate, "module", steps), partial(baselines.module_alone, suite))
        yield Row("a module: node, against the reference alone", ours, limit, "steps/s", 0.6)

    def unordered(self) -> Iterator[Row]:
        def seconds(items: int) -> float:
            return crosshost(
                recorded(self.scratch, "crowd", 10, {"items": items}).root, "verify", "--host", "node"
            ).seconds

        few, many = self.medians(partial(seconds, 200), partial(seconds, 2000))
        growth = round(10 * math.log(2000) / math.log(200), 1)
        yield Row("`unordered` with an ignored key: 2,000 items, against 200", many, few, "s", growth, at_most=True)

    def peer(self) -> Iterator[Row]:
        suite = recorded(self.scratch, "ashdeck", steps := self.steps(MILLION // 10))
        peer.write_tests(baselines.Workload.of(suite, steps // STEPS_IN_A_CASE))
        ours, golden_only, exported, theirs = self.medians(
            lambda: crosshost(suite.root, "verify", "--host", "node").seconds,
            lambda: crosshost(suite.root, "verify", "--host", "node", "--golden-only").seconds,
            lambda: peer.vitest(suite.root, "exported"),
            lambda: peer.vitest(suite.root, "peer"),
        )
        for name, seconds in (("`verify`", ours), ("`--golden-only`", golden_only), ("exported tests", exported)):
            yield Row(f"{name}, against vitest with `toEqual`", seconds, theirs, "s", None)

    def start_up(self) -> Iterator[Row]:
        folder = four_suites_without_pages(self.scratch)
        crosshost(folder, "verify", "--host", "node")
        # These runs are short, and so they vary more.
        count = max(int(3 * self.repeats * self.scale), 1)
        rounds = [(crosshost(folder, "verify").seconds, baselines.browser_launch()) for _ in range(count)]
        ours, launch = map(median, zip(*rounds, strict=True))
        yield Row("the four suites, against a browser's launch alone", ours, launch, "s", 3.5, at_most=True)

    def watching(self) -> Iterator[Row]:
        for edit, seconds in watch.save_to_verdict(self.scratch, 3 * self.repeats).items():
            yield Row(f"--watch, from saving {edit} to the verdict", seconds, watch.BOUND, "s", 1, at_most=True)

    def scaling(self) -> Iterator[Row]:
        suites = [recorded(self.scratch, "ashdeck", self.steps(count)) for count in (MILLION, 10 * MILLION)]
        small, large = (crosshost(it.root, "verify", "--host", "node", watch_memory=True) for it in suites)
        yield Row("10 million steps, against 1 million", large.seconds, small.seconds, "s", 11, at_most=True)
        yield Row("their largest process, against 1 million's", large.megabytes, small.megabytes, "MB", 1.25, True)
        yield Row("their largest process, against the bound", large.megabytes, MAX_MEGABYTES, "MB", 1, True)

    def scaling_with_a_bug(self) -> Iterator[Row]:
        suites = [recorded(self.scratch, "a bug", self.steps(count)) for count in (MILLION // 10, MILLION)]
        small, large = (crosshost(it.root, "verify", "--host", "node", watch_memory=True, status=1) for it in suites)
        measure = "with a rule and a bug to blame: 1 million steps' largest process, against 100,000's"
        yield Row(measure, large.megabytes, small.megabytes, "MB", 1.25, at_most=True)


PARTS = ("throughput", "values", "module", "unordered", "peer", "start_up", "watching", "scaling", "scaling_with_a_bug")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="shrink every workload; the targets assume 1")
    parser.add_argument("--repeats", type=int, default=3, help="take the median of this many rounds")
    parser.add_argument("--only", choices=PARTS, action="append", help="measure this part alone; repeatable")
    options = parser.parse_args()
    print("| measure | crosshost | baseline | ratio | target |\n|---|--:|--:|--:|---|", flush=True)
    missed = False
    with tempfile.TemporaryDirectory(prefix="crosshost-bench-") as scratch:
        bench = Bench(Path(scratch), options.scale, options.repeats)
        for part in options.only or PARTS:
            for row in getattr(bench, part)():
                print(row, flush=True)
                missed |= not row.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
