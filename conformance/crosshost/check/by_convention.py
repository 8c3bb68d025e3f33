"""Splits a failure into what a line of config would end, and the rest.

The goal is that a convention hides nothing. The invariant is that every difference of the frame is in some part, and
that values which a convention keeps apart are still compared.

For example, Python returns {"unit_price": 5} and the port {"unitPrice": 6}. One part has the convention
`names = "camelCase"`, and the other says that `result.unit_price` is 6 where it should be 5.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from crosshost.check.failure import Failure
from crosshost.check.other_forms import (
    NULL_RESULT,
    errors_as_typos,
    failure_as_value,
    precision_of_time,
    type_in_another_form,
)
from crosshost.compare.rules import MAX_DIFFERENCES, Comparer, Difference, in_order, is_empty, is_field
from crosshost.findings import Convention
from crosshost.suite.conventions import camel_case
from crosshost.suite.field_rules import schema_in
from crosshost.suite.interface import Interface
from crosshost.suite.model import Suite
from crosshost.values.calls import action_of
from crosshost.values.canonical import parse
from crosshost.values.paths import Steps, format_path, generalize, overlap
from crosshost.values.simpler import parts
from crosshost.values.stored import Json, dump

# For each function with a field that one side lacks, this many frames are searched for that field on both sides.
_FRAMES_SEARCHED = 200
# A single letter is more likely a dict's key than the name of a field.
_FIELD_NAME = re.compile(r"[^\W\d]\w+")

# These are no conventions of a function in which both sides were seen to have their field.
_REFUTABLE = ("fields", "null", "result-object")

_CAMEL_CASE = Convention("names", "names", (("", '"camelCase"'),))


class Splitter:
    def __init__(self, suite: Suite, interface: Interface, comparer: Comparer, members: Callable[[], list[str]]):
        """`members` gives the public names of the port's object."""
        self._suite, self._interface, self._comparer, self._members = suite, interface, comparer, members
        # A machine has no settings for its calls, and a schema suite's findings go by field.
        self._has_conventions = bool(interface.operations) and schema_in(interface.binding) is None
        self._frames_searched: dict[str | None, int] = {}
        # Each function, with the path of each field that both sides were seen to have.
        self._on_both_sides: set[tuple[str | None, str]] = set()

    def split(self, failure: Failure) -> list[Failure]:
        mismatch = failure.mismatch
        has_frames = mismatch.expected and mismatch.actual
        if failure.kind != "divergence" or failure.known or not has_frames or not self._has_conventions:
            return [failure]
        # A constructor that raised has left no state to compare.
        if failure.step == 0 and (mismatch.expected_error is None) != (mismatch.actual_error is None):
            return [failure]
        shares: dict[Convention | None, list[Difference]] = {}
        for convention, difference in self._sorted_out(failure):
            is_excused = failure.excuse and failure.excuse.entries.get(difference)
            shares.setdefault(None if is_excused else convention, []).append(difference)
        if not any(shares):
            return [failure]
        found = [
            replace(failure.share(in_order(differences)[:MAX_DIFFERENCES]), convention=convention)
            for convention, differences in shares.items()
        ]
        if any(convention and convention.id in _REFUTABLE for convention in shares):
            self._frames_searched.setdefault(self._function(failure), 0)
        return [replace(part, is_mixed=True) for part in found] if None in shares else found

    def notice(self, command: Json, expected: str, actual: str) -> None:
        """Learns from a step's two frames which fields both sides have."""
        function = self._interface.operation(command)
        if self._frames_searched.get(function, _FRAMES_SEARCHED) < _FRAMES_SEARCHED:
            self._frames_searched[function] += 1
            left, right = (dict(parts(parse(frame))) for frame in (expected, actual))
            self._on_both_sides.update((function, _general(steps)) for steps in left.keys() & right.keys())
            if left.get(("result",), True) is right.get(("result",), True) is None:
                self._on_both_sides.add((function, NULL_RESULT))

    def is_refuted(self, failure: Failure) -> bool:
        """Whether its "convention" holds only now and then, as for a field that one branch forgets. That is a slip."""
        convention = failure.convention
        if not convention or convention.id not in _REFUTABLE:
            return False
        return (self._function(failure), convention.fields[0]) in self._on_both_sides

    def _function(self, failure: Failure) -> str | None:
        return self._interface.operation(failure.case.commands[failure.step - 1]) if failure.step else None

    def _sorted_out(self, failure: Failure) -> Iterator[tuple[Convention | None, Difference]]:
        """Each difference, with the convention that accounts for it if there is one."""
        mismatch = failure.mismatch
        assert mismatch.expected and mismatch.actual
        leaves = self._comparer.glance(mismatch.expected, mismatch.actual)
        # The classes and fields of errors are in no frame.
        for one in mismatch.differences:
            if not any(overlap(one.steps, leaf.steps) for leaf in leaves):
                yield errors_as_typos(self._suite, mismatch) if one.steps == ("error",) else None, one
        function = self._function(failure)
        if function and (found := failure_as_value(self._suite, self._interface, function, mismatch)):
            convention, unwrapped = found
            of_outcome = [one for one in leaves if one.steps[0] in ("result", "error")]
            leaves = self._comparer.glance(mismatch.expected, unwrapped)
            if any(one.steps == ("error",) for one in leaves):
                # Only one side failed. The reader should see the port's whole answer, which may say why.
                leaves = [one for one in leaves if one.steps[0] != "result"]
                yield from ((None, one) for one in of_outcome if one.steps[0] == "result")
            # Where Python raises, an object that tells of success may as well be the function's own result.
            if not mismatch.expected_error or "error" in parse(unwrapped):
                yield from ((convention, one) for one in of_outcome)
        yield from self._of_values(_Context(failure), leaves)

    def _of_values(
        self, context: "_Context", leaves: list[Difference]
    ) -> Iterator[tuple[Convention | None, Difference]]:
        waiting = {one.steps: one for one in leaves}
        for one in leaves:
            twin = waiting.get((*one.steps[:-1], camel_case(str(one.steps[-1]))))
            if one.actual is None and twin and twin.expected is None:
                del waiting[one.steps], waiting[twin.steps]
                # If the setting is in force already, these are a dict's keys, which no setting renames.
                convention = _CAMEL_CASE if self._suite.conventions.names == "same" else None
                yield from ((convention, one), (convention, twin))
                yield from self._of_values(context, self._comparer.within(replace(one, actual=twin.actual)))
        yield from ((self._of_a_value(context, one), one) for one in waiting.values())

    def _of_a_value(self, context: "_Context", difference: Difference) -> Convention | None:
        steps = difference.steps
        if steps[0] not in ("result", "state") or "#arguments" in steps:
            return None
        expected, actual = (parse(text or "null") for text in (difference.expected, difference.actual))
        if difference.expected is None or difference.actual is None:
            if len(steps) == 1 or not is_field(steps):
                return None
            if not (is_empty(expected) and is_empty(actual)):
                return self._of_a_field(context, steps)
        elif actual is None and (unseen := self._of_unseen_state(steps)):
            return unseen
        if is_empty(expected) and is_empty(actual):
            return self._rule("empty", steps, ".*", '"empty"')
        if seconds := precision_of_time(expected, actual):
            return self._rule("precision", steps, "[*]", f"{{ seconds = {seconds} }}")
        return type_in_another_form(self._suite, self._interface, expected, actual)

    def _of_a_field(self, context: "_Context", steps: Steps) -> Convention | None:
        """A field that only one side has. A key that the inputs hold too is data, as in a count of words."""
        name = str(steps[-1])
        if not _FIELD_NAME.fullmatch(name) or name.lower() in context.words or not context.share_a_field(steps[:-1]):
            return None
        is_free = self._is_free(str(steps[0]))
        setting = (str(steps[0]), '"shared"') if is_free else (json.dumps(_general(steps)), '"ignore"')
        return Convention("fields", "compare", (setting,), (_general(steps),))

    def _of_unseen_state(self, steps: Steps) -> Convention | None:
        """An attribute that the port's object lacks, which a frame shows as null."""
        binding, name = self._interface.binding or {}, str(steps[-1])
        is_attribute = steps[0] == "state" and len(steps) == (4 if "#objects" in steps else 2)
        if not is_attribute or name not in binding.get("observe", ()):
            return None
        if not (members := self._members()) or name in members:
            return None
        if camel_case(name) in members and self._suite.conventions.names == "same":
            return _CAMEL_CASE
        if self._suite.members.observe is not None:
            return None
        shown = [ours for ours, theirs in binding["attributes"].items() if {theirs, camel_case(theirs)} & set(members)]
        return Convention("state", "observe", (("", json.dumps(shown, ensure_ascii=False)),), (name,))

    def _rule(self, id: str, steps: Steps, wildcard: str, rule: str) -> Convention:
        """A path takes one rule, so each convention spells its wildcard in its own way."""
        wide = str(steps[0]) + (wildcard if len(steps) > 1 else "")
        path = wide if self._is_free(wide) else _general(steps)
        return Convention(id, "compare", ((path if path.isalpha() else json.dumps(path), rule),))

    def _is_free(self, path: str) -> bool:
        return all(rule.pattern.text != path for rule in self._suite.rules)


class _Context:
    """What tells a record's fields from a dict's keys, in one failure."""

    def __init__(self, failure: Failure):
        self._failure = failure

    @cached_property
    def words(self) -> set[str]:
        """The words of all the arguments so far."""
        case = self._failure.case
        commands = case.commands[: self._failure.step]
        values = [case.spec, *commands]
        values = [[*one.get("args", ()), *one.get("kwargs", {}).values()] if action_of(one) else one for one in values]
        return set(re.findall(r"\w+", dump(values).decode().lower()))

    @cached_property
    def _values(self) -> list[dict[Steps, Json]]:
        mismatch = self._failure.mismatch
        return [dict(parts(parse(frame or "null"))) for frame in (mismatch.expected, mismatch.actual)]

    def share_a_field(self, steps: Steps) -> bool:
        """Whether "shared" would have something to compare in the two objects at this path."""
        left, right = (values.get(steps) for values in self._values)
        if type(left) is not dict or type(right) is not dict:
            # Below a renamed field or within a result object, the port's frame has the object at another path.
            return True
        return any(is_field((*steps, name)) and {name, camel_case(name)} & right.keys() for name in left)


def _general(steps: Steps) -> str:
    return generalize(format_path(steps))
