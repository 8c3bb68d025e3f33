"""The self-checking page applies compare rules as the harness does."""

import json
import random
import subprocess

from crosshost.compare.rules import Comparer
from crosshost.suite.model import Rule
from crosshost.toolchain.bundler import RUNTIME
from crosshost.toolchain.esbuild import find_esbuild
from crosshost.toolchain.node import find_node
from crosshost.values.paths import Pattern
from support.manual import ROOT

PATHS = ["state", "state.a", "state.*", "state[0]", "state.a.b", "state.*.a", "state[*][*]"]
KINDS = [("ignore", {}), ("unordered", {}), ("exact", {}), ("shared", {}), ("shared", {}), ("empty", {}), ("empty", {})]
KINDS += [
    ("tolerance", bounds)
    for bounds in ({"abs": 0.2}, {"rel": 0.05}, {"ulps": 1}, {"abs": 1e-25}, {"abs": 0.01, "rel": 0.2})
]
LEAVES = [0, 1, 1.1, 1.0000000000000002, -1, True, None, "1", {"#number": "NaN"}, {"#bigint": "9007199254740993"}]
LEAVES += [[], {}, "", False]
LEAVES += [{"#decimal": text} for text in ("1", "1.1", "1.00000000000000000001", "1e+1001")]
KINDS += [("seconds", {"seconds": 0.001}), ("seconds", {"seconds": 1})]
TIMES = [f"2024-01-01T00:00:0{end}" for end in ("0.000Z", "0.000999Z", "0.001Z", "1.000Z", "0")]
LEAVES += [*TIMES, *({"#instant": text} for text in TIMES[:4])]
PROGRAM = """
import { readFileSync } from "node:fs";
import { Comparer } from "./rules";
const agree = ([rules, expected, actual]) => !new Comparer(rules).difference(expected, actual);
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(agree)));
"""


def value(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    items = [value(rng, rng.randrange(depth)) for _ in range(rng.randrange(4))]
    return rng.choice(
        [items, dict(zip(rng.choice(["abc", ["a", "#arguments", "b"]]), items, strict=False)), {"#set": items}]
    )


def varied(rng, it):
    if "2024" in str(it) and it in LEAVES:
        return rng.choice([it, *(leaf for leaf in LEAVES[-9:] if type(leaf) is type(it))])
    if it in LEAVES:
        return rng.choice([it, it, 1.1, rng.choice(LEAVES)])
    if isinstance(it, dict):
        return {key: varied(rng, member) for key, member in it.items() if key == "#set" or rng.random() > 0.1}
    return [varied(rng, item) for item in (it[::-1] if rng.random() < 0.3 else it)]


def test_both_comparers_give_the_same_verdicts():
    rng, trials, verdicts = random.Random(1), [], []
    for _ in range(3000):
        rules = [Rule(Pattern.parse(path), *rng.choice(KINDS)) for path in rng.sample(PATHS, rng.randrange(4))]
        expected = {"state": value(rng, 3)}
        actual = {"state": varied(rng, expected["state"])}
        plain = [{"parts": rule.pattern.parts, "kind": rule.kind, "bounds": rule.bounds} for rule in rules]
        trials.append([plain, expected, actual])
        verdicts.append(Comparer(rules).agree(json.dumps(expected), json.dumps(actual)))
    bundle = [find_esbuild(ROOT).path, "--bundle", "--platform=node"]
    code = subprocess.check_output(bundle, input=PROGRAM, cwd=RUNTIME / "core", text=True)
    theirs = json.loads(subprocess.check_output([find_node().path, "-e", code], input=json.dumps(trials), text=True))
    assert [trial for trial, left, right in zip(trials, verdicts, theirs, strict=True) if left != right] == []
    assert 500 < sum(verdicts) < 2500
