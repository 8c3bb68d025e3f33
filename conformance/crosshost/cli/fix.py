import sys
from functools import partial
from typing import Annotated

import typer

from crosshost.cli.common import Explain, Hosts, Suites, open_session, show
from crosshost.commands.fix import Fixing, Patch
from crosshost.report.finding import safe
from crosshost.report.terminal import report_text
from crosshost.suite.config import find_project
from crosshost.words import counted, visible


def fix(
    suites: Suites = None,
    host: Hosts = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print the patches, and change nothing.")] = False,
    explain: Explain = None,
) -> None:
    """Try each confirmed patch on a copy of the port, and write those that hold."""
    project = find_project()
    seconds = project.explain if explain is None else explain
    fixing = Fixing(partial(open_session, project), project.select(suites), host, seconds)
    before, after = fixing.run()
    refusals = [f"left out the patch of {_place(patch)}: {reason}" for patch, reason in fixing.rejected]
    if diff:
        patches = fixing.drafts.diff()
        # Into a file or a pipe it goes byte for byte, for `git apply`.
        if sys.stdout.isatty():
            print(visible(patches.replace("\r", "")), end="")
        else:
            sys.stdout.buffer.write(patches.encode())
        for line in (*refusals, *(_callers(patch) for patch in fixing.kept if patch.unchecked_callers)):
            print(visible(line), file=sys.stderr)
        # A later round finds bugs that hid behind others.
        found = max(len(before.findings), len(fixing.kept) + len(after.findings))
        print(f"{counted(found, 'finding')}, {len(fixing.kept)} with a patch.", file=sys.stderr)
        raise typer.Exit(before.exit)
    fixing.write()
    for patch in fixing.kept:
        show(safe(f"patched {_place(patch)}", "bold"))
        show(safe(patch.diff.replace("\r", "")))
        if patch.unchecked_callers:
            show(safe(f"{_callers(patch)}\n", "yellow"))
    for line in refusals:
        show(safe(f"{line}\n", "bold"))
    if after.findings and not fixing.kept:
        show(safe("No finding has a confirmed patch, so nothing was changed.\n"))
    show(report_text(after))
    raise typer.Exit(after.exit)


def _place(patch: Patch) -> str:
    assert patch.finding.blame
    return patch.finding.blame.at[0]


def _callers(patch: Patch) -> str:
    return f"The patch of {_place(patch)} also changes what no suite checks: {', '.join(patch.unchecked_callers)}"
