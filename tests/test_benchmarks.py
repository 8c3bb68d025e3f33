"""The baselines still run, and do the work that they are credited with. Speed itself is for `make bench`."""

from dataclasses import replace

import pytest

from benchmarks import baselines, found_faults, guilty_lines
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
    assert mistakes[0].place in (tmp_path / "report.json").read_text()
