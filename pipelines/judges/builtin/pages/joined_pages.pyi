from purify.pipelines.judges.builtin.documents.scan import Scan

def page_starts(
    scan: Scan, opening: int, closing: int, footing: int
) -> tuple[list[int], list[int], float]:
    """The rows where a page may start, the likeliest of them, and how many footers were seen.

    The arguments are the topics of a page's top menu, of its last line, and of its footer's links.
    """
