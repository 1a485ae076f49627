"""What a file's name says about its format, and what its output is called."""

import re
from bisect import bisect_left
from collections.abc import Container, Sequence
from typing import NamedTuple

from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.formats import ARCHIVES, FORMATS

_COMPRESSIONS = {"gz": "gz", "gzip": "gz", "zst": "zst", "zstd": "zst", "bz2": "bz2", "xz": "xz"}
_PACKED_TARS = {"tgz": "gz", "tzst": "zst", "tbz2": "bz2", "txz": "xz"}
_FORMATS = {
    **{suffix: name for name, listed in FORMATS.items() for suffix in listed.suffixes},
    **{name: name for name in ARCHIVES},
}
PAGE_FORMATS, _LARGEST_PAGE_BYTES = ("html", "text"), 4 << 20
HIDDEN_NAME = re.compile(
    r"\.(?!\.?$).*|__MACOSX|Thumbs\.db|desktop\.ini"
    r"|~\$.*\.(doc|ppt|xls)\w?"  # Office's, while a file is open
    r"|_SUCCESS|_temporary|_metadata|_common_metadata|_(started|committed)_\d+",  # Spark's
    re.DOTALL,
)
"""The upload page matches it too, so it must also be a pattern of JavaScript."""


class Name(NamedTuple):
    stem: str
    format: str | None
    compression: str | None


def parse_name(name: str) -> Name:
    stem, suffix = _cut_suffix(name)
    if suffix in _PACKED_TARS:
        return Name(stem, "tar", _PACKED_TARS[suffix])
    compression = _COMPRESSIONS.get(suffix)
    if compression:
        name = stem
        stem, suffix = _cut_suffix(name)
    if suffix in _FORMATS:
        return Name(stem, _FORMATS[suffix], compression)
    return Name(name, None, compression)


def may_be_page(path: str, size: int | None) -> bool:
    """Whether a file may be one page of a site."""
    is_small = size is not None and size <= _LARGEST_PAGE_BYTES
    return is_small and parse_name(path).format in PAGE_FORMATS


def is_markdown(name: str) -> bool:
    return name[len(parse_name(name).stem) :].lower().split(".")[1:2] in (["md"], ["markdown"])


def written_as(format: str) -> str:
    """The output format of an input in `format`, when no other is asked for."""
    return (FORMATS[format].written_as or format) if format in FORMATS else format


def output_compression(name: str, options: CorpusOptions) -> str | None:
    if options.compression is None:
        return parse_name(name).compression
    return None if options.compression == "none" else options.compression


def output_name(name: str, options: CorpusOptions) -> str:
    stem, named, packed = parse_name(name)
    read_as = options.input_format if options.input_format and named not in ARCHIVES else named
    format = options.output_format or (read_as and written_as(read_as))
    compression = output_compression(name, options)
    if format is None or format == named or (format == read_as and not options.output_format):
        if compression == packed:
            return name
        format = named
    elif format == "parquet" and options.compression is None:
        compression = None  # Parquet compresses its own pages.
    suffix = FORMATS[format].suffixes[0] if format in FORMATS else format
    if format == "text" and options.markdown:
        suffix = "md"
    return ".".join([stem, *filter(None, (suffix, compression))])


def unused_name(name: str, taken: Container[str]) -> str:
    """`page.html` and `page.txt` both give `page.txt`, so one becomes `page-2.txt`."""
    if name not in taken:
        return name
    stem = parse_name(name).stem

    def numbered(number: int) -> str:
        return f"{stem}-{number}{name[len(stem) :]}"

    # Find a free number by binary search, as an archive may hold one name a million times.
    free = 2
    while numbered(free) in taken:
        free *= 2
    first = bisect_left(range(free), True, free // 2 + 1, key=lambda n: numbered(n) not in taken)
    return numbered(first)


def distinct_names(
    paths: Sequence[str], wanted: Sequence[str], earlier: Sequence[Sequence[str]] = ()
) -> list[str]:
    """The names of a folder's outputs. `earlier` has those that each file's outputs had before.

    If two files want one name, it goes to the one that had it, or else to one that is so called.
    """
    claims = [(n, name) for n, own in enumerate(earlier) for name in own]
    claims = [(n, name) for n, name in claims if _may_stand_for(name, wanted[n])]
    claims += [(n, name) for n, name in enumerate(wanted) if name == paths[n]]
    names, taken = dict[int, str](), set[str]()
    for index, name in claims:
        if index not in names and name not in taken:
            taken.add(names.setdefault(index, name))
    for index, name in enumerate(wanted):
        if index not in names:
            taken.add(names.setdefault(index, unused_name(name, taken)))
    return [names[index] for index in range(len(wanted))]


def _may_stand_for(name: str, wanted: str) -> bool:
    stem = parse_name(name).stem
    return wanted in (name, re.sub(r"-\d+$", "", stem) + name[len(stem) :])


def is_hidden(path: str) -> bool:
    """Whether a file in a folder or an archive was put there by a tool, and is no document."""
    return any(map(HIDDEN_NAME.fullmatch, path.split("/")))


def _cut_suffix(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if dot and "/" not in suffix else (name, "")
