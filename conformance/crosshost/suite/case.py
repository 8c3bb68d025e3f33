"""A case, and how its patch changes a spec."""

import re
from dataclasses import dataclass, field, replace

from crosshost.values.calls import STUB, is_wait
from crosshost.values.stored import Json, dump, is_tag, restore, store

# A case's `now` travels within its patch, so that all which copies, varies or shrinks a patch does the same for it.
# A patch that is no object stands beside it, under "#spec".
NOW, _SPEC = "#now", "#spec"

GENERATED_NAME = re.compile(r"generated-[0-9]+")


def generated_name(number: int) -> str:
    return f"generated-{number}"


@dataclass(slots=True)
class Case:
    """`commands` and the patch in `spec` are in stored form. Nothing changes a case once it is made."""

    name: str
    commands: list[Json]
    spec: Json = field(default_factory=dict)

    def __reduce__(self) -> tuple[type["Case"], tuple[Json, ...]]:
        # A subclass's own fields are the harness's business, and the worker must not import its module.
        return Case, (self.name, self.commands, self.spec)

    def until(self, step: int) -> "Case":
        return replace(self, commands=self.commands[:step])


def split_now(spec: Json) -> tuple[Json, Json]:
    """The instant, or None, and the rest."""
    if type(spec) is not dict or NOW not in spec:
        return None, spec
    return spec[NOW], spec[_SPEC] if _SPEC in spec else {key: value for key, value in spec.items() if key != NOW}


def with_now(now: Json, spec: Json) -> Json:
    if now is None:
        return spec
    return {NOW: now} | (spec if type(spec) is dict and not is_tag(spec) else {_SPEC: spec})


def patch_of(fields: Json) -> Json:
    """From a case's fields as users write them. Raises ValueProblem if `now` is no instant."""
    now = store(restore({"#instant": fields["now"]})) if "now" in fields else None
    return with_now(now, fields.get("spec", {}))


def written_fields(patch: Json) -> dict[str, Json]:
    """The inverse of `patch_of`, without what is as by default."""
    now, spec = split_now(patch)
    written = {"now": now["#instant"].replace(".000Z", "Z")} if type(now) is dict and "#instant" in now else {}
    return written | ({} if spec == {} else {"spec": spec})


def needs_surroundings(case: Case, *, has_calls: bool) -> bool:
    """Whether it takes a clock, a stub or a named object, which only the built-in hosts can give."""
    if split_now(case.spec)[0] is not None or any(map(is_wait, case.commands)):
        return True
    has_objects = any(
        type(one) is dict and not one.keys().isdisjoint(("on", "as", "new", "set")) for one in case.commands
    )
    return has_calls and (has_objects or f'{{"{STUB}'.encode() in dump([case.spec, case.commands]))


def patched(spec: Json, patch: Json) -> Json:
    """The spec of a case. An empty patch changes nothing, even where the spec is no object."""
    now, patch = split_now(patch)
    return with_now(now, spec if patch == {} else _merge(spec, patch))


def _merge(base: Json, patch: Json) -> Json:
    if type(base) is not dict or type(patch) is not dict or is_tag(base) or is_tag(patch):
        return patch
    return base | {key: _merge(base.get(key), value) for key, value in patch.items()}
