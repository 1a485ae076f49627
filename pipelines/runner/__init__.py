"""Runs the core over many files on one machine."""
