"""Slips of everyday TypeScript: each is found at its own line, and patched if Python shows what was meant."""

import subprocess
from pathlib import Path

import pytest

from crosshost.toolchain.probes.statements import StatementRewriter
from crosshost.toolchain.probes.syntax import Script
from crosshost.triage.repair.edit import edited
from crosshost.triage.repair.mutators import MUTATORS
from crosshost.triage.repair.site import Site
from support.projects import Project

# The reference, the port, the calls, the guilty line, what the patch must hold, and the cause or hint.
PORTS = {
    "table": (
        "FEES = {'post': 45, 'van': 85}\ndef f(way, n):\n    fee = FEES[way] * n\n    return fee + 1\n",
        "const FEES: any = { post: 45, van: 58 };\nexport function f(way: string, n: number) {\n"
        "const fee = FEES[way] * n;\nreturn fee + 1;\n}\n",
        [["van", 2], ["post", 3]],
        1,
        "van: 85",
        None,
    ),
    "named_constant": (
        "def f(day):\n    due = day + 14\n    return due * 2\n",
        "const TERM = 30;\nexport function f(day: number) {\nconst due = day + TERM;\nreturn due * 2;\n}\n",
        [[2], [9]],
        1,
        "TERM = 14",
        None,
    ),
    "default": (
        "def f(text, mark='!'):\n    loud = text + mark\n    return loud\n",
        'export function f(text: string, mark = "?") {\nconst loud = text + mark;\nreturn loud;\n}\n',
        [["a b"], ["c d", "."]],
        1,
        'mark = "!"',
        None,
    ),
    "unused_parameter": (
        "def f(parts, mark):\n    return mark.join(parts)\n",
        'export function f(items: string[], glue: string) {\nreturn items.join(",");\n}\n',
        [[["a", "b"], ";"], [["c", "d"], ","], [["e", "f"], "-"]],
        2,
        "join(glue)",
        None,
    ),
    "counted_late": (
        "def f(names):\n    return len(names), [f'{at} {name}' for at, name in enumerate(names, 1)]\n",
        "export function f(all: string[]) {\nlet issued = 0;\nconst rows = [];\nfor (const one of all) {\n"
        "const id = issued++;\nrows.push(`${id} ${one}`);\n}\nreturn [issued, rows];\n}\n",
        [[["a", "b"]], [["c"]]],
        5,
        "++issued",
        None,
    ),
    "rest_removed": (
        "def f(items, at):\n    return items[:at] + items[at + 1:]\n",
        "export function f(all: number[], place: number) {\nconst kept = [...all];\nkept.splice(place);\n"
        "return kept;\n}\n",
        [[[4, 5, 6], 1], [[7, 8], 0]],
        3,
        "splice(place, 1)",
        None,
    ),
    "curried": (
        "def f(ends, today):\n    return [end for end in ends if end is None or today < end]\n",
        "const activeOn =\n(day: number) =>\n(last: number | null) =>\n!last || day < last;\n"
        "export function f(all: any[], day: number) {\nreturn all.filter(activeOn(day));\n}\n",
        [[[0, None, 9], 3], [[4, 2], 3]],
        4,
        "last == null || day < last",
        "truthiness",
    ),
    "in_a_helper": (
        "def f(days):\n    return 25 * max(days, 1) - 25\n",
        "const GRACE = 2;\nconst fine = (late: number) => Math.max(late - GRACE, 0) * 25;\n"
        "export function f(days: number) {\nconst owed = fine(days);\nreturn owed;\n}\n",
        [[5], [0], [9]],
        1,
        "GRACE = 1",
        None,
    ),
    "asserted": (
        "def f(words):\n    return [words[: at + 1].count(word) for at, word in enumerate(words)]\n",
        "export function f(all: string[]) {\nconst seen: any = {};\nreturn all.map((one) => {\n"
        "seen[one] = seen[one]! + 1;\nreturn seen[one];\n});\n}\n",
        [[["a", "b", "a"]]],
        4,
        "(seen[one] ?? 0)! + 1",
        "null-or-missing",
    ),
    "loose_default": (
        "def f(start, extra):\n    return extra if start is None else start + extra\n",
        "export function f(first: number | null, more: number) {\nreturn first ?? 0 + more;\n}\n",
        [[3, 4], [None, 2]],
        2,
        "(first ?? 0) + more",
        None,
    ),
    "no_await": (
        "def f(n):\n    return 'even' if n % 2 == 0 else 'odd'\n",
        "const isEven = async (n: number) => n % 2 === 0;\nexport async function f(n: number) {\n"
        'if (isEven(n)) return "even";\nreturn "odd";\n}\n',
        [[3], [4]],
        3,
        "await isEven(n)",
        None,
    ),
    "zero_is_false": (
        "def f(scores):\n    return [one for one in scores if one is not None]\n",
        "export function f(all: any[]) {\nconst kept = [];\nfor (const one of all) {\nif (one) kept.push(one);\n}\n"
        "return kept;\n}\n",
        [[[0, None, 2]], [[1, None]]],
        4,
        "if (one != null)",
        "truthiness",
    ),
    "no_flag": (
        "import re\ndef f(text):\n    return len(re.findall('[ab]', text))\n",
        "export const f = (text: string) =>\n  text\n    .match(/[ab]/)\n    ?.length ?? 0;\n",
        [["a b a"], ["x a"]],
        3,
        "/[ab]/g",
        None,
    ),
    "needless_copy": (
        "def f(n):\n    rows = [{'left': 9}]\n    row = rows[0]\n    row['left'] -= n\n    return rows\n",
        "export function f(n: number) {\nconst rows = [{ left: 9 }];\nconst row = { ...rows[0] };\nrow.left -= n;\n"
        "return rows;\n}\n",
        [[2], [0]],
        3,
        "const row = rows[0];",
        None,
    ),
    "wrong_way_round": (
        "def f(pairs):\n    return sorted(pairs, key=lambda pair: -pair[1])\n",
        "export const f = (pairs: number[][]) =>\n  [...pairs]\n    // The largest first.\n"
        "    .sort(([, p], [, q]) => p - q);\n",
        [[[[7, 1], [8, 2]]], [[[1, 3], [2, 1], [3, 2]]]],
        4,
        "+    .sort(([, p], [, q]) => q - p);",
        "reordered",
    ),
    "in_a_chain": (
        "def f(text):\n    return text.replace('-', '+')\n",
        'export const f = (text?: string) =>\n  text\n    // All of them.\n    ?.replace("-", "+");\n',
        [["a-b-c"], ["a-b"]],
        4,
        '    // All of them.\n-    ?.replace("-", "+");\n+    ?.replaceAll("-", "+");',
        "string-method",
    ),
    "or_for_and": (
        "def f(a, b):\n    if a > 3 and b > 50:\n        return 1\n    return 0\n",
        "export function f(a: number, b: number) {\nif (a > 3 || b > 50) return 1;\nreturn 0;\n}\n",
        [[1, 60], [9, 70], [1, 1], [9, 2]],
        2,
        "a > 3 && b > 50",
        None,
    ),
    "result_dropped": (
        "def f(parts):\n    return '-'.join(parts + ['end'])\n",
        'export function f(words: string[]) {\nlet all = [...words];\nall.concat("end");\nreturn all.join("-");\n}\n',
        [[["a", "b"]], [["c"]]],
        3,
        'all = all.concat("end")',
        None,
    ),
    "no_zero": (
        "def f(total):\n    return '%d:%02d' % divmod(abs(total), 60)\n",
        "export function f(time: number) {\nconst hours = Math.floor(Math.abs(time) / 60);\n"
        "const rest = String(Math.abs(time) % 60);\nreturn `${hours}:${rest}`;\n}\n",
        [[65], [135]],
        3,
        '.padStart(2, "0")',
        None,
    ),
    "pair_swapped": (
        "def f(items):\n    return list(enumerate(items))\n",
        "export function f(all: string[]) {\nreturn all.map((one, at) => [one, at]);\n}\n",
        [[["a", "b"]], [["c"]]],
        2,
        "[at, one]",
        "reordered",
    ),
    "way_of_its_own": (
        "def f(text, width):\n    if len(text) > width:\n        return text[: width - 1] + '~'\n"
        "    spare = width - len(text)\n    return text + ' ' * spare\n",
        "export function f(text: string, width: number) {\nconst gap = width - text.length;\n"
        'if (gap < 0) return `${text.slice(0, width)}~`;\nreturn text + " ".repeat(gap);\n}\n',
        [["a b c d", 3], ["a b", 5], ["c d", 9], ["e f", 7]],
        3,
        "width - 1",
        None,
    ),
}
# Python says these in another way or under other names, so the edit that mends them has no reason.
LINE_ONLY = (
    *("unused_parameter", "counted_late", "rest_removed", "loose_default", "no_await", "no_flag"),
    *("wrong_way_round", "result_dropped", "no_zero", "pair_swapped", "in_a_helper"),
)
PATCHED = [name for name in PORTS if name not in LINE_ONLY]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("slips"))
    for name, (python, port, calls, *_) in PORTS.items():
        cases = {f"call-{number}": [call] for number, call in enumerate(calls)}
        project.add(f"s_{name}", python, port, cases=cases, export="f")
    project.record()
    return project, project.verify()


@pytest.mark.parametrize("name", PATCHED)
def test_the_slip_is_patched_at_its_line(run, name):
    finding, (*_, line, text, cause) = run[1].finding(f"s_{name}"), PORTS[name]
    assert (finding["blame"]["at"][0], finding["blame"]["confirmed"]) == (f"s_{name}.ts:{line}", True)
    assert text in finding["blame"]["patch"]
    assert (finding["cause"] and finding["cause"]["id"]) == cause


@pytest.mark.parametrize("name", LINE_ONLY)
def test_a_slip_with_no_reason_gets_its_line_and_no_patch(run, name):
    finding, (*_, line, _, cause) = run[1].finding(f"s_{name}"), PORTS[name]
    assert finding["blame"]["at"][0] == f"s_{name}.ts:{line}"
    assert (finding["blame"]["confirmed"], finding["blame"]["patch"]) == (False, None)
    assert (finding["cause"] and finding["cause"]["id"]) == cause


# No mutator adds an `await`: the trace alone finds that line.
@pytest.mark.parametrize("name", [name for name in LINE_ONLY if name != "no_await"])
def test_the_edit_that_mends_it_is_made_as_evidence(name):
    _, port, _, line, text, _ = PORTS[name]
    script, rewriter = Script(Path("port.ts"), port.encode()), StatementRewriter()
    rewriter.rewritten(script)
    sites = [Site(entry) for entry in rewriter.statements if line in entry.lines]
    edits = (edit for site in sites for mutator in MUTATORS for edit in mutator.edits(site))
    assert any(text.removeprefix("+") in edited(script, [edit]).decode() for edit in edits)


def test_all_hosts_agree_after_the_patches(run):
    project, result = run
    patches = "".join(result.finding(f"s_{name}")["blame"]["patch"] for name in PATCHED)
    subprocess.run(["git", "apply", "-"], input=patches.encode(), cwd=project.root, check=True)
    assert project.verify(*(f"s_{name}" for name in PATCHED)).exit == 0
