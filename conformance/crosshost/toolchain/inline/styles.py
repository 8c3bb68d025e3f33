"""Inlining what a style sheet refers to. The rest of its text stays as it is.

esbuild is no help here: it passes over remote addresses and the strings of image-set() without a word.
"""

import re
from pathlib import Path

from crosshost.files import read_text
from crosshost.toolchain.inline.assets import Assets, Place, needs_file, text_url

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_TOKEN = re.compile(
    rf"""/\*.*?\*/
      | @namespace[^;]*
      | (?<![\w-])url\(\s*(?P<url>{_STRING}|(?:[^)\\]|\\.)*?)\s*\)
      | (?P<string>{_STRING})
      | \\. | @import | image-set\( | [();]""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,5})\s?|(.))", re.DOTALL)


def inline_sheet(assets: Assets, file: Path, importers: tuple[Path, ...] = ()) -> str:
    # Browsers, too, drop the import that closes a cycle.
    return "" if file in importers else inline_css(assets, read_text(file), Place(file), (*importers, file))


def inline_css(assets: Assets, css: str, start: Place, importers: tuple[Path, ...] = ()) -> str:
    # The unclosed brackets and @import, which tell whether a string is an address.
    context: list[str] = []

    def rewrite(token: re.Match[str]) -> str:
        text, within = token[0].lower(), context[-1] if context else ""
        if text in ("(", "image-set(", "@import"):
            context.append(text)
        elif context and (text == ")" or (text == ";" and within == "@import")):
            context.pop()
        url = _unquoted(token["url"] or (within in ("image-set(", "@import") and token["string"]) or "")
        if not needs_file(url):
            return token[0]
        place = start.after(css, token.start())
        if within != "@import":
            url = assets.embed(url, place)
        elif file := assets.find(url, place):
            # It stays an import, so that its media query, layer and condition still apply.
            url = text_url("text/css", inline_sheet(assets, file, importers))
        return 'url("{}")'.format(url.replace('"', "%22"))

    return _TOKEN.sub(rewrite, css)


def _unquoted(text: str) -> str:
    bare = text[1:-1] if text.startswith(('"', "'")) else text
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2], bare)
