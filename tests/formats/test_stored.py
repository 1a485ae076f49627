"""A piece whose pages are stored as lines is written just as the one with their sources."""

import json
from io import BytesIO

import pyarrow as pa
import pytest

from purify.pipelines.pieces import CorpusOptions, Piece, clean_pieces, split
from purify.pipelines.pieces.cleaning import with_stored
from tests.formats.samples import archive, crawl, parquet, write_records
from tests.formats.trip import assemble, clean
from tests.support.marker_judge import MarkerJudge

PAGE = "<title>渡轮</title><h1>夜班渡轮</h1><p>JUNK<ul><li><a href=/a>It returns</a><!--SOURCE-->"
ROWS = [{"id": "a", "html": PAGE}, {"id": "b", "html": ""}, {"id": "c", "html": "<p>caf&eacute;"}]
RAW = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FILES = {
    **{f"a.{name}": write_records(name, ROWS) for name in ("jsonl", "json", "csv", "parquet")},
    "a.html": PAGE.encode(),
    "mixed.jsonl": f'{RAW}\n{{"html": null}}\n{{broken\n{{"text": "a\\nJUNK"}}'.encode(),
    "legacy.jsonl": (RAW * 20).encode("gb18030"),
    "wide.jsonl": RAW.encode("utf-16"),
    "objects.json": RAW.replace("{", "{\n ").encode(),
    "lone.tsv": f"html\n{PAGE}\n".encode(),
    "bytes.parquet": parquet(pa.table({"html": [PAGE.encode(), None]})),
    "coded.parquet": parquet(pa.table({"html": pa.array([PAGE] * 2).dictionary_encode()})),
    "a.warc": crawl(
        [
            ("response", PAGE.encode(), [("Content-Type", "text/html")]),
            ("response", b"GIF89a", [("Content-Type", "image/gif")]),
            ("response", b"a\nJUNK\n", [("Content-Type", "text/plain")]),
        ]
    ),
    "a.zip": archive("zip", {"a.html": PAGE.encode(), "b.txt": b"a\nJUNK\n"}),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "settings",
    [{}, {"markdown": True, "metadata": True, "annotate": True}, {"output_format": "csv"}],
)
def test_a_piece_is_written_the_same_without_its_sources(name, settings, monkeypatch):
    options = CorpusOptions(**settings)
    pieces = list(split(BytesIO(FILES[name]), name, options))
    first = clean_pieces(pieces, MarkerJudge(), options, store=True)
    pairs = zip(pieces, first, strict=True)
    stored = [with_stored(piece, done.stored, options).to_bytes() for piece, done in pairs]
    assert b"SOURCE" not in b"".join(stored)

    monkeypatch.delattr("purify.pipelines.html.read_page")
    again = clean(map(Piece.from_bytes, stored), options)
    assert assemble(again, name, options).output == assemble(first, name, options).output
