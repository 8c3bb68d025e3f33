"""The gaps for calls that some host did not run: those that tried to reach outside, and those with no twin."""

import json
from collections.abc import Iterable, Iterator, Mapping

from crosshost.check.judge import Judge
from crosshost.findings import CallSummary, Caveat, Gap
from crosshost.suite.model import REFERENCE, is_browser
from crosshost.values.trace import NO_CLASS, NO_TWIN, REFUSED, UNSUPPORTED, Raised
from crosshost.words import listed, shortened

NO_SURROUNDINGS = (
    "some cases went unchecked, since they take a clock, chance, a stub or a named object, which {} is not given. "
    "Check them in a suite that leaves it out of `{}`."
)
_TRIED = {
    "files": "change a file outside its temporary folder",
    "processes": "start or stop a process",
    "network": "use the network",
}


def twinless_functions(judge: Judge) -> dict[str, set[str]]:
    """By host. The reference is named only if no port is: it then stands for a golden file from before the twin."""
    found = {host: _names(reasons, NO_TWIN) for host, reasons in judge.tally.unrun.items()}
    of_ports = {host: names for host, names in found.items() if names and host != REFERENCE}
    alone = found.get(REFERENCE, set()).difference(*of_ports.values()) if judge.hosts else set()
    return of_ports | ({REFERENCE: alone} if alone else {})


def uncalled_twinless(judge: Judge) -> list[str]:
    """No step shows that the port lacks a function which no case calls, so the port's members are asked."""
    uncalled = [one for one in judge.interface.operations if not judge.tally.calls.calls[one.name]]
    members = judge.session.port_members(judge.suite) if uncalled and not judge.tally.unchecked else None
    return [one.name for one in uncalled if not one.twin_in(members)] if members else []


def function_summaries(judge: Judge) -> tuple[CallSummary, ...]:
    interface, tally = judge.interface, judge.tally
    twinless = {name for host, names in twinless_functions(judge).items() if host != REFERENCE for name in names}
    twinless.update(uncalled_twinless(judge) if judge.hosts else ())
    summaries = tally.outcomes.summaries(interface, tally.calls.summaries(interface), twinless)
    return tuple(summary for summary in summaries if not tally.only or summary.name in tally.only)


def twinless_caveats(judge: Judge) -> list[Caveat]:
    """For `record`, in which no port runs."""
    names = sorted(_names(judge.tally.unrun.get(REFERENCE, {}), NO_TWIN))
    which = shortened(listed(f"{name}()" for name in names), 300)
    message = f"not called, since the port has no twin: {which}. crosshost verify says how to pair or skip them"
    return [Caveat(judge.suite.name, message)] if names else []


def _names(reasons: Mapping[str | None, Raised], kind: str) -> set[str]:
    return {name for name, reason in reasons.items() if name and reason.classes[0] == kind}


def refusal_gaps(judge: Judge) -> Iterator[Gap]:
    for host, reasons in judge.tally.unrun.items():
        for name, reason in reasons.items():
            if reason.classes[0] == REFUSED:
                yield Gap(judge.suite.name, host, _refusal(judge, host, name, reason))
            elif reason.classes[0] == NO_CLASS:
                who, kind = f"{name}()" if name else "the constructor", reason.message
                advice = f'Export it, or name it: types = {{ {kind} = "FILE:NAME" }}'
                yield Gap(judge.suite.name, host, f"{who} needs a {kind}, and the port exports no such class. {advice}")
            elif reason.classes[0] == UNSUPPORTED:
                yield Gap(judge.suite.name, host, NO_SURROUNDINGS.format("a host in another language", "hosts"))


def _refusal(judge: Judge, host: str, name: str | None, reason: Raised) -> str:
    """A golden file keeps only that a call was refused, not what it needs."""
    need = next((need for need in reason.classes if need in _TRIED), None)
    tried = f"{_TRIED[need]} ({reason.message})" if need else "reach outside its process"
    who = f"{name}()" if name else "the constructor"
    advice = []
    if name and len(judge.interface.operations) > 1:
        advice.append(f"To leave it out, add {judge.suite.skip_line(name)} to the suite.")
    if need == "network" and is_browser(host):
        advice.append("A browser host never has the network, so leave it out of the suite's `hosts`.")
    else:
        line = _allow_line([*judge.suite.allow, *([need] if need else _TRIED)])
        advice.append(f"If it is safe with any arguments, add {line} and run crosshost record.")
    return " ".join([f"{who} tried to {tried}. It was stopped, and goes unchecked.", *advice])


def _allow_line(needs: Iterable[str]) -> str:
    return f"allow = {json.dumps(list(dict.fromkeys(needs)))}"
