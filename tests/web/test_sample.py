"""What "Try on a sample" says that a run will cost, against what it does cost."""

import bz2
import gzip
import io
import json
import random
import re
import tarfile
from functools import cache, partial

import pytest

from purify.pipelines.pieces import CorpusOptions
from purify.pipelines.sampling.starts import FileStart, sample_starts


@cache
def rows(count):
    """The padding makes a large file of little text, which is quick to judge."""
    chance = random.Random(0)
    words = [
        "the",
        "of",
        "and",
        "river",
        "town",
        "council",
        "said",
        "would",
        "after",
        "before",
        "water",
        "light",
    ]

    def row():
        text = "\n".join(" ".join(chance.choices(words, k=12)) for _ in range(4)) + "\nJUNK\n"
        return json.dumps({"text": text, "pad": chance.randbytes(4000).hex()}).encode()

    return [row() for _ in range(count)]


def packed(name, records):
    if ".tar" in name:
        with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
            for number, record in enumerate(records):
                member = tarfile.TarInfo(f"{number}.json")
                member.size = len(record)
                archive.addfile(member, io.BytesIO(record))
        return stream.getvalue()
    data = b"\n".join(records) if ".jsonl" in name else b"[%b]" % b",".join(records)
    if name.endswith(".bz2"):
        return bz2.compress(data, 1)
    return gzip.compress(data, 1) if name.endswith(".gz") else data


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.jsonl.bz2", "a.json", "a.tar"])
@pytest.mark.parametrize("sent", [1 << 20, None])
def test_the_start_of_a_file_stands_for_the_whole(name, sent):
    data = packed(name, rows(1000)[:400])
    start = FileStart(name, io.BytesIO(data[:sent]), len(data[:sent]), len(data))
    sample = sample_starts([start], CorpusOptions())
    assert (sample.failures, sample.share < 1) == ([], bool(sent))
    assert len(sample.documents) / sample.share == pytest.approx(400, rel=0.06)


@pytest.mark.parametrize(("files", "length"), [(1, 1000), (20, 270), (200, 2)])
def test_the_page_prices_a_run_within_15_percent(page, account, tmp_path, files, length):
    prices = []
    for name in ("a.jsonl", "a.jsonl.gz"):
        paths = [tmp_path / f"{n}{name}" for n in range(files)]
        for number, path in enumerate(paths):
            own = [row.replace(b"the", b"t%02x" % number, 1) for row in rows(1000)[:length]]
            path.write_bytes(packed(name, own))
        page.goto("/upload")
        page.locator("input[type=file]").first.set_input_files(paths)
        page.get_by_role("button", name="Try on a sample").click()
        figures = page.locator("#trial .figures").inner_text().replace(",", "")
        documents = re.search(r"Documents\D+(\d+)", figures)[1]
        dollars = page.locator("#trial .figure data").first.get_attribute("value")
        assert int(documents) == pytest.approx(files * length, rel=0.05)
        prices.append(float(dollars))
    # Each file is a job of its own, so files that are alike cost their number times one.
    cost = files * account.clean(name, path.read_bytes())["cost"]["dollars"]
    assert prices == pytest.approx([cost, cost], rel=0.15)


def test_one_large_file_among_pages_is_priced_and_shows_its_repeated_lines(page, account, tmp_path):
    """Its rows are sorted by length, and it comes last."""
    paths = [tmp_path / f"{n:02}.html" for n in range(45)]
    for number, path in enumerate(paths):
        path.write_text(f"<p>Page {number}</p><script>{'x' * 20_000}</script>")
    texts = (f"Row {n}\n{'word ' * (n // 4)}{n}\nOur footer\n" for n in range(1500))
    pads = ("p" * (2000 if n < 1200 else 50_000) for n in range(1500))
    lines = (json.dumps({"text": a, "pad": b}) + "\n" for a, b in zip(texts, pads, strict=True))
    (large := tmp_path / "z.jsonl").write_text("".join(lines))
    page.goto("/upload")
    page.locator("input[type=file]").first.set_input_files([*paths, large])
    page.locator("[name=drop_repeated]").evaluate("field => field.value = 100")
    page.get_by_role("button", name="Try on a sample").click()
    figures = page.locator("#trial .figures").inner_text().replace(",", "")
    assert int(re.search(r"Documents\D+(\d+)", figures)[1]) == pytest.approx(1545, rel=0.25)
    assert "1 of the first 3 lines would go" in page.locator("#trial").inner_text()


def test_an_owners_samples_share_one_budget(account):
    from purify.workers.job_request import JobRequest
    from purify.workers.jobs.estimates import from_sample

    def attempt(key, budget):
        start = FileStart("a.txt", io.BytesIO(b"Body\nJUNK\n"), 10, 10)
        caller = account.cluster.caller(key)
        read = partial(sample_starts, [start])
        return from_sample(account.cluster.service, caller, read, JobRequest(budget=budget))

    budget = 8 * attempt(account.key, 1).paid.dollars
    samples = [attempt(account.key, budget) for _ in range(8)]
    assert samples[0].tried
    assert sum(sample.paid.dollars for sample in samples) < budget * 0.9
    assert "share one budget" in samples[-1].problems[0]
    assert attempt(account.cluster.new_key(), budget).tried
