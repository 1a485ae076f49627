"""Hands tokens to lexbor, which builds the tree, and stops it before it takes quadratic time.

A plain token goes straight to lexbor's tree construction, so that the page is cut up only once.
Any other, such as one with a character reference, goes through lexbor's tokenizer as bytes.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.ref cimport PyObject
from libc.string cimport memcpy

from purify.pipelines.html.tree cimport lexbor
from purify.pipelines.html.tree.lexbor cimport function
from purify.pipelines.html.tree.memory cimport grown, span_of

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

cdef enum:
    # Elements open at once. The parser searches them at each tag.
    MAX_OPEN = 10_000
    # Steps of those searches that any page may take, and that each of its bytes adds.
    FREE_STEPS = 300_000_000
    STEPS_PER_BYTE = 100
    # The same for the tree's bytes. Only copies can take so many: of unclosed formatting elements,
    # or of the text that is moved out of a table.
    FREE_BYTES = 400_000_000
    BYTES_PER_BYTE = 100
    # Different names of tags, or of attributes. lexbor's table of them does not grow.
    MAX_NAMES = 50_000
    # A larger tree is freed as soon as it has been read.
    SPARE_BYTES = 4_000_000

cdef enum:
    # A token's `type`.
    END_TAG = 1
    SELF_CLOSED = 2

cdef struct _Document:
    lexbor.NodeFields node
    int quirks, type
    void* other_fields[7]
    _Pool* nodes
    _Pool* texts
    _Names* tag_names
    _Names* attribute_names
    void* prefixes
    void* namespaces
    void* parser

ctypedef unsigned int (*Step)(void*) noexcept
ctypedef unsigned int (*Feed)(void*, const unsigned char*, size_t) noexcept
ctypedef void* (*Namer)(void*, const unsigned char*, size_t) noexcept
ctypedef void* (*Getter)(void*) noexcept
ctypedef void* (*Allocator)(void*, size_t) noexcept
ctypedef unsigned char (*Dispatcher)(Tree*, _Token*) noexcept

cdef Step _begin = <Step> function("lxb_html_document_parse_chunk_begin")
cdef Feed _feed = <Feed> function("lxb_html_document_parse_chunk")
cdef Step _finish = <Step> function("lxb_html_document_parse_chunk_end")
cdef Getter _tree_of = <Getter> function("lxb_html_parser_tree_noi")
cdef Dispatcher _dispatch = <Dispatcher> function("lxb_html_tree_construction_dispatcher")
cdef Namer _add_tag = <Namer> function("lxb_tag_append_lower")
cdef Namer _tag_number = <Namer> function("lxb_tag_id_by_name_noi")
cdef Namer _add_attribute = <Namer> function("lxb_dom_attr_local_name_append")
cdef Allocator _allocate = <Allocator> function("lexbor_mraw_alloc")
cdef Allocator _allocate_zeros = <Allocator> function("lexbor_mem_calloc")
cdef void* _DATA_STATE = function("lxb_html_tokenizer_state_data_before")
cdef Node _MARKER = (<Node (*)() noexcept> function("lxb_html_tree_active_formatting_marker"))()
# The last parser. Setting one up takes a tenth as long as parsing a page.
cdef object _spare = None


@cython.final
cdef class Builder:
    def __cinit__(self, Py_ssize_t page_bytes):
        global _spare
        self.parser, _spare = _spare, None
        if self.parser is None or (<PyObject*> self.parser).ob_refcnt > 1:  # Its tree is in use.
            self.parser = LexborHTMLParser(b"", options=LexborDocumentOptions.WO_EVENTS)
        cdef _Document* document = <_Document*> lexbor.parent_of(lexbor.node_of(self.parser.root))
        document.quirks = 0  # The rest is cleared as it begins.
        if _begin(document):
            raise MemoryError
        self.document, self.tree = document, <Tree*> _tree_of(document.parser)
        self.state = <void**> self.tree.tokenizer
        self.tag_names, self.attribute_names = document.tag_names, document.attribute_names
        self.nodes, self.texts, self.marker = document.nodes, document.texts, _MARKER
        self.node_chunk, self.text_chunk = document.nodes.chunks[0], document.texts.chunks[0]
        self.steps_left = FREE_STEPS + STEPS_PER_BYTE * page_bytes
        self.bytes_taken = page_bytes  # The tokenizer may hold as many.
        self.most_bytes = FREE_BYTES + BYTES_PER_BYTE * page_bytes

    def __dealloc__(self):
        PyMem_Free(self.attributes)

    cdef void* zeros(self, size_t size) except NULL:
        cdef void* memory = _allocate_zeros(self.nodes.chunks, size)
        if memory == NULL:
            raise MemoryError
        return memory

    cdef unsigned char* copy_of(self, Span text) except NULL:
        """One that lexbor may add to."""
        cdef unsigned char* copy = <unsigned char*> _allocate(self.texts, text.size + 1)
        if copy == NULL:
            raise MemoryError
        memcpy(copy, text.data, text.size)
        copy[text.size] = 0
        return copy

    cdef size_t tag_named(self, Span name) except 0:
        if _add_tag(self.tag_names, name.data, name.size) == NULL:
            raise MemoryError
        self._count_names()
        return <size_t> _tag_number(self.tag_names, name.data, name.size)

    cdef const void* attribute_named(self, Span name) except NULL:
        cdef const void* found = _add_attribute(self.attribute_names, name.data, name.size)
        if found == NULL:
            raise MemoryError
        self._count_names()
        return found

    cdef int start(self, size_t tag, Attribute* attributes, Py_ssize_t count, bint closed) except -1:
        cdef _Token token = _token(tag, Span(NULL, 0), SELF_CLOSED if closed else 0)
        cdef unsigned char* copy
        cdef _TokenAttribute* made
        cdef Span value
        cdef Py_ssize_t n
        self.attributes = <_TokenAttribute*> grown(
            self.attributes, &self.room, count, sizeof(_TokenAttribute)
        )
        for n in range(count):
            value = attributes[n].value
            copy = self.copy_of(value) if value.data else NULL
            made = &self.attributes[n]
            made.name, made.value, made.size = attributes[n].name, copy, value.size
            made.name_start = made.name_end = made.value_start = made.value_end = copy
            made.next, made.previous, made.type = NULL, token.last_attribute, 0
            if n:
                made.previous.next = made
            token.first_attribute, token.last_attribute = self.attributes, made
        self._spend()
        return self._build(&token)

    cdef int end(self, size_t tag) except -1:
        cdef _Token token = _token(tag, Span(NULL, 0), END_TAG)
        if not (self.current() and lexbor.number_of(self.current()) == tag):
            self._spend()
        return self._build(&token)

    cdef int text(self, Span text) except -1:
        cdef _Token token = _token(TEXT_TOKEN, text, 0)
        return self._build(&token)

    cdef int comment(self, Span text) except -1:
        cdef _Token token = _token(COMMENT_TOKEN, text, 0)
        self._spend()
        return self._build(&token)

    cdef int tokenize(self, Span source) except -1:
        """One whole tag or comment, or raw text with its end tag."""
        self._spend()
        self._count_names()
        return self._check(_feed(self.document, source.data, source.size))

    cdef int tokenize_text(self, Span source) except -1:
        self._check(_feed(self.document, source.data, source.size))
        # The tokenizer holds a text back until it has seen that markup follows.
        self._check(_feed(self.document, b"<?", 2))
        self.leave_raw_text()
        return 0

    cdef bint awaits_raw_text(self) noexcept:
        """Whether the last tag opened an element that holds no others, such as a script."""
        return self.state[0] != _DATA_STATE

    cdef void leave_raw_text(self) noexcept:
        self.state[0] = _DATA_STATE

    cdef object finish(self):
        global _spare
        self._check(_finish(self.document))
        if self.bytes_taken < SPARE_BYTES:
            _spare = self.parser
        return self.parser

    cdef int _build(self, _Token* token) except -1:
        while not _dispatch(self.tree, token):
            pass
        return self._check(self.tree.status)

    cdef int _check(self, unsigned int status) except -1:
        if status:
            raise SelectolaxError("the parser failed")
        if self.tree.open.count > MAX_OPEN + 2:  # Less `html` and `body`.
            raise ValueError(f"its elements are nested more than {<int> MAX_OPEN:,} deep")
        if self.node_chunk.next or self.text_chunk.next:
            self.bytes_taken += _bytes_since(&self.node_chunk) + _bytes_since(&self.text_chunk)
            if self.bytes_taken > self.most_bytes:
                raise ValueError("too many formatting tags are left open, or texts stray in a table")
        return 0

    cdef int _count_names(self) except -1:
        if max(self.tag_names.entries.count, self.attribute_names.entries.count) > MAX_NAMES:
            raise ValueError(f"its tags or attributes have over {<int> MAX_NAMES:,} different names")
        return 0

    cdef int _spend(self) except -1:
        self.steps_left -= self.tree.open.count + self.tree.formatting.count
        if self.steps_left < 0:
            raise ValueError("it has too many tags inside deeply nested elements")
        return 0


cdef inline _Token _token(size_t tag, Span text, int type) noexcept:
    cdef const unsigned char* end = text.data + text.size if text.data else NULL
    return _Token(text.data, end, text.data, end, NULL, NULL, NULL, 0, tag, type)


cdef size_t _bytes_since(_Chunk** last_seen) noexcept:
    cdef size_t size = 0
    while last_seen[0].next:
        last_seen[0] = last_seen[0].next
        size += last_seen[0].size
    return size
