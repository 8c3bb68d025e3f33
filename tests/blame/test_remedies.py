"""Each cause that a patch confirms, on the smallest port that has it."""

import json
import subprocess

import pytest

from crosshost.triage.repair.mutators.remedies import REMEDIES
from support import manual
from support.projects import Project

IMPORTS = """import base64, calendar, json, re
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal
from urllib.parse import quote
"""
# The parameters, Python's body, the port's body, and the arguments of some calls.
PORTS = {
    "url-encoding": ("a", "return quote(a, safe='')", "return encodeURIComponent(a)", [["it's"], ["a b"]]),
    "base64": ("a", "return base64.b64encode(a.encode()).decode()", "return btoa(a)", [["caf\xe9 1"], ["a b"]]),
    "json-text": ("a", "return json.dumps(a)", "return JSON.stringify(a)", [[{"k": [1, 2]}], [[3]]]),
    "date-text": (
        "a",
        "return datetime.fromtimestamp(a, UTC).isoformat()",
        "return new Date(a * 1000).toISOString()",
        [[86400], [5]],
    ),
    "date-parsing": (
        "a",
        "try: return datetime.strptime(a, '%Y-%m-%d').day\n    except ValueError: return None",
        "const day: any = new Date(a); return day && !Number.isNaN(+day) ? day.getUTCDate() : null",
        [["2023-02-30"], ["2023-02-11"]],
    ),
    "weekday-numbering": (
        "a",
        "return datetime.fromtimestamp(a * 86400, UTC).weekday()",
        "return new Date(a * 864e5).getUTCDay()",
        [[3], [40]],
    ),
    "month-numbering": (
        "a",
        "return datetime.fromtimestamp(a * 86400, UTC).month",
        "return new Date(a * 864e5).getUTCMonth()",
        [[3], [400]],
    ),
    "month-overflow": (
        "a",
        "day = datetime.fromtimestamp(a * 86400, UTC)\n"
        "    return min(day.day, calendar.monthrange(day.year + day.month // 12, day.month % 12 + 1)[1])",
        "const day = new Date(a * 864e5); day.setUTCMonth(day.getUTCMonth() + 1); return day.getUTCDate()",
        [[30], [4]],
    ),
    "local-time": (
        "a",
        "return datetime.fromtimestamp(a * 3600, UTC).day",
        "return new Date(a * 36e5).getDate()",
        [[25], [40]],
    ),
    "decimal-rounding": (
        "a",
        "return str(Decimal(str(a)).quantize(Decimal('0.01'), ROUND_HALF_UP))",
        "return a.toFixed(2)",
        # A hundred times the last is a tie as a double, but not in its decimal digits.
        [[2.675], [1.005], [0.012], [13.004999999999999]],
    ),
    "negative-zero": ("a", "return f'{-(a / 100):.2f}'", "return (-(a / 100)).toFixed(2)", [[0], [250]]),
    "regex-flavour": ("a", "return bool(re.search(r'^\\d+$', a))", "return /^\\d+$/.test(a)", [["\u0663"], ["12"]]),
    "case-mapping": ("a", "return a.casefold()", "return a.toLowerCase()", [["Stra\xdfe 1"], ["A b"]]),
    "container-equality": ("a, b", "return a == b", "return a === b", [[[1], [1]], [[1], [2]]]),
    "membership": ("a, b", "return a in b", "return a in b", [[7, [7, 8]], [5, [1]]]),
    "tuple-keys": (
        "a",
        "seen = set()\n    for n in a: seen.add((n, n))\n    return len(seen)",
        "const seen = new Set(); for (const n of a) seen.add([n, n]); return seen.size",
        [[[1, 1, 2]], [[3]]],
    ),
    "for-in": (
        "a",
        "out = []\n    for n in a: out.append(n)\n    return out",
        "const out = []; for (const n in a) out.push(n); return out",
        [[[5, 6]], [[]]],
    ),
    "boolean-number": ("a, b", "return (a > 0) == b", "return (a > 0) === b", [[4, 1], [4, 2], [0, 0]]),
    "comparator": (
        "a",
        "return sorted(a)",
        "return [...a].sort((x, y) => x > y)",
        [[[3, 1, 2]], [[1]]],
    ),
    "shared-rows": (
        "a",
        "rows = [[] for _ in range(3)]\n    rows[0].append(a)\n    return rows",
        "const rows = Array(3).fill([]); rows[0].push(a); return rows",
        [[1], [2]],
    ),
    "inherited-keys": (
        "a",
        "counts = {}\n    for key in a: counts[key] = counts.get(key, 0) + 1\n    return sum(counts.values())",
        "const counts: any = {}; for (const key of a) counts[key] = (counts[key] ?? 0) + 1;\n"
        "return Object.values(counts).reduce((sum: any, n) => sum + n, 0)",
        [[["constructor", "x"]], [["y"]]],
    ),
    "pow": ("a", "return a ** 2", "return a ^ 2", [[5], [3]]),
}


def suite_of(cause):
    return "s_" + cause.replace("-", "_")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("remedies"))
    for cause, (parameters, python, port, calls) in PORTS.items():
        project.add(
            suite_of(cause),
            f"{IMPORTS}\ndef f({parameters}):\n    {python}\n",
            f"export function f({parameters.replace(',', ': any,')}: any) {{\n{port};\n}}\n",
            cases={f"call-{number}": [call] for number, call in enumerate(calls)},
            settings=f"timezones = {json.dumps(['America/Los_Angeles' if cause == 'local-time' else 'UTC'])}",
            export="f",
        )
    project.record()
    return project, project.verify()


@pytest.mark.parametrize("cause", PORTS)
def test_the_cause_is_named_and_comes_with_a_patch(run, cause):
    finding = run[1].finding(suite_of(cause))
    assert finding["cause"] and (finding["cause"]["id"], finding["cause"]["confirmed"]) == (cause, True)
    assert finding["blame"]["confirmed"] and finding["blame"]["at"][0] == f"{suite_of(cause)}.ts:2"


def test_git_takes_every_patch_and_then_all_hosts_agree(run):
    project, result = run
    patches = "".join(finding["blame"]["patch"] for finding in result.findings())
    subprocess.run(["git", "apply", "-"], input=patches.encode(), cwd=project.root, check=True)
    after = project.verify()
    assert after.exit == 0, after.text


def test_the_manual_lists_every_cause():
    page = (manual.ROOT / "docs/causes.md").read_text(encoding="utf-8")
    assert [remedy.id for remedy in REMEDIES if f"| `{remedy.id}` |" not in page] == []
