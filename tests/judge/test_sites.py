import csv
import json
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import purify
from purify.cli.main import cli
from purify.pipelines.judges.builtin.sites.grouping import SAMPLE_PAGES, by_folder, by_host
from purify.pipelines.pieces import sites
from tests.support.corpora import page
from tests.support.sites import bare_page, manual_page, manual_records, wanted

WANTED = [wanted(number) for number in range(12)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clean(*arguments):
    done = CliRunner().invoke(cli, ["clean", "--jobs=1", *arguments], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def write(name, records):
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(records), name)
    elif name.endswith(".csv"):
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([records[0], *(record.values() for record in records)])
    elif name.endswith(".warc"):
        head = "WARC/1.0\r\nWARC-Type: resource\r\nContent-Type: text/html\r\n"
        head += "WARC-Target-URI: {}\r\nContent-Length: {}\r\n\r\n{}\r\n\r\n"
        each = (head.format(x["url"], len(x["html"].encode()), x["html"]) for x in records)
        Path(name).write_bytes("".join(each).encode())
    elif name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            for number, record in enumerate(records):
                archive.writestr(f"manual/{number}.html", record["html"])
    else:
        Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def texts_in(name):
    return [json.loads(row)["text"] for row in Path(name).read_text("utf-8").splitlines()]


def scores(records, **options):
    return [result.scores for result in purify.clean_many(records, **options)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv", "a.warc", "a.zip"])
def test_a_site_loses_its_template_and_keeps_its_lists(name):
    write(name, manual_records())
    summary = clean(name, "-o", "b.jsonl", "--report", "report.json")
    site = "a.zip/manual/" if name == "a.zip" else "harbour.test"
    assert texts_in("b.jsonl") == WANTED
    assert f"12 pages judged with their site's template: {site} (12)" in summary
    assert json.loads(Path("report.json").read_text())["sites"] == [{"site": site, "pages": 12}]


def test_a_bare_manual_loses_its_pagers_though_their_words_differ():
    records = [{"url": f"https://a.test/{n}", "html": bare_page(n)} for n in range(12)]
    assert [x.text for x in purify.clean_many(records)] == [wanted(5 * n + 1) for n in range(12)]
    assert any("Next:" in x.text for x in purify.clean_many(records, no_sites=True))


def test_a_table_of_contents_stays_where_other_pages_have_their_pager():
    entries = "".join(f"<p><a href={n}.html>{n}. Chapter on knot {n * 37}</a>" for n in range(40))
    pages = [*map(bare_page, range(12)), f"<h3>Contents</h3><div class=header>{entries}</div>"]
    records = [{"url": f"https://a.test/{n}", "html": x} for n, x in enumerate(pages)]
    *_, contents = purify.clean_many(records)
    assert contents.text.count("Chapter on knot") == 40


def test_texts_of_a_host_lose_what_they_repeat_at_their_edges():
    foot = "Edit on GitHub\nReport a bug\nNext\nBuilt with Quill\n"
    texts = [wanted(5 * n + 1) for n in range(12)]
    records = [{"url": f"https://a.test/{n}", "text": x + foot} for n, x in enumerate(texts)]
    assert [x.text for x in purify.clean_many(records)] == texts


def test_without_sites_each_page_is_judged_alone():
    records = manual_records()
    alone = [purify.clean(record).scores for record in records]
    assert scores(records, no_sites=True) == alone != scores(records)
    assert scores(records[:3]) == alone[:3]


def test_the_address_may_be_escaped_or_among_the_metadata():
    records = [{"html": x["html"], "metadata": {"url": x["url"] + "é"}} for x in manual_records()]
    write("a.jsonl", records)
    assert "harbour.test (12)" in clean("a.jsonl", "-o", "b.jsonl")
    assert [result.text for result in purify.clean_many(records)] == WANTED


def test_a_page_that_is_added_to_a_folder_is_the_only_one_cleaned():
    Path("in").mkdir()
    for number in range(1, 12):
        Path(f"in/{number}.html").write_text(manual_page(number), "utf-8")
    clean("in", "-o", "out")
    stamps = {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}
    Path("in/0.html").write_text(manual_page(0), "utf-8")
    assert "in/ (12)" in clean("in", "-o", "out")
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps
    assert [Path(f"out/{number}.txt").read_text() for number in range(12)] == WANTED
    assert scores(Path(f"in/{n}.html") for n in range(12)) == scores(manual_records())


def test_a_site_is_remembered_into_the_next_stretch(monkeypatch):
    monkeypatch.setattr(sites, "STRETCH_PAGES", 10)
    padded = [record | {"more": " " * 300_000} for record in manual_records()]
    write("a.jsonl", padded)
    assert "harbour.test (12)" in clean("a.jsonl", "-o", "b.jsonl")
    assert texts_in("b.jsonl") == WANTED


def test_copies_of_one_page_and_documents_that_share_a_passage_are_no_site():
    copies = [{"url": f"https://a.test/?{n}", "html": manual_page(1)} for n in range(8)]
    terms, *own = ("\n".join(page(n).split("\n")[7:12]) + "\n" for n in range(9))
    contracts = [{"url": f"https://b.test/{n}", "text": x + terms} for n, x in enumerate(own)]
    write("a.jsonl", copies + contracts)
    assert "template" not in clean("a.jsonl", "-o", "b.jsonl")
    assert texts_in("b.jsonl") == [wanted(1)] * 8 + [each["text"] for each in contracts]


def test_pages_are_grouped_by_host_or_by_the_nearest_folder_with_enough_of_them():
    addresses = ["http://WWW.a.test/1", "https://a.test", "https://me@a.test?2", "https://a.test#3"]
    (group,) = by_host([*addresses, "https://b.a.test/", "a.test", None])
    assert (group.name, group.members) == ("a.test", [0, 1, 2, 3])
    paths = [f"a/{n}/index.html" for n in range(50)] + [f"b/{n}.md" for n in range(4)] + ["c.html"]
    groups = {each.name: (len(each.members), len(each.sample)) for each in by_folder(paths)}
    assert groups == {"a/": (50, SAMPLE_PAGES), "./": (1, SAMPLE_PAGES), "b/": (4, 4)}
