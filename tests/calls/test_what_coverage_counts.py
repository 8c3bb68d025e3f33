"""Which branches count. In each source, exactly the lines that end in "never" must be listed as missed."""

import json
import shutil
from textwrap import dedent

import pytest

from support.projects import Project
from support.twins import Twin, call, recorded_twins

PLAIN, PLAIN_TS = "def f(x: int): return 1", "export const f = (x) => 1;"


def twin(python=PLAIN, port=PLAIN_TS, settings="", member="", calls=None):
    return Twin(python, port, settings, member, {"one": calls or [call("f", 1)]}, generate="")


TWINS = {
    "table": twin(
        """
        from functools import partial
        def _one(x): return 1
        def _half(x):  # never
            if x > 9:  # never
                return 0  # never
        def _add(a, b): return a + b  # never
        def _build(): return [n for n in range(3) if n]
        RULES = {1: _one, 2: _half, 3: partial(_add, 1), 4: _build(),
                 5: lambda x: 5}  # never
        def f(x: int): return RULES[x](x)
        """,
        """
        const one = () => 1;
        function half(x) { // never
          if (x > 9) // never
            return 0; // never
        }
        const double = (n) => n * 2;
        function build() { return [1, 2].map(double).filter((n) => n > 0); }
        const make = (n) =>
          () => n; // never
        const RULES = { 1: one, 2: half, 3: build(), 4: make(4), 6: (() => 6)(),
          5() { return 5; } }; // never
        export const f = (x) => RULES[x](x);
        """,
    ),
    "registry": twin(
        """
        from functools import singledispatch
        RULES, OTHERS = {}, {}
        def _rule(table, key):
            return lambda function: table.setdefault(key, function)
        @_rule(RULES, 1)
        def _one(x): return _show(x)
        @_rule(RULES, 2)
        def _two(x): return 2  # never
        @_rule(OTHERS, 1)
        def _other(x): return 3
        @singledispatch
        def _show(x): return 1
        @_show.register(str)
        def _(x): return 0  # never
        def f(x: int): return RULES[x](x)
        """,
        """
        const RULES = new Map(), OTHERS = new Map(), MORE = {};
        function register(key, rule) { if (key) RULES.set(key, rule); }
        register(1, () => 1);
        register(2, () => 2); // never
        for (const n of [3, 4])
          RULES.set(n, () => n); // never
        Object.assign(MORE, { a: () => 1 }); // never
        MORE.b = () => 2; // never
        OTHERS.set(1, () => 3);
        export const f = (x) => [RULES.get(x), MORE[x]][0]();
        """,
    ),
    "callback": twin(
        """
        def _key(x): return -x  # never
        def f(x: int):
            def inner(y): return y  # never
            sorted([], key=_key), sorted([], key=inner)
            sorted([], key=lambda y: y)  # never
            return 1
        """,
        """
        import { imported as renamed } from "./shared";
        import * as all from "./handlers";
        const key = (x) => -x; // never
        export function f(x) {
          const inner = (y) => y; // never
          [].map(key), [].map(inner), [].map(renamed), all["on" + x]();
          [].map((y) => y); // never
          return 1;
        }
        """,
    ),
    "override": twin(
        """
        from abc import ABC, abstractmethod
        class _Shape(ABC):
            @abstractmethod
            def area(self): ...
            def f(self): return 0
        class _Dot(_Shape):
            def area(self): return 1
            def __repr__(self): return "dot"
        class _Box(_Shape):
            def area(self): return 2  # never
        def f(x: int): return _Shape.__subclasses__()[x - 1]().area()
        """,
        """
        abstract class Shape { abstract area(): number; f() { return 0; } }
        class Dot extends Shape { area() { return 1; } }
        class Box extends Shape {
          area() { return 2; } // never
        }
        const SHAPES = [Dot, Box];
        export const f = (x) => new SHAPES[x - 1]().area();
        """,
    ),
    "objects": twin(
        """
        from enum import Enum
        class _Size(Enum):
            ONE = 1
            def __init__(self, n): self.n = n
        class _Flat:
            def __init__(self, n): self.n = n
            def price(self): return self.n
        class _Half(_Flat):
            def __init__(self): super().__init__(2)
            def price(self): return super().price()  # never
        class _Late:
            def __init__(self): self.n = 1  # never
        RULES = {1: _Flat(1), 2: _Half(), 3: _Late}
        def _price(rule: _Flat): return isinstance(rule, _Flat) and rule.price()
        def f(x: int): return _price(RULES[_Size(x).n])
        """,
        """
        class Flat {
          constructor(public n) {}
          price() { return this.n; }
        }
        class Half extends Flat {
          constructor() { super(2); }
          static make() { return new Half(); }
          price() { return 2; } // never
        }
        class Late { constructor() {} } // never
        class Registry {
          rules = new Map();
          add(key, rule) { this.rules.set(key, rule); }
        }
        const registry = new Registry();
        registry.add(1, new Flat(1));
        registry.add(2, Half.make());
        registry.add(3, Late);
        export const f = (x) => registry.rules.get(x) instanceof Flat && registry.rules.get(x).price();
        """,
    ),
    "by_name": twin(
        """
        class Till:
            def f(self, x: int): return getattr(self, f"_on_{x}")()
            def _on_1(self): return {1: 1}.get(1)
            def _on_2(self): return 2  # never
            def get(self, x: int): return self._helper()
            def _helper(self): return 0
        """,
        """
        export class Till {
          f(x) { return this[`on${x}`](); }
          on1() { return new Map([[1, 1]]).get(1); }
          on2() { return 2; } // never
          get(x) { return this.helper(); }
          private helper() { return 0; }
        }
        """,
        'skip = ["get"]',
        "Till",
    ),
    "by_global": twin(
        """
        def _on_1(): return 1
        def _on_2(): return 2  # never
        def _off(): return 3
        def f(x: int): return globals()["_on_" + str(x)]()
        """,
        """
        import * as all from "./shared";
        const skipped = () => 2;
        export default { f(x) { return all.used(); }, skipped, other() { return 3; } };
        """,
    ),
    "operands": twin(
        """
        def f(x: int):
            x or 2  # never
            x < 0 and 2  # never
            5 < x < 9  # never
            [y for y in ()]  # never
            [y for y in [1] if x]  # never
            for y in ():
                pass  # never
            try:
                x and 0 < x < 2
            except KeyError:
                pass  # never
            for y in [1]:  # never
                return 1
        """,
        """
        export function f(x,
            given = 2,
            { a = 1 } = { a: 2 }) { // never
          x || 2; // never
          x < 0 && 2; // never
          x ?? 2; // never
          x ||= 2; // never
          x ??= 2; // never
          x.no?.b; // never
          x.no?.[0]; // never
          x.no?.(); // never
          x &&= x?.toFixed?.(0);
          switch (x) {
            case "0": // never
            case "1": break;
          }
          for (const y of [1]) return 1;
          return 2; // never
        }
        """,
    ),
    "skipping": twin(
        """
        from functools import cache
        def _only_theirs(x): return x or 2
        def skipped(x: int): return _only_theirs(x)
        @cache
        def _one(): return 1
        def f(x: int):
            skipped = _one()
            return skipped
        """,
        """
        const onlyTheirs = (x) => x || 2;
        export const skipped = (x) => onlyTheirs(x);
        export function f(x) { const skipped = 1; return skipped; }
        """,
        'skip = ["skipped"]',
    ),
    # Each side takes the marked line if its instrumented copy behaves otherwise.
    "unchanged": twin(
        """
        class _Counting:
            asked = 0
            def __bool__(self):
                self.asked += 1
                return True
            def __lt__(self, other): return True
            def __eq__(self, other): raise TypeError
        def f(x: int):
            value = _Counting()
            if value or x:  # never
                value < 1
            if value.asked != 1:
                return 0  # never
            return 1
        """,
        """
        export function f(x) {
          const box = { n: 1, get() { return this.n; } };
          let named; named ??= () => 1;
          class Odd extends Date { valueOf() { return box.n++; } }
          const less = () => {return"a"<"b"};
          new Odd() < new Odd(), less(), named()
          box?.get()
          if (box.get?.() !== 3 || named.name !== "named")
            return 0; // never
          return 1;
        }
        """,
    ),
}
FILES = {
    "shared.ts": "export const used = () => 1;\nexport const imported = () => 2;\n",
    "handlers.ts": "export const on1 = () => 1;\nexport const on2 = () => 2;\n",
}
ELSEWHERE = {"callback": ["handlers.ts:2", "shared.ts:2"]}
TWINS["drawn"] = Twin(TWINS["skipping"].python, TWINS["skipping"].port, 'skip = ["skipped"]')


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return recorded_twins(tmp_path_factory.mktemp("counts"), TWINS, files=FILES)


@pytest.fixture(scope="module")
def measured(project):
    return project.verify("--coverage")


def marked(project, file):
    lines = (project.root / file).read_text().splitlines()
    return [f"{file}:{number}" for number, line in enumerate(lines, 1) if line.endswith(" never")]


@pytest.mark.parametrize("name", TWINS)
def test_the_reference_misses_the_marked_lines(project, measured, name):
    assert measured.suite(name)["coverage"]["reference"]["missed"] == marked(project, f"{name}_py.py")


@pytest.mark.parametrize("name", TWINS)
def test_the_port_misses_the_marked_lines(project, measured, name):
    assert measured.findings(name) == []
    expected = marked(project, f"{name}.ts") + ELSEWHERE.get(name, [])
    assert measured.suite(name)["coverage"]["port"]["missed"] == expected


def test_a_cache_filled_while_cases_were_chosen_hides_no_function(project):
    header = json.loads(project.golden("drawn").read_text().partition("\n")[0])
    assert header["coverage"]["missed"] == []


def test_a_recorded_figure_is_repeated_only_for_the_same_sources(tmp_path):
    helper = dedent("""\
        def one(x):
            return 1
        """)
    twins = {"m": twin("from helper import one\ndef f(x: int): return one(x)")}
    first = recorded_twins(tmp_path / "first", twins, files={"helper.py": helper})
    project = Project(tmp_path / "second", "")
    shutil.copytree(first.root, project.root, symlinks=True, dirs_exist_ok=True)
    golden = project.golden("m")
    line, _, cases = golden.read_text().partition("\n")
    header = json.loads(line)

    def figure():
        golden.write_text(f"{json.dumps(header)}\n{cases}")
        coverage = project.verify("m").suite("m")["coverage"]["reference"]
        return coverage["reached"], coverage["branches"]

    # A figure that no measuring gives shows whether the recorded one is repeated.
    header["coverage"] |= {"reached": 77, "branches": 77}
    (project.root / "helper.py").write_bytes(helper.replace("\n", "\r\n").encode())
    assert figure() == (77, 77)
    sources = header["coverage"].pop("sources")
    assert figure() == (2, 2)
    header["coverage"]["sources"] = sources
    project.write("helper.py", helper.replace("return 1", "return 1 or x"))
    assert figure() == (2, 3)
    assert project.record("m", "--check").exit == 0
