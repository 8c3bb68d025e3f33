"""A pattern suite of many modules reads as one."""

from dataclasses import replace

from crosshost.check.whole_suite import with_unpaired, with_unused_known
from crosshost.findings import CallSummary, Finding, Gap, HostSummary, KnownSummary, Report, SuiteSummary
from crosshost.report.terminal import report_text

HOSTS = (HostSummary("python", "3", 2), HostSummary("node", "22", 2))
FUNCTIONS = (CallSummary("validate", 2, 0, agreed=2), CallSummary("is_valid", 0, 0, has_twin=False))


def member(number, **fields):
    suite = SuiteSummary(f"ids.m{number}", 1, 2, 1, HOSTS, functions=FUNCTIONS, family="ids")
    return replace(suite, **{"notes": (f"f{number}() gave the same result every time",), **fields})


def test_the_terminal_stays_short_and_a_gap_of_another_kind_is_not_folded_away():
    wrong = member(150, functions=(CallSummary("validate", 2, 0, agreed=1, differed=1),))
    gaps = [Gap(f"ids.m{n}", "node", f"the port has no twin of is_valid() and g{n}(). Port it.") for n in range(150)]
    report = Report(
        suites=(*map(member, range(150)), wrong),
        findings=(Finding("ids.m150", "one", ("node",), "divergence", "It differs."),),
        gaps=(*gaps, Gap("ids.m7", "node", "3 of 4 cases went unchecked: gave up")),
    )
    text = report_text(with_unpaired(report, {"ids": ("ids.lonely", "ids.single")})).plain
    assert len(text.splitlines()) < 30, text
    assert "ids.m7 on node: 3 of 4 cases went unchecked" in text and text.count("ids.lonely") == 1
    assert "ids (151 modules)" in text and "divergence in 1" in text and "149 more like it" in text
    assert "301 functions: 150 agree, 1 differs, 150 have no twin" in text and "ids: m150.validate" in text


def test_a_known_difference_is_unused_only_if_no_module_has_it():
    def report(*counts):
        suites = (member(n, known=(KnownSummary("rounding", count, True),)) for n, count in enumerate(counts))
        return with_unused_known(Report(suites=tuple(suites)))

    assert report(0, 3, 0).findings == ()
    assert [finding.kind for finding in report(0, 0, 0).findings] == ["unused-known"]
