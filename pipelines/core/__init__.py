"""The small types that flow everywhere, and the way from a verdict to the cleaned text."""
