"""Markdown from a model or a user's file, as HTML that can do nothing."""

import re

from markdown_it import MarkdownIt
from markupsafe import Markup


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"https?://|mailto:", url, re.IGNORECASE))


_PARSER = _Parser("js-default", {"html": False, "breaks": True})


def markdown(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # A table's alignment, which the page's policy refuses.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(target="_blank", rel="noopener noreferrer")
            elif child.type == "image":
                # It would be fetched unasked, and its address could carry the user's text away.
                child.type, child.content = "text", f"[Image: {child.content or 'no description'}]"
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
