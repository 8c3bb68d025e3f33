"""The kinds of reference. A new kind is a subclass of Subject in this folder, listed in `_kinds`."""

from collections.abc import Iterator

from crosshost.errors import InputError
from crosshost.suite.model import Reference
from crosshost.worker.sources import ProjectImporter
from crosshost.worker.subjects.machine import MachineSubject
from crosshost.worker.subjects.subject import Subject
from crosshost.worker.surroundings import whole as surroundings


def _kinds(target: object, reference: Reference) -> Iterator[type[Subject]]:
    """The first that takes the reference serves. A machine needs none of the code for type hints."""
    yield MachineSubject
    # Only a project that has pydantic can import this one.
    if reference.port_is_schema is not False and hasattr(target, "__pydantic_core_schema__"):
        from crosshost.worker.subjects.schema import SchemaSubject

        yield SchemaSubject
    from crosshost.worker.subjects.function import FunctionSubject
    from crosshost.worker.subjects.instance import ClassSubject
    from crosshost.worker.subjects.module import ModuleSubject

    yield from (ClassSubject, ModuleSubject, FunctionSubject)


def load_subject(reference: Reference, importer: ProjectImporter) -> Subject:
    surroundings.begin()
    target = importer.find(reference.target)
    for kind in _kinds(target, reference):
        if kind.takes(target):
            subject = kind(target, reference, importer)
            _ = subject.interface
            return subject
    raise InputError(f"{reference.target} is neither a module, a class nor a function", hint="Name one of those.")
