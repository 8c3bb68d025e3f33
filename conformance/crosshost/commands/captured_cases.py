"""What becomes of the cases in captured.json when tests run again.

A case goes only when each test that had a part in it either ran to its end or no longer exists.
"""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crosshost.files import JsonFile, write_file
from crosshost.secrets import hidden
from crosshost.suite.case import Case, written_fields
from crosshost.suite.model import Suite
from crosshost.values.calls import is_wait
from crosshost.values.stored import Json, dump
from crosshost.worker.capture.outcome import Outcome
from crosshost.worker.messages import Captured

_NUMBER = re.compile(r" \([0-9]+\)$")
# A case's description lists the further tests that used its object or its fixture, one to a line.
_SHARED = "Shared with:"


class Removal(NamedTuple):
    case: str
    calls: int
    reason: str


@dataclass
class Merged:
    cases: list[Case] = field(default_factory=list)
    # By the name of a case.
    sharers: dict[str, list[str]] = field(default_factory=dict)
    removals: list[Removal] = field(default_factory=list)
    # Whether there is a new case, or an earlier one of a test that pytest found or that is gone.
    concerns_tests: bool = False

    def text(self, cases: Sequence[Case]) -> str:
        return _file_text(map(self._fields, cases))

    def _fields(self, case: Case) -> dict[str, Json]:
        sharers = self.sharers.get(case.name)
        return {
            "name": case.name,
            **({"description": "\n".join([_SHARED, *sharers])} if sharers else {}),
            **written_fields(case.spec),
            "commands": case.commands,
        }


def _file_text(cases: Iterable[dict[str, Json]]) -> str:
    """A parametrized test's name may hold a secret, and so may a description that lists it."""
    shown = (case | {"description": hidden(case["description"])} if "description" in case else case for case in cases)
    return "[" + ",".join("\n  " + json.dumps(case, ensure_ascii=False) for case in shown) + "\n]\n"


def keep_only(file: Path, names: Container[str]) -> None:
    write_file(file, _file_text(case for case in JsonFile(file).value if case["name"] in names), screened=True)


class Tests:
    """Tells which tests ran to their end, and which no longer exist."""

    def __init__(self, root: Path, outcome: Outcome):
        self._root, self.outcome = root, outcome
        self._passed_functions = {test.partition("[")[0] for test in outcome.passed}
        self._source, self._defined = cache(self._read), cache(self._names_defined_in)

    def _read(self, file: str) -> str:
        return (self._root / file).read_text(encoding="utf-8", errors="replace")

    def _names_defined_in(self, file: str) -> set[str]:
        return set(re.findall(r"^\s*(?:async def|def|class) (\w+)", self._source(file), re.MULTILINE))

    def _may_be_doctest(self, file: str, names: Sequence[str]) -> bool:
        """A doctest is named after its text file, or by the dotted path of its module, class or function."""
        path = self._root / file
        is_named_so = len(names) == 1 and ("." in names[0] or names[0] in (path.name, path.stem, path.parent.name))
        return is_named_so and ">>>" in self._source(file)

    def is_gone(self, test: str) -> bool:
        if test in self.outcome.collected:
            return False
        file, *names = test.partition("[")[0].split("::")
        if not (self._root / file).exists():
            return bool(names)
        if file not in self.outcome.files and file not in self.outcome.doctest_files:
            return False
        if self._may_be_doctest(file, names):
            return file in self.outcome.doctest_files and names[0] not in self._defined(file)
        if file not in self.outcome.files:
            return len(names) == 1 and "." in names[0]
        # A test that is still in the source may be defined only where some package is installed.
        return test.partition("[")[0] in self._passed_functions or not self._defined(file).issuperset(names)

    def is_settled(self, test: str) -> bool:
        return test in self.outcome.passed or self.is_gone(test)


def _earlier_sharers(file: Path) -> dict[str, list[str]]:
    descriptions = {
        case["name"]: case.get("description", "") for case in (JsonFile(file).value if file.exists() else ())
    }
    return {name: text.split("\n")[1:] for name, text in descriptions.items() if text.startswith(_SHARED)}


def _covers(case: Case, other: Case) -> bool:
    """Whether it makes all the calls of the other, in their order."""
    commands = map(dump, case.commands)
    return case.spec == other.spec and all(dump(command) in commands for command in other.commands)


def _calls(case: Case, has_object: bool) -> list[bytes]:
    """Building an object counts as a call."""
    return [
        *(dump(one) for one in case.commands if not is_wait(one)),
        *([dump(["new", case.spec])] if has_object else []),
    ]


def merge(suite: Suite, earlier: Sequence[Case], captured: Captured, tests: Tests, has_object: bool) -> Merged:
    sharers, merged = _earlier_sharers(suite.inputs.captured_file), Merged(concerns_tests=bool(captured.cases))
    new: dict[str, list[tuple[Case, list[str]]]] = defaultdict(list)
    made: dict[str, set[bytes]] = defaultdict(set)
    for index, case in enumerate(captured.cases):
        new[case.name].append((case, captured.sharers.get(index, [])))
        made[case.name].update(_calls(case, has_object))
    kept: dict[str, list[Case]] = defaultdict(list)
    for case in earlier:
        test, others = _NUMBER.sub("", case.name), sharers.get(case.name, [])
        merged.concerns_tests |= test in tests.outcome.collected or tests.is_gone(test)
        if all(map(tests.is_settled, [test, *others])):
            if lost := sum(call not in made[test] for call in _calls(case, has_object)):
                reason = "the test is gone" if tests.is_gone(test) else "no longer among the test's calls"
                merged.removals.append(Removal(case.name, lost, reason))
        elif not any(_covers(one, case) and set(users) >= set(others) for one, users in new[test]):
            kept[test].append(case)
            merged.cases.append(case)
            merged.sharers[case.name] = others
    numbers: dict[str, int] = defaultdict(int)
    for index, case in enumerate(captured.cases):
        if any(_covers(one, case) for one in kept[case.name]):
            continue
        name = ""
        while not name or name in merged.sharers:
            numbers[case.name] += 1
            name = case.name if numbers[case.name] == 1 else f"{case.name} ({numbers[case.name]})"
        merged.cases.append(replace(case, name=name))
        merged.sharers[name] = captured.sharers.get(index, [])
    return merged
