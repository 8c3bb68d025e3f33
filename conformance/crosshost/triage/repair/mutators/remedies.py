"""Causes that are confirmed by their own fix: the port is edited, and then agrees. A new one is a function here."""

import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from tree_sitter import Node

from crosshost.causes.shapes import Binary, Call, Index, Member, Other, Shape, bare, grouped, shape_of
from crosshost.toolchain.probes.syntax import condition_of, enclosing_function, field, file_text, text_of

Rewrite = Callable[[Shape, Node], Iterator[str]]
_LOCAL = re.compile(r"(get|set)(FullYear|Month|Date|Day|Hours|Minutes)")
_ORDERS_IN = ("return_statement", "arrow_function")
_ROUNDINGS = ("ROUND_HALF_EVEN", "ROUND_HALF_UP", "ROUND_DOWN", "ROUND_UP", "ROUND_FLOOR", "ROUND_CEIL")


class Remedy(NamedTuple):
    id: str
    why: str
    # Gives what might stand in a node's place. $name is a function of js/helpers/python-like.ts.
    rewrite: Rewrite
    # Whether its fix also swallows a wrong index or a missing value that comes from another line.
    may_hide: bool = False
    # For a setting, which stands outside all functions: what the expected frame must show for it to be tried.
    sign: re.Pattern[str] | None = None
    # The kinds of value that it is about, with "?" for one that no trace shows. On others it helps only by accident.
    kinds: tuple[str, ...] = ()


REMEDIES: list[Remedy] = []


def _remedy(
    id: str, why: str, *, may_hide: bool = False, sign: str = "", kinds: tuple[str, ...] = ()
) -> Callable[[Rewrite], None]:
    pattern = re.compile(sign) if sign else None
    return lambda rewrite: REMEDIES.append(Remedy(id, why, rewrite, may_hide, pattern, kinds))


@_remedy("modulo-sign", "Python's remainder takes the divisor's sign, JavaScript's the dividend's.")
def _modulo_sign(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "%", right):
            yield f"$mod({bare(left)}, {bare(right)})"
        case Other("augmented_assignment_expression", text) if "%=" in text:
            target, _, value = map(str.strip, text.partition("%="))
            yield f"{target} = $mod({target}, {value})"


def _is_rounded(node: Node) -> bool:
    call = node.parent and node.parent.parent
    return bool(call) and text_of(call and field(call, "function")) in ("Math.ceil", "Math.round", "Math.trunc")


@_remedy("floor-division", "Python's // rounds down. JavaScript's / doesn't round, and Math.trunc rounds toward zero.")
def _floor_division(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(_, "/", _) if not _is_rounded(node):
            yield f"Math.floor({text_of(node)})"
        case Call("Math", "trunc", [value]) | Call("", "parseInt", [value]) | Binary(value, "|", "0") if "/" in value:
            yield f"Math.floor({bare(value)})"
        case Other("augmented_assignment_expression", text) if "/=" in text:
            target, _, value = map(str.strip, text.partition("/="))
            yield f"{target} = Math.floor({target} / {grouped(value)})"


@_remedy(
    "floor-division",
    "Python's // takes the exact quotient of two fractions, so 6 // 0.2 is 29. Dividing first rounds it up to 30.",
)
def _exact_floor_division(shape: Shape, node: Node) -> Iterator[str]:
    if shape[:2] == ("Math", "floor") and (listed := field(node, "arguments")) and listed.named_children:
        match shape_of(listed.named_children[0]):
            case Binary(left, "/", right):
                yield f"$floorDiv({bare(left)}, {bare(right)})"


@_remedy(
    "half-rounding", "Python rounds a half to the even neighbour. Math.round sends it up, and toFixed away from zero."
)
def _half_rounding(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "/", scale) if found := re.fullmatch(rf"Math\.round\((.*) \* {re.escape(scale)}\)", left):
            yield from [f"$roundHalfEven({found[1]}, {len(scale) - 1})"] * bool(re.fullmatch("10+", scale))
        case Call("Math", "round", arguments):
            yield f"$roundHalfEven({', '.join(arguments)})"
        case Call(number, "toFixed", [digits]):
            yield f"$roundHalfEven({bare(number)}, {digits}).toFixed({digits})"


@_remedy(
    "decimal-rounding",
    "Python rounds the decimal digits, and the port the nearest binary fraction: that of 2.675 lies just below it.",
)
def _decimal_rounding(shape: Shape, node: Node) -> Iterator[str]:
    for half_even in ("", ", true"):
        match shape:
            case Call(number, "toFixed", [digits]):
                yield f"$roundAsDecimal({bare(number)}, {digits}{half_even}).toFixed({digits})"
            case Binary(left, "/", scale) if found := re.fullmatch(r"Math\.round\((.*) \* (10+)\)", left):
                yield from [f"$roundAsDecimal({found[1]}, {len(scale) - 1}{half_even})"] * (found[2] == scale)


@_remedy(
    "rounding-mode",
    "The two sides round by different rules. Python's Decimal takes a half to the even neighbour unless told "
    "otherwise, and JavaScript's libraries take it up.",
)
def _rounding_mode(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Member(library, mode) if mode.startswith("ROUND_"):
            yield from (f"{library}.{other}" for other in _ROUNDINGS if other != mode)
        case Call(number, "toDecimalPlaces" | "toDP" | "toFixed" | "decimalPlaces" | "dp" as name, [digits]):
            yield from (
                f"{number}.{name}({digits}, {library}.{mode})"
                for library in _decimal_classes(file_text(node))
                for mode in _ROUNDINGS
            )
        case Call(number, "round", [digits]) if number != "Math":
            yield from (
                f"{number}.round({digits}, {library}.roundHalfEven)" for library in _decimal_classes(file_text(node))
            )


@_remedy(
    "decimal-precision",
    "Python's Decimal keeps 28 significant digits of each result, and rounds a half to the even neighbour. "
    "decimal.js keeps 20 and rounds it up, unless told otherwise.",
    sign=r"\d[\d.]{17}",
)
def _decimal_precision(shape: Shape, node: Node) -> Iterator[str]:
    text = text_of(node)
    if node.type == "pair" and text_of(field(node, "key")) == "precision":
        yield "precision: 28"
    elif node.type == "import_statement" and "decimal.js" in text and "precision:" not in file_text(node):
        for library in _decimal_classes(text):
            for rounding in ("", f", rounding: {library}.ROUND_HALF_EVEN"):
                yield f"{library}.set({{ precision: 28{rounding} }}){';' * text.endswith(';')}"


def _decimal_classes(source: str) -> list[str]:
    return re.findall(r"""import (?:{ )?(\w+)(?: })? from ["'](?:decimal|big|bignumber)\.js""", source)


@_remedy("negative-zero", "Python writes the sign of a negative zero, as in -0.00. JavaScript leaves it out.")
def _negative_zero(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(number, "toFixed", [digits]):
            yield f"$signedFixed({bare(number)}, {digits})"


@_remedy("unsafe-integer", "Python's integers are exact at any size. A JavaScript number loses digits beyond 2^53.")
def _unsafe_integer(shape: Shape, node: Node) -> Iterator[str]:
    def exact(part: Node | None) -> str:
        match part and shape_of(part):
            case Binary(_, "+" | "-" | "*" | "%" | "**" as operator, _) if part:
                return f"{exact(field(part, 'left'))} {operator} {exact(field(part, 'right'))}"
            case Other("parenthesized_expression", _) if part:
                return f"({exact(part.named_children[0])})"
        return f"{text_of(part)}n" if text_of(part).replace("_", "").isdecimal() else f"BigInt({text_of(part)})"

    if isinstance(shape, Binary) and shape.operator in "+-*%" and "*" in text_of(node):
        yield from (f"Number({exact(node)})", exact(node))
        # Math.imul also drops fractions, which would mend other mistakes under this name.
        is_32_bit = re.search(r">>|[^&|][&|^][^&|]|2 \*\* 32|4294967296", text_of(enclosing_function(node)))
        if is_32_bit and shape.operator == "*":
            yield f"Math.imul({bare(shape.left)}, {bare(shape.right)})"


@_remedy("pow", "In JavaScript, ^ is no power, and a power loses digits before its remainder is taken.")
def _power(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "^", right):
            yield f"{grouped(left)} ** {grouped(right)}"
        case Binary(left, "%", modulus) if found := re.fullmatch(
            r"Math\.pow\((.+), (.+)\)|\(?(\w+) \*\* (\w+)\)?", left
        ):
            yield f"$modPow({found[1] or found[3]}, {found[2] or found[4]}, {bare(modulus)})"
        case Call("Math", "pow", [base, exponent, modulus]):
            yield f"$modPow({base}, {exponent}, {modulus})"


@_remedy(
    "sort-order",
    "Python orders numbers by value, texts by code point and lists item by item. "
    "JavaScript's sort() orders all of them as text, and localeCompare follows a dictionary.",
)
def _sort_order(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "sort" | "toSorted" as name, []):
            yield from (f"{items}.{name}((a, b) => a - b)", f"{items}.{name}($compareValues)")
        case Call(left, "localeCompare", [right, *_]):
            yield f"$compareValues({left}, {right})"


@_remedy(
    "comparator", "A comparator must give a negative number, zero or a positive one. This one doesn't for all items."
)
def _comparator(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "sort" | "toSorted" as name, [function]):
            if found := re.fullmatch(r"(\(.*?\) =>) \(?([\w.\[\]]+) ([<>]=?|-) ([\w.\[\]]+)\)?( \? .*)?", function):
                # A comparator that only runs the wrong way is a plain slip, and has another cause than this.
                is_downward = found[3].startswith("<") != (found[5] or "").startswith(" ? -")
                orders = [found.group(2, 4), found.group(4, 2)]
                for first, second in [orders[is_downward]] if found[5] or found[3] == "-" else orders:
                    yield f"{items}.{name}({found[1]} $compareValues({first}, {second}))"
        case Binary(left, "-", right) if "." in left and left.partition(".")[2] == right.partition(".")[2]:
            yield from [f"$compareValues({left}, {right})"] * bool(node.parent and node.parent.type in _ORDERS_IN)


@_remedy("utf16", "Python counts code points. JavaScript counts UTF-16 units, and an emoji is two of them.")
def _utf16(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Member(text, "length") if not text.startswith("["):
            yield f"[...{text}].length"
        case Call(text, "split", ['""' | "''"]):
            yield f"[...{text}]"
        case Call(text, "slice", arguments):
            yield f'[...{text}].slice({", ".join(arguments)}).join("")'


@_remedy(
    "truthiness",
    "Python takes an empty list or dict as false. In JavaScript it is true.",
    kinds=("list", "object", "set", "?"),
)
def _truthiness(shape: Shape, node: Node) -> Iterator[str]:
    if _is_tested(shape, node):
        yield from (f"{text_of(node)}.length", f"$isTruthy({text_of(node)})")


@_remedy(
    "truthiness",
    "The reference asks only whether a value is there. This test also takes 0, false and an empty text as missing.",
)
def _presence(shape: Shape, node: Node) -> Iterator[str]:
    operand = field(node, "argument")
    if text_of(field(node, "operator")) == "!" and operand and _is_tested(shape_of(operand), operand):
        yield f"{text_of(operand)} == null"
    elif _is_tested(shape, node) and text_of(node.parent and field(node.parent, "operator")) != "!":
        yield f"{text_of(node)} != null"


def _is_tested(shape: Shape, node: Node) -> bool:
    parent, around = node.parent, node.parent and node.parent.parent
    if not parent or not (isinstance(shape, Member | Index) or node.type == "identifier"):
        return False
    is_condition = node == field(parent, "condition") or (around is not None and node == condition_of(around))
    return is_condition or text_of(field(parent, "operator")) in ("!", "&&", "||")


@_remedy(
    "null-or-missing",
    "Python's default stands only for a missing key. A missing key in JavaScript is undefined, and || also passes "
    "over 0 and an empty text.",
    may_hide=True,
)
def _null_or_missing(shape: Shape, node: Node) -> Iterator[str]:
    is_target = node.parent and node == field(node.parent, "left") and "assignment" in node.parent.type
    match shape:
        case Binary(left, "||", right) if not _is_a_test(field(node, "left")):
            yield f"{grouped(left)} ?? {grouped(right)}"
        case Index() | Call(_, "get", [_]) if not is_target:
            yield from (f"{text_of(node)} ?? {default}" for default in ("0", "[]", '""')[_is_used_as_a_list(node) :])
        case Other("augmented_assignment_expression" | "update_expression", text):
            if found := re.fullmatch(r"(.+\]) ?(?:([-+])= (.+)|([-+])\4)", text):
                yield f"{found[1]} = ({found[1]} ?? 0) {found[2] or found[4]} {grouped(found[3] or '1')}"


def _is_a_test(node: Node | None) -> bool:
    """It is never null, so `??` after it would just drop the right side."""
    if node and node.type == "parenthesized_expression":
        return _is_a_test(node.named_children[0])
    return bool(node and re.fullmatch(r"[<>]=?|[=!]==?|!|in|instanceof", text_of(field(node, "operator"))))


def _is_used_as_a_list(node: Node) -> bool:
    """`0` may then work by accident, as it has no length either."""
    name = re.escape(text_of(node.parent and field(node.parent, "name")) or text_of(node))
    return bool(re.search(rf"(?<![\w.]){name}\.length\b", text_of(enclosing_function(node))))


@_remedy(
    "negative-index", "Python counts a negative index from the end. In JavaScript it gives undefined.", may_hide=True
)
def _negative_index(shape: Shape, node: Node) -> Iterator[str]:
    if (
        isinstance(shape, Index)
        and node.parent
        and not ("assignment" in node.parent.type and node == node.parent.children[0])
    ):
        yield from [f"{shape.owner}.at({shape.key})"] * (node.parent.type != "update_expression")


@_remedy("string-method", "The nearest JavaScript method has other rules than Python's.")
def _string_method(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(text, "replace", [old, new]):
            yield f"{text}.replace({old}g, {new})" if old.startswith("/") else f"{text}.replaceAll({old}, {new})"
        case Call(text, "split", [] | ['" "' | "' '"]):
            yield f"{text}.match(/\\S+/g) ?? []"
        case Call(text, "split", [separator, times]) if times.isdecimal():
            yield from (f"$splitAtMost({text}, {separator}, {count})" for count in (int(times) - 1, times))


@_remedy(
    "url-encoding",
    "encodeURIComponent leaves ! ' ( ) * as they are, and Python's quote doesn't. They also differ on / and on spaces.",
)
def _url_encoding(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("", "encodeURIComponent" | "encodeURI" | "escape", [text]):
            yield from (
                f"$quoteForUrl({text})",
                f'$quoteForUrl({text}, "/")',
                f'$quoteForUrl({text}).replaceAll("%20", "+")',
            )
        case Call("", "decodeURIComponent", [text]):
            yield f'decodeURIComponent({grouped(text)}.replaceAll("+", " "))'
        case Call(query, "toString", []) if "URLSearchParams" in query or re.search(
            "params|query", query, re.IGNORECASE
        ):
            yield f'{text_of(node)}.replaceAll("*", "%2A").replaceAll("%7E", "~")'
        case Other("identifier", "encodeURIComponent") if node.parent and node.parent.type == "arguments":
            yield "(text) => $quoteForUrl(text)"


@_remedy(
    "base64",
    "Python encodes a text's UTF-8 bytes. btoa and atob take each character for one byte, and have no URL-safe "
    "alphabet.",
)
def _base64(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("", "btoa", [text]):
            yield from (f"$base64OfUtf8({text})", f'$base64OfUtf8({text}).replaceAll("+", "-").replaceAll("/", "_")')
        case Call("", "atob", [text]):
            yield f"$utf8OfBase64({text})"


@_remedy(
    "json-text",
    "json.dumps puts spaces after commas and colons, escapes all but ASCII, and may sort keys. JSON.stringify does "
    "none of that.",
)
def _json_text(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("JSON", "stringify", [value]):
            settings = product(("true", "false"), ("false", "true"), ("true", "false"))
            yield from (f"$jsonLikePython({value}, {', '.join(flags)})" for flags in settings)


@_remedy(
    "date-text",
    "isoformat() ends in +00:00 or in nothing, and leaves out zero microseconds. toISOString() always ends in "
    "milliseconds and Z.",
)
def _date_text(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(moment, "toISOString" | "toJSON", []):
            yield from (f'$isoFormat({moment}, "{offset}")' for offset in ("+00:00", "", "Z"))


@_remedy(
    "date-parsing",
    "new Date(text) guesses at many formats, rolls days over, and gives an Invalid Date where Python refuses the text.",
)
def _date_parsing(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call("new", "Date", [text]):
            yield f"$parseDay({text})"


@_remedy("local-time", "The port uses the machine's own time zone here, and the reference doesn't.")
def _local_time(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Other("property_identifier", name) if found := _LOCAL.fullmatch(name):
            yield f"{found[1]}UTC{found[2]}"
        case Call("new", "Date", [text]):
            yield f"$parseAsUtc({text})"
        case Call("Date", "parse", [text]):
            yield f"$parseAsUtc({text}).getTime()"
        case Call("new", "Date", [_, _, *_] as parts):
            yield f"new Date(Date.UTC({', '.join(parts)}))"


@_remedy(
    "weekday-numbering",
    "Python's weekday() counts from Monday as 0, and isoweekday() from Monday as 1. getDay() counts from Sunday as 0.",
)
def _weekday(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(_, "getDay" | "getUTCDay", []):
            yield from (f"({text_of(node)} + 6) % 7", f"{text_of(node)} || 7")
        case Member(_, "dayOfWeek"):
            yield f"{text_of(node)} - 1"


@_remedy("month-numbering", "Python counts months from 1, and a JavaScript Date from 0.")
def _month(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(_, "getMonth" | "getUTCMonth", []):
            yield f"{text_of(node)} + 1"
        case Call("new" as owner, "Date" as name, [year, month, *rest]) | Call(
            "Date" as owner, "UTC" as name, [year, month, *rest]
        ):
            yield f"{owner}{' ' if owner == 'new' else '.'}{name}({', '.join([year, f'{month} - 1', *rest])})"


@_remedy(
    "month-overflow",
    "Setting a Date's month rolls a day that it lacks, such as the 31st, into the next month. The reference stops "
    "at the month's last day.",
)
def _month_overflow(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(date, "setMonth" | "setUTCMonth", [month]):
            yield f"$setMonthWithin({date}, {month})"


@_remedy(
    "regex-flavour",
    "In Python, \\d and \\w take in all of Unicode, $ also matches before a last newline, and match() starts at the "
    "beginning. None of that holds in JavaScript.",
)
def _regex(shape: Shape, node: Node) -> Iterator[str]:
    if node.type == "regex":
        pattern, flags = text_of(field(node, "pattern")), text_of(field(node, "flags"))
        wide = re.sub(r"\[(?:\\.|[^\]])*\]|\\.", _widened, pattern)
        yield from [f"/{wide}/{flags.replace('u', '')}u"] * (wide != pattern or "u" not in flags)
        yield from [f"/{pattern[:-1]}(?=\\n?$)/{flags}"] * pattern.endswith("$")
        yield from [f"/^(?:{pattern})/{flags}", f"/^(?:{pattern})$/{flags}"] * (not pattern.startswith("^"))


def _widened(piece: re.Match[str]) -> str:
    word = r"\p{L}\p{N}_"
    text = piece[0].replace(r"\d", r"\p{Nd}").replace(r"\D", r"\P{Nd}")
    return (
        text.replace(r"\w", word) if text.startswith("[") else {r"\w": f"[{word}]", r"\W": f"[^{word}]"}.get(text, text)
    )


@_remedy("case-mapping", "casefold() also turns \xdf into ss, and Python's case never follows a locale.")
def _case_mapping(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(text, "toLowerCase", []):
            yield f'{text}.toUpperCase().toLowerCase().replaceAll("\\u03c2", "\\u03c3")'
        case Call(text, "toLocaleLowerCase" | "toLocaleUpperCase" as name, _):
            yield f"{text}.{name.replace('Locale', '')}()"


@_remedy(
    "container-equality",
    "Python compares lists and dicts by what they hold. JavaScript asks whether they are the same object.",
)
def _container_equality(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "==" | "===" | "!=" | "!==" as operator, right) if not re.match(r"[-\d\"']", right):
            yield f"{'!' * operator.startswith('!')}$equalValues({left}, {right})"
        case Call(items, "includes" | "indexOf" as name, [item]):
            yield f"{items}.{'some' if name == 'includes' else 'findIndex'}((other) => $equalValues(other, {item}))"


@_remedy("membership", "Python's `in` looks for a value. JavaScript's looks for a key, which in an array is an index.")
def _membership(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(item, "in", items):
            yield from (f"{grouped(items)}.{name}({bare(item)})" for name in ("includes", "has"))


@_remedy(
    "tuple-keys",
    "Equal tuples are one key in Python. Two arrays are two keys of a Map or a Set, whatever they hold.",
    kinds=("list",),
)
def _tuple_keys(shape: Shape, node: Node) -> Iterator[str]:
    parent = node.parent
    call = parent and parent.type == "arguments" and parent.named_children[:1] == [node] and parent.parent
    match call and shape_of(call):
        case Call(_, "has" | "add" | "get" | "set" | "delete", _) if _may_be_an_array(node):
            yield from (f"String({text_of(node)})", f"JSON.stringify({text_of(node)})")


def _may_be_an_array(node: Node) -> bool:
    declared_as_text = re.search(rf"\b{re.escape(text_of(node))} = [`\"']", text_of(enclosing_function(node)))
    return node.type in ("array", "identifier", "subscript_expression") and not declared_as_text


@_remedy("for-in", "Python's for loop gives the items. JavaScript's for...in gives the keys, as texts.")
def _for_in(shape: Shape, node: Node) -> Iterator[str]:
    if node.parent and node.parent.type == "for_in_statement":
        if node.type == "in":
            yield "of"
        elif node == field(node.parent, "right") and text_of(field(node.parent, "operator")) == "of":
            yield f"Object.keys({text_of(node)})"


_NO_BOOLEAN = re.compile("[\"'`]|(null|undefined)$")


@_remedy(
    "boolean-number",
    "In Python, True is 1 wherever a number is wanted. JavaScript's === and its text keep them apart.",
    kinds=("boolean", "?"),
)
def _boolean_number(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Binary(left, "===" | "!==" as operator, right) if not any(map(_NO_BOOLEAN.match, (left, right))):
            yield f"Number({left}) {operator} {right if right.isdecimal() else f'Number({right})'}"


@_remedy("shared-rows", "fill() puts the very same array or object in every place, so a change to one shows in all.")
def _shared_rows(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Call(items, "fill", [row]) if re.match(r"[\[{]|(new )?[A-Z]", row):
            yield f"{items}.fill(null).map(() => {f'({row})' if row.startswith('{') else row})"


@_remedy(
    "inherited-keys",
    "A Python dict starts empty. A JavaScript object inherits keys such as `constructor` and `__proto__`.",
)
def _inherited_keys(shape: Shape, node: Node) -> Iterator[str]:
    match shape:
        case Other("object", "{}"):
            yield "Object.create(null)"
        case Binary(key, "in", owner):
            yield f"Object.hasOwn({owner}, {key})"
        case Index(owner, key) if node.parent and node.parent.type == "binary_expression":
            yield f"Object.hasOwn({owner}, {key}) ? {owner}[{key}] : undefined"
