"""A page's start tags with their positions, so that they can be replaced and all else left as written."""

import html
import re
from dataclasses import dataclass
from html.parser import HTMLParser

# What these hold is text, however much it looks like markup.
_RAW_TEXT = ("script", "style", "textarea", "title", "xmp", "noembed", "noframes", "iframe")


@dataclass
class Tag:
    """For an element of raw text, `body` is that text and `end` lies past the end tag."""

    name: str
    attributes: dict[str, str]
    start: int
    opening: str
    end: int
    body: str | None = None

    def words(self, attribute: str) -> set[str]:
        return set(self.attributes.get(attribute, "").lower().split())

    def offset_of(self, attribute: str) -> int:
        found = re.search(rf"(?<=\s){re.escape(attribute)}\s*=", self.opening, re.IGNORECASE)
        return self.start + (found.start() if found else 0)

    def text(self) -> str:
        attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in self.attributes.items())
        if self.body is None:
            return f"<{self.name}{attributes}{'/' * self.opening.endswith('/>')}>"
        return f"<{self.name}{attributes}>{self.body}</{self.name}>"


class _Reader(HTMLParser):
    CDATA_CONTENT_ELEMENTS = _RAW_TEXT  # type: ignore[misc]

    def __init__(self, text: str):
        super().__init__()
        self.tags: list[Tag] = []
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes: dict[str, str] = {}
        for name, value in attrs:
            attributes.setdefault(name, value or "")
        start, opening = self._position(), self.get_starttag_text() or ""
        self.tags.append(Tag(tag, attributes, start, opening, start + len(opening)))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag in _RAW_TEXT and self.tags and (last := self.tags[-1]).name == tag and last.body is None:
            last.body = self._text[last.end : self._position()]
            last.end = self._text.index(">", self._position()) + 1


def read_tags(text: str) -> list[Tag]:
    reader = _Reader(text)
    reader.feed(text)
    reader.close()
    return reader.tags
