"""The page that checks its own port against the golden cases, in any browser. No host under test ever loads it."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from crosshost.check.fixtures import Fixtures
from crosshost.check.matcher import Matcher
from crosshost.check.stream import batches
from crosshost.errors import InputError
from crosshost.golden import Entry
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.model import REFERENCE, Suite
from crosshost.toolchain.pack import data_script, own_page, packed, plain_page, port_script, runtime_script
from crosshost.values.changes import as_changes
from crosshost.values.stored import Json, dump
from crosshost.values.trace import ALL_FRAMES, Trace

_WITHHELD_FRAMES = "A frame is never stored if it holds a secret, or a private attribute that no rule ignores."
_ABOUT = "This page runs the suite's port on its golden cases, in this browser. It needs JavaScript."


def self_checking_page(session: Session, suite: Suite) -> str:
    bundler = session.bundler
    page = own_page(suite, bundler) if suite.page else plain_page(suite, _ABOUT)
    specs: dict[str, int] = {}
    cases = [
        {
            "name": entry.case.name,
            "spec": specs.setdefault(suite.inputs.spec_text(case.spec), len(specs)),
            "commands": dump(case.commands).decode(),
            "digests": entry.trace.digests,
            "frames": list(as_changes(entry.trace.frames)),
            # The golden file has an error's class, but `errors` may name one of its ancestors.
            "raised": {step: error.classes for step, error in live.raised.items()},
            "details": [[step, *pair] for step, texts in entry.trace.details.items() for pair in texts.items()],
        }
        for entry, case, live in _current_entries(session, suite)
    ]
    golden: Json = {
        "suite": suite.name,
        "timeout": suite.timeout,
        "errors": list(suite.errors.items()),
        "rules": [
            {"parts": rule.pattern.parts, "kind": rule.kind, "bounds": dict(rule.bounds)} for rule in suite.rules
        ],
        "hasKnown": bool(suite.known),
        "binding": session.interface(suite).binding,
        "specs": list(specs),
        "cases": cases,
    }
    scripts = [
        port_script(suite, bundler),
        data_script("crosshost-golden", golden),
        data_script("crosshost-worker", bundler.runtime("check-worker").code),
        runtime_script("self-check", bundler),
    ]
    return packed(page, scripts)


def _current_entries(session: Session, suite: Suite) -> Iterator[tuple[Entry, Case, Trace]]:
    """Each golden entry, with the port's case and the reference's trace.

    Agreeing with a stale file would be a false pass.
    """
    matcher, keep = Matcher(suite), ALL_FRAMES if suite.rules else 0
    with ExitStack() as files:
        fixtures = Fixtures(suite, files)
        if fixtures.stale:
            raise _stale(suite, "the cases have changed")
        entries = chain((entry for entry in fixtures.written if isinstance(entry, Entry)), fixtures.generated())
        for batch in batches(entries, lambda entry: entry.case, frames=bool(keep)):
            cases = Batch(suite, [entry.case for entry in batch])
            traces = session.host(REFERENCE).run_later(cases, keep=keep).result()
            for entry, for_port, trace in zip(batch, session.translate(cases).cases, traces, strict=True):
                if not trace or not matcher.same(entry.trace, trace) or entry.edited_step() is not None:
                    raise _stale(suite, f'the reference does not match it in case "{entry.case.name}"')
                if keep and not entry.trace.frames:
                    hint = f"{suite.record_hint}\n{_WITHHELD_FRAMES}"
                    message = "the golden file is stale: it lacks the frames that `compare` rules need"
                    raise InputError(message, file=suite.golden_file, hint=hint)
                yield entry, for_port, trace


def _stale(suite: Suite, reason: str) -> InputError:
    return InputError(f"the golden file is stale: {reason}", file=suite.golden_file, hint=suite.record_hint)
