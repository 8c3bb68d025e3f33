"""The bundle is the code that the user's own tools would run."""

import pytest

from support.projects import Project

DOUBLE_PY = "def double(n): return 2 * n"
CASES = {"one": [[3]]}


@pytest.mark.parametrize("specifier", ["./util.js", "@/util.js", "./util"])
@pytest.mark.parametrize("leftover", ["export const factor = 2;", "export const other = 1;", "not JavaScript ("])
def test_typescript_wins_over_a_leftover_beside_it(project, specifier, leftover):
    port = f'import {{ factor }} from "{specifier}"; export const double = (n: number) => factor * n;'
    project.add("f", DOUBLE_PY, port, cases=CASES, export="double").record()
    project.write("tsconfig.json", '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}')
    project.write("util.js", leftover)
    project.write("util.ts", "export const factor: number = 3;")
    assert project.verify().finding()["actual"]["result"] == 9


def test_each_module_knows_its_own_place(tmp_path):
    project = Project(tmp_path / "a folder", 'hosts = ["node", "bun"]')
    project.write("node_modules/old/index.js", 'module.exports = +require("fs").readFileSync(__dirname + "/n.txt");')
    project.write("node_modules/old/n.txt", "1000")
    project.write("node_modules/late/index.js", 'const name = "./" + "n"; module.exports = require(`${name}.json`);')
    project.write("node_modules/late/n.json", "200")
    project.write("node_modules/found/index.js", 'exports.n = +require("fs").readFileSync(require.resolve("./n.txt"));')
    project.write("node_modules/found/n.txt", "30")
    reading = (
        'import fs from "fs"; const { url } = import.meta; export default +fs.readFileSync(new URL("n.txt", url));'
    )
    project.write("lib/new.ts", reading)
    project.write("lib/n.txt", "4")
    imports = 'import a from "old"; import b from "late"; import c from "found"; import d from "./lib/new";'
    port = f"{imports} export const total = () => a + b + c.n + d;"
    project.add("f", "def total(): return 1234", port, cases={"one": [[]]}, export="total").record()
    result = project.verify()
    assert result.exit == 0, result.text


def test_the_config_is_found_from_a_subproject(project):
    project.add(cases={"one": [1]}).record()
    project.write("backend/pyproject.toml", '[project]\nname = "backend"\ndependencies = ["crosshost"]')
    assert Project.at(project.root / "backend").verify().exit == 0


VITE = {
    "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.node.json"}, {"path": "./app"},],}',
    "tsconfig.node.json": '{"include": ["vite.config.ts"], "compilerOptions": {"paths": {"@/*": ["./tools/*"]}}}',
    "app/tsconfig.json": '{ /* Bundler mode */ "extends": "../shared/base", "include": ["../src/**/*.ts"], }',
    "shared/base.json": '{"compilerOptions": {"baseUrl": "../src", // why\n "paths": {"@/*": ["none/*", "lib/*"]}}}',
    "tools/factor.ts": "export const factor = 7;",
    "src/lib/factor.ts": "export const factor = 2;",
    "src/offset.ts": "export const offset = 0;",
    "node_modules/offset/index.js": "exports.offset = 100;",
}


def test_aliases_come_from_the_referenced_config_that_includes_the_file(project):
    for name, text in VITE.items():
        project.write(name, text)
    ports = {
        "aliased": 'import { factor } from "@/factor.js";\nexport const double = (n: number) => factor * n;',
        "shadowing": 'import { offset } from "offset";\nexport const double = (n: number) => 2 * n + offset;',
        "wrong": 'import { factor } from "@/factor";\nexport const double = (n: number) => factor + n;',
    }
    for name, port in ports.items():
        project.write(f"src/{name}.ts", port)
        project.write(f"{name}.py", DOUBLE_PY)
        project.configure(f'[tool.crosshost.suites.{name}]\nreference = "{name}:double"\nport = "src/{name}.ts:double"')
        project.write_cases(name, {"some": [[3], [4], [10]]})
    project.record()
    result = project.verify()
    assert (result.finding()["suite"], result.report["gaps"]) == ("wrong", [])
    assert "+export const double = (n: number) => factor * n;" in result.out
