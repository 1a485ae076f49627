"""From a page's source to a document."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.lines import loops
from purify.pipelines.core.markup import Markup
from purify.pipelines.html.addresses import base_address, on_the_web
from purify.pipelines.html.lines.sheets import Sheets
from purify.pipelines.html.lines.visible import walk_page
from purify.pipelines.html.parser import tokenizer
from purify.pipelines.html.scripted.articles import unwritten_article, write_in
from purify.pipelines.html.scripted.frames import is_only_frame
from purify.pipelines.html.tree import lexbor

_FRAME_TAG = re.compile(rb"</?(?:frameset|noframes)\b[^<>]*>", re.IGNORECASE)
_LARGE_BYTES = 4 << 20


def read_page(
    html: str | bytes,
    *,
    name: str = "",
    row: int | None = None,
    url: str | None = None,
    markdown: bool = False,
    metadata: bool = False,
    links: bool = True,
    select: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> Document:
    """The page's visible text, a block a line. The cells of a row are joined by tabs.

    Bytes must be valid UTF-8. `url` is where the page was fetched from.
    """
    if isinstance(html, str):
        html = loops.to_utf8(html)
    parse = partial(_parse, rich=markdown or metadata)
    walk = partial(walk_page, html=html, layout=markdown, select=select, remove=remove)
    for lean in (False,) if select or remove else (True, False):
        tree = found = None  # Two trees of a large page might not fit in memory.
        try:
            tree, sheets, linked_data = parse(html, lean)
            if has_frames := tree.body is None:
                # A page of frames has no text but that for browsers without them.
                tree, sheets, linked_data = parse(_FRAME_TAG.sub(b"", html), lean)
        except (SelectolaxError, ValueError) as error:
            place = Document("", name, row).place
            raise InputError(f"{place}: cannot read the HTML: {error}") from None
        found = walk(tree, sheets=sheets)
        if not (found and found.listings):  # Their indents are lost from a lean tree.
            break
    assert tree is not None
    prose = found.prose_bytes() if found else 0
    if found and (article := unwritten_article(tree, html, linked_data, found.text, prose)):
        with suppress(SelectolaxError, ValueError):  # If the article breaks a limit, leave it out.
            write_in(tree, parse(loops.to_utf8(article), lean=False)[0])
            found = walk(tree, sheets=sheets)
    given, url = url, on_the_web(url) if markdown or metadata else None
    head = lexbor.read_head(tree.head) if tree.head else []
    if found is None or not found.text:
        text, markup = "", Markup(unread=bool(tree.root and lexbor.holds_text(tree.root)))
    else:
        text, markup = found.text, found.markup(" ".join(words for _, words in head))
        if is_only_frame(tree, text, markup, found.prose_bytes(), has_frames=has_frames):
            markup = replace(markup, unread=True)
    if select or remove:
        matched = ("select", select, markup.selected), ("remove", remove, markup.removed)
        markup = replace(
            markup, unmatched=[name for name, given, got in matched if given and not got]
        )
    if metadata:
        from purify.pipelines.html.metadata import read_metadata

        stated = read_metadata(tree, linked_data, text, markup, url, name)
        markup = replace(markup, metadata=stated)
    structure = None
    if markdown and found and text:
        structure = found.structure(markup.labels, base_address(tree, url))
        structure = structure if links else structure.without_links()
    if len(html) > _LARGE_BYTES:
        del tree, found
        lexbor.return_freed_memory()
    title = dict(head).get("title", "")
    return Document(text, name, row, markup, structure=structure, url=given, title=title)


def _parse(html: bytes, lean: bool, rich: bool) -> tuple[LexborHTMLParser, Sheets, list[bytes]]:
    tree, sheets, linked_data = tokenizer.parse(html.removeprefix(codecs.BOM_UTF8), lean, rich)
    return tree, Sheets(sheets, html), linked_data
