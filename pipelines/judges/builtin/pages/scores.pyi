from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow

def fill_in(of_lines: Floats, window: FeatureWindow, places: Ints, of_rows: Floats) -> None:
    """Gives each line that the window decides the chance of its row."""

def expectation(lines: list[str], chances: Floats, threshold: float) -> tuple[float, float, float]:
    """How many characters stay, are content, and are both, if the chances are right."""

def above(chances: Floats, threshold: float, by: str) -> dict[int, str]:
    """The numbers of those lines, each with `by`."""

def copies(
    lines: list[str], chances: Floats, below: float, least_characters: int
) -> list[list[int]]:
    """The indexes of each set of equal lines, among those with a chance between 0 and `below`."""
