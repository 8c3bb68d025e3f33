"""Finds a range for text that names a parameter or a type which holds no text."""

from collections import defaultdict
from collections.abc import Iterable

from crosshost.suite.ranges import TWO_ENDS, Ranges, TextRange
from crosshost.worker.hints.hint import Hint
from crosshost.worker.hints.records import Record
from crosshost.worker.hints.scalars import Anything, Ranged, Text


def check_text_ranges(ranges: Ranges, parameters: Iterable[tuple[str, str, Hint]]) -> None:
    """`parameters` are each function's name, with a parameter's name and hint. Raises InputError.

    One name may be a text in one function and a number in another. The range is then for the text.
    """
    texts = {key: one for key, one in ranges.items() if isinstance(one, TextRange)}
    holds_text: dict[str, bool] = defaultdict(bool)
    for function, parameter, hint in parameters if texts else ():
        records = [part for part in hint.walk() if isinstance(part, Record)]
        fields = [pair for record in records for pair in zip(record.fields, record.parts, strict=False)]
        for name, named in [(parameter, hint), *fields]:
            is_text = any(isinstance(part, Text | Anything) for part in named.walk())
            holds_text[name] |= is_text
            holds_text[f"{function}.{name}"] |= is_text
        for part in hint.walk():
            if isinstance(part, Ranged):
                holds_text.setdefault(part.type_name, False)
    for key, text_range in texts.items():
        if not holds_text.get(key, True):
            raise text_range.error(f'the range "{text_range.source}" is for a str, and "{key}" holds none', TWO_ENDS)
