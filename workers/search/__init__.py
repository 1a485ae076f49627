"""Finds passages by file name, keywords and meaning. Start at `uploads` or `system`."""
