"""A bare `init` in a package whose port has other shapes, and `init` with patterns."""

import re
import tomllib

from support.projects import Project
from support.twins import with_packages

LIBRARY = {
    "club/__init__.py": "",
    "club/mail.py": "def send(): ...",
    "club/tally.py": """
        class Tally:
            def __init__(self, is_open: bool) -> None:
                self.is_open = is_open
                self.votes = 0

            def apply(self, is_yes: bool) -> None:
                self.votes += is_yes and self.is_open

            def needs(self, is_strict: bool) -> int:
                return 1 + is_strict - self.votes
    """,
    "web/tally.ts": """
        interface State { isOpen: boolean; votes: number }
        export const newTally = (isOpen: boolean): State => ({ isOpen, votes: 0 });
        export const step = (state: State, isYes: boolean): State =>
          ({ ...state, votes: state.votes + Number(isYes && state.isOpen) });
        export const needs = (votes: number, isStrict: boolean) => 1 + Number(isStrict) - votes;
    """,
    "club/forms.py": "from pydantic import BaseModel\n\nclass Member(BaseModel, strict=True):\n    is_adult: bool",
    "web/forms.ts": 'import { z } from "zod";\nexport const memberSchema = z.object({ is_adult: z.boolean() });',
}


def project_of(root, files):
    project = with_packages(Project.at(root))
    for name, text in files.items():
        project.write(name, text)
    return project


def suites_of(project):
    return tomllib.loads((project.root / "pyproject.toml").read_text())["tool"]["crosshost"]["suites"]


def test_a_bare_init_pairs_a_reducer_and_a_schema_and_its_example_works(tmp_path):
    project = project_of(tmp_path, LIBRARY)
    result = project.run("init")
    assert result.exit == 0 and "No suite checks club.mail." in result.out, result.text
    suites = suites_of(project)
    assert suites["member"] == {"reference": "club.forms:Member", "port": "web/forms.ts:memberSchema"}
    assert suites["tally"]["calls"] == {"__init__": {"port": "newTally"}, "apply": {"port": "step", "returns": "state"}}
    assert suites["tally"]["skip"] == ["needs"]

    project.write("twins.ts", "\n".join(re.findall(r"(?:import \*|export const) .*", result.out)))
    config = (tmp_path / "pyproject.toml").read_text()
    project.write("pyproject.toml", config.replace('skip = ["needs"]', re.search(r"calls.needs = .*", result.out)[0]))
    project.record("--regenerate", "tally")
    verified = project.verify("--host", "node")
    assert verified.exit == 0, verified.text


def test_a_pattern_gets_what_its_modules_have_in_common(tmp_path):
    python = "def check_{0}(is_good: bool) -> str:\n    if not is_good:\n        raise ValueError\n    return 'x'"
    port = "export const check{0} = (good) => good ? {{ ok: true, text: 'x' }} : {{ ok: false }};"
    files = {"codes/__init__.py": "", "codes/c.py": python.format("c")}
    for name in "ab":
        files |= {f"codes/{name}.py": python.format(name), f"js/{name}.js": port.format(name.upper())}
    project = project_of(tmp_path, files)
    result = project.run("init", "codes.*", "js/*.js")
    assert result.exit == 0 and "found no file for 1 module" in result.out, result.text
    assert suites_of(project)["codes"]["fails"] == {"ok": "ok", "value": "text"}
    assert "too many arguments" in project.run("init", "codes.*", "js/a.js", "js/b.js", "js/c.js").err
