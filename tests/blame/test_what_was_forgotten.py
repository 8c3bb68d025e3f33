"""Omissions in a port that shares no private names with its reference, so that nothing can be copied over."""

import ast

import pytest

from crosshost.mutation.of_reference import overlay_of, reference_edits
from crosshost.suite.statement import Statement
from support.projects import Project

REFERENCE = """
    class Machine:
        def __init__(self, spec):
            self._vouchers, self._debt, self._visits = [], 0, 0

        def _grant(self, item):
            if item not in self._vouchers:
                self._vouchers.append(item)
            return len(self._vouchers)

        def _buy(self, item, cents):
            if item in self._vouchers:
                cents //= 2
                self._vouchers.remove(item)
            self._debt += cents
            return cents

        def _pay(self, cents):
            self._debt = max(self._debt - cents, 0)
            if self._debt == 0 and cents > 50:
                self._visits += 1
            return self._visits

        def step(self, command):
            verb, item, cents = command
            if verb == "grant":
                return self._grant(item)
            return self._buy(item, cents) if verb == "buy" else self._pay(cents)

        def snapshot(self):
            return {"owed": self._debt}

        def commands(self):
            return [[verb, item, cents] for verb in ("grant", "buy", "pay") for item in "ab" for cents in (30, 85)]
"""
PORT = """export class Machine {
  #offers = new Set<string>();
  #tab = { open: 0, stars: 0 };

  #order(article: string, amount: number) {
    const isReduced = this.#offers.has(article);
    const price = isReduced ? Math.floor(amount / 2) : amount;
    this.#tab.open += price;
    this.#offers.delete(article);
    return price;
  }

  #settle(amount: number) {
    this.#tab.open = Math.max(this.#tab.open - amount, 0);
    const isGenerous = !this.#tab.open && amount > 50;
    this.#tab.stars += Number(isGenerous);
    return this.#tab.stars;
  }

  step([action, article, amount]: [string, string, number]) {
    if (action === "grant") return this.#offers.add(article).size;
    if (action === "buy") return this.#order(article, amount);
    return this.#settle(amount);
  }

  snapshot() {
    return { owed: this.#tab.open };
  }
}
"""
MISTAKES = {
    "statement": ("    this.#offers.delete(article);\n", ""),
    "bound": ("Math.max(this.#tab.open - amount, 0)", "this.#tab.open - amount"),
    "condition": (" && amount > 50", ""),
}
# With Python's names, the missing statement is Python's own, and so has a reason.
SAME_NAMES = (
    PORT.replace(*MISTAKES["statement"])
    .replace("const isReduced = this.#offers.has(article);", "if (this.#offers.has(article)) {")
    .replace("const price = isReduced ? Math.floor(amount / 2) : amount;", "  amount = Math.floor(amount / 2);\n    }")
    .replace("#offers", "#vouchers")
    .replace("article", "item")
    .replace("amount", "cents")
    .replace("price", "cents")
)
TABLE = "def f(sign, a, b):\n    return {'+': a + b, '/': a // b}[sign]\n"
TABLE_PORT = """const OPERATIONS = new Map<string, (x: number, y: number) => number>([
  ["+", (x, y) => x + y],
  ["/", (x, y) => Math.trunc(x / y)],
]);
export const f = (sign: string, a: number, b: number) => OPERATIONS.get(sign)!(a, b);
"""
PILES = """
    from itertools import accumulate

    def f(piles):
        sums = [list(accumulate(pile)) for pile in piles]
        best = 0
        for row in sums:
            for at in range(len(row)):
                best = max(best, row[at])
        return best
"""
PILES_PORT = """export function f(piles: number[][]) {
  const sums: any[] = piles.map(function (pile) {
    return pile.reduce((a, b) => a + b, 0);
  });
  let best = 0;
  for (const row of sums) {
    for (let at = 0; at < row.length; at++) best = Math.max(best, row[at]);
  }
  return best;
}
"""
GUARDED = """
    from pathlib import Path

    def f(n):
        if n > 10**9:
            Path("keep.txt").unlink()
            Path("made.txt").write_text("made")
        return n if n < 7 and n != 3 else 0
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("forgotten"))
    for name, (right, wrong) in MISTAKES.items():
        project.add(name, REFERENCE, PORT.replace(right, wrong), settings="generate = { cases = 40, steps = 10 }")
    project.add("named", REFERENCE, SAME_NAMES, settings="generate = { cases = 40, steps = 10 }")
    project.add("table", TABLE, TABLE_PORT, cases={"sum": [["+", 1, 2]], "share": [["/", -7, 2]]}, export="f")
    port = "export const f = (x: number) => (x === 3 ? 0 : x);\n"
    project.add("guarded", GUARDED, port, cases={"low": [[2], [3]], "high": [[9], [20]]}, export="f")
    project.add("piles", PILES, PILES_PORT, cases={"two": [[[[1, 5, -2], [3, -1]]]], "none": [[[]]]}, export="f")
    project.write("keep.txt", "kept")
    project.record()
    return project, project.verify()


def line_with(name):
    (line,) = (line for line in PORT.splitlines() if MISTAKES[name][0].strip() in line)
    return line, f"{name}.ts:{PORT.splitlines().index(line) + 1}"


def test_the_patch_restores_a_bound(shop):
    blame, (line, at) = shop[1].finding("bound")["blame"], line_with("bound")
    assert f"\n+{line}\n" in blame["patch"]
    assert blame["at"][0] == at


def test_a_statement_under_other_names_gets_its_line_and_no_patch(shop):
    blame = shop[1].finding("statement")["blame"]
    assert (blame["at"][0], blame["patch"]) == (line_with("statement")[1], None)
    assert blame["reference"]["at"] == "statement.py:14"


def test_an_added_statement_is_shown_beside_the_one_that_it_stands_for(shop):
    blame = shop[1].finding("named")["blame"]
    assert "\n+      this.#vouchers.delete(item);\n" in blame["patch"]
    assert (blame["why"], blame["reference"]["at"]) == ("a statement is missing before this line", "named.py:14")


def test_a_loop_that_the_port_has_is_not_called_missing(shop):
    blame = shop[1].finding("piles")["blame"]
    assert "without" not in blame["why"]
    assert "piles.ts:3" in blame["at"]


def test_with_no_patch_it_is_one_finding_that_says_what_is_missing(shop):
    blame = shop[1].finding("condition")["blame"]
    # The condition is worked out on one line, and used on the next.
    assert (set(blame["at"][:2]), blame["patch"]) == ({"condition.ts:15", "condition.ts:16"}, None)
    assert blame["why"].endswith("the port acts as the reference would without `cents > 50`")
    assert blame["reference"]["at"] == "condition.py:20"


def test_a_function_in_a_table_is_traced(shop):
    assert '+  ["/", (x, y) => Math.floor(x / y)],' in shop[1].finding("table")["blame"]["patch"]


def test_an_edited_reference_touches_no_file(shop):
    project, result = shop
    assert "without `n < 7`" in result.finding("guarded")["blame"]["why"]
    assert (project.root / "keep.txt").exists()
    assert not (project.root / "made.txt").exists()


def test_every_edit_of_the_reference_is_valid_python(tmp_path):
    source = """def f(café, rows):
    if 0 < len(rows) < 9 and not café: return f"é{max(rows):02d}", -1
    elif rows[1:]:
        rows.sort(key=lambda row: (-row.a, row.b), reverse=True)
    total = sum(row for row in set(rows) if row) + (
        rows.pop(0) if café else 1
    )
    total *= 2
"""
    file = tmp_path / "f.py"
    file.write_bytes(("\ufeff" + source.replace("\n", "\r\n")).encode())
    edits = list(reference_edits(Statement(str(file), line, "f", "simple", "") for line in (2, 3, 4, 5, 8)))
    trees = {ast.dump(ast.parse(overlay_of([edit])[str(file)])) for edit in edits}
    assert ast.dump(ast.parse(source)) not in trees
    assert {"without `not café`", "without `row.b`", "without `reverse=True`"} <= {edit.words for edit in edits}
