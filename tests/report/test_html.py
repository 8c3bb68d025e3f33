"""The HTML report of a real run with planted bugs, in Chromium."""

import base64
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from selenium.webdriver.common.keys import Keys

from crosshost.findings import CallSummary, Cause, Explored, Finding, Gap, HostSummary, Report, SuiteSummary, Timeline
from crosshost.report.html_report import render_html
from crosshost.report.json_report import read_report
from support.projects import COUNTER_PY, Project, counter_py, counter_ts
from support.report_page import report_page

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
WRONG_ON_FIVE = "if (command === 5) this.total++"
TAGGED_PY = """{"total": self.total, "big": 2**64 + 1, "nan": float("nan"), "raw": b"\\x01\\xff", "seen": {1, 2},
    "#set": 1, "__proto__": {"constructor": self.total}}"""
TAGGED_TS = """{ total: this.total, big: 2n ** 64n + 1n, nan: NaN, raw: undefined, seen: new Set([2, 3]),
    "#set": 1, ["__proto__"]: { constructor: this.total + 1 } }"""
RULES = """
[tool.crosshost.suites.rules.compare]
"state.mean" = { abs = 0.1 }
"state.order" = "unordered"
"""


def with_snapshot(snapshot):
    return COUNTER_PY.replace('{"total": self.total}', snapshot)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("html"))
    project.add("plain", port=counter_ts(WRONG_ON_FIVE), cases={"five's fault": [1, 1, -1, 5, 1]})
    project.add("right", cases={"fine": [1]})
    project.add("tagged", with_snapshot(TAGGED_PY), counter_ts(snapshot=TAGGED_TS), cases={"new": [1]})
    project.add(
        "rules",
        with_snapshot('{"total": self.total, "mean": 0.5, "order": [1, 2]}'),
        counter_ts(WRONG_ON_FIVE, "{ total: this.total, mean: 0.51, order: [2, 1] }"),
        cases={"near": [1, 5]},
        settings=RULES,
    )
    project.add(
        "crash",
        port=counter_ts(snapshot="{ total: this.total < 120 ? this.total : (null as any).x }"),
        cases={"late": [1] * 130},
    )
    project.add(
        "raises",
        counter_py("raise ValueError('too few')"),
        counter_ts("console.log('about to'); throw new TypeError('a typo')"),
        cases={"typo": [1]},
    )
    project.add("stale", cases={"old": [1, 2]})
    known = 'known = [{ reason = "fives are doubtful", cases = ["five"] }]'
    project.add("excused", port=counter_ts(WRONG_ON_FIVE), cases={"five": [5]}, settings=known)
    project.add("empty")
    project.run("record")
    project.write("stale.py", counter_py("command *= command"))
    assert project.verify("--html", "report.html").exit == 1
    report = read_report(project.root / "report.json")
    anchors = {finding.suite: f"finding-{n}" for n, finding in enumerate(report.findings, 1)}
    return SimpleNamespace(file=project.root / "report.html", report=report, anchors=anchors)


@pytest.fixture(scope="module")
def browser(run):
    with report_page() as page:
        yield page


@pytest.fixture
def page(browser, run):
    if not browser.run("return location.href").startswith(run.file.as_uri()):
        browser.open(run.file)
    return browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of a report that no quick run would give."""

    def open_page(*findings, **fields):
        (tmp_path / "page.html").write_text(render_html(Report(findings=findings, **fields)), encoding="utf-8")
        return browser.open(tmp_path / "page.html")

    return open_page


def finding(expected, actual, *paths, **fields):
    frames = {"expected": {"result": None, "state": expected}, "actual": {"result": None, "state": actual}}
    return replace(Finding("s", "c", ("node",), "divergence", "It differs.", 0, paths, **frames), **fields)


def marked(rows, mark):
    return [path for path, cells in rows.items() if any(it == mark for it, _ in cells)]


def test_the_matrix_has_each_verdict_with_its_version_and_count(page, run):
    assert page.text("h1") == "Differences found"
    assert page.texts(".matrix thead th") == ["suite", "python", "node"]
    verdicts = ["divergence", "agree", "divergence", "divergence", "crash", "divergence", "agree", "known"]
    assert page.texts(".matrix td:last-child .badge") == [*verdicts, "incomplete"]
    node = run.report.suites[0].hosts[1]
    assert page.text(".matrix tr:first-child td:last-child small") == f"{node.version} · 5 steps"
    assert page.text("#gaps li").startswith("empty: there is no case")
    assert 'rules: largest error accepted under "state.mean": abs 0.01' in page.texts("#notes li")


def test_a_known_difference_stands_apart_and_the_matrix_leads_to_it(page):
    assert not any("excused" in heading for heading in page.texts("#finding-list h3"))
    assert page.rows("#known-1") == {}
    page.click('.matrix a[href="#known-1"]')
    assert "Known: fives are doubtful" in page.texts("#known-list .message")
    assert marked(page.rows("#known-1"), "fault") == ["state.total"]


def test_the_timeline_opens_at_the_fault_and_steps_by_mouse_and_keys(page, run):
    card = page.reveal(run.anchors["plain"])

    def shown():
        return page.text(f"{card} .caption"), page.rows(card)["state.total"]

    fault = ("Step 4 of 4 command 5", [("expected", "6 was 1"), ("fault", "7 was 1")])
    assert shown() == fault
    page.press(Keys.LEFT)
    assert shown() == ("Step 3 of 4 command -1", [("", "1 was 2")] * 2)
    page.press(Keys.HOME + Keys.LEFT)
    assert shown() == ("Step 0 of 4 the new machine", [("", "0")] * 2)
    page.click(f'{card} [aria-label="Next step"]')
    assert shown() == ("Step 1 of 4 command 1", [("", "1 was 0")] * 2)
    page.click(f"{card} .step:nth-child(3)")
    assert page.text(f'{card} [aria-selected="true"]') == "2 1"
    page.press(Keys.END + Keys.RIGHT)
    assert shown() == fault


def test_the_command_is_copied(page, run):
    card = page.reveal(run.anchors["plain"])
    page.devtools("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    page.click(f"{card} .copy")
    assert page.run("return navigator.clipboard.readText()") == "crosshost trace plain 'five'\"'\"'s fault'"


def test_what_a_rule_allows_does_not_look_like_a_fault(page, run):
    card = page.reveal(run.anchors["rules"])
    rows = page.rows(card)
    assert marked(rows, "fault") == ["state.total"]
    assert marked(rows, "allowed") == ["state.mean", "state.order"]
    page.click(f'{card} .fold[aria-expanded="false"]')
    assert marked(page.rows(card), "allowed") == ["state.mean", "state.order.0", "state.order.1"]


def test_tagged_values_read_well_and_no_key_is_special(page, run):
    card = page.reveal(run.anchors["tagged"])
    rows = page.rows(card)
    assert rows["state.big"] == [("", "18446744073709551617n")] * 2
    assert rows["state.nan"] == [("", "NaN")] * 2
    assert rows['state."#set"'] == [("", "1")] * 2
    assert rows["state.raw"] == [("expected", "bytes(01ff)"), ("fault", "undefined")]
    assert rows["state.__proto__.constructor"] == [("expected", "0"), ("fault", "1")]
    assert "Set {2, 3}" in page.texts(f"{card} .differences td")


def test_a_crash_ends_its_hosts_frames(page, run):
    card = page.reveal(run.anchors["crash"])
    assert page.texts(f"{card} .frames thead th") == ["path", "python ", "node crashed"]
    assert page.rows(card)["state.total"] == [("", "120 was 119"), ("void", "")]
    assert page.text(f"{card} .earlier") == "21 earlier steps"
    assert "crash.ts:" in page.text(f"{card} samp")
    page.press(Keys.LEFT)
    assert page.rows(card)["state.total"] == [("", "119 was 118")] * 2


def test_errors_and_prints_are_shown(page, run):
    card = page.reveal(run.anchors["raises"])
    assert page.rows(card)["error"] == [
        ("expected", "raised ValueError: too few"),
        ("fault", "raised TypeError: a typo"),
    ]
    assert page.texts(f"{card} samp")[-1].strip() == "[node]\nabout to"


def test_a_stale_case_holds_the_golden_file_against_the_reference(page, run):
    card = page.reveal(run.anchors["stale"])
    assert page.texts(f"{card} .frames thead th") == ["path", "golden ", "python "]
    assert page.rows(card)["state.total"] == [("expected", "3"), ("fault", "5 was 1")]


def test_the_page_stands_alone(page, run):
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    addresses = re.findall(r'(?:src|href)="([^"]*)"', run.file.read_text(encoding="utf-8"))
    assert {address[:1] for address in addresses if not address.startswith("data:")} == {"#"}
    assert page.run("return [...document.links].filter((it) => !document.querySelector(it.hash)).length") == 0


def test_it_fits_a_phone(page, run):
    page.reveal(run.anchors["tagged"])
    page.devtools("Emulation.setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=1, mobile=False)
    try:
        overflowing = "return [...document.querySelectorAll('html, .card, .scroll')].filter((it) => "
        assert page.run(overflowing + "it.scrollWidth > it.clientWidth).map((it) => it.className)") == []
    finally:
        page.devtools("Emulation.clearDeviceMetricsOverride")


CONTRAST = """
const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4)
  .reduce((sum, it, n) => sum + it * [0.2126, 0.7152, 0.0722][n], 0.05);
const ground = (it) => { const { backgroundColor } = getComputedStyle(it);
  return backgroundColor === "rgba(0, 0, 0, 0)" ? ground(it.parentElement) : backgroundColor; };
const ratios = [...document.querySelectorAll("body *")].filter((it) => it.firstChild?.nodeType === Node.TEXT_NODE)
  .map((it) => luminance(getComputedStyle(it).color) / luminance(ground(it)));
return [luminance(ground(document.body)), Math.min(...ratios.map((it) => Math.max(it, 1 / it)))];
"""


def test_text_is_legible_in_light_and_dark(page):
    page.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    dark, in_dark = page.run(CONTRAST)
    page.click(".theme")
    light, in_light = page.run(CONTRAST)
    assert dark < 0.1 < 0.9 < light
    assert min(in_dark, in_light) >= 4.5


def test_causes_screenshots_and_what_a_search_covered(show, tmp_path):
    (tmp_path / "shot.png").write_bytes(PNG)
    (tmp_path / "private.txt").write_text("no image")
    cause = Cause("modulo-sign", True, ("a.py:3",), "Signs differ.", "Add the `divisor`.")
    suite = SuiteSummary("s", 1, 1, 0, (HostSummary("node", "20", 1),), explored=Explored(25, 1250, False))
    page = show(
        finding(1, 2, "state", cause=cause, screenshot=str(tmp_path / "shot.png")),
        finding(1, 2, "state", cause=Cause("off-by-one", False), screenshot=str(tmp_path / "private.txt")),
        finding(1, 2, "state", screenshot=str(tmp_path / "gone.png")),
        suites=(suite,),
        seed=0,
    )
    assert page.texts(".cause > *") == [
        "Confirmed cause modulo-sign at a.py:3",
        "Signs differ.",
        "Fix: Add the divisor.",
        "Unconfirmed hint off-by-one",
    ]
    assert page.run(
        "return Promise.all([...document.images].map((it) => it.decode().then(() => it.naturalWidth)))"
    ) == [1]
    assert "explored in part: 25 states, 1,250 transitions" in page.texts(".matrix small")
    assert "seed0" in page.texts("dl div")
    # With no timeline, the frames that were compared are shown.
    assert page.rows("#finding-3")["state"] == [("expected", "1"), ("fault", "2")]


def test_the_table_of_status_has_every_function_and_leads_to_its_findings(show):
    functions = (
        CallSummary("tax", 1200, 3, agreed=1196, both_raised=3, differed=1),
        CallSummary("<u>parse", 4, 4, both_raised=4),
        CallSummary("unused", 0, 0),
    )
    suite = SuiteSummary("s", 1, 1204, 0, (HostSummary("node", "20", 1204),), functions=functions)
    findings = [finding(1, 2, "state", suite="s", functions=(f"s.{name}",)) for name in ["other"] * 4 + ["tax"]]
    page = show(*findings, suites=(suite,))
    assert page.text(".module[open] .facts") == "3 functions: 1 differs, 1 never reached, 1 unproven"
    assert page.texts(".module tbody th") == ["tax", "<u>parse", "unused"]
    assert page.texts(".module tbody .badge") == ["differs", "unproven", "never reached"]
    assert "1,196\u00a0agreed" in page.text(".module tbody tr:first-child td:last-child")
    page.click(".module tbody .link")
    assert page.texts("#finding-5[open] > summary .badge") == ["divergence"]


def test_a_suite_s_row_counts_the_findings_that_it_shares(show):
    suites = tuple(SuiteSummary(name, 1, 1, 0, (HostSummary("node", "20", 1),)) for name in ("pricing", "cart"))
    shared = finding(1, 2, "state", suite="pricing", also_in=("cart",))
    page = show(shared, shared, finding(1, 2, "state", suite="cart"), suites=suites)
    assert page.texts(".matrix .badge") == ["2 findings", "3 findings"]


def test_each_host_has_a_column_unless_it_did_the_same_as_another(show):
    frames = {name: ({"result": None, "state": it},) for name, it in {"python": 1, "a": 2, "b": 2, "c": 1}.items()}
    page = show(finding(1, 2, "state", hosts=("a", "b"), timeline=Timeline(0, frames)))
    assert page.texts(".frames thead th") == ["path", "python ", "a, b ", "c "]
    assert page.rows("#finding-1")["state"] == [("expected", "1"), ("fault", "2"), ("", "1")]


def test_a_timeout_leaves_the_steps_before_it(show):
    before = ({"result": None, "state": 7},)
    hang = Finding("s", "c", ("node",), "timeout", "It hung.", 1, commands=(4.0,))
    page = show(replace(hang, timeline=Timeline(0, {"python": before, "node": before})))
    assert page.text(".caption") == "Step 1 of 1 command 4.0"
    assert page.texts(".frames th")[-1] == "node timed out"
    page.press(Keys.LEFT)
    assert page.rows("#finding-1")["state"] == [("", "7")] * 2


def test_a_fault_is_found_in_a_huge_frame_among_hundreds_of_findings(show, tmp_path):
    cells = [f"{n:0100}" for n in range(10_000)]
    wrong = [*cells[:9_000], "wrong", *cells[9_001:]]
    huge = finding({"cells": cells, "turn": 3}, {"cells": wrong, "turn": 3}, "state.cells[9000]")
    page = show(huge, *(finding(n, -1, "state", case=f"case {n}") for n in range(300)))
    assert (tmp_path / "page.html").stat().st_size < 400_000
    rows = page.rows("#finding-1")
    assert marked(rows, "fault") == ["state.cells.9000"]
    assert rows["state.turn"] == [("", "3")] * 2
    assert len(rows) < 50
    assert "more left out of this page" in page.text("#finding-1 .frames")
    page.click("#finding-1 .more")
    assert len(page.rows("#finding-1")) > len(rows)
    page.click("#finding-1 [type=checkbox]")
    assert list(page.rows("#finding-1")) == ["state", "state.cells", "state.cells.9000"]
    assert len(page.texts(".frames")) == 3
    page.click(".filter")
    page.press("case 299")
    assert page.texts(".finding:not([hidden]) h3") == ["s case 299"]


def test_the_deepest_frame_is_drawn(show):
    expected, actual = 1, 2
    for _ in range(250):
        expected, actual = [expected], [actual]
    page = show(finding(expected, actual, "state" + "[0]" * 250))
    assert marked(page.rows("#finding-1"), "fault") == ["state" + ".0" * 250]


@pytest.mark.parametrize(
    ("cases", "gaps", "headline"),
    [
        (1, (), "The hosts agree"),
        (0, (), "The run is incomplete"),
        (1, (Gap("s", "node", "it did not start"),), "The run is incomplete"),
    ],
)
def test_only_a_whole_run_is_called_agreement(cases, gaps, headline):
    suite = SuiteSummary("s", cases, cases, 0, (HostSummary("node", "20", cases),))
    assert f"<h1>{headline}</h1>" in render_html(Report((suite,), gaps=gaps))
