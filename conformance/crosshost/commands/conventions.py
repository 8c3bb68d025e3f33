"""Working out a new suite's `names`, `keywords`, `types`, `rename` and `errors`, by reading the port and trying it."""

import builtins
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crosshost.check.generation import generated_cases
from crosshost.hosts.session import Session
from crosshost.suite.case import Case
from crosshost.suite.conventions import PLAIN_FORMS, Conventions, camel_case, is_converter
from crosshost.suite.interface import Operation
from crosshost.suite.model import REFERENCE, Generate, Suite
from crosshost.triage.conventions import likely_twin
from crosshost.values.codecs import CODEC_OF_NAME
from crosshost.values.trace import NO_TWIN, Trace

_HOST = "node"
_SAMPLE = Generate(cases=30, steps=12)
_KEYWORDS = ("options", "positional", "defaults", "all")
# A port that mentions one of these likely uses that form. A library must be in its bundle to be tried at all.
_SIGNS = {"Temporal": r"\bTemporal\.", "Date": r"\bDate\b", "Map": r"Map\b", "undefined": r"\bundefined\b|\w\?:"}
# With this share of the steps agreeing, what is left is taken for the port's own faults.
_GOOD_SHARE = 0.8
_SECONDS_FOR_A_TRIAL_CASE = 2


@dataclass(frozen=True)
class Pairing:
    conventions: Conventions
    errors: Mapping[str, str]
    paired: Sequence[Operation]
    unpaired: Sequence[Operation]
    # The port's names that nothing was paired with.
    unused: Sequence[str]


@dataclass(frozen=True)
class _Trial:
    # The steps that agreed without raising, and all those in which the reference didn't raise.
    score: int
    possible: int
    errors: Mapping[str, Counter[str]]


class ConventionSearch:
    def __init__(self, session: Session, suite: Suite):
        self._session, self._suite = session, suite
        self._variants: dict[str, Suite] = {}
        self._trials: dict[str, _Trial] = {}
        self._cases: list[Case] = []

    def run(self) -> Pairing:
        """Starts from what the port's source suggests, and then keeps each change with which more steps agree."""
        given = self._suite.conventions
        kinds = self._session.interface(self._suite).types
        forms = {kind: self._forms(kind) for kind in kinds if not is_converter(given.types.get(kind, ""))}
        forms = {kind: options for kind, options in forms.items() if len(options) > 1}
        best = replace(given, types={kind: options[0] for kind, options in forms.items()} | dict(given.types))
        suite = self._variant(best)
        self._cases = list(suite.inputs.written[: _SAMPLE.cases])
        if not self._session.interface(suite).cannot_draw:
            self._cases += generated_cases(self._session, suite, _SAMPLE)
        forms |= {kind: options for kind, options in self._optional_forms(suite) if kind not in given.types}
        start = self._with_renames(self._best_of(best, self._namings(best)))
        best = self._improved(start, forms)
        # Under the wrong style of keywords, the right form of a type may gain nothing.
        for other in self._keyword_styles(start):
            if self._trial(best).score < _GOOD_SHARE * self._trial(best).possible:
                best = self._best_of(best, [self._improved(other, forms)])
        best = self._without_idle_renames(best)
        defaults = {name: codec.default_form for name, codec in CODEC_OF_NAME.items()}
        needed = {kind: form for kind, form in best.types.items() if kind in given.types or form != defaults.get(kind)}
        return self._pairing(best, replace(best, types=needed))

    def _improved(self, best: Conventions, forms: Mapping[str, Sequence[str]]) -> Conventions:
        for _ in range(2):
            for kind, options in forms.items():
                best = self._best_of(best, [replace(best, types={**best.types, kind: form}) for form in options])
            best = self._with_renames(self._best_of(best, self._namings(best)))
            best = self._best_of(best, list(self._keyword_styles(best)))
        return best

    def _variant(self, conventions: Conventions) -> Suite:
        """Hosts know a suite by its name, so each variant has one of its own."""
        name = f"{self._suite.name} {len(self._variants)}"
        timeout = min(self._suite.timeout, _SECONDS_FOR_A_TRIAL_CASE)
        variant = replace(self._suite, name=name, conventions=conventions, timeout=timeout)
        return self._variants.setdefault(repr(conventions), variant)

    @cached_property
    def _sources(self) -> dict[Path, str]:
        files = self._session.bundler.port(self._suite, "node").sources
        own = [file for file in files if "node_modules" not in file.parts] or files
        return {file: file.read_text(encoding="utf-8", errors="replace") for file in own}

    def _optional_forms(self, suite: Suite) -> Iterator[tuple[str, list[str]]]:
        """What the port's source gives a reason to try: its own classes as converters, and the other plain forms."""
        for name in (self._session.interface(suite).binding or {}).get("classes", ()):
            for file, source in self._sources.items():
                if (
                    re.search(rf"\bexport\s+class\s+{re.escape(name)}\b", source)
                    and name != suite.reference.rpartition(":")[2]
                ):
                    yield name, [f"{Path(os.path.relpath(file, suite.root.resolve())).as_posix()}:{name}"]
        for kind, (_, form) in PLAIN_FORMS.items():
            if any(re.search(_SIGNS.get(form, ""), source) for source in self._sources.values()):
                yield kind, [form]

    def _keyword_styles(self, current: Conventions) -> Iterator[Conventions]:
        """Those that lay some call out otherwise."""
        seen = [self._session.interface(self._variant(current)).binding]
        for style in () if self._is_perfect(current) else _KEYWORDS:
            other = replace(current, keywords=style)
            if (binding := self._session.interface(self._variant(other)).binding) not in seen:
                seen.append(binding)
                yield other

    def _is_perfect(self, conventions: Conventions) -> bool:
        trial = self._trial(conventions)
        return trial.score == trial.possible

    def _forms(self, kind: str) -> list[str]:
        """The likeliest first."""
        bundle, source = self._session.bundler.port(self._suite, "node"), "\n".join(self._sources.values())
        # A library that is imported only for its types is not in the bundle.
        usable = [
            form for form in CODEC_OF_NAME[kind].forms if not form.endswith(".js") or form in source + bundle.code
        ]
        signs = {form: form.endswith(".js") or re.search(_SIGNS.get(form, "$^"), source) for form in usable}
        default = CODEC_OF_NAME[kind].default_form
        likely = sorted(usable, key=lambda form: (not signs[form], form != default))
        return [form for form in likely if form != "Temporal" or signs[form]]

    def _namings(self, conventions: Conventions) -> list[Conventions]:
        return [replace(conventions, names=names) for names in ("same", "camelCase")]

    def _best_of(self, current: Conventions, others: Sequence[Conventions]) -> Conventions:
        """The current one wins a tie."""
        for other in others:
            if not self._is_perfect(current) and self._trial(other).score > self._trial(current).score:
                current = other
        return current

    def _trial(self, conventions: Conventions) -> _Trial:
        if repr(conventions) not in self._trials:
            suite = self._variant(conventions)
            score = possible = 0
            errors: dict[str, Counter[str]] = defaultdict(Counter)
            runs = (self._session.host(host).run(suite, self._cases) for host in (REFERENCE, _HOST))
            for expected, actual in zip(*runs, strict=True):
                possible += expected.length - len(expected.raised) if expected else 0
                for step in _agreeing_steps(expected, actual):
                    if step not in expected.raised:
                        score += 1
                    elif (thrown := actual.raised[step].classes[0]) != NO_TWIN:
                        errors[expected.raised[step].classes[0]][thrown] += 1
            self._trials[repr(conventions)] = _Trial(score, possible, errors)
        return self._trials[repr(conventions)]

    def _members(self, conventions: Conventions) -> list[str]:
        """Empty for a lone function, and for a class that can't be built under these conventions."""
        suite = self._variant(conventions)
        binding = self._session.interface(suite).binding
        if not binding or binding["kind"] == "function":
            return []
        return self._session.port_members(suite) or []

    def _operations(self, conventions: Conventions) -> Sequence[Operation]:
        return self._session.interface(self._variant(conventions)).operations

    def _with_renames(self, best: Conventions) -> Conventions:
        """On trial: calls of a like name may agree only once the right types are found."""
        members = self._members(best)
        if any(one.port_name not in members and camel_case(one.name) in members for one in self._operations(best)):
            best = replace(best, names="camelCase")
        for operation in self._operations(best):
            unused = [name for name in members if all(name != one.port_name for one in self._operations(best))]
            if operation.port_name not in members and (twin := likely_twin(operation.name, unused)):
                best = replace(best, rename={**best.rename, operation.name: twin})
        return best

    def _without_idle_renames(self, best: Conventions) -> Conventions:
        """A like name is taken for a twin only if calls of it then agree."""
        for name in sorted(best.rename.keys() - self._suite.conventions.rename.keys()):
            fewer = replace(best, rename={key: twin for key, twin in best.rename.items() if key != name})
            best = self._best_of(fewer, [best])
        return best

    def _twin_of_error(self, raised: str, thrown: Counter[str]) -> str | None:
        """A class of like name comes first, since a faulty port may well throw another one."""
        declared = re.findall(r"\bclass\s+(\w+)\s+extends\b", "\n".join(self._sources.values()))
        stem = re.sub(r"(Error|Exception)$", "", raised)
        alike = [name for name in (*thrown, *declared) if re.sub(r"(Error|Exception)$", "", name) == stem]
        (commonest, count), *_ = thrown.most_common(1)
        is_telling = commonest not in ("Error", "TypeError") and count == thrown.total()
        return alike[0] if alike else commonest if is_telling else None

    def _pairing(self, tried: Conventions, conventions: Conventions) -> Pairing:
        members, operations = self._members(tried), self._operations(tried)
        binding = self._session.interface(self._variant(tried)).binding or {}
        if not members and binding.get("kind") == "class":
            return Pairing(conventions, {}, (), (), ())
        is_lone = binding.get("kind", "function") == "function"
        paired = [operation for operation in operations if is_lone or operation.port_name in members]
        taken = {*(operation.port_name for operation in paired), *binding.get("observe", ())}
        # Any two errors agree anyway. It is a team's own classes that are worth telling apart.
        errors = {
            raised: name
            for raised, thrown in sorted(self._trial(tried).errors.items())
            if not hasattr(builtins, raised) and (name := self._twin_of_error(raised, thrown))
        }
        unpaired = [operation for operation in operations if operation not in paired]
        return Pairing(conventions, errors, paired, unpaired, [name for name in members if name not in taken])


def _agreeing_steps(expected: Trace | None, actual: Trace | None) -> Iterator[int]:
    if expected and actual:
        yield from (step for step in range(expected.length) if expected.digest(step) == actual.digest(step))
