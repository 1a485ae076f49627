"""Tells a web page from a document."""
