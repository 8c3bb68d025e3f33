"""What `init` says of a pairing: the twins, each choice that changes what is compared, and what is left open."""

import json
from collections.abc import Iterator, Sequence

from crosshost.cli.init_examples import own_function_lines
from crosshost.cli.init_plans import Plan
from crosshost.cli.init_steps import some_of
from crosshost.commands.conventions.forms import default_form
from crosshost.commands.conventions.search import Pairing
from crosshost.commands.conventions.trials import SECONDS_FOR_A_CALL, SlowCall
from crosshost.suite.conventions import camel_case, is_converter
from crosshost.suite.model import REFERENCE
from crosshost.suite.outline import CONSTRUCTOR
from crosshost.values.readable import command_text, readable
from crosshost.values.stored import Json
from crosshost.words import counted, listed

# A value in Python, and what it is in the port under each form.
_EXAMPLES = {
    "Decimal": ('Decimal("1.50")', {"string": '"1.50"', "number": "1.5", "": "that library's 1.5"}),
    "date": ("date(2024, 3, 1)", {"string": '"2024-03-01"', "Temporal": "a PlainDate", "": "a Date at 00:00 UTC"}),
    "datetime": ("noon on 2024-03-01", {"string": "its ISO 8601 text", "Temporal": "a Temporal object", "": "a Date"}),
    "time": ("time(9, 30)", {"string": '"09:30:00"', "Temporal": "a PlainTime", "": "a Date"}),
    "timedelta": ("timedelta(seconds=90)", {"ms": "90000", "s": "90", "": "a Duration"}),
    "None": ("None", {"null": "null", "": "undefined, and a field that is None is left out"}),
    "dict": ('{"a": 1}', {"Map": 'new Map([["a", 1]])', "": "{ a: 1 }"}),
    "Random": ("random.Random(7)", {"seed": "its seed, 7", "": "a function like Math.random"}),
    "ndarray": ("np.array([0.5])", {"array": "[0.5]", "": "a Float64Array"}),
    "NamedTuple": ("Point(x=1, y=2)", {"array": "[1, 2]", "": "{ x: 1, y: 2 }"}),
}
_BY_TRIAL = "The port doesn't declare this, and most calls agree so: check it"
# Of more functions than this that can't be drawn, only the first is told why.
_MOST_REASONS = 2
_MOST_UNUSED_NAMES = 20
_SMALL_RANGE = [0, 20]


def pairing_lines(pairing: Pairing, *, is_sample: bool = False) -> Iterator[str]:
    twins, free = pairing.evidence.twins, pairing.evidence.free
    shown = (
        {CONSTRUCTOR: free.maker, **twins, **{name: twin for name, (twin, _) in free.twins.items()}} if free else twins
    )
    width = max(map(len, shown), default=0)
    yield from (f"paired {name:{width}}  with {twin}" for name, twin in shown.items())
    yield from (f"chose {choice}" for choice in _choices(pairing))
    for reason in dict.fromkeys(pairing.unobserved.values()):
        names = [name for name, why in pairing.unobserved.items() if why == reason]
        yield f"doesn't compare the attribute{'s' if names[1:] else ''} {listed(names)}: {reason}."
    if pairing.ignored_paths:
        yield f"doesn't compare {listed(pairing.ignored_paths)}: Python has a ClassVar there, which is no state."
    for name, namesake in free.misfits.items() if free else ():
        yield f"left out {name}, under `skip`: the port's {namesake} doesn't take the state first."
    if pairing.unpaired_errors:
        yield f"found no twin of the error {listed(pairing.unpaired_errors)}, so any error agrees with it."
    names = [operation.name for operation in pairing.operations if operation.name not in twins]
    if pairing.unused is None:
        yield "paired nothing, since the port's class could not be built from the arguments of Python's."
    elif names:
        yield f"found no twin of {listed(names)}, so verify will be incomplete."
        rest = (
            f"only = {json.dumps(list(twins))}"
            if is_sample
            else f"skip = {json.dumps([*pairing.members.skip, *names])}"
        )
        yield f"  Port what is missing, pair it through `rename`, or add to the suite: {rest}"
        if pairing.unused:
            yield f"  The port also has {some_of(pairing.unused, _MOST_UNUSED_NAMES)}."
    yield from own_function_lines(pairing, [*free.misfits, *names, *pairing.unobserved] if free else names)
    undrawn = [one for one in pairing.operations if one.cannot_draw and one.name in twins and len(twins) > 1]
    if len(undrawn) > _MOST_REASONS:
        first = undrawn[0]
        yield f"can't draw calls of {listed(one.name for one in undrawn)}. For {first.name}, {first.cannot_draw}."
    else:
        yield from (f"can't draw calls of {one.name}: {one.cannot_draw}." for one in undrawn)
    for call in pairing.slow:
        yield from _slow_lines(pairing, call)


def family_lines(plan: Plan, pairing: Pairing, members: int, sampled: int, unpaired: Sequence[str]) -> Iterator[str]:
    yield f"paired {counted(members, 'module')} of {plan.reference} with {plan.port}"
    if unpaired:
        count, example = counted(len(unpaired), "module"), json.dumps(unpaired[:1])
        yield f"found no file for {count}, so verify will be incomplete: {some_of(unpaired)}."
        yield f"  Port them, pair them through `rename`, or name them under `skip`, as in: skip = {example}"
    if sampled < members:
        yield f"In a sample of {sampled} modules:"
    yield from pairing_lines(pairing, is_sample=sampled < members)


def _choices(pairing: Pairing) -> Iterator[str]:
    conventions, evidence = pairing.conventions, pairing.evidence
    if conventions.names == "same" != pairing.given.names:
        yield 'names = "same": this port keeps Python\'s names'
    elif conventions.names not in ("same", pairing.given.names):
        spelt = {**evidence.naming.declared, **evidence.naming.mentioned}
        name = next((name for name, twin in spelt.items() if name != twin == camel_case(name)), "net_total")
        yield f'names = "{conventions.names}": {name} is {camel_case(name)}'
    yield from (
        f'rename.{name} = "{twin}": the port has no {_plain(pairing, name)}'
        for name, twin in conventions.rename.items()
    )
    if conventions.keywords != pairing.given.keywords and (example := evidence.keywords.styles[conventions.keywords]):
        reason = f". {_BY_TRIAL}" if len(evidence.keywords.styles) > 1 else ""
        yield f'keywords = "{conventions.keywords}": the port is called as {example}{reason}'
    for kind, forms in evidence.forms.items():
        if (form := conventions.types.get(kind)) and form != pairing.given.types.get(kind, default_form(kind)):
            reason = f". {_BY_TRIAL}" if len(forms.options) > 1 else ""
            if forms.declared_at:
                reason = f", as the port declares for {forms.declared_at.label}"
            yield f'types.{kind} = "{form}": {_example(pairing, kind, form)}{reason}'
    for name, call in conventions.calls.items():
        yield from (f"calls.{name}.{key}: {_reason(pairing, name, key)}" for key in call if key != "port")
    if conventions.fails != "throw":
        yield f"fails: {_failing(conventions.fails)}"
    if len(alike := [raised for raised, thrown in pairing.errors.items() if raised == thrown]) > 1:
        yield f"errors: where Python raises {listed(alike)}, the port must throw its class of the same name"
    for raised, thrown in pairing.errors.items():
        if raised != thrown or len(alike) == 1:
            yield f'errors.{raised} = "{thrown}": where Python raises {raised}, the port must throw {thrown}'


def _reason(pairing: Pairing, name: str, key: str) -> str:
    evidence, value = pairing.evidence, pairing.conventions.calls[name][key]
    if key == "keywords" and name in evidence.keywords.undecided:
        return f"the port is called as {evidence.keywords.undecided[name][value]}. {_BY_TRIAL}"
    if key == "keywords":
        return f"the port is called as {evidence.keywords.exceptions[name][1]}"
    if key == "returns":
        beside = "" if value == "state" else " beside the result"
        is_guessed = evidence.free and name in evidence.free.guessed
        doubt = f". It is the one reducer that fits {name}: check it" if is_guessed else ""
        return f"{evidence.twins[name]} returns the next state{beside}, where Python changes its object{doubt}"
    return _failing(value)


def _failing(value: Json) -> str:
    if value == "null":
        return "where Python raises, the port returns null"
    failure = f"{value['ok']}: false" if "ok" in value else value["error"]
    return f"where Python raises, the port returns {{ {failure} }}. Otherwise its `{value['value']}` is the result"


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
