"""What every piece says of itself. Each format adds keys of its own, and declares them itself.

A header is stored as JSON, so a key never changes its name or meaning.
"""

from collections.abc import Mapping
from typing import Any, TypedDict, cast


class SectionHeader(TypedDict, total=False):
    """A `Section` of a large text, with its `Survey`."""

    first_line: int
    line_end: str
    before: list[str]
    after: list[str]
    fence: str | None
    kind: str
    reasons: list[tuple[int, str]]
    doubtful: list[int]


class _Destination(TypedDict, total=False):
    """Where and how a piece is to be written."""

    name: str
    """The file; for a member of an archive, `archive/member`."""
    first: bool
    last: bool
    """Of its file or archive member."""
    to: str
    native: bool
    """The output is the input's own bytes less some lines, and no conversion."""
    compression: str | None
    archive: str
    archive_compression: str | None
    member: str
    """Its name in the archive that is written."""
    modified: int


class Header(_Destination, total=False):
    format: str
    row: int
    """Of its first record. A file that is one document has none."""
    only: list[int]
    """The start and stop of the indexes to be read, in a piece that was halved."""
    section: SectionHeader
    partition: dict[str, str | int | None]
    """The columns that its folders name, if it is joined with other files."""
    refusal: str
    """Why its record could not be cut out of the file.

    If this is "", the piece is a placeholder.
    """
    hidden: bool
    """It stands for a member that is no document."""
    sites: list[tuple[Any, ...]]
    """The fields of each `Site` that was learnt, and last the indexes of its pages."""
    sample: list[int]
    """The indexes that a site is to be learnt from, in a copy that is never stored."""
    read_ahead: int
    """Bytes read beyond this piece, which its position already allows for. This is not stored."""


class CleanedHeader(_Destination, total=False):
    records: int
    """How many it adds to the output."""
    whole: bool
    """The file is one document."""
    separator: str
    """What goes between its records and earlier ones, in hexadecimal."""
    writer: Mapping[str, Any]
    """What the input's format tells its own writer."""


def destination_of(header: Mapping[str, Any]) -> CleanedHeader:
    kept = {key: header[key] for key in _Destination.__annotations__ if key in header}
    return cast(CleanedHeader, kept)
