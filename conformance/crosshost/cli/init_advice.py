"""What `init` says of a pairing: the twins, each choice that changes what is compared, and what is left open."""

import json
from collections.abc import Iterator

from crosshost.commands.conventions.forms import default_form
from crosshost.commands.conventions.search import Pairing
from crosshost.commands.conventions.trials import SECONDS_FOR_A_CALL, SlowCall
from crosshost.suite.conventions import camel_case, is_converter
from crosshost.suite.model import REFERENCE
from crosshost.suite.outline import CONSTRUCTOR
from crosshost.values.readable import command_text, readable
from crosshost.words import listed, shortened

# A value in Python, and what it is in the port under each form.
_EXAMPLES = {
    "Decimal": ('Decimal("1.50")', {"string": '"1.50"', "number": "1.5", "": "that library's 1.5"}),
    "date": ("date(2024, 3, 1)", {"string": '"2024-03-01"', "Temporal": "a PlainDate", "": "a Date at 00:00 UTC"}),
    "datetime": ("noon on 2024-03-01", {"string": "its ISO 8601 text", "Temporal": "a Temporal object", "": "a Date"}),
    "time": ("time(9, 30)", {"string": '"09:30:00"', "Temporal": "a PlainTime", "": "a Date"}),
    "timedelta": ("timedelta(seconds=90)", {"ms": "90000", "s": "90", "": "a Duration"}),
    "None": ("None", {"null": "null", "": "undefined, and a field that is None is left out"}),
    "dict": ('{"a": 1}', {"Map": 'new Map([["a", 1]])', "": "{ a: 1 }"}),
    "NamedTuple": ("Point(x=1, y=2)", {"array": "[1, 2]", "": "{ x: 1, y: 2 }"}),
}
_BY_TRIAL = "The port doesn't declare this, and most calls agree so: check it"
_SMALL_RANGE = [0, 20]


def pairing_lines(pairing: Pairing) -> Iterator[str]:
    twins = pairing.evidence.twins
    width = max(map(len, twins), default=0)
    yield from (f"paired {name:{width}}  with {twin}" for name, twin in twins.items())
    yield from (f"chose {choice}" for choice in _choices(pairing))
    if pairing.unpaired_errors:
        yield f"found no twin of the error {listed(pairing.unpaired_errors)}, so any error agrees with it."
    if pairing.unused is None:
        yield "paired nothing, since the port's class could not be built from the arguments of Python's."
    elif names := [operation.name for operation in pairing.operations if operation.name not in twins]:
        yield f"found no twin of {listed(names)}, so verify will be incomplete."
        yield f"  Port what is missing, pair it through `rename`, or add to the suite: skip = {json.dumps(names)}"
        if pairing.unused:
            yield f"  The port also has {shortened(listed(pairing.unused), 300)}."
    for operation in pairing.operations:
        if operation.cannot_draw and operation.name in twins and len(twins) > 1:
            yield f"can't draw calls of {operation.name}: {operation.cannot_draw}."
    for call in pairing.slow:
        yield from _slow_lines(pairing, call)


def _choices(pairing: Pairing) -> Iterator[str]:
    conventions, evidence = pairing.conventions, pairing.evidence
    if conventions.names != "same":
        spelt = {**evidence.naming.declared, **evidence.naming.mentioned}
        name = next((name for name, twin in spelt.items() if name != twin == camel_case(name)), "net_total")
        yield f'names = "{conventions.names}": {name} is {camel_case(name)}'
    yield from (
        f'rename.{name} = "{twin}": the port has no {_plain(pairing, name)}'
        for name, twin in conventions.rename.items()
    )
    if conventions.keywords != "options" and (example := evidence.keywords[conventions.keywords]):
        reason = f". {_BY_TRIAL}" if len(evidence.keywords) > 1 else ""
        yield f'keywords = "{conventions.keywords}": the port is called as {example}{reason}'
    for kind, forms in evidence.forms.items():
        if (form := conventions.types.get(kind)) and form != default_form(kind):
            reason = f". {_BY_TRIAL}" if len(forms.options) > 1 else ""
            if forms.declared_at:
                reason = f", as the port declares for {forms.declared_at.label}"
            yield f'types.{kind} = "{form}": {_example(pairing, kind, form)}{reason}'
    for name, call in conventions.calls.items():
        way = "null" if call["fails"] == "null" else f"{{ {call['fails']['ok']}: false }}"
        yield f"calls.{name}.fails: where Python raises, the port is declared to return {way}"
    for raised, thrown in pairing.errors.items():
        yield f'errors.{raised} = "{thrown}": where Python raises {raised}, the port must throw {thrown}'


def _plain(pairing: Pairing, name: str) -> str:
    return camel_case(name) if pairing.conventions.names == "camelCase" else name


def _example(pairing: Pairing, kind: str, form: str) -> str:
    if is_converter(form):
        return f"a {kind} is given as new {form.rpartition(':')[2]}(...)"
    if kind == "Enum":
        uses = (place.use for place in pairing.evidence.places)
        members = ((use.class_name, *choice) for use in uses for choice in use.choices if choice[0] != choice[1])
        enum, name, value = next(members, ("Status", "PAID", "paid"))
        return f'{enum}.{name} is "{name}", and not {json.dumps(value)}'
    value, shown = _EXAMPLES.get(kind, (f"a {kind}", {"": form}))
    return f"{value} is {shown.get(form, shown[''])}"


def _slow_lines(pairing: Pairing, call: SlowCall) -> Iterator[str]:
    side = "in Python" if call.host == REFERENCE else "in the port"
    if call.function == CONSTRUCTOR:
        yield f"drawn calls of the constructor time out {side}: one took more than {SECONDS_FOR_A_CALL} s."
        prefix, otherwise = "", "give its arguments in spec.json"
    else:
        shown = command_text(call.command, 80) or f"{call.function}(*{readable(call.command, 80)})"
        yield f"drawn calls of {call.function} time out {side}: {shown} took more than {SECONDS_FOR_A_CALL} s."
        prefix, otherwise = f"{call.function}.", f'leave it out, with skip = ["{call.function}"]'
    uses = [use for use in pairing.outline.signatures[call.function].uses if use.parameter]
    numbers = (use for use in uses if use.kind in ("int", "float", "Decimal"))
    names = dict.fromkeys(next((step.name for step in use.path[::-1] if step.name), use.parameter) for use in numbers)
    if names:
        ranges = ", ".join(f'"{prefix}{name}" = {_SMALL_RANGE}' for name in names)
        yield f"  To draw smaller values, add to the suite: ranges = {{ {ranges} }}"
    yield f"  {'Or' if names else 'Narrow its arguments with `ranges`, or'} {otherwise}."
