from purify.pipelines.judges.builtin.arrays import Floats, Ints

def add_rows(target: Floats, places: Ints, source: Floats, origins: Ints, scale: float = 1) -> None:
    """`target[places] += scale * source[origins]`, where a place may come more than once."""

def running_sums(rows: Floats) -> Floats:
    """Row `n` is the sum of the first `n` rows."""

def remember(gates: Floats, notes: Floats, windows: Ints) -> Floats:
    """What reaches each row of the notes above it (the left half) and below it, in its window."""

def owed(gates: Floats, gradient: Floats, windows: Ints) -> Floats:
    """The gradient at what each row passes on, given that at what `remember` returned."""
