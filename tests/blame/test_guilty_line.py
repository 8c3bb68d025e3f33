import json

import pytest

from support.projects import Project, counter_py, counter_ts

SHOP_PY = """
from fees import fee

class Machine:
    def __init__(self, spec):
        self._visits, self.paid = 0, 0

    def step(self, command):
        kind, amount = command
        if kind == "visit":
            self._visits += amount
        elif kind == "pay":
            discount = 25 if self._visits >= 3 else 0
            self.paid += amount - discount + fee(amount)

    def snapshot(self):
        return {"paid": self.paid}

    def commands(self):
        return [["visit", 1], ["visit", 2], ["pay", 40], ["pay", 100], ["pay", 250]]
"""
SHOP_TS = """import { fee } from "./lib/fees";

export class Machine {
  #visits = 0;
  paid = 0;

  async step([kind, amount]: [string, number]): Promise<void> {
    if (kind === "visit") {
      this.#visits += amount;
    } else if (kind === "pay") {
      const discount = this.#visits >= 3 ? 25 : 0;
      this.paid += amount - discount + (await Promise.resolve(fee(amount)));
    }
  }

  snapshot() {
    return { paid: this.paid };
  }
}
"""
FEES_PY = "def fee(amount):\n    if amount >= 100:\n        return 0\n    return 5\n"
FEES_TS = """export const fee = (amount: number): number => {
  if (amount >= 100) return 0;
  return 5;
};
"""
GENERATE = "generate = { cases = 30, steps = 6 }"


def shop(root, *changes):
    project, files = Project(root), {"shop.ts": SHOP_TS, "lib/fees.ts": FEES_TS}
    project.add("shop", SHOP_PY, SHOP_TS, settings=GENERATE).write("fees.py", FEES_PY)
    for name, text in files.items():
        for old, new in changes:
            text = text.replace(old, new)
        project.write(name, text)
    project.record()
    return project


@pytest.fixture(scope="module")
def three_bugs(tmp_path_factory):
    bugs = [
        ("amount >= 100", "amount > 100"),
        ("? 25 :", "? 20 :"),
        ("amount - discount", "amount - discount - (amount > 200 ? 1 : 0)"),
        # No bug. Taking the extra term away has a reason only if Python's very statement is left.
        ("(await Promise.resolve(fee(amount)))", "fee(amount)"),
    ]
    project = shop(tmp_path_factory.mktemp("shop"), *bugs)
    # Every drawn case meets the wrong discount along with another bug, and then no single edit mends it.
    project.write_cases("shop", {"regular": [["visit", 2], ["visit", 1], ["pay", 40]]})
    project.record()
    return project, project.verify("--html", "report.html")


def test_state_that_went_wrong_earlier_is_blamed_where_it_did(tmp_path):
    result = shop(tmp_path, ("#visits += amount", "#visits = amount")).verify()
    finding = result.finding()
    blame = finding["blame"]
    assert (blame["at"][0], blame["confirmed"], blame["reference"]["at"]) == ("shop.ts:9", True, "shop.py:11")
    assert "-      this.#visits = amount;\n+      this.#visits += amount;\n" in blame["patch"]
    assert "visits` is" in blame["why"] and blame["why"] in result.out
    assert [command[0] for command in finding["shrunk"]["commands"]] == ["visit", "visit", "pay"]
    assert finding["case"].startswith("generated-") and len(finding["commands"]) == 6
    assert len(finding["cases"]) == finding["count"] > 1


def test_three_bugs_that_spoil_one_field_are_three_findings(three_bugs):
    lines = [finding["blame"]["at"][0] for finding in three_bugs[1].findings()]
    assert sorted(lines) == ["lib/fees.ts:2", "shop.ts:11", "shop.ts:12"], three_bugs[1].text


def test_the_page_shows_both_sources_the_patch_and_the_cases(three_bugs):
    page = (three_bugs[0].root / "report.html").read_text(encoding="utf-8")
    assert "if amount &gt;= 100:</mark>" in page and "if (amount &gt; 100) return 0;</mark>" in page
    assert "+  if (amount &gt;= 100) return 0;</ins>" in page
    assert "cases with this fault" in page and "branches reached" in page


def test_fix_mends_them_one_by_one_and_diff_only_prints(three_bugs):
    project = three_bugs[0]
    before = (project.root / "shop.ts").read_bytes()
    shown = project.run("fix", "--diff")
    assert "+  if (amount >= 100) return 0;" in shown.out
    assert (project.root / "shop.ts").read_bytes() == before
    fixed = project.run("fix")
    assert fixed.exit == 0, fixed.text
    assert fixed.out.count("patched ") == 3
    assert (project.root / "lib/fees.ts").read_text() == FEES_TS
    assert (project.root / "shop.ts").read_text().splitlines()[:11] == SHOP_TS.splitlines()[:11]


def test_fix_keeps_line_ends_a_byte_order_mark_and_a_missing_last_newline(tmp_path):
    project = shop(tmp_path)
    right = "\ufeff// caf\xe9\r\n" + FEES_TS.strip().replace("\n", "\r\n")
    file = project.root / "lib/fees.ts"
    file.write_bytes(right.replace(">=", ">").encode())
    assert project.run("fix").exit == 0
    assert file.read_bytes() == right.encode()


def test_suites_that_share_the_faulty_code_share_its_finding(tmp_path):
    project = shop(tmp_path, ("amount >= 100", "amount > 100"))
    project.configure('[tool.crosshost.suites.fees]\nreference = "fees:fee"\nport = "lib/fees.ts:fee"')
    project.write_cases("fees", {"edge": [[99], [100]]})
    project.record()
    result = project.verify()
    finding = result.finding()
    assert finding["blame"]["at"][0] == "lib/fees.ts:2"
    assert {finding["suite"], *finding["alsoIn"]} == {"shop", "fees"}
    assert "agree" not in [line.split()[-1] for line in result.out.splitlines() if line.startswith(("shop ", "fees "))]


def test_fuzz_saves_a_short_case_for_each_suite_that_shares_a_fault(tmp_path):
    project = shop(tmp_path, ("amount >= 100", "amount > 100"))
    project.add("stall", SHOP_PY, SHOP_TS, settings=GENERATE).record()
    shown = project.report("fuzz", "--seed", "1", "--cases", "20")
    assert (shown.finding()["commands"], shown.finding()["alsoIn"]) == ([["pay", 100]], ["stall"])
    project.run("fuzz", "--seed", "1", "--cases", "20", "--save")
    for suite in ("shop", "stall"):
        cases = json.loads(project.golden(suite).with_name("cases.json").read_text())
        assert (cases[-1]["name"], cases[-1]["commands"]) == ("found-paid", [["pay", 100]])


def test_an_edit_that_only_suits_the_failing_case_is_no_patch(project):
    python = "def f(n: int):\n    return n.bit_count()\n"
    project.add("bits", python, "export function f(n: number) {\n  return n - 2;\n}\n", export="f")
    project.write_cases("bits", {"three": [[3]]})
    project.record()
    blame = project.verify().finding()["blame"]
    assert (blame["at"], blame["confirmed"], blame["patch"]) == (["bits.ts:2"], False, None)
    assert project.run("fix").exit == 1
    assert "n - 2" in (project.root / "bits.ts").read_text()


def test_a_port_that_loops_for_ever_is_mended(project):
    python = "def f(n):\n    total = 0\n    while n > 0:\n        total += n\n        n -= 1\n    return total\n"
    port = "export function f(n: number) {\n  let total = 0;\n  while (n > 0) {\n    total += n;\n    n += 1;\n  }\n"
    project.add("sums", python, port + "  return total;\n}\n", cases={"a": [[3]]}, settings="timeout = 1", export="f")
    project.record()
    finding = project.verify().finding()
    assert (finding["kind"], finding["blame"]["at"][0]) == ("timeout", "sums.ts:5")
    assert "+    n -= 1;" in finding["blame"]["patch"]


def test_a_package_is_never_blamed(project):
    project.write("node_modules/adder/index.js", "export const add = (a, b) => a + b + (b === 5 ? 1 : 0);\n")
    port = counter_ts(top='import { add } from "adder";').replace("+= command", "= add(this.total, command)")
    project.add("counter", counter_py(), port, cases={"five": [1, 5]}).record()
    blame = project.verify().finding()["blame"]
    assert {place.partition(":")[0] for place in blame["at"]} == {"counter.ts"}


def test_the_words_describe_the_case_that_is_shown(project):
    python = "def f(n: int):\n    half = n // 2\n    return [half]\n"
    port = "export function f(n: number) {\n  const half = n / 2;\n  return [half];\n}\n"
    project.add("half", python, port, cases={"long": [[1001]], "short": [[3]]}, export="f").record()
    finding = project.verify().finding()
    assert finding["case"] == "long"
    assert finding["blame"]["why"] == "`half` is 500 in Python and 500.5 here"


def test_a_port_that_may_read_local_time_gets_a_warning_until_zones_are_named(project):
    python = "def f(hours):\n    return hours // 24 + 1\n"
    port = "export function f(hours: number) {\n  return new Date(hours * 36e5).getDate();\n}\n"
    project.add("days", python, port, cases={"a": [[25], [50]]}, export="f").record()
    result = project.verify()
    assert result.exit == 0 and "days.ts:2 may use the local time zone" in result.text
    project.configure('timezones = ["UTC"]')
    assert "time zone" not in project.verify().text


def test_a_change_that_the_port_never_makes_is_blamed_where_it_took_another_way(project):
    python = """
        class Machine:
            def __init__(self, spec):
                self.count, self.gift = 0, None
            def clear(self):
                self.count = 0
                self.gift = None
            def step(self, count):
                if count == 0:
                    self.clear()
                else:
                    self.count, self.gift = count, {"gift_size": count}
            def snapshot(self):
                return [self.count, self.gift is None]
    """
    port = """export class Machine {
        count = 0;
        gift: object | null = null;
        clear() { this.count = 0; this.gift = null; }
        step(count: number) {
            if (count === 0)
                this.count = Math.min(0, this.count);
            else
                [this.count, this.gift] = [count, { giftSize: count }];
        }
        snapshot() { return [this.count, this.gift === null]; }
    }"""
    project.add("gifts", python, port, cases={"emptied": [2, 0], "filled": [1, 3]}).record()
    assert project.verify().finding()["blame"]["at"][0] == "gifts.ts:7"


def test_an_assignment_to_a_constant_throws_as_in_node_and_its_declaration_is_blamed(tmp_path):
    wrong = 'const sum = 5; const note = "caf\xe9"\n  sum++, sum -= note.length - 3;\n  return sum;'
    blame = shop(tmp_path, ("return 5;", wrong)).verify().finding()["blame"]
    assert blame["at"][:2] == ["lib/fees.ts:3", "lib/fees.ts:4"]
    # Python has no `let`, so the edit that mends it has no reason.
    assert "Assignment to constant" in blame["why"] and blame["patch"] is None


def test_another_suites_patch_does_not_get_the_credit_for_a_leak(tmp_path):
    project = shop(tmp_path, ("amount >= 100", "amount > 100"))
    # Where patches are tried, the port is loaded afresh, and so the one failing case passes with any.
    leaking = "let calls = 0;\n" + SHOP_TS.replace("this.paid += amount", "this.paid += +(++calls === 3) + amount")
    cases = {"first": [["pay", 40]], "second": [["pay", 40]], "third": [["pay", 250]]}
    project.add("stall", SHOP_PY, leaking, cases=cases).record()
    result = project.verify()
    assert (result.finding("shop")["alsoIn"], result.finding("stall")["kind"]) == ([], "flaky")


def test_two_bugs_on_one_path_get_two_patches_that_serve_the_next_suite_too(tmp_path):
    project = shop(tmp_path, ("amount >= 100", "amount > 100"), ("return 5", "return 6"))
    # A suite that fails a written case is explained before one that fails only drawn ones.
    project.write_cases("shop", {"small": [["pay", 1]], "even": [["pay", 100]]})
    twice = "def both(a, b):\n    from fees import fee\n    return [fee(a), fee(b)]\n"
    port = 'import { fee } from "./lib/fees";\nexport const both = (a: number, b: number) => [fee(a), fee(b)];\n'
    cases = {"edge": [[100, 200]], "low": [[1, 200]], "mixed": [[100, 1]]}
    project.add("stall", twice, port, cases=cases, export="both").record()
    findings = sorted(project.verify().report["findings"], key=lambda one: one["blame"]["at"][0])
    assert [(one["suite"], one["alsoIn"]) for one in findings] == [("shop", ["stall"])] * 2
    assert "\n+  if (amount >= 100) return 0;\n" in findings[0]["blame"]["patch"]
    assert "\n+  return 5;\n" in findings[1]["blame"]["patch"]
