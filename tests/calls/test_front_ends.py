"""A port as a real front end has it: in a subfolder, with its own packages and its bundler's extras."""

import pytest

from support.pages_kit import browser, eventually
from support.projects import Project
from support.twins import assert_agrees, assert_diverges, call

# (module (func (export "add") (param i32 i32) (result i32) local.get 0 local.get 1 i32.add))
WASM = bytes.fromhex("0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b")
FILES = {
    "twice.py": "def twice(x: int) -> int: return 2 * x",
    "web/env.ts": "export const twice = (x) => x * (import.meta.env.VITE_FACTOR ?? 3) + !!import.meta.env.DEV;",
    "web/flag.ts": "declare const __FACTOR__: number;\nexport const twice = (x) => x * __FACTOR__;",
    "web/view.tsx": "export const View = () => <b>2</b>;\nexport const twice = (x: number) => 2 * x;",
    "web/wasm.ts": 'import { add } from "./add.wasm";\nexport const twice = (x) => add(x, x);',
    "web/wasm-init.ts": """
        import init from "./add.wasm?init";
        export const twice = async (x) => (await init()).exports.add(x, x);
    """,
    "web/workspace.ts": 'export * from "@shop/maths";',
    "web/package.json": '{"type": "module"}',
    "web/node_modules/doubler/package.json": '{"name": "doubler", "main": "main.js"}',
    "web/node_modules/doubler/main.js": "module.exports = { calls: 0, twice(x) { this.calls++; return 2 * x; } };",
    "packages/maths/package.json": '{"name": "@shop/maths", "exports": "./src/index.ts"}',
    "packages/maths/src/index.ts": "export const twice = (x: number) => 2 * x;",
}
SUITES = {
    "env": ("web/env.ts", """define = { "import.meta.env.VITE_FACTOR" = '"2"' }"""),
    "flag": ("web/flag.ts", 'define = { __FACTOR__ = "2" }'),
    "tsx": ("web/view.tsx", ""),
    "wasm": ("web/wasm.ts", ""),
    "wasm-init": ("web/wasm-init.ts", ""),
    "workspace": ("web/workspace.ts", ""),
    "package": ("doubler", ""),
    "empty-env": ("web/env.ts", ""),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("front"))
    for name, text in FILES.items():
        project.write(name, text)
    (project.root / "web/add.wasm").write_bytes(WASM)
    (project.root / "web/node_modules/@shop").mkdir()
    (project.root / "web/node_modules/@shop/maths").symlink_to(project.root / "packages/maths")
    for name, (port, settings) in SUITES.items():
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "twice"\nport = "{port}"\n{settings}')
        project.write_cases(name, {"some": [call("twice", 4)]})
    project.record()
    return project


@pytest.fixture(scope="module")
def verified(project):
    return project.verify("--host", "node", "--host", "chromium")


@pytest.mark.parametrize("suite", [name for name in SUITES if name != "empty-env"])
def test_it_runs_on_node_and_in_a_browser(verified, suite):
    assert_agrees(verified, suite)


def test_import_meta_env_is_there_and_empty_unless_defined(verified):
    assert_diverges(verified, "empty-env")
    assert verified.finding("empty-env")["actual"]["result"] == 12


def test_a_packed_page_checks_a_module_by_itself(project):
    assert project.run("pack", "wasm", "empty-env", "--self-check").exit == 0
    with browser() as web:
        for suite, status in (("wasm", "agree"), ("empty-env", "differ")):
            web.get((project.root / f"dist/{suite}.html").as_uri())
            panel = eventually(web, 'document.querySelector("#crosshost-verdict:not([data-status=running])")')
            assert panel.get_attribute("data-status") == status, panel.text


def test_bundling_goes_on_though_node_prints_as_it_starts(project):
    project.write("banner.cjs", 'console.log("tracing is on");')
    options = {"NODE_OPTIONS": f"--require {project.root / 'banner.cjs'}"}
    result = project.verify("wasm", "wasm-init", "--host", "node", env=options)
    assert_agrees(result, "wasm")
    assert_agrees(result, "wasm-init")
