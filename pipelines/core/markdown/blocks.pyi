from collections.abc import Container, Sequence

from purify.pipelines.core.structure import Structure

def render(texts: Sequence[str], structure: Structure, deleted: Container[int]) -> str:
    """`texts` are the document's lines, and `deleted` the numbers of those that went."""
