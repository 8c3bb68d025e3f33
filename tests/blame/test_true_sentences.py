"""What stands beside a guilty line is true of its finding, also beside other bugs and conventions."""

import re

import pytest

from support.projects import Project

QUOTE_PY = """
    def quote(count, price):
        net = count * price
        discount = 0
        if count >= 10:
            discount = int(str(net).ljust(3, "0")[:2])
        return {"net_total": net - discount, "is_bulk": count >= 10}
"""
QUOTE_TS = """
    export function quote(count: number, price: number) {
      const net = count * price;
      let discount = 0;
      if (count >= 10) {
        discount = [net, 7, 3].map((part) => part %% 11).length;
      }
      return %s;
    }
"""
QUOTES = [[count, price] for count in (1, 2, 9, 10, 11, 30) for price in (5, 12, 70)]
CONVENTIONS = {
    "camel": "{ netTotal: net - discount, isBulk: count >= 10 }",
    "wider": '{ net_total: net - discount, is_bulk: count >= 10, currency: "EUR" }',
    "wrapped": "{ ok: true, value: { net_total: net - discount, is_bulk: count >= 10 } }",
}
# The reference, the port and the calls of each suite.
SUITES = {
    **{name: (QUOTE_PY, QUOTE_TS % result, QUOTES) for name, result in CONVENTIONS.items()},
    "reducer": (
        """
        def quote(count, action):
            if action == "up":
                return count + 1
            if action == "down":
                return count - 1
            if action == "double":
                return count * 2
            return count
        """,
        """
        export function quote(count: number, action: string) {
          switch (action) {
            case "double":
              return count * 2;
            case "down":
              return count + 1;
            case "up":
              return 1 + count;
          }
          return count;
        }
        """,
        [[count, action] for count in (0, 3, 8) for action in ("up", "down", "double", "none")],
    ),
    "two_bugs": (
        """
        def quote(cents, day):
            amount = cents / 100
            if day >= 30:
                return -1
            return amount
        """,
        """
        export function quote(cents: number, day: number) {
          const amount = Math.ceil(cents / 100);
          if (day > 30) return -1;
          return amount;
        }
        """,
        [[950, 30], [950, 31], [100, 2], [300, 29], [250, 3], [120, 7], [400, 30], [700, 45]],
    ),
    "unused_helper": (
        "import zlib\ndef quote(seed, sides):\n    return zlib.adler32(bytes([seed])) % sides",
        """
        function plain(n: number) { return n; }
        function mixed(n: number) { return (n + 1) * 65537; }
        export function quote(seed: number, sides: number) {
          const state = plain(seed);
          return Math.abs(state) - sides * Math.floor(Math.abs(state) / sides);
        }
        """,
        [[seed, sides] for seed in (1, 2, 5, 40) for sides in (6, 20)],
    ),
    "two_functions": (
        """
        def width(text):
            return len(text.expandtabs(4))

        def title(text):
            return text.title()

        def quote(text, other):
            return f"{title(text)}:{width(other)}"
        """,
        """
        function width(text: string) {
          return text.split("\\t").join("    ").length;
        }
        function title(text: string) {
          return text.replace(/(^| )[a-z]/g, (start) => start.toUpperCase());
        }
        export function quote(text: string, other: string) {
          return `${title(text)}:${width(other)}`;
        }
        """,
        [["a b", "x"], ["ab", "\tx"], ["o'neil", "x"], ["a-b", "yy"], ["c", "a\tb"], ["d e", "abc\td"], ["x.y", ""]],
    ),
}
GUARDS_PY = """
    class Empty(Exception): ...
    class Locked(Exception): ...

    def quote(count, key):
        if not count:
            raise Empty("no items")
        if not key:
            raise Locked("no key")
        return count
"""
GUARDS_TS = """
    class Empty extends Error {}
    class Locked extends Error {}
    export function quote(count: number, key: string) {
      if (!count) throw new Empty("no items");
      if (!key) throw new Empty("no key");
      return count;
    }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sentences"))
    guards = GUARDS_PY, GUARDS_TS, [[0, ""], [0, "k"], [1, ""], [2, "k"], [3, ""]]
    for name, (python, port, calls) in {**SUITES, "guards": guards}.items():
        project.write(f"{name}.py", python)
        project.write(f"{name}.ts", port)
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}"\nport = "{name}.ts"\nonly = ["quote"]')
        project.write_cases(name, {f"c{at}": [{"call": "quote", "args": args}] for at, args in enumerate(calls)})
    project.configure('errors = { Empty = "Empty", Locked = "Locked" }')
    project.record()
    return project.verify()


def line_of(excerpt):
    return excerpt["lines"][int(excerpt["at"].rpartition(":")[2]) - excerpt["start"]].strip()


def test_every_sentence_names_only_what_its_lines_hold(run):
    blames = [finding["blame"] for finding in run.findings() if finding["blame"]]
    assert sum(bool(blame["why"]) for blame in blames) >= 5
    for blame in blames:
        shown = " ".join(line_of(blame[side]) for side in ("port", "reference") if blame[side])
        assert all(quoted in shown for quoted in re.findall("`(.+?)`", blame["why"])), blame
        assert set(re.findall(r"\w+\.ts:\d+", blame["why"])) <= set(blame["at"])


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_bug_beside_a_convention_gets_its_line(run, name):
    (bug,) = (finding for finding in run.findings(name) if not finding["convention"])
    (convention,) = (finding for finding in run.findings(name) if finding["convention"])
    assert line_of(bug["blame"]["port"]).startswith("discount = [net")
    assert (bug["count"], convention["count"]) == (9, len(QUOTES))


def test_the_python_line_is_of_the_branch_that_ran(run):
    blame = run.finding("reducer")["blame"]
    assert (blame["at"][0], line_of(blame["reference"])) == ("reducer.ts:7", "return count - 1")


def test_a_comparison_is_not_explained_by_another_bugs_value(run):
    whys = {finding["blame"]["at"][0]: finding["blame"]["why"] for finding in run.findings("two_bugs")}
    assert whys["two_bugs.ts:4"] == "the condition is True in Python and false here"


def test_a_wrong_class_of_error_is_shown_beside_pythons_raise(run):
    blame = run.finding("guards")["blame"]
    assert (blame["at"][0], line_of(blame["reference"])) == ("guards.ts:6", 'raise Locked("no key")')
    assert blame["why"] == "Python raises Locked, and this line throws Empty"


def test_a_line_that_pairs_with_none_is_shown_beside_the_function(run):
    blame = run.finding("unused_helper")["blame"]
    assert blame["at"][0] == "unused_helper.ts:5"
    assert blame["reference"]["isFunction"] and len(blame["reference"]["lines"]) == 2
    assert "(unused_helper.py:2, the paired function: no statement pairs with the line)" in run.out


def test_two_bugs_in_two_functions_are_two_findings_though_no_edit_mends_them(run):
    found = {finding["blame"]["at"][0]: sorted(finding["cases"]) for finding in run.findings("two_functions")}
    assert found == {"two_functions.ts:3": ["c4", "c5"], "two_functions.ts:6": ["c2", "c3", "c6"]}
