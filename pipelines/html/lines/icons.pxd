from purify.pipelines.html.tree.lexbor cimport Node

cdef str meaning_of(Node icon)
cdef str emoji_of(Node image)
cdef str tick_of(Node control)
