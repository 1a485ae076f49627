"""Finds the elements that `--select` and `--remove` name."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from purify.pipelines.core.markup import REMOVED, SELECTED
from purify.pipelines.html.tree import lexbor

_TABLE_PARTS = frozenset({"thead", "tbody", "tfoot", "tr"})


def choose_elements(
    tree: LexborHTMLParser, select: Sequence[str], remove: Sequence[str]
) -> dict[int, int]:
    """The bits of each matching element, by its `mem_id`."""
    marks = {node.mem_id: SELECTED for selector in select for node in tree.css(selector)}
    removed = {node.mem_id: node for node in tree.css(", ".join(remove))} if remove else {}
    places = _Places(removed)
    for node, place in reversed([(node, places.after(node)) for node in removed.values()]):
        marks[node.mem_id] = marks.get(node.mem_id, 0) | REMOVED
        if place is not None:
            lexbor.move_after(node, place)
    return marks


class _Places:
    """Only whole lines are deleted, so a removed part of a line is moved to a line of its own.

    It comes after its paragraph, listing or table, whose other text stays in one piece.
    """

    def __init__(self, removed: dict[int, LexborNode]) -> None:
        self._removed = removed
        self._known: dict[int, tuple[LexborNode | None, LexborNode | None, bool]] = {}

    def after(self, node: LexborNode) -> LexborNode | None:
        block, whole, is_gone = self._inside(node.parent)
        if is_gone or node.tag in _TABLE_PARTS:
            return None
        return whole or (None if lexbor.is_block(node) else block)

    def _inside(self, node: LexborNode | None) -> tuple[LexborNode | None, LexborNode | None, bool]:
        """The block that makes its line, the listing or table around it, and if it is removed."""
        chain = []
        while node is not None and node.mem_id not in self._known:
            chain.append(node)
            node = node.parent
        block, whole, is_gone = self._known[node.mem_id] if node else (None, None, False)
        for node in reversed(chain):
            is_gone |= node.mem_id in self._removed
            if node.tag == "body":
                block = node.last_child
            elif lexbor.is_block(node):
                block = node
            if node.tag in ("pre", "table"):
                whole = node
            self._known[node.mem_id] = block, whole, is_gone
        return block, whole, is_gone
