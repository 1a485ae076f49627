"""Refuses the pages that would take an HTML5 parser quadratic time or memory.

It follows, from the tags alone, which elements the parser will hold open. So an element that the
parser closes by itself, such as a `font` at the end of its cell, does not count.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.string cimport memmove

from purify.pipelines.html.tree cimport tags
from purify.pipelines.html.tree.memory cimport grown, span_of

cdef enum:
    # Elements open at once. The parser searches them at each tag.
    MAX_OPEN = 10_000
    # Steps of those searches that any page may take, and that each of its bytes adds.
    FREE_STEPS = 300_000_000
    STEPS_PER_BYTE = 100
    # Unclosed formatting elements, times the tags after them. The parser clones them at each block.
    MAX_REOPENED = 2_000_000

cdef uint64_t _A, _ADDRESS, _DD, _DIV, _DT, _FORM, _H1, _P, _TEMPLATE
_A, _ADDRESS, _DD, _DIV, _DT, _FORM, _H1, _P, _TEMPLATE = [
    tags.key_of(span_of(name)) for name in b"a address dd div dt form h1 p template".split()
]


@cython.final
cdef class Nesting:
    def __cinit__(self, Py_ssize_t page_bytes):
        self.steps_left = FREE_STEPS + STEPS_PER_BYTE * page_bytes
        self.is_spaced = True

    def __dealloc__(self):
        PyMem_Free(self.stack)
        PyMem_Free(self.formatting)

    cdef int open(self, Tag tag, Span attributes, bint self_closed) except -1:
        if tag.traits & tags.BREAKOUT:
            while self.in_foreign():
                self._pop_to(self.depth - 1)
        if self.in_foreign() or tag.traits & tags.FOREIGN:
            self.is_spaced = False
            return 0 if self_closed else self._push(tag, not tag.traits & tags.INTEGRATION)
        if tag.kind in (tags.ROW, tags.CELL) and self._find_table() < 0:
            return 0
        self._close_implied(tag)
        if not tag.traits & (tags.SURE_BLOCK | tags.SILENT):  # A block may be hidden.
            self.is_spaced = tag.kind == tags.BREAK
        if tag.traits & tags.FORMATTING:  # Links close each other, so theirs need no comparing.
            self._activate(tag.key, 0 if tag.key == _A else tags.key_of(attributes))
        elif self.active - self.marker > 8:
            self.reopened += self.active - self.marker - 8
            if self.reopened > MAX_REOPENED:
                raise ValueError("too many formatting tags are left open")
        return 0 if tag.traits & (tags.VOID | tags.RAW) else self._push(tag, False)

    cdef int _close_implied(self, Tag tag) except -1:
        """Close what the start of this element ends."""
        cdef Py_ssize_t at
        cdef Tag outer
        cdef bint in_row
        if tag.kind in (tags.ROW, tags.CELL):
            at = self._find_table() + 1
            in_row = at < self.depth and self.stack[at].tag.kind == tags.ROW
            self._pop_to(at + (tag.kind == tags.CELL and in_row))
            return 0
        if tag.key == _A:
            return self.close(tag)
        if tag.traits & tags.SIBLING:
            for at in reversed(range(self.depth)):
                outer = self.stack[at].tag
                self._spend(1)
                if outer.key == tag.key or (outer.key in (_DD, _DT) and tag.key in (_DD, _DT)):
                    self._pop_to(at)
                    break
                if not tag.traits & tags.SPECIAL:
                    break
                if outer.traits & tags.SPECIAL and outer.key not in (_ADDRESS, _DIV, _P):
                    break
        if tag.kind >= tags.BLOCK and tag.traits & tags.SPECIAL and tag.kind != tags.NOSCRIPT:
            at = self._find(_P, tags.SCOPE)
            if at >= 0:
                self._pop_to(at)
        return 0

    cdef int close(self, Tag tag) except -1:
        cdef Py_ssize_t at
        if tag.traits & tags.FORMATTING:
            self._spend(self.active - self.marker)
            for at in reversed(range(self.marker, self.active)):
                if self.formatting[at].name == tag.key:
                    self._deactivate(at)
                    break
        if tag.kind in (tags.TABLE, tags.ROW, tags.CELL):
            table = self._find_table()
            at = self._find(tag.key, 0) if table >= 0 else -1
            if at < table:
                return 0
        elif tag.key == _TEMPLATE:
            at = self._find(tag.key, 0)
        elif tag.traits & tags.SPECIAL and tag.key != _FORM:
            at = self._find(tag.key, tags.SCOPE)
        else:
            at = self._find(tag.key, tags.SPECIAL)
            if at < 0 and (tag.traits & tags.FORMATTING or tag.key == _FORM):
                # It goes, and the blocks inside it stay open.
                at = self._find(tag.key, tags.SCOPE)
                if at >= 0:
                    self.depth -= 1
                    memmove(self.stack + at, self.stack + at + 1, (self.depth - at) * sizeof(Open))
                return 0
        if at >= 0:
            self._pop_to(at)
        return 0

    cdef int _push(self, Tag tag, bint foreign) except -1:
        if self.depth >= MAX_OPEN:
            raise ValueError(f"its elements are nested more than {<int> MAX_OPEN:,} deep")
        self.stack = <Open*> grown(self.stack, &self.room, self.depth, sizeof(Open))
        cdef Open* top = &self.stack[self.depth]
        top.tag, top.foreign, top.outer_marker = tag, foreign, self.marker
        # Ruby text and a headline are read whole, and a template may be parsed in many ways.
        top.keeps_spaces = tag.kind in (tags.PRE, tags.READING) or tag.key in (_H1, _TEMPLATE)
        top.keeps_spaces |= foreign
        top.keeps_spaces |= self.depth > 0 and top[-1].keeps_spaces
        top.outer_spaced, self.is_spaced = self.is_spaced, tag.traits & tags.SURE_BLOCK
        self.depth += 1
        if tag.kind == tags.CELL:
            self.marker = self.active
        return 0

    cdef void _pop_to(self, Py_ssize_t depth) noexcept:
        while self.depth > depth:
            self.depth -= 1
            self.is_spaced = self.stack[self.depth].outer_spaced
            if self.stack[self.depth].tag.kind == tags.CELL:
                self.active, self.marker = self.marker, self.stack[self.depth].outer_marker

    cdef Py_ssize_t _find(self, uint64_t key, int barrier) except -2:
        """The innermost element of that name, unless one with a `barrier` trait is inside it."""
        cdef Py_ssize_t at = self.depth - 1
        while at >= 0 and self.stack[at].tag.key != key and not self.stack[at].tag.traits & barrier:
            at -= 1
        self._spend(self.depth - at)
        return at if at >= 0 and self.stack[at].tag.key == key else -1

    cdef Py_ssize_t _find_table(self) except -2:
        """A template, too, may hold rows and cells."""
        cdef Py_ssize_t at = self.depth - 1
        while at >= 0 and not (
            self.stack[at].tag.kind == tags.TABLE or self.stack[at].tag.key == _TEMPLATE
        ):
            at -= 1
        self._spend(self.depth - at)
        return at

    cdef int _activate(self, uint64_t name, uint64_t attributes) except -1:
        """Add an open formatting element.

        As in the HTML standard, at most three identical ones are kept.
        """
        cdef Py_ssize_t at, alike = 0
        self._spend(self.active - self.marker)
        for at in reversed(range(self.marker, self.active)):
            if self.formatting[at].name == name and self.formatting[at].attributes == attributes:
                alike += 1
                if alike == 3:
                    self._deactivate(at)
                    break
        self.formatting = <Formatting*> grown(
            self.formatting, &self.active_room, self.active, sizeof(Formatting)
        )
        self.formatting[self.active] = Formatting(name, attributes)
        self.active += 1
        return 0

    cdef void _deactivate(self, Py_ssize_t at) noexcept:
        self.active -= 1
        memmove(
            self.formatting + at, self.formatting + at + 1, (self.active - at) * sizeof(Formatting)
        )

    cdef int _spend(self, Py_ssize_t steps) except -1:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise ValueError("it has too many tags inside deeply nested elements")
        return 0
