"""Reading a suite's conventions from the config: how its port spells names, types and calls."""

import re
from typing import Any

from crosshost.errors import did_you_mean
from crosshost.suite.conventions import CONSTRUCTOR, GENERATOR_FORMS, PLAIN_FORMS, Conventions, file_of, is_converter
from crosshost.suite.model import ConfigFile, parse_port
from crosshost.suite.ranges import read_ranges
from crosshost.values.codecs import CODEC_OF_NAME
from crosshost.values.paths import Steps

_ROUTE = re.compile(r"(.+:)?[\w$]+(\.[\w$]+)*")
_SCRIPT_ENDING = re.compile(r"\.[cm]?[jt]sx?$")


def read_conventions(config: ConfigFile, at: Steps, table: dict[str, Any], own: dict[str, Any]) -> Conventions:
    """`table` is the suite's `own` table over the shared one."""
    for kind, form in table["types"].items():
        _check_form(config, (*at, "types") if kind in own.get("types", {}) else ("types",), kind, form)
    for key, shape in table.get("calls", {}).items():
        _check_shape(config, (*at, "calls", key), key, shape)
    table = table | {"ranges": read_ranges(config, at, table["ranges"], own.get("ranges", {}))}
    return Conventions(**{key: table[key] for key in Conventions.__dataclass_fields__ if key in table})


def _check_shape(config: ConfigFile, at: Steps, key: str, shape: dict[str, Any]) -> None:
    if "returns" in shape and key.rpartition(".")[2] == CONSTRUCTOR:
        raise config.error(at, "a constructor takes no `returns`", "Remove it: the result is the object.")
    if (port := shape.get("port")) is None:
        return
    if not _ROUTE.fullmatch(port) or _SCRIPT_ENDING.search(port):
        hint = 'Name an export of the port, or a function of your own, as "FILE:NAME".'
        raise config.error(at, f'port = "{port}" names no function', hint)
    if (file := file_of(port)) and not (config.path.parent / file).is_file():
        raise config.error(at, f'the function "{port}" is in no file', "Its path is relative to pyproject.toml.")


def _check_form(config: ConfigFile, at: Steps, kind: str, form: str) -> None:
    codec, converter = CODEC_OF_NAME.get(kind), 'a converter of your own, as "FILE:NAME"'
    forms = codec.forms if codec else (PLAIN_FORMS | GENERATOR_FORMS).get(kind, ())
    if is_converter(form):
        if not parse_port(config.path.parent, form).file.is_file():
            raise config.error(at, f'the converter "{form}" is in no file', "Its path is relative to pyproject.toml.")
    elif not forms:
        hint = f"{did_you_mean(kind, [*CODEC_OF_NAME, *PLAIN_FORMS])} Any other class needs {converter}."
        raise config.error(at, f'there is no form "{form}" of a type {kind}', hint)
    elif form not in forms:
        hint = f"{did_you_mean(form, list(forms))} Or name {converter}."
        raise config.error(at, f'a {kind} can\'t be "{form}" in the port', hint)
