from purify.pipelines.html.lines.findings cimport Element
from purify.pipelines.html.lines.writer cimport Writer

cdef structure_of(
    Writer writer, Element* elements, Py_ssize_t count,
    list images, dict numbers, set listings, labels, base,
)
