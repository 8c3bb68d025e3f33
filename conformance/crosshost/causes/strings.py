"""Strings: what they are made of, and methods that only look alike."""

import re
from collections.abc import Iterator
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.formats import formats
from crosshost.causes.model import Behaviour, Pitfall, Rewrite, Way
from crosshost.causes.ordering import each_string, ordered_by
from crosshost.causes.shapes import (
    Call,
    Member,
    Node,
    Shape,
    field,
    text_of,
)

_SPACES = re.compile(f"[{js.SPACE}]+")
_PADDING = re.compile(r"(.?[<>^])?\d+s?")


def _on_units(operation: Behaviour) -> Behaviour:
    def behave(*operands: Any) -> Any:
        result = operation(*(js.units(operand) if isinstance(operand, str) else operand for operand in operands))
        return js.from_units(result) if isinstance(result, str) else result

    return behave


def _padded_field(value: Any, spec: str) -> str | None:
    return js.from_units(format(js.units(value), spec)) if type(value) is str and _PADDING.fullmatch(spec) else None


def _code_units(string: str, *encoding: str) -> Any:
    return string.encode(*encoding) if string.isascii() else list(map(ord, js.units(string)))


_MEASURING = ("find", "rfind", "index", "rindex", "ljust", "rjust", "center", "zfill")
_BY_UNITS: dict[str, Behaviour] = {
    "len()": _on_units(len),
    "iteration": js.units,
    "ord()": lambda character: ord(js.units(character)[0]),
    **dict.fromkeys(("index", "fixed index", "slice"), _on_units(str.__getitem__)),
    **{f".{name}()": _on_units(getattr(str, name)) for name in _MEASURING},
    **formats(_padded_field),
}


def _limited(extra: int) -> dict[str, Behaviour]:
    def split(string: str, sep: str | None = None, maxsplit: int = -1) -> Any:
        return string.split(sep)[: maxsplit + extra] if maxsplit >= 0 else NotImplemented

    return {".split()": split, ".rsplit()": split}


def _partition(string: str, separator: str) -> tuple[str, ...]:
    first, *others = string.split(separator)
    return (first, separator, others[0]) if others else (first, "", "")


def _replace_all(string: str, old: str, new: str) -> str:
    def expand(found: re.Match[str]) -> str:
        meanings = {"$$": "$", "$&": old, "$`": string[: found.start()], "$'": string[found.end() :]}
        return re.sub(r"\$[$&`']", lambda sign: meanings[sign[0]], new)

    return re.sub(re.escape(old), expand, string)


def _capitalized(string: str) -> str:
    return string[:1].upper() + string[1:]


def _ascii_only(name: str) -> Behaviour:
    return lambda string: string.isascii() and getattr(string, name)()


_WORDS = "Write words(text):\nconst words = (text: string) => text.match(/\\S+/g) ?? [];"
_SPLIT = (
    "Write split(text, separator, maxsplit), which keeps the rest:\n"
    "function split(text: string, separator: string, maxsplit: number): string[] {\n"
    "  const parts = text.split(separator);\n"
    "  return parts.length > maxsplit ? [...parts.slice(0, maxsplit), parts.slice(maxsplit).join(separator)] : parts;\n"
    "}"
)
_STRIP = (
    "Write strip(text), or strip(text, characters) with the body of a character class:\n"
    'const strip = (text: string, set = "\\\\p{White_Space}\\\\x1c-\\\\x1f") =>\n'
    '  text.replace(new RegExp("^[" + set + "]+|[" + set + "]+$", "gu"), "");'
)


def _utf16(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Member(text, "length") if not text.startswith("["):
            yield f"[...{text}].length"
        case Call(text, "split", ['""' | "''"]):
            yield f"[...{text}]"
        case Call(text, "slice", arguments):
            yield f'[...{text}].slice({", ".join(arguments)}).join("")'


def _string_method(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(text, "replace", [old, new]):
            yield f"{text}.replace({old}g, {new})" if old.startswith("/") else f"{text}.replaceAll({old}, {new})"
        case Call(text, "split", [] | ['" "' | "' '"]):
            yield f"{text}.match(/\\S+/g) ?? []"
        case Call(text, "split", [separator, times]) if times.isdecimal():
            yield from (f"$splitAtMost({text}, {separator}, {count})" for count in (int(times) - 1, times))


def _regex(shape: Shape, node: Node) -> Iterator[str]:
    if node.type == "regex":
        pattern, flags = text_of(field(node, "pattern")), text_of(field(node, "flags"))
        wide = re.sub(r"\[(?:\\.|[^\]])*\]|\\.", _widened, pattern)
        if wide != pattern or "u" not in flags:
            yield f"/{wide}/{flags.replace('u', '')}u"
        if pattern.endswith("$"):
            yield f"/{pattern[:-1]}(?=\\n?$)/{flags}"
        if not pattern.startswith("^"):
            yield from (f"/^(?:{pattern})/{flags}", f"/^(?:{pattern})$/{flags}")


def _widened(piece: re.Match[str]) -> str:
    word = r"\p{L}\p{N}_"
    text = piece[0].replace(r"\d", r"\p{Nd}").replace(r"\D", r"\P{Nd}")
    return (
        text.replace(r"\w", word) if text.startswith("[") else {r"\w": f"[{word}]", r"\W": f"[^{word}]"}.get(text, text)
    )


def _case_mapping(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(text, "toLowerCase", []):
            yield f'{text}.toUpperCase().toLowerCase().replaceAll("\\u03c2", "\\u03c3")'
        case Call(text, "toLocaleLowerCase" | "toLocaleUpperCase" as name, _):
            yield f"{text}.{name.replace('Locale', '')}()"


PITFALLS = (
    Pitfall(
        "utf16",
        "Python counts code points. JavaScript counts UTF-16 units, and an emoji is two of them.",
        "Measure, index and slice [...text], and use codePointAt and String.fromCodePoint.",
        (
            Way("`length`, an index, `slice`, `indexOf`, `padEnd` or `charCodeAt`", str, _BY_UNITS),
            Way("`String.fromCharCode`", int, {"chr()": lambda code: chr(code & 0xFFFF)}),
            Way(
                "`sort()` or `<` on strings",
                (list, tuple, str),
                ordered_by(each_string(js.units)),
                "Compare codePoints(a) with codePoints(b):\n"
                "const codePoints = (text: string) =>\n"
                '  Array.from(text, (it) => it.codePointAt(0)!.toString(16).padStart(6, "0")).join("");',
            ),
            Way(
                "code units for bytes",
                str,
                {".encode()": _code_units},
                "Take the bytes from new TextEncoder().encode(text).",
            ),
        ),
        rewrites=(Rewrite(_utf16),),
    ),
    Pitfall(
        "string-method",
        "The nearest JavaScript method has other rules than Python's.",
        "Write text.replaceAll(old, () => replacement), and give a regular expression the g flag.",
        (
            Way(
                "`replace`, which stops after the first match",
                object,
                {
                    ".replace()": lambda string, old, new: str.replace(string, old, new, 1),
                    "sub()": lambda pattern, new, string, flags=0: re.sub(
                        pattern, "" + new, string, count=1, flags=flags
                    ),
                    ".sub()": lambda pattern, new, string: pattern.sub("" + new, string, count=1),
                },
            ),
            Way("`replaceAll`, which expands `$&` and `$$`", str, {".replace()": _replace_all}),
            Way("`split` with the same limit, which drops the rest", str, _limited(0), _SPLIT),
            Way("`split` that keeps the first parts", str, {**_limited(1), ".partition()": _partition}, _SPLIT),
            Way("`split` with no limit", str, _limited(2**32), _SPLIT),
            Way('`split(" ")`, which keeps empty parts', str, {".split()": lambda string: string.split(" ")}, _WORDS),
            Way("`split(/\\s+/)`", str, {".split()": lambda string: _SPACES.split(string)}, _WORDS),
            Way("`trim().split(/\\s+/)`", str, {".split()": lambda text: _SPACES.split(text.strip(js.SPACE))}, _WORDS),
            Way(
                '`split("\\n")`',
                str,
                {".splitlines()": lambda string: string.split("\n")},
                "Write lines(text):\nconst lines = (text: string) =>\n"
                "  text.split(/\\r\\n|[\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029]/)\n"
                "    .filter((it, i, all) => it || i < all.length - 1);",
            ),
            Way(
                "`trim`, which takes no characters and has its own idea of space",
                str,
                {
                    ".strip()": lambda string, characters=None: string.strip(js.SPACE),
                    ".lstrip()": lambda string, characters=None: string.lstrip(js.SPACE),
                    ".rstrip()": lambda string, characters=None: string.rstrip(js.SPACE),
                },
                _STRIP,
            ),
            Way(
                "a capital first letter, with the rest left alone",
                str,
                {".capitalize()": _capitalized, ".title()": lambda text: " ".join(map(_capitalized, text.split(" ")))},
                "Write capitalize(text), and text.replace(/\\p{L}+/gu, capitalize) for title():\n"
                "const capitalize = (text: string) => text.toLowerCase().replace(/^./u, (it) => it.toUpperCase());",
            ),
            Way(
                "capitals after spaces only",
                str,
                {".title()": lambda string: " ".join(map(str.capitalize, string.split(" ")))},
                "Start a word after any character that is no letter: match words with /\\p{L}+/gu.",
            ),
            Way(
                "`padStart`, which puts zeros before the sign",
                str,
                {".zfill()": lambda string, width: string.rjust(width, "0")},
                "Write text.replace(/^([+-]?)(.*)/, (_, sign, rest) => "
                'sign + rest.padStart(width - sign.length, "0")).',
            ),
            Way(
                "a test for ASCII letters or digits",
                str,
                {f".{name}()": _ascii_only(name) for name in ("isalpha", "isalnum", "isdigit", "isdecimal")},
                "Test with Unicode's classes, as in /^\\p{L}+$/u and /^\\p{Nd}+$/u.",
            ),
        ),
        rewrites=(Rewrite(_string_method),),
    ),
    Pitfall(
        "regex-flavour",
        "In Python, \\d and \\w take in all of Unicode, $ also matches before a last newline, and match() starts at "
        "the beginning. None of that holds in JavaScript.",
        rewrites=(Rewrite(_regex),),
    ),
    Pitfall(
        "case-mapping",
        "casefold() also turns \xdf into ss, and Python's case never follows a locale.",
        rewrites=(Rewrite(_case_mapping),),
    ),
)
