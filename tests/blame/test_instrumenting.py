"""No rewritten copy acts otherwise than the code as it is written."""

from pathlib import Path

from benchmarks.instrumented import outcomes
from crosshost.hosts.session import Session
from crosshost.suite.config import load_project
from crosshost.toolchain.own_sources import own_sources
from support.manual import ROOT
from support.projects import Project

ZOO = Path(__file__).with_name("zoo")
# Of the reference and of the port, without the trial edits that are switched on.
COPIES = 11


def problems(config, *names, **options):
    found = list(outcomes(config, names, **options))
    assert all(sum(one.suite == name for one in found) >= COPIES for name in names)
    return [": ".join(one) for one in found if one.problem]


def test_awkward_syntax(project):
    view = (ZOO / "view.tsx.txt").read_bytes()
    ports = {
        "awkward.ts": (ZOO / "awkward.ts.txt").read_bytes(),
        "view.tsx": view,
        "windows.tsx": b"\xef\xbb\xbf" + view.replace(b"\n", b"\r\n"),
    }
    python = (ZOO / "awkward.py.txt").read_bytes()
    for file, code in ports.items():
        name = Path(file).stem
        (project.root / file).write_bytes(code)
        (project.root / f"{name}.py").write_bytes(
            b"\xef\xbb\xbf" + python.replace(b"\n", b"\r\n") if name == "windows" else python
        )
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}"\nport = "{file}"\nonly = ["run"]')
        project.write_cases(name, {"numbers": [{"call": "run", "args": [n]} for n in (0, 1, 2, 5, 9)]})
    project.record()
    assert problems(project.root / "pyproject.toml", "awkward", "view", "windows", switches=1000) == []


def test_the_four_systems():
    names = ("ashdeck", "tutorial", "funnel", "story")
    assert problems(ROOT / "pyproject.toml", *names, cases=2, steps=20, switches=3) == []


def test_the_example_with_decimals_and_dates():
    assert problems(ROOT / "examples/hire/pyproject.toml", "rates", "booking", cases=4, switches=3) == []


def test_installed_npm_packages_are_not_the_ports_own(tmp_path):
    project = Project(tmp_path / "app")
    modules = project.root / "node_modules"
    folders = {
        "plain": modules / "plain",
        "pnpm": modules / ".pnpm/pnpm@1/node_modules/pnpm",
        "stored": tmp_path / "store/stored",
        "workspace": project.root / "packages/workspace",
    }
    for name, folder in folders.items():
        folder.mkdir(parents=True)
        (folder / "package.json").write_text("{}")
        (folder / "index.js").write_text('import "plain"; export default 1' if name == "pnpm" else "export default 1")
        if name != "plain":
            (modules / name).symlink_to(folder)
    project.write("m.py", "")
    project.write("port.ts", "".join(f'export {{ default as {name} }} from "{name}"\n' for name in folders))
    for suite, port in (("file", "port.ts"), ("package", "pnpm")):
        project.configure(f'[tool.crosshost.suites.{suite}]\nreference = "m"\nport = "{port}"')
    loaded = load_project(project.root / "pyproject.toml")
    with Session(loaded) as session:
        own = {name: set(own_sources(session.bundler.port(one, "node"), one)) for name, one in loaded.suites.items()}
    assert own == {
        "file": {project.root / "port.ts", folders["workspace"] / "index.js"},
        "package": {folders["pnpm"] / "index.js"},
    }
