"""The catalogue's rewrites: code in, replacements out."""

import subprocess
import sys

import pytest

from crosshost.causes import CATALOGUE
from crosshost.causes.shapes import shape_of
from crosshost.toolchain.probes.syntax import Script

# The cause, the port's code, and one replacement that is offered for a part of it.
OFFERED = [
    ("unsafe-integer", "a * 31", "Number(BigInt(a) * 31n)"),
    ("modulo-sign", "(a + b) % n", "$mod(a + b, n)"),
    ("modulo-sign", "a %= n", "a = $mod(a, n)"),
    ("floor-division", "Math.trunc(a / b)", "Math.floor(a / b)"),
    ("floor-division", "Math.floor(a / b)", "$floorDiv(a, b)"),
    ("half-rounding", "Math.round(a * 100) / 100", "$roundHalfEven(a, 2)"),
    ("pow", "a ^ 2", "a ** 2"),
    ("sort-order", "a.sort()", "a.sort((a, b) => a - b)"),
    ("comparator", "a.sort((x, y) => x > y)", "a.sort((x, y) => $compareValues(x, y))"),
    ("comparator", "return x.name - y.name", "$compareValues(x.name, y.name)"),
    ("utf16", "a.length", "[...a].length"),
    ("string-method", "a.replace('x', b)", "a.replaceAll('x', b)"),
    ("regex-flavour", r"/^\d+$/", r"/^\p{Nd}+$/u"),
    ("regex-flavour", "/^a$/", r"/^a(?=\n?$)/"),
    ("regex-flavour", "/a/", "/^(?:a)/"),
    ("case-mapping", "a.toLocaleUpperCase()", "a.toUpperCase()"),
    ("truthiness", "if (a) b()", "a.length"),
    ("truthiness", "if (!a) b()", "a == null"),
    ("null-or-missing", "a || 5", "a ?? 5"),
    ("null-or-missing", "a[k]++", "a[k] = (a[k] ?? 0) + 1"),
    ("negative-index", "b = a[i]", "a.at(i)"),
    ("decimal-rounding", "Math.round(a * 100) / 100", "$roundAsDecimal(a, 2, true)"),
    ("rounding-mode", "Decimal.ROUND_HALF_UP", "Decimal.ROUND_HALF_EVEN"),
    ("decimal-precision", "Decimal.set({ precision: 20 })", "precision: 28"),
    ("negative-zero", "a.toFixed(2)", "$signedFixed(a, 2)"),
    ("url-encoding", "encodeURIComponent(a)", "$quoteForUrl(a)"),
    ("base64", "btoa(a)", "$base64OfUtf8(a)"),
    ("json-text", "JSON.stringify(a)", "$jsonLikePython(a, true, false, true)"),
    ("date-text", "a.toISOString()", '$isoFormat(a, "+00:00")'),
    ("date-parsing", "new Date(a)", "$parseDay(a)"),
    ("local-time", "a.getDate()", "getUTCDate"),
    ("weekday-numbering", "a.getUTCDay()", "(a.getUTCDay() + 6) % 7"),
    ("month-numbering", "new Date(y, m, d)", "new Date(y, m - 1, d)"),
    ("month-overflow", "a.setUTCMonth(m)", "$setMonthWithin(a, m)"),
    ("container-equality", "a !== b", "!$equalValues(a, b)"),
    ("membership", "a in b", "b.includes(a)"),
    ("tuple-keys", "seen.add([a, b])", "JSON.stringify([a, b])"),
    ("for-in", "for (const n in a) b(n)", "of"),
    ("boolean-number", "a === 1", "Number(a) === 1"),
    ("shared-rows", "Array(3).fill([])", "Array(3).fill(null).map(() => [])"),
    ("inherited-keys", "a = {}", "Object.create(null)"),
    ("float32", "Float32Array.from(a)", "Float64Array.from(a)"),
    ("float32", "new Float64Array(3)", "new Float32Array(3)"),
    ("float32", "Math.fround(Math.fround(a + b) * c)", "(a + b) * c"),
    ("float32", "a += b * 0.1", "a = Math.fround(a + Math.fround(b * Math.fround(0.1)))"),
    ("float32", "return a", "Math.fround(a)"),
]
# Code that resembles a cause and doesn't have it.
LEFT_ALONE = [
    ("floor-division", "Math.ceil(a / b)"),
    ("null-or-missing", "a > 1 || b"),
    ("negative-index", "a[i] = 1"),
    ("negative-index", "a[i]++"),
    ("comparator", "gap = x.at - y.at"),
    ("container-equality", "a === 'x'"),
    ("shared-rows", "Array(3).fill(0)"),
]


def replacements(folder, cause, code):
    def nodes(node):
        return [node, *(inner for child in node.children for inner in nodes(child))]

    file = folder / "port.ts"
    file.write_text(f"function f() {{ {code}; }}\n")
    rewrites = next(pitfall.rewrites for pitfall in CATALOGUE if pitfall.id == cause)
    return [
        new for node in nodes(Script(file).root) for one in rewrites for new in one.replacements(shape_of(node), node)
    ]


@pytest.mark.parametrize(("cause", "code", "replacement"), OFFERED)
def test_the_replacement_is_offered(tmp_path, cause, code, replacement):
    assert replacement in replacements(tmp_path, cause, code)


@pytest.mark.parametrize(("cause", "code"), LEFT_ALONE)
def test_sound_code_is_left_alone(tmp_path, cause, code):
    assert replacements(tmp_path, cause, code) == []


def test_every_cause_with_a_rewrite_has_an_example():
    assert {cause for cause, *_ in OFFERED} == {pitfall.id for pitfall in CATALOGUE if pitfall.rewrites}


def test_each_cause_is_listed_once():
    assert len({pitfall.id for pitfall in CATALOGUE}) == len(CATALOGUE)


def test_the_catalogue_does_not_import_the_parser():
    code = "import sys, crosshost.causes; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
