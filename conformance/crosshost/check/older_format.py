"""Telling that a golden file is stale only because crosshost compares more than the version that recorded it."""

from dataclasses import replace

from crosshost.check.failure import Failure
from crosshost.golden import Header
from crosshost.suite.interface import Interface

_FIRST_FULL_FORMAT = 3
_UPGRADE = "The golden file is stale: the crosshost that recorded it did not compare {}. Recording keeps every case."
# What a frame holds since then, by the key that shows it.
_NOW_COMPARED = {
    '"#constructor":': "changes to a constructor's arguments",
    '"#order":': "the order of an OrderedDict",
}


def binding_change(header: Header) -> str:
    reason = "a signature, a class's fields or a convention changed"
    if header.format >= _FIRST_FULL_FORMAT:
        return reason
    return f"this crosshost checks more members and values than the one that recorded it, or {reason}"


def with_upgrade_explained(header: Header, interface: Interface, failure: Failure) -> Failure:
    frame = failure.mismatch.actual
    if failure.kind != "stale" or failure.message or not frame or header.format >= _FIRST_FULL_FORMAT:
        return failure
    kind = (interface.binding or {}).get("kind", "machine")
    added = {} if kind == "machine" else dict(_NOW_COMPARED)
    if kind == "function":
        added['"#arguments":'] = "changes to a lone function's arguments"
    if what := next((what for key, what in added.items() if key in frame), None):
        return replace(failure, message=_UPGRADE.format(what))
    if kind == "function" and "{" in frame[1:]:
        what = "a lone function's objects by their public members, which is the reason unless the reference changed"
        return replace(failure, message=_UPGRADE.format(what))
    return failure
