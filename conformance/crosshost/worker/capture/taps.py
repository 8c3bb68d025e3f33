"""Seeing each call of a callable, with its arguments as they were given, and its result.

A Python function keeps its identity: its code is swapped for a trampoline that calls a copy of the original, so every
alias of it is seen. A callable with no code of its own, such as a `functools.partial` or an `lru_cache`, is replaced by
a proxy wherever it is held.
"""

import gc
import inspect
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from crosshost.worker.origins import is_library

# Gets the result of the call, which is RAISED if there is none.
Leave = Callable[[Any], None]
Listener = Callable[[tuple[Any, ...], dict[str, Any]], Leave | None]
RAISED = object()

# The `stacklevel` of `warnings` and `logging` doesn't count a frame whose file name has these two words.
_FILE = "<crosshost, hidden like importlib._bootstrap>"
_TRAMPOLINE = """
def enclosing({cells}):
    def trampoline(*args, **kwargs):
        if False:
            [{cells}]
        tap, result = "tap", "raised"
        original, leaves = tap.enter(args, kwargs)
        try:
            result = original(*args, **kwargs)
            return result
        finally:
            tap.leave(leaves, result)
"""
# `inspect` reads these flags, but Python goes by a code's instructions: the trampoline still runs as a plain function.
_KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_DEEPEST_TUPLE = 3


class _Thread(threading.local):
    def __init__(self) -> None:
        # While a listener runs, the calls that it causes are not the test's.
        self.is_listening = False
        self.running: list[_Tap] = []


_thread = _Thread()
_taps: dict[int, "_Tap"] = {}


@cache
def _template(cell_count: int) -> CodeType:
    """A function only takes a code with as many free variables as it has cells."""
    names: dict[str, Any] = {}
    source = _TRAMPOLINE.format(cells=", ".join(f"cell{index}" for index in range(cell_count)))
    exec(compile(source + "    return trampoline", _FILE, "exec"), names)
    code: CodeType = names["enclosing"](*[None] * cell_count).__code__
    return code


def _trampoline(tap: "_Tap", cell_count: int = 0) -> CodeType:
    def filled(constant: object) -> object:
        if isinstance(constant, tuple):
            return tuple(map(filled, constant))
        return {"tap": tap, "raised": RAISED}.get(constant, constant) if isinstance(constant, str) else constant

    code = _template(cell_count)
    return code.replace(co_consts=tuple(map(filled, code.co_consts)))


class _Tap:
    # With no __dict__, `_rebind` leaves the original here.
    __slots__ = ("function", "listeners", "original", "proxy")

    def __init__(self, original: Any, function: FunctionType | None = None):
        self.original, self.function = original, function
        self.listeners: list[Listener] = []
        # Kept, so that no other object gets its id().
        self.proxy: Any = None

    def enter(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, list[Leave] | None]:
        original, function = self.original, self.function
        if function:
            # A test may have patched them.
            original.__defaults__, original.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        if _thread.is_listening:
            return original, None
        leaves: list[Leave] = []
        _thread.is_listening = True
        try:
            if self in _thread.running:
                leaves.append(self._make_room())
            for listener in self.listeners:
                if leave := listener(args, kwargs):
                    leaves.append(leave)
        except Exception:
            pass  # Listeners count their own errors, unless the test has left no room on the stack even for that.
        finally:
            _thread.is_listening = False
        _thread.running.append(self)
        return original, leaves

    def leave(self, leaves: list[Leave] | None, result: Any) -> None:
        if leaves is None:
            return
        _thread.running.pop()
        _thread.is_listening = True
        try:
            for leave in leaves:
                try:  # noqa: SIM105 (`suppress` needs room on the stack itself)
                    leave(result)
                except Exception:
                    pass
        finally:
            _thread.is_listening = False

    def _make_room(self) -> Leave:
        """Lets a recursion go as deep as it does with no trampoline."""
        if (function := self.function) and threading.active_count() == 1:
            trampoline, function.__code__ = function.__code__, self.original.__code__
            return lambda _: setattr(function, "__code__", trampoline)
        # Another thread may call meanwhile, so the trampoline stays. Calling a proxy counts as two frames.
        extra = 1 if function else 2
        sys.setrecursionlimit(sys.getrecursionlimit() + extra)
        return lambda _: sys.setrecursionlimit(sys.getrecursionlimit() - extra)


def identity(target: Any) -> object:
    """A key that is equal for a callable and its proxy, and for a method each time that it is bound to one object."""
    if type(target) is MethodType:
        return id(target.__self__), identity(target.__func__)
    tap = _taps.get(id(target))
    return id(tap.original if tap and tap.proxy is target else target)


def listen(target: Any, listener: Listener) -> None:
    """Tells the listener of each later call of the target."""
    if type(target) is MethodType and type(target.__func__) is FunctionType:
        owner = target.__self__
        listen(target.__func__, lambda args, kwargs: listener(args[1:], kwargs) if args and args[0] is owner else None)
    elif type(target) is FunctionType:
        (_taps.get(id(target)) or _tap_function(target)).listeners.append(listener)
    elif id(target) in _taps:
        _taps[id(target)].listeners.append(listener)
    elif type(call := inspect.getattr_static(type(target), "__call__", None)) is FunctionType:
        listen(MethodType(call, target), listener)
    elif not isinstance(target, type):
        _tap_other(target).listeners.append(listener)


def listen_to_method(owner: type, name: str, listener: Listener) -> None:
    """Reports the calls of a method that takes `self`, which the listener gets as the first argument."""
    member = vars(owner)[name]
    if type(member) is FunctionType or id(member) in _taps:
        listen(member, listener)
    else:
        _tap_other(member).listeners.append(listener)


def _tap_function(function: FunctionType) -> _Tap:
    code = function.__code__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    for name in ("__qualname__", "__module__", "__doc__", "__kwdefaults__"):
        setattr(original, name, getattr(function, name))
    # These two let `inspect` find the signature and the source.
    if "__wrapped__" not in vars(function):
        with suppress(NameError):
            original.__annotations__ = function.__annotations__
            # A fixed signature would keep `eval_str` from evaluating the annotations.
            if not any(isinstance(hint, str) for hint in original.__annotations__.values()):
                vars(function).setdefault("__signature__", inspect.signature(original))
        vars(function)["__wrapped__"] = original
    tap = _taps[id(function)] = _Tap(original, function)
    trampoline = _trampoline(tap, len(code.co_freevars))
    flags = trampoline.co_flags | code.co_flags & _KIND_FLAGS
    function.__code__ = trampoline.replace(co_name=code.co_name, co_qualname=code.co_qualname, co_flags=flags)
    return tap


def _tap_other(target: Any) -> _Tap:
    tap = _Tap(target)
    proxy = tap.proxy = _proxy(tap)
    _taps[id(target)] = _taps[id(proxy)] = tap
    if type(target) is BuiltinFunctionType:
        # Python and the libraries use it too, and their calls are not the test's.
        modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
        for names in map(vars, modules):
            if not is_library(names.get("__file__") or "<built in>"):
                _replace_in(names, target, proxy)
    else:
        _rebind(target, proxy, _DEEPEST_TUPLE)
    return tap


def _proxy(tap: _Tap) -> Any:
    class Proxy:
        __slots__ = ("__weakref__",)
        __call__ = staticmethod(FunctionType(_trampoline(tap), {}))

        def __getattribute__(self, name: str) -> Any:
            return object.__getattribute__(self, name) if name == "__call__" else getattr(tap.original, name)

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(tap.original, name, value)

        def __delattr__(self, name: str) -> None:
            delattr(tap.original, name)

        def __eq__(self, other: object) -> bool:
            return other is self or bool(tap.original == other)

        def __hash__(self) -> int:
            return hash(tap.original)

        def __repr__(self) -> str:
            return repr(tap.original)

    def bind(proxy: Any, instance: Any, owner: type | None = None) -> Any:
        bound = type(tap.original).__get__(tap.original, instance, owner)
        if instance is None or bound is tap.original:
            return proxy if bound is tap.original else bound
        if type(bound) is MethodType and bound.__func__ is tap.original:
            return MethodType(proxy, instance)
        bound_tap = _Tap(bound)
        bound_tap.listeners = [_with_first(instance, listener) for listener in tap.listeners]
        return _proxy(bound_tap)

    if hasattr(type(tap.original), "__get__"):
        Proxy.__get__ = bind  # type: ignore[attr-defined]
    return Proxy()


def _with_first(first: Any, listener: Listener) -> Listener:
    return lambda args, kwargs: listener((first, *args), kwargs)


def _rebind(old: Any, new: Any, depth: int) -> None:
    """Puts `new` wherever a module, a class, an object, a closure or a container holds `old`."""
    # No comprehension here may use `old`: that would put it in a cell, which would be changed too.
    for holder in gc.get_referrers(old):
        if type(holder) is dict and "__module__" in holder and "__doc__" in holder and (owner := _class_of(holder)):
            for name in _places_in(holder, old):
                type.__setattr__(owner, name, new)
        elif type(holder) is dict or type(holder) is list:
            _replace_in(holder, old, new)
        elif type(holder) is CellType:
            holder.cell_contents = new
        elif type(holder) is tuple and depth:
            _replace_in(members := list(holder), old, new)
            _rebind(holder, tuple(members), depth - 1)
        elif type(holder) is staticmethod:
            _rebind(holder, staticmethod(new), 0)
        elif not issubclass(type(holder), type):
            with suppress(AttributeError):
                _replace_in(object.__getattribute__(holder, "__dict__"), old, new)


def _class_of(namespace: dict[str, Any]) -> type | None:
    return next((holder for holder in gc.get_referrers(namespace) if issubclass(type(holder), type)), None)


def _replace_in(holder: Any, old: Any, new: Any) -> None:
    for key in _places_in(holder, old):
        holder[key] = new


def _places_in(holder: Any, value: Any) -> list[Any]:
    members = list(holder.items() if isinstance(holder, dict) else enumerate(holder))
    return [key for key, member in members if member is value]
