"""`mutate`: which porting mistakes would leave every golden digest as it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from crosshost.causes.switch import Switch, in_order
from crosshost.check.further_cases import calls, drawn_cases, ending_at, golden_cases
from crosshost.check.tally import Tally
from crosshost.check.variation import varied_cases
from crosshost.commands.record import record
from crosshost.commands.save import savable, save_cases
from crosshost.commands.untried import untried_calls
from crosshost.errors import InputError
from crosshost.findings import Gap, HostSummary, Mutant, Mutants, Report, SuiteSummary
from crosshost.hosts.session import Session
from crosshost.mutation.search import first_changed
from crosshost.mutation.switched_reference import Run, SwitchedReference
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.trace import ALL_FRAMES, Trace
from crosshost.words import counted, listed

SEARCHED_CASES = 400
SEARCHED_CALLS = 2000
_LARGEST_BATCH = 256
_SHRINKING_ROUNDS = 60
_SAVING_ROUNDS = 5
_MAX_HANGS = 3
_SLOW_SECONDS = 0.05
# In one batch. A site in a hot loop would cost more than all the others together.
_WATCHED_PASSES = 2000

NO_SITE = "the reference has no operation to switch, so nothing was measured. Installed packages are left as they are."
ALTERED = "the reference behaves differently once its operations can be switched, so nothing was measured."


def mutate_suite(session: Session, suite: Suite, *, save: bool = False) -> Report:
    tally = _fresh_recording(session, suite)
    version = session.host(REFERENCE).host.version
    hosts = (HostSummary(REFERENCE, version, tally.steps[REFERENCE]),)
    summary = SuiteSummary(suite.name, tally.cases, tally.steps[REFERENCE], 0, hosts, tally.exercised)
    if not tally.exercised:
        return Report((summary,))
    switched = SwitchedReference(session, suite)
    if not _is_unaltered(switched):
        return Report((summary,), gaps=(Gap(suite.name, None, ALTERED),))
    mutation = _Mutation(switched)
    found = mutation.search()
    mutants = mutation.summary(found)
    notes = mutation.save(found) if save and found else ()
    gaps = () if mutants.caught or mutants.missed or mutants.no_difference else (Gap(suite.name, None, NO_SITE),)
    return Report((replace(summary, mutants=mutants, notes=notes),), gaps=gaps)


def _fresh_recording(session: Session, suite: Suite) -> Tally:
    if not suite.golden_file.exists() and (suite.inputs.written or suite.generate):
        raise InputError("there is no golden file yet", file=suite.golden_file, hint="Run: crosshost record")
    recording = record(session, suite, check=True)
    if recording.outdated or recording.refused:
        message = "the golden file is stale, so it can't be measured"
        raise InputError(message, file=suite.golden_file, hint=suite.record_hint)
    return recording.triage.judge.tally


def _is_unaltered(switched: SwitchedReference) -> bool:
    cases, keep = list(islice(golden_cases(switched), 20)), ALL_FRAMES if switched.suite.rules else 0
    plain = switched.session.host(REFERENCE).run(switched.suite, cases, keep=keep)
    runs = switched.run(cases, keep=keep, trusted=True)
    return all(trace and switched.parting(trace, run.trace) is None for trace, run in zip(plain, runs, strict=True))


def _growing(items: Iterable[Case], size: int) -> Iterator[list[Case]]:
    source = iter(items)
    while batch := list(islice(source, size)):
        yield batch
        size = min(size * 4, _LARGEST_BATCH)


class _Mutation:
    def __init__(self, switched: SwitchedReference):
        self._switched = switched
        self._keep = ALL_FRAMES if switched.suite.rules else 0
        self._caught: set[Switch] = set()
        self._caught.update(self._changing_cases(self._quickest_first(), "replaying", first_batch=16, trusted=True))

    def _quickest_first(self) -> Iterator[Case]:
        """The golden cases. Most switches are caught before the slow ones have their turn."""
        for batch in _growing(golden_cases(self._switched), _LARGEST_BATCH):
            seconds = [run.seconds for run in self._switched.run(batch, trusted=True)]
            yield from (case for case, spent in zip(batch, seconds, strict=True) if spent < _SLOW_SECONDS)
            yield from (case for case, spent in zip(batch, seconds, strict=True) if spent >= _SLOW_SECONDS)

    def _changing_cases(
        self, cases: Iterable[Case], doing: str, *, first_batch: int, trusted: bool
    ) -> dict[Switch, Case]:
        """For each switch that isn't caught yet, a case that it changes, if there is one.

        Watching shows in which cases a switch would change a value at its site; it need not run on any other.
        """
        switched, found, done = self._switched, dict[Switch, Case](), 0
        for batch in _growing(cases, first_batch):
            switched.session.progress(f"{switched.suite.name}: {doing}", done, None)
            done += len(batch)
            settled = [
                switch
                for switch in switched.switches.values()
                if switch in self._caught or switch in found or switch.python_only
            ]
            runs = switched.run(
                batch, unwatched=settled, passes=_WATCHED_PASSES, keep=self._keep, hangs=_MAX_HANGS, trusted=trusted
            )
            pairs = [(case, run) for case, run in zip(batch, runs, strict=True) if not run.trace.fault]
            for switch in in_order({switch for _, run in pairs for switch in run.fired if not switch.python_only}):
                if case := self._changed(switch, [(case, run) for case, run in pairs if switch in run.fired]):
                    found[switch] = case
        return found

    def _changed(self, switch: Switch, plain: Sequence[tuple[Case, Run]]) -> Case | None:
        """The first case that runs differently with the switch on, as far as it is needed to show that."""
        if not (changed := first_changed(self._switched, switch, plain, self._keep)):
            return None
        case, step = changed
        return case if step is None else ending_at(self._switched, case, step)

    def _changes(self, switch: Switch, cases: Sequence[Case], fit: Callable[[Trace], bool]) -> Case | None:
        runs = self._switched.run(cases, keep=self._keep, hangs=_MAX_HANGS)
        plain = [(case, run) for case, run in zip(cases, runs, strict=True) if not run.trace.fault]
        return self._changed(switch, [pair for pair in plain if fit(pair[1].trace)])

    def search(self) -> dict[Switch, Case]:
        """The missed switches, each with a short case that catches it."""
        found = self._changing_cases(self._new_cases(), "searching", first_batch=64, trusted=False)
        for switch in list(found):
            # Watching can overlook a case, as behind a cache, so a miss is checked on every golden case.
            if any(
                self._changes(switch, batch, lambda _: True)
                for batch in _growing(golden_cases(self._switched), _LARGEST_BATCH)
            ):
                self._caught.add(switch)
                del found[switch]
        return {switch: self._shrunk(switch, case) for switch, case in found.items()}

    def _new_cases(self) -> Iterator[Case]:
        switched = self._switched
        count = SEARCHED_CALLS if switched.interface.independent_steps else SEARCHED_CASES
        drawn = calls(switched, drawn_cases(switched, count))
        first = list(islice(drawn, 1))
        # Variation may stray from what `commands()` or `args` allow, so it serves only where they are lacking.
        if first and switched.interface.lists_its_inputs:
            return islice(chain(first, drawn), count)
        varied = varied_cases(
            switched.suite, list(islice(golden_cases(switched), count)), switched.interface, bold=True
        )
        return chain(islice(varied, count), first, islice(drawn, count // 2))

    def _shrunk(self, switch: Switch, case: Case) -> Case:
        """Drops stretches of commands, so long as that makes no more of the others raise."""
        (whole,) = self._switched.run([case])
        size = len(case.commands) // 2
        for _ in range(_SHRINKING_ROUNDS):
            if not size:
                break
            starts = range(0, len(case.commands) - 1, size)
            shorter = [replace(case, commands=case.commands[:at] + case.commands[at + size :]) for at in starts]
            better = self._changes(switch, shorter, lambda trace: len(trace.raised) <= len(whole.trace.raised))
            case, size = (better, min(size, len(better.commands) // 2)) if better else (case, size // 2)
        return case

    def save(self, found: dict[Switch, Case]) -> tuple[str, ...]:
        switched, names, notes = self._switched, list[str](), list[str]()
        # New cases give variation more to go on, so it may find more.
        for _ in range(_SAVING_ROUNDS):
            needed: list[Case] = []
            named = {switch: replace(case, name=_case_name(switch)) for switch, case in found.items()}
            clean, refusals = savable(switched.session, switched.suite, list(named.values()))
            found = {switch: case for switch, case in named.items() if case in clean}
            notes += refusals
            # A case with huge numbers catches other mistakes too, but shows them badly.
            for switch in sorted(in_order(set(found)), key=lambda switch: switch.pitfall.id == "unsafe-integer"):
                if not self._changes(switch, needed, lambda _: True):
                    needed.append(found[switch])
            names += save_cases(switched.session, switched.suite, needed)
            self._caught.update(found)
            if not (found := self.search()):
                break
        return (f"saved and recorded {counted(len(names), 'case')}: {listed(names)}", *dict.fromkeys(notes))

    def summary(self, found: dict[Switch, Case]) -> Mutants:
        """A site counts once for each cause. If it is caught, a way of porting it that nothing showed is listed too."""
        sites: dict[tuple[str, str], list[Switch]] = {}
        for switch in sorted(
            self._switched.switches.values(), key=lambda switch: (switch.file, switch.line, switch.order)
        ):
            if not switch.python_only:
                sites.setdefault((switch.site, switch.pitfall.id), []).append(switch)
        caught, missed, same, unreached = 0, list[Mutant](), list[Mutant](), list[Mutant]()
        for (site, _), ways in sites.items():
            if hole := next((switch for switch in ways if switch in found), None):
                missed.append(replace(_mutant(hole), spec=found[hole].spec, commands=tuple(found[hole].commands)))
            elif site in self._switched.reached or self._caught.intersection(ways):
                caught += bool(self._caught.intersection(ways))
                same += [
                    _mutant(switch)
                    for switch in ways
                    if switch.name in self._switched.applied and switch not in self._caught
                ][:1]
            else:
                unreached.append(_mutant(ways[0]))
        files = {switch.file for switch in self._switched.switches.values()}
        untried = tuple(untried_calls(self._switched.suite.root, files))
        return Mutants(caught, tuple(missed), tuple(dict.fromkeys(same)), tuple(dict.fromkeys(unreached)), untried)


def _mutant(switch: Switch) -> Mutant:
    return Mutant(switch.pitfall.id, switch.at, f"{switch.code}: {switch.way.port}")


def _case_name(switch: Switch) -> str:
    stem = switch.file.rpartition("/")[2].removesuffix(".py")
    return f"{switch.pitfall.id}-{stem}-{switch.line}"
