"""The addresses of links, made absolute."""

import re
from urllib.parse import urljoin

LONGEST = 2000
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.I)
_HARMLESS = ("http", "https", "ftp", "mailto", "tel")
_BLANKS = "".join(map(chr, range(33)))
_IGNORED = str.maketrans("", "", "\t\r\n")
"""Browsers drop these wherever in an address they stand."""


def absolute(href: str, base: str | None) -> str:
    """Empty for an address that leads to no page, such as a script's. Relative without a base."""
    if len(href) > LONGEST or href in ("", "#"):
        return ""
    href = href.translate(_IGNORED).lstrip(_BLANKS)
    if scheme := _SCHEME.match(href):
        return href if scheme[1].lower() in _HARMLESS else ""
    try:
        return urljoin(base or "https:" * href.startswith("//"), href)
    except ValueError:
        return ""
