"""No problem gets lost on its way to a CI server."""

from xml.etree import ElementTree

import pytest

from crosshost.findings import Finding, Gap, Report
from crosshost.report.junit import render_junit

FINDING = Finding("s", None, ("node",), "divergence", "It differs.")


def test_findings_with_no_case_name_are_told_apart():
    root = ElementTree.fromstring(render_junit(Report(findings=(FINDING, FINDING))))
    assert [test.get("name") for test in root.iter("testcase")] == ["divergence[node]", "divergence[node] (2)"]
    assert root.get("failures") == "2"


@pytest.mark.parametrize("suite", ["s", None])
def test_a_gap_is_an_error_even_if_no_suite_ran(suite):
    root = ElementTree.fromstring(render_junit(Report(gaps=(Gap(suite, None, "time ran out"),))))
    assert [error.text for error in root.iter("error")] == ["time ran out"]
