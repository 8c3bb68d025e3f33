"""Differences that a glance at the result would miss: aliasing, changed arguments, order, and a getter's error."""

import pytest

from support.twins import Twin, assert_agrees, assert_diverges, call, faults_of, recorded_twins

TWINS = {
    "prefixes": Twin(
        "def prefixes(items: list[int]):\n    for n in range(len(items)): yield items[: n + 1]",
        "export function* prefixes(all) { const run = []; for (const one of all) { run.push(one); yield [...run]; } }",
        faults={"reused_buffer": ("[...run]", "run")},
    ),
    "lone": Twin(
        "def ranked(items: list[int]) -> list[int]: return sorted(items)",
        "export const ranked = (items) => [...items].sort((a, b) => a - b);",
        member="ranked",
        faults={"lone_in_place": ("[...items]", "items")},
    ),
    "pile": Twin(
        """
        class Pile:
            def __init__(self, cards: list[int]): self.cards = cards[::-1]
            def put(self, card: int) -> None: self.cards.append(card)
        """,
        """
        export class Pile {
          constructor(cards) { this.cards = [...cards].reverse(); }
          put(card) { this.cards.push(card); }
        }
        """,
        member="Pile",
        faults={"constructor_changes": ("[...cards].reverse()", "[...cards.reverse()]")},
    ),
    "tray": Twin(
        """
        class Tray:
            def __init__(self, cups: list[int]): self.cups = list(cups)
            def put(self, cup: int) -> None: self.cups.append(cup)
        """,
        "export class Tray { constructor(cups) { this.cups = [...cups]; } put(cup) { this.cups.push(cup); } }",
        member="Tray",
        faults={"constructor_keeps": ("[...cups]", "cups")},
    ),
    "ordered": Twin(
        """
        from collections import OrderedDict
        from dataclasses import dataclass
        @dataclass
        class Page:
            by_rank: list[OrderedDict[int, int]]
        def page(n: int) -> Page: return Page([OrderedDict([(2, n), (1, n)])])
        def unhinted(n: int):
            table = OrderedDict(b=n, a=n)
            return table
        def plain(n: int) -> dict[str, int]: return {"b": n, "a": n}
        """,
        """
        export const page = (n) => ({ byRank: [new Map([[2, n], [1, n]])] });
        export const unhinted = (n) => ({ b: n, a: n });
        export const plain = (n) => new Map([["a", n], ["b", n]]);
        """,
        faults={"order_in_field": ("[2, n], [1, n]", "[1, n], [2, n]"), "order_unhinted": ("b: n, a: n", "a: n, b: n")},
    ),
    "recent": Twin(
        """
        from collections import OrderedDict
        class Recent:
            def __init__(self): self.entries = OrderedDict()
            def touch(self, key: bool) -> None:
                self.entries[str(key).lower()] = 1
                self.entries.move_to_end(str(key).lower())
        """,
        """
        export class Recent {
          entries = new Map();
          touch(key) { this.entries.delete(`${key}`); this.entries.set(`${key}`, 1); }
        }
        """,
        member="Recent",
        faults={"order_in_state": ("this.entries.delete(`${key}`);", "")},
    ),
    "shelf": Twin(
        """
        class Bare(Exception): pass
        class Shelf:
            def __init__(self): self.books = []
            def put(self, book: int) -> None: self.books.append(book)
            @property
            def first(self) -> int:
                if not self.books: raise Bare
                return self.books[0]
        """,
        """
        class Bare extends Error {}
        export class Shelf {
          books = [];
          put(book) { this.books.push(book); }
          get first() { if (!this.books.length) throw new Bare(); return this.books[0]; }
        }
        """,
        'errors = { Bare = "Bare" }',
        member="Shelf",
        faults={"getter_typo": ("new Bare()", "new Bear()"), "getter_class": ("new Bare()", "new RangeError()")},
    ),
    "further": Twin(
        """
        def _cut(text, max_size=9): return text[:max_size]
        def cut(text, **options): return _cut(text, **options)
        def tag(**attributes): return sorted(attributes)
        """,
        """
        export const cut = (text, { maxSize = 9 } = {}) => text.slice(0, maxSize);
        export const tag = (attributes) => Object.keys(attributes).sort();
        """,
        cases={"both": [call("cut", "abc", max_size=2), call("tag", data_id=1)]},
        generate="",
    ),
    "private": Twin(
        """
        class Door:
            def __init__(self): self._code = "".join(reversed("emases-nepo"))
            def knock(self, code: str) -> int: return len(code.encode()) and 1
        """,
        "export class Door { knock(code) { return code ? 1 : 0; } }",
        member="Door",
        generate="{ cases = 40, steps = 20 }",
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = recorded_twins(tmp_path_factory.mktemp("differs"), TWINS)
    project.result = project.verify()
    return project


@pytest.mark.parametrize("suite", TWINS)
def test_a_correct_port_agrees(project, suite):
    assert_agrees(project.result, suite)


@pytest.mark.parametrize("suite", faults_of(TWINS))
def test_the_difference_is_found(project, suite):
    assert_diverges(project.result, suite)


@pytest.mark.parametrize(
    ("suite", "path"),
    [
        ("lone_in_place", "state"),
        ("constructor_keeps", 'state["#arguments"]'),
        ("order_in_field", 'result.byRank[0]["#order"]'),
        ("getter_class", "error.first"),
    ],
)
def test_the_finding_says_where(project, suite, path):
    assert project.result.findings(suite)[0]["paths"][0].startswith(path)


def test_a_private_attribute_is_never_drawn_as_an_argument(project):
    assert "open-sesame" not in project.golden("private").read_text()


def test_the_golden_file_alone_tells_a_getters_class(project):
    assert project.run("verify", "getter_class", "--golden-only").exit == 1
    assert project.run("verify", "shelf", "--golden-only").exit == 0
