"""Purify in Hugging Face's `datasets.map`.

pip install datasets
python examples/with_datasets.py examples/pages.jsonl clean.parquet
"""

import sys

from datasets import Dataset, Features, List, Value

import purify


def clean(row):
    result = purify.clean(row["text"] or "")
    return {"text": result.text, "deleted": result.deleted}


if __name__ == "__main__":
    source, target = sys.argv[1:]
    pages = Dataset.from_json(source)
    # The type is given, since it cannot be guessed from rows where nothing was deleted.
    features = Features({**pages.features, "deleted": List(Value("int64"))})
    pages.map(clean, features=features, num_proc=2).to_parquet(target)
