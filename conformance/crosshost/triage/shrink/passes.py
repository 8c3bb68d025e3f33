"""Making a failing case smaller.

Smaller means fewer commands, then a simpler spec patch, then simpler commands, with the simplest first.
Every step goes to a strictly smaller case that the caller accepts as the same failure, so shrinking ends.
For example, [put("xyz", 907), clear(), put("b", 3), get("b")] may become [put("a", 0), get("a")].

A pass is a method that takes a case and yields smaller ones, the boldest first. To add one, list it in `Shrinker.run`.
A long case is first cut down by blocks.py, and gets these passes only once it is short.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from crosshost.check.failure import Failure
from crosshost.suite.case import Case
from crosshost.suite.inputs import Inputs
from crosshost.triage.shrink.blocks import by_blocks
from crosshost.triage.shrink.vocabulary import Vocabulary
from crosshost.values.cuts import cuts
from crosshost.values.paths import Steps
from crosshost.values.simpler import parts, simpler, weight, with_part
from crosshost.values.stored import Json, dump, is_tag, store

# A shrinker at work: it yields cases to run, and is sent their failures. So many can share each trip to the hosts.
Trials = Generator[list[Case], list[Failure], None]

# One trip to the hosts takes at most this many of a shrinker's cases, and this many steps.
_MAX_CHUNK = 64
_MAX_CHUNK_STEPS = 20_000
# Passes that take a time square in the number of commands are for cases up to this long.
SHORT = 64
# A case with more commands than this is shortened only by blocks.
LONG = 200
# Blocks are given up when this many in a row were needed, which is at about a 32nd of the case.
_MAX_NEEDED_BLOCKS = 80


def size(case: Case) -> tuple[int, float, float, list[float]]:
    weights = [weight(command) for command in case.commands]
    return len(weights), weight(case.spec), round(sum(weights), 11), weights


def ending_there(failure: Failure) -> Failure:
    return failure if failure.step is None else replace(failure, case=failure.case.until(failure.step))


def host_survives(failure: Failure) -> bool:
    """If not, each try costs a restart of the host."""
    return bool(
        failure.kind == "divergence" or failure.mismatch.differences or failure.clues.stack or failure.clues.path
    )


class Shrinker:
    def __init__(
        self,
        failure: Failure,
        accepts: Callable[[Failure], bool],
        vocabulary: Vocabulary,
        inputs: Inputs,
        budget: int,
    ):
        """`budget` is how many cases it may try."""
        self.best = ending_there(failure)
        self._accepts, self._vocabulary, self._inputs, self._budget = accepts, vocabulary, inputs, budget
        self._size = size(self.best.case)
        self._tried: set[int] = set()
        # Each part of each command, as they were when they were last made plainer.
        self._places: dict[tuple[int, Steps], Json] = {}
        # A candidate that hangs or kills its host costs dearly, so none is tried that may not be needed.
        self._max_chunk = _MAX_CHUNK if host_survives(failure) else 1

    def run(self, *, thorough: bool, hints: Callable[[Case], Iterable[Case]] = lambda case: ()) -> Trials:
        """Later passes cost more, so after any success the cheap ones go first again."""
        if self._is_long:
            # A thorough round follows a quick one, which has tried the blocks.
            yield from self._first_success(hints(self.best.case)) if thorough else self._by_blocks()
        if self._is_long:
            return
        passes: list[Callable[[Case], Iterable[Case]]] = [self._dropped, self._plainer_spec, self._plainer_commands]
        if thorough:
            passes += [self._plainer_together, hints, self._fused, self._rearranged, self._traded]
        index = 0
        while index < len(passes) and self._budget > 0:
            before = self.best
            while self._budget > 0 and (yield from self._first_success(passes[index](self.best.case))):
                pass
            index = 0 if index and self.best is not before else index + 1

    @property
    def _is_long(self) -> bool:
        return len(self.best.case.commands) > LONG

    def _by_blocks(self) -> Trials:
        needed, budget = 0, self._budget
        for case in by_blocks(lambda: self.best.case, self._vocabulary.verb):
            needed = 0 if (yield from self._first_success([case])) else needed + 1
            if not self._is_long or needed >= _MAX_NEEDED_BLOCKS or self._budget <= 0:
                break
        # The passes have as many tries as for a case that was short from the start.
        self._budget = budget

    def _first_success(self, candidates: Iterable[Case]) -> Generator[list[Case], list[Failure], bool]:
        source, chunk = filter(self._worth_trying, candidates), min(4, self._max_chunk)
        while self._budget > 0:
            room = min(chunk, _MAX_CHUNK_STEPS // (self._size[0] + 1) + 1)
            if not (cases := [case for _, case in zip(range(room), source, strict=False)]):
                break
            self._budget -= len(cases)
            sized = [(size(failure.case), failure) for failure in map(ending_there, (yield cases))]
            for its_size, failure in sorted(sized, key=lambda pair: pair[0]):
                if its_size < self._size and self._accepts(failure):
                    self.best, self._size = failure, its_size
                    return True
            chunk = min(chunk * 2, self._max_chunk)
        return False

    def _worth_trying(self, case: Case) -> bool:
        text = hash(dump([case.spec, case.commands]))
        if text in self._tried or (len(case.commands) >= self._size[0] and size(case) >= self._size):
            return False
        self._tried.add(text)
        return case.spec is self.best.case.spec or not self._inputs.spec_problem(case.spec)

    def _dropped(self, case: Case) -> Iterator[Case]:
        """Leaves commands out: [a, b, c, d] becomes [c, d], or [a, d]."""
        count = len(case.commands)
        yield from (_spliced(case, start, end) for start, end in cuts(count - 1))
        # Dropping a pair or three undoes a detour such as push and pop.
        for length in (2, 3) if count <= SHORT else ():
            yield from (_spliced(case, start, start + length) for start in range(count - length))
        if count:
            yield _spliced(case, count - 1, count)

    def _plainer_spec(self, case: Case) -> Iterator[Case]:
        """{"hp": 40, "mana": 3} becomes {}, or {"hp": 1}."""
        yield replace(case, spec={})
        for steps, part in parts(case.spec):
            # A key left out of a patch falls back on the spec's; one left out within a list would be missing.
            if type(part) is not dict or int not in map(type, steps):
                yield from (replace(case, spec=with_part(case.spec, steps, option)) for option in simpler(part))

    def _plainer_commands(self, case: Case) -> Iterator[Case]:
        """["put", "xyz", 907] becomes ["put", "a", 907], or ["put", "xyz", 0]."""
        commands = reversed(list(enumerate(case.commands)))
        places = {(index, steps): part for index, command in commands for steps, part in parts(command)}
        before, self._places = self._places, places
        # It goes on from the place that last gave way. Those before that have had their turn, so they come last.
        order = list(places)
        start = next((at for at, place in enumerate(order) if _gave_way(before.get(place), places[place])), 0)
        for index, steps in (*order[start:], *order[:start]):
            command = case.commands[index]
            variants = (with_part(command, steps, option) for option in simpler(places[index, steps]))
            yield from (_spliced(case, index, index + 1, option) for option in self._offered(command, variants))

    def _offered(self, command: Json, variants: Iterable[Json]) -> Iterable[Json]:
        """A written command that the reference wouldn't offer can become anything."""
        return filter(self._vocabulary.offers, variants) if self._vocabulary.offers(command) else variants

    def _plainer_together(self, case: Case) -> Iterator[Case]:
        """Changes a value wherever it occurs: put("xyz"), get("xyz") becomes put("a"), get("a")."""
        both = [case.spec, case.commands]
        leaves = [(steps, part, dump(part)) for steps, part in parts(both) if type(part) in (int, float, str)]
        for text, count in Counter(text for _, _, text in leaves).items():
            places = [(steps, part) for steps, part, other in leaves if other == text]
            for plainer in simpler(places[0][1]) if count > 1 else ():
                changed = both
                for steps, _ in places:
                    changed = with_part(changed, steps, plainer)
                if all(list(self._offered(old, [new])) for old, new in zip(case.commands, changed[1], strict=True)):
                    yield replace(case, spec=changed[0], commands=changed[1])

    def _fused(self, case: Case) -> Iterator[Case]:
        """Puts one command in the place of several: add(2), add(3) becomes add(5), or the largest add seen."""
        commands = case.commands
        if len(commands) > SHORT:
            return
        for first, second in combinations(range(len(commands)), 2):
            for kept, dropped in ((second, first), (first, second)):
                for option in self._offered(commands[kept], self._enlarged(commands[kept], commands[dropped])):
                    yield _spliced(_spliced(case, kept, kept + 1, option), dropped, dropped + 1)
        stretches = sorted(combinations(range(len(commands) + 1), 2), key=lambda stretch: stretch[1] - stretch[0])
        yield from (_spliced(case, start, end) for start, end in stretches)
        for start, end in stretches:
            yield from (_spliced(case, start, end, option) for option in self._vocabulary.alphabet)

    def _enlarged(self, command: Json, other: Json) -> Iterator[Json]:
        theirs: dict[Steps, Json] = dict(parts(other))
        for steps, part in parts(command):
            if type(part) in (int, float) and type(theirs.get(steps)) is type(part):
                yield with_part(command, steps, store(part + theirs[steps]))
        yield from (with_part(command, steps, option) for steps, option in self._vocabulary.extremes(command))

    def _rearranged(self, case: Case) -> Iterator[Case]:
        """Drops both ends of a stretch, or moves a command: [a, b, c] becomes [b], [b, c, a] or [c, a, b]."""
        for first, second in combinations(range(min(len(case.commands), SHORT)), 2):
            head, *between, last = case.commands[first : second + 1]
            for order in (between, [*between, last, head], [last, head, *between]):
                yield _spliced(case, first, second + 1, *order)

    def _traded(self, case: Case) -> Iterator[Case]:
        """Drops one command and changes another to make up for it: [up, up, jump] becomes [climb, jump]."""
        for dropped in range(min(len(case.commands), SHORT) - 1):
            rest = _spliced(case, dropped, dropped + 1)
            for index in range(len(rest.commands)):
                yield from (_spliced(rest, index, index + 1, option) for option in self._vocabulary.alphabet)


def _gave_way(before: Json, now: Json) -> bool:
    """Whether a part itself has changed, and not only something within it."""
    has_members = type(now) in (list, dict) and type(before) is type(now) and not is_tag(now)
    return len(before) != len(now) if has_members else bool(before != now)


def _spliced(case: Case, start: int, end: int, *commands: Json) -> Case:
    return Case(case.name, [*case.commands[:start], *commands, *case.commands[end:]], case.spec)


def shrink_together(
    searches: Sequence[Trials], check: Callable[[list[Case]], list[Failure]], spent: Callable[[list[Case]], bool]
) -> None:
    """Runs the shrinkers to their end, or until the time is too far `spent` for the next cases.

    They share each trip to the hosts.
    """
    asked = {search: cases for search in searches if (cases := next(search, None))}
    while asked and not spent(trip := [case for cases in asked.values() for case in cases]):
        by_case: dict[int, list[Failure]] = {}
        for failure in check(trip):
            by_case.setdefault(id(failure.case), []).append(failure)
        for search, cases in list(asked.items()):
            try:
                asked[search] = search.send([failure for case in cases for failure in by_case.get(id(case), ())])
            except StopIteration:
                del asked[search]
