"""`record --from-pytest` changes nothing that a test can see, and loses no call."""

import json

import pytest

from support.projects import Project
from support.twins import call

CODE = """
import asyncio, functools, itertools, warnings
from dataclasses import dataclass, field
from math import floor

__all__ = "pad depth square binary shout old later evens echo greet number floor triple".split()
serials = itertools.count()

@dataclass
class User:
    name: str
    _token: str = ""
@dataclass
class Ticket:
    title: str
    def __post_init__(self):
        next(serials)

def _upper(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*[one.upper() for one in args], **kwargs)
    return wrapper
def _parse(text, base=10):
    return int(text, base)
class _Times:
    def __call__(self, x):
        return 3 * x

def pad(text: str, side: str = "left"):
    return side + text
def depth(n):
    return n and 1 + depth(n - 1)
@functools.lru_cache
def square(x):
    return x * x
binary, triple = functools.partial(_parse, base=2), _Times()
@_upper
def shout(text):
    return text
def old():
    warnings.warn("old", DeprecationWarning, stacklevel=2)
async def later(x):
    await asyncio.sleep(0)
    return square(x)
def evens(n):
    for x in range(n):
        yield square(2 * x)
def echo(x):
    return 0
def greet(user: User):
    return user.name
def number(ticket: Ticket):
    return 1

class Log:
    def __init__(self, limit: int = 0):
        self._items = []
    def add(self, x: int):
        self._items.append(x)
    async def send(self, x: int):
        await asyncio.sleep(0)
        self.add(x)
    @functools.cached_property
    def title(self) -> str:
        return "log"
    @classmethod
    def version(cls, major: int = 1):
        return major
"""
# Recording needs only the names.
PORT = """
const f = () => 0;
export { f as pad, f as depth, f as square, f as binary, f as shout, f as old, f as later, f as evens, f as echo };
export { f as greet, f as number, f as floor, f as triple };
export class Log { title = ""; add() {} send() {} static version() {} }
export class Till { fee() {} }
"""
TESTS = """
import asyncio, functools, importlib.util, inspect, pickle, sys, threading, weakref
from unittest import mock
import pytest
import kit
from kit import *
from kit import Log, Ticket, User

TABLE = [("square", square)]
square(4)

def test_default():
    pad("a"), pad("a", "left")
def test_after_recursion_error():
    with pytest.raises(RecursionError):
        depth(10**6)
    pad("b")
def test_deep():
    assert depth(850) == 850
def test_deep_beside_a_thread():
    limit, stop = sys.getrecursionlimit(), threading.Event()
    threading.Thread(target=stop.wait, daemon=True).start()
    assert depth(800) == 800 and sys.getrecursionlimit() == limit
    stop.set()
def test_own_profiler():
    assert sys.getprofile() is None
    sys.setprofile(lambda *_: None)
    pad("c")
    sys.setprofile(None)
def test_other_callables():
    assert TABLE[0][1] is kit.square and TABLE[0][1](4) == 16 and square.cache_info().hits == 1
    assert binary("11") == 3 and binary("11", base=2) == 3 and isinstance(binary, functools.partial)
    assert floor(1.5) == 1 and triple(2) == 6
def test_decorated():
    assert shout("a") == "A" and shout(text="a") == "a"
def test_resumed():
    assert asyncio.run(later(7)) == 49 and list(evens(2)) == [0, 4]
def test_introspection(monkeypatch):
    assert list(inspect.signature(pad).parameters) == inspect.getfullargspec(pad).args == ["text", "side"]
    assert inspect.getsource(pad).startswith("def pad") and pad.__defaults__ == ("left",)
    assert inspect.iscoroutinefunction(later) and inspect.isgeneratorfunction(evens)
    assert all(pickle.loads(pickle.dumps(one)) is one for one in (pad, square, shout))
    assert pickle.loads(pickle.dumps(binary)).keywords == {"base": 2}
    with mock.patch("kit.pad", autospec=True), pytest.raises(TypeError):
        kit.pad()
    with pytest.raises(TypeError, match=r"pad\\(\\) missing"):
        pad()
    monkeypatch.setattr(pad, "__defaults__", ("right",))
    assert pad("") == "right"
    with pytest.warns(DeprecationWarning) as caught:
        old()
    assert caught[0].filename == __file__
def test_loaded_again():
    spec = importlib.util.spec_from_file_location("second", kit.__file__)
    spec.loader.exec_module(second := importlib.util.module_from_spec(spec))
    second.pad("d")
def test_no_constructor_runs():
    before = next(kit.serials)
    number(Ticket("a"))
    assert next(kit.serials) == before + 2
def test_unruly():
    class Unruly:
        def __init__(self, size):
            self.other = size
        def fail(self, *_):
            raise OSError
        __eq__ = __bool__ = __repr__ = fail
        size = property(fail)
    assert echo(Unruly(1)) == 0
def test_private():
    greet(User("ann")), greet(User("bob", "hunter2"))

def test_freed():
    reference = weakref.ref(Log(0))
    assert reference() is None
def test_static():
    Log.version(1)
def test_async_life():
    log = Log()
    asyncio.run(log.send(1)), log.title, asyncio.run(log.send(2)), log.add(3), asyncio.run(log.send(4))
    log._items[0] = 9
    log.add(5)
@pytest.mark.parametrize("change", ["never", "inside", "at the end"])
def test_long(change):
    log = Log()
    for x in range(1000):
        if x == 800 and change != "never":
            log._items[5 if change == "inside" else -1] = -1
        log.add(x)
"""


def project_of(root, code, *suites):
    project = Project(root, 'hosts = ["node"]')
    for name, member in suites:
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "kit{member}"\nport = "kit.ts{member}"')
        project.configure("generate = { cases = 1, steps = 1 }")
    project.write("kit.py", code)
    project.write("kit.ts", PORT)
    return project


def captured(project, suite):
    cases = json.loads((project.root / "fixtures" / suite / "captured.json").read_text())
    return {case["name"].partition("::")[2]: case["commands"] for case in cases}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = project_of(tmp_path_factory.mktemp("faithful"), CODE, ("kit", ""), ("log", ":Log"))
    project.write("test_kit.py", TESTS)
    project.recording = project.run("record", "--from-pytest", "test_kit.py")
    assert "kit: kept" in project.recording.out, project.recording.text
    return project


@pytest.mark.parametrize(
    ("test", "commands"),
    [
        ("test_default", [call("pad", "a"), call("pad", "a", "left")]),
        ("test_after_recursion_error", [call("pad", "b")]),
        ("test_deep", [call("depth", 850)]),
        ("test_own_profiler", [call("pad", "c")]),
        ("test_decorated", [call("shout", "a"), call("shout", text="a")]),
        ("test_resumed", [call("later", 7), call("evens", 2)]),
        ("test_loaded_again", [call("pad", "d")]),
        ("test_no_constructor_runs", [call("number", {"title": "a"})]),
        ("test_private", [call("greet", {"name": "ann"})]),
    ],
)
def test_calls_are_kept_as_they_were_made(project, test, commands):
    assert captured(project, "kit")[test] == commands


def test_a_cache_hit_and_a_builtin_are_seen(project):
    commands = captured(project, "kit")["test_other_callables"]
    assert call("square", 4) in commands and call("floor", 1.5) in commands


@pytest.mark.parametrize(("test", "reason"), [("test_unruly", "OSError"), ("test_private", "a private attribute")])
def test_what_is_not_kept_is_counted(project, test, reason):
    assert any(reason in line and line.endswith(test) for line in project.recording.out.splitlines())
    assert "hunter2" not in project.recording.text + (project.root / "fixtures/kit/captured.json").read_text()


def test_a_life_ends_at_a_change_from_outside_that_was_not_watched(project):
    cases = captured(project, "log")
    assert cases["test_static"] == [call("version", 1)]
    assert cases["test_async_life"] == [call("send", 1), call("send", 2), call("add", 3), call("send", 4)]
    assert (len(cases["test_long[never]"]), len(cases["test_long[at the end]"])) == (1000, 800)
    assert 750 < len(cases["test_long[inside]"]) <= 800


def test_a_case_goes_only_when_its_test_ran_or_is_gone(tmp_path):
    code = "class Till:\n    def fee(self, x: int):\n        return x"
    project = project_of(tmp_path, code, ("till", ":Till"))
    tests = """
import pytest
from kit import Till
@pytest.fixture(scope="module")
def till(): return Till()
@pytest.fixture(scope="session")
def built(): Till().fee(10)
def test_sets_up(built): pass
def test_user_deselected(built): pass
def test_changed(): Till().fee(1)
def test_renamed(): Till().fee(2)
def test_skipped(): Till().fee(3)
def test_xfailed(): Till().fee(4)
def test_deselected(): Till().fee(5)
def test_first(till): till.fee(6)
def test_second_deselected(till): till.fee(7)
"""
    project.write("tests/test_a.py", tests)
    project.write("tests/test_b.py", "from kit import Till\ndef test_same(): Till().fee(1)")
    project.write("tests/test_c.py", "from kit import Till\ndef test_uncollected(): Till().fee(8)")
    project.record("--from-pytest", "tests")
    before = captured(project, "till")
    for old, new in {
        "fee(1)": "fee(9)",
        "sets_up(built)": "sets_up()",
        "test_renamed": "test_new_name",
        "Till().fee(3)": "pytest.skip()",
        "Till().fee(4)": "Till(); pytest.xfail()",
    }.items():
        tests = tests.replace(old, new)
    project.write("tests/test_a.py", tests)
    project.write("tests/test_c.py", "import pytest\npytest.importorskip('absent')")
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not deselected'")
    out = project.record("--from-pytest", "tests/test_a.py", "--from-pytest", "tests/test_c.py").out
    before["test_new_name"] = before.pop("test_renamed")
    assert captured(project, "till") == before | {"test_changed": [call("fee", 9)]}
    assert [line.strip() for line in out.splitlines() if " of tests/" in line] == [
        "removed 1 call of tests/test_a.py::test_changed: no longer among the test's calls",
        "removed 2 calls of tests/test_a.py::test_renamed: the test is gone",
    ]
