import gzip
import json

import pytest

from purify import InputError
from purify.pipelines.teaching.evaluation.gold import read_gold
from purify.pipelines.teaching.evaluation.scoring import score, words
from tests.support.command import run_purify

ROWS = [
    {"id": "a", "group": "x", "text": "one two\nJUNK three\nfour five\n", "junk": [2, 3]},
    {
        "id": "b",
        "group": "x",
        "text": "one\nJUNK two three four\n",
        "reference": "one two three four",
    },
    {"id": "c", "group": "y", "html": "<p>one<p>JUNK", "reference": "One."},
]
RULES = ("--threshold", "1", "--drop", "JUNK")


def write(path, rows):
    path.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode()))
    return path


def test_words_and_scores():
    assert words("It's 北京市, 好 a_b") == ["it", "s", "北京", "京市", "好", "a_b"]
    assert score("a a b c", "a b") == (0.5, 1, pytest.approx(2 / 3))
    assert [score(*pair).f1 for pair in [("", ""), ("a", ""), ("", "a")]] == [1, 0, 0]


def test_figures_by_group_and_the_worst_pages(tmp_path):
    done = run_purify("eval", write(tmp_path / "gold.jsonl.gz", ROWS), *RULES)
    rows = [line.split() for line in done.stdout.decode().splitlines()]
    assert rows[1:4] == [
        ["x", "2", "0.750", "0.625", "50.0%", "0.533"],
        ["y", "1", "1.000", "1.000", "0.0%", "1.000"],
        ["all", "3", "0.833", "0.750", "33.3%", "0.689"],
    ]
    assert [row[3] for row in rows[7:]] == ["b", "a"]


def test_inputs_from_another_file(tmp_path):
    gold = write(tmp_path / "gold.jsonl.gz", ROWS[:1])
    pages = write(tmp_path / "pages.jsonl.gz", [{"id": "a", "html": "<p>one<p>two<p>JUNK"}])
    done = run_purify("eval", gold, "--input", pages, "--json", *RULES)
    assert json.loads(done.stdout)["all"]["f1"] == 1
    done = run_purify("eval", write(gold, ROWS), "--input", pages)
    assert done.returncode == 2
    assert "2 of the ids are missing, such as b" in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it has no rows"),
        ('\n{"text": "a"', "row 2: not valid JSON"),
        ('{"text": "a", "junk": []}\n[1]\n', "row 2: not a JSON object"),
        ('[\n  {"text": "a", "junk": []}\n]\n', "row 1: .* must be JSON Lines"),
        ('{"text": "a"}', 'row 1: it needs a "reference"'),
        ('{"text": "a", "junk": [0]}', "row 1: .* names line 0, but the lines are 1 to 1"),
        ('{"text": "a", "junk": "1"}', "row 1: .* must be a list of line numbers"),
        ('{"junk": []}', "row 1"),
    ],
)
def test_bad_gold_is_named(tmp_path, content, message):
    (tmp_path / "gold.jsonl").write_text(content)
    with pytest.raises(InputError, match=f"gold.jsonl.*{message}"):
        list(read_gold(str(tmp_path / "gold.jsonl")))
