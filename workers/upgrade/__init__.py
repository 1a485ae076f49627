"""Brings over the jobs of releases 0.1 and 0.2. No other code knows how they were stored.

Those releases kept a page's source and the numbers of its deleted lines, and not the lines.
"""
