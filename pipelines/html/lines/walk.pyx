"""One walk over a parsed page, in a loop and not by recursion."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.string cimport memchr, memset

from purify.pipelines.html.lines cimport attributes as attrs
from purify.pipelines.html.lines cimport findings, icons
from purify.pipelines.html.lines cimport writer as roles
from purify.pipelines.html.lines.attributes cimport Attributes, number_in
from purify.pipelines.html.lines.findings cimport Element
from purify.pipelines.html.lines.lookahead cimport Lookahead, prose_bytes, unspoken_beside
from purify.pipelines.html.lines.sheets cimport Sheets
from purify.pipelines.html.lines.structure cimport structure_of
from purify.pipelines.html.lines.tables cimport Tables
from purify.pipelines.html.lines.writer cimport Writer, stripped
from purify.pipelines.html.tree cimport lexbor, tags
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport (
    Span, contains, decoded, equals, grown, has_at, span_of
)
from purify.pipelines.html.tree.tags cimport Kind, Tag

import re

from purify.pipelines.core import markup
from purify.pipelines.html.lines import marks

cdef int ANCHOR = markup.ANCHOR, OUTWARD = markup.OUTWARD, RULE = markup.RULE
cdef int IMAGE = markup.IMAGE, SCRIPT = markup.SCRIPT, ICON = markup.ICON, CONTROL = markup.CONTROL
cdef int SELECTED = markup.SELECTED, REMOVED = markup.REMOVED
cdef enum:
    # Longer text in `sup` or `sub` is small print.
    SCRIPT_BYTES = 40
    # An item whose text lies under more blocks is a card or a comment, and is shown unnumbered.
    ITEM_BLOCKS = 3
    # How often, from the outside in, an element that only looks like a formula is looked into.
    FORMULA_TRIES = 4
    # How many texts and line breaks a formula may be spread over.
    FORMULA_NODES = 100
    # A line this long may be a paragraph, and a copy this long is worth another walk.
    PARAGRAPH_BYTES = 100

_UNNUMBERED = re.compile(
    r"breadcrumb|carousel|comment|menu|\bnav|pagina|\bposts\b|messagelist|unstyled|list-none"
    r"|list-inline",
    re.I,
)
_NOTE = re.compile(r"footnote|noteref|fnanchor|note_mark", re.I)
_MARGIN_NOTE = re.compile(r"(?:^|\s)(?:sidenote|marginnote|ltx_note_outer)(?:\s|$)")
_NUMERALS = re.compile(r"list-style(?:-type)?\s*:\s*(lower|upper)-(alpha|latin|roman)")
_NO_WORD = re.compile(r"\W+")
_DIGIT = re.compile(r"\d")
_WRITTEN_MARK = re.compile(r"[(\[（]?(\w+)(?:[.)\]:](?!\d)|[、）．]|$)")


cdef struct Frame:
    # An open element.
    Node node
    Kind kind
    int element, first_line, first_run, first_cell, links_before
    Py_ssize_t start
    bint is_block, parts_children, is_note, is_script_by_class
    bint is_for_some_screens, is_set_apart, is_bracketed
    # Inherited from its ancestors.
    int traits, blocks, formula_tries, chosen
    bint in_anchor, in_highlighter, keeps_breaks, in_cell, in_item, stands_in
    # For a list: the next number, what is added to it (0 if unnumbered), and its `type`.
    long number, step
    Py_UCS4 numerals


@cython.final
cdef class Walk:
    cdef Writer writer
    cdef Tables tables
    cdef Lookahead lookahead
    cdef Sheets sheets
    cdef object body, formulas, shown, skipped
    cdef bint wants_layout

    cdef Frame* frames
    cdef Element* elements
    cdef Py_ssize_t depth, frame_room, element_count, element_room
    cdef int last_with_text, links, rubies, marker_blocks, marked_item
    cdef str marker, tick
    cdef Node unspoken_copy
    cdef Py_ssize_t compared
    # The last superscript or subscript with braces, in case a letter or digit follows, and its run.
    cdef str braced
    cdef Py_ssize_t script_run
    cdef list readings, images
    cdef dict numbers, chosen
    cdef int wanted  # The bits of an element whose images are kept.
    cdef readonly set listings
    cdef readonly str text
    cdef readonly list hidden, copies
    cdef readonly bint met_shadow

    def __init__(self, body, page_bytes, formulas, sheets, *, layout, shown=(), skipped=(), chosen=None):
        self.writer, self.lookahead = Writer(), Lookahead(page_bytes)
        self.tables = Tables()
        self.body, self.formulas, self.shown = body, formulas, shown
        self.wants_layout, self.skipped = layout, skipped
        self.readings, self.images, self.numbers, self.hidden = [], [], {}, []
        self.listings, self.copies, self.sheets = set(), [], sheets
        self.chosen = chosen or None
        self.wanted = SELECTED if chosen and any([bits & SELECTED for bits in chosen.values()]) else 0
        self._run(lexbor.node_of(body))
        self.text = decoded(self.writer.written_from(0))

    def __dealloc__(self):
        PyMem_Free(self.frames)
        PyMem_Free(self.elements)

    cdef int _run(self, Node body) except -1:
        cdef Frame outermost
        memset(&outermost, 0, sizeof(Frame))
        outermost.node, outermost.kind = body, tags.BLOCK
        cdef Attributes found
        attrs.read_attributes(body, &found)
        outermost.keeps_breaks = found.style & attrs.KEEPS_BREAKS
        outermost.chosen = self._choice_of(body) | self._choice_of(lexbor.parent_of(body))
        self._next_frame()[0] = outermost
        self._push(&found)
        cdef Node child, node = lexbor.first_child(body)
        while node or self.depth > 1:
            if node == NULL:
                node = self._close()
            elif lexbor.type_of(node) == lexbor.TEXT_NODE:
                if self._top().in_highlighter and self.writer.preformatted:
                    self._listed_text(node)
                else:
                    node = self._text(node)
            elif lexbor.type_of(node) == lexbor.ELEMENT_NODE and self._open(node):
                node = lexbor.first_child(node)
                continue
            node = lexbor.next_sibling(node)
        return self.writer.end_line()

    cdef inline Frame* _top(self) noexcept:
        return &self.frames[self.depth - 1]

    cdef inline int _choice_of(self, Node node) except -1:
        return 0 if self.chosen is None else self.chosen.get(<size_t> node, 0)

    cdef inline Frame* _next_frame(self) except NULL:
        self.frames = <Frame*> grown(self.frames, &self.frame_room, self.depth, sizeof(Frame))
        return &self.frames[self.depth]

    cdef int _push(self, Attributes* found) except -1:
        """Opens the next frame."""
        cdef Frame* frame = &self.frames[self.depth]
        self.elements = <Element*> grown(
            self.elements, &self.element_room, self.element_count, sizeof(Element)
        )
        cdef Element* element = &self.elements[self.element_count]
        element.node, element.parent, element.classes = frame.node, frame.element, found.classes
        element.has_names = attrs.has_names(found)
        frame.element = self.element_count
        self.element_count += 1
        self.depth += 1
        return 0

    # Text

    cdef Node _text(self, Node node) except NULL:
        """Returns the last node that it read: a blog puts a `br` at each line of a formula."""
        cdef Span text = lexbor.text_of(node)
        if self._top().traits & tags.LITERAL or not _may_hold_tex(text):
            self._write(text, roles.TEXT)
            return node
        parts = self.formulas.split(decoded(text))
        cdef Node after = lexbor.next_sibling(node)
        if lexbor.is_named(after, "br") and (closing := self.formulas.awaited(parts[-1])):
            rest = [parts[-1]]
            for _ in range(FORMULA_NODES):
                if after != NULL and lexbor.type_of(after) == lexbor.TEXT_NODE:
                    rest.append(decoded(lexbor.text_of(after)))
                    if closing in rest[-1]:
                        joined = self.formulas.split("\n".join(rest))
                        if len(joined[0]) < len(rest[0]):
                            parts[-1:], node = joined, after
                        break
                elif not lexbor.is_named(after, "br"):
                    break
                after = lexbor.next_sibling(after)
        for n, part in enumerate(parts):
            if n % 2:
                self._formula(part)
            elif part:
                data = part.encode()
                self._write(span_of(data), roles.TEXT)
        return node

    cdef int _listed_text(self, Node node) except -1:
        """The white space between a listing's rows and cells is not the code's."""
        cdef Span text = lexbor.text_of(node)
        cdef Node before = lexbor.previous_sibling(node)
        if not stripped(text).size and (
            _is_block(before)
            or _is_block(lexbor.next_sibling(node))
            or (has_at(text, 0, "\n") and lexbor.is_named(before, "br"))
        ):
            return 0
        data = decoded(text).replace("\xa0", " ").encode()
        return self._write(span_of(data), roles.TEXT)

    cdef int _write(self, Span text, roles.Role role) except -1:
        cdef const unsigned char* end
        if self._top().keeps_breaks and role == roles.TEXT and not self.writer.preformatted:
            while (end := <const unsigned char*> memchr(text.data, c"\n", text.size)) != NULL:
                self._write_words(Span(text.data, end - text.data), role)
                self.writer.break_line(True)
                text = Span(end + 1, text.size - (end - text.data) - 1)
        return self._write_words(text, role)

    cdef int _write_words(self, Span text, roles.Role role) except -1:
        cdef int element = self._top().element
        if self.braced is not None and text.size:
            self._end_script(text)
        if self.marker is not None and stripped(text).size:
            self._write_marker(stripped(text))
        if self.tick is not None and stripped(text).size:
            self._write_tick()
        if (
            self.writer.write_stand_in(text, element)
            if self._top().stands_in and not self.writer.preformatted
            else self.writer.write(text, element, role)
        ):
            self.last_with_text = max(self.last_with_text, element)
            self.writer.line.flags |= self._top().chosen
        return 0

    cdef int _write_tick(self) except -1:
        data, self.tick = self.tick.encode(), None
        if not self.writer.preformatted:
            self.writer.write_mark(span_of(data), 0, roles.VERBATIM)
        return self.writer.part_words()

    cdef int _write_icon(self, Node node) except -1:
        if self._top().in_cell and not (self.writer.linking or self.writer.preformatted):
            data = icons.meaning_of(node).encode()
            if self.writer.write_stand_in(span_of(data), self._top().element):
                self.last_with_text = max(self.last_with_text, self._top().element)
                self.writer.line.flags |= self._top().chosen
                self.writer.part_words()
        return 0

    cdef int _end_script(self, Span following) except -1:
        data, self.braced = self.braced.encode(), None
        cdef Writer writer = self.writer
        if writer.space_due or not writer.line.first_run <= self.script_run == writer.run_count - 1:
            return 0
        if decoded(Span(following.data, min(following.size, 4)))[:1].isalnum():
            writer.rewrite_from(self.script_run, span_of(data))
        return 0

    cdef int _write_marker_above_code(self) except -1:
        """On a line of its own, so that the code stays as it is."""
        self._write_marker(span_of(b""))
        if self.writer.size > self.writer.line.start:
            self.writer.line.pieces, self.writer.line.owner = 1, self.marked_item
            self.writer.line.flags |= self._top().chosen
            self.last_with_text = max(self.last_with_text, self.marked_item)
        return self.writer.end_line()

    cdef int _write_marker(self, Span text) except -1:
        marker, self.marker = self.marker.encode(), None
        cdef Py_ssize_t size = len(marker) - 1
        if self.writer.preformatted or self._top().blocks > self.marker_blocks + ITEM_BLOCKS:
            return 0
        written = _WRITTEN_MARK.match(decoded(Span(text.data, min(text.size, 24))))
        if written and written[1].encode() == marker[:size]:
            return 0
        cdef roles.Role role = roles.TEXT
        if marker[:size].isdigit():
            role, self.numbers[self.marked_item] = roles.NUMBER, int(marker[:size])
        self.writer.write_mark(span_of(marker), self.marked_item, role)
        return self.writer.part_words()

    cdef int _formula(self, str tex) except -1:
        data, is_display = tex.encode(), tex.startswith("$$")
        if is_display:
            self.writer.end_line()
        self._write(span_of(data), roles.FORMULA)
        return self.writer.end_line() if is_display else 0

    # Elements

    cdef bint _open(self, Node node) except -1:
        """Returns whether its children are to be read."""
        cdef Tag tag = lexbor.tag_of(node)
        cdef Kind kind = tag.kind
        if kind <= tags.BREAK:
            self._leaf(node, tag)
            return False
        cdef Attributes found
        attrs.read_attributes(node, &found)
        cdef Frame* frame = self._next_frame()
        frame[0] = self._top()[0]
        frame.node, frame.kind = node, kind
        frame.traits |= tag.traits
        cdef bint is_empty = lexbor.first_child(node) == NULL
        if not is_empty:
            if kind == tags.NOSCRIPT and not self.lookahead.is_fallback(node):
                return False
            if not found.style & attrs.DISPLAYED and self.sheets.hides(node, &found):
                found.style |= attrs.UNDISPLAYED
            if attrs.is_hidden(&found) and self._stays_hidden(node, &found):
                return False
        elif kind == tags.INLINE:
            self._write_icon(node)
        cdef int chosen = self._choice_of(node) & ~frame.chosen
        if chosen:
            # It gets lines of its own, and a formula that is written in its place has its bits.
            self.writer.end_line()
            frame.chosen |= chosen
            self._top().chosen ^= chosen
        cdef bint is_done = self._is_replaced(node, tag, frame, &found)
        if chosen:
            self._top().chosen ^= chosen
            self.writer.end_line()
        if is_done or self._is_left_out(frame, &found):
            return False
        self._apply_style(frame, &found)
        frame.is_block |= chosen != 0
        if chosen & REMOVED and frame.kind == tags.CELL:
            frame.kind = tags.BLOCK  # A removed cell has been moved out of its row.
        self._find_listing(frame, &found)
        if frame.kind >= tags.BLOCK:
            self.writer.end_line()
            frame.blocks += 1
        if is_empty and frame.kind not in (tags.CELL, tags.ITEM):
            if frame.kind == tags.ROW:
                self.tables.open[self.tables.depth - 1].row += 1
            return False
        if frame.kind == tags.PRE and self.marker is not None and not self.writer.preformatted:
            self._write_marker_above_code()
        self._start(frame, &found)
        self._push(&found)
        if frame.kind == tags.ITEM:
            self._number_item(node, &found)
        return True

    cdef int _leaf(self, Node node, Tag tag) except -1:
        if tag.kind == tags.BREAK:
            self.writer.break_line(True)
            self.writer.line.is_continued &= tag.flag != RULE
        elif tag.flag == IMAGE:
            chosen = self._top().chosen | self._choice_of(node)
            if attrs.may_be_formula_image(node) and self._read_formula(node):
                return 0
            if emoji := icons.emoji_of(node):
                data = emoji.encode()
                self._write(span_of(data), roles.TEXT)
            elif not self.writer.preformatted and chosen == self.wanted:
                # A run even with no layout wanted, so that the lines cannot depend on that.
                self.writer.add_run(len(self.images), roles.IMAGE)
                if self.wants_layout:
                    self.images.append((<size_t> node, self.writer.space_due))
                self._write_icon(node)
        elif tag.flag == ICON:
            self._write_icon(node)
        elif tag.flag == CONTROL:
            if self._top().in_item and not self.writer.line.pieces:
                self.tick = icons.tick_of(node)
        elif tag.flag == SCRIPT:
            if has_at(lexbor.attribute_of(node, "type"), 0, "math/") and self._read_formula(node):
                return 0
        elif equals(lexbor.name_of(node), "template"):
            self.met_shadow |= lexbor.attribute_of(node, "shadowrootmode").data != NULL
            self.met_shadow |= lexbor.attribute_of(node, "shadowroot").data != NULL
        self.writer.line.flags |= tag.flag
        return 0

    cdef bint _stays_hidden(self, Node node, Attributes* found) except -1:
        if self.shown is None or <size_t> node in self.shown or attrs.can_be_opened(node):
            return False
        cdef Py_ssize_t size = prose_bytes(node)
        keeps_room = not (found.hidden.data or found.style & attrs.UNDISPLAYED)
        label = attrs.label_of(node, found) if size else ""
        self.hidden.append((size, <size_t> node, keeps_room, label))
        return True

    cdef bint _read_formula(self, Node node) except -1:
        tex = self.formulas.read(<size_t> node)
        if tex:
            self._formula(tex)
        return tex is not None

    cdef bint _is_replaced(self, Node node, Tag tag, Frame* frame, Attributes* found) except -1:
        """Deal with an element whose own text is not what it says to a reader."""
        if frame.formula_tries < FORMULA_TRIES and (
            tag.traits & tags.FORMULA or attrs.may_be_formula(found)
        ):
            frame.formula_tries += 1
            if frame.kind >= tags.BLOCK:
                self.writer.end_line()
            if frame.kind not in (tags.CELL, tags.ITEM) and self._read_formula(node):
                if frame.kind >= tags.BLOCK:
                    self.writer.end_line()
                return True
        if frame.kind == tags.READING:
            self.readings.append(decoded(stripped(lexbor.text_of(node))))
            if not self.rubies:
                self._write_readings()
            return True
        if found.hints & attrs.NOTE and contains(found.classes, "ltx_tag_note"):
            return True  # LaTeXML's hidden copy of a note's mark.
        return self.lookahead.is_furniture(node, frame.kind, found, self.writer.preformatted)

    cdef bint _is_left_out(self, Frame* frame, Attributes* found) except -1:
        """Deal with text that a reader does not take as part of the sentence around it."""
        cdef Writer writer = self.writer
        frame.is_set_apart = frame.is_bracketed = False
        if frame.node == self.unspoken_copy:
            return True
        if found.hints & attrs.SCREEN and self.skipped and <size_t> frame.node in self.skipped:
            return True
        if writer.preformatted or frame.kind >= tags.LIST:
            return False
        if frame.kind == tags.LINK and self.lookahead.is_anchor_mark(frame.node, found):
            writer.line.flags |= ANCHOR
            return True
        cdef int aside = attrs.aside_of(found)
        if aside == attrs.NO_ASIDE:
            return False
        if aside == attrs.EDIT_LINK:
            return True
        if aside == attrs.ICON_NAME:
            # The font draws one word as an icon. Other text in it is shown as it is.
            if not self.lookahead.short_text(frame.node).isidentifier():
                return False
            writer.line.flags |= ICON
            frame.stands_in = True
            return not frame.in_cell
        if aside == attrs.SPOKEN and self._says_what_is_shown(frame.node):
            frame.is_set_apart = True
        elif aside == attrs.SPOKEN or writer.linking:
            frame.stands_in = True
            if writer.stands_in:
                writer.part_words()
        elif frame.kind == tags.INLINE and writer.line.pieces and not frame.stands_in:
            frame.is_bracketed = self.lookahead.has_text(frame.node)
        if frame.is_set_apart or frame.is_bracketed:
            writer.part_words()
        return False

    cdef bint _says_what_is_shown(self, Node spoken) except -1:
        """Whether a screen reader's text is a figure that is drawn, or set in pieces."""
        text = self.lookahead.short_text(spoken)
        if not _DIGIT.search(text):
            return False
        cdef Node drawn = unspoken_beside(spoken)
        if drawn == NULL:
            return not self.writer.linking
        shown = _NO_WORD.sub("", self.lookahead.short_text(drawn))
        if shown == _NO_WORD.sub("", text) and not self.writer.line.pieces:
            self.unspoken_copy = drawn
            return True
        return not shown

    cdef int _note_copy(self, Frame* frame) except -1:
        """Whether the element repeats what comes just before it, for screens of another width."""
        cdef Py_ssize_t size = self.writer.size - frame.start
        if not PARAGRAPH_BYTES <= size <= frame.start or self.compared > 8 * self.writer.size:
            return 0
        self.compared += size
        text = self.writer.text[frame.start : self.writer.size].strip()
        before = self.writer.text[max(0, frame.start - size - PARAGRAPH_BYTES) : frame.start]
        if text in before and prose_bytes(frame.node) >= PARAGRAPH_BYTES:
            self.copies.append(<size_t> frame.node)
        return 0

    cdef int _apply_style(self, Frame* frame, Attributes* found) except -1:
        if frame.parts_children:
            self.writer.part_words()
        frame.parts_children = found.style & attrs.PARTS_CHILDREN
        frame.is_block = found.style & attrs.AS_BLOCK and frame.kind < tags.BLOCK
        if frame.is_block:
            self.writer.end_line()
        if found.hints & attrs.NOTE and _MARGIN_NOTE.search(decoded(found.classes)):
            self.writer.part_words()
        if found.style & attrs.LINE_THROUGH or attrs.is_struck_by_class(found):
            frame.traits |= tags.STRUCK
        if found.style & (attrs.KEEPS_BREAKS | attrs.FOLDS_BREAKS):
            frame.keeps_breaks = found.style & attrs.KEEPS_BREAKS
        cdef int position = found.style & (attrs.RAISED | attrs.LOWERED)
        frame.is_script_by_class = False
        if frame.kind == tags.INLINE and not position and found.classes.size:
            position = attrs.position_by_class(found.classes)
            frame.is_script_by_class = position
        if frame.kind == tags.INLINE and position:
            frame.kind = tags.SUPERSCRIPT if position & attrs.RAISED else tags.SUBSCRIPT
        if equals(found.role, "navigation"):
            frame.traits |= tags.NAVIGATION
        return 0

    cdef int _find_listing(self, Frame* frame, Attributes* found) except -1:
        """A highlighter's outermost table, list or block of lines is read as a `pre`."""
        cdef bint is_listing = attrs.is_listing(frame.node, frame.kind, found)
        frame.in_highlighter |= is_listing or attrs.is_highlighter(found)
        if self.writer.preformatted:
            if frame.in_highlighter and frame.kind >= tags.LIST:
                frame.kind = tags.BLOCK
            frame.is_block |= attrs.is_line_of_code(frame.node)
        elif is_listing or (frame.in_highlighter and frame.kind in (tags.TABLE, tags.LIST)):
            frame.kind = tags.PRE
            frame.traits |= tags.LITERAL
            self.listings.add(<size_t> frame.node)
        return 0

    cdef int _start(self, Frame* frame, Attributes* found) except -1:
        cdef Writer writer = self.writer
        frame.first_line, frame.first_run = writer.line_count, writer.run_count
        frame.first_cell, frame.links_before = self.tables.cell_count, self.links
        frame.is_note, frame.start = False, writer.size
        frame.is_for_some_screens = found.hints & attrs.SCREEN and frame.kind <= tags.BLOCK
        frame.in_item |= frame.kind == tags.ITEM
        if frame.kind >= tags.TABLE:
            frame.in_cell = frame.kind == tags.CELL
        if frame.is_bracketed:
            writer.write(span_of(b"("), frame.element, roles.TEXT)
            writer.bracket = writer.size
        writer.struck = frame.traits & tags.STRUCK
        if frame.kind == tags.LINK and found.href.data == NULL:
            frame.kind = tags.INLINE
        if frame.kind == tags.LINK:
            writer.linking += 1
            first = found.href.data[0] if found.href.size else 0
            writer.line.flags |= ANCHOR if first in b"#j" else OUTWARD if first == c"h" else 0
            self.links += 1
            frame.in_anchor = first == c"#"
            frame.is_note = _names_note(found)
        elif frame.kind == tags.BUTTON:
            writer.linking += 1
        elif frame.kind == tags.SUPERSCRIPT:
            frame.is_note = frame.in_anchor or _names_note(found)
        elif frame.kind == tags.RUBY:
            self.rubies += 1
        elif frame.kind == tags.PRE:
            writer.preformatted += 1
        elif frame.kind == tags.LIST:
            _start_list(frame, found)
        elif frame.kind == tags.TABLE:
            self.tables.start_table()
        elif frame.kind == tags.CELL:
            across, down = number_in(found.colspan, 1), number_in(found.rowspan, 1)
            self.tables.start_cell(writer, across, down, equals(lexbor.name_of(frame.node), "th"))
        return 0

    cdef int _number_item(self, Node node, Attributes* found) except -1:
        cdef Py_ssize_t at = self.depth - 2
        while at > max(0, self.depth - 4) and self.frames[at].kind not in (tags.LIST, tags.ITEM):
            at -= 1
        cdef Frame* owner = &self.frames[at]
        if owner.kind != tags.LIST or not owner.step:
            return 0
        if equals(lexbor.attribute_of(node, "data-list"), "bullet"):
            return 0  # Quill makes every list an `ol`.
        number = number_in(lexbor.attribute_of(node, "value"), owner.number)
        owner.number = number + owner.step
        if not found.style & attrs.NO_MARKER:
            self.marker = marks.item_mark(number, owner.numerals)
            self.marker_blocks, self.marked_item = self._top().blocks, self._top().element
        return 0

    cdef Node _close(self) except NULL:
        cdef Writer writer = self.writer
        cdef Frame* frame = self._top()
        if frame.kind in (tags.SUPERSCRIPT, tags.SUBSCRIPT) or frame.is_note:
            self._rewrite_script(frame)
        elif frame.kind == tags.RUBY:
            self.rubies -= 1
            self._write_readings()
        if frame.is_bracketed:
            writer.space_due = False
            writer.write(span_of(b")"), frame.element, roles.TEXT)
            self.last_with_text = max(self.last_with_text, frame.element)
        elif frame.is_set_apart:
            writer.part_words()
        if frame.kind == tags.PRE and writer.preformatted == 1:
            writer.end_code()
            writer.preformatted = 0
        elif writer.preformatted and (frame.kind >= tags.BLOCK or frame.is_block):
            if lexbor.first_child(frame.node):
                writer.break_line(False)
            writer.preformatted -= frame.kind == tags.PRE
        elif frame.kind >= tags.BLOCK or frame.is_block:
            writer.end_line()

        if frame.is_for_some_screens and not writer.preformatted:
            self._note_copy(frame)
        if frame.kind in (tags.LINK, tags.BUTTON):
            writer.linking -= 1
            if frame.kind == tags.BUTTON and writer.line.pieces:
                writer.write(span_of(b" "), frame.element, roles.TEXT)
        elif frame.kind == tags.ITEM:
            self.marker = self.tick = None
        elif frame.kind == tags.CELL:
            self.tables.cells[frame.first_cell].lines = writer.line_count - frame.first_line
        elif frame.kind == tags.ROW:
            self.tables.end_row(writer, frame.element, frame.first_line, frame.first_cell)
        elif frame.kind == tags.ROW_GROUP:
            self.tables.end_group()
        elif frame.kind == tags.TABLE:
            self.tables.end_table()

        self.depth -= 1
        writer.struck = self._top().traits & tags.STRUCK
        if self._top().parts_children:
            writer.part_words()
        if self.last_with_text < frame.element:
            self.element_count = frame.element
        return frame.node

    cdef int _rewrite_script(self, Frame* frame) except -1:
        cdef Writer writer = self.writer
        if writer.preformatted or not writer.line.first_run <= frame.first_run < writer.run_count:
            return 0
        if writer.stands_in:
            return 0
        cdef Py_ssize_t at, start = writer.runs[frame.first_run].start
        if writer.size - start > SCRIPT_BYTES or writer.run_count - frame.first_run > SCRIPT_BYTES:
            return 0
        for at in range(frame.first_run, writer.run_count):
            if writer.runs[at].role not in (roles.TEXT, roles.STRUCK_TEXT):
                return 0
        text = decoded(writer.written_from(start))
        if not text:
            return 0
        at = max(writer.line.start, start - 4)
        before = decoded(Span(writer.text + at, start - at))[-1:]
        if frame.is_script_by_class and not marks.may_be_script(text, before):
            return 0
        self.braced = None
        holds_link = self.links > frame.links_before
        if frame.is_note or (frame.kind == tags.SUPERSCRIPT and holds_link):
            # A link that is named for a note may also be a word of the sentence.
            if before and (frame.kind != tags.LINK or len(text) <= 3):
                text = marks.note_mark(text)
        else:
            plain, text = text, marks.script(text, before, frame.kind == tags.SUPERSCRIPT)
            if text[1:] == plain and len(plain) == 1:
                self.braced, self.script_run = f"{text[0]}{{{plain}}}", frame.first_run
        data = text.encode()
        return writer.rewrite_from(frame.first_run, span_of(data))

    cdef int _write_readings(self) except -1:
        """Ruby text, in brackets after the whole word. Only alphabets need spaces in it."""
        text = ("" if self.readings[:1] >= ["\u3000"] else " ").join(self.readings).strip()
        self.readings = []
        if text:
            data = f"({text})".encode()
            self._write(span_of(data), roles.TEXT)
        return 0

    # What was found

    def prose_bytes(self):
        """The size of the lines that may be paragraphs."""
        cdef Py_ssize_t n, size, total = 0, end = self.writer.size
        for n in reversed(range(self.writer.line_count)):
            size, end = end - self.writer.lines[n].start, self.writer.lines[n].start
            if size >= PARAGRAPH_BYTES and 2 * self.writer.lines[n].linked < size:
                total += size
        return total

    def markup(self, title):
        return findings.markup_of(self.writer, self.elements, self.element_count, title)

    def structure(self, labels, base):
        return structure_of(
            self.writer, self.elements, self.element_count,
            self.images, self.numbers, self.listings, labels, base,
        )


cdef bint _is_block(Node node) noexcept:
    if node == NULL or lexbor.type_of(node) != lexbor.ELEMENT_NODE:
        return False
    return lexbor.tag_of(node).kind >= tags.BLOCK


cdef bint _may_hold_tex(Span text) noexcept:
    if memchr(text.data, c"\\", text.size):
        return True
    dollar = <const unsigned char*> memchr(text.data, c"$", text.size)
    if dollar == NULL:
        return False
    return memchr(dollar + 1, c"$", text.data + text.size - dollar - 1) != NULL


cdef bint _names_note(Attributes* found) except -1:
    if found.hints & attrs.NOTE and _NOTE.search(f"{decoded(found.classes)} {decoded(found.role)}"):
        return True
    return (
        has_at(found.id, 0, "fnref")
        or has_at(found.href, 0, "#fn")
        or has_at(found.href, 0, "#_ftn")
        or has_at(found.href, 0, "#footnote")
        or has_at(found.href, 0, "#note")
    )


cdef int _start_list(Frame* frame, Attributes* found) except -1:
    frame.step = 0
    if not equals(lexbor.name_of(frame.node), "ol") or frame.traits & tags.NAVIGATION:
        return 0
    if found.style & attrs.NO_MARKER or _UNNUMBERED.search(decoded(found.classes)):
        return 0
    cdef long first = 1
    cdef Node child = lexbor.first_child(frame.node)
    frame.step = 1
    if lexbor.attribute_of(frame.node, "reversed").data:
        first, frame.step = 0, -1
        while child:
            if lexbor.type_of(child) == lexbor.ELEMENT_NODE:
                first += equals(lexbor.name_of(child), "li")
            child = lexbor.next_sibling(child)
    frame.number = number_in(lexbor.attribute_of(frame.node, "start"), first)
    cdef Span numerals = lexbor.attribute_of(frame.node, "type")
    frame.numerals = numerals.data[0] if numerals.size == 1 else c"1"
    if styled := _NUMERALS.search(decoded(lexbor.attribute_of(frame.node, "style"))):
        letter = "i" if styled[2] == "roman" else "a"
        frame.numerals = letter.upper() if styled[1] == "upper" else letter
    return 0
