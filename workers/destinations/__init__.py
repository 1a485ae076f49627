"""Buckets that jobs read from and write to: which are allowed, and what has been written."""
