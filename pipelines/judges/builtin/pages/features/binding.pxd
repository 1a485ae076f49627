from purify.pipelines.judges.builtin.pages.features cimport structs as c


cdef class Reading:
    cdef c.Scratch scratch
    cdef c.Features found  # Its arrays lie in `scratch`.
