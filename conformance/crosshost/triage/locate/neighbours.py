"""The statements that hand a value to one statement, or take one from it. A patch may be one step from the mistake."""

from collections import Counter
from collections.abc import Sequence

from crosshost.toolchain.probes.statements import PortStatement
from crosshost.toolchain.probes.syntax import outermost_function


def _written(entry: PortStatement) -> set[str]:
    """`queue.push(x)` and `row[i] = x` change the first variable that they name."""
    statement = entry.statement
    if entry.node.type == "expression_statement":
        return {*statement.assigned, *statement.variables[:1]}
    return set(statement.assigned)


def neighbours(own: PortStatement, statements: Sequence[PortStatement]) -> list[PortStatement]:
    """Looks within the statement's function. A near statement that shares a rare variable comes first."""
    function = outermost_function(own.node)
    others = [
        entry
        for entry in statements
        if entry.script is own.script and entry.statement.kind != "entry" and entry.statement.line != own.statement.line
        if outermost_function(entry.node) == function
    ]
    uses = Counter(name for entry in others for name in entry.statement.variables)

    def distance(entry: PortStatement) -> float:
        links = _written(own) & {*entry.statement.variables} | _written(entry) & {*own.statement.variables}
        return min((uses[name] + abs(entry.statement.line - own.statement.line) for name in links), default=0)

    return sorted(filter(distance, others), key=distance)
