"""Judges a text that was taken as a page, and may be many pages, one after another."""

from itertools import pairwise

import numpy as np

from purify.pipelines.core.code import fence_after
from purify.pipelines.core.document import Document, Section
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.builtin.arrays import Floats
from purify.pipelines.judges.builtin.documents import topics
from purify.pipelines.judges.builtin.documents.scan import Scan
from purify.pipelines.judges.builtin.kinds.classifier import Kind, page_odds
from purify.pipelines.judges.builtin.pages import joined_pages
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.builtin.pages.slight_frames import keep_middle, reconsidered

_OPENING = topics.bits("home", "account", "search", "menu", "sections")
_FOOTING = topics.bits("policy")
_LONG_ROWS, _MENU_ROWS, _ENDING_ROWS = 3000, 40, 5
_PARAGRAPH_BYTES, _ARTICLE_BYTES, _SURELY_CONTENT = 80, 800, 0.1
_DOCUMENT_ROWS, _DOCUMENT_ODDS = 200, -3


def judge_page(judge: PageScorer, page: Document, kind: Kind, *, forced: bool) -> Verdict | None:
    """None if it turns out to be a document. `forced`: the user said that it is a page."""
    chances = judge.chances([page])[0] if page.markup else _chances(judge, page, kind.scan, forced)
    kind = reconsidered(page, kind, chances)
    if kind.name != "page":
        return None
    if kind.scan is not None and not kind.is_plain:
        keep_middle(page, kind.scan, chances)
    return judge.decide(page, chances)


def _chances(judge: PageScorer, page: Document, scan: Scan | None, forced: bool) -> Floats:
    """The network looks for one article, so it reads each page of many by itself."""
    scan = topics.scan(page.text, page.line_end) if scan is None else scan
    starts, likely, footers = joined_pages.page_starts(scan, _OPENING, topics.RIGHTS, _FOOTING)
    # It takes two footers, or more lines than a page has, for a text to be plainly many pages.
    many = starts and (footers > 1.5 or len(scan) > _LONG_ROWS or _ends_twice(scan, starts[-1]))
    if many or page.section:
        return np.concatenate([_alone(judge, part, forced) for part in _parts(page, scan, starts)])
    (chances,) = judge.chances([page])
    start = 0
    for part in _parts(page, scan, likely) if likely else ():
        _spare_article(judge, part, chances[start : (start := start + len(part.lines))])
    return chances


def _ends_twice(scan: Scan, last_start: int) -> bool:
    """Pages of one site close with the same lines, in whatever language."""
    keys = scan.lines()["exact"]
    ending = keys[-_ENDING_ROWS:].tobytes()
    return (
        ending in keys[_MENU_ROWS : min(last_start + _MENU_ROWS, len(keys) - _MENU_ROWS)].tobytes()
    )


def _alone(judge: PageScorer, part: Document, forced: bool) -> Floats:
    """A book among the pages of a file is left as it is."""
    if not forced and len(part.lines) >= _DOCUMENT_ROWS:
        scan = topics.scan(part.text, part.line_end)
        if len(scan) >= _DOCUMENT_ROWS and page_odds(scan) < _DOCUMENT_ODDS:
            return np.zeros(len(part.lines), np.float32)
    return judge.chances([part])[0]


def _spare_article(judge: PageScorer, part: Document, chances: Floats) -> None:
    """Lowers the `chances` of a part that would be lost, if by itself it holds an article."""
    sizes = np.array([len(line.encode(errors="replace")) for line in part.lines])
    sizes[sizes <= _PARAGRAPH_BYTES] = 0
    lost = chances > judge.threshold
    if sizes[lost].sum() >= _ARTICLE_BYTES:
        (alone,) = judge.chances([part])
        article = sizes * (alone < _SURELY_CONTENT)
        if article[lost].sum() >= max(_ARTICLE_BYTES, article.sum() / 2):
            np.minimum(chances, alone, out=chances)


def _parts(page: Document, scan: Scan, rows: list[int]) -> list[Document]:
    """Cut before each of `rows`."""
    if not rows:
        return [page]
    parts, fence = [], page.section.fence if page.section else None
    for start, end in pairwise([0, *scan.lines()["index"][rows].tolist(), len(page.lines)]):
        lines = page.lines[start:end]
        parts.append(
            Document("".join(lines), section=Section(start + 1, page.line_end, fence=fence))
        )
        if "```" in parts[-1].text or "~~~" in parts[-1].text:
            fence = fence_after(lines, fence)
    return parts
