"""PDF, Word, slides, e-books and mail as documents: a block a line, and nothing left out."""
