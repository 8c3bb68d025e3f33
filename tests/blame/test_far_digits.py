"""A trace doesn't show a number's far digits, so only a patch may name a line for them."""

import pytest

from support.projects import Project
from support.twins import with_packages

INTEREST = """
    from decimal import Decimal

    def f(amount: Decimal, days: int) -> Decimal:
        daily = amount / 365
        return daily * days
"""
INTEREST_PORT = """import Decimal from "decimal.js";
import { YEAR } from "./year";
SETTING
export function f(amount: Decimal, days: number) {
  const daily = amount.div(YEAR);
  return daily.times(days);
}
"""
AMOUNTS = {"a": [[{"#decimal": "100"}, 30]], "b": [[{"#decimal": "7.25"}, 4]]}
BOTH = """
    from decimal import Decimal

    def f(amount: Decimal, is_daily: bool) -> Decimal:
        if is_daily:
            return amount / 365
        return amount.quantize(Decimal("0.01"))
"""
BOTH_PORT = """import Decimal from "decimal.js";
export function f(amount: Decimal, isDaily: boolean) {
  if (isDaily) return amount.div(365);
  return amount.toDecimalPlaces(2);
}
"""
TYPES = 'types = { Decimal = "decimal.js" }'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = with_packages(Project(tmp_path_factory.mktemp("digits")))
    project.write("year.ts", "export const YEAR = 365;")
    for name, setting in {"unset": "", "low": "Decimal.set({ precision: 22, rounding: 6 });"}.items():
        port = INTEREST_PORT.replace("SETTING", setting)
        project.add(name, INTEREST, port, cases=AMOUNTS, export="f", settings=TYPES)
    port = INTEREST_PORT.replace("SETTING", "").replace("times(days)", "times(days).toSignificantDigits(16)")
    project.add("cut", INTEREST, port, cases=AMOUNTS, export="f", settings=TYPES)
    python = "def f(a: float, b: float):\n    share = a / b\n    return share * 3\n"
    port = "export function f(a: number, b: number) {\nconst share = a * (1 / b);\nreturn share * 3;\n}\n"
    calls = {f"n{a}": [[a + 0.1, 7.3]] for a in range(1, 12)}
    project.add("noise", python, port, cases=calls, export="f")
    calls = {text: [[{"#decimal": text}, text == "100"]] for text in ("0.125", "2.345", "7.005", "1.5", "100")}
    project.add("both", BOTH, BOTH_PORT, cases=calls, export="f", settings=TYPES)
    project.record()
    return project.verify()


@pytest.mark.parametrize(("suite", "line"), [("unset", 1), ("low", 3)])
def test_the_precision_of_decimal_js_is_patched(run, suite, line):
    finding = run.finding(suite)
    assert (finding["cause"]["id"], finding["blame"]["at"][0]) == ("decimal-precision", f"{suite}.ts:{line}")
    assert "+Decimal.set({ precision: 28" in finding["blame"]["patch"]


def test_a_new_setting_follows_the_last_import(run):
    assert ' import { YEAR } from "./year";\n' in run.finding("unset")["blame"]["patch"].partition("+Decimal")[0]


def test_a_setting_that_covers_up_a_patched_fault_leaves_it_its_finding(run):
    assert {finding["blame"]["at"][0] for finding in run.findings("both")} == {"both.ts:1", "both.ts:4"}


def test_without_a_patch_no_line_is_guessed(run):
    assert run.finding("cut")["blame"] is None


def test_noise_gets_a_patch_beside_the_rule_that_would_accept_it(run):
    finding = run.finding("noise")
    assert "+const share = a / b;" in finding["blame"]["patch"] and finding["cause"]["id"] == "float-noise"
