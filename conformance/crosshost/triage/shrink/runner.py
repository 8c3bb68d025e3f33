"""Runs the cases that shrinking tries. It has judges of its own, so that the report doesn't count these cases."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from crosshost.check.failure import Failure
from crosshost.check.judge import Judge
from crosshost.check.short_timeouts import ShortTimeoutJudge, Timeouts
from crosshost.errors import InputError
from crosshost.hosts.deadline import is_late
from crosshost.hosts.process import HostFault
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, is_browser
from crosshost.triage.buckets import signature
from crosshost.triage.shrink.pace import Pace
from crosshost.triage.shrink.passes import SHORT, Shrinker, ending_there, host_survives, shrink_together
from crosshost.triage.shrink.vocabulary import Vocabulary
from crosshost.values.stored import dump
from crosshost.values.trace import ALL_FRAMES
from crosshost.worker.messages import AreOffered, FindShortcuts

# How many cases one shrinker may try: in the first round, and in a search's second round.
_QUICK_TRIES = 500
_THOROUGH_TRIES = 8000
# A restart takes as long as hundreds of other tries.
_TRIES_THAT_RESTART_A_HOST = 40
# A known difference is accepted already, so its case matters little.
_TRIES_FOR_A_KNOWN_ONE = 60
# The steps that the reference may take in search of a shorter way through a case's states.
_SHORTCUT_STEPS = 60_000
# Up to this many bytes of frames are sent with every try.
_CHEAP_TO_SEND = 20_000


class ShrinkRunner:
    def __init__(self, judge: Judge, vocabulary: Vocabulary):
        self.session, self.suite, self.vocabulary = judge.session, judge.suite, vocabulary
        self.out_of_time = False
        self._timeouts = judge.timeouts if isinstance(judge, ShortTimeoutJudge) else Timeouts()
        self._independent = judge.interface.independent_steps
        self._hosts = tuple(host for host in judge.hosts if judge.tally.unchecked[host] < judge.tally.cases)
        self._originals: dict[int, tuple[Failure, Failure]] = {}
        self._reference_is_safe = REFERENCE not in self._timeouts.hanging

    def shrink(self, work: Sequence[tuple[Failure, Callable[[Failure], bool]]], *, thorough: bool) -> list[Failure]:
        """Each failure, as small as it gets while its test accepts it."""
        shrinkers = []
        by_hosts: dict[tuple[bool, tuple[str, ...]], list[Shrinker]] = {}
        long: list[tuple[Shrinker, tuple[str, ...]]] = []
        for failure, accepts in work:
            hosts, cheap = self._hosts_for(failure), host_survives(failure)
            tries = _TRIES_THAT_RESTART_A_HOST if not cheap else _THOROUGH_TRIES if thorough else _QUICK_TRIES
            if failure.known:
                tries = _TRIES_FOR_A_KNOWN_ONE
            if self.vocabulary.listed or self.vocabulary.hinted:
                accepts = partial(self._offered_too, cache(partial(self._is_offered, failure)), accepts)
            test = partial(_accepts, failure, hosts, accepts)
            shrinkers.append(shrinker := Shrinker(failure, test, self.vocabulary, self.suite.inputs, tries))
            if len(shrinker.best.case.commands) > SHORT:
                long.append((shrinker, hosts))
            else:
                by_hosts.setdefault((not cheap, hosts), []).append(shrinker)
        # The costly ones go last, so that they don't use up the time of the rest.
        for (_, hosts), some in sorted(by_hosts.items(), key=lambda pair: pair[0]):
            judge = ShortTimeoutJudge(self.session, self.suite, hosts, self._timeouts)
            judge.keep = _frames_to_keep(judge, some)
            searches = [shrinker.run(thorough=thorough, hints=self._shortcuts) for shrinker in some]
            shrink_together(searches, partial(self._check, judge), lambda cases: self.is_late())
        long.sort(key=lambda pair: len(pair[0].best.case.commands))
        for at, (shrinker, hosts) in enumerate(long):
            self._shrink_long(shrinker, hosts, len(long) - at, thorough=thorough)
        return [self._result(failure, shrinker.best) for (failure, _), shrinker in zip(work, shrinkers, strict=True)]

    def _shrink_long(self, shrinker: Shrinker, hosts: tuple[str, ...], waiting: int, *, thorough: bool) -> None:
        """`waiting` counts the long cases that have yet to get their share of the time, with this one."""
        pace, latest = Pace(self.session.deadline, waiting, len(shrinker.best.case.commands)), shrinker.best
        judge = ShortTimeoutJudge(self.session, self.suite, hosts, self._timeouts)

        def check(cases: list[Case]) -> list[Failure]:
            start, judge.keep = time.monotonic(), _frames_to_keep(judge, [shrinker])
            failures = self._check(judge, cases)
            pace.note_try(_steps(cases), time.monotonic() - start)
            return failures

        def spent(cases: list[Case]) -> bool:
            nonlocal latest
            pace.note_length(length := len(shrinker.best.case.commands))
            # Once the case is short, plainer values are progress too.
            if length <= SHORT and shrinker.best is not latest:
                pace.renew()
            latest, is_spent = shrinker.best, not pace.allows(_steps(cases))
            self.out_of_time |= is_spent
            return is_spent or self.is_late()

        shrink_together([shrinker.run(thorough=thorough, hints=self._shortcuts)], check, spent)

    def alone(self, failure: Failure) -> Failure:
        """Without a function's earlier calls."""
        if not self._independent or not failure.step:
            return failure
        return replace(failure, case=replace(failure.case, commands=[failure.case.commands[failure.step - 1]]), step=1)

    def _is_offered(self, failure: Failure) -> bool:
        """Whether the case keeps to the hints or to commands(). A port may differ on others for another reason."""
        case = ending_there(failure).case
        if (
            not self._reference_is_safe
            or REFERENCE in failure.hosts
            or not (self.vocabulary.learnt or self.vocabulary.hinted)
        ):
            return False
        try:
            return self.session.reference("search").ask(self.suite, AreOffered([case]))
        except (HostFault, InputError):
            return False

    def _offered_too(
        self, was_offered: Callable[[], bool], accepts: Callable[[Failure], bool], failure: Failure
    ) -> bool:
        """`was_offered` is about the original case. It runs that case, so it waits for a try that fails."""
        return (not self._reference_is_safe or not was_offered() or self._is_offered(failure)) and accepts(failure)

    def is_late(self) -> bool:
        self.out_of_time |= (late := is_late(self.session))
        return late

    def _check(self, judge: Judge, cases: list[Case]) -> list[Failure]:
        self.session.progress(f"{self.suite.name}: shrinking", judge.tally.cases, None)
        return judge.check(cases)

    def _hosts_for(self, failure: Failure) -> tuple[str, ...]:
        """Where all hosts fail alike, shrinking uses only the quickest. The result is then run on them all."""
        if failure.hosts == (REFERENCE,):
            return ()
        return (min(self._hosts, key=is_browser),) if failure.hosts == self._hosts else self._hosts

    def _result(self, before: Failure, after: Failure) -> Failure:
        result = replace(after, hosts=before.hosts, others=before.others, neighbours=before.neighbours)
        self._originals[id(result)] = result, self.original_of(before)
        return result

    def original_of(self, failure: Failure) -> Failure:
        """The failure as it was before any shrinking."""
        return self._originals[id(failure)][1] if id(failure) in self._originals else ending_there(failure)

    def recurs(self, failure: Failure) -> bool:
        """Whether the case fails in the same way on every host, given the suite's whole timeout."""
        original = self.original_of(failure).case
        if failure.kind != "timeout" and dump([original.spec, original.commands]) == dump(
            [failure.case.spec, failure.case.commands]
        ):
            return True
        hosts = () if failure.hosts == (REFERENCE,) else self._hosts
        if self.is_late() and failure.kind == "timeout":
            return False
        if self.is_late() and self._hosts_for(failure) == hosts:
            return True  # Shrinking itself saw it fail on them all.
        # One short case fits in the grace after the deadline, and without it all the shrinking would be lost.
        if self.is_late() and (len(failure.case.commands) > SHORT or not host_survives(failure)):
            return False
        replayed = Judge(self.session, self.suite, hosts).check([failure.case])
        return any(signature(sample) == signature(failure) and sample.step == failure.step for sample in replayed)

    def _shortcuts(self, case: Case) -> Iterator[Case]:
        """Shorter ways through the states of a case, from a small breadth-first search of the reference."""
        if not self.vocabulary.listed or not self._reference_is_safe or len(case.commands) < 2:
            return
        request = FindShortcuts(case, _SHORTCUT_STEPS, self.session.workspace.folder / "journal")
        try:
            ways = list(self.session.reference("search").stream(self.suite, request, min(self.suite.timeout, 2)))
        except (HostFault, InputError):
            # These are only hints, and a written case may well lead where commands() or key() was never meant to go.
            self._reference_is_safe = False
            return
        yield from (replace(case, commands=commands) for commands in sorted(ways, key=len))


def _steps(cases: Sequence[Case]) -> int:
    return sum(len(case.commands) for case in cases)


def _frames_to_keep(judge: Judge, shrinkers: Sequence[Shrinker]) -> int:
    """Most tries fail, and digests alone would have each of those run twice."""
    return ALL_FRAMES if all(_bytes_of_frames(one.best) <= _CHEAP_TO_SEND for one in shrinkers) else judge.keep


def _bytes_of_frames(failure: Failure) -> int:
    return len(failure.mismatch.expected or "") * (len(failure.case.commands) + 1)


def _accepts(original: Failure, hosts: Sequence[str], accepts: Callable[[Failure], bool], candidate: Failure) -> bool:
    expected = tuple(host for host in original.hosts if host in (REFERENCE, *hosts))
    return candidate.hosts == expected and accepts(replace(candidate, hosts=original.hosts))
