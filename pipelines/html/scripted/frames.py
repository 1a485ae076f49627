"""Tells a page that shows only its frame, with a gap where the content was to be."""

import re
from operator import sub

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.core.markup import Markup

_FRAME_PROSE = 1500
"""Bytes of paragraphs that a footer and a cookie notice may have between them."""
_STRAY_BYTES, _OWN_BYTES, _PARAGRAPH_BYTES = 30, 150, 100
_NOTICE = re.compile(r"^(?:footer|noscript)\b|cookie|consent|dialog")
_FRAME = re.compile(r"^(?:header|aside|form|h1)\b|footer|header|sidebar|menu|\bnav|banner|skip")
_GAPS = (
    "main, [role=main], article, app-root, #root, #app, #__next, #__nuxt, #___gatsby, #content,"
    " [id$=-root], [id$=-app]"
)
_WAITING = re.compile(
    r"^\W*(?:loading|please wait|(?:正在)?加载中?|読み込み中|загрузка|wird geladen|chargement"
    r"|cargando)\W*$|(?:enable|turn on|requires?|启用|开启) ?javascript"
    r"|javascript (?:is |must be )?(?:en|dis)abled",
    re.I | re.M,
)


def is_only_frame(
    tree: LexborHTMLParser, text: str, markup: Markup, prose: int, *, has_frames: bool
) -> bool:
    """A short page, or a list of links, is not one: there must be a sign of what is missing."""
    if prose > _FRAME_PROSE or (own := _own_bytes(text, markup)) > _OWN_BYTES:
        return False
    if has_frames:
        return True
    if not tree.css_first("script, iframe"):
        return False
    # Many a page that needs no script asks for one all the same.
    notices = [node.text() for node in tree.css("noscript")[:5]] if own <= _STRAY_BYTES else []
    if any(map(_WAITING.search, [text, *notices])):
        return True
    return any(
        not gap.text(strip=True) and not gap.css_first("img, video, svg")
        for gap in tree.css(_GAPS)[:5]
    )


def _own_bytes(text: str, markup: Markup) -> float:
    """The text outside the frame, until it is plainly enough. A link counts for less."""
    within, size = {0: (False, False)}, 0.0
    lines = text.split("\n")
    unlinked = list(map(sub, map(len, lines), markup.linked))
    for number in sorted(range(len(unlinked)), key=unlinked.__getitem__, reverse=True):
        line, element, linked = lines[number], markup.owners[number], markup.linked[number]
        chain = []
        while element not in within:
            chain.append(element)
            element = markup.parents[element]
        in_notice, in_frame = within[element]
        for element in reversed(chain):
            label = markup.labels[element].lower()
            in_notice = in_notice or bool(_NOTICE.search(label))
            in_frame = in_frame or in_notice or bool(_FRAME.search(label))
            within[element] = in_notice, in_frame
        own = len(line.encode()) * (1 - 0.75 * linked / (len(line) or 1))
        # A wrapper of the whole page may be named for its sidebar, so a paragraph counts there.
        if not in_notice and (not in_frame or own > _PARAGRAPH_BYTES):
            size += own
        if size > _OWN_BYTES:
            break
    return size
