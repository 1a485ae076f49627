"""What a piece says of itself. It is stored as JSON, so a key never changes its name or meaning."""

from typing import Any, TypedDict

REVISION = 2
"""Of the rules by which a piece is read. A stored piece must give the lines that were judged."""


class SectionHeader(TypedDict, total=False):
    """A section of a large text. Until it is cleaned, these are `Section` and its `Survey`."""

    first_line: int
    line_end: str
    before: list[str]
    after: list[str]
    fence: str | None
    kind: str
    reasons: list[tuple[int, str]]
    doubtful: list[int]

    # Once it is cleaned: what its neighbours, which are judged elsewhere, must know of its edges.
    had_text: bool
    has_text: bool
    ends_blank: bool
    opening_blank: list[int]
    """The number of a blank line that it opens with, and its size in UTF-8 and in the output."""


class _Place(TypedDict, total=False):
    name: str
    """The file; for a member of an archive, `archive/member`."""
    format: str
    revision: int
    """Pieces of the first release have none."""
    row: int
    """Of its first record. A file that is one document has none."""
    first: bool
    last: bool
    """Of its file or archive member."""
    only: list[int]
    """The start and stop of the indexes to be read, in a piece that was halved."""
    section: SectionHeader
    partition: dict[str, str | int | None]
    """The columns that its folders name, if it is joined with other files."""
    refusal: str
    """Why it could not be cut out. If this is empty, the piece stands for nothing."""
    hidden: bool
    """It stands for a member that is no document."""
    read_ahead: int
    """Bytes that were read beyond it. Its position allows for them, and this is not stored."""


class _Encoding(TypedDict, total=False):
    encoding: str
    """Of the payload."""
    wide: str | None
    """The file's own, if that is UTF-16 or the like, and the payload is UTF-8."""
    mark: str
    """The byte order mark, in hexadecimal."""
    doubt: str | None
    """Why the encoding is unknown."""
    weak_guess: bool
    """The encoding was guessed from a few characters."""


class _Layout(TypedDict, total=False):
    """Where the records lie in the payload, as each format describes it."""

    line_end: str
    ends: list[int]
    """The offset after each record."""

    # JSON
    is_array: bool
    opening: str
    closing: str
    """What comes before the first record and after the last."""

    # CSV and TSV
    delimiter: str
    quoting: str
    columns: list[str]
    header_row: int
    text: int
    """The index of the text's column."""

    # Parquet
    path: list[str]
    """The names that lead to the text's column."""


class _Output(TypedDict, total=False):
    """How it is to be written. A cleaned piece keeps these."""

    to: str
    native: bool
    """The output is the input's own bytes less some lines, and no conversion."""
    compression: str | None
    codec: str
    """Of a Parquet file's pages."""
    int96: bool
    """A Parquet file's times are in Spark's old type."""
    archive: str
    archive_compression: str | None
    member: str
    """Its name in the archive that is written."""
    modified: int


class _Cleaned(TypedDict, total=False):
    records: int
    """How many it adds to the output."""
    whole: bool
    """The file is one document."""
    separator: str
    """What goes between its records and earlier ones, in hexadecimal."""
    piece: int
    """Its place in the service's part."""
    stats: dict[str, Any]
    deletions: str
    """The service keeps these in place of the records' outcomes: their sum, and their list."""


class Header(_Place, _Encoding, _Layout, _Output, _Cleaned, total=False):
    pass


def carried(header: Header) -> Header:
    """What a cleaned piece keeps of the header that it was cut with."""
    kept = header.copy()
    for key in header.keys() - {"name", "first", "last", *_Output.__annotations__}:
        del kept[key]  # type: ignore[misc]
    return kept
