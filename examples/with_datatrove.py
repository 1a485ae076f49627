"""Purify as a step of a datatrove pipeline.

pip install datatrove
python examples/with_datatrove.py FOLDER_OF_JSONL OUTPUT_FOLDER
"""

import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.base import PipelineStep
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

import purify


class Purify(PipelineStep):
    """Deletes junk lines, and drops the documents that have nothing else."""

    name = "Purify"
    type = "FORMAT"

    def run(self, data, rank=0, world_size=1):
        for document in data:
            with self.track_time():
                result = purify.clean(document.text)
            self.stat_update("deleted_lines", value=len(result.deleted))
            if result.text.strip():
                document.text = result.text
                yield document
            else:
                self.stat_update("dropped")


if __name__ == "__main__":
    source, target = sys.argv[1:]
    pipeline = [
        JsonlReader(source, glob_pattern="*.jsonl*"),
        Purify(),
        JsonlWriter(f"{target}/data"),
    ]
    LocalPipelineExecutor(pipeline, logging_dir=f"{target}/logs").run()
