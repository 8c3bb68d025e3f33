"""Python's signatures and the port's source in, `fails`, `keywords` and the functions for a class out."""

import pytest

from crosshost.commands.conventions.failures import ways_to_fail
from crosshost.commands.conventions.free_functions import free_functions
from crosshost.commands.conventions.keywords import keyword_styles
from crosshost.commands.conventions.places import Place
from crosshost.commands.conventions.state import class_variable_paths
from crosshost.suite.conventions import Conventions
from crosshost.suite.interface import Operation
from crosshost.suite.model import Port
from crosshost.suite.outline import CONSTRUCTOR, STATE, Outline, Signature, Step, Use
from crosshost.toolchain.declarations.reader import Declarations


@pytest.fixture
def exports(tmp_path):
    def read(source):
        (tmp_path / "port.ts").write_text(source)
        return Declarations(Port(tmp_path / "port.ts", "default")).exports

    return read


def signature(*parameters, gives=("None",), fields=(), may_raise=True):
    uses = [*(Use(None, (), kind) for kind in gives), *(Use(None, (Step(name),), "bool") for name in fields)]
    return Signature(parameters, tuple(uses), required=len(parameters), may_raise=may_raise)


TEXT = signature(gives=["str"])
OK = {"ok": "ok", "value": "value"}


@pytest.mark.parametrize(
    ("python", "port", "expected"),
    [
        (TEXT, ": { ok: true; value: string } | { ok: false; code: string } {}", [OK]),
        (
            TEXT,
            ": { error?: Error } & ({ isValid: true; text: string; isNew: boolean } | { isValid: false }) {}",
            [{"ok": "isValid", "value": "text"}],
        ),
        (TEXT, ": { success: boolean; data?: string; error?: string } {}", [{"ok": "success", "value": "data"}]),
        (TEXT, ": Promise<{ data?: string; error?: Error }> {}", [{"error": "error", "value": "data"}]),
        (TEXT, " { if (x) return { ok: false, why: 1 }; return { ok: true, value: x }; }", [OK]),
        (signature(), ": { ok: true } | { ok: false } {}", [OK]),
        (TEXT, ": string | undefined {}", ["null"]),
        (TEXT, " { if (x) return null; return x; }", ["null"]),
        # Each of these would hide a difference, or make one up.
        (TEXT, " { return x[0]; }", []),
        (TEXT, ": string { return null; }", []),
        (signature(gives=["str", "None"]), ": string | null {}", []),
        (signature(gives=["str"], may_raise=False), ": string | null {}", []),
        (signature(gives=["Verdict"], fields=["ok"]), ": { ok: true; value: 1 } | { ok: false } {}", []),
        (TEXT, ": { isAdmin: true; name: string } | { isAdmin: false } {}", []),
    ],
)
def test_a_way_to_fail_is_read_from_the_result(exports, python, port, expected):
    assert ways_to_fail(python, exports(f"export function f(x){port}")["f"].returned) == expected


def test_a_function_that_the_suite_s_keywords_do_not_fit_gets_its_own(exports):
    port = exports("""
        export function make(options: { size: number; step: number }, isCached = false) {}
        export function cut(size: number, step: number) {}
    """)
    signatures = dict.fromkeys(port, signature("size", "step"))
    placed = {"options": dict.fromkeys(port, 2), "all": dict.fromkeys(port, 0)}
    styles, exceptions, _ = keyword_styles(signatures, port, placed)
    assert (list(styles), exceptions) == (["options"], {"make": ("all", "make({ size, step })")})


CART = """
    interface State { items: string[]; limit: number }
    export function newCart(limit: number): State {}
"""


def paired(port, **methods):
    state = Signature((), tuple(Use(None, (Step(name),), "int") for name in ("limit", "full")))
    outline = Outline(methods | {CONSTRUCTOR: signature("limit"), STATE: state}, ())
    ways = free_functions("Cart", outline, [Operation(name, name) for name in methods], port)
    return [(way.maker, {name: twin for name, (twin, _) in way.twins.items()}, way.returns) for way in ways]


def test_functions_over_a_state_pair_by_name_and_a_lone_reducer_by_its_parameters(exports):
    port = exports(
        CART
        + """
        export function addItemToCart(cart: State, sku: string): State {}
        export function cartTotal(cart: Readonly<State>): number {}
        export function isFull(cart: State): boolean {}
        export function pop(cart: State): { state: State; item: string } {}
        export function clear(cart: State): void {}
        export function reduce(cart: State, action: string): State {}
    """
    )
    methods = {"add_item": signature("sku"), "apply": signature("action"), "clear": signature()}
    ((maker, twins, returns),) = paired(port, total=TEXT, pop=TEXT, **methods)
    assert maker == "newCart"
    assert twins == {
        "add_item": "addItemToCart",
        "total": "cartTotal",
        "full": "isFull",
        "pop": "pop",
        "clear": "clear",
        "apply": "reduce",
    }
    assert returns == {"add_item": "state", "apply": "state", "pop": {"state": "state", "value": "item"}}


def test_reducers_that_fit_several_methods_pair_with_none(exports):
    port = exports(CART + "export function put(cart: State, sku: string): State {}")
    assert paired(port, add=signature("sku"), remove=signature("sku")) == []


def test_a_namesake_that_takes_something_else_first_is_no_twin(exports):
    assert paired(exports(CART + "export function total(items: string[]): number {}"), total=TEXT) == []


def test_only_a_class_variable_that_the_port_has_as_a_field_is_ignored(exports):
    shape = exports("export function f(): { kind: string; sides: number; extra: 1 } {}")["f"].result
    use = Use(None, (Step("all_shapes"), Step()), "Square", class_variables=("kind", "registry"))
    places = [Place(use, shape, "", "", "", label) for label in ("self.all_shapes[]", "copy().all_shapes[]")]
    assert list(class_variable_paths(places, Conventions(names="camelCase"))) == ["state.allShapes[*].kind"]
