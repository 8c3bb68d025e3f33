"""What the worker does for each request of messages.py. Each handler is imported late, since most runs need few."""

import os
from collections.abc import Iterable
from dataclasses import replace

from crosshost.secrets import secrets_of
from crosshost.worker import messages
from crosshost.worker.subjects.subject import Subject


def replies_to(request: messages.Request[object], subject: Subject) -> Iterable[object]:
    """A None among them only shows that long work is no hang. The harness never passes it on."""
    match request:
        case messages.Load():
            return [replace(subject.interface, port_specs=tuple(subject.sample_port_specs()))]
        case messages.ListSecrets():
            return [secrets_of(os.environ.items())]
        case messages.CheckCases(cases):
            return subject.bad_commands(subject.reference.examples if cases is None else cases)
        case messages.ListParameters():
            from crosshost.worker.subjects.parameters import parameters_of

            return [parameters_of(subject)]
        case messages.AreOffered(cases):
            return map(subject.offers, cases)
        case messages.FindExtremes(commands):
            return (extreme for command in commands for extreme in subject.extremes(command))
        case messages.Translate(cases):
            return map(subject.port_case, cases)
        case messages.TestCall(predicate, command):
            from crosshost.worker.subjects.predicates import holds

            return [holds(subject, predicate, command)]
        case messages.ReadOutline():
            from crosshost.worker.outline import outline_of

            return [outline_of(subject)]
        case messages.Captured():
            from crosshost.worker.capture.life import outside_changes

            return outside_changes(subject, request)
        case messages.DrawCases():
            from crosshost.worker.fuzzer.generate import generate

            return generate(subject, request)
        case messages.Fuzz():
            from crosshost.worker.fuzzer.random_walk import fuzz

            return fuzz(subject, request)
        case messages.ListBranches(reached):
            from crosshost.worker.tracing.branches import BranchNoter

            assert isinstance(subject.importer.compiler, BranchNoter)
            return [subject.importer.compiler.survey(subject, reached)]
        case messages.ListStatements():
            from crosshost.worker.tracing.statements import StatementNoter

            assert isinstance(subject.importer.compiler, StatementNoter)
            return [subject.importer.compiler.statements]
        case messages.ListSpecs():
            from crosshost.worker.state_graph import list_specs

            return [list_specs(subject)]
        case messages.Expand():
            from crosshost.worker.state_graph import expand

            return expand(subject, request)
        case messages.FindShortcuts():
            from crosshost.worker.state_graph import shortcuts

            return shortcuts(subject, request)
        case messages.Trial():
            from crosshost.worker.mutants.trial import trial

            return trial(subject, request)
    raise NotImplementedError(f"no handler for {type(request).__name__}")
