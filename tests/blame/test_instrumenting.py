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


def install(folder, name, code):
    """As `pip install --target` leaves a package."""
    (folder / f"{name}-1.0.dist-info").mkdir(parents=True)
    (folder / f"{name}-1.0.dist-info" / "RECORD").write_text(f"{name}.py,sha256=x,1\n")
    (folder / f"{name}.py").write_text(code)


def test_blame_goes_on_without_the_files_that_it_cannot_trace(tmp_path):
    project = Project(tmp_path, 'hosts = ["node"]\npythonpath = [".", "libs"]')
    install(tmp_path / "libs", "helper", "def same(n):\n    return n if n < 99 else -n\n")
    python = "from helper import same\n\ndef bump(n: int) -> int:\n    return same(n) + 2\n"
    install(tmp_path / "libs", "bumping", python)
    (tmp_path / "latin.ts").write_bytes(b"export const latin = () => 0\n// caf\xe9\n")
    project.write("large.ts", f"export const large = () => 0\n/* {'x' * 2**20} */\n")
    project.write("misread.ts", "export function misread() {\n  const f = () => () => {}\n  [1].at(0)\n  return 0\n}")
    project.write("vain.ts", "export function vain() {\n  return String(vain).length > 100 ? 1 : 0\n}")
    imports = "; ".join(f'import {{ {name} }} from "./{name}"' for name in ("latin", "large", "misread", "vain"))
    body = "if (n < 0) n += latin() // none\n  n += large() + misread() + vain()\n  return n + 3"
    project.write("port.ts", f"{imports}\nexport function bump(n: number) {{\n  {body}\n}}\n")
    project.configure('[tool.crosshost.suites.s]\nreference = "bumping"\nport = "port.ts"\nonly = ["bump"]')
    project.write_cases("s", {"few": [{"call": "bump", "args": [n]} for n in (1, -2, 7)]})
    project.record()
    result = project.verify()
    assert result.finding()["blame"]["at"][0] == "port.ts:5"
    for note in (
        "latin.ts: line 2 is not UTF-8",
        "large.ts: too large",
        "misread.ts: its rewritten copy doesn't build",
        "vain.ts: it acts otherwise",
    ):
        assert f"blame could not trace {note}" in " ".join(result.text.split())
    # The one branch is that of the package that `reference` names.
    assert "(1 of 1)" in result.text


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


def test_a_port_that_loops_as_it_loads_is_traced_after_a_hang(project):
    python = "def f(n):\n    while n < 5:\n        n += 1\n    return n\n"
    port = """const table = [0];
    const fill = () => { for (let at = 1; at < 9; at++) table.push(at); };
    fill();
    export function f(n: number) {
      while (n < table[5]) {
        n -= 1;
      }
      return n;
    }"""
    project.add("f", python, port, cases={"low": [[1]], "high": [[7]]}, export="f", settings="timeout = 2").record()
    result = project.verify()
    assert result.finding()["blame"]["at"][0] == "f.ts:6" and "could not" not in result.out, result.text
