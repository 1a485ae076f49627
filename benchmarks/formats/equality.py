"""Cleans the same pages from every format and compression, and compares the results.

python -m benchmarks.formats.equality DATA
"""

import sys
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.corpora import measure
from benchmarks.judge.data import load_pages
from purify.pipelines.teaching.evaluation.scoring import score
from tests.formats.samples import CODECS, archive, crawl, members_of, texts_of, write, write_records


def main(data):
    pages = load_pages(data, "news-dev")
    texts = [page["text"] for page in pages]
    served = [("Content-Type", "text/html")]
    files = {
        f"pages.{kind}": write(kind, texts)
        for kind in ("jsonl", "json", "csv", "tsv", "parquet", "wet")
    }
    files |= {
        f"pages.jsonl{suffix}": pack(files["pages.jsonl"]) for suffix, (pack, _) in CODECS.items()
    }
    for kind, suffix in (("zip", "txt"), ("tar", "md")):
        members = {f"{n}.{suffix}": text.encode() for n, text in enumerate(texts)}
        files[f"{suffix}.{kind}"] = archive(kind, members)
    from_html = {
        "html.zip": archive("zip", {f"{n}.html": p["html"].encode() for n, p in enumerate(pages)}),
        "html-field.jsonl": write_records("jsonl", [{"html": page["html"]} for page in pages]),
        "crawl.warc": crawl([("response", page["html"].encode(), served) for page in pages]),
    }
    first = None
    for name, content in (files | from_html).items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            measure(folder, Path(folder, name), "-o", f"{folder}/out/")
            cleaned = read(name, next(Path(folder, "out").iterdir()).read_bytes())
        first = first or cleaned
        f1 = mean(
            score(text, page["reference"]).f1 for text, page in zip(cleaned, pages, strict=True)
        )
        same = "" if name in from_html else f", same texts as JSONL: {cleaned == first}"
        print(f"{name:18} F1 {f1:.4f}{same}", flush=True)


def read(name, data):
    _, kind, *packed = name.split(".")
    if kind in ("zip", "tar"):
        return [member.decode() for member in members_of(data).values()]
    return texts_of(kind, CODECS[f".{packed[0]}"][1](data) if packed else data)


if __name__ == "__main__":
    main(*sys.argv[1:])
