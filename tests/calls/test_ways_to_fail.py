"""Ports that return null or a result object where Python raises."""

import tomllib

from support.projects import Project

REFERENCE = """
class Bad(Exception):
    def __init__(self, code: str) -> None:
        self.code = code

def halve(count: int) -> int:
    if count % 2:
        raise Bad("odd")
    return count // 2

def first(words: list[str]) -> str:
    if not words:
        raise Bad("empty")
    return words[0]

def last(words: list[str]) -> str | None:
    return words[-1] if words else None
"""
PORT = """
type Result<T> = { ok: true; value: T } | { ok: false; code: string };
export const halve = (count: number): Result<number> =>
  count % 2 ? { ok: false, code: "odd" } : { ok: true, value: count / 2 };
export const first = (words: string[]): string | null => words[0] ?? null;
export const last = (words: string[]): string | null => words.at(-1) ?? null;
"""


def test_init_reads_them_from_the_types_and_wrong_ones_are_found(tmp_path):
    project = Project.at(tmp_path)
    project.write("words.py", REFERENCE)
    project.write("words.ts", PORT)
    assert project.run("init", "--reference", "words.py", "--port", "words.ts").exit == 0
    suite = tomllib.loads((tmp_path / "pyproject.toml").read_text())["tool"]["crosshost"]["suites"]["words"]
    assert suite["calls"] == {"halve": {"fails": {"ok": "ok", "value": "value"}}, "first": {"fails": "null"}}
    assert project.verify("--host", "node").exit == 0
    project.write("words.ts", PORT.replace('code: "odd"', 'code: "even"').replace("words[0] ?? null", 'words[0] ?? ""'))
    findings = project.verify("--host", "node", "--explain", "0").findings()
    assert {path for finding in findings for path in finding["paths"]} == {"error.code", "error", "result"}
