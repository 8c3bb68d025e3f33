"""Text formats that both languages can write, each in its own way."""

import re
from collections.abc import Iterator
from itertools import product

from crosshost.causes.model import Pitfall, Rewrite
from crosshost.causes.shapes import Call, Node, Other, Shape, grouped, text_of


def _url_encoding(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("", "encodeURIComponent" | "encodeURI" | "escape", [text]):
            yield from (
                f"$quoteForUrl({text})",
                f'$quoteForUrl({text}, "/")',
                f'$quoteForUrl({text}).replaceAll("%20", "+")',
            )
        case Call("", "decodeURIComponent", [text]):
            yield f'decodeURIComponent({grouped(text)}.replaceAll("+", " "))'
        case Call(query, "toString", []) if "URLSearchParams" in query or re.search(
            "params|query", query, re.IGNORECASE
        ):
            yield f'{text_of(node)}.replaceAll("*", "%2A").replaceAll("%7E", "~")'
        case Other("identifier", "encodeURIComponent") if node.parent and node.parent.type == "arguments":
            yield "(text) => $quoteForUrl(text)"


def _base64(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("", "btoa", [text]):
            yield from (f"$base64OfUtf8({text})", f'$base64OfUtf8({text}).replaceAll("+", "-").replaceAll("/", "_")')
        case Call("", "atob", [text]):
            yield f"$utf8OfBase64({text})"


def _json_text(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("JSON", "stringify", [value]):
            settings = product(("true", "false"), ("false", "true"), ("true", "false"))
            yield from (f"$jsonLikePython({value}, {', '.join(flags)})" for flags in settings)


PITFALLS = (
    Pitfall(
        "url-encoding",
        "encodeURIComponent leaves ! ' ( ) * as they are, and Python's quote doesn't. They also differ on / and on "
        "spaces.",
        rewrites=(Rewrite(_url_encoding),),
    ),
    Pitfall(
        "base64",
        "Python encodes a text's UTF-8 bytes. btoa and atob take each character for one byte, and have no URL-safe "
        "alphabet.",
        rewrites=(Rewrite(_base64),),
    ),
    Pitfall(
        "json-text",
        "json.dumps puts spaces after commas and colons, escapes all but ASCII, and may sort keys. JSON.stringify "
        "does none of that.",
        rewrites=(Rewrite(_json_text),),
    ),
)
