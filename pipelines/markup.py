"""What a page's HTML says about each line of its text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Markup:
    code: frozenset[int] = frozenset()
    """The numbers of the lines that are preformatted."""
