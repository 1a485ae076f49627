"""From a page's source to a document."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from purify.pipelines.core.document import Document
from purify.pipelines.core.errors import InputError
from purify.pipelines.core.lines import loops
from purify.pipelines.core.markup import Markup
from purify.pipelines.html.addresses import base_address, on_the_web
from purify.pipelines.html.lines.sheets import Sheets
from purify.pipelines.html.lines.visible import walk_page
from purify.pipelines.html.scripted.articles import unwritten_article, write_in
from purify.pipelines.html.scripted.frames import is_only_frame
from purify.pipelines.html.tree import lexbor, source

_FRAME_TAG = re.compile(rb"</?(?:frameset|noframes)\b[^<>]*>", re.IGNORECASE)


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
    for lean in (False,) if markdown or metadata or select or remove else (True, False):
        try:
            tree, sheets, linked_data = _parse(html, lean)
            if has_frames := tree.body is None:
                # A page of frames has no text but that for browsers without them.
                tree, sheets, linked_data = _parse(_FRAME_TAG.sub(b"", html), lean)
        except (SelectolaxError, ValueError) as error:
            place = Document("", name, row).place
            raise InputError(f"{place}: cannot read the HTML: {error}") from None
        walk = partial(walk_page, tree, html, sheets, layout=markdown, select=select, remove=remove)
        found = walk()
        if not (found and found.listings):  # Their indents are lost from a lean source.
            break
    prose = found.prose_bytes() if found else 0
    if found and (article := unwritten_article(tree, html, linked_data, found.text, prose)):
        with suppress(SelectolaxError, ValueError):  # Past a limit, it stays unread.
            write_in(tree, _parse(loops.to_utf8(article), lean=False)[0])
            found = walk()
    given, url = url, on_the_web(url) if markdown or metadata else None
    head = lexbor.read_head(tree.head) if tree.head else []
    structure = None
    if found is None or not found.text:
        text, markup = "", Markup(unread=bool(tree.root and lexbor.holds_text(tree.root)))
    else:
        text, markup = found.text, found.markup(" ".join(words for _, words in head))
        if is_only_frame(tree, text, markup, found.prose_bytes(), has_frames=has_frames):
            markup = replace(markup, unread=True)
        if markdown:
            structure = found.structure(markup.labels, base_address(tree, url))
            structure = structure if links else structure.without_links()
    if select or remove:
        matched = ("select", select, markup.selected), ("remove", remove, markup.removed)
        markup = replace(
            markup, unmatched=[name for name, given, got in matched if given and not got]
        )
    if metadata:
        from purify.pipelines.html.metadata import read_metadata

        markup = replace(markup, metadata=read_metadata(tree, text, markup, url, name))
    title = dict(head).get("title", "")
    return Document(text, name, row, markup, structure=structure, url=given, title=title)


def _parse(html: bytes, lean: bool) -> tuple[LexborHTMLParser, Sheets, list[bytes]]:
    data, sheets, linked_data = source.prepare(html.removeprefix(codecs.BOM_UTF8), lean)
    tree = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS)
    return tree, Sheets(sheets, html), linked_data
