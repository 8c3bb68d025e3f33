"""Asking a port which functions or methods it has, without calling any."""

from crosshost.errors import CrosshostError, did_you_mean
from crosshost.hosts.host import Batch
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import Case
from crosshost.suite.conventions import file_of
from crosshost.suite.interface import Interface
from crosshost.suite.model import Suite
from crosshost.values.canonical import parse
from crosshost.values.trace import NO_TWIN
from crosshost.words import is_named


def members_of_port(node: Supervisor, suite: Suite, interface: Interface) -> list[str] | None:
    """None if the port doesn't load, or its constructor refuses every spec. A run of the cases then says why."""
    for spec in interface.port_specs:
        asking = Batch(suite, [Case("members", [{"call": "#members"}], spec)], interface.binding)
        try:
            (trace,) = node.run_later(asking, keep=1).result()
        except CrosshostError:
            return None
        if trace is None or trace.fault:
            return None
        # A property's twin is looked for as soon as the new object's state is read.
        if (error := trace.raised.get(0)) and error.classes[0] == NO_TWIN:
            others = [port for port in suite.conventions.routes.values() if port != error.message]
            _require_routes(suite, interface, others)
        if trace.length == 2 and type(names := parse(trace.frames[0]).get("result")) is list:
            _require_routes(suite, interface, names)
            return names
    return None


def _require_routes(suite: Suite, interface: Interface, members: list[str]) -> None:
    """Where one module of a pattern suite lacks an export, that is only a function with no twin."""
    for key, port in suite.conventions.routes.items():
        if port in members or is_named(key, suite.members.skip) or (suite.family and not file_of(port)):
            continue
        if file := file_of(port):
            problem, hint = f"{file} doesn't export", "Export it there, or correct the name."
        else:
            problem, hint = "the port doesn't export", did_you_mean(port, sorted(set(members) - {"default"}))
            hint += (
                " A method that only has another name in the port goes under `rename`." if interface.has_object else ""
            )
        message = f'the `port` of {key} is "{port}", which {problem}'
        raise suite.config.error(["suites", suite.table_name, "calls", key], message, hint)
