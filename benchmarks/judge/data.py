"""The pages that the judge's benchmarks share."""

from pathlib import Path

from purify.pipelines.teaching.evaluation.gold import read_records


def load_pages(data, name):
    """The rows of one set, each with its `html` if the set has that."""
    rows = [row for _, row in read_records(f"{Path(data, name)}.jsonl.gz")]
    if not (path := Path(data, f"{name}.html.jsonl.zst")).exists():
        return rows
    html = {row["id"]: row["html"] for _, row in read_records(str(path))}
    return [row | {"html": html[row["id"]]} for row in rows]
