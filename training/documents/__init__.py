"""Trains the forests that weigh the evidence against a document's lines."""
