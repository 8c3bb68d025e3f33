from pathlib import Path
from typing import Annotated

import typer

from crosshost.cli.common import Suites, open_session, show
from crosshost.files import write_file
from crosshost.report.finding import safe
from crosshost.suite.config import find_project
from crosshost.toolchain.pack import runner_page


def pack(
    suites: Suites = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write SUITE.html.")] = Path("dist"),
) -> None:
    """Write the single HTML file that the browser hosts load."""
    project = find_project()
    with open_session(project) as session:
        for suite in project.select(suites):
            project.hosts_for(suite, ["chromium"])
            file = out / f"{suite.name}.html"
            write_file(file, runner_page(suite, session.bundler))
            show(safe(f"{suite.name}: wrote {file}"))
