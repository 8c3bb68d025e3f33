"""What a port exports, by its declarations and by loading it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from crosshost.commands.conventions.names import paired_names
from crosshost.errors import UnavailableError
from crosshost.hosts.host import Batch
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.conventions import camel_case
from crosshost.suite.likeness import bare_name, likely_twin
from crosshost.suite.model import Suite
from crosshost.toolchain.declarations.reader import Declarations
from crosshost.toolchain.declarations.shape import UNKNOWN, Shape
from crosshost.values.canonical import parse

HOST = "node"
# Unrelated classes may well have a few names in common, such as `add` and `size`.
_FEWEST_SHARED_MEMBERS = 4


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

    @property
    def has_default_class(self) -> bool:
        """A default export that is an object, as a CommonJS module's mostly is, only holds the port's names."""
        default = self.declarations.exports.get("default")
        return default is not None and default.kind != "object"

    def class_with(self, members: Sequence[str], others: Sequence[str]) -> str | None:
        """For a class with no namesake: the one class that has most of its members, as `SemVer` has of `Version`."""
        shared = {
            name: len(paired_names(members, [*shape.members, *shape.assigned], "same"))
            for name, shape in self.declarations.exports.items()
            if shape.kind == "class" and name not in others
        }
        best = [name for name, count in shared.items() if count == max(*shared.values(), _FEWEST_SHARED_MEMBERS)]
        return best[0] if len(best) == 1 else None

    def export_of(self, name: str, others: Sequence[str] = (), *, is_class: bool = False) -> str | None:
        """The export that is the twin of a class or a function. `others` are the reference's further names."""
        exports = self.declarations.exports
        if exports.get("default", UNKNOWN).name == name and name not in exports:
            return "default"
        if spelt := next((one for one in (name, camel_case(name)) if one in self.names), None):
            return spelt
        if aliased := next((key for key, shape in exports.items() if shape.name in (name, camel_case(name))), None):
            return aliased
        taken = {spelling for other in others for spelling in (other, camel_case(other))}
        is_capital = is_class or name[:1].isupper()
        free = (one for one in self.names if one not in taken and one[:1].isupper() == is_capital)
        default = exports.get("default", UNKNOWN)
        return likely_twin(name, free) or ("default" if default.kind == "class" and not default.name else None)

    def schema_of(self, model: str) -> str | None:
        """The export that is a pydantic model's twin, as `Order`, `OrderSchema` or `orderSchema` may be."""
        schemas = {bare_name(name): name for name, shape in self.declarations.exports.items() if shape.is_schema}
        return schemas.get(likely_twin(bare_name(model), schemas) or "")

    def file_of(self, export: str) -> str:
        """The first of the port's files that has this export, as the config spells it."""
        assert self._suite.port
        ports = (self._suite.port, *self._suite.port.further)
        having = (one for one in ports if one.file.is_file() and export in self.declarations.exports_of(one.file))
        return next(having, ports[0]).specifier if len(ports) > 1 else ports[0].specifier
