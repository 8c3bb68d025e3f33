import pickle

from crosshost.compare.remembering import RememberingComparer
from crosshost.suite.case import Case
from crosshost.suite.model import Rule
from crosshost.triage.long_runs import LongRuns
from crosshost.values.canonical import digests_of
from crosshost.values.paths import Pattern
from crosshost.values.trace import Raised, Trace
from crosshost.worker.hints.generators import SeededGenerator


def trace_of(case):
    frames = [str(command) for command in (0, *case.commands)]
    return Trace(digests_of(frames), {450: Raised(("Error",))} if len(frames) > 450 else {}, frames)


def test_only_the_same_side_on_a_beginning_of_the_same_case_is_not_run_again():
    runs, ran = LongRuns(), []

    def traces(side, *cases):
        return runs.traces(side, cases, lambda some: [ran.append(case.name) or trace_of(case) for case in some])

    whole = Case("whole", [12] * 500)
    traces("port", whole)
    cases = [
        Case("cut", [12] * 400),
        Case("ends otherwise", [12] * 399 + [1]),
        Case("other spec", [12] * 400, {"seed": 1}),
        Case("longer", [12] * 501),
    ]
    assert traces("port", *cases) == list(map(trace_of, cases))
    traces("edited port", whole)
    assert ran == ["whole", "ends otherwise", "other spec", "longer", "whole"]


def test_a_remembered_agreement_hides_no_difference():
    comparer = RememberingComparer([Rule(Pattern.parse("state.noise"), "ignore")])
    frame = '{"result":%d,"state":{"noise":%d}}'
    expected = [frame % (0, 0), frame % (1, 0), frame % (2, 0)]
    actual = [frame % (0, 5), frame % (9, 5), frame % (8, 5)]
    assert [comparer.first_disagreement(expected, actual) for _ in range(2)] == [1, 1]
    assert not comparer.agree(expected[2], actual[2])


def test_a_checkpoint_holds_a_seeded_generator_where_it_stands():
    generator = SeededGenerator(7)
    generator.random()
    loaded = pickle.loads(pickle.dumps(generator))
    assert (loaded.given_seed, loaded.random()) == (7, generator.random())
