"""What the reference's source shows of its need for a clock and for chance.

This only decides what is drawn. The clock and chance are the case's whatever the source shows.
"""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from crosshost.worker.origins import is_library

_CLOCK = re.compile(
    r"(?<!self)\.(now|utcnow|today)\b|\btime\.(time|monotonic|perf_counter|gmtime|localtime)|from time import"
    r"|\.(call_later|call_at)\(|loop\.time\(|\bcachetools\b"
)
_SLEEP = re.compile(r"\bsleep\(")
_CHANCE = re.compile(
    r"(?<![\w.])random\.(?!Random\b)\w+|Random\(\)|from random import (?!Random$)|\b(uuid4|urandom)\b"
    r"|(import|from) secrets\b",
    re.MULTILINE,
)


class Signs(NamedTuple):
    # The modules of the code under test, and the project's modules that those use.
    modules: list[ModuleType]
    source: str
    reads_clock: bool
    sleeps: bool
    uses_chance: bool


def signs_in(code: Iterable[Any]) -> Signs:
    modules = list(dict.fromkeys(filter(None, map(inspect.getmodule, code))))
    sources = []
    # The list grows as it is read.
    for module in modules:
        with suppress(OSError, TypeError):
            sources.append(inspect.getsource(module))
        used = (one for one in list(vars(module).values()) if issubclass(type(one), ModuleType | type | FunctionType))
        for other in dict.fromkeys(map(inspect.getmodule, used)):
            if other and other not in modules and not is_library(vars(other).get("__file__") or "<built in>"):
                modules.append(other)
    source = "\n".join(sources)
    return Signs(modules, source, *(bool(pattern.search(source)) for pattern in (_CLOCK, _SLEEP, _CHANCE)))
