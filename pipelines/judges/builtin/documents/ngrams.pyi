import numpy as np
from numpy.typing import NDArray

from purify.pipelines.judges.builtin.documents.scan import Scan

NOTICE: int
PLEA: int
PITCH: int
LEAD: int
CREDIT: int
ROLES: int
WIDEST: int
STEPS: int

def ngrams(scan: Scan) -> list[NDArray[np.uint32]]: ...

class Wording:
    def __init__(self, keys: NDArray[np.uint32], weights: NDArray[np.int16]) -> None: ...
    def odds(self, scan: Scan) -> NDArray[np.float32]: ...
