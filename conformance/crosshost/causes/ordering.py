"""The order of sorted items, and of a dict's keys."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from crosshost.causes import javascript as js
from crosshost.causes.model import Behaviour, Pitfall, Rewrite, Way
from crosshost.causes.shapes import (
    Binary,
    Call,
    Node,
    Shape,
)

ORDERINGS: dict[str, Behaviour] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def sorted_positions(keys: list[Any], reverse: bool) -> list[int]:
    """A sort as its behaviours see it, so that the user's key function runs only once."""
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)


def ordered_by(rank: Callable[[Any], Any]) -> dict[str, Behaviour]:
    def comparing(holds: Behaviour) -> Behaviour:
        def behave(left: Any, right: Any) -> Any:
            return holds(rank(left), rank(right)) if isinstance(left, str | list | tuple) else NotImplemented

        return behave

    def sort(keys: list[Any], reverse: bool) -> list[int]:
        return sorted_positions(list(map(rank, keys)), reverse)

    return {"sorted()": sort, ".sort()": sort} | {shape: comparing(holds) for shape, holds in ORDERINGS.items()}


def each_string(rank: Callable[[str], Any]) -> Callable[[Any], Any]:
    def ranked(key: Any) -> Any:
        if isinstance(key, str):
            return rank(key)
        return list(map(ranked, key)) if isinstance(key, list | tuple) else key

    return ranked


def _as_text(key: Any) -> Any:
    # Strings are left as they are: how they compare is a matter of UTF-16.
    return key if isinstance(key, str) else js.text(key)


def _sorted_then_reversed(keys: list[Any], reverse: bool) -> Any:
    return sorted_positions(keys, False)[::-1] if reverse else NotImplemented


def _listing(name: Callable[[Any], Any]) -> dict[str, Behaviour]:
    def as_object(members: dict[Any, Any]) -> dict[Any, Any]:
        return {name(key): members[key] for key in sorted(members, key=js.key_rank)}

    return {
        "iteration": as_object,
        ".keys()": lambda members: as_object(members).keys(),
        ".values()": lambda members: as_object(members).values(),
        ".items()": lambda members: as_object(members).items(),
        ".most_common()": lambda counts, n=None: sorted(as_object(counts).items(), key=lambda pair: -pair[1])[:n],
    }


def _sort_order(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "sort" | "toSorted" as name, []):
            yield from (f"{items}.{name}((a, b) => a - b)", f"{items}.{name}($compareValues)")
        case Call(left, "localeCompare", [right, *_]):
            yield f"$compareValues({left}, {right})"


def _comparator(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "sort" | "toSorted" as name, [function]):
            if found := re.fullmatch(r"(\(.*?\) =>) \(?([\w.\[\]]+) ([<>]=?|-) ([\w.\[\]]+)\)?( \? .*)?", function):
                # A comparator that only runs the wrong way is a plain slip, and has another cause than this.
                is_downward = found[3].startswith("<") != (found[5] or "").startswith(" ? -")
                orders = [found.group(2, 4), found.group(4, 2)]
                for first, second in [orders[is_downward]] if found[5] or found[3] == "-" else orders:
                    yield f"{items}.{name}({found[1]} $compareValues({first}, {second}))"
        case Binary(left, "-", right) if "." in left and left.partition(".")[2] == right.partition(".")[2]:
            if node.parent and node.parent.type in ("return_statement", "arrow_function"):
                yield f"$compareValues({left}, {right})"


PITFALLS = (
    Pitfall(
        "sort-order",
        "Python orders numbers by value, strings by code point and tuples item by item, and keeps ties in order. "
        "JavaScript's sort() and < compare arrays and sort numbers as text, and localeCompare follows a dictionary.",
        "Write items.sort(compare), or (a, b) => compare(b, a) for reverse=True:\n"
        "function compare(a: any, b: any): number {\n"
        "  if (!Array.isArray(a)) return a < b ? -1 : a > b ? 1 : 0;\n"
        "  return a.slice(0, b.length).map((it, i) => compare(it, b[i])).find(Boolean) ?? a.length - b.length;\n"
        "}",
        (
            Way("`sort()` with no comparator, or `<` on arrays", (list, tuple), ordered_by(_as_text)),
            Way("`localeCompare`", (list, tuple, str), ordered_by(each_string(js.collation_key))),
            Way("`sort` and then `reverse`", list, dict.fromkeys(("sorted()", ".sort()"), _sorted_then_reversed)),
        ),
        rewrites=(Rewrite(_sort_order),),
    ),
    Pitfall(
        "key-order",
        "A dict keeps its keys as they were added. An object lists those that look like integers first, ascending.",
        "Keep the entries in a Map, which holds their order. Pass input whose order counts as a list of pairs.",
        (
            Way("an object", dict, _listing(lambda key: key)),
            Way(
                "an object, whose keys turn into text",
                dict,
                _listing(lambda key: str(key) if type(key) is int else key),
            ),
        ),
    ),
    Pitfall(
        "comparator",
        "A comparator must give a negative number, zero or a positive one. This one doesn't for all items.",
        rewrites=(Rewrite(_comparator),),
    ),
)
