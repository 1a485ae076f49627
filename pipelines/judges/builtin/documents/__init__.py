"""Finds the junk that a document's own text proves."""
