"""From the user's options to those that the readers and writers are given."""

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.corpus import CorpusOptions, FormatOptions, Limits
from purify.pipelines.options.fields import values_of
from purify.pipelines.options.formats import RECORD_OUTPUTS
from purify.pipelines.streams.names import is_markdown, parse_name


def corpus_options(options: FormatOptions, limits: Limits | None = None) -> CorpusOptions:
    values = values_of(options, FormatOptions)
    if suffix := options.output_format:
        _, format, compression = parse_name(f"output.{suffix}")
        if format not in RECORD_OUTPUTS:
            known = "txt, md, jsonl, json, csv, tsv or parquet"
            raise SettingsError(f"--output-format cannot be {suffix!r}: choose {known}")
        values |= {"output_format": format, "compression": compression}
        values["markdown"] |= is_markdown(f"output.{suffix}")
    return CorpusOptions(**values, limits=limits or Limits())
