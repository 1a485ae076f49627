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
_NOTICE = ("address", "site", "begging", "chapter", "reading")
_POST = ("plea", "onward", "credit", "posting")
_OTHER = ("legal", "grant", "page", "story", "stamp")
_BITS = {name: 1 << n for n, name in enumerate((*_WEB, *_NOTICE, *_POST, *_OTHER))}


def bits(*names: str) -> int:
    return reduce(operator.or_, (_BITS[name] for name in names))


WEB_TOPICS = bits(*_WEB)
RIGHTS, ADS, COOKIES = map(bits, ("rights", "ads", "cookies"))
LEGAL_TERMS, GRANT, PAGE, STORY, STAMP = map(bits, _OTHER)
ADDRESS, SITE, BEGGING, CHAPTER, READING = map(bits, _NOTICE)
PLAIN = SITE | BEGGING | CHAPTER
"""The topics whose phrases are rare in a story."""
PLEA, ONWARD, CREDIT, POSTING = map(bits, _POST)
NOTICE_TOPICS = bits(*_NOTICE, "account", "social", "share", "subscribe", "ads", "shop")
GROUPS = (WEB_TOPICS, NOTICE_TOPICS, LEGAL_TERMS | GRANT, bits(*_POST))


def scan(text: str, line_end: str = "\n") -> Scan:
    return Scan(text, line_end, _phrases())


def entries() -> list[tuple[str, int]]:
    _, *topics = PHRASES.read_text("utf-8").split("\n## ")
    return [
        (phrase.strip(), _BITS[name])
        for name, listed in (topic.split("\n", 1) for topic in topics)
        for phrase in listed.split(",")
    ]


@cache
def _phrases() -> Phrases:
    return Phrases(entries(), GROUPS, RIGHTS)
