from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.lines import FeatureWindow

def fill_in(of_lines: Floats, window: FeatureWindow, places: Ints, of_rows: Floats) -> None:
    """Gives each line that the window decides the chance of its row."""

def expected_f1(lines: list[str], chances: Floats, threshold: float) -> float:
    """By characters, if the chances are right and the lines above `threshold` go."""

def above(chances: Floats, threshold: float, by: str) -> dict[int, str]:
    """The numbers of those lines, each with `by`."""

def unsure_characters(lines: list[str], chances: Floats, margin: float) -> int:
    """Those of the lines whose chance is further than `margin` from both 0 and 1."""

def copies(
    lines: list[str], chances: Floats, below: float, least_characters: int
) -> list[list[int]]:
    """The indexes of each set of equal lines, among those with a chance between 0 and `below`."""
