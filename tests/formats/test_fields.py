"""Records with several texts."""

import pytest

import purify
from tests.formats.samples import read, write_records
from tests.formats.trip import trip

RECORDS = [
    {"ask": "why?\nJUNK\n\n", "other": "JUNK", "answer": "\nso\nJUNK"},
    {"ask": "JUNK", "other": "", "answer": "old\rJUNK\rMac"},
    {"ask": "", "other": "x", "answer": "JUNK"},
]
CLEANED = [
    {"ask": "why?\n\n", "other": "JUNK", "answer": "\nso\n"},
    {"ask": "", "other": "", "answer": "old\rMac"},
    {"ask": "", "other": "x", "answer": ""},
]
BOTH = ["ask", "answer"]


@pytest.mark.parametrize("to", [None, "json"])
@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_each_field_is_cleaned(format, to):
    done = trip(write_records(format, RECORDS), f"a.{format}", text_field=BOTH, output_format=to)
    assert read(to or format, done.output) == CLEANED
    assert [run[:2] for run in done.outcomes[0].deletions] == [(2, 2), (6, 6)]
    assert [outcome.emptied for outcome in done.outcomes] == [False, False, True]


@pytest.mark.parametrize(
    ("format", "second", "said"),
    [(format, "reply", "no field 'reply'") for format in ("jsonl", "csv", "parquet")]
    + [("csv", "ASK", "twice"), ("parquet", "ASK", "twice")],
)
def test_a_wrong_second_field_is_named(format, second, said):
    with pytest.raises(purify.InputError, match=said):
        trip(write_records(format, RECORDS), f"a.{format}", text_field=["ask", second])


def test_python_gives_each_text():
    record = {"html": "<h1>Title</h1><p>JUNK</p>", "note": "a [ad] b\nJUNK"}
    options = {"judge": "rules", "drop": "JUNK", "cut": r"\[ad\] ", "markdown": True}
    result = purify.clean(record, text_field=["html", "note"], **options)
    assert (result.parts, result.deleted) == (["# Title\n", "a b\n"], [2, 4])
