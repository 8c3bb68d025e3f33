"""Elements of the HTML report. Every string goes in as text, so none can become markup."""

import re
from xml.etree.ElementTree import Element

from crosshost.words import visible

Child = Element | str | None


def tag(selector: str, *children: Child, **attributes: str | None) -> Element:
    """`selector` is a name and its classes, as in "p.note". Whatever is None is left out."""
    name, *classes = selector.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        if value is not None:
            element.set(key.replace("_", "-"), visible(value))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + visible(child)
        elif child:
            element.text = (element.text or "") + visible(child)
    return element


def table(selector: str, label: str, headings: list[str], rows: list[Element]) -> Element:
    """A table that scrolls sideways, by keys too, where the screen is too narrow for it."""
    head = tag("thead", tag("tr", *(tag("th", *_breakable(heading), scope="col") for heading in headings)))
    return tag("div.scroll", tag(selector, head, tag("tbody", *rows)), role="group", aria_label=label, tabindex="0")


def _breakable(name: str) -> list[Child]:
    """A narrow column may break "America/Los_Angeles" after its slash, and so needn't break a word."""
    return [child for piece in re.split("(?<=/)", name) for child in (piece, tag("wbr"))][:-1]


def with_code(text: str) -> list[Child]:
    """What stands between backticks becomes code."""
    return [tag("code", piece) if n % 2 else piece for n, piece in enumerate(re.split("`([^`]+)`", text))]
