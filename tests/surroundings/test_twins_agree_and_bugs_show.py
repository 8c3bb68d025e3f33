"""Ordinary code with a clock, chance, callbacks and objects: each right port agrees, and each planted bug is found."""

import subprocess

import pytest

from support.manual import ROOT
from support.projects import Project, require_firefox

CLOCK = (
    """
    import asyncio, time
    from datetime import UTC, date, datetime, timedelta

    class Subject:
        def __init__(self) -> None:
            self.opened_at = datetime.now(UTC)
            self._started = time.monotonic()
        def is_expired(self) -> bool:
            return datetime.now(UTC) - self.opened_at >= timedelta(minutes=30)
        def is_late_in_the_day(self) -> bool:
            return datetime.now(UTC).hour >= 14
        def today(self) -> str:
            return date.today().isoformat()
        def nap(self) -> float:
            time.sleep(600)
            return time.monotonic() - self._started
        async def doze(self) -> float:
            await asyncio.gather(asyncio.sleep(60), asyncio.sleep(90))
            return time.time()
    """,
    """
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    export class Subject {
      openedAt = new Date();
      #started = performance.now();
      isExpired() { return Date.now() - this.openedAt.getTime() >= 1800_000; }
      isLateInTheDay() { return new Date().getUTCHours() >= 14; }
      today() { return new Date().toISOString().slice(0, 10); }
      async nap() { await sleep(600_000); return (performance.now() - this.#started) / 1000; }
      async doze() { await Promise.all([sleep(60_000), sleep(90_000)]); return Date.now() / 1000; }
    }
    """,
)
CHANCE = (
    """
    import copy, random, secrets
    from uuid import uuid4

    class Subject:
        def new_id(self) -> str: return str(uuid4())
        def token(self) -> bytes: return secrets.token_bytes(4)
        def roll(self) -> list: return [random.randint(1, 6), random.Random().random(), random.choice("abc")]
        def deal(self) -> list[int]:
            cards = [1, 2, 3, 4]
            random.shuffle(cards)
            return cards
        def seeded(self) -> float: return copy.deepcopy(random.Random(1)).random()
    """,
    """
    const below = (count) => Math.floor(Math.random() * count);
    export class Subject {
      newId() { return crypto.randomUUID(); }
      token() { return crypto.getRandomValues(new Uint8Array(4)); }
      roll() { return [1 + below(6), Math.random(), "abc"[below(3)]]; }
      deal() {
        const cards = [1, 2, 3, 4];
        for (let i = 3; i > 0; i--) { const j = below(i + 1); [cards[i], cards[j]] = [cards[j], cards[i]]; }
        return cards;
      }
      seeded() { return 0.13436424411240122; }
    }
    """,
)
STUBS = (
    """
    from abc import ABC, abstractmethod
    from collections.abc import Callable
    from typing import Protocol

    class Rates(Protocol):
        name: str
        def rate_of(self, code: str, *, is_live: bool = False) -> int: ...

    class Store(ABC):
        @abstractmethod
        async def load(self, code: str) -> int: ...

    class Subject:
        def __init__(self, rates: Rates, on_change: Callable[[str], None] | None = None) -> None:
            self.rates = rates
            self.on_change = on_change or (lambda what: None)
            self._hooks = []
        def rate(self, code: str) -> list:
            for _ in range(3):
                try:
                    return [self.rates.name, self.rates.rate_of(code, is_live=True)]
                except TimeoutError:
                    self.on_change("retry")
            return []
        async def load(self, store: Store) -> int:
            return await store.load("a")
        def subscribe(self, hook: Callable[[int], None]) -> Callable[[], None]:
            self._hooks.append(hook)
            def stop() -> None:
                self._hooks = [one for one in self._hooks if one is not hook]
            return stop
        def fire(self) -> None:
            for hook in self._hooks:
                hook(1)
        def ranked(self, words: list[str], key: Callable[[str], int]) -> list[str]:
            return sorted(words, key=key)
    """,
    """
    export class Subject {
      #hooks = [];
      constructor(readonly rates, readonly onChange = (what) => {}) {}
      rate(code) {
        for (let tries = 0; tries < 3; tries++) {
          try { return [this.rates.name, this.rates.rateOf(code, { isLive: true })]; }
          catch (error) { if (error.name !== "TimeoutError") throw error; this.onChange("retry"); }
        }
        return [];
      }
      load(store) { return store.load("a").then((value) => value); }
      subscribe(hook) {
        this.#hooks.push(hook);
        return () => { this.#hooks = this.#hooks.filter((one) => one !== hook); };
      }
      fire() { for (const hook of this.#hooks) [1].forEach(hook); }
      ranked(words, key) { return [...words].sort((a, b) => key(a) - key(b)); }
    }
    """,
)
OBJECTS = (
    """
    class Bad(Exception):
        def __init__(self, field_name: str) -> None:
            self.field_name = field_name

    class Row:
        def __init__(self, count: int) -> None:
            self._count = count
        @property
        def count(self) -> int: return self._count
        def double(self) -> None: self._count = self._count % 100 * 2 if self._count > 0 else 0

    class Subject:
        def __init__(self) -> None:
            self.rows: list[Row] = []
            self._limit = 5
        @property
        def limit(self) -> int: return self._limit
        @limit.setter
        def limit(self, limit: int) -> None:
            if limit < 0:
                raise Bad("limit")
            self._limit = limit
        def add(self, row: Row) -> Row:
            self.rows.append(row)
            return row
        def copy(self) -> "Subject":
            other = Subject()
            other.rows = list(self.rows)
            other._limit = self._limit
            return other
        def check(self) -> list[Exception]: return [Bad("rows")]
        def grid(self) -> list[list[int]]: return [[0], [0]]
        def __len__(self) -> int: return len(self.rows)
        def __iter__(self): return iter(self.rows)
        def __lt__(self, other) -> bool: return len(self) < len(other)
        def __str__(self) -> str: return f"{len(self)} rows"
    """,
    """
    class Bad extends Error { constructor(readonly fieldName) { super("bad"); } }
    export class Row {
      constructor(public count) {}
      double() { this.count = this.count > 0 ? (this.count % 100) * 2 : 0; }
    }
    export class Subject {
      rows = [];
      #limit = 5;
      get limit() { return this.#limit; }
      set limit(limit) { if (limit < 0) throw new Bad("limit"); this.#limit = limit; }
      add(row) { this.rows.push(row); return row; }
      copy() { const other = new Subject(); other.rows = [...this.rows]; other.#limit = this.#limit; return other; }
      check() { return [new Bad("rows")]; }
      grid() { return [[0], [0]]; }
      get size() { return this.rows.length; }
      *[Symbol.iterator]() { yield* this.rows; }
      lessThan(other) { return this.size < other.size; }
      toString() { return `${this.size} rows`; }
    }
    """,
)
RIGHT = {"clock": CLOCK, "chance": CHANCE, "stubs": STUBS, "objects": OBJECTS}
# Each with its twins, the edit that plants it, and how a path that it shows at begins.
BUGS = {
    "expiry": (CLOCK, ">= 1800_000", "> 1800_000", "result"),
    "hour": (CLOCK, ">= 14", "> 14", "result"),
    "sleep": (CLOCK, "sleep(90_000)", "sleep(9_000)", "result"),
    "reused_id": (CHANCE, "return crypto.randomUUID()", "return (this._id ??= crypto.randomUUID())", "result"),
    "biased_shuffle": (CHANCE, "below(i + 1)", "below(i)", "result"),
    "skipped_retry": (STUBS, "tries < 3", "tries < 2", "calls"),
    "fires_twice": (STUBS, "[1].forEach", "[1, 1].forEach", "calls"),
    "hook_order": (STUBS, "#hooks.push", "#hooks.unshift", "calls"),
    "stays_subscribed": (STUBS, "one !== hook", "one", "calls"),
    "ignored_key": (STUBS, "key(a) - key(b)", "0", "result"),
    "setter": (OBJECTS, "this.#limit = limit", "this.#limit = limit || 5", "state"),
    "alias": (OBJECTS, "[...this.rows]", "this.rows", "state"),
    "returned_object": (OBJECTS, "% 100) * 2", "% 100) * 3", "state"),
    "operator": (OBJECTS, "< other.size", "<= other.size", "result"),
    "thrown_field": (OBJECTS, 'Bad("limit")', 'Bad("max")', "error.fieldName"),
    "returned_field": (OBJECTS, 'Bad("rows")', 'Bad("row")', "result[0].fieldName"),
    "shared_rows": (OBJECTS, "[[0], [0]]", "Array(2).fill([0])", "result"),
}
SETTINGS = 'names = "camelCase"\ntypes = { datetime = "Date" }\nexplain = 0\n'
GENERATE = "generate = { cases = 60, steps = 15 }"


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("right"), SETTINGS)
    for name, (python, port) in RIGHT.items():
        project.add(name, python, port, settings=GENERATE, export="Subject")
    project.record()
    return project


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("planted"), SETTINGS + 'hosts = ["node"]')
    for name, ((python, port), old, new, _) in BUGS.items():
        assert port.count(old) == 1
        project.add(f"{name}_bug", python, port.replace(old, new), settings=GENERATE, export="Subject")
    project.record()
    return project.verify()


def test_right_ports_agree_on_node_and_in_a_browser(right):
    result = right.verify()
    assert result.exit == 0, result.text
    assert [host["name"] for host in result.suite("clock")["hosts"]] == ["python", "node", "chromium"]


def test_the_golden_files_alone_are_enough(right):
    assert right.run("record", "--check").exit == 0
    result = right.verify("--golden-only", "--host", "node")
    assert result.exit == 0, result.text


def test_they_agree_under_bun_and_firefox_too(right):
    require_firefox()
    result = right.verify("--host", "bun", "--host", "firefox")
    assert result.exit == 0, result.text


def test_exported_tests_give_the_same_surroundings(right):
    assert right.run("export", "--runner", "node", "--out", "exported").exit == 0
    # Node reads TypeScript only from 22.18 on, so the ports are compiled first.
    for name in RIGHT:
        test = right.root / "exported" / f"{name}.test.mjs"
        test.write_text(test.read_text().replace(f"{name}.ts", f"{name}.mjs"))
    compiling = [ROOT / "node_modules/.bin/esbuild", *(f"{name}.ts" for name in RIGHT), "--outdir=."]
    subprocess.run([*compiling, "--out-extension:.js=.mjs", "--log-level=error"], cwd=right.root, check=True)
    tests = [f"exported/{name}.test.mjs" for name in RIGHT]
    done = subprocess.run(["node", "--test", *tests], cwd=right.root, capture_output=True, text=True)
    assert (done.returncode, "generated-60" in done.stdout) == (0, True), done.stdout[-3000:]


def test_a_search_finds_nothing_in_right_ports(right):
    result = right.run("fuzz", "--host", "node", "--cases", "60", "--steps", "15", "--seed", "1")
    assert result.exit == 0, result.text


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_found(planted, name):
    findings = planted.findings(f"{name}_bug")
    assert {finding["kind"] for finding in findings} == {"divergence"}, planted.text
    assert any(path.startswith(BUGS[name][3]) for finding in findings for path in finding["paths"])


@pytest.mark.parametrize(
    ("name", "methods", "shortest"),
    [
        ("expiry", ["is_expired"], "wait 1800 s, is_expired()"),
        ("fires_twice", ["subscribe", "fire"], "subscribe(stub()), fire()"),
    ],
)
def test_a_bug_is_shrunk_to_a_few_lines_and_gets_its_line(project, name, methods, shortest):
    (python, port), old, new, _ = BUGS[name]
    project.configure(SETTINGS)
    settings = f"{GENERATE}\nonly = {methods}"
    project.add("bug", python, port.replace(old, new), settings=settings, export="Subject").record()
    result = project.verify("--explain", "200")
    line = next(number for number, text in enumerate(port.splitlines(), 1) if old in text)
    assert result.findings()[0]["blame"]["at"][0] == f"bug.ts:{line}", result.text
    assert shortest in " ".join(result.out.split())
