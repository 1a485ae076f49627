"""Reads files into parts, and writes the cleaned parts back."""
