"""Tells the paths at which a change of the reference first shows in the state from those that only follow.

Each changed case has a first step at which its state differs. That step may do much, so that many paths differ at once.
A path is the likelier origin, the more cases have it in that step and the fewer other paths they have beside it.
The best path leads, and accounts for all its cases. The other cases then choose the next. No case is counted twice.

If 8 cases first differ at {hp}, 3 at {hp, x, rng} and 1 at {gold}, then hp leads with 11 cases and gold with 1.
The paths x and rng follow.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

# So many paths that always change together are shown as one lead, since nothing tells which came first.
_PATHS_OF_A_LEAD = 3


class FirstChange(NamedTuple):
    """The first step of one case at which the state differs."""

    function: str
    step: int
    command_length: int
    call: str
    where: str
    # By general path, such as `state.enemies[*].hp`: one such path with its old and new value.
    changes: Mapping[str, str]

    def text(self, paths: Sequence[str]) -> str:
        # A result's values have no label, so they come first, straight after the call.
        changes = (self.changes[path] for path in sorted(paths, key=lambda path: path != "result"))
        return f"{self.call}: {', '.join(changes)}{self.where}"


class Lead(NamedTuple):
    function: str
    paths: Sequence[str]
    # The clearest example comes first.
    cases: Sequence[FirstChange]


def leads_among(cases: Sequence[FirstChange]) -> list[Lead]:
    """The lead with the most cases comes first."""
    by_function = defaultdict(list)
    for case in cases:
        by_function[case.function].append(case)
    leads = []
    for rest in by_function.values():
        while rest:
            leads.append(lead := _best_lead(rest))
            rest = [case for case in rest if lead.paths[0] not in case.changes]
    return sorted(leads, key=lambda lead: (-len(lead.cases), lead.function, lead.paths))


def _best_lead(cases: Sequence[FirstChange]) -> Lead:
    scores: dict[str, Fraction] = defaultdict(Fraction)
    for case in cases:
        for path in case.changes:
            # A result is worked out from the state, so it never leads.
            if not path.startswith("result"):
                scores[path] += Fraction(1, len(case.changes) ** 2)
    best = min(scores, key=lambda path: (-scores[path], path))
    covered = [case for case in cases if best in case.changes]
    # A short command does little, and so shows the change by itself.
    covered.sort(key=lambda case: (len(case.changes), case.command_length, case.step))
    together = [path for path in covered[0].changes if path != best and all(path in one.changes for one in covered)]
    return Lead(cases[0].function, [best, *together][:_PATHS_OF_A_LEAD], covered)


def following_paths(cases: Sequence[FirstChange], leads: Sequence[Lead]) -> list[tuple[str, int]]:
    """The paths that none of these leads shows, each with its number of cases, the commonest first."""
    shown = {(lead.function, path) for lead in leads for path in lead.paths}
    counts = Counter(path for case in cases for path in case.changes if (case.function, path) not in shown)
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
