"""The baselines still run, and do the work that they are credited with. Speed itself is for `make bench`."""

import inspect
import json
import pkgutil
from dataclasses import replace

import pytest

from benchmarks import ablation, ablation_parts, baselines, found_faults, guilty_lines
from benchmarks.army import Army
from benchmarks.workloads import recorded
from crosshost.values.canonical import encode


def test_the_baselines_compare_every_step(tmp_path):
    workload = baselines.Workload.of(recorded(tmp_path, "2 kB state", 80), 2)
    assert 2000 <= len(encode(Army({}).snapshot())) <= 2300
    assert baselines.reference_alone(workload) > 0
    assert baselines.pipe_round_trips(workload, 1) > 0

    class Wrong(Army):
        def step(self, command):
            return super().step(command) + 1

    with pytest.raises(AssertionError):
        baselines.pipe_round_trips(replace(workload, machine=Wrong), 1)


def test_each_faulty_program_differs_at_its_witness_until_it_is_mended(tmp_path):
    found_faults.write_project(tmp_path, witnesses=True)
    found_faults.crosshost(tmp_path, "record")
    assert found_faults.diverging(tmp_path, "verify") == set(found_faults.PROGRAMS)
    found_faults.write_project(tmp_path, mended=True, witnesses=True)
    assert found_faults.diverging(tmp_path, "verify") == set()


@pytest.mark.parametrize("name", guilty_lines.SETS)
def test_a_mistake_in_a_fresh_port_is_scored_by_its_line(tmp_path, name):
    mistakes = list(guilty_lines.SETS[name]())
    assert len({tuple(mistake.files.values()) for mistake in mistakes}) == len(mistakes) > 0
    result, _ = guilty_lines.attempt(mistakes[0]._replace(place="elsewhere:1"), tmp_path)
    assert result.found and not result.among_three
    named = json.loads((tmp_path / "report.json").read_bytes())["findings"][0]["blame"]["at"]
    assert guilty_lines.result_of(tmp_path / "report.json", named[:1]).first_line


def test_all_that_the_ablation_turns_off_or_watches_still_exists():
    for name in (*ablation_parts.STAGES, *ablation_parts.SKIPPED, *ablation_parts.WATCHED_FOR_EDITS):
        assert callable(pkgutil.resolve_name(name)), name
    for heuristic in ablation_parts.HEURISTICS:
        function = pkgutil.resolve_name(heuristic.target)
        assert not inspect.isgeneratorfunction(function), f"{heuristic.target} has no result to compare"
        inspect.signature(heuristic.neutral).bind(*inspect.signature(function).parameters)
    names = [part.name for part in ablation_parts.all_parts()]
    assert len(set(names)) == len(names) > len(ablation_parts.HEURISTICS)


def test_the_ablation_counts_net_losses_and_wrong_patches_in_points():
    patched = guilty_lines.Result(True, True, True, True, False)
    second = guilty_lines.Result(True, False, True, False, False)
    misled = guilty_lines.Result(True, False, False, False, True)
    loss = ablation.loss_of([(patched, misled), (patched, second), (second, patched), (patched, patched)], 50)
    assert loss == ablation.Loss(first_line=2, among_three=2, patched=2, wrong_patches=2)
