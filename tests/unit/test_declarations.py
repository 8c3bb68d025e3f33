"""Source in, the port's exports and their types out."""

import json

import pytest

from crosshost.suite.model import Port
from crosshost.toolchain.declarations.files import entry_of
from crosshost.toolchain.declarations.reader import Declarations

CLASS = "class Till { ring(cents) { return cents; } }\n"


def read(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Declarations(Port(root / next(iter(files)), "default"))


def shown(shape):
    if shape.kind == "object":
        return {name: shown(member) for name, member in shape.members.items()}
    if shape.kind in ("union", "array", "tuple"):
        return [shape.kind, *map(shown, shape.parts)]
    return shape.value if shape.kind == "literal" else shape.package or shape.name or shape.kind


@pytest.mark.parametrize(
    ("files", "export"),
    [
        ({"a.ts": CLASS + "export { Till };"}, "Till"),
        ({"a.ts": CLASS + "export { Till as Register };"}, "Register"),
        ({"a.ts": f"export default {CLASS}"}, "default"),
        ({"a.ts": CLASS + "export default Till;"}, "default"),
        ({"a.ts": f"export const Till = {CLASS}"}, "Till"),
        (
            {
                "a.ts": 'export * from "./b";',
                "b/index.ts": 'export * from "../a"; export * from "../c.js";',
                "c.ts": f"export {CLASS}",
            },
            "Till",
        ),
        ({"a.ts": 'export { default as Till } from "./b";', "b.tsx": f"export default {CLASS}"}, "Till"),
        ({"src/a.ts": 'import { Till } from "@/b"; export { Till };', "src/b.ts": f"export {CLASS}"}, "Till"),
        ({"a.ts": 'import B from "./b"; export class Till extends B {}', "b.js": f"export default {CLASS}"}, "Till"),
        ({"a.cjs": CLASS + "module.exports = { Till };"}, "Till"),
        ({"a.cjs": CLASS + "module.exports = Till;"}, "default"),
        ({"a.js": 'const { Till } = require("./b"); exports.Till = Till;', "b.js": f"exports.Till = {CLASS}"}, "Till"),
        ({"a.js": 'module.exports = { ...require("./b") };', "b.js": f"module.exports.Till = {CLASS}"}, "Till"),
        ({"a.js": "minified()", "a.d.ts": "export declare class Till { ring(cents: number): number }"}, "Till"),
    ],
)
def test_a_class_is_found_however_it_is_exported(tmp_path, files, export):
    till = read(tmp_path, files).exports[export]
    assert (till.kind, list(till.members)) == ("class", ["ring"])
    assert [parameter.name for parameter in till.members["ring"].parameters] == ["cents"]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("Size", ["union", "s", "m"]),
        ("Level", ["union", 0, 5, 6]),
        ("(typeof KINDS)[number]", ["union", "a", "b"]),
        ("(typeof Mode)[keyof typeof Mode]", ["union", "on", "off"]),
        ("Promise<ReadonlyArray<Big>>", ["array", "big.js"]),
        ("Result<Date>", ["union", {"ok": True, "value": "Date"}, {"ok": False}]),
        ("Readonly<Dated>", {"id": "string", "day": ["union", "Temporal.PlainDate", "undefined"]}),
        ('Dated["id"]', "string"),
        ("[x: number, y: null]", ["tuple", "number", "null"]),
        ("z.infer<typeof Schema>", "unknown"),
        ("Loop", ["union", "string", ["array", "unknown"]]),
    ],
)
def test_a_type_is_followed_to_what_it_stands_for(tmp_path, declared, expected):
    types = """
        export type Size = "s" | "m";
        export type Result<T> = { ok: true; value: T } | { ok: false };
    """
    source = f"""
        import type Big from "big.js";
        import {{ z }} from "zod";
        import type {{ Result, Size }} from "./types";
        enum Level {{ Low, Mid = 5, High }}
        const KINDS = ["a", "b"] as const, Mode = {{ On: "on", Off: "off" }} as const;
        interface Keyed {{ id: string }}
        interface Dated extends Keyed {{ day?: Temporal.PlainDate }}
        type Loop = string | Loop[];
        export function f(): {declared} {{}}
    """
    assert shown(read(tmp_path, {"a.ts": source, "types.ts": types}).exports["f"].result) == expected


def test_a_class_shows_what_is_public_and_whether_it_is_an_error(tmp_path):
    source = """
        class Refusal extends RangeError {}
        class Overdrawn extends Refusal {}
        export class Purse {
          #pin = 1;
          private log: string[] = [];
          constructor(readonly owner: string, private key: string, { limit = 5 } = {}) {}
          get coins(): number { return 0; }
          static empty() {}
        }
    """
    port = read(tmp_path, {"a.ts": source})
    purse = port.exports["Purse"]
    assert {name: shown(one) for name, one in purse.members.items()} == {
        "owner": "string",
        "coins": "number",
        "empty": "empty",
    }
    assert purse.parameters[2].shape.member("limit")
    assert [error.name for error in port.error_classes] == ["Refusal", "Overdrawn"]


@pytest.mark.parametrize(
    "source",
    [
        "const wrapped = callable(Till); export default wrapped;",
        "function callable<T>(c: T): T & (() => T) {}\nexport default callable(Till);",
        "export default Object.assign(Till, {});",
    ],
)
def test_a_wrapped_class_is_that_class(tmp_path, source):
    till = read(tmp_path, {"a.ts": CLASS + source}).exports["default"]
    assert (till.kind, till.name, list(till.members)) == ("class", "Till", ["ring"])


@pytest.mark.parametrize(
    "files",
    [
        {"a.ts": "interface T { ring(c: number): Date }\nconst all: T = make();\nexport const { ring } = all;"},
        {"a.ts": "const all = { go(c): Date {} };\nexport const { go: ring } = all;"},
        {"a.ts": "export const ring = memoize((c): Date => c);"},
        {"a.js": '__exportStar(require("./b"), exports);', "b.d.ts": "export function ring(c: number): Date;"},
        {"a.ts": 'export * from "./b"; export type { T } from "./b";', "b.ts": "export function ring(c): Date {}"},
    ],
)
def test_a_function_is_found_however_it_is_exported(tmp_path, files):
    assert {name: one.result.name for name, one in read(tmp_path, files).exports.items()} == {"ring": "Date"}


def test_what_a_function_returns_is_read_from_its_body_only_where_no_type_is_declared(tmp_path):
    source = """
        export function find(x) {
          if (x) { [].map(() => { return 1; }); return null; }
          return x ? find(x) : { ok: true };
        }
        export function count(x): number { return null; }
    """
    port = read(tmp_path, {"a.ts": source}).exports
    assert shown(port["find"].returned) == ["union", "null", "unknown", {"ok": True}]
    assert (shown(port["find"].result), shown(port["count"].returned)) == ("unknown", "number")


@pytest.mark.parametrize(
    "source",
    [
        'import { z } from "zod"; export const Form = z.object({ zipCode: z.string() }).strict().refine((x) => x);',
        'import * as z from "zod/v4"; const Base = z.object({}); export const Form = Base.extend({ zipCode: 1 });',
        'import * as v from "valibot"; export const Form = v.pipe(v.object({ zipCode: v.string() }), v.check(f));',
        'import { type } from "arktype"; export const Form = type({ zipCode: "string" });',
    ],
)
def test_a_schema_is_known_by_its_library(tmp_path, source):
    port = read(tmp_path, {"a.ts": source + "export const limit = Math.max(1, 2);"}).exports
    assert port["Form"].is_schema and list(port["Form"].members) == ["zipCode"]
    assert not port["limit"].is_schema


@pytest.mark.parametrize(
    ("manifest", "files", "entry"),
    [
        ({"main": "main.js"}, ["main.js", "index.js"], "main.js"),
        ({"main": "dist/all.js"}, ["dist/all.js", "src/all.ts"], "src/all.ts"),
        ({"exports": {".": {"import": {"types": "./x.d.ts", "default": "./x.mjs"}}}}, ["x.d.ts", "x.mjs"], "x.mjs"),
        ({"main": "lib/cjs/gone.js"}, ["src/index.ts"], "src/index.ts"),
        ({"main": "lib/all.js"}, ["lib/all.js"], "lib/all.js"),
        ([], ["other.ts"], None),
    ],
)
def test_a_folder_stands_for_the_source_of_its_entry_point(tmp_path, manifest, files, entry):
    read(tmp_path, dict.fromkeys(files, "") | {"package.json": json.dumps(manifest)})
    assert entry_of(tmp_path) == (entry and tmp_path / entry)


def test_static_methods_that_return_calls_of_each_other_are_read_to_an_end(tmp_path):
    source = "export class A { static f(x) { return A.g(x); } static g(x) { return x ? A.f(x) : null; } }"
    assert shown(read(tmp_path, {"a.ts": source}).exports["A"].members["g"].returned) == ["union", "unknown", "null"]
