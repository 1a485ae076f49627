"""One walk over a parsed page."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from purify.pipelines import markup
from purify.pipelines.document import Document
from purify.pipelines.errors import InputError
from purify.pipelines.pages.nesting import too_tangled

# What a tag does to the text. From BLOCK on, it starts and ends a line.
TEXT, UNSEEN, BREAK, NOSCRIPT, INLINE, LINK, BUTTON, BLOCK, PRE, CELL, ROW = range(11)
_KINDS = {
    UNSEEN: "script style template head title svg img picture input select textarea iframe object"
    " embed video audio canvas datalist noframes noembed annotation annotation-xml rp",
    BREAK: "br hr",
    NOSCRIPT: "noscript",
    LINK: "a",
    BUTTON: "button",
    BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt"
    " fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main"
    " marquee menu nav ol p search section summary table ul",
    PRE: "pre xmp listing plaintext",
    CELL: "td th",
    ROW: "tr",
}
_SIGHTS = {
    markup.IMAGE: "img picture canvas",
    markup.ICON: "svg",
    markup.CONTROL: "input select textarea",
    markup.FRAME: "iframe object embed video audio",
    markup.RULE: "hr",
    markup.BREAK: "br",
    markup.SCRIPT: "script",
}
_TAGS = {
    tag: (kind, next((sight for sight, tags in _SIGHTS.items() if tag in tags.split()), 0))
    for kind, names in _KINDS.items()
    for tag in names.split()
} | {"-text": (TEXT, 0), "-comment": (UNSEEN, 0)}
_HIDING = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_FALLBACK_CHARS = 500
"""A `noscript` this long is the page itself, as served to readers without scripts."""
_SHELL_CHARS, _PAGE_CHARS = 500, 3000
"""A page that shows under the first and holds over the second is waiting for its script."""
_PANEL = re.compile(r"tab-?pane|accordion|collaps|toggle", re.I)
_ROW_CHARS = 1000
"""A row with several blocks in a cell, and more text than this, is layout and not data."""


def read_page(html: str, *, name: str = "", row: int | None = None) -> Document:
    """The page's visible text, a block a line. The cells of a row are joined by tabs."""
    data = html.removeprefix("\ufeff").encode(errors="replace")
    reason = too_tangled(data)
    if reason is None:
        try:
            tree = LexborHTMLParser(data)
        except (SelectolaxError, ValueError) as error:
            reason = str(error)
        else:
            text, marks = _Walk().read(tree)
            if len(text) < _SHELL_CHARS:
                whole = _Walk(show_hidden=True).read(tree)
                if len(whole[0]) > _PAGE_CHARS:
                    text, marks = whole
            return Document(text, name, row, marks)
    raise InputError(f"{Document('', name, row).place}: cannot read the HTML: {reason}")


def _title(tree: LexborHTMLParser) -> str:
    found = []
    for node in tree.head.iter() if tree.head else ():
        if node.tag == "title":
            found.append(node.text()[:300])
        elif node.tag == "meta" and node.attrs.get("name") == "description":
            found.append((node.attrs.get("content") or "")[:300])
    return " ".join(found[:2])


def _hidden(attributes: dict[str, str | None]) -> bool:
    # A closed tab or accordion is there to be read, like a closed `details`.
    if _PANEL.search(f"{attributes.get('role')} {attributes.get('class')}"):
        return False
    if "hidden" in attributes:
        # React streams content in hidden boxes named S:n, and shows them as they arrive.
        streamed = (attributes.get("id") or "").startswith("S:")
        return not streamed and attributes["hidden"] != "until-found"
    return bool(_HIDING.search(attributes["style"] or ""))


class _Walk:
    def __init__(self, show_hidden: bool = False) -> None:
        self.show_hidden = show_hidden
        self.lines: list[str] = []
        self.facts: list[tuple[int, int, int, int]] = []
        """Each line's owner, linked characters, pieces and sights."""
        self.code: list[int] = []
        self.labels = ["body"]
        self.parents = [0]

    def read(self, tree: LexborHTMLParser) -> tuple[str, markup.Markup]:
        if tree.body is not None:
            self._walk(tree.body)
        if not self.lines:
            return "", markup.Markup()
        owners, linked, pieces, sights = zip(*self.facts, strict=True)
        return "\n".join(self.lines) + "\n", markup.Markup(
            frozenset(self.code), _title(tree), self.labels, self.parents,
            owners, linked, pieces, sights,
        )  # fmt: skip

    def _walk(self, body: LexborNode) -> None:
        # This loop is most of the time spent on a page, so it keeps its state in locals.
        lines, facts, labels, parents = self.lines, self.facts, self.labels, self.parents
        kind_of, inline = _TAGS.get, (INLINE, 0)
        stack: list[tuple[LexborNode, int, int, int]] = []
        parts: list[str] = []
        element = owner = longest = linked = pieces = sights = in_link = in_pre = cells = 0
        last_with_text = last_row_end = 0

        def end_line() -> None:
            nonlocal longest, linked, pieces, sights
            if in_pre:
                self._add_code("".join(parts), (owner, linked, pieces, sights))
            else:
                lines.append(" ".join("".join(parts).split()))
                facts.append((owner, linked, pieces, sights))
            parts.clear()
            longest = linked = pieces = sights = 0

        node = body.first_child
        while True:
            if node is None:
                if not stack:
                    break
                node, kind, first_line, first_cell = stack.pop()
                if kind >= BLOCK:
                    if in_pre > (kind == PRE):
                        if parts and not parts[-1].endswith("\n"):
                            parts.append("\n")
                    elif pieces:
                        end_line()
                    if kind == PRE:
                        in_pre -= 1
                        if not in_pre:
                            parts.clear()
                    elif kind == CELL:
                        cells += len(lines) > first_line
                    elif kind == ROW:
                        # A row that holds a table is layout.
                        if len(lines) > first_line + 1 and last_row_end <= first_line:
                            self._join_row(element, first_line, cells - first_cell)
                        last_row_end = len(lines)
                elif kind != INLINE:
                    in_link -= 1
                    if kind == BUTTON and pieces:
                        parts.append(" ")
                closed, element = element, parents[element]
                if last_with_text < closed:
                    del labels[closed:], parents[closed:]
                node = node.next
                continue
            tag = node.tag
            kind, sight = kind_of(tag, inline)  # type: ignore[arg-type]
            if kind == TEXT:
                text = node.text_content
                if text and not text.isspace():
                    parts.append(text)
                    size = len(text.strip())
                    pieces += 1
                    if size > longest:
                        longest, owner = size, element
                    if in_link:
                        linked += size
                    if element > last_with_text:
                        last_with_text = element
                elif text and (pieces or in_pre):
                    parts.append(text)
            elif kind <= BREAK:
                if kind == BREAK:
                    if in_pre:
                        parts.append("\n")
                    elif pieces:
                        end_line()
                sights |= sight
            elif (child := node.first_child) is None:
                if kind >= BLOCK and pieces and not in_pre:
                    end_line()
            else:
                if kind == NOSCRIPT:
                    kind = BLOCK if _is_fallback(node) else UNSEEN
                label = tag or ""
                if attributes := node.attributes:
                    if ("style" in attributes or "hidden" in attributes) and _hidden(attributes):
                        kind = kind if self.show_hidden else UNSEEN
                    if value := attributes.get("class"):
                        label = f"{label} {value[:100]}"
                    if value := attributes.get("id"):
                        label = f"{label} {value[:40]}"
                    if value := attributes.get("role") or attributes.get("itemprop"):
                        label = f"{label} {value[:40]}"
                    if "aria-hidden" in attributes:
                        label += " ariahidden"
                if kind != UNSEEN:
                    if kind >= BLOCK:
                        if pieces and not in_pre:
                            end_line()
                        in_pre += kind == PRE
                    elif kind == LINK and "href" not in attributes:
                        kind = INLINE
                    elif kind != INLINE:
                        in_link += 1
                        if target := attributes.get("href"):
                            sights |= _LINK_SIGHTS.get(target[0], 0)
                    stack.append((node, kind, len(lines), cells))
                    parents.append(element)
                    element = len(labels)
                    labels.append(label)
                    node = child
                    continue
            node = node.next
        if pieces:
            end_line()

    def _add_code(self, text: str, facts: tuple[int, int, int, int]) -> None:
        lines = text.replace("\r", " ").rstrip().split("\n")
        first = next(n for n, line in enumerate(lines) if line.strip())
        count = len(lines) - first
        self.code.extend(range(len(self.lines) + 1, len(self.lines) + count + 1))
        self.lines.extend(lines[first:])
        owner, linked, pieces, sights = facts
        self.facts.extend([(owner, linked // count, pieces // count, sights)] * count)

    def _join_row(self, element: int, first: int, cells: int) -> None:
        """Make one line of a table's row, unless the table only lays out the page."""
        count = len(self.lines) - first
        if cells < 2 or count > 3 * cells or (self.code and self.code[-1] > first):
            return
        line = "\t".join(self.lines[first:])
        _, linked, pieces, sights = zip(*self.facts[first:], strict=True)
        if count > cells and len(line) > _ROW_CHARS:
            return
        seen = markup.ROW
        for sight in sights:
            seen |= sight
        self.lines[first:] = [line]
        self.facts[first:] = [(element, sum(linked), sum(pieces), seen)]


_LINK_SIGHTS = {"#": markup.ANCHOR, "j": markup.ANCHOR, "h": markup.OUTWARD}


def _is_fallback(noscript: LexborNode) -> bool:
    if noscript.parent is not None and noscript.parent.tag == "noscript":
        return True
    return len(noscript.text(strip=True)) > _FALLBACK_CHARS
