"""One codec for each type that JSON lacks. A new type is a subclass of Codec in this folder, listed in CODECS."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from crosshost.values.codecs.arrays import ARRAYS
from crosshost.values.codecs.binary import BytesCodec
from crosshost.values.codecs.codec import Codec
from crosshost.values.codecs.dates import DateCodec, DatetimeCodec, LocalDatetimeCodec, TimeCodec, TimedeltaCodec
from crosshost.values.codecs.decimals import DecimalCodec, FractionCodec
from crosshost.values.codecs.identifiers import PathCodec, UuidCodec
from crosshost.values.codecs.numbers import LargeIntegerCodec, NonFiniteCodec
from crosshost.values.codecs.undefined import UndefinedCodec

CODECS: tuple[Codec[Any], ...] = (
    LargeIntegerCodec(),
    NonFiniteCodec(),
    BytesCodec(),
    DecimalCodec(),
    FractionCodec(),
    DatetimeCodec(),  # before date, its base
    LocalDatetimeCodec(),
    DateCodec(),
    TimeCodec(),
    TimedeltaCodec(),
    PathCodec(),
    UuidCodec(),
    UndefinedCodec(),
    ARRAYS,
)
CODEC_OF_TAG = {codec.tag: codec for codec in CODECS if codec.tag}
CODEC_OF_NAME = {codec.name: codec for codec in CODECS if codec.name}


def _find_codec(kind: type) -> Codec[Any] | None:
    return next((codec for codec in CODECS if issubclass(kind, codec.types)), None)


codec_of: Callable[[type], Codec[Any] | None] = lru_cache(maxsize=1000)(_find_codec)
