"""Finding the place in the port's declarations that answers to each place in the reference's hints."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crosshost.suite.conventions import camel_case
from crosshost.suite.outline import STATE, Outline, Signature, Step, Use
from crosshost.toolchain.declarations.reader import Declarations
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape, union


class Place(NamedTuple):
    use: Use
    # What the port declares there.
    shape: Shape
    # The port's name for the field, if the place is a field that it declares.
    field: str
    # The port's name for the nearest field, parameter or function.
    name: str
    comment: str
    # For the user, as in "price_of(rental.day_count)".
    label: str


class Argument(NamedTuple):
    name: str
    shape: Shape
    # Whether the port takes it in an object of options. None if its declarations don't tell.
    is_option: bool | None


def spelt_in(shape: Shape, name: str) -> str | None:
    return next((spelling for spelling in (name, camel_case(name)) if shape.member(spelling)), None)


def arguments_of(signature: Signature, twin: Shape) -> dict[str, Argument]:
    """How the port's function takes each of the reference's parameters."""
    declared = [one for one in twin.parameters or () if not one.is_rest]
    # Further parameters may follow the options, as in `new Rule({ freq, count }, noCache)`.
    holders = (at for at, one in enumerate(declared) if _holds_options(signature, one.shape, at, len(declared) - 1))
    holder, found = next(holders, None), {}
    last, options = (len(declared) - 1, UNKNOWN) if holder is None else (holder, declared[holder].shape)
    for index, name in enumerate(signature.parameters):
        if index >= last and options is not UNKNOWN:
            spelling = spelt_in(options, name)
            found[name] = Argument(spelling or "", options.member(spelling or name) or UNKNOWN, True)
        elif index <= last:
            own, shape = declared[index][:2]
            is_plain = all(one.kind != "unknown" and not one.package for one in shape.options)
            is_placed = index < last or is_plain or own in (name, camel_case(name))
            found[name] = Argument(own, shape, False if is_placed else None)
        else:
            found[name] = Argument("", UNKNOWN, None)
    return found


def _holds_options(signature: Signature, shape: Shape, index: int, last: int) -> bool:
    """Whether the parameter at this index holds the remaining ones, and is no record whose fields have like names."""
    rest = signature.parameters[index:]
    fields = {use.path[0].name for use in signature.uses if rest and use.parameter == rest[0] and use.path}
    objects = union([one for one in shape.options if one.kind == "object"] or [UNKNOWN])
    held = [name for name in rest if name not in fields and spelt_in(objects, name)]
    return bool(held) if index == last else len(held) > max(len(rest) / 2, 1) and rest[0] in held


def places_of(outline: Outline, twins: Mapping[str, tuple[str, Shape]], port: Declarations) -> Iterator[Place]:
    """`twins` has the port's name and declaration for each signature that is paired."""
    for function, (port_name, twin) in twins.items():
        signature = outline.signatures[function]
        arguments = arguments_of(signature, twin)
        reached: dict[tuple[str | None, tuple[Step, ...]], tuple[list[Shape], str]] = {}
        if function == STATE:
            reached[None, ()] = [twin], ""
        for use in signature.uses:
            field = ""
            if use.path:
                holders, outer = reached.get((use.parameter, use.path[:-1]), ([UNKNOWN], ""))
                shape, field = _within(union(holders), use.path[-1])
                name = field if use.path[-1].name else outer
            elif use.parameter:
                name, shape, _ = arguments.get(use.parameter, Argument("", UNKNOWN, None))
            else:
                shape, name = twin.result if twin.kind == "function" else twin, port_name
            if use.class_name and all(one.kind == "unknown" for one in shape.options):
                shape = port.type_named(use.class_name) or shape
            reached.setdefault((use.parameter, use.path), ([], name))[0].append(shape)
            yield Place(use, shape, field, name, shape.comment or twin.comment, _label(function, use))


def _within(holder: Shape, step: Step) -> tuple[Shape, str]:
    if step.name:
        spelling = step.alias or spelt_in(holder, step.name) or ""
        return holder.member(spelling) or UNKNOWN, spelling
    # The last argument of Map<K, V> or Record<K, V> is its items' type.
    items = [part for one in holder.options for part in (one.parts if one.kind == "tuple" else one.parts[-1:])]
    return union(items or [UNKNOWN]), ""


def _label(function: str, use: Use) -> str:
    path = "".join(f".{step.name}" if step.name else "[]" for step in use.path)
    if function == STATE:
        return f"self{path}"
    return f"{function}({use.parameter}{path})" if use.parameter else f"{function}(){path}"
