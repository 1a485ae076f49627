"""What the client returns. Fields that a later service adds are ignored."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class _Reply:
    @classmethod
    def from_json(cls, body: dict[str, Any]) -> Self:
        return cls(**{each.name: body[each.name] for each in fields(cls) if each.name in body})


@dataclass(frozen=True)
class Upload(_Reply):
    file_id: str
    filename: str
    job_id: str


@dataclass(frozen=True)
class Job(_Reply):
    job_id: str
    file_id: str
    batch_id: str | None
    path: str
    output_path: str
    status: str
    progress: float
    counts: dict[str, int]
    cost: dict[str, Any]
    error: str | None
    failures: list[dict[str, Any]]
    index: str
    created_at: str
    unread: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    earlier_job_id: str | None = None
    """If it failed or was cancelled: the job before it whose output can still be fetched."""
    output_url: str | None = None
    understood: str | None = None
    """What the criteria were taken to mean, if they needed no model."""
    sites: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Batch(_Reply):
    batch_id: str
    name: str
    status: str
    progress: float
    jobs: dict[str, int]
    """How many of its jobs have each status."""
    missing: int
    """Files of the folder that have not been uploaded."""
    counts: dict[str, int]
    cost: dict[str, Any]
    earlier: int = 0
    """Files whose rerun failed or was cancelled, and which have an output from before."""
    manifest: str | None = None
    """With a destination: the address of the list of what was written, once it has ended."""
    changes: dict[str, int] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class Check(_Reply):
    check_id: str
    job_id: str | None
    batch_id: str | None
    status: str
    model: str
    caveat: str
    cost: dict[str, Any]
    error: str | None
    report: dict[str, Any] | None
    """Once it is done: `content_lost`, `junk_left`, `worst`, `advice` and more."""


@dataclass(frozen=True)
class Estimate(_Reply):
    files: int
    documents: int
    size: int
    """Of their text, in bytes."""
    cost: dict[str, Any]
    seconds: float
    model: str | None
    budget: float | None
    unchanged: int
    stale: int
    problems: list[str]


@dataclass(frozen=True)
class Teaching(_Reply):
    teaching_id: str
    job_id: str | None
    batch_id: str | None
    status: str
    stage: str | None
    cost: dict[str, Any]
    error: str | None
    student: str | None
    name: str | None
    lessons: dict[str, int]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    """The agreement of the built-in judge and of the student, on held-out documents."""
    caution: str | None
    notes: list[str]
    budget: float | None = None
    base: str | None = None
    """The name of the student that it built on, which `before` is then of."""


@dataclass(frozen=True)
class Student(_Reply):
    student: str
    name: str | None
    criteria: str | None
    created_at: str


@dataclass(frozen=True)
class Token(_Reply):
    token_id: str
    token: str
    url: str
    expires_at: str
    filename: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Hit(_Reply):
    file_id: str
    filename: str
    score: float
    text: str
    lines: list[int] | None
    name: str
    row: int | None
    """In a corpus, the record that `lines` are of, from 1."""
    id: str | None = None
    """That record's own id, if it has one."""
    page: int | None = None
    """In a PDF or slides, the one that the text is on, from 1."""
    found_by: str | None = None
    """`name`, `id`, `words` or `meaning`."""


class Hits(list[Hit]):
    """Best first. `notice` says what the search had to do without, such as its embedding model."""

    def __init__(self, hits: Iterable[Hit] = (), notice: str | None = None) -> None:
        super().__init__(hits)
        self.notice = notice
