"""What holds for every format."""

import io
import random

import pytest

from purify import InputError
from purify.pipelines.pieces import (
    CorpusOptions,
    fail_piece,
    halve,
    output_name,
    read_documents,
    split,
)
from tests.formats.samples import CODECS, FORMATS, read, texts_of, write
from tests.formats.trip import assemble, clean, trip

TEXTS = ['One, "two"; three\nJUNK here\n中文 \\ café\n', "JUNK\n", "Nothing to delete.\n"]
CLEANED = ['One, "two"; three\n中文 \\ café\n', "", "Nothing to delete.\n"]


def long_texts(count):
    """Their numbers do not rise by one, as those of a print's pages would, which stay together."""
    chance = random.Random(1)
    return [f"{chance.randbytes(3000).hex()}\nJUNK\nend {2 * n}\n" for n in range(count)]


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_and_compression_gives_the_same_texts(format, suffix):
    pack, unpack = CODECS[suffix]
    done = trip(pack(write(format, TEXTS)), f"a.{format}{suffix}".upper())
    assert texts_of(format, unpack(done.output)) == CLEANED
    assert [outcome.emptied for outcome in done.outcomes] == [False, True, False]


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_of_many_pieces_keeps_its_order(format):
    texts = long_texts(300 if format == "warc" else 150)
    pack, unpack = CODECS[".gz"]
    done = trip(pack(write(format, texts)), f"a.{format}.gz")
    assert done.pieces > 2
    assert texts_of(format, unpack(done.output)) == [t.replace("JUNK\n", "") for t in texts]
    rows = [outcome.row for outcome in done.outcomes]
    assert rows == list(range(rows[0], rows[0] + len(texts)))


@pytest.mark.parametrize("to", ["jsonl", "json", "csv", "tsv", "parquet"])
@pytest.mark.parametrize("format", FORMATS)
def test_any_format_converts_to_any_other(format, to):
    done = trip(write(format, TEXTS), f"a.{format}", output_format=to)
    assert texts_of(to, done.output) == CLEANED


def test_records_as_text_are_parted_by_a_blank_line():
    done = trip(write("jsonl", ["a\nJUNK", "JUNK", "b"]), "a.jsonl", output_format="text")
    assert done.output == b"a\n\nb\n"


@pytest.mark.parametrize("format", FORMATS)
def test_empty_documents_can_be_dropped(format):
    done = trip(write(format, TEXTS), f"a.{format}", drop_empty=True)
    assert texts_of(format, done.output) == [CLEANED[0], CLEANED[2]]
    assert [outcome.dropped for outcome in done.outcomes] == [False, True, False]
    nothing = trip(write(format, ["JUNK"]), f"a.{format}", drop_empty=True)
    assert texts_of(format, nothing.output) == []


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet", "warc"])
def test_annotations_say_what_went_and_who_decided(format):
    records = read(format, trip(write(format, TEXTS), f"a.{format}", annotate=True).output)
    # A column has all its fields, also those that are null.
    notes = [{k: v for k, v in each["purify"].items() if v is not None} for each in records]
    assert notes[0] == {"deleted": [{"first": 2, "last": 2, "by": "rule"}], "doubt": 0}
    assert notes[2] == {"deleted": [], "doubt": 0}


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "parquet", "wet"])
def test_annotating_again_replaces_the_annotation(format):
    def annotated(data):
        return trip(data, f"a.{format}", annotate=True).output

    plain = write(format, TEXTS)
    assert annotated(annotated(plain)) == annotated(trip(plain, f"a.{format}").output)


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet", "wet", "warc"])
def test_the_format_is_told_from_the_content_when_there_is_no_name(format):
    done = trip(CODECS[".gz"][0](write(format, TEXTS)), "standard input")
    assert texts_of(format, done.output) == CLEANED


@pytest.mark.parametrize("format", FORMATS)
def test_halves_join_to_the_same_content_and_one_can_be_set_aside(format):
    name, options = f"a.{format}", CorpusOptions()

    def singles(piece):
        halves = halve(piece, options)
        return halves if len(halves) == 1 else [p for half in halves for p in singles(half)]

    pieces = [
        p
        for piece in split(io.BytesIO(write(format, TEXTS)), name, options)
        for p in singles(piece)
    ]
    cleaned = clean(pieces, options)
    assert texts_of(format, assemble(cleaned, name, options).output) == CLEANED
    first = next(at for at, piece in enumerate(pieces) if read_documents(piece, options))
    cleaned[first] = fail_piece(pieces[first], "it died", options)
    done = assemble(cleaned, name, options)
    assert texts_of(format, done.output) == CLEANED[1:]
    assert [(failure.reason, "JUNK here" in failure.record) for failure in done.failures] == [
        ("it died", True)
    ]


@pytest.mark.parametrize("suffix", [".gz", ".zst", ".bz2", ".xz"])
def test_a_compressed_file_cut_anywhere_is_an_error(suffix):
    first = CODECS[suffix][0](write("jsonl", TEXTS))
    for size in set(range(2 * len(first))) - {len(first)}:
        with pytest.raises(InputError, match=f"^a.jsonl{suffix}: .*(truncated|damaged)"):
            trip((first * 2)[:size], f"a.jsonl{suffix}")


@pytest.mark.parametrize("format", ["json", "csv", "parquet", "wet", "warc"])
def test_a_plain_file_cut_inside_a_record_is_an_error(format):
    data = write(format, TEXTS)
    with pytest.raises(InputError, match=f"^a.{format}: truncated"):
        trip(data[: data.index(b"JUNK")], f"a.{format}")


@pytest.mark.parametrize("format", FORMATS)
def test_damage_never_raises_anything_but_an_input_error(format):
    chance, data = random.Random(2), write(format, TEXTS)
    refused = 0
    for _ in range(60):
        damaged = bytearray(data)
        at = chance.randrange(len(data))
        damaged[at : at + chance.randrange(4)] = bytes(chance.choices(b'\0\xff\n",]{9', k=2))
        try:
            refused += bool(trip(bytes(damaged), f"a.{format}").failures)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.XLSX", b"PK\x03\x04", "Office .* save it as"),
        ("a", b"\xd0\xcf\x11\xe0\xa1\xb1", "Office .* save it as"),
        ("a.txt", random.Random(0).randbytes(500), "binary"),
        ("a.jsonl", bytes(100), "binary"),
        ("a.png", b"\x89PNG\r\n", "binary"),
    ],
)
def test_what_is_not_a_corpus_is_refused_by_name(name, data, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        trip(data, name)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("a/b.JSONL.GZ", {}, "a/b.JSONL.GZ"),
        ("page.HTML.gz", {}, "page.txt.gz"),
        ("crawl.warc.gz", {}, "crawl.jsonl.gz"),
        ("crawl.warc.wet.gz", {}, "crawl.warc.wet.gz"),
        ("notes.md", {"output_format": "text"}, "notes.md"),
        ("notes.md", {"output_format": "jsonl", "compression": "zst"}, "notes.jsonl.zst"),
        ("a.jsonl.gz", {"output_format": "parquet"}, "a.parquet"),
        ("a.tgz", {}, "a.tgz"),
        ("v1.2/README", {}, "v1.2/README"),
    ],
)
def test_output_names(name, options, expected):
    assert output_name(name, CorpusOptions(**options)) == expected
