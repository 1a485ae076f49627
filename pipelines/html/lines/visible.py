"""Walks a page again if its content is in a shadow, hidden until a script has run, or doubled."""

import re
from collections.abc import Sequence
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from purify.pipelines.html.formulas import Formulas
from purify.pipelines.html.lines import walk
from purify.pipelines.html.lines.sheets import Sheets
from purify.pipelines.html.selection import choose_elements
from purify.pipelines.html.tree.shadows import attach_shadows

_SHELL_CHARS, _PAGE_CHARS = 500, 3000
"""A page that shows under _SHELL_CHARS but holds over _PAGE_CHARS is waiting for its script."""
_BODY_BYTES = 150
"""The least prose in a hidden element that is taken for the page's body by its size."""
_BODY = re.compile(
    r"^(?:article|main)\b|articleBody|js_content|(?:article|post|entry)[-_]?(?:body|content)"
    r"|\s(?:app|root|content|main)$"
)
_OVERLAY = re.compile(r"dialog|modal|popup|overlay|cookie|consent|menu|tooltip|login", re.I)


def walk_page(
    tree: LexborHTMLParser,
    html: bytes,
    sheets: Sheets,
    *,
    layout: bool,
    select: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> walk.Walk | None:
    if tree.body is None:
        return None
    formulas = Formulas(tree.body, html)
    run = partial(walk.Walk, tree.body, len(html), formulas, sheets, layout=layout)
    if select or remove:
        attach_shadows(tree)
        run = partial(run, chosen=choose_elements(tree, select, remove))
    found = run()
    if found.met_shadow and not (select or remove):
        attach_shadows(tree)
        found = run()
    if found.hidden and len(found.text) < _SHELL_CHARS:
        whole = run(shown=None)
        if len(whole.text) > _PAGE_CHARS or not found.text:
            return whole
    if (body := _hidden_body(found)) is not None:
        run = partial(run, shown={body})
        found = run()
    return run(skipped=set(found.copies)) if found.copies and not (select or remove) else found


def _hidden_body(found: walk.Walk) -> int | None:
    """The hidden element that holds the article.

    `visibility: hidden` suggests one that fades in.
    """
    least = max(_BODY_BYTES, len(found.text))
    for size, element, keeps_room, label in sorted(found.hidden, reverse=True)[:20]:
        is_most = size > least and size > len(found.text.encode())
        if size and (is_most or keeps_room) and not _OVERLAY.search(label):
            is_named = _BODY.search(label) is not None
            is_likely = is_named or keeps_room or len(found.text) < _SHELL_CHARS
            if (is_named and keeps_room) or (is_most and is_likely):
                return element
    return None
