"""Which functions the names after `verify --only` stand for."""

from collections.abc import Sequence

from crosshost.check.outcomes import function_names
from crosshost.commands.broken_members import BrokenMembers
from crosshost.errors import InputError, did_you_mean
from crosshost.hosts.session import Session
from crosshost.suite.model import Suite
from crosshost.words import is_named


def chosen_functions(session: Session, suites: Sequence[Suite], names: Sequence[str]) -> dict[Suite, set[str]]:
    """Only the suites that have one of them. A name with its module loads no other suite's code."""
    chosen: dict[Suite, set[str]] = {}
    for name in names:
        owner, _, function = name.rpartition(".")
        candidates = [suite for suite in suites if not owner or _is_called(suite, owner)]
        broken, having = BrokenMembers(candidates), []
        for suite in candidates:
            with broken.set_aside(suite):
                having += [suite] if function in function_names(session.interface(suite)) else []
        if not having:
            raise InputError(
                f"--only {name}: there is no such function", hint=_hint(session, suites, broken.sound, name)
            )
        # A module that can't be loaded may have the function too, and the run will say so.
        for suite in (*having, *(one for one in candidates if one.name in broken.errors)):
            chosen.setdefault(suite, set()).add(function)
    return {suite: chosen[suite] for suite in suites if suite in chosen}


def _is_called(suite: Suite, owner: str) -> bool:
    """By the last parts of its own name, its module's or its class's: `cpf`, `shop.cart` or `cart.Cart`."""
    wholes = suite.name, suite.reference.partition(":")[0], suite.reference.replace(":", ".")
    return owner == suite.family or any(f".{whole}".endswith(f".{owner}") for whole in wholes)


def _hint(session: Session, suites: Sequence[Suite], candidates: Sequence[Suite], name: str) -> str:
    owner, dot, function = name.rpartition(".")
    if not candidates:
        # The suite's name is cut to as many parts as were given, or a long one would never look close.
        owners = (".".join(suite.name.split(".")[-1 - owner.count(".") :]) for suite in suites)
        return did_you_mean(name, [f"{other}.{function}" for other in dict.fromkeys(owners)])
    if skipping := next((suite for suite in candidates if is_named(function, suite.members.skip)), None):
        return f"Suite {skipping.table_name} leaves it out. Take it out of `skip`, and run: crosshost record"
    if whole := next((suite for suite in suites if _is_called(suite, name)), None):
        return f"To check a whole suite, run: crosshost verify {whole.family if name == whole.family else whole.name}"
    known = dict.fromkeys(one for suite in candidates for one in function_names(session.interface(suite)))
    if not known:
        return "A machine has commands, and no functions. Check it whole, without --only."
    return did_you_mean(name, [f"{owner}{dot}{one}" for one in known])
