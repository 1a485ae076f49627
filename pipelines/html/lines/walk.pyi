from collections.abc import Collection, Sequence

from selectolax.lexbor import LexborNode

from purify.pipelines.core.markup import Markup
from purify.pipelines.core.structure import Structure
from purify.pipelines.html.formulas import Formulas
from purify.pipelines.html.lines.sheets import Sheets

class Walk:
    text: str
    hidden: list[tuple[int, int, bool, str]]
    """Each hidden element's bytes of prose, its `mem_id`, whether it keeps its room, its label."""
    copies: list[int]
    """The `mem_id` of each element that repeats the one before it for other screens."""
    listings: set[int]
    """The `mem_id` of each element that is no `pre`, and was read as one."""
    met_shadow: bool

    def __init__(
        self,
        body: LexborNode,
        page_bytes: int,
        formulas: Formulas,
        sheets: Sheets,
        *,
        layout: bool,
        shown: Collection[int] | None = (),
        skipped: Collection[int] = (),
        chosen: dict[int, int] | None = None,
    ) -> None:
        """`shown` has the hidden elements that are read all the same. None stands for all.

        `skipped` has the `copies` of an earlier walk, and `chosen` what selectors matched.
        """

    def prose_bytes(self) -> int: ...
    def markup(self, title: str) -> Markup: ...
    def structure(self, labels: Sequence[str], base: str | None) -> Structure:
        """Needs `layout`. `labels` are those of the `markup`."""
