from purify.pipelines.html.lines.writer cimport Writer
from purify.pipelines.html.tree.lexbor cimport Node
from purify.pipelines.html.tree.memory cimport Span

cdef struct Element:
    Node node
    int parent
    bint has_names
    Span classes

cdef markup_of(Writer writer, Element* elements, Py_ssize_t count, str title)
