"""What Python's own functions and methods are in JavaScript."""

from crosshost.causes.shapes import grouped

# By name and number of arguments. {0} is the first argument, and {owner} what a method is called on.
_FUNCTIONS = {
    ("len", 1): ["{0}.length", "{0}.size"],
    ("ord", 1): ["{0}.charCodeAt(0)"],
    ("chr", 1): ["String.fromCharCode({0})"],
    ("sum", 1): ["{0}.reduce((sum, item) => sum + item, 0)"],
    ("abs", 1): ["Math.abs({0})"],
    ("int", 1): ["Math.trunc({0})"],
    ("str", 1): ["String({0})"],
    ("float", 1): ["Number({0})", "Infinity", "-Infinity"],
    ("list", 1): ["Array.from({0})"],
    ("set", 1): ["new Set({0})"],
    ("sorted", 1): ["[...{0}].sort($compareValues)"],
    ("range", 1): ["Array({0}).keys()"],
    ("pow", 2): ["Math.pow({0}, {1})"],
    **{(name, 1): [f"Math.{name}(...{{0}})"] for name in ("min", "max")},
    **{(name, 2): [f"Math.{name}({{0}}, {{1}})"] for name in ("min", "max")},
}
_METHODS = {
    ("append", 1): ["{owner}.push({0})"],
    ("extend", 1): ["{owner}.push(...{0})"],
    ("popleft", 0): ["{owner}.shift()"],
    ("clear", 0): ["{owner}.length = 0"],
    ("copy", 0): ["{owner}.slice()"],
    ("remove", 1): ["{owner}.delete({0})", "{owner}.splice({owner}.indexOf({0}), 1)"],
    ("count", 1): ["[...{owner}].filter((item) => item === {0}).length"],
    ("join", 1): ["[...{0}].join({owner})"],
    ("lower", 0): ["{owner}.toLowerCase()"],
    ("upper", 0): ["{owner}.toUpperCase()"],
    ("strip", 0): ["{owner}.trim()"],
    ("isdigit", 0): ["/^\\d+$/.test({owner})"],
    ("isalpha", 0): ["/^\\p{{L}}+$/u.test({owner})"],
    ("isalnum", 0): ["/^[\\p{{L}}\\p{{N}}]+$/u.test({owner})"],
    ("islower", 0): ["{owner} !== {owner}.toUpperCase() && {owner} === {owner}.toLowerCase()"],
    ("isupper", 0): ["{owner} !== {owner}.toLowerCase() && {owner} === {owner}.toUpperCase()"],
    ("get", 1): ["{owner}[{0}]"],
    ("get", 2): ["{owner}[{0}] ?? {1}", "{owner}.get({0}) ?? {1}"],
    ("has", 1): ["{0} in {owner}", "{owner}.includes({0})"],
    ("includes", 1): ["{owner}.has({0})"],
    ("set", 2): ["{owner}[{0}] = {1}"],
    ("reduce", 1): ["{owner}.reduce({0}, 0)"],
    ("sort", 1): ["{owner}.sort((a, b) => b - a)"],
}


def translations(owner: str, name: str, arguments: list[str]) -> list[str]:
    """What a call of one of Python's functions or methods may be in JavaScript."""
    templates = (_METHODS if owner else _FUNCTIONS).get((name, len(arguments)), [])
    return [
        template.format(*(grouped(one) if "{0}." in template else one for one in arguments), owner=owner)
        for template in templates
    ]
