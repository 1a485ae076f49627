"""What is recorded of each document, once its text has moved on."""

from dataclasses import dataclass, field

from purify.pipelines.lines import Deletion
from purify.pipelines.verdict import Usage


@dataclass(kw_only=True, slots=True)
class Outcome:
    name: str
    """The file; for a member of an archive, `archive/member`."""
    row: int | None = None
    id: str | None = None
    """The record's own id or URL, if it has one."""
    deletions: list[Deletion] = field(default_factory=list)
    lines_in: int = 0
    lines_out: int = 0
    bytes_in: int = 0
    bytes_out: int = 0
    emptied: bool = False
    oversized: int = 0
    doubt: float = 0.0
    usage: Usage = field(default_factory=Usage)


@dataclass(kw_only=True, slots=True)
class Failure:
    """A document that is not in the output."""

    name: str
    row: int | None = None
    id: str | None = None
    reason: str
    """The cause alone; `message` adds the place."""
    record: str | None = None
    """The record whole, as it was read. None for a whole file, which is still at `name`."""
    usage: Usage = field(default_factory=Usage)

    @property
    def message(self) -> str:
        place = self.name if self.row is None else f"{self.name}, row {self.row}"
        return f"{place}: {self.reason}"
