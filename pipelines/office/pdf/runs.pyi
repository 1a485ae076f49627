BOLD: int
MONO: int
ARTIFACT: int
PALE: int
DOWNWARD: int
SCANNED: int

class Run:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    flags: int

def read_runs(text_page: int) -> list[Run]: ...
