"""`verify --only`: a suite's cases, reduced so that only the chosen functions can go wrong in them.

A case is kept up to its last call of a chosen function. Its other steps stay, since they set that call up. The cases
are tried first, and another function that differs, crashes or has no twin is taken out, on both sides alike, until none
does. So no failure in the narrowed cases is another function's, and no earlier difference can cause one.

For example, with `--only total` and a wrong `discount`, the case `add, discount, total, remove` becomes `add, total`.
A case that has lost a step is no longer the golden file's, so it is held against the running reference alone.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from crosshost.check.failure import Failure
from crosshost.check.judge import Judge
from crosshost.check.outcomes import function_at, part_of
from crosshost.check.stream import batches
from crosshost.errors import UnavailableError
from crosshost.findings import Caveat
from crosshost.golden import Entry
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.values.calls import REF, action_name, marks_in
from crosshost.values.canonical import parse
from crosshost.values.stored import Json, dump
from crosshost.values.trace import ALL_FRAMES, Trace
from crosshost.words import counted, listed, shortened

Item = Case | Entry

_LONGEST_LIST = 200


def _case_of(item: Item) -> Case:
    return item.case if isinstance(item, Entry) else item


class Narrowing:
    def __init__(self, session: Session, suite: Suite, hosts: Sequence[str], names: Collection[str]):
        self._session, self._suite, self._names = session, suite, names
        self._scout = Judge(session, suite, hosts)
        self._interface = interface = self._scout.interface
        # For the narrowed cases. It knows no other function, so it says nothing of one.
        self.judge = Judge(session, suite, hosts)
        chosen = tuple(operation for operation in interface.operations if operation.name in names)
        self.judge.interface = replace(interface, operations=chosen, classes=())
        self.judge.tally.only = frozenset(names)
        # Where the chosen functions no longer give what the golden file has, in cases that then lost a step.
        self.stale: list[Failure] = []
        self._altered_cases = 0
        self._taken_out: dict[str, None] = {}
        # Other functions that have hung. Each further call would cost a whole timeout.
        self._hanging: set[str | None] = set()
        # For each chosen method, a result that it gave; and those that gave another too, or changed their object.
        self._first_results: dict[str, bytes] = {}
        self._telling: set[str] = set()

    @property
    def has_altered_cases(self) -> bool:
        return self._altered_cases > 0

    def narrowed(self, items: Iterable[Item]) -> Iterator[Item]:
        relevant = (kept for item in items if (kept := self._until_last_call(item)))
        for batch in batches(relevant, _case_of, frames=bool(self._scout.keep)):
            cleared = self._cleared(batch)
            if self._interface.has_object:
                self._note_results([_case_of(item) for item in cleared])
            yield from cleared

    def notes(self) -> Iterator[str]:
        if self._taken_out:
            which = shortened(listed(self._taken_out), _LONGEST_LIST)
            cases = counted(self._altered_cases, "case")
            yield f"--only changed or dropped {cases}, to leave out what differs or can't run there: {which}"

    def caveats(self) -> Iterator[Caveat]:
        """Without the steps that fill a cart, `total()` is always 0, and a stub would pass."""
        for name in sorted(self._first_results.keys() - self._telling) if self._taken_out else ():
            which = shortened(listed(self._taken_out), _LONGEST_LIST)
            message = f"without {which}, {name}() always gives one result and changes nothing, so a stub would pass."
            advice = "Port what it needs first, or write a case that sets it up in another way."
            topic = f"{name} is not set up"
            yield Caveat(self._suite.name, f"{message} {advice}", fails=True, topic=topic, voids=True)

    def _is_chosen(self, case: Case, step: int | None) -> bool:
        return function_at(self._interface, case, step) in self._names

    def _chosen_steps(self, case: Case) -> list[int]:
        return [step for step in range(len(case.commands) + 1) if self._is_chosen(case, step)]

    def _until_last_call(self, item: Item) -> Item | None:
        case = _case_of(item)
        if not (steps := self._chosen_steps(case)):
            return None
        last = steps[-1]
        if not isinstance(item, Entry):
            return case.until(last)
        trace, port = part_of(item.trace, range(last + 1)), item.port and item.port.until(last)
        return replace(item, case=case.until(last), trace=trace, port=port, packed="")

    def _cleared(self, batch: Sequence[Item]) -> list[Item]:
        """The batch, once no other function goes wrong in it. Each round shortens a case, so the rounds end."""
        items, waiting, altered = dict(enumerate(batch)), list(range(len(batch))), set[int]()
        while waiting:
            for index in waiting:
                case = _case_of(items[index])
                while (step := self._first_hanging(case)) and (rest := self._without(case, step)):
                    items[index] = case = rest
                    altered.add(index)
                if step:
                    del items[index]
                    altered.add(index)
            waiting = [index for index in waiting if index in items]
            wrong, unchecked = self._try([items[index] for index in waiting]) if waiting else ({}, set())
            for place, step in wrong.items():
                index = waiting[place]
                altered.add(index)
                if rest := self._without(_case_of(items[index]), step):
                    items[index] = rest
                else:
                    del items[index]
            again = sorted({*wrong, *unchecked}) if wrong else []
            waiting = [waiting[place] for place in again if waiting[place] in items]
        self._altered_cases += len(altered)
        return list(items.values())

    def _first_hanging(self, case: Case) -> int | None:
        steps = enumerate(case.commands if self._hanging else (), 1)
        return next((step for step, command in steps if action_name(command) in self._hanging), None)

    def _try(self, items: Sequence[Item]) -> tuple[dict[int, int], set[int]]:
        """By place in `items`: the first step of another function that goes wrong, and the cases that didn't run."""
        cases, entries = list(map(_case_of, items)), [item if isinstance(item, Entry) else None for item in items]
        pending = self._scout.submit(cases, recorded=entries)
        failures = self._scout.judge(pending, entries)
        places = {id(case): place for place, case in enumerate(cases)}
        troubles = [(places[id(one.case)], one.step) for one in failures if not one.known]
        unchecked = set()
        for host, future in pending.futures.items():
            for place, trace in enumerate([] if future.exception() else future.result()):
                if trace:
                    troubles += [(place, step) for step in self._unrun_steps(trace)]
                else:
                    unchecked.add(place)
            self._session.host(host).forget_faults(self._suite)
        wrong: dict[int, int] = {}
        for place, step in troubles:
            # A module that fails before its first call fails for the chosen function too.
            if step is not None and (step or self._interface.has_object) and not self._is_chosen(cases[place], step):
                wrong[place] = min(step, wrong.get(place, step))
        for failure in failures:
            if not self._is_chosen(failure.case, failure.step):
                if failure.kind == "timeout" and failure.step:
                    self._hanging.add(action_name(failure.case.commands[failure.step - 1]))
            elif failure.kind == "stale" and places.get(id(failure.case)) in wrong:
                self.stale.append(failure)
        return wrong, unchecked

    def _unrun_steps(self, trace: Trace) -> list[int]:
        """An object that missed one call is not called again, which is no fault of its later calls."""
        steps = sorted(step for step in trace.raised if trace.left_unrun(step))
        return steps[:1] if self._interface.has_object else steps

    def _without(self, case: Case, step: int) -> Case | None:
        """The case without this step, the later calls of its function, and the steps that need what those made."""
        action = action_name(case.commands[step - 1]) if step else None
        self._taken_out[f"{action}()" if step else "the constructor"] = None
        kept = case.commands[: max(step - 1, 0)]
        # Where the reference lists its valid commands, one may not be valid without those before it.
        rest = case.commands[step - 1 :] if step and not self._interface.lists_its_inputs else []
        unmade: set[Json] = set()
        for command in rest:
            fields = command if type(command) is dict else {}
            if action_name(command) == action or not unmade.isdisjoint([fields.get("on"), *marks_in(command, REF)]):
                unmade |= {fields.get("as")} - {None}
            else:
                kept.append(command)
        shorter = replace(case, commands=kept)
        self._count_as_hidden(case, 1)
        self._count_as_hidden(shorter, -1)
        return shorter.until(steps[-1]) if (steps := self._chosen_steps(shorter)) else None

    def _count_as_hidden(self, case: Case, amount: int) -> None:
        for step in self._chosen_steps(case):
            self.judge.tally.outcomes.counts[function_at(self._interface, case, step), "hidden"] += amount

    def _note_results(self, cases: Sequence[Case]) -> None:
        for batch in batches(cases, _case_of, frames=True):
            if self._telling >= {operation.name for operation in self.judge.interface.operations}:
                return
            try:
                traces = list(self._session.host(REFERENCE).run(self._suite, batch, keep=ALL_FRAMES))
            except UnavailableError:
                return
            for case, trace in zip(batch, traces, strict=True):
                for step in self._chosen_steps(case):
                    if trace and step and step not in trace.raised:
                        self._note_result(str(function_at(self._interface, case, step)), trace, step)

    def _note_result(self, name: str, trace: Trace, step: int) -> None:
        before, after = trace.frame(step - 1), trace.frame(step)
        if before and after and name not in self._telling:
            frame = parse(after)
            result = dump(frame.get("result"))
            changes_its_object = dump(frame.get("state")) != dump(parse(before).get("state"))
            if self._first_results.setdefault(name, result) != result or changes_its_object:
                self._telling.add(name)
