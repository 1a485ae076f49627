from purify.pipelines.html.lines.findings cimport Element
from purify.pipelines.html.tree.lexbor cimport Node

cdef list images_of(list found, Element* elements, Py_ssize_t count)
cdef str value_of(Node node, const char* name)
