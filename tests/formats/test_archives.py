import gzip
import io
import tarfile

import pytest

from purify import InputError
from purify.pipelines.pieces import CorpusOptions, Limits, split
from purify.pipelines.streams import compression
from tests.formats.samples import CODECS, archive, members_of, texts_of, write
from tests.formats.trip import trip

KINDS = ["zip", "tar"]


@pytest.mark.parametrize("suffix", ["zip", "tar", "tar.gz", "tar.zst"])
def test_an_archive_comes_back_in_its_shape(suffix):
    pack, unpack = CODECS[suffix[3:]]
    members = {
        "notes/说明.txt": b"a\nJUNK\n",
        "page.html": b"<p>b<p>JUNK",
        "shard.jsonl.gz": gzip.compress(write("jsonl", ["c\nJUNK"])),
        "table.parquet": write("parquet", ["d\nJUNK"]),
        "large.txt": b"line\nJUNK\n" * 60_000,
        "empty.txt": b"",
        "__MACOSX/._page.html": b"\0\5\x16\7",
    }
    done = trip(pack(archive(suffix[:3], members)), f"a.{suffix}")
    out = members_of(unpack(done.output))
    assert texts_of("jsonl", gzip.decompress(out.pop("shard.jsonl.gz"))) == ["c\n"]
    assert texts_of("parquet", out.pop("table.parquet")) == ["d\n"]
    texts = {"notes/说明.txt": b"a\n", "page.txt": b"b\n", "large.txt": b"line\n" * 60_000}
    assert out == texts | {"empty.txt": b""}
    assert (done.outcomes[1].name, done.skipped) == (f"a.{suffix}/page.html", 1)


@pytest.mark.parametrize("kind", KINDS)
def test_bad_members_fail_alone_and_none_leads_out(kind):
    bad = {
        "../up.txt": b"a\n",
        "/root.txt": b"a\n",
        "a/..\\..\\windows.txt": b"a\n",
        "photo.txt": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "cut.jsonl.gz": gzip.compress(b'{"text": "a"}\n')[:-4],
        "inner.zip": archive("zip", {"a.txt": b"a\n"}),
    }
    done = trip(archive(kind, bad | {"good.txt": b"a\n"}), f"a.{kind}")
    assert members_of(done.output) == {"good.txt": b"a\n"}
    causes = ["leads out"] * 3 + ["binary", "truncated", "archive inside"]
    assert all(cause in f.reason for cause, f in zip(causes, done.failures, strict=True))


def test_a_link_is_not_followed():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as file:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "elsewhere.txt"
        file.addfile(link)
    done = trip(stream.getvalue(), "a.tar")
    assert (members_of(done.output), done.failures[0].name) == ({}, "a.tar/link.txt")


@pytest.mark.parametrize("kind", KINDS)
def test_two_members_never_share_a_name(kind):
    done = trip(archive(kind, {"a.txt": b"one\n", "a.html": b"two"}), f"a.{kind}")
    assert members_of(done.output) == {"a.txt": b"one\n", "a-2.txt": b"two\n"}


@pytest.mark.parametrize("to", ["jsonl", "json", "csv", "parquet"])
def test_an_archive_can_become_one_file(to):
    members = {
        "x.txt": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "a.txt": "é\nJUNK".encode("utf-16"),
        "b.csv": write("csv", ["b"]),
    }
    done = trip(archive("zip", members), "a.zip", output_format=to)
    assert (texts_of(to, done.output), len(done.failures)) == (["é\n", "b"], 1)


@pytest.mark.parametrize("size", [100, 512, 600, 1024, 1100, 2048])
def test_a_tar_file_cut_even_between_members_is_an_error(size):
    data = archive("tar", {"a.txt": b"a\n" * 100, "b.txt": b"b\n"})
    with pytest.raises(InputError, match=r"^a\.tar: truncated"):
        trip(data[:size], "a.tar")


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_a_packed_archive_without_its_end_is_an_error(name):
    data = CODECS[name[5:]][0](archive(name[2:5], {"a.txt": b"a\n"}))
    with pytest.raises(InputError, match=f"^{name}: truncated"):
        trip(data[:-5], name)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.zst", "a.jsonl.xz", "a.zip", "a.tar"])
def test_a_bomb_is_refused_before_any_of_it_is_judged(name, monkeypatch):
    monkeypatch.setattr(compression, "GRACE", 2 << 20)
    rows = b'{"text": "a"}\n' * 500_000
    if name in ("a.zip", "a.tar"):
        data = archive(name[2:], {"a.jsonl.gz": gzip.compress(rows, 6)})
    else:
        data = CODECS[name[7:]][0](rows)
    with pytest.raises(InputError, match=r"expands past the limit of 100 .*--max-expansion"):
        next(split(io.BytesIO(data), name, CorpusOptions()))
    lifted = CorpusOptions(limits=Limits(expansion=100_000))
    assert sum(len(piece.payload) for piece in split(io.BytesIO(data), name, lifted)) == len(rows)
