"""The hosts of one run. Each starts when it is first needed, and all stop when the run ends."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from importlib import import_module
from threading import Lock
from types import TracebackType
from typing import Any, Self, TypeVar, cast

from crosshost.errors import UnavailableError
from crosshost.hosts.browser import BrowserHost
from crosshost.hosts.host import Batch, Host
from crosshost.hosts.javascript import JavaScriptHost
from crosshost.hosts.members import members_of_port
from crosshost.hosts.port_kind import port_is_schema
from crosshost.hosts.process import HostFault
from crosshost.hosts.program import ProgramHost
from crosshost.hosts.python import HASH_SEEDS, PythonHost
from crosshost.hosts.reference_client import ReferenceClient
from crosshost.hosts.supervisor import Supervisor
from crosshost.hosts.workspace import Workspace
from crosshost.suite.case import Case
from crosshost.suite.field_rules import schema_in
from crosshost.suite.interface import Interface
from crosshost.suite.model import REFERENCE, Project, Reference, Suite, is_browser
from crosshost.suite.zones import UTC, bare_host, in_zone, zone_of
from crosshost.toolchain.browsers import IMPORTING_SELENIUM
from crosshost.toolchain.bundler import Bundler
from crosshost.worker.messages import Translate, Variant

T = TypeVar("T")

_BENCH_LANE = -2
# A Node that is only asked what the port exports. The others may be waiting for the reference, which waits for this.
_MEMBERS_LANE = -3
_REMEMBERED_CASES = 2000
_REMEMBERED_STEPS = 200_000


class History:
    """The first cases of a suite that ran, to search for one that left state behind."""

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self._steps = 0

    def add(self, cases: Iterable[Case]) -> None:
        for case in cases:
            if len(self.cases) >= _REMEMBERED_CASES or self._steps >= _REMEMBERED_STEPS:
                return
            if self.cases.setdefault(case.name, case) is case:
                self._steps += len(case.commands)


class Session:
    def __init__(self, project: Project, *, jobs: int = 1):
        """With several `jobs`, each host runs that many times over: once in each lane."""
        self.project = project
        self.jobs = jobs
        # Told what is being done, how many cases are through, and of how many.
        self.progress: Callable[[str, int, int | None], None] = lambda label, done, total: None
        # What is left of the run's time for explaining. Only explaining uses it up.
        self.seconds_to_explain = project.explain
        # When the explaining that is under way must end, by `time.monotonic`. It may be brought forward meanwhile.
        self.deadline = math.inf
        # When the part of that which is under way must end, so that the later parts get time too.
        self.deadline_of_part = math.inf
        self.workspace = Workspace()
        self.bundler = Bundler(project, self.workspace.folder)
        self._supervisors: dict[tuple[object, ...], Supervisor] = {}
        self._translating, self._asking_port = Lock(), Lock()
        self._shared: dict[Hashable, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def host(self, name: str, lane: int = 0) -> Supervisor:
        if (name, lane) not in self._supervisors:
            translate = None if name == REFERENCE else self.translate
            self._supervisors[name, lane] = Supervisor(name, self._new_host(name), self.workspace, translate)
        return self._supervisors[name, lane]

    def bench(self, zone: str = UTC) -> Supervisor:
        """A Node for rewritten ports, so that nothing they do can reach a host that gives a verdict."""
        return self.host(in_zone("node", zone), _BENCH_LANE)

    def reference(self, purpose: str, *, hash_seed: int = HASH_SEEDS[0], variant: Variant = "plain") -> ReferenceClient:
        """A further process of the reference for each purpose, so that other work can go on beside the cases."""
        key = (REFERENCE, purpose)
        if key not in self._supervisors:
            questions = self._twinless, self._port_is_schema
            host = PythonHost(self.project, self.workspace, *questions, hash_seed=hash_seed, variant=variant)
            self._supervisors[key] = Supervisor(REFERENCE, host, self.workspace)
        return ReferenceClient(self._supervisors[key])

    def interface(self, suite: Suite) -> Interface:
        return self._interface_later(suite).result()

    def _interface_later(self, suite: Suite) -> Future[Interface]:
        return self.shared((Interface, suite.name), lambda: ReferenceClient(self.host(REFERENCE)).interface(suite))

    def port_members(self, suite: Suite, interface: Interface | None = None) -> list[str] | None:
        """The names that the port's module exports, or that its object has. None if the port can't tell."""
        interface = interface or self.interface(suite)
        if not suite.port or not interface.port_specs:
            return None
        with self._asking_port:
            node = self.host("node", _MEMBERS_LANE)
            return self.shared((members_of_port, suite.name), lambda: members_of_port(node, suite, interface))

    def _port_is_schema(self, suite: Suite) -> bool:
        with self._asking_port:
            node = self.host("node", _MEMBERS_LANE)
            return self.shared((port_is_schema, suite.name), lambda: port_is_schema(node, suite))

    def for_worker(self, suite: Suite) -> Reference:
        """For a process of the reference that is no host, and so can't ask the port."""
        return replace(suite.for_worker, port_is_schema=schema_in(self.interface(suite).binding) is not None)

    def _twinless(self, suite: Suite, interface: Interface) -> frozenset[str]:
        members = self.port_members(suite, interface)
        lacking = () if members is None else (one.name for one in interface.operations if not one.twin_in(members))
        return frozenset(lacking)

    def reload_reference(self) -> None:
        """After the written cases have changed, since the reference learns from them."""
        self.host(REFERENCE).forget()
        self._shared = {key: value for key, value in self._shared.items() if not isinstance(value, Future)}

    def translate(self, batch: Batch) -> Batch:
        """The batch as a port gets it: from the golden file where that is current, and else from the reference."""
        if (binding := self.interface(batch.suite).binding) is None:
            return batch
        with self._translating:
            if batch.translated is None:
                recorded = {
                    id(entry.case): entry.port for entry in batch.recorded if entry and entry.binding == binding
                }
                rest = iter(self._translated(batch.suite, [case for case in batch.cases if not recorded.get(id(case))]))
                batch.translated = batch.with_cases(
                    [recorded.get(id(case)) or next(rest) for case in batch.cases], binding
                )
            return batch.translated

    def _translated(self, suite: Suite, cases: list[Case]) -> list[Case]:
        try:
            return list(self.reference("translate").stream(suite, Translate(cases))) if cases else []
        except HostFault as fault:
            hint = "Look at the constructors and validators of the arguments' classes."
            raise UnavailableError(
                f"the reference failed to read a call's arguments: {fault.message}", hint=hint
            ) from None

    def expect(self, hosts_of: Mapping[Suite, Iterable[str]]) -> None:
        """Lets the ports of these suites be bundled together. Node is asked what a port exports, whatever its hosts."""
        self.bundler.expect(hosts_of, "node")
        self.bundler.expect((suite for suite, hosts in hosts_of.items() if any(map(is_browser, hosts))), "browser")

    def warm_up(self, hosts_of: Mapping[Suite, Iterable[str]]) -> None:
        """Starts the hosts side by side. Browsers take longest, so they get a head start on the ports' other hosts."""
        hosts = dict.fromkeys((REFERENCE, *(name for names in hosts_of.values() for name in names)))
        self.expect(hosts_of)
        browsers = [self.host(name).warm_up() for name in hosts if is_browser(name)]
        for name in hosts:
            if not is_browser(name):
                self.host(name).warm_up(after=() if name == REFERENCE else browsers)
        # Before any case is queued, since a port's host needs the interface for its first batch.
        for suite in hosts_of:
            self._interface_later(suite)
        if browsers:
            # They can't start before this import ends, so this thread must not compete with it.
            with IMPORTING_SELENIUM:
                import_module("selenium.webdriver.remote.remote_connection")

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is made once for a key, and kept until the session ends."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    def history(self, suite: Suite) -> History:
        return self.shared((History, suite.name), History)

    def _new_host(self, name: str) -> Host:
        if name == REFERENCE:
            return PythonHost(self.project, self.workspace, self._twinless, self._port_is_schema)
        host, zone = bare_host(name), zone_of(name)
        if is_browser(host):
            return BrowserHost(host, self.workspace, self.bundler, zone)
        if host in self.project.programs:
            return ProgramHost(host, self.project, self.workspace, zone)
        return JavaScriptHost(host, self.project, self.workspace, self.bundler, zone)

    @property
    def is_closed(self) -> bool:
        return self.workspace.closed

    def abandon(self) -> None:
        """Kills every process, so that work that is under way on another thread fails. Only `close` may follow."""
        self.progress = lambda label, done, total: None
        self.workspace.kill_all()

    def close(self) -> None:
        self.abandon()
        # A copy, since another thread may still be asking for hosts.
        for supervisor in list(self._supervisors.values()):
            supervisor.close()
        self.bundler.close()
        self.workspace.close()
