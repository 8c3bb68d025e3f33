"""Drawing calls in this process, with no worker and no port."""

import importlib.util
import sys
from textwrap import dedent
from types import ModuleType, SimpleNamespace

from crosshost.suite.conventions import Conventions
from crosshost.suite.model import Reference
from crosshost.values.stored import restore
from crosshost.worker.fuzzer.generate import generate
from crosshost.worker.messages import DrawCases
from crosshost.worker.subjects import load_subject


def subject_of(target, **types):
    reference = Reference("target", None, {}, conventions=Conventions(types=types))
    return load_subject(reference, SimpleNamespace(find=lambda name: target))


def module_of(**functions):
    module = ModuleType("made")
    vars(module).update(functions, __all__=list(functions))
    return subject_of(module)


def imported(folder, monkeypatch, source):
    """A module that has a source file, for as long as the test runs."""
    (file := folder / "drawn_from.py").write_text(dedent(source))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    monkeypatch.setitem(sys.modules, file.stem, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return module


def drawn_cases(subject, cases=20, steps=10, first=0):
    return list(generate(subject, DrawCases(1, range(first, cases), steps)))


def drawn_calls(subject, **sizes):
    """Each call's name, and its arguments as the reference gets them."""
    commands = (command for case in drawn_cases(subject, **sizes) for command in case.commands)
    calls = (subject.read(restore(command)) for command in commands if subject.interface.operation(command))
    return [(callee.name, given) for callee, given in calls]
