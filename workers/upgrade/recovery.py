"""Puts a page together again. Its output has the kept lines, and today's reader fills the gaps."""

from dataclasses import replace

from purify.db.models.results import DocumentResult
from purify.pipelines.core.document import Document
from purify.pipelines.core.lines import from_deletions, loops, split_lines
from purify.pipelines.core.merge import BLANK, Purified
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.html.relining import relined, sources_of
from purify.pipelines.options.corpus import CorpusOptions
from purify.workers.upgrade import markdown
from purify.workers.upgrade.outputs import Output


def recover(
    result: DocumentResult,
    today: Document,
    output: Output | None,
    marked: dict[int, str],
    options: CorpusOptions,
) -> Document | None:
    """None if its lines cannot be told. `marked` has the corrected lines whose text is known."""
    deleted = from_deletions(result.deleted)
    if output and output.metadata and today.markup:
        today = replace(today, markup=replace(today.markup, metadata=output.metadata))
    if (today.line_count, today.size) == (result.lines_in, result.bytes_in):
        now = Purified(today, Verdict(), deleted)
        if now.output == output.text if output else loops.utf8_size(now.text) == result.bytes_out:
            return today
    if output is None:
        return None

    kept = [number for number in range(1, result.lines_in + 1) if number not in deleted]
    is_markdown = options.markdown and today.markup is not None
    written = markdown.parse(output.text) if is_markdown else []
    texts = [one.text for one in written if one.text] if written else split_lines(output.text, "\n")
    if output.text.strip():
        # Check by size that the output is this document's. Text from Markdown matches only roughly.
        off = abs(sum(map(loops.utf8_size, texts)) - result.bytes_out)
        is_near = len(texts) <= len(kept) and off <= 100 + result.bytes_out / 5
        if not (is_near if is_markdown else len(texts) == len(kept) and not off):
            return None
    found, figures = markdown.numbered(written, kept, today) if written else ({}, [])
    known = {number: "\n" for number, by in deleted.items() if by == BLANK}
    if is_markdown:
        for number in found.keys() & marked.keys():
            if not sources_of([found[number].text, None], [marked[number]])[0]:
                return None  # The numbering is off, so a correction would hit another line.
        known |= {number: one.text or "" for number, one in found.items()} | marked
    else:
        known |= marked | dict(zip(kept, texts, strict=True))
    lines = [known.get(number) for number in range(1, result.lines_in + 1)]
    sources = sources_of(lines, today.lines)
    for number in kept:  # What left no trace in the Markdown is most often a blank line of code.
        own = sources[number - 1]
        lines[number - 1] = lines[number - 1] or (today.lines[own[0]] if own else "\n")
    document = relined(today, lines, sources)
    if is_markdown:
        return markdown.with_structure(document, today, sources, (found, figures), kept)
    return document
