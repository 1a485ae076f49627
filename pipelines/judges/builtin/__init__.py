"""The built-in judge. `judge.py` is the way in."""
