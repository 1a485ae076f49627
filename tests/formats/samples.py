"""The same texts in every format, made and read back with each format's usual library."""

import bz2
import csv
import gzip
import html
import io
import json
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def _zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def _unzstd(data):
    return pa.CompressedInputStream(pa.BufferReader(data), "zstd").read()


CODECS = {
    "": (bytes, bytes),
    ".gz": (gzip.compress, gzip.decompress),
    ".zst": (_zstd, _unzstd),
    ".bz2": (bz2.compress, bz2.decompress),
    ".xz": (lzma.compress, lzma.decompress),
}
FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "wet", "warc")


def write(format, texts):
    return write_records(format, [{"id": f"d{n}", "text": text} for n, text in enumerate(texts)])


def write_records(format, records):
    if format == "jsonl":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if format == "json":
        return json.dumps(records, indent=1, ensure_ascii=False).encode()
    if format in ("csv", "tsv"):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(records[0]), delimiter="," if format == "csv" else "\t")
        writer.writeheader()
        writer.writerows(records)
        return text.getvalue().encode()
    if format == "parquet":
        return parquet(pa.Table.from_pylist(records))
    if format == "wet":
        return crawl([("conversion", record["text"].encode(), None) for record in records])
    kind = [("Content-Type", "text/html; charset=utf-8")]
    return crawl([("response", page(record["text"]).encode(), kind) for record in records])


def read(format, data):
    if format in ("jsonl", "warc"):
        return [json.loads(line) for line in io.BytesIO(data)]
    if format == "json":
        return json.loads(data)
    if format in ("csv", "tsv"):
        csv.field_size_limit(1 << 30)
        text = io.StringIO(data.decode(), newline="")
        return list(csv.DictReader(text, delimiter="," if format == "csv" else "\t"))
    if format == "parquet":
        return pq.read_table(pa.BufferReader(data)).to_pylist()
    return [
        {"text": record.content_stream().read().decode()}
        for record in ArchiveIterator(io.BytesIO(data), check_digests="raise")
        if record.rec_type == "conversion"
    ]


def texts_of(format, data):
    return [record["text"] for record in read(format, data)]


def page(text):
    return "<html><body>" + "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())


def parquet(table, **options):
    stream = io.BytesIO()
    pq.write_table(table, stream, **options)
    return stream.getvalue()


def crawl(records, status="200 OK"):
    stream = io.BytesIO()
    writer = WARCWriter(stream, gzip=False)
    writer.write_record(writer.create_warcinfo_record("crawl", {"software": "test"}))
    for number, (kind, body, headers) in enumerate(records):
        http = headers and StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        url = f"http://example.org/{number}"
        writer.write_record(
            writer.create_warc_record(url, kind, io.BytesIO(body), len(body), http_headers=http)
        )
    return stream.getvalue()


def archive(kind, members):
    stream = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as file:
            for name, data in members.items():
                file.writestr(name, data)
    else:
        with tarfile.open(fileobj=stream, mode="w") as file:
            for name, data in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                file.addfile(info, io.BytesIO(data))
    return stream.getvalue()


def members_of(data):
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as file:
            return {name: file.read(name) for name in file.namelist()}
    with tarfile.open(fileobj=io.BytesIO(data)) as file:
        return {info.name: file.extractfile(info).read() for info in file}
