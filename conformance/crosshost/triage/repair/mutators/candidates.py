"""The edits to try for one failing case, the likeliest first."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations, islice

from tree_sitter import Node

from crosshost.mutation.of_reference import HOLE
from crosshost.suite.statement import Statement
from crosshost.toolchain.probes.statements import PortStatement, is_assigned
from crosshost.toolchain.probes.syntax import (
    BLOCKS,
    Script,
    enclosing_function,
    field,
    line_of,
    outermost_function,
    text_of,
    walk,
)
from crosshost.triage.repair.edit import Change, Edit
from crosshost.triage.repair.gaps import gaps_in, is_in_a_block
from crosshost.triage.repair.mutators.idioms import idioms, in_javascript
from crosshost.triage.repair.mutators.literals import literal_of, literals_in_python, with_literals
from crosshost.triage.repair.mutators.omissions import around_operands, lacking, with_conditions
from crosshost.triage.repair.mutators.remedies import REMEDIES, Remedy, Rewrite
from crosshost.triage.repair.mutators.shapes import fitted, grouped, is_compound, shape_of
from crosshost.triage.repair.mutators.slips import other_names, other_patterns, other_shapes, other_tokens, with_a_term
from crosshost.triage.repair.mutators.translation import Compound, Translator

_MOST_FOR_A_STATEMENT, _NEAR_VARIABLES = 200, 8
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^]+")
# How Python, or a library for decimals, spells the same thing.
_SPELLINGS = {
    "===": "==",
    "!==": "!=",
    "and": "&&",
    "or": "||",
    "True": "true",
    "False": "false",
    "++": "+=",
    "--": "-=",
    "lt": "<",
    "lte": "<=",
    "gt": ">",
    "gte": ">=",
    "plus": "+",
    "minus": "-",
    "times": "*",
    "div": "/",
    "lessThan": "<",
    "lessThanOrEqualTo": "<=",
    "greaterThan": ">",
    "greaterThanOrEqualTo": ">=",
}
_OF_STATEMENTS = [remedy for remedy in REMEDIES if not remedy.sign]
_VARIABLES = ("identifier", "shorthand_property_identifier_pattern")
_LITERALS = ("number", "string", "true", "false", "null")
_VALUES = ("identifier", "array", *_LITERALS)


class Editor:
    """Makes the edits of one statement."""

    def __init__(
        self,
        entry: PortStatement,
        partner: Statement | None,
        unported: Sequence[Statement] = (),
        reference: Sequence[Statement] = (),
    ):
        """One statement of the port may also stand for those of the reference that have no partner.

        `reference` is all that ran of it.
        """
        self._reference = reference
        self._entry, self._script, self._partner = entry, entry.script, partner
        self._alike = [one for one in (partner, *unported) if one]
        self._function = enclosing_function(entry.node) or entry.node

    @cached_property
    def _nodes(self) -> list[Node]:
        return _with_tokens([self._entry.node, *self._entry.own_nodes])

    @cached_property
    def _translator(self) -> Translator:
        return Translator(text_of(self._function), text_of(self._script.root))

    def _edits(self, pairs: Iterable[tuple[Node, str]], remedy: Remedy | None = None) -> Iterator[Edit]:
        for node, code in pairs:
            if code != text_of(node) and not self._clashes(code):
                yield Edit.of(self._script, [(node, fitted(code, node) if node.is_named else code)], remedy)

    @cached_property
    def _declared(self) -> dict[str, str]:
        """The function's variables, each with its keyword."""
        found = re.findall(r"\b(const|let) ([\w$]+|[\[{][^=]*?[\]}])", text_of(self._function))
        return {name: keyword for keyword, names in found for name in re.findall(r"[\w$]+", names)}

    def _clashes(self, code: str) -> bool:
        """Whether it assigns to a constant, or declares a variable again. Either costs a further bundle."""
        found = re.match(r"(let )?([\w$]+|\[[\w$, ]+\]) [-+*/%]?= ", code)
        keywords = [self._declared.get(name) for name in re.findall(r"[\w$]+", found[2])] if found else []
        return any(keywords) if found and found[1] else "const" in keywords

    def _rewritten(self, rewrite: Rewrite, remedy: Remedy | None = None) -> Iterator[Edit]:
        return self._edits(((node, code) for node in self._nodes for code in rewrite(shape_of(node), node)), remedy)

    def _everywhere(self, rewrite: Rewrite, nodes: list[Node], remedy: Remedy | None = None) -> Iterator[Edit]:
        """One mistake is often made several times, and then no single edit helps."""
        options = [(node, codes) for node in nodes if (codes := list(rewrite(shape_of(node), node)))]
        is_here = any(node in self._nodes for node, _ in options)
        for choice in range(min(len(codes) for _, codes in options) if is_here and 1 < len(options) <= 8 else 0):
            yield Edit.of(self._script, [(node, fitted(codes[choice], node)) for node, codes in options], remedy)

    def known_mistakes(self) -> Iterator[Edit]:
        for remedy in _OF_STATEMENTS:
            yield from self._rewritten(remedy.rewrite, remedy)
        yield from self._rewritten(idioms)
        yield from self._awaited()
        yield from self._end_read_once()
        yield from self._constants_made_variable()
        yield from self._edits((part, in_javascript(part)) for part in self._entry.parts)
        for remedy in _OF_STATEMENTS:
            yield from self._everywhere(remedy.rewrite, self._nodes, remedy)
        yield from self._everywhere(idioms, [node for node in self._nodes if node.type == "binary_expression"])

    def _awaited(self) -> Iterator[Edit]:
        def may_be_awaited(node: Node) -> bool:
            function = enclosing_function(node)
            is_async = function is not None and any(child.type == "async" for child in function.children)
            return is_async and node.parent is not None and node.parent.type != "await_expression"

        calls = (node for node in self._nodes if node.type == "call_expression" and may_be_awaited(node))
        return self._edits((node, f"await {text_of(node)}") for node in calls)

    def _end_read_once(self) -> Iterator[Edit]:
        """Python's range() reads its end once, and a JavaScript loop at every turn."""
        start, test = (field(self._entry.node, name) for name in ("initializer", "condition"))
        end = test and field(test, "right")
        if start and end and start.type.endswith("declaration") and not re.search(r"\bend\b", text_of(self._function)):
            declared = f"{text_of(start).removesuffix(';')}, end = {text_of(end)};"
            yield from [Edit.of(self._script, [(start, declared), (end, "end")])] * (end.type != "number")

    def _constants_made_variable(self) -> Iterator[Edit]:
        """Python has no constants, so any name may be assigned again."""
        names = {name for name in self._entry.statement.assigned if self._declared.get(name) == "const"}
        for node in walk(self._function) if names else ():
            keyword = field(node, "kind")
            targets = [field(one, "name") for one in node.named_children] + [field(node, "left")]
            declared = {name for target in targets for name in re.findall(r"[\w$]+", text_of(target))}
            if keyword and keyword.type == "const" and node != self._entry.node and names & declared:
                yield Edit.of(self._script, [(keyword, "let")])

    def repeated_mistakes(self) -> Iterator[Edit]:
        nodes = _with_tokens(list(walk(self._function)))
        for remedy in _OF_STATEMENTS:
            yield from self._everywhere(remedy.rewrite, nodes, remedy)

    def other_tokens(self) -> Iterator[Edit]:
        """Several may do the same, as `> 99` and `>= 100` do. Those that read as the reference does come first."""
        return self._by_likeness(self._rewritten(other_tokens))

    def _by_likeness(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        ours, theirs = _tokens(self._entry.statement.code), _tokens(" ".join(one.code for one in self._alike))

        def unlikeness(edit: Edit) -> int:
            start, end, text = edit.changes[0]
            changed = ours - _tokens(self._script.data[start:end].decode()) + _tokens(text)
            return (ours & theirs).total() - (changed & theirs).total()

        for lost, edit in sorted(((unlikeness(edit), edit) for edit in edits), key=lambda pair: pair[0]):
            yield replace(edit, is_a_guess=lost >= 0, departs=lost > 0)

    def slips(self) -> Iterator[Edit]:
        guesses = chain(
            self._translated(), self._rewritten(other_shapes), self._names(), self._dropped(), self._swaps()
        )
        # To drop what the reference doesn't have is no guess.
        edits = chain(
            self._by_likeness(self._constants()),
            () if self._partner else self._dropped(),
            (replace(edit, is_a_guess=True) for edit in guesses),
        )
        return islice(edits, _MOST_FOR_A_STATEMENT)

    def _constants(self) -> Iterator[Edit]:
        """Those of the reference's statement, in the place of each of the port's."""
        theirs = dict.fromkeys(literals_in_python(self._partner.code if self._partner else ""))
        return self._edits(with_literals(self._nodes, theirs))

    def mistyped_constants(self) -> Iterator[Edit]:
        """Those that only the reference's statement has, in the place of those that only the port's has."""
        nodes = {node: literal for node in self._nodes if (literal := literal_of(node))}
        ours, theirs = Counter(nodes.values()), Counter(literals_in_python(self._partner.code if self._partner else ""))
        surplus = ours - theirs
        return self._edits(with_literals([node for node in nodes if nodes[node] in surplus], theirs - ours))

    def other_patterns(self) -> Iterator[Edit]:
        patterns = (node for node in self._nodes if node.type == "regex")
        return self._by_likeness(self._edits((node, code) for node in patterns for code in other_patterns(node)))

    def _translated(self) -> Iterator[Edit]:
        """The reference's statement, or a part of it, in the place of the port's."""
        if not self._partner:
            return
        values, node = self._translator.values(self._partner.code), self._entry.node
        places = [
            one for one in self._nodes if one.is_named and (one.type in _VALUES or one.type.endswith("expression"))
        ]
        places = [one for one in places if _is_value(one)]
        for rank, value in enumerate(values[:6]):
            yield from self._edits((place, value) for place in places[: 8 if rank == 0 or is_compound(value) else 0])
        if node.type in ("expression_statement", "return_statement") and (
            code := self._translator.statement(self._partner.code)
        ):
            yield from self._edits([(node, code)])

    @cached_property
    def _variables(self) -> list[str]:
        """Those that the function mentions, the nearest first."""
        nodes = (one for one in walk(self._function) if one.type in _VARIABLES and one.parent)
        nearest = sorted(nodes, key=lambda one: abs(one.start_byte - self._entry.node.start_byte))
        names = dict.fromkeys(text_of(one) for one in nearest if one.parent and one.parent.type != "call_expression")
        return [name for name in names if not name[0].isupper() or name.isupper()]

    def missing_terms(self) -> Iterator[Edit]:
        pairs = ((node, code) for node in self._nodes for code in with_a_term(node, self._variables[:_NEAR_VARIABLES]))
        return (replace(edit, is_a_guess=True) for edit in self._edits(pairs))

    @cached_property
    def _lacking(self) -> list[Compound]:
        outermost = outermost_function(self._function) or self._function
        return lacking(text_of(outermost), self._translator, self._reference)

    def missing_operations(self) -> Iterator[Edit]:
        values = (node for node in self._nodes if node.is_named and _is_value(node))
        return (replace(edit, is_a_guess=True) for edit in self._edits(around_operands(values, self._lacking)))

    def framed(self, frame: str) -> Iterator[Edit]:
        """Each value within an expression of the reference, in the place of its HOLE."""
        translator = Translator(f"{text_of(self._function)} {HOLE}", text_of(self._script.root))
        values = [node for node in self._nodes if node.type.endswith(("expression", "identifier")) and _is_value(node)]
        for code in translator.values(frame)[:1]:
            is_an_argument = re.search(rf"(\(|, ){HOLE}[,)]", code)
            pairs = (
                (node, code.replace(HOLE, text_of(node) if is_an_argument else grouped(text_of(node))))
                for node in values
                if HOLE in code
            )
            yield from (replace(edit, is_a_guess=True) for edit in self._edits(pairs))

    def missing_conditions(self) -> Iterator[Edit]:
        edits = self._edits(with_conditions(self._entry.node, self._lacking))
        return (replace(edit, is_a_guess=True) for edit in edits)

    def _swaps(self) -> Iterator[Edit]:
        """Two variables, each in all the places of the other."""
        nodes = [node for node in self._nodes if node.type == "identifier" and not is_assigned(node)]
        for one, other in combinations([name for name in self._variables if name in map(text_of, nodes)][:5], 2):
            names = {one: other, other: one}
            yield Edit.of(self._script, [(node, names[text_of(node)]) for node in nodes if text_of(node) in names])

    def _names(self) -> Iterator[Edit]:
        variables, words = self._variables, Counter(re.findall(r"[\w$]+", text_of(self._function)))
        # A constant may stand where one of these was meant.
        unused = [name for name in variables if words[name] == 1]
        fields = dict.fromkeys(re.findall(r"(?<=\.)#?[\w$]+\b(?!\()", text_of(self._function)))
        for node in self._nodes:
            names = variables if node.type == "identifier" else list(fields) * node.type.endswith("property_identifier")
            yield from self._edits((node, name) for name in other_names(node, unused if literal_of(node) else names))

    def _dropped(self) -> Iterator[Edit]:
        node = self._entry.node
        if node.type in (
            "expression_statement",
            "if_statement",
            "break_statement",
            "continue_statement",
        ) and is_in_a_block(node):
            start, end, data = node.start_byte, node.end_byte, self._script.data
            before, after = data[data.rfind(b"\n", 0, start) + 1 : start], re.match(rb"[ \t]*(\r?\n)?", data[end:])
            whole_line = not before.strip() and after and after[1]
            change = Change(
                start - len(before) * bool(whole_line),
                end + len(after[0] if after and (whole_line or not after[1]) else b""),
                "",
            )
            yield Edit(self._script, (change,), (self._entry.statement.line,))

    def with_missing(self, statement: Statement) -> Iterator[Edit]:
        """A statement of the reference that the port lacks, put after this one, or at the start of its body."""
        node, code = self._entry.node, self._translator.statement(statement.code)
        if code and not self._clashes(code):
            blocks = (node.parent, field(node, "body") or field(node, "consequence"))
            gaps = (gap for block in blocks if block and block.type in BLOCKS for gap in gaps_in(self._script, block))
            yield from (
                replace(gap.filled(code), model=statement)
                for gap in gaps
                if gap.after == node or (gap.block != node.parent and not gap.after.is_named)
            )

    def replaced_by(self, statement: Statement) -> Iterator[Edit]:
        code = self._translator.statement(statement.code)
        if code and self._entry.node.type == "expression_statement":
            yield from self._edits((self._entry.node, one) for one in (code.removeprefix("return "), code))


def settings(scripts: Iterable[Script], frame: str) -> Iterator[Edit]:
    """Edits outside all functions, for those causes of which the expected frame shows a sign."""
    for remedy in (remedy for remedy in REMEDIES if remedy.sign and remedy.sign.search(frame)):
        for script in scripts:
            for node in walk(script.root, into_functions=False):
                codes = (code for code in remedy.rewrite(shape_of(node), node) if code != text_of(node))
                yield from (Edit.of(script, [(node, code)], remedy) for code in codes)
            # What a remedy gives for an import is a statement that sets the library up, after all the imports.
            imports = [node for node in script.root.children if node.type == "import_statement"]
            for node in imports:
                for code in remedy.rewrite(shape_of(node), node):
                    end = imports[-1].end_byte
                    yield Edit(script, (Change(end, end, f"\n\n{code}"),), (line_of(node),), remedy)


def _tokens(code: str) -> Counter[str]:
    return Counter(_SPELLINGS.get(token, token) for token in _TOKEN.findall(code))


def _with_tokens(nodes: list[Node]) -> list[Node]:
    return list(dict.fromkeys([*nodes, *(child for node in nodes for child in node.children if not child.is_named)]))


def _is_value(node: Node) -> bool:
    """Whether another expression could stand in its place."""
    parent = node.parent
    if not parent or node.type == "parenthesized_expression" or "assignment" in node.type:
        return False
    taken = [field(parent, name) for name in ("name", "function", "constructor", "pattern")]
    return node not in taken and not is_assigned(node)
