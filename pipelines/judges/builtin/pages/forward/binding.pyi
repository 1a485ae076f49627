from purify.pipelines.judges.builtin.arrays import Floats, Ints
from purify.pipelines.judges.builtin.pages.features.binding import Reading
from purify.pipelines.judges.builtin.pages.features.lines import Features
from purify.pipelines.judges.builtin.pages.network import Weights

INSTRUCTION_SETS: tuple[str, ...]
"""Those that this CPU has, the fastest first."""

class CompiledNetwork:
    """A network, laid out for the compiled pass. Threads may share one."""

    def __init__(self, weights: Weights, row_of: Ints, instructions: str = ...) -> None: ...
    def chances(self, features: Features | Reading) -> Floats:
        """How likely each row is to be junk."""
