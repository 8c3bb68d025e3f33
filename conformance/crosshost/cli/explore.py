from typing import Annotated

import typer

from crosshost.cli.common import Explain, Hosts, HtmlFile, JsonFile, JunitFile, Suites, open_session
from crosshost.cli.fuzz import Save
from crosshost.cli.outputs import Outputs
from crosshost.commands.explore.graph import MAX_STATES
from crosshost.commands.explore.run import Exploring
from crosshost.commands.search import search_suites
from crosshost.limits import MAX_COMMANDS
from crosshost.values.codecs.numbers import MAX_SAFE_INTEGER


def explore(
    suites: Suites = None,
    host: Hosts = None,
    depth: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_COMMANDS // 2, metavar="N", help="Stop, and pass, at N commands from the start."),
    ] = None,
    max_states: Annotated[
        int, typer.Option(min=1, max=MAX_SAFE_INTEGER, metavar="N", help="Stop, incomplete, at N states of one spec.")
    ] = MAX_STATES,
    all_specs: Annotated[bool, typer.Option("--all-specs", help="Explore each patch that specs() lists, too.")] = False,
    save: Save = False,
    explain: Explain = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Run every transition from every state that the reference can reach, on every host."""
    outputs = Outputs(json, junit, html)
    project, chosen = outputs.begin(suites, host)
    with open_session(project, explain=explain) as session:
        report = search_suites(
            session, chosen, host, Exploring(depth, max_states, all_specs), save=save, observer=outputs
        )
    outputs.finish(report)
