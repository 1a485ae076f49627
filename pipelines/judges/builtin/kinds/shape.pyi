from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.documents.scan import Scan

FEATURES: int

def describe(scan: Scan, start: int, end: int) -> Floats | None:
    """The features of these rows. None if nothing in them could make a page."""
