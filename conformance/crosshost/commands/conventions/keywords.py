"""Choosing `keywords`: for the suite the style that fits most functions, and under `calls` one for each of the rest."""

from collections.abc import Mapping
from typing import NamedTuple

from crosshost.commands.conventions.places import arguments_of
from crosshost.suite.outline import Signature
from crosshost.toolchain.declarations.shape import Shape

STYLES = ("options", "positional", "defaults", "all")


class Keywords(NamedTuple):
    # The suite's styles that the declarations leave open, each with a call that it lays out.
    styles: Mapping[str, str]
    # The style of each function that those don't fit, and its call.
    exceptions: Mapping[str, tuple[str, str]]
    # For each function whose declaration leaves a choice of layout, the styles that fit it, each with its call.
    undecided: Mapping[str, Mapping[str, str]]


def keyword_styles(
    signatures: Mapping[str, Signature], twins: Mapping[str, Shape], placed: Mapping[str, Mapping[str, int]]
) -> Keywords:
    """`placed` tells, by style and function, how many arguments the port gets by position. The first wins a tie."""
    layouts: dict[str, dict[str, int]] = {}
    for style, counts in placed.items():
        layout = {name: counts.get(name, len(signatures[name].parameters)) for name in twins}
        if layout not in layouts.values():
            layouts[style] = layout

    def fitting(name: str) -> list[str]:
        """The styles that contradict the fewest of its declared parameters."""
        arguments = arguments_of(signatures[name], twins[name]).values()
        clashes = {
            style: sum(one.is_option == (index < layout[name]) for index, one in enumerate(arguments))
            for style, layout in layouts.items()
        }
        return [style for style in layouts if clashes[style] == min(clashes.values())]

    def call(name: str, style: str) -> str:
        parameters, count = signatures[name].parameters, layouts[style][name]
        rest = ", ".join(parameters[count:] if len(parameters) - count < 5 else (*parameters[count : count + 3], "..."))
        return f"{name}({', '.join((*parameters[:count], f'{{ {rest} }}') if rest else parameters)})"

    fits = {name: fitting(name) for name in twins}
    misfits = {style: [name for name in twins if style not in fits[name]] for style in layouts}
    fewest = min(misfits.values(), key=len)

    def example(style: str) -> str:
        names = [name for name in twins if name not in fewest]
        telling = (name for other in layouts.values() for name in names if other[name] != layouts[style][name])
        return next((call(name, style) for name in telling), "")

    styles = {style: example(style) for style in layouts if misfits[style] == fewest}
    calls = {name: {style: call(name, style) for style in fits[name]} for name in twins}
    return Keywords(
        styles,
        {name: (fits[name][0], calls[name][fits[name][0]]) for name in fewest},
        {name: options for name, options in calls.items() if len({*options.values()}) > 1},
    )
