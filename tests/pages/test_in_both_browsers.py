"""Reading the HTML report and a self-check page, in Chromium and in Firefox."""

from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Keys

from crosshost.findings import Blame, Excerpt, Finding, HostSummary, Report, SuiteSummary, Timeline
from crosshost.report.html_report import render_html
from support.pages_kit import BUTTONS, add_page, browser, eventually
from support.projects import Project, counter_ts, require_firefox

SPEC = {"seed": 1, "cards": [{"id": f"card {n}", "cost": n, "tags": ["a", "b"]} for n in range(3)], "empty": {}}


def finding(suite):
    def frames(last):
        return tuple({"result": None, "state": dict.fromkeys("abcdefgh", total)} for total in (0, 1, 2, last))

    right, wrong = frames(3), frames(4)
    compared = {"expected": right[-1], "actual": wrong[-1], "timeline": Timeline(0, {"python": right, "node": wrong})}
    message = "It differs.\n" * 12
    return Finding(suite, "c", ("node",), "divergence", message, 3, spec=SPEC, commands=(1, 1, 1), **compared)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def web(request):
    if request.param == "firefox":
        require_firefox()
    with browser(request.param) as web:
        yield web


@pytest.fixture
def report(web, tmp_path):
    suites = tuple(SuiteSummary(name, 1, 3, 0, (HostSummary("node", "20", 3),)) for name in "abcd")
    file = tmp_path / "report.html"
    file.write_text(render_html(Report(suites, tuple(map(finding, "abcd")))), encoding="utf-8")
    web.get(file.as_uri())
    return web


@pytest.fixture(scope="module")
def self_check(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("panel"), 'hosts = ["node"]\ntimeout = 60')
    body = f'<body style="margin: 0; height: 100vh; display: grid">{BUTTONS}'
    cases = {f"case {n}": [1] * n + [5] for n in range(20)}
    add_page(project, "wrong", body, port=counter_ts("if (command === 5) command = 4"), cases=cases)
    project.record()
    assert project.run("pack", "--self-check").exit == 0
    return project.root / "dist/wrong.html"


def find(web, selector):
    return web.find_element("css selector", selector)


def steps_after(web, key):
    """The step that each of the open findings shows."""
    ActionChains(web).send_keys(key).perform()
    return web.execute_script(
        "return [...document.querySelectorAll('[aria-selected=true] b')].map((b) => +b.innerText)"
    )


def scroll_to(web, selector):
    web.execute_script("arguments[0].scrollIntoView()", find(web, selector))


def test_keys_step_the_finding_that_is_in_sight(report):
    find(report, '#finding-1 [aria-label="Previous step"]').click()
    assert steps_after(report, Keys.LEFT) == [1, 3, 3]
    scroll_to(report, "#finding-2 .timeline")
    assert steps_after(report, Keys.LEFT) == [1, 2, 3]
    scroll_to(report, "#finding-3 .timeline")
    assert steps_after(report, Keys.HOME) == [1, 2, 0]


def test_home_steps_though_nothing_has_the_focus(report):
    scroll_to(report, "#finding-2 .timeline")
    assert steps_after(report, Keys.HOME) == [3, 0, 3]
    assert report.execute_script("return scrollY") > 500


@pytest.fixture
def narrow(web, tmp_path):
    """One finding whose steps differ much in height, and whose code is too long for its boxes."""
    frames = tuple({"result": None, "state": {f"key {n}": step for n in range(1 + step % 3 * 6)}} for step in range(8))
    commands = tuple({"call": "line_total", "args": ["long words " * (1 + step % 2 * 20)]} for step in range(7))
    lines = tuple(f"const total{n} = {'price * quantity + ' * 6}0;" for n in range(35))
    patch = "--- a\n+++ b\n" + "".join(f"{'+' if n == 30 else ' '}{line}\n" for n, line in enumerate(lines))
    cases = tuple(f"generated-{n}" for n in range(60, 0, -1))
    long = replace(
        finding("a"),
        step=7,
        spec={},
        commands=commands,
        expected=frames[-1],
        actual=frames[-1],
        timeline=Timeline(0, {"python": frames, "node": frames}),
        blame=Blame(("a.ts:30",), True, patch, port=Excerpt("a.ts:30", 1, lines)),
        count=len(cases),
        cases=cases,
    )
    file = tmp_path / "report.html"
    file.write_text(render_html(Report(findings=(long,))), encoding="utf-8")
    web.get(file.as_uri())
    web.execute_script("document.body.style.width = '390px'")
    return web


def test_wrapped_lines_of_code_never_overlap(narrow):
    boxes = narrow.execute_script(
        """return [...document.querySelectorAll('.blame pre')].map((box) => {
          const texts = [...box.children].map((line) => {
            const range = new Range(); range.selectNodeContents(line); return range.getBoundingClientRect(); });
          const overlaps = texts.filter((text, n) => n && text.top < texts[n - 1].bottom - 1).length;
          return [overlaps, box.scrollTop > 0, box.scrollWidth > box.clientWidth]; })"""
    )
    assert boxes == [[0, True, False]] * 2


@pytest.mark.parametrize("block", ["center", "start"])
def test_a_button_stays_under_the_mouse(narrow, block):
    back = find(narrow, '[aria-label="Previous step"]')
    narrow.execute_script("arguments[0].scrollIntoView({block: arguments[1]})", back, block)
    ActionChains(narrow, duration=0).move_to_element(back).perform()
    steps = []
    for _ in range(4):
        ActionChains(narrow, duration=0).click().perform()
        steps.append(find(narrow, "[aria-selected=true] b").get_property("textContent"))
    assert steps == ["6", "5", "4", "3"]
    assert find(narrow, "[aria-selected=true] span").get_property("textContent") == "line_total(…)"


@pytest.mark.parametrize("selector", [".cases ol", ".blame > figure pre"])
def test_end_scrolls_the_box_that_has_the_focus(narrow, selector):
    find(narrow, ".cases summary").click()
    assert find(narrow, ".cases ol").text.split()[8:11] == ["generated-9", "generated-10", "generated-11"]
    box = find(narrow, selector)
    narrow.execute_script("arguments[0].scrollTop = 0; arguments[0].focus()", box)
    ActionChains(narrow).send_keys(Keys.END).perform()
    eventually(narrow, f"document.querySelector({selector!r}).scrollTop > 100")
    assert narrow.switch_to.active_element == box


def test_a_timeline_that_is_off_screen_ignores_the_keys(narrow):
    narrow.execute_script("document.querySelector('.body').style.paddingBottom = '200vh'; scrollTo(0, 1e6)")
    assert steps_after(narrow, Keys.LEFT) == [7]
    assert narrow.switch_to.active_element.tag_name == "body"


def test_back_returns_to_the_table(report):
    def follow(number):
        find(report, f'.matrix a[href="#finding-{number}"]').click()
        eventually(report, "scrollY > 500 && document.querySelector(':target .frames')")

    def is_back_at_the_table():
        report.back()
        return report.execute_script("return new Promise((done) => setTimeout(() => done(scrollY < 200), 200))")

    follow(2)
    assert is_back_at_the_table()
    # Now the address before names a finding too.
    follow(2)
    report.execute_script("scrollTo(0, 0)")
    follow(4)
    assert is_back_at_the_table()


def test_the_theme_outlasts_a_reload(report):
    def background():
        return find(report, "body").value_of_css_property("background-color")

    before = background()
    find(report, ".theme").click()
    chosen = background()
    report.refresh()
    assert background() == chosen != before


def test_a_long_spec_patch_is_indented(report):
    find(report, "#finding-1 .inputs summary").click()
    assert find(report, "#finding-1 .inputs pre").text.splitlines() == [
        "{",
        "  seed: 1,",
        "  cards: [",
        '    {id: "card 0", cost: 0, tags: ["a", "b"]},',
        '    {id: "card 1", cost: 1, tags: ["a", "b"]},',
        '    {id: "card 2", cost: 2, tags: ["a", "b"]}',
        "  ],",
        "  empty: {}",
        "}",
    ]


def test_the_verdict_lists_every_case_and_covers_nothing(web, self_check):
    web.get(self_check.as_uri())
    panel = eventually(web, 'document.querySelector("#crosshost-verdict[data-status=differ]")')
    last, more = find(web, "#crosshost-verdict details p:last-child"), find(web, "#crosshost-verdict details summary")
    assert not web.execute_script("return arguments[0].checkVisibility()", last)
    assert more.get_property("textContent") == "and 10 more"
    more.click()
    assert web.execute_script("return arguments[0].checkVisibility()", last)
    assert last.get_property("textContent").startswith('Case "case 19"')
    control = find(web, "[data-command]")
    assert panel.rect["y"] + panel.rect["height"] <= control.rect["y"] + 1
    find(web, "#crosshost-verdict button").click()
    assert control.rect["y"] == 0
