"""What a search gives back."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict


class Hit(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    file_id: UUID | None = None
    filename: str
    score: float
    """Above 1 if a file's name or age, or a record's id, answers the query; else up to 1."""
    found_by: Literal["name", "id", "words", "meaning"] = "name"
    """`name` stands for a file's age too. `meaning` is a passage with none of the query's words."""
    text: str = ""
    """Empty for a file that has no passages, or none yet."""
    lines: tuple[int, int] | None = None
    """The first and the last, from 1, in the original; in a corpus, in the record's text."""
    page: int | None = None
    """In a PDF or slides, the one that the text is on, from 1."""
    name: str
    """The document's path, in its batch or archive if it has one."""
    job_id: UUID | None = None
    part: int | None = None
    piece: int | None = None
    row: int | None = None
    """The record, from 1, or 0 for a whole file. With job, part and piece: the key of a result."""
    id: str | None = None
    """The record's own id, if it has one."""
    uploaded_at: datetime | None = None


class Found(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    results: list[Hit]
    notice: str | None = None
    """What the search had to do without, and why."""

    @property
    def only_near(self) -> bool:
        """Whether no result has any of the query's words, so that all may be unrelated."""
        return bool(self.results) and all(hit.found_by == "meaning" for hit in self.results)
