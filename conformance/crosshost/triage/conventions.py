"""Advice for a port whose functions can't be found, or can't take their arguments, as the config has them."""

from collections.abc import Iterator

from crosshost.check.failure import Failure, is_typo
from crosshost.check.judge import Judge
from crosshost.check.unrun import refusal_gaps, twinless_functions
from crosshost.findings import Gap
from crosshost.suite.conventions import camel_case
from crosshost.suite.likeness import likely_twin
from crosshost.suite.model import REFERENCE
from crosshost.values.trace import NO_TWIN
from crosshost.words import listed

_CAMEL_CASE = 'names = "camelCase"'
_LACKING_MEMBER = (
    "the port has no twin of {}, for an object that a case names. "
    'Port it, or add skip = ["Class.method"] and run crosshost record --regenerate.'
)


def _public_members(judge: Judge) -> list[str]:
    return [name for name in judge.session.port_members(judge.suite) or () if name[0] != "_" and name != "default"]


def unrun_gaps(judge: Judge) -> list[Gap]:
    """There is at least one if any host left any step unrun, whatever its reason was."""
    gaps = [*_twinless_gaps(judge), *refusal_gaps(judge)]
    for host, reasons in judge.tally.unrun.items():
        if host != REFERENCE and not any(gap.host in (host, None) for gap in gaps):
            name, reason = next(iter(reasons.items()))
            what = f"{name}()" if name else "the constructor, or the reading of the state,"
            why = f'the port lacks "{reason.message}"' if reason.classes[0] == NO_TWIN else reason.message
            gaps.append(Gap(judge.suite.name, host, f"{what} did not run: {why}"))
    return gaps


def _twinless_gaps(judge: Judge) -> Iterator[Gap]:
    suite, operations = judge.suite, judge.interface.operations
    for host, names in twinless_functions(judge).items():
        if host == REFERENCE:
            which = listed(f"{name}()" for name in sorted(names))
            yield Gap(suite.name, None, f"the reference did not run {which}, for want of a twin. Run: crosshost record")
            continue
        members = _public_members(judge)
        if others := sorted(names - {one.name for one in operations}):
            yield Gap(suite.name, host, _LACKING_MEMBER.format(listed(f"{name}()" for name in others)))
        everything = judge.session.port_members(suite)
        unused = [name for name in members if all(name != operation.twin_in(members) for operation in operations)]
        lacking = [one for one in operations if one.name in names or (everything and not one.twin_in(everything))]
        if not lacking:
            continue
        twins = {one.name: twin for one in lacking if (twin := likely_twin(one.name, unused))}
        if any(camel_case(name) == twin for name, twin in twins.items()):
            advice = f"Add {_CAMEL_CASE} to the suite"
        elif twins:
            pairs = ", ".join(f"{name} = {_quoted(twin)}" for name, twin in twins.items())
            advice = f"Add rename = {{ {pairs} }} to the suite"
        else:
            advice = "Port it, or pair it through `rename`"
        skip = suite.skip_line(*(one.name for one in lacking))
        which = listed(f"{one.name}()" for one in lacking)
        yield Gap(suite.name, host, f"the port has no twin of {which}. {advice}. To leave it out, add {skip}.")


def _quoted(name: str) -> str:
    return f'"{name}"'


def arguments_advice(judge: Judge, failure: Failure) -> str:
    """Empty unless the port seems to trip over the form of its arguments."""
    error = failure.mismatch.actual_error
    if failure.kind != "divergence" or not judge.interface.operations or failure.mismatch.expected_error:
        return ""
    if error and is_typo(error) and _is_given_objects(judge, failure):
        return (
            "If the port takes its arguments in another form, set `names`, `keywords` or `types`. "
            "crosshost init works them out, for a suite of a new name."
        )
    return ""


def _is_given_objects(judge: Judge, failure: Failure) -> bool:
    command = failure.case.commands[failure.step - 1] if failure.step else {"kwargs": failure.case.spec}
    return bool(judge.interface.types or (type(command) is dict and command.get("kwargs")))
