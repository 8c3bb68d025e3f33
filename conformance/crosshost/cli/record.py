import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from crosshost.cli.common import Suites, open_session, show
from crosshost.commands.broken_members import BrokenMembers
from crosshost.commands.progress import in_turn
from crosshost.commands.record import Recording, record_suite
from crosshost.errors import Exit, InputError
from crosshost.files import require_replaceable, write_file
from crosshost.findings import Report
from crosshost.hosts.session import Session
from crosshost.report.family_recording import family_text, is_routine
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
    broken = BrokenMembers(chosen)
    routine: dict[str, list[tuple[Recording, Report]]] = defaultdict(list)
    with open_session(project) as session:
        session.expect(dict.fromkeys(chosen, ()))
        captures = {}
        if from_pytest:
            from crosshost.commands.capture import capture_tests
            from crosshost.report.capture import capture_text

            _load_members(session, broken)
            captures = capture_tests(session, broken.sound, from_pytest, pytest_args)
            show(capture_text(captures.values()))
        for suite in in_turn(session, broken.sound):
            capture = captures.get(suite.name)
            with broken.set_aside(suite):
                recording, report = record_suite(
                    session,
                    suite,
                    check=check,
                    regenerate=regenerate,
                    accept=_ask if review else None,
                    before_writing=capture and capture.save,
                )
            if suite.name in broken.errors:
                continue
            if len(chosen) > 1 and is_routine(recording, report):
                routine[suite.family].append((recording, report))
            else:
                show(recording_text(recording, report, with_changes=not review))
            reports.append(report)
            summaries.append(recording_markdown(recording))
            stale |= (check and recording.outdated) or recording.declined
    for members in routine.values():
        show(family_text(members))
    for name, error in broken.errors.items():
        show(safe(f"{name}: not recorded: {error}", "red"))
    if markdown:
        write_file(markdown, "\n".join(summaries), screened=True)
    raise typer.Exit(Exit.FINDING if stale else Report.join([*reports, Report(gaps=broken.gaps)]).exit)


def _load_members(session: Session, broken: BrokenMembers) -> None:
    """Finds the modules that can't be imported, so that the tests' calls into the others are still kept."""
    for suite in in_turn(session, [suite for suite in broken.sound if suite.family]):
        session.progress(f"{suite.name}: loading", 0, None)
        with broken.set_aside(suite):
            # The earlier cases may no longer fit the code, and are about to be replaced.
            earlier, suite.inputs.captured = suite.inputs.captured, []
            session.interface(suite)
            suite.inputs.captured = earlier


def _ask(recording: Recording) -> bool:
    show(safe(f"{recording.suite.name} changed:", "bold"))
    show(changes_text(recording))
    print("Accept? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
