"""PDF: characters become runs, runs rows in reading order, and rows paragraphs and tables."""
