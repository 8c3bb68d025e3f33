"""Asking a port which functions or methods it has, without calling any."""

from crosshost.errors import CrosshostError
from crosshost.hosts.host import Batch
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import Case
from crosshost.suite.interface import Interface
from crosshost.suite.model import Suite
from crosshost.values.canonical import parse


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
        if trace.length == 2 and type(names := parse(trace.frames[0]).get("result")) is list:
            return names
    return None
