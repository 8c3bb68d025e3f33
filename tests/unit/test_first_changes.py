from crosshost.check.endings import Endings
from crosshost.check.first_changes import FirstChange, following_paths, leads_among
from crosshost.compare.rules import Comparer
from crosshost.values.canonical import write


def first(*paths, function=""):
    return FirstChange(function, 1, 1, "tick", "", {path: path for path in paths})


def summary(cases):
    return [(lead.function, list(lead.paths), len(lead.cases)) for lead in leads_among(cases)]


def test_the_path_that_differs_alone_leads_though_others_differ_more_often():
    cases = [first("hp"), first("hp", "x", "rng"), *[first("gold", "x", "y", "rng")] * 3]
    leads = leads_among(cases)
    assert summary(cases) == [("", ["gold", "x", "y"], 3), ("", ["hp"], 2)]
    assert following_paths(cases, leads) == [("rng", 4)]


def test_each_function_has_its_own_lead_and_a_result_never_is_one():
    cases = [first("result", "state.n", function="take"), *[first("state.n", function="put")] * 2]
    assert summary(cases) == [("put", ["state.n"], 2), ("take", ["state.n", "result"], 1)]


def test_endings_give_the_top_level_quantities_that_differ():
    endings = Endings(Comparer())

    def frame(score, cash, noise):
        state = {"score": score, "cash": {"#decimal": cash}, "rngState": noise, "won": noise > 1, "at": [noise], "n": 1}
        return write({"result": None, "state": state}).decode()

    endings.add("a", frame(10, "1.50", 1), frame(14, "1.75", 2))
    endings.add("b", frame(5, "2", 1), frame(4, "2", 3))
    endings.add("c", frame(100, "2", 1), frame(100, "2", 4))
    assert endings.cases == 3
    assert list(endings.lines()) == [
        'state.score: higher in 1 case, lower in 1 case, on average 7.5 → 9; the largest change is 10 → 14 in "a"',
        'state.cash: 1.50 → 1.75 in "a"',
    ]
