"""Which of the port's files blame may rewrite."""

from functools import partial

from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.toolchain.probes.syntax import Script

# A larger port would take too long to parse and rewrite.
_MAX_SOURCE_BYTES = 2**20


def own_scripts(session: Session, suite: Suite) -> list[Script]:
    """Those of the port's own files that can be parsed and rewritten."""
    files = session.bundler.port(suite, "node").own_sources
    if sum(file.stat().st_size for file in files) > _MAX_SOURCE_BYTES:
        return []
    scripts = (session.shared((Script, file), partial(Script, file, session.bundler.source(file))) for file in files)
    return [script for script in scripts if script.is_understood and _is_utf8(script.data)]


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
