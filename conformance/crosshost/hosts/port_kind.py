"""Whether the port of a pydantic model is a Standard Schema or a class.

The port itself decides: it is a schema if its export has `~standard`. The answer goes into the golden file's binding,
which a run without the reference goes by. The binding also answers here where the port can't be loaded.
"""

from contextlib import suppress

from crosshost.errors import CrosshostError
from crosshost.golden import Reader
from crosshost.hosts.host import Batch
from crosshost.hosts.supervisor import Supervisor
from crosshost.suite.case import Case
from crosshost.suite.field_rules import schema_in
from crosshost.suite.model import Suite

_ANY_SCHEMA = {"kind": "function", "calls": {}, "classes": {}, "schema": {"root": {}, "models": {}}}


def port_is_schema(node: Supervisor, suite: Suite) -> bool:
    with suppress(CrosshostError):
        # A host refuses to build the machine of a schema suite from anything but a schema.
        if suite.port and (trace := node.run_later(Batch(suite, [Case("kind", [])], _ANY_SCHEMA)).result()[0]):
            return not trace.fault
    with suppress(CrosshostError), Reader(suite.golden_file) as reader:
        return schema_in(reader.header.binding) is not None
    return False
