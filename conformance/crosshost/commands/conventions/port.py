"""What a port exports, by its declarations and by loading it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from crosshost.errors import UnavailableError
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.conventions import camel_case
from crosshost.suite.likeness import likely_twin
from crosshost.suite.model import Suite
from crosshost.toolchain.declarations.reader import Declarations
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.values.canonical import parse

HOST = "node"


class PortExports:
    def __init__(self, session: Session, suite: Suite):
        assert suite.port
        self._session, self._suite, self._export = session, suite, suite.port.export
        try:
            bundle = session.bundler.port(suite, "node")
        except UnavailableError:
            bundle = None
        self.declarations = Declarations(suite.port, bundle)

    @cached_property
    def target(self) -> Shape:
        """What the suite's `port` names: a module, an object, a class or a function."""
        exports = self.declarations.exports
        members = {**exports.get("default", UNKNOWN).members, **exports}
        if ":" not in self._suite.reference and self._export == "default":
            return Shape("object", read_members=lambda: members)
        return members.get(self._export, UNKNOWN)

    @cached_property
    def names(self) -> Sequence[str]:
        """What a suite of the whole module can call. Loading the port also shows the names that it computes."""
        binding = {"kind": "module", "calls": {}, "classes": {}}
        suite = self._suite
        if ":" in suite.reference:
            # Under a suite of a class or a function, a port that lacks the export wouldn't load.
            suite = replace(suite, name=f"{suite.name} exports", reference=suite.reference.partition(":")[0])
        asking = Batch(suite, [Case("members", [{"call": "#members"}])], binding)
        try:
            (trace,) = self._session.host(HOST).run_later(asking, keep=1).result()
        except UnavailableError:
            trace = None
        names = parse(trace.frames[-1]).get("result") if trace and trace.frames else None
        return [name for name in (names if type(names) is list else self.declarations.exports) if name != "default"]

    def export_of(self, name: str, others: Sequence[str] = ()) -> str | None:
        """The export that is the twin of a class or a function. `others` are the reference's further names."""
        exports = self.declarations.exports
        if spelt := next((one for one in (name, camel_case(name)) if one in self.names), None):
            return spelt
        if aliased := next((key for key, shape in exports.items() if shape.name in (name, camel_case(name))), None):
            return aliased
        taken = {spelling for other in others for spelling in (other, camel_case(other))}
        free = (one for one in self.names if one not in taken and one[:1].isupper() == name[:1].isupper())
        default = exports.get("default", UNKNOWN)
        return likely_twin(name, free) or ("default" if default.kind == "class" and not default.name else None)
