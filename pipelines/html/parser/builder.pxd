cimport cython

from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span

# lexbor's numbers for tokens that are no tags.
cdef enum:
    TEXT_TOKEN = 2
    COMMENT_TOKEN = 4

# lexbor's structures, or their first fields, as its headers have them.
cdef struct Nodes:
    Node* nodes
    size_t room, count

cdef struct Tree:
    void* tokenizer
    void* document
    Node fragment, form
    Nodes* open
    Nodes* formatting
    void* template_modes
    void* pending_text
    char has_pending_words
    void* errors
    char fosters, allows_frameset, runs_scripts
    void* mode
    void* original_mode
    void* before_attribute
    unsigned int status

cdef struct _Chunk:
    void* data
    size_t used, size
    _Chunk* next

cdef struct _Pool:
    _Chunk** chunks  # The last, then the first.

cdef struct _Entries:
    void* memory
    void* spare
    size_t count

cdef struct _Names:
    _Entries* entries

cdef struct _TokenAttribute:
    const unsigned char* name_start
    const unsigned char* name_end
    const unsigned char* value_start
    const unsigned char* value_end
    const void* name
    unsigned char* value
    size_t size
    _TokenAttribute* next
    _TokenAttribute* previous
    int type

cdef struct _Token:
    const unsigned char* start
    const unsigned char* end
    const unsigned char* text_start
    const unsigned char* text_end
    _TokenAttribute* first_attribute
    _TokenAttribute* last_attribute
    Node model
    size_t nulls, tag
    int type

cdef struct Attribute:
    const void* name  # From `attribute_named`.
    Span value


@cython.final
cdef class Builder:
    cdef object parser
    cdef void* document
    cdef Tree* tree
    cdef void** state  # The tokenizer's.
    cdef _Names* tag_names
    cdef _Names* attribute_names
    cdef _Pool* nodes
    cdef _Pool* texts
    cdef Node marker  # It stands among the formatting elements where a cell starts.
    cdef _Chunk* node_chunk
    cdef _Chunk* text_chunk
    cdef _TokenAttribute* attributes
    cdef Py_ssize_t room, steps_left, bytes_taken, most_bytes

    cdef inline Node current(self) noexcept:
        """The innermost open element."""
        return self.tree.open.nodes[self.tree.open.count - 1] if self.tree.open.count else NULL

    cdef inline Node last_formatting(self) noexcept:
        """The last formatting element in this cell whose end tag has not come."""
        cdef Nodes* formatting = self.tree.formatting
        cdef Node last = formatting.nodes[formatting.count - 1] if formatting.count else NULL
        return NULL if last == self.marker else last

    cdef inline bint reopens_next(self) noexcept:
        """Whether any text would now open a formatting element again."""
        cdef Node last = self.last_formatting()
        cdef size_t count = self.tree.open.count
        while last != NULL and count > 0 and self.tree.open.nodes[count - 1] != last:
            count -= 1
        return last != NULL and count == 0

    cdef void* zeros(self, size_t size) except NULL
    cdef unsigned char* copy_of(self, Span text) except NULL
    cdef size_t tag_named(self, Span name) except 0
    cdef const void* attribute_named(self, Span name) except NULL
    cdef int start(self, size_t tag, Attribute* attributes, Py_ssize_t count, bint closed) except -1
    cdef int end(self, size_t tag) except -1
    cdef int text(self, Span text) except -1
    cdef int comment(self, Span text) except -1
    cdef int tokenize(self, Span source) except -1
    cdef int tokenize_text(self, Span source) except -1
    cdef bint awaits_raw_text(self) noexcept
    cdef void leave_raw_text(self) noexcept
    cdef object finish(self)
    cdef int _build(self, _Token* token) except -1
    cdef int _check(self, unsigned int status) except -1
    cdef int _count_names(self) except -1
    cdef int _spend(self) except -1
