import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from crosshost.check.generation import GenerationFault, generate_for_calls, generated_cases
from crosshost.cli.common import open_session, show
from crosshost.cli.init_advice import pairing_lines
from crosshost.cli.init_plans import Plan, own_plan, plans_within, sample_plan
from crosshost.cli.scaffold import Scaffold, exists
from crosshost.commands.conventions.search import ConventionSearch, Pairing
from crosshost.commands.record import record_suite
from crosshost.errors import CrosshostError, InputError, UnavailableError, short_path
from crosshost.files import read_text
from crosshost.hosts.session import Session
from crosshost.report.finding import safe
from crosshost.report.terminal import coverage_notes, problem_blocks
from crosshost.suite.case import Case
from crosshost.suite.config import DEFAULTS, load_project
from crosshost.suite.model import REFERENCE, Generate, Members, Project, Suite, parse_port
from crosshost.suite.zones import SECOND_ZONE, UTC
from crosshost.words import counted

_TEMPLATES = Path(__file__).parent / "templates"
_NOTHING_ADDED = "Nothing was added."
_DATES = {"date", "time", "datetime"}


def init(
    suite: Annotated[str | None, typer.Argument(metavar="SUITE", help="The name of the new suite.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="FILE[:NAME]", help="Your Python file or module, or a class or function in it."),
    ] = None,
    port: Annotated[
        str | None, typer.Option(metavar="FILE[:NAME]", help="Its twin: a file, or an npm package.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Check only this function, class or method. Repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Never call this function, class or method. Repeatable.")
    ] = None,
) -> None:
    """Add a recorded suite to this folder: a small sample, or your own code. Overwrites nothing."""
    root, members = Path.cwd(), Members(tuple(only or ()), tuple(skip or ()))
    if reference is None and port is None and not only and not skip:
        plans = [sample_plan(suite)]
    else:
        plans = _surveyed(root, own_plan(root, suite, reference, port, members), is_named_by_user=suite is not None)
    for index, plan in enumerate(plans):
        plan = replace(plan, beside=tuple(other.reference for other in plans[index + 1 :]))
        _carry_out(root, plan, f"The suite {plan.name} was not added." if index else _NOTHING_ADDED)


@contextmanager
def _undone_on_error(scaffold: Scaffold, outcome: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        scaffold.undo()
        if isinstance(error, CrosshostError):
            if error.file == scaffold.config and error.line:
                error.file = None  # That line is gone again.
            error.hint = f"{error.hint}\n{outcome}".lstrip()
        raise


def _surveyed(root: Path, whole: Plan, *, is_named_by_user: bool) -> list[Plan]:
    """Loads both sides under a suite that is taken back at once."""
    if ":" in whole.reference and whole.port != parse_port(root, whole.port).specifier:
        return [whole]
    scaffold = Scaffold(root)
    existing = _existing_project(scaffold.config)
    with _undone_on_error(scaffold, _NOTHING_ADDED):
        name, shared = f"{whole.name} survey", _shared(scaffold, whole, existing)
        scaffold.configure(name, _sides(whole), None if existing else shared)
        project = load_project(scaffold.config)
        scaffold.undo()
        with open_session(project) as session:
            suite = replace(project.suites[name], name=whole.name)
            return plans_within(session, suite, whole, is_named_by_user=is_named_by_user)


def _sides(plan: Plan) -> dict[str, Any]:
    return {"reference": plan.reference, "port": plan.port}


def _shared(scaffold: Scaffold, plan: Plan, existing: Project | None) -> dict[str, Any]:
    """The settings that [tool.crosshost] starts with."""
    if existing and plan.source_folder and existing.root / plan.source_folder not in existing.pythonpath:
        hint = f'Add "{plan.source_folder}" to `pythonpath` in [tool.crosshost].'
        raise InputError(f"{plan.reference} can't be imported", file=scaffold.config, hint=hint)
    return {} if existing or not plan.source_folder else {"pythonpath": [plan.source_folder, "."]}


def _carry_out(root: Path, plan: Plan, outcome_of_an_error: str) -> None:
    scaffold = Scaffold(root)
    project = _existing_project(scaffold.config)
    if project and plan.name in project.suites:
        _say([*plan.notes, *_already_there(project.suites[plan.name], plan)])
        return
    with _undone_on_error(scaffold, outcome_of_an_error):
        advice = _add(scaffold, plan, project)
    files = [("extended" if scaffold.had_config else "wrote", scaffold.config)]
    files += [("wrote", file) for file in scaffold.written]
    _say([*(f"{verb} {short_path(file)}" for verb, file in files), "", *advice])


def _say(lines: list[str]) -> None:
    show(safe("\n".join(lines)))


def _existing_project(config: Path) -> Project | None:
    if not config.exists():
        return None
    # If the file is no TOML, loading it says where.
    with suppress(tomllib.TOMLDecodeError):
        tools = tomllib.loads(read_text(config)).get("tool")
        if not isinstance(tools, dict) or "crosshost" not in tools:
            return None
    return load_project(config)


def _already_there(suite: Suite, plan: Plan) -> list[str]:
    if not plan.sample and (suite.reference, suite.port) != (plan.reference, parse_port(suite.root, plan.port)):
        hint = "Give the new one another name, as in: crosshost init NAME --reference ... --port ..."
        raise suite.error("reference", f"there is a suite {suite.name} already, with other code", hint)
    command = "verify" if suite.golden_file.exists() else "record"
    return [
        f"pyproject.toml has the suite {suite.name} already, so nothing was written.",
        f"Next: crosshost {command}. For a further suite: crosshost init NAME",
    ]


def _add(scaffold: Scaffold, plan: Plan, existing: Project | None) -> list[str]:
    """Writes the suite and records it if it can be. Returns what to do next."""
    shared, chosen = _shared(scaffold, plan, existing), {"only": plan.members.only, "skip": plan.members.skip}
    settings = _sides(plan) | {key: list(names) for key, names in chosen.items() if names}

    def configured(generate: Generate | None) -> Project:
        table = settings | ({"generate": asdict(generate)} if generate else {})
        scaffold.configure(plan.name, table, None if existing else shared)
        return load_project(scaffold.config)

    project, said, obstacle = configured(None), list[str](), ""
    suite, generate = project.suites[plan.name], Generate() if ":" in plan.reference else None
    if plan.sample:
        _write_sample(scaffold, suite, next(iter(project.pythonpath), project.root) / f"{plan.sample}.py")
    else:
        with open_session(project) as session:
            if session.interface(suite).operations:
                generate = generate_for_calls(session.interface(suite))
                try:
                    pairing = ConventionSearch(session, suite).run()
                except UnavailableError as error:
                    said = [f"The port could not be tried, so `names` and `types` may be missing: {error}"]
                else:
                    _adopt(pairing, suite, settings, settings if existing else shared)
                    said, obstacle = list(pairing_lines(pairing)), _pairing_obstacle(pairing)
                if suite.timezones == (UTC,) and not _DATES.isdisjoint(session.interface(suite).types):
                    (settings if existing else shared)["timezones"] = [UTC, SECOND_ZONE]
            elif generate:
                scaffold.create(suite.inputs.spec_file, "{}\n")
        scaffold.create(suite.inputs.cases_file, "[]\n")
    if not existing and not said:
        shared = {"hosts": DEFAULTS["hosts"]} | shared
    said = [*said, *plan.notes, ""] if said or plan.notes else []
    project = configured(generate)
    if obstacle:
        return [*said, *_unrecorded(suite, [obstacle])]
    return [*said, *_first_recording(scaffold, plan, project, lambda: configured(None))]


def _first_recording(
    scaffold: Scaffold, plan: Plan, project: Project, without_generate: Callable[[], Project]
) -> list[str]:
    suite = project.suites[plan.name]
    suite = replace(suite, checked_elsewhere=(*suite.checked_elsewhere, *plan.beside))
    with open_session(project) as session:
        if session.interface(suite).has_no_function:
            return [f"The suite {suite.name} has no function to record. It reports the classes that go unchecked."]
        obstacle = _spec_obstacle(session, suite)
        if obstacle or exists(suite.golden_file):
            return _unrecorded(suite, obstacle or [f"{short_path(suite.golden_file)} was there already."])
        if not (advice := list(_generation_obstacle(session, suite))):
            return _record(scaffold, session, suite, plan)
        suite = without_generate().suites[plan.name]
        if suite.inputs.written:
            return [*advice, "", *_record(scaffold, session, suite, plan)]
        example = '[{"name": "first", "commands": [...]}]'
        return _unrecorded(suite, [*advice, f"You can write cases in {short_path(suite.inputs.cases_file)}: {example}"])


def _pairing_obstacle(pairing: Pairing) -> str:
    return "Its drawn calls would time out." if any(call.host == REFERENCE for call in pairing.slow) else ""


def _adopt(pairing: Pairing, suite: Suite, settings: dict[str, Any], styles: dict[str, Any]) -> None:
    """`styles` is the shared table for a project's first suite, since a project mostly keeps to one style."""
    found, given = pairing.conventions, suite.conventions
    styles |= {key: getattr(found, key) for key in ("names", "keywords") if getattr(found, key) != getattr(given, key)}
    if types := {kind: form for kind, form in found.types.items() if given.types.get(kind) != form}:
        styles["types"] = types
    tables = {"rename": found.rename, "errors": pairing.errors, "calls": found.calls}
    settings |= {key: dict(table) for key, table in tables.items() if table}


def _write_sample(scaffold: Scaffold, suite: Suite, module: Path) -> None:
    assert suite.port
    files = {
        module: "counter.py",
        suite.port.file: "counter.ts",
        suite.inputs.spec_file: "spec.json",
        suite.inputs.cases_file: "cases.json",
    }
    for file, template in files.items():
        text = read_text(_TEMPLATES / template)
        # A run that was killed may have left the very same file.
        if exists(file) and not (file.is_file() and file.read_bytes() == text.encode()):
            hint = "Name the sample otherwise (crosshost init NAME), or use your code: --reference and --port."
            raise InputError("it is there already, and init overwrites nothing", file=file, hint=hint)
        scaffold.create(file, text)


def _spec_obstacle(session: Session, suite: Suite) -> list[str]:
    """Cases drawn while the constructor rejects the spec would be empty, and `record` would keep them."""
    if session.interface(suite).operations:
        return []
    (trace,) = session.host(REFERENCE).run(suite, [Case("start", [])], keep=1, careful=True)
    assert trace
    problem = trace.fault.message if trace.fault else trace.raised.get(0)
    if not problem:
        return []
    return [
        f"The reference can't start from its spec: {problem}",
        f"Put what its constructor takes in {short_path(suite.inputs.spec_file)}.",
    ]


def _generation_obstacle(session: Session, suite: Suite) -> Iterator[str]:
    try:
        list(generated_cases(session, suite, Generate(cases=1)))
    except (InputError, GenerationFault) as error:
        problem, hint = (error.message, error.hint) if isinstance(error, InputError) else (str(error), "")
        yield f"It has no generated cases: {problem}"
        yield from (f"  {line}" for line in hint.splitlines())
        yield "  To get them after that, add to the suite in pyproject.toml: generate = { cases = 200 }"


def _unrecorded(suite: Suite, advice: list[str]) -> list[str]:
    name = shlex.quote(suite.name)
    return [f"The suite {suite.name} is not recorded yet.", *advice, "", f"Then: crosshost record {name}"]


def _record(scaffold: Scaffold, session: Session, suite: Suite, plan: Plan) -> list[str]:
    scaffold.expect(suite.golden_file)
    recording, report = record_suite(session, suite)
    # A refused call leaves the other calls recorded, and `verify` then repeats the gap.
    if report.exit and not (recording.written and recording.triage.judge.tally.unrun):
        scaffold.discard(suite.golden_file)
        advice = [f"\n{block.plain}" for block in problem_blocks(report)]
        if session.interface(suite).operations and any(finding.kind == "timeout" for finding in report.findings):
            advice.append("\nTo draw smaller values, add to the suite the like of: ranges = { int = [0, 20] }")
        if len(session.interface(suite).operations) > 1:
            advice.append('\nTo leave a function out, add to the suite: skip = ["NAME"]')
        return _unrecorded(suite, advice)
    (summary,) = report.suites
    advice = [
        *coverage_notes(summary),
        *(f"incomplete: {gap.message}" for gap in report.gaps),
        *(f"warning: {note}" for note in summary.notes),
        f"Recorded {suite.name}: {counted(summary.cases, 'case')}, {counted(summary.steps, 'step')}. Next:",
        "  crosshost verify   checks the port on every host, as pytest does too",
        "  crosshost record   after a change to the reference, its spec or its cases",
    ]
    if plan.sample:
        advice += [
            f"To see a finding, change > 0 to >= 0 in {plan.sample}.ts. To check your own code:",
            "  crosshost init --reference FILE.py --port FILE.ts",
        ]
    return advice
