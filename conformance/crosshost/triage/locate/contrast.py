"""Two sketches that differ, in a sentence: "`discount` is 25 in Python and 0 here"."""

import json
from os.path import commonprefix

from crosshost.triage.locate.sketches import UNDEFINED, differences, part_at, plain_key
from crosshost.values.paths import Steps, format_path
from crosshost.values.stored import Json
from crosshost.words import shortened

# The most characters that are shown of a value.
_WIDTH = 80
# Where two long texts begin alike, this much of their common start is kept.
_BEFORE_THE_DIFFERENCE = 20


def contrast(subject: str, python: Json, port: Json, *, holes: bool = False) -> str:
    """If the values are too long to show, the sentence gives the first part of them that differs."""
    steps = next(differences(python, port, holes=holes), ((), None))[0]
    path: Steps = ()
    for step in steps:
        if max(len(_shown(python, python=True)), len(_shown(port))) <= _WIDTH:
            break
        path += (_as_written(step, port, python),)
        python, port = part_at(python, (step,)), part_at(port, (step,))
    ours, theirs = "missing" if python == UNDEFINED else _shown(python, python=True), _shown(port)
    skip = len(commonprefix([ours, theirs])) - _BEFORE_THE_DIFFERENCE  # noqa: RUF071
    if skip > 0 and max(len(ours), len(theirs)) > _WIDTH:
        ours, theirs = f"...{ours[skip:]}", f"...{theirs[skip:]}"
    place = f" at `{shortened(format_path(path), _WIDTH)}`" if path else ""
    return f"{subject}{place} is {shortened(ours, _WIDTH)} in Python and {shortened(theirs, _WIDTH)} here"


def _as_written(step: str | int, port: Json, python: Json) -> str | int:
    keys = (key for side in (port, python) if type(side) is dict for key in side if plain_key(key) == step)
    return key if (key := next(keys, None)) is not None else int(step)


def _shown(value: Json, *, python: bool = False) -> str:
    if type(value) is list:
        return f"[{', '.join(_shown(item, python=python) for item in value)}]"
    if type(value) is dict and "#" in value:
        return str(value["#"])
    if type(value) is dict:
        items = [_shown(item, python=python) for item in value.get("#set", ())]
        items = items or [
            f"{key if key.replace('_', '').isalnum() else _shown(key)}: {_shown(member, python=python)}"
            for key, member in value.items()
            if key != "#set"
        ]
        return f"{{{', '.join(items)}}}"
    if python and (value is None or type(value) is bool):
        return str(value)
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")
