"""The three steps that the command and the service share: split, clean each part, assemble.

The steps may run on different machines. The output depends only on the input and the verdicts.
"""

from purify.pipelines.formats.assembler import Assembler
from purify.pipelines.formats.names import output_name
from purify.pipelines.formats.options import CorpusOptions, Limits
from purify.pipelines.formats.part import CleanedPart, Part
from purify.pipelines.formats.rendering import (
    clean_part,
    clean_parts,
    fail_part,
    halve,
    read_documents,
)
from purify.pipelines.formats.splitting import split

__all__ = [
    "Assembler",
    "CleanedPart",
    "CorpusOptions",
    "Limits",
    "Part",
    "clean_part",
    "clean_parts",
    "fail_part",
    "halve",
    "output_name",
    "read_documents",
    "split",
]
