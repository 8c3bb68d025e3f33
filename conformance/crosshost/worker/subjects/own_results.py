"""Which methods may return an object of the class under test, as `enable()` returns `self`."""

import inspect
import re
from contextlib import suppress
from typing import Any, Self, get_args

from crosshost.worker.calls.callee import Callee


def may_give_own(callee: Callee, target: type) -> bool:
    """Goes by the return hint, or by the source where there is none. Each side then looks at the result itself."""
    annotation: Any = callee.signature.return_annotation
    if annotation is not callee.signature.empty:
        return any(one is Self or one is target for one in (annotation, *get_args(annotation)))
    returns_own = rf"\breturn (self *(#|$)|(cls|type\(self\)|self\.__class__|{target.__name__})\()"
    with suppress(OSError, TypeError):
        return bool(re.search(returns_own, inspect.getsource(callee.function), re.MULTILINE))
    return False
