"""What is recorded of each document, once its text has moved on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from purify.pipelines.core.cuts import Cut
from purify.pipelines.core.lines import Deletion, loops
from purify.pipelines.core.merge import Purified
from purify.pipelines.core.verdict import FREE, Usage

utf8_size = loops.utf8_size


@dataclass(kw_only=True, slots=True)
class Outcome:
    name: str
    """The file; for a member of an archive, `archive/member`."""
    row: int | None = None
    id: str | None = None
    """The record's own id or URL, if it has one."""
    deletions: list[Deletion] = field(default_factory=list)
    reasons: Sequence[Deletion] = ()
    """The ranges that the judge gave a reason for, which stands in the place of `by`."""
    unlisted: dict[str, int] | None = None
    """Deleted lines by who decided, in place of `deletions` where those were not to be kept."""
    cuts: Sequence[Cut] = ()
    cut_count: int = 0
    """How many cuts were made, even if `cuts` was left empty to save memory."""
    holds_ads: bool = False
    """`--trim` would cut something from it."""
    lines_in: int = 0
    lines_out: int = 0
    bytes_in: int = 0
    """Of the text alone, as UTF-8, whatever the file's format and encoding."""
    bytes_out: int = 0
    emptied: bool = False
    dropped: bool = False
    """It has no text left, and empty documents are not wanted in the output."""
    oversized: int = 0
    doubt: float = 0.0
    kind: str | None = None
    site: str | None = None
    unread: bool = False
    undeclared_html: bool = False
    unmatched: Sequence[str] = ()
    """Which of `select` and `remove` matched nothing in it."""
    usage: Usage = FREE
    digest: int = 0
    """Of its text. This and the next two are set only if its job is to be stored."""
    title: str = ""
    url: str | None = None


@dataclass(kw_only=True, slots=True)
class Failure:
    """A document that is not in the output."""

    name: str
    row: int | None = None
    id: str | None = None
    reason: str
    """The cause alone; `message` adds the place."""
    record: str | None = None
    """The record whole, as it was read. None if it is too large or could not be read at all."""
    usage: Usage = FREE

    @property
    def message(self) -> str:
        place = self.name if self.row is None else f"{self.name}, row {self.row}"
        return f"{place}: {self.reason}"

    def to_json_line(self) -> bytes:
        """Its line in a list of failures."""
        fields = {"file": self.name, "row": self.row, "id": self.id, "reason": self.reason}
        line = json.dumps(fields | {"record": self.record}, ensure_ascii=False)
        return line.encode("utf-8", "backslashreplace") + b"\n"

    @classmethod
    def from_json_line(cls, line: bytes) -> "Failure":
        fields = json.loads(line)
        return cls(name=fields.pop("file"), **fields)


def outcome_of(purified: Purified, id: str | None = None) -> Outcome:
    document, verdict = purified.document, purified.verdict
    lines, size = document.line_count, document.size
    return Outcome(
        name=document.name,
        row=document.row,
        id=id,
        deletions=purified.deletions,
        reasons=purified.reason_runs if verdict.reasons else (),
        cuts=purified.placed_cuts if purified.cuts else (),
        cut_count=len(purified.cuts),
        lines_in=lines,
        lines_out=lines - len(purified.deleted),
        bytes_in=size,
        bytes_out=sum(map(utf8_size, purified.chunks())) if purified.is_changed else size,
        emptied=purified.emptied,
        oversized=verdict.oversized,
        doubt=verdict.doubt,
        kind=verdict.kind,
        site=verdict.site,
        unread=verdict.unread,
        undeclared_html=document.is_undeclared_html,
        unmatched=document.markup.unmatched if document.markup else (),
        usage=verdict.usage,
    )
