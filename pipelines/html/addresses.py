"""A page's own address."""

import re

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.core.addresses import LONGEST, absolute


def on_the_web(address: str | None) -> str | None:
    address = (address or "").strip()
    return address if re.match(r"https?://", address, re.I) and len(address) <= LONGEST else None


def stated_address(tree: LexborHTMLParser, fetched_from: str | None) -> str | None:
    for selector, name in (
        ('link[rel="canonical" i]', "href"),
        ('meta[property="og:url"]', "content"),
    ):
        node = tree.css_first(selector)
        if node and (found := on_the_web(absolute(node.attrs.get(name) or "", fetched_from))):
            return found
    return None


def base_address(tree: LexborHTMLParser, fetched_from: str | None) -> str | None:
    """What the page's relative links start from."""
    own = fetched_from or stated_address(tree, None)
    base = tree.head.css_first("base[href]") if tree.head else None
    return (base and on_the_web(absolute(base.attrs.get("href") or "", own))) or own
