"""Decides which inputs go to which outputs, and refuses to write over an input."""

import os
import stat
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TextIO

from purify.pipelines.core.errors import InputError, SettingsError
from purify.pipelines.formats.partitions import partition_of
from purify.pipelines.options.corpus import CorpusOptions
from purify.pipelines.options.formats import ARCHIVES, RECORD_OUTPUTS
from purify.pipelines.runner.remote import is_url
from purify.pipelines.runner.sources import STDIN, Listing, Source, list_input
from purify.pipelines.streams.filters import FileFilter
from purify.pipelines.streams.names import (
    distinct_names,
    is_markdown,
    output_name,
    parse_name,
    written_as,
)


@dataclass(frozen=True, slots=True)
class Target:
    path: str | None
    """None for standard output."""
    sources: list[Source]


@dataclass(frozen=True)
class Plan:
    targets: list[Target]
    options: CorpusOptions
    output: str | None
    failed_list: str | None
    hidden: int
    first_input: str
    """Tells apart the jobs of a cluster that each write their own shards to one folder."""
    is_listed: bool
    """Whether that input is a folder, a prefix or a glob."""

    @property
    def sources(self) -> list[Source]:
        return [source for target in self.targets for source in target.sources]

    @property
    def size(self) -> int | None:
        sizes = [0 if source.error else source.size for source in self.sources]
        return None if None in sizes else sum(size or 0 for size in sizes)


def make_plan(
    inputs: Sequence[str],
    output: str | None,
    options: CorpusOptions,
    *,
    failed_list: str | None = None,
    report: str | None = None,
) -> Plan:
    if output == "":
        raise SettingsError("the output's name is empty")
    output = None if output in (None, "-", "/dev/stdout") else str(output).removeprefix("file://")
    # A file in an input folder is an input, even if a past run wrote it, and so is never replaced.
    ours = [output] if output and not os.path.isfile(output) and _is_folder(output, True) else []
    if output and not failed_list and not is_device(output):
        ours.append(failed_list := _beside(output))
    own = [path for path in (output, failed_list, report) if path]
    if len({real(path) for path in own}) < len(own):
        raise SettingsError("the output, the report and the list of failures need a name each")
    files, leave_out = FileFilter(options.include, options.exclude), frozenset(map(real, ours))
    listings = [list_input(each, files, leave_out) for each in dict.fromkeys(inputs)]
    sources = _placed(listings)
    many = len(sources) > 1 or any(listing.root is not None for listing in listings)
    if output and _is_folder(output, many):
        if any(each.is_folder and real(each.root or "") == real(output) for each in listings):
            raise SettingsError(f"{output} is the input folder: write to another")
        targets = _one_each(sources, output, options)
    else:
        options = _for_one_output(sources, output, options)
        targets = [Target(output, sources)]
    _check_annotation(sources, options)
    _refuse_overwriting(sources, [*(target.path for target in targets), *own])
    hidden = sum(each.skipped for each in listings)
    is_listed = listings[0].root is not None or bool(sources[0].error)
    return Plan(targets, options, output, failed_list, hidden, _absolute(inputs[0]), is_listed)


def readable_sources(inputs: Sequence[str], options: CorpusOptions) -> list[Source]:
    """For a sample, which would seldom meet the input whose name was mistyped."""
    files = FileFilter(options.include, options.exclude)
    sources = [each for name in dict.fromkeys(inputs) for each in list_input(name, files).sources]
    if broken := next((source for source in sources if source.error), None):
        raise InputError(f"{broken.name}: {broken.error}")
    return sources


def real(path: str) -> str:
    return path.rstrip("/") if is_url(path) else os.path.realpath(path)


def is_device(path: str) -> bool:
    """A pipe or /dev/null, which is written to and not replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _beside(output: str) -> str:
    if is_url(output):
        is_bucket = output.rstrip("/").count("/") == 2
        return output.rstrip("/") + ("/" if is_bucket else "") + ".failed.jsonl"
    plain = os.path.normpath(output)
    if os.path.basename(plain) in (".", "..", "") or (
        os.path.isdir(plain) and (os.path.ismount(plain) or not os.access(f"{plain}/..", os.W_OK))
    ):
        return os.path.join(plain, ".failed.jsonl")
    return plain + ".failed.jsonl"


def _is_folder(output: str, many: bool) -> bool:
    if output.endswith("/") or os.path.isdir(output):
        return True
    return many and parse_name(output).format is None and not is_device(output)


def _placed(listings: list[Listing]) -> list[Source]:
    """As `cp -r` would place them or, if two would then collide, from their common folder."""
    found: dict[str, Source] = {}
    for listing in listings:
        prefix = ""
        if listing.is_folder and len(listings) > 1:
            prefix = os.path.basename(real(listing.root or "")) + "/"
        for source in listing.sources:
            placed = replace(source, relative=prefix + source.relative) if prefix else source
            found.setdefault(_absolute(source.path), placed)
    if len({source.relative for source in found.values()}) == len(found):
        return list(found.values())
    paths = ["/" + path.partition("://")[2] if is_url(path) else path for path in found]
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    return [
        replace(source, relative=os.path.relpath(path, root))
        for path, source in zip(paths, found.values(), strict=True)
    ]


def _absolute(path: str) -> str:
    return path if is_url(path) else os.path.abspath(path)


def with_names_kept(plan: Plan, earlier: Callable[[Source], list[str]]) -> Plan:
    """`a.docx` and `a.pdf` give `a.txt` and `a-2.txt`. Each keeps its own as others come and go."""
    targets = _one_each(plan.sources, plan.output or "", plan.options, earlier)
    if targets != plan.targets:
        _refuse_overwriting(plan.sources, [target.path for target in targets])
    return replace(plan, targets=targets)


def _one_each(
    sources: list[Source],
    folder: str,
    options: CorpusOptions,
    earlier: Callable[[Source], list[str]] = lambda _: [],
) -> list[Target]:
    if os.path.isfile(folder.rstrip("/")):
        raise SettingsError(f"{folder} is a file, and the output must be a folder")
    paths = [source.relative for source in sources]
    wanted = [output_name(path, options) for path in paths]
    names = distinct_names(paths, wanted, list(map(earlier, sources)))
    targets = []
    for name, source in zip(names, sources, strict=True):
        if ".." in name.split("/"):
            source = replace(source, error="its name leads out of the output folder")
        targets.append(Target(f"{folder.rstrip('/')}/{name}", [source]))
    return targets


def _for_one_output(
    sources: list[Source], output: str | None, options: CorpusOptions
) -> CorpusOptions:
    _, named, compression = parse_name(output or "")
    if named and named != written_as(named):
        instead = "txt" if written_as(named) == "text" else "jsonl"
        raise SettingsError(f"{output}: {named.upper()} is read but not written: use .{instead}")
    if named and options.output_format not in (None, named):
        raise SettingsError(f"{output} contradicts --output-format {options.output_format}")
    format = options.output_format or named
    # The columns that a folder's name holds must be written, even if it has only one file.
    joined = len(sources) > 1 or bool(partition_of(sources[0].relative))
    if joined and not format:
        own = {
            written_as(options.input_format or parse_name(s.name).format or "text") for s in sources
        }
        format = own.pop() if len(own) == 1 and own < set(RECORD_OUTPUTS) else "jsonl"
    if joined and format not in RECORD_OUTPUTS:
        raise SettingsError(f"several inputs cannot be joined as {format}: write to a folder")
    compression = compression or options.compression or "none"
    written = format or parse_name(sources[0].name).format
    if not output and written in ("parquet", *ARCHIVES) and sys.stdout.isatty():
        raise SettingsError(f"{written} is not for a terminal: use -o, --output-format or --diff")
    options = replace(options, markdown=options.markdown or is_markdown(output or ""))
    return replace(options, output_format=format, compression=compression, joined=joined)


def _check_annotation(sources: list[Source], options: CorpusOptions) -> None:
    def is_text(source: Source) -> bool:
        own = options.input_format or parse_name(source.name).format
        format = options.output_format or (own and written_as(own))
        return format == "text" and own not in ARCHIVES

    if options.annotate and all(map(is_text, sources)):
        raise SettingsError(
            "--annotate adds a field, and plain text has none: "
            "write to a .jsonl file, or use --output-format jsonl or --diff"
        )


def _refuse_overwriting(sources: list[Source], outputs: list[str | None]) -> None:
    inputs = {_identity(source.path, sys.stdin): source for source in sources}
    inputs.pop(None, None)
    for output in outputs:
        if source := inputs.get(_identity(output or STDIN, sys.stdout)):
            where = output or "standard output"
            raise SettingsError(f"{where} would overwrite the input {source.name}: write elsewhere")


def _identity(path: str, standard: TextIO) -> object:
    """Equal for two names of one file, through any link."""
    if is_url(path):
        return path.replace("s3a://", "s3://")
    try:
        status = os.fstat(standard.fileno()) if path == STDIN else os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
