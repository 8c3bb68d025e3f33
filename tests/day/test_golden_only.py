"""`verify --golden-only` never starts the reference, and passes nothing that it can't judge."""

import re

from support.projects import counter_py, counter_ts

CASES = {"up": [1, 5], "down": [-1]}
OFF = counter_ts(snapshot="{ total: this.total === 6 ? 7 : this.total }")
RAISING = "class Full(KeyError): pass\n" + counter_py("if command == 5: raise Full()")
THROWING = counter_ts("if (command === 5) throw new RangeError()")
SPY = "open('imported', 'w').close()\nraise SystemExit\n"


def test_verdicts_without_the_reference(project):
    project.add("right", cases=CASES, settings="generate = { cases = 3, steps = 5 }")
    project.add("wrong", port=OFF, cases=CASES)
    project.add("digests", port=counter_ts("command++"), settings="generate = { cases = 2, steps = 5 }")
    project.add("tolerated", port=OFF, cases=CASES, settings="compare = { state = { abs = 1 } }")
    project.add("excused", port=OFF, cases=CASES, settings='known = [{ reason = "r", paths = ["state.total"] }]')
    project.add("by_cause", port=OFF, cases=CASES, settings='known = [{ reason = "r", cause = "unsafe-integer" }]')
    for name, thrown in (("base", "RangeError"), ("other_base", "URIError"), ("old_file", "URIError")):
        project.add(name, RAISING, THROWING, cases=CASES, settings=f'errors = {{ LookupError = "{thrown}" }}')
    project.add("new_case", cases=CASES)
    project.write("module.py", "def add_one(n: int) -> int:\n    return n + 1\n")
    project.write("module.ts", "export const addOne = (n: number) => n + 1;")
    project.configure('[tool.crosshost.suites.module]\nreference = "module"\nport = "module.ts"\nnames = "camelCase"')
    project.write_cases("module", {"one": [{"call": "add_one", "args": [1]}]})
    project.record()
    for name, field in (("digests", r',"packed":"[^"]*"'), ("old_file", r',"bases":\{.*?\}')):
        project.golden(name).write_text(re.sub(field, "", project.golden(name).read_text()))
    project.write_cases("new_case", CASES | {"more": [1]})
    for file in project.root.glob("*.py"):
        file.write_text(SPY)

    result = project.verify("--golden-only", "--html", "report.html", "--junit", "report.xml")
    kinds = {finding["suite"]: finding["kind"] for finding in result.findings()}
    assert kinds == dict.fromkeys(("wrong", "digests", "other_base"), "divergence") | {"new_case": "stale"}
    assert [gap["suite"] for gap in result.report["gaps"]] == ["by_cause", "old_file"]
    assert result.finding("wrong")["differences"] == [{"path": "state.total", "expected": "6", "actual": "7"}]
    (function,) = result.suite("module")["functions"]
    assert function.items() >= {"name": "add_one", "calls": 1, "raised": 0}.items()

    passing = project.verify("--golden-only", "right", "tolerated", "excused", "base", "module")
    assert passing.exit == 0 and passing.report["referenceRan"] is False
    assert "The reference didn't run" in passing.out.splitlines()[-1]
    assert not (project.root / "imported").exists()

    project.golden("wrong").write_text(project.golden("wrong").read_text().replace('"total":6', '"total":7'))
    assert "was edited" in project.run("verify", "--golden-only", "wrong").err


def test_merged_shards_still_say_that_the_reference_did_not_run(project):
    project.add(cases=CASES).record()
    for name, options in (("1", ["1/2", "--golden-only"]), ("2", ["2/2", "--golden-only"]), ("whole", ["2/2"])):
        assert project.run("verify", "--json", f"{name}.json", "--shard", *options).exit == 0
    merged = project.run("merge", "1.json", "2.json")
    assert merged.exit == 0 and "The reference didn't run" in merged.out
    assert project.run("merge", "1.json", "whole.json").exit == 2
