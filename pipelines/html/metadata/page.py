"""Puts a page's metadata together."""

import re
from collections.abc import Iterable
from itertools import chain

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.core.markup import Markup, Metadata
from purify.pipelines.html.addresses import stated_address
from purify.pipelines.html.metadata.authors import find_authors
from purify.pipelines.html.metadata.dates import find_date
from purify.pipelines.html.metadata.places import Places
from purify.pipelines.html.metadata.statements import Statements, values
from purify.pipelines.html.metadata.title import find_title
from purify.pipelines.html.tree.elements import element_of

_HOST = re.compile(r"//(?:[^/@]*@)?(?:www\.)?([^/:?#]+)")
_LANGUAGE = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8}){0,3})\b", re.I)


def read_metadata(
    tree: LexborHTMLParser,
    linked_data: list[bytes],
    text: str,
    markup: Markup,
    fetched_from: str | None,
    source: str,
) -> Metadata:
    root = element_of(tree.root)
    stated = Statements(root, linked_data)
    things = [*stated.articles, *stated.pages]
    url = stated_address(stated.elements["link"], stated.contents, fetched_from) or fetched_from
    hosts = _HOST.findall(url or "")[:1]
    sites = [
        *stated.tags("og:site_name"),
        *values(stated.sites, "name"),
        *(name for thing in things[:3] for name in stated.names(thing.get("publisher"))),
        *stated.tags("application-name"),
    ][:8] + hosts
    title = find_title(stated, [*sites, *(host.rpartition(".")[0] for host in hosts)])
    language = _language(
        chain(
            map(root.get, ("lang", "xml:lang")),
            stated.tags("content-language og:locale dc.language language"),
            values(things, "inLanguage"),
        )
    )
    places = Places(element_of(tree.body or tree.root), stated.h1s, text, markup, title)
    descriptions = stated.tags("description og:description twitter:description dc.description")
    return Metadata(
        title=title,
        authors=find_authors(stated, places, sites),
        date=find_date(stated, url or "", places, language or ""),
        url=url,
        site=next(iter(sites), None),
        language=language,
        description=next(chain(descriptions, values(things, "description")), None),
        source=source or None,
    )


def _language(stated: Iterable[str]) -> str | None:
    """As a tag of BCP 47: `en_us` is `en-US`."""
    for found in filter(None, (_LANGUAGE.match(one.strip()) for one in stated)):
        rest = re.split("[-_]", found[2])[1:]
        return "-".join(
            [found[1].lower(), *(p.upper() if len(p) == 2 else p.title() for p in rest)]
        )
    return None
