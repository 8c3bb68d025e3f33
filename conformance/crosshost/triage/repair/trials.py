"""Builds ports that have edits in them. The user's files are never touched, and every loop is limited.

A bundle takes far longer to build than a case takes to run, so hundreds of edits share one. With no switch on, it acts
as the port does. For example, two edits of `f(a) { return a + 1; }` give about this:

    f(a) { if (edit === 1) return a - 1; if (edit === 2) return a + 2; return a + 1; }
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from tree_sitter import Node

from crosshost.causes.shapes import FUNCTIONS, field, text_of
from crosshost.errors import CrosshostError, InputError
from crosshost.hosts.deadline import check_deadline
from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.suite.statement import MAX_TURNS
from crosshost.toolchain.probes.statements import is_assigned, own_parts
from crosshost.toolchain.probes.syntax import LOOPS, PROBE, Script, end_of, errors_in, walk
from crosshost.triage.repair.edit import Change, Edit, edited, helpers_for, spliced, with_helper_names

# The copies in one bundle, which Node must parse at each restart.
_MAX_BUNDLE_BYTES = 3 * 2**20
# How often a bundle is built again, each time without the edits that esbuild refused.
_MAX_REBUILDS = 12
# An edit outside any function, as of a table of rates, needs a bundle of its own.
_MAX_BUNDLED_ALONE = 8

# Where each loop's body starts and ends. Every trial needs them for every file, and finding them walks the whole tree.
_loop_bodies = WeakKeyDictionary[Script, list[tuple[int, int]]]()


def _loop_limits(script: Script, turns: int) -> list[Change]:
    if script not in _loop_bodies:
        bodies = (field(node, "body") for node in walk(script.root) if node.type in LOOPS)
        _loop_bodies[script] = [(body.start_byte, end_of(body)) for body in bodies if body]
    return [
        change
        for start, end in _loop_bodies[script]
        for change in (Change(start, start, f"{{{PROBE}.turn({turns});"), Change(end, end, "}"))
    ]


def limited(suite: Suite, scripts: Sequence[Script], edits: Sequence[Edit] = (), turns: int = MAX_TURNS) -> Suite:
    """The port with these edits as a patch would make them."""
    overlay = {}
    for script in scripts:
        own = [edit for edit in edits if edit.script is script]
        changed = Script(script.file, edited(script, own)) if own else script
        overlay[script.file] = spliced(changed.data, _loop_limits(changed, turns)).decode(errors="replace")
    return suite.with_overlay(overlay)


def _body_around(edit: Edit) -> Node | None:
    start, end = edit.changes[0].start, edit.changes[-1].end
    node = edit.script.root.descendant_for_byte_range(start, end)
    while node:
        body = field(node, "body") if node.type in FUNCTIONS else None
        if body and body.start_byte + (body.type == "statement_block") <= start and end <= body.end_byte:
            return body
        node = node.parent
    return None


def _switch(body: Node, test: str, copy: str) -> str:
    function = body.parent
    assert function
    if body.type != "statement_block":
        return f"\n{test} ? ({copy}\n) :\n"
    keywords = [child.type for child in function.children]
    if "*" in keywords:
        return f"\nif ({test}) {{ {copy}\nreturn; }}\n"
    # V8 parses a whole function again to word a TypeError, so each copy is a small function of its own.
    parameters = (one for part in own_parts(function) for one in walk(part, into_functions=False))
    names = ", ".join(text_of(one) for one in parameters if one.type == "identifier" and is_assigned(one))
    prefix = "async " if "async" in keywords else ""
    return f"\nif ({test}) return ({prefix}({names}) => {copy}\n)({names});\n"


class Trials:
    """Many edits share one bundle: each function holds a copy of its body for each edit, behind a switch."""

    def __init__(self, session: Session, suite: Suite, scripts: Sequence[Script]):
        self._session, self._suite, self._scripts = session, suite, scripts
        self._limits = dict[Path, list[Change]]()

    def ports(self, edits: Iterable[Edit], turns: int) -> Iterator[tuple[Edit, Suite]]:
        """Each edit that gives valid code, in order, with the port that has it."""
        self._limits = {script.file: _loop_limits(script, turns) for script in self._scripts}
        bodies = {edit: _body_around(edit) for edit in edits}
        numbers = {edit: number for number, edit in enumerate(bodies, 1)}
        switched = {edit: body for edit, body in bodies.items() if body}
        shared, alone = self._bundled(switched, numbers) if switched else None, 0
        for edit, body in bodies.items():
            if shared and edit in switched:
                yield edit, shared.variant(trial_edit=numbers[edit])
            elif not body and (alone := alone + 1) <= _MAX_BUNDLED_ALONE and (port := self.port_with([edit])):
                yield edit, port

    def port_with(self, edits: Sequence[Edit]) -> Suite | None:
        """None if they don't give valid code."""
        return self._built(limited(self._suite, self._scripts, edits))

    def port_with_file(self, changed: Script) -> Suite | None:
        scripts = [changed if script.file == changed.file else script for script in self._scripts]
        return self._built(limited(self._suite, scripts))

    def _built(self, port: Suite) -> Suite | None:
        with suppress(CrosshostError):
            self._session.bundler.port(port, "node")
            return port
        return None

    def differs(self, port: Suite) -> bool:
        """An edit of a function that this port never calls is left out of its bundle."""
        return self._session.bundler.port(port, "node").code != self._unedited_code

    @cached_property
    def _unedited_code(self) -> str | None:
        plain = self.port_with([])
        return self._session.bundler.port(plain, "node").code if plain else None

    def _bundled(self, bodies: dict[Edit, Node], numbers: dict[Edit, int]) -> Suite | None:
        """Takes out of `bodies` the edits that can't go in."""
        names = {
            script.file: helpers_for(
                script, (one.text for edit in bodies if edit.script is script for one in edit.changes)
            )
            for script in self._scripts
        }
        copies, room = {}, _MAX_BUNDLE_BYTES
        for edit, body in list(bodies.items()):
            if room > 0 and (copy := self._copy(edit, body, names[edit.script.file][0])):
                copies[edit], room = copy, room - len(copy)
            else:
                del bodies[edit]
        for _ in range(_MAX_REBUILDS):
            check_deadline(self._session)
            overlay = {}
            for script in self._scripts:
                switches: dict[Node, str] = defaultdict(str)
                for edit, body in bodies.items():
                    if edit.script is script:
                        switches[body] += _switch(body, f"{PROBE}.edit === {numbers[edit]}", copies[edit])
                starts = {body: body.start_byte + (body.type == "statement_block") for body in switches}
                changes = [
                    *(Change(starts[body], starts[body], text) for body, text in switches.items()),
                    *self._limits[script.file],
                ]
                overlay[script.file] = (
                    spliced(script.data, changes).decode(errors="replace") + "\n" + names[script.file][1]
                )
            try:
                self._session.bundler.port(port := self._suite.with_overlay(overlay), "node")
                return port
            except InputError as error:
                # Such as a variable that is declared twice, which only esbuild notices.
                before = "\n".join(overlay.get(error.file, "").split("\n")[: error.line]) if error.file else ""
                bad = [int(number) for number in re.findall(r"\.edit === (\d+)", before)[-1:]]
                # Other edits of the same place mostly have the same error.
                places = [edit.changes[0][:2] for edit in bodies if numbers[edit] in bad]
                for edit in [edit for edit in bodies if edit.changes[0][:2] in places]:
                    del bodies[edit]
        return None

    def _copy(self, edit: Edit, body: Node, names: dict[str, str]) -> str | None:
        changes = [change._replace(text=with_helper_names(change.text, names)) for change in edit.changes]
        limits = self._limits[edit.script.file]
        # A loop that the edit replaces takes its limit with it.
        kept = [one for one in limits if not any(change.start < one.start <= change.end for change in changes)]
        copy = spliced(edit.script.data, [*kept, *changes], body.start_byte, body.end_byte)
        wrapped = b"async function* f() " + copy if body.type == "statement_block" else b"async () => (" + copy + b")"
        before, after = (len(list(errors_in(node))) for node in (body, Script(edit.script.file, wrapped).root))
        return None if after > before else copy.decode(errors="replace")
