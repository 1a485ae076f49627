from purify.pipelines.html.lines.writer cimport Writer
from purify.pipelines.html.tree.lexbor cimport Node

cdef struct Element:
    Node node
    int parent

cdef markup_of(Writer writer, Element* elements, Py_ssize_t count, str title)
