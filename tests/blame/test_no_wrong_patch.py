"""Edits that suit the cases at hand and are wrong, and experiments that must not cost a finding its line."""

from itertools import product

import pytest

from crosshost.triage.locate.sketches import NAN, UNDEFINED, differences
from support.projects import Project

RECENT = """
    class Machine:
        def __init__(self, spec):
            self._seen = {}

        def step(self, name):
            self._seen[name] = 0
            while len(self._seen) > 2:
                del self._seen[next(iter(self._seen))]

        def snapshot(self):
            return list(self._seen)

        def commands(self):
            return ["a", "b", "c", "d"]
"""
RECENT_PORT = """export class Machine {
  #map = new Map<string, any>();
  step(name: string) {
    this.#map.set(name, 0);
    if (this.#map.size >= 2) {
      const [oldest] = this.#map.keys();
      this.#map.delete(oldest);
    }
  }
  snapshot() {
    return [...this.#map.keys()];
  }
}
"""
PIN = "def f(text):\n    if text.isdigit() and len(text) == 12:\n        return '+' + text\n    return None\n"
PIN_PORT = """const isDigits = (text: string) => "0123456789".includes(text[0]);
export function f(text: string) {
  return isDigits(text) && text.length === 12 ? `+${text}` : null;
}
"""
BANDS = "RATES = [(100, 2), (9000, 5)]\ndef f(n):\n    for top, rate in RATES:\n        if n <= top:\n"
BANDS += "            return n * rate\n    return 0\n"
BANDS_PORT = """import { RATES } from "./rates";
export function f(n: number) {
  for (const { top, rate } of RATES) {
    if (n <= top) return n * rate;
  }
  return 0;
}
"""
TURNS = "def f(last, seat, bid):\n    return bid + 5 if last is not None and last != seat else bid\n"
TURNS_PORT = """export function f(holder: number | null, me: number, offer: number) {
  const isMine = holder === me;
  return isMine ? offer : offer + 5;
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("wrong"))
    project.add("recent", RECENT, RECENT_PORT, settings="generate = { cases = 30, steps = 8 }")
    project.add("pin", PIN, PIN_PORT, cases={"a": [["1abcdefghij+"]], "b": [["2 abcdefghij"]]}, export="f")
    project.write(
        "rates.ts", "const MOST = 9000;\nexport const RATES = [{ top: 100, rate: 2 }, { top: MOST, rate: 7 }];\n"
    )
    project.add("bands", BANDS, BANDS_PORT, cases={"low": [[50]], "high": [[500]]}, export="f")
    turns = {"first": [[None, 0, 3], [None, 0, 40]], "later": [[1, 2, 3], [2, 2, 3]]}
    project.add("turns", TURNS, TURNS_PORT, cases=turns, export="f")
    project.record()
    return project.verify()


def test_an_edit_that_only_puts_the_failure_off_is_no_patch(run):
    assert "+    if (this.#map.size > 2) {" in run.finding("recent")["blame"]["patch"]


def test_no_guess_is_confirmed_where_a_constant_would_pass(run):
    assert run.finding("pin")["blame"]["patch"] is None


def test_a_remedy_for_booleans_is_not_tried_on_other_values(run):
    finding = run.finding("turns")
    assert "Number(" not in (finding["blame"]["patch"] or "")
    assert (finding["cause"] or {}).get("id") != "boolean-number"


def test_a_table_in_another_file_is_mended(run):
    assert "rate: 5" in run.finding("bands")["blame"]["patch"]


def test_any_two_sketches_can_be_compared():
    huge = {"#": str(2**70)}
    sketches = [1, 2.5e30, "a", None, [1], {"a": 1}, {"#": 5}, {"#set": [1]}, {"#": "Infinity"}, huge, NAN, UNDEFINED]
    for python, port in product(sketches, repeat=2):
        is_alike = python == port or (python, port) in [
            (None, UNDEFINED),
            ([1], {"#set": [1]}),
            ({"#set": [1]}, [1]),
            ({"#": "Infinity"}, huge),
            ({"#": "Infinity"}, 2.5e30),
        ]
        assert any(differences(python, port, holes=True)) != is_alike, (python, port)
