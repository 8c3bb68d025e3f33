"""The values of secret-looking environment variables: finding them in data, and hiding them in what is shown.

A value is looked for in each of its spellings, such as JSON-escaped or as hex. Text that was cut short holds only a
part of a value, so a long part counts too where the caller asks for that.
"""

import dataclasses
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from os.path import commonprefix
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote

T = TypeVar("T")

# These match a name in upper case, with an underscore before and after each word.
_SECRET_NAME = re.compile(
    "SECRET(?!AR)|PASSWORD|PASSWD|PASSPHRASE|PASSCODE|CREDENTIAL|TOKENS?_|(?<!MON)(?<!DON)(?<!TUR)(?<!HOC)(?<!HOT)KEYS?_"
    "|_(?:(?:DB|PG)?(?:PASS|PWD)|PW|O?AUTH|AUTHORIZATION|BEARER|CREDS?|DSN|JWT|PAT|SALT|WEBHOOK)_"
)
_NAME_OF_A_SETTING = re.compile(
    "^_PWD_$|^_GIT_CONFIG_KEY_|(?:AUTH|TOKEN)_UR[IL]_$|_(?:ALGORITHM|BACKEND|DIR|DOMAIN|ENABLED|ENDPOINT|FILE|HOST|LENGTH"
    "|LIMIT|METHOD|MODE|NAME|PATH|PREFIX|PROVIDER|REGION|SCHEME|SECONDS|SOCK|TIMEOUT|TTL|TYPE|USER|USERNAME)_$"
)
# A URL's password, or else its user, which is then often a token.
_URL_LOGIN = re.compile(r"://(?:[^\s/:@]*:([^\s/]+)|([^\s/:@]{16,}))@")
# As in a URL's query, a connection string or a JSON document.
_NAMED_PART = re.compile(r"""(?<![\w-])([\w-]+)(?:=|"\s*:\s*")([^\s&;"]+)""")
_ENV_FILES = (".env", ".env.local")
_ENV_LINE = re.compile(r"""(?m)^[ \t]*(?:export +)?(\w+) *= *(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?)(?: +#.*)?$)""")
# Ordinary cases hold these words too.
_PLACEHOLDER = re.compile(
    "changeme|database|development|disabled|localhost|optional|password|placeholder|postgres|production|required"
    "|undefined|username"
)
_SHORTEST_WORD = 8
# For a value that mixes letters with other characters, and so is less likely to occur by chance.
_SHORTEST_MIXED = 6
_FEWEST_DIFFERENT_CHARACTERS = 4
_SHORTEST_PART = 12
# Any part of that length holds a whole one of these pieces, so only the pieces are searched for.
_PIECE = _SHORTEST_PART // 2
_TELLING_PART = 32
_ELLIPSES = ("...", "\u2026")

_learnt: dict[str, str] = {}


def secrets_of(variables: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each secret value among these variables, with its variable's name."""
    return {value: name for name, text in variables for value in _values(name, text.strip()) if _is_telling(value)}


def _is_secret_name(name: str) -> bool:
    words = re.findall("[A-Z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper())
    spaced = f"_{'_'.join(words)}_"
    return bool(_SECRET_NAME.search(spaced)) and not _NAME_OF_A_SETTING.search(spaced)


def _values(name: str, text: str) -> Iterator[str]:
    parts = [password or user for password, user in _URL_LOGIN.findall(text)]
    parts += (value for key, value in _NAMED_PART.findall(text) if _is_secret_name(key))
    yield from (*parts, *map(unquote, parts))
    if _is_secret_name(name) and not (parts and "://" in text):
        yield text
        # As in "Bearer TOKEN", a list of keys, or the lines of a private key.
        yield from (part for part in re.split(r"[\s,]+", text) if len(part) >= _SHORTEST_PART and not parts)


def _is_telling(value: str) -> bool:
    """Whether data that holds the value can be taken to have it from the variable."""
    is_mixed = any(map(str.isalpha, value)) and not value.isalpha()
    return (
        len(value) >= (_SHORTEST_MIXED if is_mixed else _SHORTEST_WORD)
        and len(set(value)) >= _FEWEST_DIFFERENT_CHARACTERS
        and not _PLACEHOLDER.fullmatch(value.lower())
        and not (os.sep in value and os.path.exists(value))  # noqa: PTH110
    )


def _env_files() -> Iterator[tuple[str, str]]:
    """The variables that the project's code may load for itself, from here up to the top of the repository."""
    folders = [Path.cwd(), *Path.cwd().parents]
    tops = (at for mark in (".git", "pyproject.toml") for at, folder in enumerate(folders) if (folder / mark).exists())
    with suppress(OSError):
        folders = folders[: next(tops, 0) + 1]
        for file in (folder / name for folder in folders for name in _ENV_FILES):
            text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
            for name, double_quoted, single_quoted, bare in _ENV_LINE.findall(text):
                yield name, double_quoted.replace("\\n", "\n").replace('\\"', '"') or single_quoted or bare


def learn(secrets: Mapping[str, str]) -> None:
    """Adds what `secrets_of` gave in another process."""
    if secrets.keys() - _learnt.keys():
        _learnt.update(secrets)
        _spellings.cache_clear()


@cache
def _spellings() -> dict[str, str]:
    """Each spelling of each secret, with its variable's name. The longest come first."""
    secrets = _learnt | secrets_of(_env_files()) | secrets_of(os.environ.items())
    pairs = [(spelling, name) for value, name in secrets.items() for spelling in _spelt(value)]
    return dict(sorted(pairs, key=lambda pair: -len(pair[0])))


def _spelt(value: str) -> Iterator[str]:
    data = value.encode(errors="surrogateescape")
    escaped = [json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True)]
    escaped += [repr(value)[1:-1], repr(data)[2:-1]]
    yield from (value, *escaped, *(json.dumps(text, ensure_ascii=False)[1:-1] for text in escaped))
    yield from (escaped[0].replace("'", "'\"'\"'"), quote(data, safe=""), quote_plus(data), data.hex())
    if len(value) >= _SHORTEST_PART:
        yield from (escaped[0].lower(), escaped[0].upper())
    # Base64 spells three bytes at a time, and the value may start at any of the three.
    for start in range(3):
        if len(whole_groups := data[start : len(data) - (len(data) - start) % 3]) >= _SHORTEST_MIXED:
            yield b64encode(whole_groups).decode()


def any_secrets() -> bool:
    return bool(_spellings())


def variables_in(text: str, *, parts: bool = False) -> set[str]:
    """The names of the variables whose values the text holds: whole or, with `parts`, a long part of them."""
    return {
        name for spelling, name in _spellings().items() if spelling in text or (parts and _gives_away(spelling, text))
    }


def _gives_away(spelling: str, text: str) -> bool:
    """Keys of one kind share a prefix, so a part must be longer to cost a case than to be hidden."""
    shortest = max(_SHORTEST_PART, min(len(spelling) // 2 + 1, _TELLING_PART))
    return any(end - start >= shortest for start, end in _stretches(spelling, text))


@cache
def _pieces(spelling: str) -> list[tuple[int, str]]:
    last = len(spelling) - _PIECE
    return [(offset, spelling[offset : offset + _PIECE]) for offset in (*range(0, last, _PIECE), last)]


def _stretches(spelling: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text holds the spelling, a long part of it, or a part that ends at a cut."""
    # Hex takes two characters for one.
    shortest = min(len(spelling), _SHORTEST_PART * (2 if re.fullmatch("([2-7][0-9a-f])+", spelling) else 1))
    for offset, piece in _pieces(spelling):
        at = text.find(piece)
        while at >= 0:
            before = len(commonprefix([spelling[:offset][::-1], text[max(at - offset, 0) : at][::-1]]))  # noqa: RUF071
            after = len(commonprefix([spelling[offset:], text[at : at + len(spelling)]]))  # noqa: RUF071
            start, end = at - before, at + after
            is_head = before == offset and text.startswith(_ELLIPSES, end)
            is_tail = offset + after == len(spelling) and text.endswith(_ELLIPSES, 0, start)
            if end - start >= shortest or is_head or is_tail:
                yield start, end
            at = text.find(piece, at + 1)


@cache
def _finder(spellings: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join({re.escape(piece) for one in spellings for _, piece in _pieces(one)}) or "(?!)")


def hidden(text: str) -> str:
    """The text with `<secret NAME>` in place of each value, and of each long part of one."""
    spellings = _spellings()
    if not _finder(tuple(spellings)).search(text):
        return text
    found = [(start, end, name) for one, name in spellings.items() for start, end in _stretches(one, text)]
    shown, done = [], 0
    for start, end, name in sorted(found, key=lambda stretch: (stretch[0], -stretch[1])):
        if start >= done:
            shown += [text[done:start], f"<secret {name}>"]
        done = max(done, end)
    return "".join([*shown, text[done:]])


def hidden_within(value: T) -> T:
    """A copy of nested data, such as a report, with `hidden` applied to each text in it."""
    return _hidden_within(value) if any_secrets() else value


def _hidden_within(value: Any) -> Any:
    if isinstance(value, str):
        return hidden(value)
    if type(value) is int and abs(value) >= 10 ** (_SHORTEST_WORD - 1) and variables_in(str(value)):
        return hidden(str(value))
    if type(value) in (list, tuple):
        return type(value)(map(_hidden_within, value))
    if isinstance(value, Mapping):
        return {_hidden_within(key): _hidden_within(member) for key, member in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        members = {field.name: _hidden_within(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return dataclasses.replace(value, **members)
    return value
