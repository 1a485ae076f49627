"""The core: lines, judges, formats and training. It knows no server."""
