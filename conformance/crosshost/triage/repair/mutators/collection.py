"""An array or a Map that is used as Python's list or dict would be: `ages[name]` becomes `ages.get(name)`."""

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from crosshost.causes.shapes import Call, Index, Other, field, grouped, shape_of, text_of
from crosshost.toolchain.probes.statements import is_assigned
from crosshost.toolchain.probes.syntax import Script, walk
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.site import Site


@mutator(Stage.EVERYWHERE, respells=True)
def collection(node: Node, site: Site) -> Iterator[str]:
    match shape_of(node):
        case Call("Math", "min" | "max" as name, [items]) if not items.startswith("..."):
            yield f"Math.{name}(...{items})"
        case Call(items, "map", ["parseInt"]):
            yield f"{items}.map((text) => parseInt(text, 10))"
        case Call("Object", "keys" | "values" | "entries" as name, [mapping]):
            yield f"[...{grouped(mapping)}.{name}()]"
        case Index(owner, key) if not is_assigned(node) and owner in _maps(site.script):
            yield f"{owner}.get({key})"
        case Other("assignment_expression", _) if target := field(node, "left"):
            if isinstance(place := shape_of(target), Index) and place.owner in _maps(site.script):
                yield f"{place.owner}.set({place.key}, {text_of(field(node, 'right'))})"


@lru_cache(8)
def _maps(script: Script) -> set[str]:
    """The variables and fields that the file makes, declares or uses as a Map."""
    names = set()
    for node in walk(script.root):
        shape, value = shape_of(node), field(node, "value") or field(node, "right")
        if isinstance(shape, Call) and shape.name in ("get", "set"):
            names.add(shape.owner)
        is_declared = text_of(field(node, "type")).lstrip(": ").startswith(("Map<", "ReadonlyMap<"))
        if is_declared or (value and text_of(field(value, "constructor")) == "Map"):
            name = text_of(field(node, "name") or field(node, "left") or field(node, "pattern"))
            names |= {name, f"this.{name}"}
    return names
