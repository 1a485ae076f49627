"""From what a walk found to the `Structure` that Markdown is written from.

What is needed of the tree is copied at once, so that the tree can go. A `Line` is made only when it
is asked for, as most are deleted.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.string cimport memchr

from purify.pipelines.html.lines cimport writer as written
from purify.pipelines.html.lines.images cimport images_of, value_of
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span as Bytes
from purify.pipelines.html.tree.memory cimport decoded, equals

import re

from purify.pipelines.core import markup, structure
from purify.pipelines.core.structure import Container, Figure, Lazy, Line, Span, Structure

cdef int ITALIC = structure.ITALIC, BOLD = structure.BOLD, CODE = structure.CODE
cdef int FORMULA = structure.FORMULA, VERBATIM = structure.VERBATIM
cdef int ITEM_NUMBER = structure.ITEM_NUMBER, ROW = markup.ROW
cdef enum:
    # Deeper lists and quotations are not indented further.
    CONTAINERS = 8
    # How many elements into a `pre` a `code` may stand and still name its language.
    LANGUAGE_REACH = 8

cdef object _LANGUAGE = re.compile(
    r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-|text-)?|brush:\s*|sourceCode |src-|hljs "
    r"|syntaxhighlighter +(?:nogutter +)?)"
    r"(?!(?:default|none|plain|text|plaintext|language|sourceCode|undefined)(?![\w+#]))"
    r"([A-Za-z][\w+#-]{0,24})(?=[\s;]|$)"
)
# A named tuple's own constructor is Python, and takes five times as long.
cdef object make = tuple.__new__


cdef struct Context:
    # What an element and those around it make of its text. An element is its number, or 0 for none.
    int parent, container, heading, pre, table, row
    int link  # Its place in `Page.links`.
    int first_line, end_line
    unsigned char containers, level, style, is_header, is_item


cdef structure_of(
    Writer writer, Element* elements, Py_ssize_t count,
    list images, dict numbers, set listings, labels, base,
):
    cdef Page page = Page.__new__(Page)
    page.writer, page.numbers, page.labels = writer, numbers, labels
    page.links, page.classes, page.languages, page.containers = [""], {}, {}, {0: ()}
    page.images = images_of(images, elements, count)
    page.read_contexts(elements, count, listings)
    return Structure(Lazy(page.line, range(writer.line_count)), page.figures(), base)


@cython.final
cdef class Page:
    cdef Writer writer
    cdef Context* contexts
    cdef Py_ssize_t count
    cdef object labels
    cdef list links, images
    cdef dict numbers  # Of the numbered items.
    cdef dict classes  # For each `pre`, its own and then those of the `code` inside it.
    cdef dict languages, containers  # By element, once they are known.

    def __dealloc__(self):
        PyMem_Free(self.contexts)

    # While the tree is there

    cdef int read_contexts(self, Element* elements, Py_ssize_t count, set listings) except -1:
        self.contexts, self.count = <Context*> PyMem_Calloc(count, sizeof(Context)), count
        if self.contexts == NULL:
            raise MemoryError
        cdef int n
        for n in range(1, count):  # A parent comes before its children.
            self.contexts[n] = self.contexts[elements[n].parent]
            self.contexts[n].parent = elements[n].parent
            self._enter(n, elements[n].node, listings)
        return 0

    cdef int _enter(self, int n, Node node, set listings) except -1:
        cdef Context* context = &self.contexts[n]
        if context.pre and n >= context.pre + LANGUAGE_REACH:
            return 0
        cdef Bytes name = lexbor.name_of(node)
        cdef tags.Tag tag = lexbor.tag_of(node)
        cdef tags.Kind kind = tag.kind
        cdef bint is_pre = kind == tags.PRE or (listings and <size_t> node in listings)
        if context.pre:
            if is_pre or equals(name, "code"):
                self.classes[context.pre].append(_class_of(node))
        elif is_pre:
            context.pre, self.classes[n] = n, [_class_of(node)]
        elif kind == tags.LINK:
            if href := value_of(node, "href"):
                context.link = len(self.links)
                self.links.append(href)
        elif kind == tags.ITEM or equals(name, "blockquote"):
            if context.containers < CONTAINERS:
                context.container, context.is_item = n, kind == tags.ITEM
                context.containers += 1
        elif kind == tags.TABLE:
            context.table, context.row, context.is_header = n, 0, False
        elif kind == tags.ROW:
            context.row = n
        elif equals(name, "thead") or equals(name, "th"):
            context.is_header = True
        elif name.size == 2 and name.data[0] == c"h" and c"1" <= name.data[1] <= c"6":
            context.heading, context.level = n, name.data[1] - c"0"
        elif equals(name, "b") or equals(name, "strong"):
            context.style |= BOLD
        elif equals(name, "i") or equals(name, "em"):
            context.style |= ITALIC
        elif tag.traits & tags.LITERAL:
            context.style |= CODE
        return 0

    # Lines

    def line(self, Py_ssize_t index):
        if not 0 <= index < self.writer.line_count:
            raise IndexError(index)
        cdef written.Line* line = &self.writer.lines[index]
        cdef Context* context = self._context(line.owner)
        kind, block, level, language, is_header = "paragraph", None, 0, "", False
        if line.is_code:
            kind, block, language = "code", context.pre, self._language(context.pre)
        elif line.flags & ROW:
            kind, block, is_header = "row", context.table, self._is_header(line)
        elif context.heading:
            kind, block, level = "heading", context.heading, context.level
        elif context.row and self._is_alone(index, context.row):
            block = context.table
        inside, follows_break = self._containers(context.container), line.is_continued
        spans = () if line.is_code else self._spans(line)
        return make(Line, (kind, block, inside, spans, follows_break, level, language, is_header))

    cdef inline Context* _context(self, int element) noexcept:
        """A mark may be left from an element that came to hold no text, and so has no number."""
        return &self.contexts[element if element < self.count else 0]

    cdef bint _is_header(self, written.Line* line) noexcept:
        cdef written.Run run
        for run in self.writer.runs[line.first_run : line.end_run]:
            if run.role != written.IMAGE:
                context = self._context(run.element)
                if not (context.is_header or context.style & BOLD):
                    return False
        return True

    cdef bint _is_alone(self, Py_ssize_t index, int row) noexcept:
        """Whether the line is all of its row, as a heading across a table's columns is."""
        cdef Py_ssize_t n
        for n in range(max(index - 1, 0), min(index + 2, self.writer.line_count)):
            if n != index and self._context(self.writer.lines[n].owner).row == row:
                return False
        return True

    cdef list _spans(self, written.Line* line):
        cdef Writer writer = self.writer
        cdef list spans = []
        cdef Py_ssize_t n, end
        cdef int style
        cdef written.Run* run
        for n in range(line.first_run, line.end_run):
            run = &writer.runs[n]
            end = writer.runs[n + 1].start if n + 1 < line.end_run else self._end_of(line)
            text = decoded(Bytes(writer.text + run.start, max(0, end - run.start)))
            style, link = 0, ""
            if run.role == written.IMAGE:
                spans.append(self._image(run.element, run.column))
            elif run.role == written.VERBATIM:
                style = VERBATIM
            elif text:
                context = self._context(run.element)
                style, link = context.style | _style_of(run.role), self.links[context.link]
            else:
                continue
            spans.append(make(Span, (text, style, link, run.column, None)))
        return [] if len(spans) == 1 and not any(spans[0][1:]) else spans

    cdef Py_ssize_t _end_of(self, written.Line* line) noexcept:
        cdef Bytes rest = self.writer.written_from(line.start)
        return <unsigned char*> memchr(rest.data, c"\n", rest.size) - self.writer.text

    cdef _image(self, int number, int column):
        image, link, _ = self.images[number]
        return make(Span, ("", 0, link, column, image))

    cdef tuple _containers(self, int element):
        """The list item or quotation `element`, after those around it."""
        if (known := self.containers.get(element)) is None:
            context = &self.contexts[element]
            list_id = (context.parent or -1) if context.is_item else 0
            own = make(Container, (element, list_id, self.numbers.get(element)))
            outer = self._containers(self.contexts[context.parent].container)
            known = self.containers[element] = outer + (own,)
        return known

    cdef str _language(self, int pre):
        """As the `code` inside it, the `pre` itself or its wrappers name it."""
        if pre not in self.languages:
            outer, own = self.contexts[pre].parent, self.classes.get(pre, [])
            wrappers = self.labels[outer], self.labels[self.contexts[outer].parent]
            names = [*own[1:], *own[:1], *wrappers]
            found = next(filter(None, map(_LANGUAGE.search, names)), None)
            self.languages[pre] = found[1] if found else ""
        return self.languages[pre]

    # Images between lines

    cdef list figures(self):
        cdef Writer writer = self.writer
        cdef list figures = []
        cdef Py_ssize_t index, n, first, end
        if not self.images:
            return figures
        self._find_lines_of_elements()
        for index in range(writer.line_count + 1):
            first = writer.lines[index - 1].end_run if index else 0
            end = writer.lines[index].first_run if index < writer.line_count else writer.run_count
            for n in range(first, end):
                if writer.runs[n].role == written.IMAGE:
                    figures.append(self._figure(index, writer.runs[n].element))
        return figures

    cdef _figure(self, Py_ssize_t before, int number):
        cdef Context* holder = self._context(self.images[number][2])
        inside, image = self._containers(holder.container), self._image(number, 0)
        return make(Figure, (before, holder.first_line, holder.end_line, inside, image))

    cdef void _find_lines_of_elements(self) noexcept:
        cdef int n
        for n in range(self.writer.line_count):
            _widen(self._context(self.writer.lines[n].owner), n, n + 1)
        for n in range(self.count - 1, 0, -1):
            if self.contexts[n].end_line:
                inner = &self.contexts[n]
                _widen(&self.contexts[inner.parent], inner.first_line, inner.end_line)


cdef inline void _widen(Context* context, int first, int end) noexcept:
    context.first_line = min(context.first_line, first) if context.end_line else first
    context.end_line = max(context.end_line, end)


cdef inline int _style_of(written.Role role) noexcept:
    return FORMULA if role == written.FORMULA else ITEM_NUMBER if role == written.NUMBER else 0


cdef str _class_of(Node node):
    """What may name the language of a listing."""
    language = (
        value_of(node, "data-language") or value_of(node, "data-lang") or value_of(node, "lang")
    )
    return f"language-{language}" if language else value_of(node, "class")
