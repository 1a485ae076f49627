from collections.abc import Sequence

from purify.pipelines.core.markup import Markup
from purify.pipelines.judges.builtin.arrays import Floats, Ints

KINDS: tuple[str, ...]
NAMES: tuple[str, ...]
"""The columns of `Features.numeric`. c/names.h has the lists."""
MARKUP_NAMES: tuple[str, ...]
ELEMENT_NAMES: tuple[str, ...]

_Lines = tuple[Ints, Ints, Floats, Ints, Ints, Ints, Floats, Ints]
_Page = tuple[Floats, Floats, Ints, Ints, Ints, Ints]

class Reading:
    """A window's features in C's own memory, where the network reads them. For one thread."""

    def __init__(self, lines: Sequence[str], markup: Markup | None, origin: int) -> None: ...
    def __len__(self) -> int:
        """The number of rows, which are the lines that are not blank."""

    def places(self) -> Ints: ...
    def arrays(self) -> tuple[_Lines, _Page | None]:
        """Copies of the fields of `Features`, then of those of `Structure`."""
