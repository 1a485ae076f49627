"""A page's own address."""

import re

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.core.addresses import LONGEST, absolute
from purify.pipelines.html.tree.elements import Element, Selector, element_of, sorted_out

_STATING, _BASE = Selector("link[rel~=canonical], meta[content]"), Selector("base[href]")


def on_the_web(address: str | None) -> str | None:
    address = (address or "").strip()
    return address if re.match(r"https?://", address, re.I) and len(address) <= LONGEST else None


def stated_address(
    links: list[Element], contents: dict[str, list[str]], fetched_from: str | None
) -> str | None:
    """From the page's canonical links, and the contents of its meta tags."""
    stated = [link.get("href") for link in links[:1]] + contents.get("og:url", [])[:1]
    return next(filter(None, (on_the_web(absolute(one, fetched_from)) for one in stated)), None)


def base_address(tree: LexborHTMLParser, fetched_from: str | None) -> str | None:
    """What the page's relative links start from."""
    if not (own := fetched_from):
        contents, links = sorted_out(element_of(tree.root).find(_STATING))
        own = stated_address(links, contents, None)
    base = next(element_of(tree.head).find(_BASE), None) if tree.head else None
    return (base and on_the_web(absolute(base.get("href"), own))) or own
