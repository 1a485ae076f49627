cdef list kept_figures(figures, texts, list kept)
