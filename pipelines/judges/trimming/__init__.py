"""`--trim`: finds the ads that novel sites glue into paragraphs."""
