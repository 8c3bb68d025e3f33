"""Source in, the port's exports and their types out."""

import pytest

from crosshost.suite.model import Port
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
