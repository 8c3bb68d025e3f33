"""Texts that match a regular expression, whether it was written for Python, for pydantic or for JavaScript.

The three agree on groups, alternatives and repeats, which are parsed here. They differ on what stands for one
character, such as `\\p{L}` or `[a-z&&[^x]]`, so the pattern's own engine is asked which characters those take.
Anchors and look-arounds are passed over, and a text that they rule out is drawn again.
"""

import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from random import Random

from crosshost.suite import ranges
from crosshost.values.bounds import Bounds

Matcher = Callable[[str], bool]
# Draws a part of the text. It is given the texts of the groups so far, by number and by name.
_Part = Callable[["_Draw"], str]

_ASCII = "".join(map(chr, range(128)))
# Letters, marks, digits and spaces of several scripts, some of them beyond 16 bits.
_FOREIGN = "\xe9\xc9\xdf\u0130\u0301\u03b1\u0416\u0663\u4e2d\uff5e\u20ac\xa0\u2028\U0001f600\U00010400"
_FOREIGN_SHARE = 0.2
_ATTEMPTS = 20
_FLAG_LETTERS = {re.IGNORECASE: "i", re.DOTALL: "s", re.VERBOSE: "x"}
_CLASS_NAME = re.compile(r"\\[dws]")
_REPEAT = re.compile(r"(?:([*+?])|\{\s*(?=[\d,])(\d*)\s*(,?)\s*(\d*)\s*\})[?+]?")
_REPEAT_BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_ANCHOR = re.compile(r"[$^]|\\b\{[a-z-]+\}|\\[AbBzZ]|\(\?#[^)]*\)")
_SPACE = re.compile(r"(?:\s|#.*)*")
_BACK_REFERENCE = re.compile(r"\\([1-9]\d?)(?!\d)|\(\?P=(\w+)\)|\\k<(\w+)>")
_GROUP = re.compile(r"\((?:\?(?:P?<(?P<name>\w[^>]*)>|(?P<look><?[=!])|>|(?P<on>\w*)(?:-(?P<off>\w+))?(?P<end>[:)])))?")
_CHARACTER = re.compile(r"\\[pPxuUN]\{[^}]*\}|\\[pPc].|\\x..|\\u.{4}|\\U.{8}|\\[0-7]{1,3}|\\.|.", re.DOTALL)
_CLASS_END = re.compile(r"(?<!\\)(?:\\\\)*\]")


def _python(pattern: str) -> Matcher:
    with warnings.catch_warnings(action="ignore"):
        compiled = re.compile(pattern)
    return lambda text: bool(compiled.search(text))


def _whole_text(pattern: str) -> Matcher:
    whole = ranges.compiled(pattern)
    return lambda text: bool(whole.fullmatch(text))


def _pydantic(pattern: str) -> Matcher:
    # Whoever wrote a pattern for pydantic has imported it.
    return sys.modules["pydantic_core"].SchemaValidator({"type": "str", "pattern": pattern}).isinstance_python  # type: ignore[no-any-return]


def _javascript(pattern: str) -> Matcher:
    from regress import Regex

    compiled = Regex(pattern, "u")
    return lambda text: compiled.find(text) is not None


class _Draw:
    def __init__(self, random: Random, reach: int, *, foreign: bool):
        """`reach` is how far a repeat may go beyond its least count."""
        self.random, self.reach, self.foreign = random, reach, foreign
        self.groups: dict[str, str] = {}


class Pattern:
    """Raises ValueError if none of the engines takes the pattern."""

    def __init__(self, text: str, *engines: Callable[[str], Matcher]):
        self._text = text
        for engine in engines:
            with suppress(Exception):
                self.matches, self._engine = engine(text), engine
                return
        raise ValueError(f"{text!r:.60} is no regular expression")

    @cached_property
    def _whole(self) -> _Part:
        return _Parser(self._text, self._engine).alternatives("")

    def draw(self, random: Random, bounds: Bounds, *, only_ascii: bool = False) -> str | None:
        """A text that matches and keeps to the bounds, if a few tries give one. Raises ValueError at unknown syntax."""
        shortest = bounds.min_length or 0
        for attempt in range(_ATTEMPTS):
            reach = random.choice((1, 3, 3, 8)) + random.choice((0, shortest, 2 * shortest))
            text = self._whole(_Draw(random, reach, foreign=not only_ascii and random.random() < _FOREIGN_SHARE))
            if attempt % 2:
                # A pattern need not match all of the text, and a repeat can often be cut short or go on.
                text = text.ljust(shortest, text[-1:] or "a")[: bounds.max_length]
            if bounds.admit(text) and self.matches(text):
                return text
        return None


@lru_cache(500)
def hinted_pattern(pattern: str | re.Pattern[str]) -> Pattern:
    """The pattern of a type hint. pydantic gives a text to its own engine, and a compiled one to Python."""
    if isinstance(pattern, str):
        return Pattern(pattern, _pydantic, _python)
    flags = "".join(letter for flag, letter in _FLAG_LETTERS.items() if pattern.flags & flag)
    return Pattern(f"(?{flags}){pattern.pattern}" if flags else pattern.pattern, _python)


@lru_cache(500)
def source_pattern(pattern: str) -> Pattern:
    """A pattern that stands in the source of the reference or of the port."""
    return Pattern(pattern, _python, _javascript)


@lru_cache(500)
def range_pattern(pattern: str) -> Pattern:
    """A regular expression under `ranges`."""
    return Pattern(pattern, _whole_text)


class _Parser:
    def __init__(self, text: str, engine: Callable[[str], Matcher]):
        self._text, self._engine = text, engine
        self._at = self._group_count = 0

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self._text, self._at):
            self._at = found.end()
        return found

    def _next(self, flags: str) -> str:
        """The next character that counts, or "" at the end."""
        if "x" in flags:
            self._take(_SPACE)
        return self._text[self._at : self._at + 1]

    def alternatives(self, flags: str) -> _Part:
        """Reads up to the end of the group, or of the pattern."""
        options: list[list[_Part]] = [[]]
        while (character := self._next(flags)) not in ("", ")"):
            if character == "|":
                self._at += 1
                options.append([])
            elif (group := _GROUP.match(self._text, self._at)) and group["end"] == ")":
                self._at, flags = group.end(), _with_flags(flags, group)
            else:
                options[-1].append(self._repeated(self._item(flags), flags))
        self._at += 1
        return lambda draw: "".join(part(draw) for part in draw.random.choice(options))

    def _repeated(self, part: _Part, flags: str) -> _Part:
        if not (self._next(flags) and (found := self._take(_REPEAT))):
            return part
        sign, first, comma, last = found.groups()
        least, most = _REPEAT_BOUNDS.get(sign) or (int(first or 0), int(last) if last else None)
        most = most if sign or comma else least

        def repeated(draw: _Draw) -> str:
            count = draw.random.randint(least, least + draw.reach if most is None else min(most, least + draw.reach))
            if most is not None and most <= 300 and draw.random.random() < 0.1:
                count = most
            return "".join(part(draw) for _ in range(count))

        return self._repeated(repeated, flags)

    def _item(self, flags: str) -> _Part:
        if self._take(_ANCHOR):
            return _nothing
        if reference := self._take(_BACK_REFERENCE):
            return lambda draw: draw.groups.get(reference[reference.lastindex or 0], "")
        if group := self._take(_GROUP):
            return self._group(group, flags)
        text = self._class() if self._text[self._at] == "[" else (self._take(_CHARACTER) or [""])[0]
        if not flags and len(text) == 1 and text != ".":
            return lambda draw: text
        plain, foreign = _characters(f"(?{flags}:{text})" if flags else text, self._engine)
        # A pattern's author means ASCII by \d and \w, and so does the port's twin of it.
        mixed = plain if plain and _CLASS_NAME.search(text) else foreign or plain
        return lambda draw: draw.random.choice(draw.random.choice((plain, mixed)) if draw.foreign else plain)

    def _group(self, opening: re.Match[str], flags: str) -> _Part:
        names = []
        if opening[0] == "(" or opening["name"]:
            self._group_count += 1
            names = [str(self._group_count), opening["name"] or ""]
        inner = self.alternatives(_with_flags(flags, opening))

        def group(draw: _Draw) -> str:
            draw.groups |= dict.fromkeys(names, text := inner(draw))
            return text

        return _nothing if opening["look"] else group

    def _class(self) -> str:
        """Only some engines nest classes, so it ends at the first bracket where the engine takes it as whole."""
        for end in _CLASS_END.finditer(self._text, self._at + 1):
            with suppress(Exception):
                self._engine(text := self._text[self._at : end.end()])
                self._at = end.end()
                return text
        raise ValueError("a class of characters has no end")


def _nothing(draw: _Draw) -> str:
    return ""


def _with_flags(flags: str, group: re.Match[str]) -> str:
    on, off = flags + (group["on"] or ""), group["off"] or ""
    return "".join(letter for letter in _FLAG_LETTERS.values() if letter in on and letter not in off)


@lru_cache(2000)
def _characters(item: str, engine: Callable[[str], Matcher]) -> tuple[str, str]:
    """The most ordinary characters that an item of a pattern takes, and some that it takes beyond ASCII."""
    try:
        matches = engine(item)
    except Exception:
        raise ValueError(f"{item!r:.60} is not understood") from None
    plain = "".join(filter(matches, _ASCII))
    foreign = "".join(filter(matches, _FOREIGN + "".join(letter for letter in item if not letter.isascii())))
    # The surrogates lie between these two stretches.
    for start, end in ((0x80, 0xD800), (0xE000, 0x20000)):
        if not plain and not foreign:
            foreign = "".join(filter(matches, map(chr, range(start, end))))
    if not plain and not foreign:
        raise ValueError(f"{item!r:.60} takes no character")
    # Most texts should be readable, so printable characters count several times.
    return (plain + 3 * "".join(filter(str.isprintable, plain)) or foreign), foreign
