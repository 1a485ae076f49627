"""From the elements of a page to the `Structure` that Markdown is written from."""

from purify.pipelines.core.markup import ROW, Markup
from purify.pipelines.core.structure import (
    BOLD,
    FORMULA,
    ITEM_NUMBER,
    VERBATIM,
    Figure,
    Lazy,
    Line,
    Span,
    Structure,
)
from purify.pipelines.html import layout as roles
from purify.pipelines.html.context import Contexts
from purify.pipelines.html.layout import Image, Layout

_STYLES = {roles.FORMULA: FORMULA, roles.NUMBER: ITEM_NUMBER}


def structure_of(markup: Markup, layout: Layout, base: str | None) -> Structure:
    page = _Page(markup, layout)
    figures = page.figures() if layout.images else []
    return Structure(Lazy(page.line, range(len(layout.lines))), figures, base)


class _Page:
    def __init__(self, markup: Markup, layout: Layout) -> None:
        self._markup, self._layout, self._contexts = markup, layout, Contexts(markup, layout)

    def line(self, index: int) -> Line:
        markup, contexts = self._markup, self._contexts
        _, first, end, follows_break = self._layout.lines[index]
        context = contexts[markup.owners[index]]
        inside = context.containers
        if index + 1 in markup.code:
            language = contexts.language(context.pre)
            return Line("code", context.pre, inside, (), follows_break, language=language)
        spans = self._spans(index)
        if markup.flags[index] & ROW:
            runs = self._layout.runs[first:end]
            texts = (contexts[element] for _, element, role, _ in runs if role != roles.IMAGE)
            is_header = all(each.is_header or each.style & BOLD for each in texts)
            return Line("row", context.table, inside, spans, follows_break, is_header=is_header)
        if context.heading:
            return Line("heading", context.heading, inside, spans, follows_break, context.level)
        table = context.table if context.row and self._is_alone(index, context.row) else None
        return Line("paragraph", table, inside, spans, follows_break)

    def _is_alone(self, index: int, row: int) -> bool:
        """Whether the line is all of its row, as a heading across a table's columns is."""
        owners = self._markup.owners[max(index - 1, 0) : index + 2]
        return [self._contexts[owner].row for owner in owners].count(row) == 1

    def _spans(self, index: int) -> list[Span]:
        layout, spans = self._layout, list[Span]()
        start, first, stop, _ = layout.lines[index]
        runs = layout.runs[first:stop]
        ends = [run[0] for run in runs[1:]] + [layout.text.index(b"\n", start)]
        for (at, element, role, column), end in zip(runs, ends, strict=True):
            text = layout.text[at:end].decode(errors="replace")
            if role == roles.IMAGE:
                spans += _image(layout.images[element], column), Span(text, 0, "", column)
            elif role == roles.VERBATIM:
                spans.append(Span(text, VERBATIM, "", column))
            elif text:
                context = self._contexts[element]
                link = layout.links[context.link] if context.link else ""
                spans.append(Span(text, context.style | _STYLES.get(role, 0), link, column))
        is_plain = len(spans) == 1 and not any(spans[0][1:])
        return [] if is_plain else spans

    def figures(self) -> list[Figure]:
        layout, figures, run = self._layout, [], 0
        firsts, ends = self._lines_of_elements()
        for index, (_, first_run, end_run, _) in enumerate([*layout.lines, (0, None, 0, False)]):
            for _, number, _, _ in layout.runs[run:first_run]:
                image = layout.images[number]
                end, inside = ends[image.holder], self._contexts[image.holder].containers
                first = min(firsts[image.holder], end)
                figures.append(Figure(index, first, end, inside, _image(image)))
            run = end_run
        return figures

    def _lines_of_elements(self) -> tuple[list[int], list[int]]:
        """The index of each element's first line, and the end of its lines."""
        parents, owners = self._markup.parents, self._markup.owners
        first, end = [len(owners)] * len(parents), [0] * len(parents)
        for index, owner in enumerate(owners):
            if not end[owner]:
                first[owner] = index
            end[owner] = index + 1
        for element in range(len(parents) - 1, 0, -1):
            parent = parents[element]
            if first[element] < first[parent]:
                first[parent] = first[element]
            if end[element] > end[parent]:
                end[parent] = end[element]
        return first, end


def _image(image: Image, column: int = 0) -> Span:
    return Span("", 0, image.link, column, (image.source, image.alt, image.after_space))
