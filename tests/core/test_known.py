import pytest

from support.projects import Project, counter_ts

CASES = {"fine": [1], "seven": [1, 7, 2], "seven-again": [7]}
WRONG = counter_ts("if (command === 7) command++")


def known(*filters):
    return "known = [" + ", ".join(f'{{ reason = "policy {n}", {it} }}' for n, it in enumerate(filters)) + "]"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("known"))

    def add(name, port, *filters):
        project.add(name, port=port, cases=CASES, settings=known(*filters))

    two_paths = counter_ts("if (command === 7) { this.total += 8; return false }")
    add("by_path", WRONG, 'paths = ["state.total"]')
    add("by_case", WRONG, 'cases = ["seven*"], hosts = ["node"]')
    add("one_case", WRONG, 'cases = ["seven"]')
    add("part", two_paths, 'paths = ["state"]')
    add("together", two_paths, 'paths = ["state"]', 'paths = ["result"]')
    add("other_host", WRONG, 'hosts = ["bun"]')
    add("other_cause", WRONG, 'cause = "utf16"')
    add("gone", counter_ts(), 'paths = ["state"]')
    add("unwatched", counter_ts(), 'hosts = ["bun"]')
    add("crashes", counter_ts("if (command === 7) process.exit(1)"), 'hosts = ["node"]')
    add("flaky", counter_ts("if (command === 7) command += Number(process.hrtime.bigint())"), 'hosts = ["node"]')
    later = "if (command === 7) { this.total += 7; return false } if (command === 2) command++"
    add("later", counter_ts(later), 'paths = ["result"]')
    parted = counter_ts("if (command === 7) command++; if (command === 2) return this.total += 2, null")
    add("parted", parted, 'paths = ["state.total"]')
    at_once = counter_ts("if (command === 2) missing()", snapshot="{ total: this.total + 1 }")
    add("parted_at_once", at_once, 'paths = ["state.total"]')
    add("typo", counter_ts("if (command === 2) missing()"), 'cause = "one-side-raises"')
    add(
        "dies_later",
        counter_ts("if (command === 2) process.exit(1); if (command === 7) command++"),
        'paths = ["state"]',
    )
    project.record()
    return project


@pytest.fixture(scope="module")
def result(project):
    return project.verify()


@pytest.mark.parametrize("suite", ["by_path", "by_case", "together"])
def test_a_known_difference_is_counted_apart(result, suite):
    assert result.findings(suite) == []
    assert {known["count"] for known in result.suite(suite)["known"]} == {2}
    assert [finding["count"] for finding in result.report["known"] if finding["suite"] == suite] == [2]


def test_a_run_with_only_known_differences_passes(project):
    result = project.verify("by_path", "--junit", "junit.xml")
    assert (result.exit, result.report["status"]) == (0, "agree")
    assert "known difference in 2 cases: policy 0" in result.out
    assert 'skipped="1"' in (project.root / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("suite", "kind", "case", "step"),
    [
        ("one_case", "divergence", "seven-again", 1),
        ("part", "divergence", "seven", 2),
        ("other_host", "divergence", "seven", 2),
        ("other_cause", "divergence", "seven", 2),
        ("crashes", "crash", "seven", 2),
        ("flaky", "flaky", "seven", 2),
        ("later", "divergence", "seven", 3),
        ("parted", "divergence", "seven", 3),
        ("parted_at_once", "divergence", "seven", 3),
        ("typo", "divergence", "seven", 3),
        ("dies_later", "crash", "seven", 3),
    ],
)
def test_it_excuses_nothing_else(result, suite, kind, case, step):
    finding = result.finding(suite)
    assert (finding["kind"], finding["case"], finding["step"]) == (kind, case, step)


def test_a_finding_says_when_it_may_follow_from_a_known_difference(result):
    assert result.finding("later")["nextStep"] == ""
    assert "had parted the states" in result.finding("parted")["nextStep"]


def test_a_known_cause_does_not_excuse_a_later_step_at_the_same_path(tmp_path):
    port = "export const f = (n: number) => (n === 5 ? 0 : (n / 3) * (1 + 2 ** -52));"
    cases, settings = {"calls": [[1], [2], [5]]}, known('cause = "float-noise"')
    project = Project(tmp_path).add("f", "def f(n): return n / 3", port, cases=cases, export="f", settings=settings)
    project.record()
    assert project.verify().finding()["step"] == 3


def test_one_that_no_longer_occurs_fails_a_full_run(result):
    assert result.finding("gone")["kind"] == "unused-known"
    assert result.findings("unwatched") == []


def test_every_failure_is_held_against_a_known_cause_however_many_there_are(tmp_path):
    python = "def f(n):\n    return [n / 3, 'x' * 500_000]"
    port = "export const f = (n: number) => [n === 55 ? 0 : (n / 3) * (1 + 2 ** -52), 'x'.repeat(500_000)];"
    cases = {f"call-{n}": [[n]] for n in range(1, 56)}
    project = Project(tmp_path).add(
        "big", python, port, cases=cases, export="f", settings=known('cause = "float-noise"')
    )
    project.record()
    result = project.verify()
    assert (result.finding()["case"], result.suite("big")["known"][0]["count"]) == ("call-55", 54)
