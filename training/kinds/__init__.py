"""Trains the classifier that tells a page from a document."""
