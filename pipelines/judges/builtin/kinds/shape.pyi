import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.documents.scan import Scan

FEATURES: int

def describe(scan: Scan, start: int, end: int, found: NDArray[np.float32]) -> bool:
    """Fills in the features of these rows. False if nothing in them could make a page."""

class Classifier:
    def __init__(self, weights: NDArray[np.float32]) -> None: ...
    def odds(self, scan: Scan, start: int, end: int) -> float:
        """The log odds that these rows are a page's."""
