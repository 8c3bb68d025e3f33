"""The JUnit report: a test for each suite and host, failed once for each finding."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from crosshost.findings import Finding, Report
from crosshost.report.finding import finding_text
from crosshost.words import visible


def render_junit(report: Report) -> str:
    root = Element("testsuites", name="crosshost")
    summaries = {summary.name: summary for summary in report.suites}
    findings = (*report.findings, *report.known)
    # A problem is listed even if its suite never got as far as a summary.
    names = dict.fromkeys(
        filter(None, (*summaries, *(finding.suite for finding in findings), *(gap.suite for gap in report.gaps)))
    )
    for name in names or (["run"] if report.gaps else []):
        suite = SubElement(root, "testsuite", name=visible(name))
        for host in summaries[name].hosts if name in summaries else ():
            if report.verdict(summaries[name], host.name) in ("agree", "known"):
                _test(suite, name, host.name)
        for finding in findings:
            if name in finding.suites:
                _finding(suite, replace(finding, suite=name))
        for gap in report.gaps:
            if gap.suite in (name, None):
                test = _test(suite, name, f"incomplete[{gap.host}]" if gap.host else "incomplete")
                SubElement(test, "error", type="incomplete", message=visible(gap.message)).text = visible(gap.message)
        _number_namesakes(suite)
        if name in summaries and summaries[name].notes and any(name in finding.suites for finding in report.findings):
            SubElement(suite, "system-out").text = visible("\n".join(summaries[name].notes))
    if report.status == "incomplete" and not report.gaps:
        test = _test(SubElement(root, "testsuite", name="crosshost"), "run", "incomplete")
        SubElement(test, "error", type="incomplete", message="there was no case")
    for element in (root, *root):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _test(suite: Element, suite_name: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=visible(f"crosshost.{suite_name}"), name=visible(name))


def _number_namesakes(suite: Element) -> None:
    """CI servers show only one of the tests that share a name."""
    seen: Counter[str] = Counter()
    for test in suite:
        name = test.attrib["name"]
        seen[name] += 1
        if seen[name] > 1:
            test.set("name", f"{name} ({seen[name]})")


def _finding(suite: Element, finding: Finding) -> None:
    test = _test(suite, finding.suite, f"{finding.case or finding.kind}[{','.join(finding.hosts)}]")
    if finding.known:
        outcome = SubElement(test, "skipped", message=visible(f"known difference: {finding.known}"))
    else:
        outcome = SubElement(test, "failure", type=finding.kind, message=visible(finding.message))
    outcome.text = finding_text(finding).plain
