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

def read(
    lines: Sequence[str], markup: Markup | None, origin: int
) -> tuple[_Lines, _Page | None] | None: ...
