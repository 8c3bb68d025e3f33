"""Draws an input that the model accepts, and makes one break in it.

The goal is that a refusal has one reason, the break. So the input is *mended* first: while the model refuses it, a
value that it names is drawn again. A try is kept unless it has more errors than the one before. The route to the break
stays in place throughout.

For example, with a validator that wants `end` after `start`, the model names no field. Fields are drawn again at random
until `end` is the later one. Then `guests` is set to 0.
"""

from collections.abc import Callable, Sequence
from random import Random

from crosshost.suite.field_rules import ABSENT, Rule, Rules, has_type, member_rule, value_at
from crosshost.values.paths import Steps
from crosshost.values.stored import Json, dump
from crosshost.worker.schemas.breaks import FIRST_KEY, Break, Route, Source
from crosshost.worker.schemas.values import guessed, ordinary

# The paths at which the model refuses an input.
Refusals = Callable[[Json], list[Steps]]

_USUAL_TRIES = 300
# Once a break is made, a few tries may still end a refusal that is not the break's own.
_TRIES_AROUND_A_BREAK = 15
# Below this many containers, whatever may be left out is, so that a model which holds itself ends.
_FULL_DEPTH = 4
_DEEPEST = 24
_ANY = {"type": "string"}


class Drafter:
    def __init__(self, rules: Rules, refusals: Refusals, random: Random, further: Callable[[], str]):
        """`further` gives texts that are made from the constants of the model's module."""
        self._rules, self._refusals, self._random, self._further = rules, refusals, random, further
        # A valid input, whose values may serve where a validator is hard to please.
        self.example: Json = ABSENT

    def fresh(self, rule: Rule, given_share: float = 1, depth: int = 0, *, guessing: bool = False) -> Json:
        """`given_share` is that of the optional fields that get a value."""
        random, options = self._random, self._rules.options(rule)
        if depth >= _FULL_DEPTH:
            options, given_share = [one for one in options if "properties" not in one] or options, 0
        elif random.random() < given_share:
            options = [one for one in options if one.get("type") != "null"] or options
        option = options[0] if given_share == 1 and not guessing else random.choice(options)

        def inner(member: Rule) -> Json:
            return self.fresh(member, given_share, depth + 1, guessing=guessing) if depth < _DEEPEST else None

        if "properties" in option:
            keys = [key for key in option["properties"] if key in option["required"] or random.random() < given_share]
            return {key: inner(option["properties"][key]) for key in keys}
        size = 0 if depth >= _FULL_DEPTH else random.randint(1, 2)
        size = max(min(size, option.get("maxLength", size)), option.get("minLength", 0))
        if "values" in option:
            return {str(inner(option["keys"])): inner(option["values"]) for _ in range(size)}
        if option.get("type") == "array":
            items = [inner(member_rule(option, index) or {}) for index in range(size)]
            return [one for at, one in enumerate(items) if not option.get("uniqueItems") or one not in items[:at]]
        option = option if "type" in option else option | _ANY
        return guessed(option, random, self._further) if guessing else ordinary(option, random)

    def valid(self, given_share: float, tries: int = _USUAL_TRIES) -> Json:
        """The closest to a valid input that the tries gave."""
        return self._mended(self.fresh(self._rules.root, given_share), (), tries)

    def varied(self, base: Json) -> Json:
        """With one value drawn again."""
        steps = self._somewhere_in(base, ())
        return _replaced(base, steps, self._another(base, steps))

    def has_route(self, whole: Json, route: Route) -> bool:
        return dump(self._with_route(self._rules.root, whole, route)[0]) == dump(whole)

    def with_route(self, base: Json, route: Route) -> Json:
        """As valid as the tries make it."""
        whole, steps = self._with_route(self._rules.root, base, route)
        return self._mended(whole, steps, _USUAL_TRIES, self._option_at(route))

    def broken(self, base: Json, one: Break, *, mends_around: bool) -> Json:
        """`mends_around` keeps a validator of several fields from refusing what the field's own rule takes."""
        whole, steps = self._with_route(self._rules.root, base, one.route)
        holder = value_at(whole, steps[:-1])
        siblings = (
            [value for key, value in holder.items() if key != steps[-1]] if steps and type(holder) is dict else []
        )
        try:
            changed = one.change(value_at(whole, steps), Source(self._random, self.fresh, siblings))
        except (TypeError, AttributeError, KeyError, ArithmeticError):
            return whole  # The base is a written input, which spells this value in a way of its own.
        whole = _replaced(whole, steps, changed)
        return self._mended(whole, steps, _TRIES_AROUND_A_BREAK) if mends_around and steps else whole

    def _option_at(self, route: Route) -> Rule:
        rule = self._rules.root
        for index, step in route:
            rule = self._rules.options(rule)[index]
            rule = rule if step is None else member_rule(rule, step) or {}
        return rule

    def _with_route(self, rule: Rule, value: Json, route: Route) -> tuple[Json, Steps]:
        """The value, with whatever it lacks for the route to lead somewhere, and the path that the route takes."""
        (index, step), rest = route[0], route[1:]
        option = self._rules.options(rule)[index]
        if value is ABSENT or not self._is_of(rule, option, value):
            value = self.fresh(option)
        if step is None:
            return value, ()
        member = member_rule(option, step) or {}
        if step == FIRST_KEY:
            step = next(iter(value), None) or str(self.fresh(option["keys"]))
        elif isinstance(step, int):
            value = [*value, *(self.fresh(member_rule(option, at) or {}) for at in range(len(value), step + 1))]
        inner, steps = self._with_route(member, value_at(value, (step,)), rest)
        return _replaced(value, (step,), inner), (step, *steps)

    def _is_of(self, rule: Rule, option: Rule, value: Json) -> bool:
        """Two kinds of text or number in one union can't be told apart by their type."""
        if type(value) is dict:
            return self._rules.closest(rule, value) == option
        return [one for one in self._rules.options(rule) if has_type(one, value)] == [option]

    def _mended(self, whole: Json, kept: Steps, tries: int, kept_rule: Rule | None = None) -> Json:
        """The path `kept` stays. Its value stays too, unless there is a `kept_rule` to draw it by."""
        refused = self._refusals(whole)
        for _ in range(tries):
            if not refused or (kept and kept_rule is None and any(one[: len(kept)] == kept for one in refused)):
                break
            steps = self._somewhere_in(whole, self._random.choice(refused))
            if kept and steps == kept and kept_rule is not None:
                attempt = _replaced(whole, steps, self.fresh(kept_rule, guessing=True))
            elif kept and (kept[: len(steps)] == steps or (kept_rule is None and steps[: len(kept)] == kept)):
                continue
            else:
                attempt = _replaced(whole, steps, self._another(whole, steps))
            if len(now := self._refusals(attempt)) <= len(refused):
                whole, refused = attempt, now
        return whole

    def _somewhere_in(self, whole: Json, steps: Steps) -> Steps:
        """A validator of a whole object may mean any of its members, those that are left out too."""
        while type(value := value_at(whole, steps)) in (dict, list) and (not steps or self._random.random() < 0.85):
            option = self._rules.closest(self._rule_at(whole, steps)[1] or {}, value) or {}
            members: Sequence[str | int] = (
                range(len(value)) if type(value) is list else list(option.get("properties") or value)
            )
            if not members:
                break
            steps = (*steps, self._random.choice(members))
        return steps

    def _rule_at(self, whole: Json, steps: Steps) -> tuple[Rule | None, Rule | None]:
        return [(None, self._rules.root), *self._rules.along(whole, steps)][-1]

    def _another(self, whole: Json, steps: Steps) -> Json:
        if self._random.random() < 0.15 and (known := value_at(self.example, steps)) is not ABSENT:
            return known
        (holder, rule), roll = self._rule_at(whole, steps), self._random.random()
        if holder and "properties" in holder:
            if roll < 0.1 and steps[-1] not in holder["required"]:
                return ABSENT
            # As a password and its repetition must be.
            others = value_at(whole, steps[:-1]).values()
            if roll < 0.25 and (alike := [one for one in others if rule and self._rules.closest(rule, one)]):
                return self._random.choice(alike)
        return self.fresh(rule or {}, 0.8, len(steps), guessing=self._random.random() < 0.7)


def _replaced(whole: Json, steps: Steps, value: Json) -> Json:
    """A copy, which shares what it doesn't change."""
    if not steps:
        return value
    step, copy = steps[0], whole.copy()
    copy[step] = _replaced(value_at(whole, (step,)), steps[1:], value)
    if copy[step] is ABSENT:
        del copy[step]
    return copy
