"""The web pages: rendered here, and put on the screen by a few small scripts."""
