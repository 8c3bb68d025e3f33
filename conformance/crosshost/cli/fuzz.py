import math
import secrets
from typing import Annotated

import typer

from crosshost.cli.common import Explain, Hosts, HtmlFile, JsonFile, JunitFile, Suites, open_session
from crosshost.cli.outputs import Outputs
from crosshost.commands.fuzz import Fuzzing
from crosshost.commands.search import search_suites
from crosshost.errors import InputError
from crosshost.limits import MAX_COMMANDS
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER

Save = Annotated[bool, typer.Option("--save", help="Add the shrunk cases to cases.json, and record them.")]


def fuzz(
    suites: Suites = None,
    host: Hosts = None,
    cases: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Cases for each suite: 2,000 from lists, 500 from strategies, 1,000 for a function.",
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_COMMANDS, metavar="N", help="Commands in a case: 50, or 10 calls of a function."),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="End after about this long, shared among the suites.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=-MAX_SAFE_INTEGER, max=MAX_SAFE_INTEGER, metavar="N", help="Repeat the run with this seed."),
    ] = None,
    save: Save = False,
    explain: Explain = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Run the written cases and random ones on every host, and shrink those that fail."""
    outputs = Outputs(json, junit, html)
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"--seconds {seconds:g} is no length of time", hint="Give a number above 0.")
    project, chosen = outputs.begin(suites, host)
    seed = secrets.randbelow(10**6) if seed is None else seed
    print(f"Fuzzing with --seed {seed}\n", flush=True)
    with open_session(project, explain=explain) as session:
        fuzzing = Fuzzing(seed, cases, steps, seconds).shared_among(len(chosen))
        report = search_suites(session, chosen, host, fuzzing, save=save, observer=outputs, seed=seed)
    outputs.finish(report)
