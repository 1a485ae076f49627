"""What a run would read and cost, from a sample. No model is asked."""

from collections.abc import Sequence

from purify.pipelines.judges.base import Judge
from purify.pipelines.pieces import CorpusOptions, read_documents
from purify.pipelines.pieces.estimate import RunEstimate
from purify.pipelines.sampling.files import File, Parse, Sample, sample_files

PRICED_FILES = 20
_READ_BYTES = 256 << 20


def sample_to_price(
    files: Sequence[File], options: CorpusOptions, parse: Parse = read_documents
) -> Sample:
    return sample_files(files, options, PRICED_FILES, read_bytes=_READ_BYTES, parse=parse)


def price(sample: Sample, judge: Judge) -> RunEstimate:
    estimate = RunEstimate()
    for group in sample.groups:
        estimate.add(group.documents, judge, group.scale)
    estimate.documents = count_documents(sample)
    return estimate


def count_documents(sample: Sample) -> int:
    """A text that is cut into sections stays one, however little of it was read."""
    texts, others = {}, 0.0
    for group in sample.groups:
        for document in group.documents:
            if document.section:
                texts[group.file, document.name] = 1 / group.file_chance
            else:
                others += group.scale
    return round(others + sum(texts.values()))
