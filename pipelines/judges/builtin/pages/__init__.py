"""The network that finds the main content of a web page."""
