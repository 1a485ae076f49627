from collections.abc import Collection

from selectolax.lexbor import LexborNode

from purify.pipelines.core.markup import Markup
from purify.pipelines.html.formulas import Formulas
from purify.pipelines.html.layout import Layout

class Walk:
    text: str
    hidden: list[tuple[int, int, bool, str]]
    """Each hidden element's bytes of prose, its `mem_id`, whether it keeps its room, its label."""
    met_shadow: bool

    def __init__(
        self,
        body: LexborNode,
        page_bytes: int,
        formulas: Formulas,
        *,
        layout: bool,
        shown: Collection[int] | None = (),
    ) -> None:
        """`shown` has the hidden elements that are read all the same. None stands for all."""

    def markup(self, title: str) -> Markup: ...
    def layout(self) -> Layout: ...
