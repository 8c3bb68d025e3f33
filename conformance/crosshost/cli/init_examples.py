"""An example of a function of the user's own, for a twin that no config can describe."""

import json
from collections.abc import Iterator, Sequence

from crosshost.commands.conventions.places import spelt_in
from crosshost.commands.conventions.search import Pairing
from crosshost.suite.conventions import camel_case
from crosshost.suite.outline import CONSTRUCTOR
from crosshost.toolchain.declarations.shape import Shape

_FILE = "twins.ts"


def own_function_lines(pairing: Pairing, lacking: Sequence[str]) -> Iterator[str]:
    """For the first of the `lacking` functions that the port's declarations suggest a body for, or else the first."""
    names = [name for name in lacking if not name.endswith("=") and not name.isupper()]
    bodies = {name: body for name in names if (body := _body(pairing, name))}
    if not bodies and not (names and pairing.unused):
        return
    name = next(iter(bodies or names))
    # The suffix keeps the name from being a keyword of JavaScript.
    own, free = camel_case(f"{name.strip('_')}_twin"), pairing.evidence.free
    if name in bodies:
        yield f"  Only a function of your own can pair {name}. In {_FILE}, write the like of:"
    else:
        yield f"  If the port has {name} in another shape, pair it through a function of your own. In {_FILE}:"
    if free and name in bodies:
        path = f"./{pairing.port.specifier}" if pairing.port.file.is_file() else pairing.port.specifier
        yield f"    import * as port from {json.dumps(path)};"
    parameters = ", ".join([_first(pairing), *_parameters(pairing, name)])
    yield f"    export const {own} = ({parameters}) => {bodies.get(name, '...')};"
    instead = ", and take it out of `skip`" if name in pairing.members.skip else ""
    yield f'  Then add to the suite{instead}: calls.{name} = {{ port = "{_FILE}:{own}" }}'


def _first(pairing: Pairing) -> str:
    return "state" if pairing.evidence.free else "self" if CONSTRUCTOR in pairing.outline.signatures else "port"


def _parameters(pairing: Pairing, name: str) -> list[str]:
    signature = pairing.outline.signatures.get(name)
    return [camel_case(parameter) for parameter in signature.parameters] if signature else []


def _body(pairing: Pairing, name: str) -> str:
    """A call of a namesake that takes other arguments, or of a function whose result has a field of this name."""
    free = pairing.evidence.free
    if free and name in free.misfits:
        return _call(pairing, name, free.misfits[name], pairing.declared[free.misfits[name]])
    for export, shape in pairing.declared.items():
        if shape.kind == "function" and shape.returned.kind != "class" and (field := spelt_in(shape.returned, name)):
            return f"{_call(pairing, name, export, shape)}.{field}"
    return ""


def _call(pairing: Pairing, name: str, export: str, function: Shape) -> str:
    free, ours = pairing.evidence.free, _parameters(pairing, name)
    if not free:
        return f"{_first(pairing)}.{export}({', '.join(ours)})"
    theirs = [one.name for one in function.parameters or () if not one.is_optional or one.name in ours]
    arguments = (one if one in ours else f"state.{one}" if one in free.state.members else "state" for one in theirs)
    return f"port.{export}({', '.join(arguments)})"
