"""The line of a field in the model and in the port. The port's is found by its key, and only where that is unambiguous."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crosshost.check.judge import Judge
from crosshost.errors import CrosshostError
from crosshost.findings import Blame, Excerpt
from crosshost.suite.field_rules import SchemaInterface

_LINES_AROUND = 2
_DECLARATION = re.compile(r"(?:export\s+)?(const|let|var|function|class|interface|type|default)\b\s*([\w$]*)")
_COMMENT = re.compile(r"^\s*(/\*|\*).*|(?<!:)//.*")


class _Line(NamedTuple):
    file: Path
    number: int
    code: str
    # The name of the top-level value that it is in, in lower case.
    owner: str


def field_blame(judge: Judge, field: Sequence[tuple[str, str]]) -> Blame | None:
    """`field` has the models and keys on the way to it. An item's line is that of its list."""
    named = [(model, key) for model, key in field if model and key]
    assert judge.suite.port
    port_line = _in_port(judge, named, judge.suite.port.export.lower())
    if port_line is None or not (port := _excerpt(judge, port_line.file, port_line.number)):
        return None
    places = judge.interface.places if isinstance(judge.interface, SchemaInterface) else {}
    place = places.get(named[-1]) if named else next((one for (_, key), one in reversed(places.items()) if not key), None)
    reference = _excerpt(judge, Path(place[0]), place[1]) if place else None
    return Blame((port.at,), False, port=port, reference=reference)


def _in_port(judge: Judge, named: Sequence[tuple[str, str]], export: str) -> _Line | None:
    lines = judge.session.shared((_in_port, judge.suite.name), lambda: list(_lines_of_values(judge)))
    if not named:
        return next((line for line in lines if line.owner == export), None)
    model, key = named[-1]
    as_key = re.compile(rf"""(?:^|[{{,])\s*["']?{re.escape(key)}\??["']?\s*:""")
    found = [line for line in lines if as_key.search(line.code)]
    # A nested model's twin is likely named after it, as `AddressSchema` is.
    owner = export if len(named) == 1 else model.rpartition("__")[2].lower()
    exact = [line for line in found if line.owner in (owner, f"{owner}schema")]
    likeliest = exact or [line for line in found if owner in line.owner] or found
    return likeliest[0] if len(likeliest) == 1 else None


def _lines_of_values(judge: Judge) -> Iterator[_Line]:
    """A type's declaration has the same keys as the schema, and validates nothing."""
    with suppress(CrosshostError, OSError):
        for file in judge.session.bundler.port(judge.suite, "node").own_sources:
            keyword = owner = ""
            for number, code in enumerate(file.read_text(encoding="utf-8", errors="replace").split("\n"), 1):
                if declared := _DECLARATION.match(code):
                    keyword, owner = declared[1], (declared[2] if declared[1] != "default" else "default").lower()
                if keyword not in ("interface", "type"):
                    yield _Line(file, number, _COMMENT.sub("", code), owner)


def _excerpt(judge: Judge, file: Path, number: int) -> Excerpt | None:
    root, file, start = judge.suite.root.resolve(), file.resolve(), max(number - _LINES_AROUND, 1)
    try:
        lines = file.read_text(encoding="utf-8", errors="replace").split("\n")[start - 1 : number + _LINES_AROUND]
    except OSError:
        return None
    return Excerpt(f"{file.relative_to(root) if file.is_relative_to(root) else file}:{number}", start, tuple(lines))
