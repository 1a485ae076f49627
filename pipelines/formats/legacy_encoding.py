"""Tells which encoding a text has, once it is known not to be UTF-8."""

from collections.abc import Sequence

from purify.pipelines.formats.feed import Unreadable


def detect(sample: bytes, claims: Sequence[str] = ()) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=["cp1252", "gb18030", "cp950", "cp932"]).best()
    if best is None:
        raise Unreadable("its encoding is unknown: name it with --encoding")
    return best.encoding
