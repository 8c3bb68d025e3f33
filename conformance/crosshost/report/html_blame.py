"""A finding's guilty line in the HTML report: the two sources side by side, and the patch."""

from xml.etree.ElementTree import Element

from crosshost.findings import Blame, Excerpt
from crosshost.report.html_markup import tag, with_code


def blame_card(blame: Blame) -> Element:
    others = f", or else {', '.join(blame.at[1:])}" if len(blame.at) > 1 and not blame.confirmed else ""
    sides = (("Reference", blame.reference, "good"), ("Port", blame.port, "bad"))
    return tag(
        "div.part.blame",
        tag(
            "h4",
            "Guilty line " if blame.confirmed else "Suspected line ",
            tag("code", blame.at[0]),
            tag("span.absent", others) if others else None,
        ),
        tag("p", *with_code(blame.why)) if blame.why else None,
        tag("div.sources", *(_source(name, excerpt, tone) for name, excerpt, tone in sides if excerpt)),
        _patch(blame.patch) if blame.patch else None,
    )


def _source(name: str, excerpt: Excerpt, tone: str) -> Element:
    marked = None if excerpt.is_function else int(excerpt.at.rpartition(":")[2])
    lines = (
        tag(f"mark.line.{tone}" if number == marked else "span.line", tag("span.number", str(number)), text)
        for number, text in enumerate(excerpt.lines, excerpt.start)
    )
    note = ": the paired function, since no statement pairs with the line" if excerpt.is_function else None
    caption = tag("figcaption", f"{name} ", tag("code", excerpt.at), note)
    return tag("figure", caption, tag("pre", *lines, tabindex="0"))


def _patch(patch: str) -> Element:
    tones = {"+": "ins.line.good", "-": "del.line.bad"}
    lines = (tag(tones.get(line[:1], "span.line"), line.rstrip("\r")) for line in patch.split("\n")[2:-1])
    caption = tag("figcaption", "A patch that mends it. To apply it, run ", tag("code", "crosshost fix"))
    return tag("figure", caption, tag("pre", *lines, tabindex="0"))
