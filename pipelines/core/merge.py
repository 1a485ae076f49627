"""From a verdict to the cleaned text: the same bytes, fewer lines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from purify.pipelines.core.code import code_lines
from purify.pipelines.core.cuts import (
    Cut,
    by_line,
    chunks_without,
    joined,
    moved,
    structure_without,
    without,
)
from purify.pipelines.core.document import Document
from purify.pipelines.core.lines import Deletion, loops, to_deletions
from purify.pipelines.core.markup import Metadata
from purify.pipelines.core.paging import join_pages, page_ranges
from purify.pipelines.core.structure import Structure
from purify.pipelines.core.verdict import Verdict

_REASONED = ("local", "selector")
BLANK = "blank"
"""Who decided, for a blank line that followed another."""


@dataclass(frozen=True)
class Purified:
    document: Document
    verdict: Verdict
    deleted: Mapping[int, str]
    """Every line that went, blank ones too, with who decided."""
    cuts: Sequence[Cut] = ()
    """What went from the lines that stay, in order."""

    @property
    def is_changed(self) -> bool:
        return bool(self.deleted or self.cuts)

    @property
    def parts(self) -> list["Purified"]:
        """One for each text of the record."""
        parts, above = [], 0
        for part in self.document.parts:
            own = range(above + 1, above + part.line_count + 1)
            deleted = {n - above: self.deleted[n] for n in own if n in self.deleted}
            cuts = moved([cut for cut in self.cuts if cut.line in own], -above)
            parts.append(Purified(part, Verdict(deleted), deleted, cuts))
            above = own.stop - 1
        return parts or [self]

    @cached_property
    def trimmed(self) -> Document:
        """The document less the cuts. It still has all its lines."""
        document, cuts = self.document, self.cuts
        if not cuts:
            return document
        text = "".join(chunks_without(document.chunks(), document.line_end, cuts))
        structure = document.structure and structure_without(document.structure, cuts)
        return Document(text, section=document.section, structure=structure, layout=document.layout)

    @cached_property
    def text(self) -> str:
        document = self.trimmed if self.cuts else self.document
        if not self.deleted:
            return document.text
        return loops.kept_text(document.text, document.line_end, self.deleted, 1)

    def chunks(self) -> Iterable[str]:
        """The text in parts, so that a very long one need not be in memory whole."""
        return (self.text,) if self.document.is_one_chunk else self._kept_chunks()

    def _kept_chunks(self) -> Iterator[str]:
        line_end, number = self.document.line_end, 1
        chunks = self.document.chunks()
        for chunk in chunks_without(chunks, line_end, self.cuts) if self.cuts else chunks:
            yield loops.kept_text(chunk, line_end, self.deleted, number)
            number += chunk.count(line_end)

    @property
    def has_text(self) -> bool:
        return any(map(_has_text, self.chunks()))

    @property
    def output(self) -> str:
        """What is written: the text, or its Markdown if it was read for that."""
        if self.document.parts:
            texts = filter(None, (part.output for part in self.parts))
            return "".join([text if text.endswith("\n") else f"{text}\n" for text in texts])
        document = self.trimmed if self.cuts else self.document
        if document.layout and document.layout.page_starts:
            pages = page_ranges(document.layout.page_starts, len(document.lines))
            return join_pages(pages, self._page, markdown=document.structure is not None)
        if document.structure is None:
            return self.text
        from purify.pipelines.core.markdown import render

        return render(document.lines, document.structure, self.deleted)

    def _page(self, numbers: range) -> str:
        """What is written of these lines alone."""
        whole, own = self.trimmed, slice(numbers.start - 1, numbers.stop - 1)
        structure = whole.structure and Structure([whole.structure.lines[n - 1] for n in numbers])
        deleted = {at: self.deleted[n] for at, n in enumerate(numbers, 1) if n in self.deleted}
        page = Document("".join(whole.lines[own]), structure=structure)
        return Purified(page, Verdict(), deleted).output

    @property
    def metadata(self) -> Metadata | None:
        for document in self.document.parts or [self.document]:
            if source := document.markup or document.layout:
                return source.metadata
        return None

    @property
    def deletions(self) -> list[Deletion]:
        """The deleted ranges, numbered as in the whole text even if this is a section of it."""
        section = self.document.section
        return to_deletions(self.deleted, section.first_line - 1 if section else 0)

    @property
    def placed_cuts(self) -> list[Cut]:
        """Numbered as `deletions` are."""
        section = self.document.section
        return moved(self.cuts, section.first_line - 1 if section else 0)

    @property
    def reasons(self) -> Mapping[int, str]:
        """Why a line went, where the judge said so and was not overruled."""
        reasons = self.verdict.reasons
        return reasons and {
            n: why for n, why in reasons.items() if self.deleted.get(n) in _REASONED
        }

    @property
    def reason_runs(self) -> list[Deletion]:
        """Like `deletions`, with the reason in place of who decided."""
        if not self.verdict.reasons:
            return []
        section = self.document.section
        return to_deletions(self.reasons, section.first_line - 1 if section else 0)

    @property
    def emptied(self) -> bool:
        if self.has_text:
            return False
        return self.verdict.unread or any(map(_has_text, self.document.chunks()))


def merge(document: Document, verdict: Verdict) -> Purified:
    """Apply the verdict, then shrink each run of blank lines to one, except in code.

    Judges do not decide on blank lines, so one in a verdict is ignored unless a user corrected it.
    """
    named, cuts = _with_cuts(document, verdict) if verdict.cuts else (verdict.deleted, ())
    deleted, blanks = loops.apply_verdict(document.lines, named, verdict.pinned, BLANK)
    if blanks:  # Most texts have no run of blank lines, and need not be searched for code.
        for number in code_lines(document).intersection(blanks):
            del deleted[number]
        for number in _opening_lines(document, deleted, blanks):
            del deleted[number]
    markup, layout = document.markup, document.layout
    if (markup and markup.unread) or (layout and (layout.unread_pages or layout.is_cut_off)):
        verdict = replace(verdict, unread=True)
    return Purified(document, verdict, deleted, cuts)


def _opening_lines(document: Document, deleted: Mapping[int, str], blanks: list[int]) -> list[int]:
    """The `blanks` that come before the first kept line of their own text field."""
    found, above, repeated = [], 0, set(blanks)
    for part in document.parts:
        own = range(above + 1, above + part.line_count + 1)
        first = next((n for n in own if n in repeated or n not in deleted), 0)
        found += [first] * (first in repeated)
        above = own.stop - 1
    return found


def _with_cuts(document: Document, verdict: Verdict) -> tuple[Mapping[int, str], Sequence[Cut]]:
    """The lines to delete, and the cuts in the others. A line that is cut down to nothing goes."""
    named, cuts = dict(verdict.deleted), list[Cut]()
    for number, own in by_line(joined(verdict.cuts)).items():
        if number in named or number in verdict.pinned:
            continue
        if _has_text(without(document.lines[number - 1], own)):
            cuts += own
        else:
            named[number] = own[0].by
    return named, cuts


def _has_text(text: str) -> bool:
    return bool(text) and not text.isspace()
