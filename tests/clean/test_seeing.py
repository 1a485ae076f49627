"""The diff, the report and the progress bar."""

import json
import os
import pty

from purify.cli.terminal.progress import Progress
from purify.pipelines.cleaning import purify
from purify.pipelines.core.document import Document
from purify.pipelines.core.outcome import outcome_of
from purify.pipelines.core.verdict import Usage
from purify.pipelines.stats.counts import COUNTS
from purify.pipelines.stats.stats import Stats
from tests.clean.corpus import clean, jsonl
from tests.support.marker_judge import MarkerJudge


def test_the_diff_shows_deleted_lines_in_red_and_in_context():
    text = "1\n2\n3\nJUNK \x1b[2J\n5\n6\n7\n8\n9\nJUNK\n"
    done = clean("-", "--diff", input=jsonl("clean", text), env={"FORCE_COLOR": "1"})
    assert done.stdout.decode().splitlines() == [
        "\x1b[1m--- standard input, row 2\x1b[0m",
        "       2          2",
        "       3          3",
        "\x1b[31m-      4 rule     JUNK \\x1b[2J\x1b[0m",
        "       5          5",
        "       6          6",
        "\x1b[2m     ...\x1b[0m",
        "       8          8",
        "       9          9",
        "\x1b[31m-     10 rule     JUNK\x1b[0m",
    ]


def test_the_report_counts_ranks_and_samples(tmp_path):
    corpus = jsonl("untouched\n", "half\nJUNK\n", "JUNK\nJUNK\nJUNK 2\n")
    clean("-", "--drop-empty", "--report", tmp_path / "r.json", input=corpus)
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["summary"] == dict.fromkeys((count.name for count in COUNTS), 0) | {
        "documents_in": 3,
        "taken_as_documents": 3,
        "documents_out": 2,
        "lines_in": 6,
        "lines_out": 2,
        "bytes_in": 37,
        "bytes_out": 15,
        "emptied": 1,
        "dropped": 1,
        "failed": 0,
        "skipped": 0,
        "guessed_encodings": 0,
        "oversized_lines": 0,
    }
    assert [bin["documents"] for bin in report["histogram"]] == [1, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    assert report["most_deleted_lines"] == [
        {"text": "JUNK", "documents": 2},
        {"text": "JUNK 2", "documents": 1},
    ]
    worst = report["worst_documents"]
    assert [(each["row"], each["share_removed"]) for each in worst] == [(3, 1), (2, 0.5)]
    assert worst[1]["sample"] == [
        {"number": 1, "text": "half", "by": None, "reason": None},
        {"number": 2, "text": "JUNK", "by": "rule", "reason": None},
    ]


def test_a_large_text_is_reported_as_one_document(tmp_path):
    text = ("word " * 400 + "\n\nJUNK\n\n") * 300
    clean("-", "--report", tmp_path / "r.json", input=text.encode())
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["lines_deleted_by"] == {"blank": 300, "rule": 300}
    assert [(each["lines_out"], bool(each["sample"])) for each in report["worst_documents"]] == [
        (600, True)
    ]


def test_stats_stay_small_and_add_up():
    texts = [
        "kept\n" * n + "".join(f"JUNK {n} {m}\n" for m in range(99)) + "JUNK\n" for n in range(500)
    ]
    documents = [Document(text, "a", row) for row, text in enumerate(texts, 1)]
    halves = Stats(), Stats()
    for purified in purify(documents, MarkerJudge()):
        halves[purified.document.row % 2].see(purified)
        halves[purified.document.row % 2].add([outcome_of(purified)])
    total = Stats()
    for half in halves:
        total.merge(Stats.from_json(json.loads(json.dumps(half.to_json()))))
    report = total.report()
    assert len(total.lines) <= 20_000
    assert report["most_deleted_lines"][0] == {"text": "JUNK", "documents": 500}
    assert (report["summary"]["documents_in"], report["lines_deleted_by"]) == (
        500,
        {"rule": 50_000},
    )
    assert len(report["worst_documents"]) == 20
    assert all(each["sample"] for each in report["worst_documents"])


def test_the_bar_shows_rate_time_left_and_cost_and_leaves_out_resumed_work(monkeypatch):
    screen, terminal = pty.openpty()
    now = [0]
    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stream)
        patch.setattr("time.monotonic", lambda: now[0])
        progress = Progress(lambda: Usage(1, 900, 100, 0.25), quiet=False, all_failures=False)
        progress.stage("cleaning", 100_000_000)
        progress.advance(40_000_000, earlier=True)
        now[0] = 10
        progress.advance(10_000_000, 1200)
        shown = os.read(screen, 1000).decode()
    os.close(screen)
    assert "cleaning  50%" in shown
    assert "1.0 MB/s, 00:50 left, 1,200 documents, 1,000 tokens, $0.25" in shown


def test_a_line_that_the_report_cuts_ends_in_an_ellipsis():
    lines = ["a" * 300, "JUNK" + "b" * 297]
    [purified] = purify([Document("\n".join(lines))], MarkerJudge())
    stats = Stats()
    stats.add([outcome_of(purified)])
    stats.see(purified)
    report, cut = stats.report(), "JUNK" + "b" * 295 + "…"
    assert [line["text"] for line in report["worst_documents"][0]["sample"]] == [lines[0], cut]
    assert report["most_deleted_lines"] == [{"text": cut, "documents": 1}]
