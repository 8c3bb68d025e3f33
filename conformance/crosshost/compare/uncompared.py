"""What a report says of the fields that the rule "shared" passed over."""

from collections.abc import Iterable, Iterator

from crosshost.compare.rules import RuleUse

# Enough for the fields of a record. More are the keys of a dict.
_NAMED_FIELDS = 20


def uncompared_notes(uses: Iterable[RuleUse]) -> Iterator[str]:
    fields = sorted({one for use in uses for one in use.uncompared})
    for side, is_reference in (("reference", True), ("port", False)):
        if paths := [path for path, of_reference in fields if of_reference == is_reference]:
            more = " and more" if len(paths) > _NAMED_FIELDS else ""
            yield f'"shared" left uncompared what only the {side} has: {", ".join(paths[:_NAMED_FIELDS])}{more}'
