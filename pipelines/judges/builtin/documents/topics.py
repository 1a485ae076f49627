"""The topics of the telltale phrases in phrases.md, as bits of a line's `topics`."""

import operator
from functools import cache, reduce
from pathlib import Path

from purify.pipelines.judges.builtin.documents.scan import Phrases, Scan

PHRASES = Path(__file__).with_name("phrases.md")
_WEB = (
    *("home", "account", "search", "about", "policy", "cookies", "social", "share", "subscribe"),
    *("rights", "more", "related", "comments", "ads", "shop", "menu", "sections"),
)
_OTHER = ("address", "legal", "grant", "page", "stamp")
_BITS = {name: 1 << n for n, name in enumerate((*_WEB, *_OTHER))}


def bits(*names: str) -> int:
    return reduce(operator.or_, (_BITS[name] for name in names))


RIGHTS, COOKIES = map(bits, ("rights", "cookies"))
ADDRESS, LEGAL_TERMS, GRANT, PAGE, STAMP = map(bits, _OTHER)


def scan(text: str, line_end: str = "\n") -> Scan:
    return Scan(text, line_end, _phrases())


@cache
def _phrases() -> Phrases:
    _, *topics = PHRASES.read_text("utf-8").split("\n## ")
    entries = [
        (phrase.strip(), _BITS[name])
        for name, listed in (topic.split("\n", 1) for topic in topics)
        for phrase in listed.split(",")
    ]
    return Phrases(entries, (bits(*_WEB), LEGAL_TERMS | GRANT), RIGHTS)
