from array import array

from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats

def titles(lines: list[str], markup: Markup | None) -> list[int]:
    """The indexes of the lines that are headings of the first level."""

def find_blocks(lines: list[str], markup: Markup | None) -> array[int]:
    """For each line, a number that the lines of its table or list share, or 0."""

def data_tables(lines: list[str], markup: Markup | None) -> list[tuple[int, int]]:
    """Where each table of several rows and few links starts and ends."""

def average_blocks(lines: list[str], markup: Markup | None, chances: Floats) -> None:
    """Gives the rows of each table, and the items of each list but links, their mean chance."""
