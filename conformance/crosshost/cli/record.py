import sys
from pathlib import Path
from typing import Annotated

import typer

from crosshost.cli.common import Suites, open_session, show
from crosshost.commands.record import Recording, record_suite
from crosshost.errors import Exit, InputError
from crosshost.files import require_replaceable, write_file
from crosshost.findings import Report
from crosshost.report.finding import safe
from crosshost.report.recording import changes_text, recording_markdown, recording_text
from crosshost.suite.config import find_project

_MARKDOWN_TITLE = "## What changed in the golden files\n"


def record(
    suites: Suites = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 if a file would change.")] = False,
    regenerate: Annotated[bool, typer.Option("--regenerate", help="Draw the generated cases anew.")] = False,
    from_pytest: Annotated[
        list[str] | None,
        typer.Option("--from-pytest", metavar="PATH", help="Run these tests, and keep their calls as cases."),
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="Ask before writing each suite that changed.")] = False,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write what changed as Markdown.")] = None,
) -> None:
    """Write the golden files from the reference, and tell what changed."""
    project = find_project()
    # The parser takes what follows `--` for more names of suites.
    pytest_args = sys.argv[sys.argv.index("--") + 1 :] if from_pytest and "--" in sys.argv else []
    chosen = project.select(suites and suites[: len(suites) - len(pytest_args)])
    if markdown:
        require_replaceable(markdown, "summary", lambda text: text.startswith(_MARKDOWN_TITLE.encode()))
    if review and check:
        raise InputError("--review asks what to write, and --check writes nothing", hint="Give one of them.")
    reports, summaries, stale = [], [_MARKDOWN_TITLE], False
    with open_session(project) as session:
        session.expect(dict.fromkeys(chosen, ()))
        captures = {}
        if from_pytest:
            from crosshost.commands.capture import capture_tests
            from crosshost.report.capture import capture_text

            captures = capture_tests(session, chosen, from_pytest, pytest_args)
            show(capture_text(captures.values()))
        for suite in chosen:
            capture = captures.get(suite.name)
            recording, report = record_suite(
                session,
                suite,
                check=check,
                regenerate=regenerate,
                accept=_ask if review else None,
                before_writing=capture and capture.save,
            )
            show(recording_text(recording, report, with_changes=not review))
            reports.append(report)
            summaries.append(recording_markdown(recording))
            stale |= (check and recording.outdated) or recording.declined
    if markdown:
        write_file(markdown, "\n".join(summaries), screened=True)
    raise typer.Exit(Exit.FINDING if stale else Report.join(reports).exit)


def _ask(recording: Recording) -> bool:
    show(safe(f"{recording.suite.name} changed:", "bold"))
    show(changes_text(recording))
    print("Accept? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
