import bz2
import io
import lzma
import zlib

import pytest
import zstandard

from purify.pipelines.pieces import CorpusOptions, split
from purify.pipelines.pieces.cleaning import halve
from purify.pipelines.streams import sink
from tests.formats.samples import write
from tests.formats.trip import assemble, clean, trip

ONE_CALL = {
    "gz": lambda data: zlib.decompress(data, 31),
    "zst": zstandard.decompress,
    "bz2": bz2.decompress,
    "xz": lzma.decompress,
}
TEXTS = [f"{n} " * 600 + "\nJUNK" for n in range(0, 400, 2)]  # Not page numbers.


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(sink, "BLOCK_BYTES", 100_000)


@pytest.mark.parametrize("to", ["jsonl", "json", "csv"])
@pytest.mark.parametrize("compression", ONE_CALL)
def test_one_call_reads_it_all_and_the_bytes_do_not_depend_on_the_pieces(compression, to):
    data, options = write("jsonl", TEXTS), CorpusOptions(output_format=to, compression=compression)
    pieces = list(split(io.BytesIO(data), "a.jsonl", options))
    halves = [half for piece in pieces for half in halve(piece, options)]
    whole, halved = (
        assemble(clean(some, options), "a.jsonl", options) for some in (pieces, halves)
    )
    assert len(pieces) > 1
    assert whole.output == halved.output
    assert ONE_CALL[compression](whole.output) == trip(data, "a.jsonl", output_format=to).output


def test_a_zstandard_file_has_the_bytes_that_a_pipe_gets(tmp_path):
    data, pipe = "".join(TEXTS).encode(), io.BytesIO()
    with (tmp_path / "a.zst").open("w+b") as file:
        for stream in (file, pipe):
            output = sink.Sink(stream, "zst")
            output.write(data)
            output.finish()
    assert (tmp_path / "a.zst").read_bytes() == pipe.getvalue()
    assert zstandard.decompress(pipe.getvalue()) == data


def test_wet_has_a_stream_for_each_record():
    data = write("wet", TEXTS[:3])
    rest, records = trip(data, "a.wet", compression="gz").output, []
    while rest:
        unpacker = zlib.decompressobj(31)
        records.append(unpacker.decompress(rest))
        rest = unpacker.unused_data
    assert [record.count(b"WARC/1.") for record in records] == [1] * len(records)
    assert b"".join(records) == trip(data, "a.wet").output
