"""The addresses of links, made absolute."""

import re
from functools import lru_cache
from urllib.parse import urljoin

LONGEST = 2000
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.I)
_HARMLESS = ("http", "https", "ftp", "mailto", "tel")
_BLANKS = "".join(map(chr, range(33)))
_IGNORED = str.maketrans("", "", "\t\r\n")
"""Browsers drop these wherever in an address they stand."""
_ORDINARY = re.compile(
    r"(#|//?|(?:\.\./)*+)((?:[\w%-][\w%.,:~+=@-]*+/?)++(?:\?[^#]++)?(?:#.+)?)", re.ASCII
)
"""Splits a relative address into its start, such as `../`, and a rest that needs no resolving."""


def absolute(href: str, base: str | None) -> str:
    """Empty for an address that leads to no page, such as a script's. Relative without a base."""
    if len(href) > LONGEST or href in ("", "#"):
        return ""
    href = (href if href.isprintable() else href.translate(_IGNORED)).lstrip(_BLANKS)
    if scheme := _SCHEME.match(href):
        return href if scheme[1].lower() in _HARMLESS else ""
    try:
        if parts := _ORDINARY.fullmatch(href):
            return _start(base, parts[1]) + parts[2]
        return _joined(base, href)
    except ValueError:
        return ""


@lru_cache(maxsize=32)
def _start(base: str | None, start: str) -> str:
    """Joining is slow, and the links of a page start in just a few ways."""
    return _joined(base, f"{start}x")[:-1]


def _joined(base: str | None, href: str) -> str:
    return urljoin(base or "https:" * href.startswith("//"), href)
