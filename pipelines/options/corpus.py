"""How a corpus is read and written."""

import codecs
from dataclasses import asdict, dataclass
from typing import Any

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.fields import option
from purify.pipelines.options.formats import INPUT_FORMATS, OUTPUT_FORMATS
from purify.pipelines.options.selectors import check_selectors

MB = 1 << 20
COMPRESSIONS = ("gz", "zst", "bz2", "xz")


@dataclass(frozen=True, kw_only=True)
class Limits:
    record_mb: int = 64
    line_mb: int = 32
    depth: int = 256
    expansion: int = 100

    def record_refusal(self) -> str:
        return f"larger than the limit of {self.record_mb} MB for one record (--max-record-mb)"

    def line_refusal(self) -> str:
        return f"longer than the limit of {self.line_mb} MB for one line (--max-line-mb)"

    def depth_refusal(self) -> str:
        return f"nested deeper than the limit of {self.depth} levels (--max-depth)"

    def expansion_refusal(self) -> str:
        return f"expands past the limit of {self.expansion} times its size (--max-expansion)"


@dataclass(frozen=True, kw_only=True)
class FormatOptions:
    text_field: tuple[str, ...] = option(
        (),
        "Fields that hold the text",
        "The field with the text; dots go into nested ones. Repeat it to clean several.",
        unset="text, content, html, page_content, markdown or body",
        metavar="NAME",
    )
    html: bool = option(
        False, "The text is HTML", "The text is HTML, whatever its field or file is called."
    )
    encoding: str | None = option(
        None, "Encoding", "The input's encoding.", unset="detected", metavar="NAME", longest=50
    )
    input_format: str | None = option(
        None,
        "Input format",
        "The input's format.",
        unset="from its name, else its content",
        choices={name: name for name in INPUT_FORMATS},
    )
    quoting: str | None = option(
        None,
        "Quotes in CSV and TSV",
        "How the cells of a CSV or TSV input are quoted.",
        unset="detected",
        choices={
            "double": 'In "quotes", doubled within (the standard)',
            "backslash": 'In "quotes", with \\" within (Spark)',
            "escaped": "A backslash before any special character",
            "single": "In 'single quotes', doubled within",
            "none": "Quotes are plain text",
        },
    )
    header_row: int | None = option(
        None,
        "Header row in CSV and TSV",
        "The row of a CSV or TSV input that names its columns.",
        unset="the first that names the text",
        metavar="N",
        least=1,
        most=1_000_000,
    )
    include: tuple[str, ...] = option(
        (),
        "Read only these files",
        "Of a folder, prefix or archive, read only the files that match, such as *.pdf or docs/**.",
        metavar="GLOB",
    )
    exclude: tuple[str, ...] = option(
        (),
        "Leave out these files",
        "Leave out the files and folders that match, even if they are included.",
        metavar="GLOB",
    )
    output_format: str | None = option(
        None,
        "Output format",
        "Convert to txt, md, jsonl, json, csv, tsv or parquet; add a compression as in jsonl.zst.",
        unset="the input's",
        metavar="SUFFIX",
        longest=50,
    )
    exact_cells: bool = option(
        False,
        "No guard against formulas in CSV and TSV",
        "Put no apostrophe before written CSV or TSV cells that a spreadsheet would run.",
    )
    markdown: bool = option(
        False,
        "Write pages, PDFs and Office files as Markdown",
        "Write HTML, PDF, Office and mail files as Markdown. An output named .md implies it.",
    )
    no_links: bool = option(
        False,
        "No links or images in Markdown",
        "Write Markdown with the words of links, and no addresses or images.",
    )
    select: tuple[str, ...] = option(
        (),
        "Keep only these elements",
        "Keep just what is inside the elements that this CSS selector matches. The judge decides"
        " a page where it matches no text.",
        metavar="CSS",
    )
    remove: tuple[str, ...] = option(
        (),
        "Delete these elements",
        "Delete what is inside the elements that this CSS selector matches.",
        metavar="CSS",
    )
    metadata: bool = option(
        False,
        "Add each page's or file's title, authors and date",
        "Add a page's or file's title, authors, date, url, site, language, description and source:"
        " to a record as the field page, and to a text as front matter.",
    )
    annotate: bool = option(
        False,
        "Note the deleted lines in each record",
        "Add a field: what was deleted, by whom, and how much the judge doubted.",
    )
    drop_empty: bool = option(
        False, "Leave out documents that end up empty", "Leave out documents with no text left."
    )


@dataclass(frozen=True, kw_only=True)
class CorpusOptions(FormatOptions):
    """The user's options, with what the run adds. Here `output_format` is a format's name."""

    compression: str | None = None
    """Of the output: one of COMPRESSIONS, or "none". By default, as the input's name says."""
    joined: bool = False
    """Several files go into one output, so none can keep its own header or encoding."""
    limits: Limits = Limits()
    accepted: bool = False
    """The records have been judged before, so no check may refuse one now."""

    def __post_init__(self) -> None:
        _check("input format", self.input_format, INPUT_FORMATS)
        _check("output format", self.output_format, OUTPUT_FORMATS)
        _check("compression", self.compression, (*COMPRESSIONS, "none"))
        named = [self.text_field] if isinstance(self.text_field, str) else self.text_field or ()
        object.__setattr__(self, "text_field", tuple(dict.fromkeys(named)))
        if "" in self.text_field:
            raise SettingsError("the name of the text field is empty")
        for name in ("select", "remove"):
            object.__setattr__(self, name, tuple(getattr(self, name)))  # JSON gives lists.
            check_selectors(f"--{name}", getattr(self, name))
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise SettingsError(
                    f"unknown encoding {self.encoding!r}: try utf-8, gb18030, big5, cp932 or cp1252"
                ) from None

    @property
    def wanted_fields(self) -> tuple[str | None, ...]:
        """One for each text of a record. None stands for the first of the usual names."""
        return self.text_field or (None,)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _check(what: str, value: str | None, known: tuple[str, ...]) -> None:
    if value is not None and value not in known:
        raise SettingsError(f"unknown {what} {value!r}: choose from {', '.join(known)}")
