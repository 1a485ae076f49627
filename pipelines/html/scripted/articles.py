"""Finds an article that is only in the page's data: in JSON-LD, or in a framework's state."""

import json
import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

_SHELL_PROSE, _MOST_PROSE = 600, 2500
"""A page with more bytes of prose than these is not searched for state, or for JSON-LD."""
_LEAST_CHARS, _PROBES, _PROBE_CHARS = 400, 12, 20
_MOST_SCRIPTS, _DEPTH = 12, 12
_STATES = [  # Apart, because a pattern that starts with fixed letters is found ten times as fast.
    re.compile(opening + rb"\s*(?=[{\[])")
    for opening in (rb"application/json[^<>]{0,200}>", rb"""__[A-Za-z_]{4,30}__["'\]]{0,2} ?=""")
]
_BODY_KEY = re.compile(
    r"(?:article|post|story)?_?(?:body|content|text|html)_?(?:html|text|elements|blocks)?", re.I
)
_TITLE_KEYS = ("headline", "title", "name", "subject")
_TEXT_KEYS = ("text", "value", "html", "rendered", "content", "children", "blocks", "data", "json")
_BLOCK_TAG = re.compile(r"<(?:p|div|br|h\d|li|section)[\s/>]", re.I)
_INLINE_TAG = re.compile(r"</(?:a|b|i|em|strong|span)>", re.I)
_TAG = re.compile(r"<[^<>]*>")
_NO_WORD = re.compile(r"[\W_]+")


def unwritten_article(
    tree: LexborHTMLParser, html: bytes, linked_data: list[bytes], text: str, prose: int
) -> str:
    """Its HTML, less the paragraphs that the page shows. `text` is the page's."""
    if prose > _MOST_PROSE:
        return ""
    scripts = (script for script in linked_data[:_MOST_SCRIPTS] if b'"articleBody"' in script)
    things = (thing for script in scripts for thing in _objects(script))
    found = [(thing, thing["articleBody"]) for thing in things if thing.get("articleBody")]
    is_stated = len(found) == 1
    if not found and prose < _SHELL_PROSE:
        things = (thing for state in _states(html) for thing in _objects(state))
        found = [
            (thing, value)
            for thing in things
            if not thing.keys().isdisjoint(_TITLE_KEYS)
            for key, value in thing.items()
            if _BODY_KEY.fullmatch(key)
        ]
    if not found:
        return ""
    # The data may also hold other articles, which the page only links to.
    titles = [_letters(node.text()) for node in tree.css("title, h1")[:4]]
    bodies = (_paragraphs(body) for thing, body in found if is_stated or _is_titled(thing, titles))
    paragraphs = max(bodies, key=lambda body: sum(map(len, body)), default=[])
    return _unshown(paragraphs, _letters(text))


def write_in(tree: LexborHTMLParser, article: LexborHTMLParser) -> None:
    """Where the script would most likely have put it."""
    box = article.body and article.body.first_child
    places = (tree.css_first(name) for name in ("article:has(h1)", "main", "[role=main]"))
    holder, headline = next(filter(None, places), None), tree.css_first("h1")
    if box and headline and not holder:
        headline.insert_after(box)
    elif box and (holder := holder or tree.body):
        holder.insert_child(box)


def _states(html: bytes) -> Iterator[bytes]:
    for opening in _STATES:
        end = 0
        for _ in range(_MOST_SCRIPTS):
            found = opening.search(html, end)
            if not found or (end := html.find(b"</script", found.end())) < 0:
                break
            yield html[found.end() : end]


def _objects(source: bytes) -> list[dict[str, Any]]:
    """Those of the JSON that `source` starts with, at any depth."""
    found = []

    def note(thing: dict[str, Any]) -> dict[str, Any]:
        found.append(thing)
        return thing

    try:
        decoder = json.JSONDecoder(object_hook=note, strict=False)
        decoder.raw_decode(source.decode(errors="replace").lstrip())
    except (ValueError, RecursionError):
        return []
    return found


def _is_titled(thing: dict[str, Any], titles: list[str]) -> bool:
    names = (_letters(_joined(thing.get(key), 1)) for key in _TITLE_KEYS)
    return any(name in title and 3 * len(name) > len(title) for name in names for title in titles)


def _paragraphs(body: Any) -> list[str]:
    """The HTML of each. A body is HTML, plain text, or an editor's list of blocks."""
    for _ in range(_DEPTH):
        if isinstance(body, dict):
            body = next(filter(None, map(body.get, _TEXT_KEYS)), None)
    found = []
    for block in body if isinstance(body, list) else [body]:
        text = _joined(block, _DEPTH)
        if "&lt;/" in text and "<" not in text:
            text = unescape(text)
        if _BLOCK_TAG.search(text):
            found.append(text)
        else:
            text = text if _INLINE_TAG.search(text) else escape(unescape(text))
            found += (f"<p>{line}</p>" for line in text.splitlines() if line.strip())
    return found


def _joined(value: Any, depth: int) -> str:
    if isinstance(value, dict) and depth:
        return next(filter(None, (_joined(value.get(key), depth - 1) for key in _TEXT_KEYS)), "")
    if isinstance(value, list) and depth:
        return "".join([_joined(part, depth - 1) for part in value])
    return value if isinstance(value, str) else ""


def _unshown(paragraphs: list[str], shown: str) -> str:
    said = [_letters(unescape(_TAG.sub("", paragraph))) for paragraph in paragraphs]
    whole = "".join(said)
    if len(whole.encode(errors="replace")) < _LEAST_CHARS:
        return ""
    starts = range(0, len(whole) - _PROBE_CHARS, len(whole) // _PROBES)
    if sum(whole[at : at + _PROBE_CHARS] in shown for at in starts) > _PROBES // 4:
        return ""
    # Only its opening can be on the page, as a teaser.
    first = next((n for n, letters in enumerate(said[:_PROBES]) if letters not in shown), 0)
    return f'<div class="article-body">{"".join(paragraphs[first:])}</div>'


def _letters(text: str) -> str:
    return _NO_WORD.sub("", text).lower()
