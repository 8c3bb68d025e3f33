"""The table of status and `verify --only`, on a library that is half ported."""

import json

import pytest

from support.projects import Project

MODULE_PY = """
def right(n): return n + 1
def wrong(n): return n * 2
def late_right(n): return n - 1
def late_wrong(n): return n - 2
def unported(n): return n
def uncalled(n): return n
def uncalled_unported(n): return n
def rejects(n): raise ValueError(n)
def excused(n): return n
"""
MODULE_TS = """
export const right = (n: number) => n + 1;
export const wrong = (n: number) => n * 3;
export const late_right = (n: number) => n - 1;
export const late_wrong = (n: number) => n;
export const uncalled = (n: number) => n;
export const rejects = (n: number) => { throw new Error(`${n}`); };
export const excused = (n: number) => n + 1;
"""
CART_PY = """
class Cart:
    def __init__(self): self.sum = 0
    def add(self, n): self.sum += n
    def discount(self, n): self.sum -= n
    def gift(self): self.sum = 0
    def total(self): return self.sum
    def double(self): return 2 * self.sum
    def tax(self): return self.sum + 1
"""
CART_TS = """
export class Cart {
  sum = 0;
  add(n: number) { this.sum += n; }
  discount(n: number) { this.sum += n; }
  total() { return this.sum; }
  double() { return this.sum; }
  tax() { return 1; }
}
"""


def calls(*steps):
    return [{"call": name, "args": args} for name, *args in steps]


def add_module(project, name, python, port, cases, settings=""):
    project.write(f"{name}.py", python)
    project.write(f"{name}.ts", port)
    project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}"\nport = "{name}.ts"\n{settings}')
    project.write_cases(name, cases)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("status"), 'hosts = ["node"]\nexplain = 0')
    cases = {
        "mixed": calls(("unported", 1), ("wrong", 1), ("right", 1), ("rejects", 1)),
        "plain": calls(("right", 2), ("late_wrong", 1)),
    }
    add_module(project, "maths", MODULE_PY.replace("def excused", "def _excused"), MODULE_TS, cases)
    cases = {"after": calls(("wrong", 1), ("late_right", 1), ("late_wrong", 1))}
    add_module(project, "later", MODULE_PY, MODULE_TS, cases, 'only = ["wrong", "late_*"]')
    known = 'only = ["right", "excused"]\nknown = [{ reason = "off by one", calls = ["excused"] }]'
    add_module(project, "lenient", MODULE_PY, MODULE_TS, {"one": calls(("excused", 1), ("right", 1))}, known)
    ignoring = 'only = ["wrong"]\ncompare = { result = "ignore" }'
    add_module(project, "blind", MODULE_PY, MODULE_TS, {"one": calls(("wrong", 1))}, ignoring)
    cases = {
        "discounted": calls(("add", 5), ("discount", 1), ("total",), ("double",)),
        "gifted": calls(("add", 7), ("gift",), ("total",)),
        "taxed": calls(("discount", 3), ("tax",)),
    }
    project.add("cart", CART_PY, CART_TS, cases=cases, export="Cart")
    known = 'only = ["add", "total"]\nknown = [{ reason = "own ids", paths = ["state.id"] }]'
    python = CART_PY.replace("(self): self.sum = 0", "(self): self.sum = self.id = 0", 1)
    port, cases = CART_TS.replace("sum = 0;", "sum = 0; id = 1;"), {"one": calls(("add", 1), ("total",))}
    project.add("numbered", python, port, cases=cases, settings=known, export="Cart")
    project.run("record")
    return project


@pytest.fixture(scope="module")
def whole(library):
    return library.verify()


def statuses(result, suite):
    return {function["name"]: function["status"] for function in result.suite(suite)["functions"]}


def test_a_function_agrees_only_if_a_call_of_it_returned_alike(whole):
    assert statuses(whole, "maths") == {
        "right": "agrees",
        "wrong": "differs",
        "late_right": "never-reached",
        "late_wrong": "differs",
        "unported": "no-twin",
        "uncalled": "never-reached",
        "uncalled_unported": "no-twin",
        "rejects": "unproven",
    }
    assert statuses(whole, "lenient") == {"right": "agrees", "excused": "known"}
    assert statuses(whole, "numbered") == {"__init__": "known", "add": "agrees", "total": "agrees"}
    assert statuses(whole, "blind") == {"wrong": "unproven"}
    assert [suite["status"] for suite in whole.report["suites"]] == [
        "differs",
        "differs",
        "known",
        "unproven",
        "differs",
        "known",
    ]


def test_after_a_difference_a_function_is_still_compared_and_a_method_is_not(whole):
    assert statuses(whole, "later") == {"wrong": "differs", "late_right": "agrees", "late_wrong": "differs"}
    hidden = dict.fromkeys(["total", "double", "tax"], "never-reached")
    assert statuses(whole, "cart") == hidden | {
        "__init__": "agrees",
        "add": "agrees",
        "discount": "differs",
        "gift": "no-twin",
    }


def test_a_row_leads_to_its_findings_and_the_terminal_names_only_what_is_wrong(whole):
    (discount,) = (one for one in whole.suite("cart")["functions"] if one["name"] == "discount")
    assert {whole.findings()[index]["suite"] for index in discount["findings"]} == {"cart"}
    assert whole.report["totals"]["functions"]["differs"] == 5
    table = whole.out[whole.out.index("24 functions: 7 agree, 5 differ, 3 have no twin") :]
    assert "maths: wrong and late_wrong" in table and "lenient: right" not in table


def test_shards_merge_to_the_same_table_and_a_missing_one_leaves_nothing_agreed(library, whole):
    for index in (1, 2):
        library.run("verify", "maths", "cart", "--shard", f"{index}/2", "--json", f"{index}.json")
    merged = library.report("merge", "1.json", "2.json")
    for suite in ("maths", "cart"):
        ours, theirs = (
            [one | {"findings": bool(one["findings"])} for one in run.suite(suite)["functions"]]
            for run in (merged, whole)
        )
        assert ours == theirs
    assert library.report("merge", "1.json").report["totals"]["functions"]["agrees"] == 0


def test_only_passes_over_other_functions_and_the_json_has_standard_output_to_itself(library):
    result = library.run("verify", "--only", "right", "--only", "Cart.total", "--json", "-")
    report = json.loads(result.out)
    assert (result.exit, report["only"]) == (0, ["right", "Cart.total"]), result.text
    agreed = {(suite["name"], one["name"]): one["agreed"] for suite in report["suites"] for one in suite["functions"]}
    assert agreed == {("maths", "right"): 2, ("lenient", "right"): 1, ("cart", "total"): 2, ("numbered", "total"): 1}
    assert "Only right and Cart.total were checked." in result.err and "discount() and gift()" in result.err


def test_only_finds_the_difference_that_another_hid(library):
    result = library.verify("--only", "double", "--only", "later.late_wrong")
    found = {one["suite"]: [command["call"] for command in one["commands"]] for one in result.findings()}
    assert (result.exit, found) == (1, {"later": ["late_right", "late_wrong"], "cart": ["add", "total", "double"]})


def test_only_never_passes_what_was_not_really_checked(library):
    names = ["maths.uncalled", "excused", "tax", "blind.wrong"]
    result = library.verify(*(f"--only={name}" for name in names))
    gaps = {gap["suite"]: gap["message"] for gap in result.report["gaps"]}
    assert (result.exit, set(gaps)) == (3, {"maths", "lenient", "blind", "cart"}), result.text
    assert "no case calls it" in gaps["maths"] and "a stub would pass" in gaps["cart"]
    assert result.report["totals"]["functions"]["agrees"] == 0


@pytest.mark.parametrize(("name", "meant"), [("maths.rihgt", "maths.right"), ("mahts.right", "maths.right")])
def test_an_unknown_name_gets_a_hint(library, name, meant):
    result = library.run("verify", "--only", name)
    assert (result.exit, f'Did you mean "{meant}"?' in result.err) == (2, True), result.text


def test_only_gets_past_a_function_that_hangs_and_keeps_the_calls_that_set_it_up(project):
    python = "seen = []\ndef stuck(): return 0\ndef put(n): seen[:] = [n]\ndef get(): return seen[0]"
    port = """
        let seen = 0;
        export function stuck() { for (;;); }
        export function put(n: number) { seen = n; return null; }
        export const get = () => seen;
    """
    cases = {f"case {n}": calls(("put", n), ("stuck",), ("get",)) for n in range(8)}
    add_module(project, "store", python, port, cases, "timeout = 1")
    project.run("record")
    result = project.verify("--only", "get", "--explain", "0")
    assert (result.exit, [one["agreed"] for one in result.suite("store")["functions"]]) == (0, [8]), result.text
