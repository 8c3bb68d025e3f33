"""How failures become faults, with made-up explanations and no process."""

from dataclasses import dataclass, replace

from crosshost.compare.rules import Difference
from crosshost.findings import Blame, Cause, Finding, Report
from crosshost.suite.case import Case
from crosshost.triage.buckets import Bucket
from crosshost.triage.by_function import apart_by_function
from crosshost.triage.fault import Look, Strength, faults_by_look, join_findings, join_suites
from crosshost.triage.loop import find_faults
from support.made_up import failure


@dataclass(frozen=True)
class Covering:
    """Covers the cases whose names are among these letters."""

    names: str
    strength: Strength = Strength.PATCH
    key: object = None

    def covers(self, failures):
        return [one.case.name in self.names for one in failures]


def patch(names):
    return Covering(names, key=names)


def mutation(names):
    return Covering(names, Strength.EXPERIMENT, names)


def line(number):
    return Covering("", Strength.LOOK, number)


class Scripted:
    """Gives the explanations that are listed under the name of a bucket's first case, and then its look."""

    def __init__(self, known=(), functions=None, **found):
        """`functions` has, for each function of the port, the names of the cases that go wrong in it."""
        self._known, self._found, self.asked = known, found, ""
        self._function_of = {name: function for function, names in (functions or {}).items() for name in names}

    def known(self):
        return self._known

    def explain(self, bucket):
        self.asked += bucket.first.case.name
        return [*self._found.get(bucket.first.case.name, ()), Look.of(bucket)]

    def parted(self, bucket, look):
        return apart_by_function(bucket, bucket.first, lambda some: [self._function_of.get(x.case.name) for x in some])

    def concluded(self, fault, others):
        return fault


def bucket(names, path="total", call="f", dropped=0, cause=None):
    differences = (Difference(("state", path), "1", "2"),)
    failures = [failure(Case(name, [{"call": call}]), differences=differences) for name in names]
    return Bucket(failures, len(failures) + dropped, cause)


def names(faults):
    return ["".join(one.case.name for one in fault.failures) for fault in faults]


def test_one_patch_joins_failures_of_different_functions_and_paths():
    explainer = Scripted(a=[patch("abc")])
    assert names(find_faults([bucket("ab"), bucket("c", "tax", "g")], explainer)) == ["abc"]
    assert explainer.asked == "a"


def test_what_a_patch_leaves_of_a_bucket_gets_its_own_turn():
    assert names(find_faults([bucket("abc")], Scripted(a=[patch("ac")], b=[patch("b")]))) == ["ac", "b"]


def test_without_evidence_failures_stay_apart_by_function_and_path():
    buckets = [bucket("a"), bucket("b", path="tax"), bucket("c", call="g"), bucket("d")]
    assert names(find_faults(buckets, Scripted())) == names(faults_by_look(buckets)) == ["ad", "b", "c"]


def test_a_look_does_not_keep_a_like_bucket_from_its_turn():
    assert names(find_faults([bucket("a"), bucket("b")], Scripted(b=[patch("b")]))) == ["a", "b"]


def test_a_later_explanation_takes_failures_only_from_a_weaker_one():
    explainer = Scripted(a=[patch("a")], b=[mutation("b")], d=[patch("abcd")])
    assert names(find_faults([bucket(name, path=name) for name in "abcd"], explainer)) == ["a", "dbc"]


def test_a_confirmed_cause_yields_to_a_patch_and_not_to_a_mutation():
    buckets = [bucket("a"), bucket("b", cause=Cause("modulo-sign", confirmed=True))]
    assert names(find_faults(buckets, Scripted(a=[mutation("ab")]))) == ["a", "b"]
    assert names(find_faults(buckets, Scripted(a=[patch("ab")]))) == ["ab"]


def test_a_known_patch_spares_the_search():
    explainer = Scripted(known=[patch("z"), patch("a")])
    assert (names(find_faults([bucket("ab")], explainer)), explainer.asked) == (["a", "b"], "b")


def test_an_explanation_that_covers_nothing_loses_no_failure():
    assert names(find_faults([bucket("ab")], Scripted(a=[patch("z")]))) == ["ab"]


def test_one_line_joins_only_failures_that_share_a_path():
    buckets = [bucket("a"), bucket("b", call="g"), bucket("c", path="tax")]
    assert names(find_faults(buckets, Scripted(a=[line(7)], b=[line(7)], c=[line(7)]))) == ["ab", "c"]


def test_cases_that_were_not_kept_go_with_the_larger_part():
    faults = find_faults([bucket("abc", dropped=10)], Scripted(a=[patch("a")]))
    assert [fault.count for fault in faults] == [1, 12]


def test_failures_that_look_alike_are_parted_by_the_function_in_which_they_go_wrong():
    explainer = Scripted(functions={"f.ts:1": "ae", "f.ts:9": "bcf"})
    faults = find_faults([bucket("abcd", dropped=10), bucket("efg")], explainer)
    assert [(name, fault.count) for name, fault in zip(names(faults), faults, strict=True)] == [
        ("aeg", 3),
        ("bcdf", 14),
    ]


def test_an_unknown_function_parts_nothing():
    buckets = [bucket("a"), bucket("bc"), bucket("d")]
    assert names(find_faults(buckets, Scripted(functions={"f.ts:1": "c"}, a=[line(1)], b=[line(2)]))) == ["abcd"]


def test_one_edit_or_one_line_joins_what_goes_wrong_in_two_functions():
    functions = {"f.ts:1": "a", "f.ts:9": "b"}
    assert names(find_faults([bucket("ab")], Scripted(functions=functions, b=[mutation("ab")]))) == ["ba"]
    explainer = Scripted(functions=functions, a=[line(7)], b=[line(7)])
    explainer.concluded = lambda fault, others: replace(fault, blame=Blame(("f.ts:7",), False))
    assert names(find_faults([bucket("ab")], explainer)) == ["ab"]


def test_shards_keep_the_faults_of_two_functions_apart():
    places = (("a.ts:2", "a.ts:1"), ("a.ts:3", "a.ts:1"), ("a.ts:9", "a.ts:8"))
    shards = [replace(finding(), blame=Blame((at,), False, function=function)) for at, function in places]
    assert [one.count for one in join_findings(shards)] == [2, 1]


def finding(suite="one", path="state.total", at=None, diff=None):
    blame = Blame((at,), diff is not None, diff) if at else None
    return Finding(suite, "a", ("node",), "divergence", "", step=1, paths=(path,), blame=blame)


def test_shards_are_joined_by_patch_or_else_by_look():
    patched = finding(at="a.ts:1", diff="+")
    shards = [
        patched,
        replace(patched, paths=("result",)),
        finding(),
        finding(),
        finding(path="result"),
        finding("two"),
    ]
    assert [one.count for one in join_findings(shards)] == [2, 2, 1, 1]


def test_suites_are_joined_by_line_and_the_patch_is_kept():
    findings = (finding(at="a.ts:1"), finding("two", at="a.ts:1", diff="+"), finding("three"), finding("four"))
    joined = join_suites(Report(findings=findings)).findings
    assert [one.suites for one in joined] == [("two", "one"), ("three",), ("four",)]
