"""Which of the port's files blame may rewrite."""

from functools import partial

from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.toolchain.own_sources import own_sources
from crosshost.toolchain.probes.syntax import Script, line_of
from crosshost.triage.untraced import Untraced

# More of a port than this would take too long to parse and rewrite.
_MAX_SOURCE_BYTES = 2**20


def own_scripts(session: Session, suite: Suite) -> list[Script]:
    """Those of the port's own files that can be parsed and rewritten. A large port loses its largest files."""
    untraced, bundle = Untraced.of(session, suite), session.bundler.port(suite, "node")
    files = session.shared((own_sources, bundle), partial(own_sources, bundle, suite))
    sizes, scripts = {file: file.stat().st_size for file in files}, {}
    room = _MAX_SOURCE_BYTES
    for file in sorted(files, key=sizes.__getitem__):
        if sizes[file] > room:
            untraced.add(file, "too large, since only 1 MB of a suite's source is traced")
            continue
        script = session.shared((Script, file), partial(Script, file, session.bundler.source(file)))
        if reason := _why_unreadable(script):
            untraced.add(file, reason)
        else:
            scripts[file], room = script, room - sizes[file]
    return [scripts[file] for file in files if file in scripts]


def _why_unreadable(script: Script) -> str | None:
    try:
        script.data.decode()
    except UnicodeDecodeError as error:
        line = script.data.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8"
    unknown = script.unknown_syntax
    return f"crosshost's parser doesn't know the syntax at line {line_of(unknown)}" if unknown else None
