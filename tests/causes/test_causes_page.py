import json
import re
from contextlib import suppress

import pytest

from crosshost.causes import PITFALLS
from crosshost.worker.mutants.trial import Switchboard
from support import manual
from support.projects import Project

PAGE = (manual.ROOT / "docs/causes.md").read_text(encoding="utf-8")
ROWS = re.findall(r"(?m)^\|" + r" `([^`]*)` \|" * 6 + "$", PAGE)


def test_the_walk_through_works(tmp_path):
    assert manual.follow("docs/causes.md", tmp_path) == 3


def test_every_cause_has_an_example():
    assert {row[0] for row in ROWS} == {pitfall.id for pitfall in PITFALLS}


@pytest.mark.parametrize(("cause", "python", "gives", "naive_gives"), [(*row[:3], row[4]) for row in ROWS])
def test_python_gives_one_value_and_a_switch_the_other(cause, python, gives, naive_gives):
    board = Switchboard()

    def value(on):
        board.set(on, None)
        namespace = dict(board.namespace)
        exec(board.compile(f"value = {python}".encode(), "example.py"), namespace)
        return namespace["value"]

    assert eval(python) == value([]) == json.loads(gives)
    ways = next(pitfall.ways for pitfall in PITFALLS if pitfall.id == cause)
    sites = [site for _, site, _ in board.loaded["example.py"].sites]
    switched = []
    for name in [name for site in sites for name, way in site.switches.items() if way in ways]:
        with suppress(TypeError, ValueError):
            switched.append(value([name]))
    assert json.loads(naive_gives) in switched


def test_node_gives_what_the_table_says(tmp_path):
    fixes = dict.fromkeys(way.fix or pitfall.fix for pitfall in PITFALLS for way in pitfall.ways)
    helpers = "\n".join(fix.partition("\n")[2] for fix in fixes)
    pairs = ", ".join(f"[{row[3]}, {row[5]}]" for row in ROWS)
    expected = [[json.loads(row[4]), json.loads(row[2])] for row in ROWS]
    project = Project(tmp_path).add(
        "table",
        f"def values():\n    return {expected!r}\n",
        f"{helpers}\nexport const values = () => [{pairs}];\n",
        cases={"all": [[]]},
        export="values",
    )
    project.record()
    result = project.verify()
    assert result.exit == 0, result.text
