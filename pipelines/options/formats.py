"""The formats by name: all that must be known of one before its module is loaded."""

from typing import NamedTuple


class Listed(NamedTuple):
    module: str
    """In `pipelines/formats`. It exports `FORMAT`, and is loaded on first use."""
    suffixes: tuple[str, ...]
    """The first is given to the files that Purify writes."""
    from_any: bool = False
    """Whether any input can be converted to it."""
    written_as: str | None = None
    """The format of its output, if it is read but never written."""
    magic: bytes | None = None
    """First bytes that show the format, whatever the file is called."""


FORMATS = {
    "text": Listed("text", ("txt", "text", "md", "markdown", "rst"), from_any=True),
    "jsonl": Listed("json.lines", ("jsonl", "ndjson", "jsonlines"), from_any=True),
    "json": Listed("json.array", ("json",), from_any=True),
    "csv": Listed("delimited", ("csv",), from_any=True),
    "tsv": Listed("delimited", ("tsv",), from_any=True),
    "parquet": Listed("parquet", ("parquet", "pq"), from_any=True, magic=b"PAR1\x15"),
    "html": Listed("html", ("html", "htm", "xhtml"), written_as="text"),
    "wet": Listed("wet", ("wet",)),
    "warc": Listed("warc", ("warc",), written_as="jsonl"),
    "pdf": Listed("office", ("pdf",), written_as="text"),
    "docx": Listed("office", ("docx", "docm", "dotx"), written_as="text"),
    "pptx": Listed("office", ("pptx", "pptm", "ppsx"), written_as="text"),
    "epub": Listed("office", ("epub",), written_as="text"),
    "mhtml": Listed("office", ("mhtml", "mht"), written_as="text"),
    "eml": Listed("office", ("eml",), written_as="text"),
    "mbox": Listed("mbox", ("mbox", "mbx"), written_as="jsonl"),
}
OFFICE_FORMATS = tuple(name for name, listed in FORMATS.items() if listed.module == "office")
ARCHIVES = ("zip", "tar")
INPUT_FORMATS = tuple(FORMATS)
RECORD_OUTPUTS = tuple(name for name, listed in FORMATS.items() if listed.from_any)
OUTPUT_FORMATS = (*(name for name, listed in FORMATS.items() if not listed.written_as), *ARCHIVES)
