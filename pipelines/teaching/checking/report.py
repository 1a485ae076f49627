"""What a check found. The terminal, the HTTP routes and the pages all show this."""

from dataclasses import dataclass

from purify.pipelines.teaching.checking.intervals import Interval

CAVEAT = (
    "This is agreement with a model, which makes mistakes of its own. "
    "It is not accuracy against labels."
)
SAME_MODEL = "This model also judged in the run, so its own mistakes do not show."
MEANINGS = {
    "content_lost": "of the words that the model keeps were deleted",
    "junk_left": "of the words that the model deletes were kept",
    "junk_in_output": "of the words in the output are junk to the model",
}


@dataclass(frozen=True)
class Disagreement:
    """On one document."""

    name: str
    row: int | None
    lost_words: int
    left_words: int
    words: int
    lost: list[str]
    """The longest few lines that the model would keep."""
    left: list[str]


@dataclass(frozen=True)
class Alternative:
    """What one other setting does on the same sample."""

    option: str
    value: float | str
    content_lost: float
    junk_left: float


@dataclass(frozen=True)
class Report:
    documents: int
    files: int
    """That were opened."""
    content_lost: Interval
    junk_left: Interval
    junk_in_output: Interval
    worst: list[Disagreement]
    alternatives: list[Alternative]
    advice: list[str]
    failures: list[str]
    """The first few documents that could not be read or judged, and are not in the figures."""
    failed: int
    notes: list[str]
