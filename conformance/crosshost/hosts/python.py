"""The reference as a host."""

import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crosshost.errors import InputError
from crosshost.hosts.host import START_SECONDS
from crosshost.hosts.piped import PipedHost
from crosshost.hosts.process import Channel
from crosshost.hosts.workspace import Workspace
from crosshost.suite.model import Project, Suite
from crosshost.values.stored import Json

# `record` runs the reference under both. Everything else uses the first, so that runs repeat.
HASH_SEEDS = (1, 2)


class PythonHost(PipedHost):
    version = platform.python_version()

    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        *,
        hash_seed: int = HASH_SEEDS[0],
        plugin: str | None = None,
    ):
        """`plugin` names a function of the harness that may rewrite the project's modules as they load."""
        super().__init__(project, workspace)
        self._hash_seed = hash_seed
        self._plugin = plugin

    def _open(self) -> Channel:
        env = {
            "PYTHONHASHSEED": str(self._hash_seed),
            "PYTHONUTF8": "1",
            "HYPOTHESIS_STORAGE_DIRECTORY": str(self.workspace.folder / "hypothesis"),
        }
        command = [sys.executable, "-P", "-u", "-m", "crosshost.worker"]
        return Channel(self.workspace, command, cwd=self.project.root, env=env)

    def _load(self, suite: Suite) -> None:
        request = {
            "op": "load",
            "suite": suite.name,
            "reference": suite.reference,
            "args": suite.args,
            "pythonpath": [str(folder) for folder in self.project.pythonpath],
            "plugin": self._plugin,
        }
        reply = self.ask(request, max(START_SECONDS, suite.timeout))
        _raise_if_error(suite, reply)
        if reply.get("function"):
            suite.inputs.require_argument_lists()

    def _load_error(self, suite: Suite, problem: str) -> InputError:
        message = f"{suite.reference} can't be imported: {problem}"
        return suite.error("reference", message, "Keep work out of the module's top level.")

    def call(self, suite: Suite, function: str, arguments: dict[str, Json], seconds: float) -> Iterator[Json]:
        """Runs `function(subject, **arguments)`, a generator of the harness, beside the reference.

        Each item may take `seconds`; the first has time to import as well. Raises HostFault or InputError.
        """
        request = {"op": "call", "suite": suite.name, "function": function, "arguments": arguments}
        reply = self.ask(request, seconds + 3)
        while "item" in reply:
            yield reply["item"]
            reply = self.next_reply(seconds)
        _raise_if_error(suite, reply)


def _raise_if_error(suite: Suite, reply: dict[str, Any]) -> None:
    if "error" not in reply:
        return
    message, hint = str(reply["error"]), str(reply.get("hint", ""))
    if reply.get("file"):
        raise InputError(message, file=Path(reply["file"]), line=reply.get("line"), hint=hint)
    raise suite.error("reference", message, hint)
