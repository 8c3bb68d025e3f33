import os
import re
from typing import Annotated

import typer

from crosshost.cli.common import (
    Explain,
    Hosts,
    HtmlFile,
    Jobs,
    JsonFile,
    JunitFile,
    Suites,
    open_session,
    open_session_of,
)
from crosshost.cli.outputs import Outputs
from crosshost.commands.verify import spare_lanes, verify_suites
from crosshost.errors import InputError
from crosshost.findings import Shard


def verify(
    suites: Suites = None,
    host: Hosts = None,
    jobs: Jobs = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only", metavar="NAME", help="Check this function or method alone; also MODULE.NAME. Repeatable."
        ),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Check the I-th of N shares of the cases; see merge.")
    ] = None,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="Measure which branches of both sides the cases reach.")
    ] = False,
    golden_only: Annotated[
        bool, typer.Option("--golden-only", help="Don't run the reference: trust the golden files.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Run a suite again when a file that it read changes.")] = False,
    explain: Explain = None,
    json: JsonFile = None,
    junit: JunitFile = None,
    html: HtmlFile = None,
) -> None:
    """Check the reference and every host against the golden files."""
    outputs = Outputs(json, junit, html)
    share = None if shard is None else _parse_shard(shard)
    if watch:
        given = {"--shard": shard, "--coverage": coverage, "--golden-only": golden_only, "--only": only}
        _refuse_with("--watch", given | {"--json": json, "--junit": junit, "--html": html})
    if golden_only:
        _refuse_with("--golden-only", {"--coverage": coverage})
    if only:
        _refuse_with("--only", {"--coverage": coverage, "--golden-only": golden_only})
    project, chosen = outputs.begin(suites, host)
    if jobs is None:
        jobs = 1 if watch else spare_lanes(chosen, host)
    if watch:
        from crosshost.cli.watch_display import WatchDisplay
        from crosshost.commands.watch import Watch

        Watch(project.config.path, suites, host, jobs or os.cpu_count() or 1, explain, WatchDisplay()).run()
    if golden_only:
        from crosshost.commands.golden_only import verify_golden_only
        from crosshost.hosts.recorded import RecordedSession

        with open_session_of(RecordedSession, project, jobs, explain) as recorded:
            report = verify_golden_only(recorded, chosen, host, share, outputs)
    else:
        with open_session(project, jobs, explain) as session:
            report = verify_suites(session, chosen, host, share, coverage=coverage, observer=outputs, only=only or ())
    outputs.finish(report)


def _refuse_with(option: str, others: dict[str, object]) -> None:
    for other, value in others.items():
        if value:
            raise InputError(f"{option} doesn't go with {other}", hint="Give one of them.")


def _parse_shard(text: str) -> Shard:
    found = re.fullmatch("([0-9]{1,5})/([0-9]{1,5})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {text} is not a shard", hint="Write I/N, with I from 1 to N, as in 2/4.")
    return Shard(int(found[1]), int(found[2]))
