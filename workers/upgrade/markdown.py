"""Takes the Markdown that release 0.2 wrote apart, into the lines that it was written from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from purify.pipelines.core.document import Document
from purify.pipelines.core.structure import VERBATIM, Container, Figure, Line, Span, Structure
from purify.pipelines.html.relining import sources_of

_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
_FORMULA = re.compile(r"((?<!\\)\$\$?[^$]+(?<!\\)\$\$?)")
_ADDRESS = re.compile(r"(?<!\\)\]\([^()\s]*\$[^()\s]*\)")
_NO_TRACE = re.compile(r"\s*(?:\d+\.\s*)?")
_SILENT = Line(spans=[Span("")])
_NEW_IDS = 1 << 32
"""New block ids start here, above any that today's reader gives."""


class Written(NamedTuple):
    """A line, or an image between lines."""

    text: str | None
    """As it was judged. An image has none."""
    line: Line
    end: int
    """How many lines of the Markdown have been read when its block ends."""


def parse(markdown: str) -> list[Written]:
    source, written = markdown.split("\n"), list[Written]()
    marked: set[Container] = set()

    def add(end: int, cells: list[str], line: Line) -> None:
        text = "\t".join(map(_plain, cells)).rstrip("\t")
        item = next((one for one in reversed(line.containers) if one.list_id), None)
        if text and item and item.number is not None and item not in marked:
            marked.add(item)
            text = f"{item.number}. {text}"
        spans = [Span(cell, VERBATIM, "", column) for column, cell in enumerate(cells)]
        is_image = not text and line.kind == "paragraph" and "![" in cells[0]
        written.append(Written(None if is_image else f"{text}\n", line._replace(spans=spans), end))

    def read(parent: Any, inside: tuple[Container, ...]) -> None:
        list_id = 0
        groups = (one.children if one.type.endswith("_list") else [one] for one in parent.children)
        for node in chain.from_iterable(groups):
            start, end = node.map
            own = _NEW_IDS + start * 100 + len(inside)
            if node.type == "list_item":
                # Only two lists have a blank line between their items.
                list_id = list_id if list_id and source[start - 1].strip("> ") else own
                read(
                    node, (*inside, Container(own, list_id, int(node.info) if node.info else None))
                )
            elif node.type == "blockquote":
                read(node, (*inside, Container(own)))
            elif node.type == "fence":
                line = Line("code", own, inside, language=node.info)
                written.extend(Written(f"{t}\n", line, end) for t in node.content.split("\n")[:-1])
            elif node.type == "heading":
                line = Line("heading", own, inside, level=int(node.tag[1]))
                add(end, [node.children[0].content], line)
            elif node.type == "table":
                for n, row in enumerate(row for group in node.children for row in group.children):
                    if any(cells := [cell.children[0].content for cell in row.children]) or n:
                        add(end, cells, Line("row", own, inside, is_header=not n))
            elif node.type == "paragraph":
                for n, text in enumerate(node.children[0].content.split("\n")):
                    add(end, [text.strip()], Line("paragraph", None, inside, (), bool(n)))

    read(SyntaxTreeNode(_PARSER.parse(markdown)), ())
    return written


def _plain(markdown: str) -> str:
    """The parser knows no formulas, and would take their backslashes for escapes."""
    markdown = _ADDRESS.sub("]()", markdown)
    parts = _FORMULA.split(markdown) if "`" not in markdown else [markdown]
    parts[1::2] = [re.sub(r"[\\*_\[\]<&]", r"\\\g<0>", formula) for formula in parts[1::2]]
    tokens = _PARSER.parseInline("".join(parts))[0].children or ()
    return "".join([t.content for t in tokens if t.type in ("text", "code_inline")]).strip(" ")


def numbered(
    written: Sequence[Written], kept: Sequence[int], today: Document
) -> tuple[dict[int, Written], list[Figure]]:
    """Gives each line its number among those that were `kept`.

    Some kept lines left no trace, such as a blank one at the edge of a listing. Today's reading
    shows where those were.
    """
    texts = [each.text for each in written if each.text is not None]
    sources, spare = iter(sources_of(texts, today.lines)), len(kept) - len(texts)
    found, figures, at, last = dict[int, Written](), [], 0, -1
    for each in written:
        if each.text is None:
            before = kept[at] - 1 if at < len(kept) else kept[-1]
            figures.append(Figure(before, 0, 0, each.line.containers, each.line.spans[0]))
            continue
        own, parts = next(sources), [each]
        number = kept[at - 1] if at else 0
        for line in today.lines[last + 1 : own[0]] if own else ():
            if spare and kept[at] == (number := number + 1) and _NO_TRACE.fullmatch(line):
                at, spare = at + 1, spare - 1
        if own and each.line.kind == "heading" and today.structure:
            # The lines of a heading were written as one.
            for start, size in product(range(max(own[0] - 1, 0), own[-1] + 1), range(2, 9)):
                run = today.lines[start : start + size]
                if size <= spare + 1 and "".join(run).split() == each.text.split():
                    own, now = list(range(start, start + len(run))), today.structure.lines
                    lines = (each.line._replace(spans=now[n].spans) for n in own)
                    parts = [Written(text, line, 0) for text, line in zip(run, lines, strict=True)]
                    break
        last = own[-1] if own else last + 1
        found.update(zip(kept[at : at + len(parts)], parts, strict=True))
        at, spare = at + len(parts), spare - len(parts) + 1
    return found, figures


def with_structure(
    document: Document,
    today: Document,
    sources: Sequence[Sequence[int]],
    written: tuple[dict[int, Written], list[Figure]],
    kept: Sequence[int],
) -> Document:
    """Kept lines are written as they were. A restored one joins the list or table that it is in."""
    (found, figures), (now, _, base) = written, today.structure or Structure([])
    lines = [now[own[0]] if own and now else Line() for own in sources]
    blocks, items, lists = {}, {}, {}
    for number, (_, old, _) in found.items():
        new = lines[number - 1]
        if new.block is not None and new.kind == old.kind:
            blocks[new.block] = old.block
        for one, was in zip(reversed(new.containers), reversed(old.containers), strict=False):
            if bool(one.list_id) == bool(was.list_id):
                items[one], lists[one.list_id] = was, was.list_id
    for index, (line, own) in enumerate(zip(lines, sources, strict=True)):
        inside = [
            items.get(one) or one._replace(list_id=lists.get(one.list_id, one.list_id))
            for one in line.containers
        ]
        is_same = bool(own) and today.lines[own[0]] == document.lines[index]
        lines[index] = line._replace(
            block=blocks.get(line.block or 0, line.block),
            containers=tuple(inside),
            spans=line.spans if is_same else (),
        )
    for number in kept:
        if number in found:
            lines[number - 1] = found[number].line
        elif lines[number - 1].kind != "code" or document.lines[number - 1].strip():
            lines[number - 1] = _SILENT
    return replace(document, structure=Structure(lines, figures, base))
