"""Answers the harness's requests over two pipes of its own, so the reference's prints can't disturb them."""

import os
from importlib import import_module
from typing import Any, BinaryIO

from crosshost.errors import InputError
from crosshost.values.stored import dump, load, restore
from crosshost.worker.runner import run_case
from crosshost.worker.sources import ProjectImporter
from crosshost.worker.subject import Subject


class Service:
    def __init__(self, replies: BinaryIO):
        self._replies = replies
        self._importer: ProjectImporter | None = None
        self._subjects: dict[str, Subject] = {}

    def send(self, reply: Any) -> None:
        self._replies.write(dump(reply) + b"\n")
        self._replies.flush()

    def load(self, suite: str, reference: str, args: str | None, pythonpath: list[str], plugin: str | None) -> None:
        """`plugin` names a function that gets the importer before any of the project is imported."""
        if self._importer is None:
            self._importer = ProjectImporter(pythonpath)
            if plugin:
                _harness_function(plugin)(self._importer)
            self._importer.install()
        self._subjects[suite] = Subject.load(reference, args, self._importer)
        self.send({"function": self._subjects[suite].is_function})

    def run(self, suite: str, batch: dict[str, Any], keep: int, careful: bool) -> None:
        subject, specs = self._subjects[suite], [text.encode() for text in batch["specs"]]
        for spec_index, commands in batch["cases"]:
            spec = load(specs[spec_index])
            if batch["tagged"]:
                spec, commands = restore(spec), restore(commands)
            self.send(run_case(subject, spec, commands, keep, self.send if careful else None))

    def call(self, suite: str, function: str, arguments: dict[str, Any]) -> None:
        """Sends what a generator of the harness yields, given the subject. Searches run this way."""
        subject = self._subjects[suite]
        try:
            for item in _harness_function(function)(subject, **arguments):
                self.send({"item": item})
        except InputError:
            raise
        except BaseException as error:
            raise subject.importer.blame(error, "the reference failed", "Correct it, and try again.") from None
        self.send({})


def _harness_function(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(module), function)


def serve(requests_fd: int, replies_fd: int) -> None:
    for descriptor in (requests_fd, replies_fd):
        os.set_inheritable(descriptor, False)
    with open(requests_fd, "rb") as requests, open(replies_fd, "wb") as replies:
        service = Service(replies)
        for line in requests:
            request = load(line)
            try:
                getattr(service, request.pop("op"))(**request)
            except InputError as error:
                file = error.file and str(error.file)
                service.send({"error": error.message, "file": file, "line": error.line, "hint": error.hint})
