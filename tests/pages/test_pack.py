"""`pack` makes one file of any page, and `--self-check` a page that checks its own port."""

import json
import shutil
import wave

import pytest

from support.manual import follow
from support.pages_kit import add_page, browser, eventually
from support.projects import Project, counter_py, counter_ts

SITE = {
    "index.html": """<!doctype html>
        <html lang="en"><head><meta charset="iso-8859-1"><title>a <img src="no.png"> é</title>
        <meta http-equiv="Content-Security-Policy" content="script-src 'self'">
        <link rel="preconnect" href="https://fonts.invalid"><LINK REL="shortcut icon" HREF=art/dot.svg>
        <link rel="stylesheet" href="css/main.css?v=2"><link rel="stylesheet" href="css/print.css" media="print">
        <style>#inline { background: url( 'art/two words.svg' ) } /* url(no.png) */</style>
        <script type="importmap">{"imports": {"tally": "./js/tally.ts"}}</script>
        <script defer src="js/deferred.js"></script>
        <script type="module" src="/js/first.ts"></script>
        <script src="js/classic.js" integrity="sha256-x"></script><script src="js/typed.ts"></script>
        </head><body><!-- <script src="no.js"></script> -->
        <p id="sheet"></p><p id="imported"></p><p id="inline"></p><p id="set"></p>
        <p id="attribute" style="background: url(&quot;art/dot.svg&quot;)"></p>
        <textarea><img src="no.png"></textarea>
        <img src="art/two%20words.svg"> <img srcset="art/dot.svg 1x,art/dot.svg 2x">
        <picture><source srcset="art/dot.svg"><img alt=""></picture>
        <svg><use href="art/dot.svg#dot"/><image href="art/dot.svg"/></svg>
        <audio src="beep.wav"></audio><video poster="art/dot.svg"></video>
        <script>order.push(shout("inline"))</script>
        <script type="module">
          import { tally } from "tally";
          import { far } from "../far.js";
          import { packaged } from "packaged";
          order.push(`second ${tally()} ${far} ${packaged}`);
        </script>""",
    "css/main.css": """@import "deep/more.css" layer(base); @import url(print.css) print;
        #sheet { background: url(../art/dot.svg); --text: "</style> url(no.png)" }
        #set { background: image-set("../art/dot.svg" 1x) }
        @font-face { font-family: own; src: url("../own.woff2?#iefix") format("woff2") }""",
    "css/deep/more.css": '@import "../main.css"; #imported { background: url(../../art/dot.svg) }',
    "css/print.css": "p { display: none }",
    "css/module.css": "body { margin: 7px }",
    "js/classic.js": """var order = ["classic"], hostile = ["</script>", "<!-- <script>", /(?<!--)x/.test("x")];
        ({}).src = "a"; // fetch("no.json")""",
    "js/typed.ts": "function shout(text: string): string { return text.toUpperCase(); }",
    "js/deferred.js": 'window.sawBody = document.querySelector("audio") !== null;',
    "js/tally.ts": "let count: number = 0; export const tally = () => ++count;",
    "js/first.ts": """import { tally } from "./tally"; import "../css/module.css"; import dot from "../art/dot.svg";
        order.push(`first ${tally()}`); hostile.push(String.raw`<!-- <script> </script>`);
        document.body.append(Object.assign(new Image(), { src: dot }));""",
    "../far.js": 'export const far = "far";',
    "../node_modules/packaged/index.js": 'exports.packaged = "packaged";',
    "art/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"><circle id="dot" r="3"/></svg>',
    "art/two words.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>',
    "own.woff2": "font",
}
RAISING = counter_py("if command == 5: raise KeyError")
LISTING = counter_py().replace('{"total": self.total}', '{"total": self.total, "list": [1, 2, 2]}')
RULES = 'compare = { state = { abs = 0.01 }, "state.list" = "unordered", "state.debug" = "ignore" }'


def throwing(error, errors=""):
    port = counter_ts(f"if (command === 5) throw new {error}()")
    return {"python": RAISING, "port": port, "settings": errors and f"errors = {{ {errors} }}"}


def ruled(total="this.total + 0.001", items="[2, 1, 2.001]", rules=RULES):
    port = counter_ts(snapshot=f"{{ total: {total}, list: {items}, debug: 1 }}")
    return {"python": LISTING, "port": port, "settings": rules}


SELF_CHECKS = {
    "right": ({"settings": "generate = { cases = 5, steps = 4 }"}, "agree", "6 cases"),
    "wrong": ({"port": counter_ts("if (command === 5) command = 4")}, "differ", "step 2: state.total is 5"),
    "generated": (
        {"port": counter_ts("if (command < 0) command = 0"), "settings": "generate = { cases = 9, steps = 9 }"},
        "differ",
        "generated-",
    ),
    "windowed": ({"port": counter_ts(top="window.seen = true;")}, "agree", "3 steps"),
    "erring": (throwing("RangeError"), "agree", "3 steps"),
    "typo": (throwing("TypeError"), "differ", "raised KeyError, and the port TypeError"),
    "ancestor": (throwing("SyntaxError", 'LookupError = "RangeError"'), "differ", "SyntaxError"),
    "tolerated": (ruled(), "agree", "3 steps"),
    "beyond": (ruled(total="this.total + 0.1"), "differ", "state.total"),
    "multiset": (ruled(items="[1, 1, 2]"), "differ", "state.list"),
    "lifted": (ruled(rules=RULES.replace("{ state", '{ "state.total" = "exact", state')), "differ", "state.total"),
    "crashing": ({"port": counter_ts(snapshot="this.missing.total")}, "differ", "snapshot() threw TypeError"),
    "hanging": ({"port": counter_ts("while (command === 5);"), "settings": "timeout = 2"}, "differ", "more than 2 s"),
    "stuck": (
        {
            "port": counter_ts("while (command === 5);"),
            "settings": "timeout = 1",
            "cases": {"first": [5], "second": [1], "third": [1]},
        },
        "differ",
        "at least 1 of 3 cases",
    ),
    "unloadable": ({"port": counter_ts(top='throw new Error("no");')}, "incomplete", "can't be loaded"),
    "empty": ({"cases": {}}, "incomplete", "there is no case"),
    "raising": ({**throwing("RangeError"), "cases": {"five": [5]}}, "incomplete", "every step raised"),
}


@pytest.fixture(scope="module")
def web():
    with browser() as web:
        yield web


@pytest.fixture(scope="module")
def self_checking(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("self-check"), 'hosts = ["node"]\ntimeout = 60')
    for name, (options, _, _) in SELF_CHECKS.items():
        project.add(name, **{"cases": {"</script>": [1, 5, 1]}, **options})
    add_page(project, "paged")
    project.run("record")
    result = project.run("pack", "--self-check")
    assert result.exit == 0, result.text
    return project


def verdict(web, file):
    web.get(file.as_uri())
    panel = eventually(web, 'document.querySelector("#crosshost-verdict:not([data-status=running])")')
    return panel.get_attribute("data-status"), panel.text


def test_a_page_works_with_its_sources_gone(project, web):
    project.add("site", settings='page = "src/site/index.html"')
    for name, text in SITE.items():
        project.write(f"src/site/{name}", text)
    with wave.open(str(project.root / "src/site/beep.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    result = project.run("pack", "--out", "packed")
    assert result.exit == 0, result.text
    shutil.rmtree(project.root / "src")
    web.get((project.root / "packed/site.html").as_uri())

    def value(expression):
        return web.execute_script(f"return {expression}")

    assert value("order") == ["classic", "INLINE", "first 1", "second 2 far packaged"]
    assert value("hostile") == ["</script>", "<!-- <script>", True, "<!-- <script> </script>"]
    assert value("[sawBody, document.title, document.compatMode]") == [True, 'a <img src="no.png"> é', "CSS1Compat"]
    assert value('document.querySelector("textarea").value') == '<img src="no.png">'
    assert value("[...document.images].map((it) => it.naturalWidth > 0)") == [True] * 4
    styles = value('[...document.querySelectorAll("p")].map(getComputedStyle).map((it) => [it.display, it.background])')
    assert [(display, "data:image/svg+xml" in image) for display, image in styles] == [("block", True)] * 5
    assert value("getComputedStyle(document.body).margin") == "7px"
    assert value('document.querySelector("use").getBBox().width') == 6
    assert eventually(web, 'document.querySelector("audio").duration') == 1
    assert value('performance.getEntriesByType("resource").map((it) => it.name)') == []
    text = (project.root / "packed/site.html").read_text()
    assert "data:font/woff2;base64,Zm9udA==" in text
    assert 'poster="data:' in text
    assert 'rel="shortcut icon" href="data:' in text
    assert "fonts.invalid" not in text


def test_all_that_cannot_be_inlined_is_named_with_its_place(project):
    project.add("site", settings='page = "index.html"')
    lines = [
        '<script src="https://cdn.invalid/a.js"></script>',
        '<link rel="stylesheet" href="style.css"><img alt=""',
        '  src="gone.png">',
        '<iframe src="other.html"></iframe>',
        '<script type="module" src="main.js"></script><script type="module">',
        'fetch("levels.json")</script>',
    ]
    project.write("index.html", "\n".join(lines))
    project.write("style.css", '@import "//fonts.invalid/css";\n\na { background: url(lost.png) }')
    project.write("main.js", '\nimport "https://cdn.invalid/b.js";\nnew Worker(new URL("w.js", import.meta.url));')
    result = project.run("pack")
    assert result.exit == 2
    for named in (
        "index.html:1: https://cdn.invalid/a.js",
        "style.css:1: //fonts.invalid/css",
        "style.css:3: lost.png",
        "index.html:3: gone.png",
        "index.html:4: other.html",
        "index.html:6: levels.json",
        "main.js:2: https://cdn.invalid/b.js",
        "main.js:3: w.js",
    ):
        assert f"{named} can't be inlined" in result.text
    assert not (project.root / "dist").exists()


@pytest.mark.parametrize(
    ("page", "options", "words"),
    [
        ("missing.html", [], "is not an HTML file"),
        ("site.html", [], 'site.html:3: a module can\'t be inlined: Could not resolve "./gone.js"'),
        ("site.html", ["--out=."], "would overwrite"),
    ],
)
def test_bad_input_is_refused(project, page, options, words):
    project.add("site", settings=f'page = "{page}"')
    source = project.write("site.html", text := '<p>\n<script type="module">\nimport "./gone.js";</script>')
    result = project.run("pack", *options)
    assert result.exit == 2
    assert words in result.text
    assert source.read_text() == text


@pytest.mark.parametrize("suite", SELF_CHECKS)
def test_the_self_check_gives_the_right_verdict(self_checking, web, suite):
    _, expected, words = SELF_CHECKS[suite]
    status, text = verdict(web, self_checking.root / f"dist/{suite}.html")
    assert status == expected, text
    assert words in text


def test_a_self_checking_page_can_still_be_played(self_checking, web):
    assert verdict(web, self_checking.root / "dist/paged.html")[0] == "agree"
    assert web.execute_script("return crosshostMount({ start: 3 })()") == {"total": 3}


def test_only_the_self_check_holds_digests(self_checking, web):
    assert self_checking.run("pack", "right", "paged", "--out=plain").exit == 0
    for suite in ("right", "paged"):
        digest = json.loads(self_checking.golden(suite).read_text().splitlines()[1])["digests"][:8]
        assert digest in (self_checking.root / f"dist/{suite}.html").read_text()
        assert digest not in (self_checking.root / f"plain/{suite}.html").read_text()
    web.get((self_checking.root / "plain/right.html").as_uri())
    assert "it checks nothing" in web.execute_script("return document.body.innerText")


def test_a_stale_golden_file_is_not_embedded(project):
    project.add(cases={"adds": [1, 5]}).record()
    project.write("counter.py", counter_py("command *= 2"))
    result = project.run("pack", "--self-check")
    assert result.exit == 2
    assert "stale" in result.text


def test_the_manual(tmp_path):
    assert follow("docs/pages.md", tmp_path) >= 4
