import codecs
import json
import re

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from purify import InputError, clean
from purify.pipelines.cleaning import purify
from purify.pipelines.core import sections
from purify.pipelines.core.document import Document
from purify.pipelines.core.outcome import outcome_of
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.formats import text as text_format
from purify.pipelines.pieces import Limits
from tests.formats.trip import trip
from tests.support.marker_judge import MarkerJudge

FRENCH = "Un thé coûte deux euros à la gare, où cet été est déjà très animé. Ça plaît.\nJUNK\n"
SAMPLES = [
    ("utf-8", "JUNK\r\nwindows\r\nunix\nno end"),
    ("utf-8", "old\rJUNK\rMac\r"),
    ("utf-8", "a\u2028b\x0cc\x85d\0e\nJUNK\n"),
    ("utf-8", "```\nx\n\n\n\ny\n```\nJUNK\n"),
    ("utf-8", ""),
    ("utf-8-sig", "JUNK\nthe mark stays\n"),
    ("utf-16", "\u0a0d\u010a 上\r\nJUNK\r\n😀\r\n"),
    ("utf-16-le", "no mark\r\nJUNK\r\n"),
    ("utf-16-be", "图书馆本周起延长开放时间\nJUNK\n"),
    ("utf-32", "wide\nJUNK\n"),
    ("cp1252", "Un thé coûte 2 € à l’hôtel, où l’été est déjà très animé.\nJUNK\n"),
    ("gbk", "明天下午有雨，请带伞。\nJUNK 广告\n"),
    ("big5", "明天下午有雨，請帶傘。\nJUNK\n"),
    ("shift_jis", "明日は雨が降るでしょう。\nJUNK\n"),
    ("euc_kr", "내일은 비가 오겠습니다.\nJUNK\n"),
    *[(name, FRENCH) for name in ("mac-roman", "cp850")],
    ("iso8859-15", FRENCH.replace("deux euros", "2 €, et un œuf 1 €,")),
    *[
        (name, "Завтра в городе ожидается сильный дождь.\nJUNK\n")
        for name in ("cp866", "iso8859-5")
    ],
    ("cp1251", "Завтра в городе ожидается сильный дождь и ветер.\nJUNK\n"),
]


@pytest.mark.parametrize(("encoding", "text"), SAMPLES)
def test_a_text_is_understood_and_keeps_its_bytes(encoding, text):
    end = "\r" if "\n" not in text else "\n"
    expected = "".join(line for line in re.findall(f"[^{end}]*{end}?", text) if "JUNK" not in line)
    assert trip(text.encode(encoding), "a.txt").output == expected.encode(encoding)
    as_record = trip(text.encode(encoding), "a.txt", output_format="jsonl").output
    assert json.loads(as_record) == {"id": "a.txt", "text": expected}


def test_a_character_with_two_codes_keeps_the_one_it_had():
    twin = b"\xfa\x40"
    assert twin.decode("cp932").encode("cp932") != twin
    assert trip(twin + b"\nJUNK\n", "a.txt", encoding="cp932").output == twin + b"\n"
    record = b'{"a":"%b","text":"%b\\nJUNK"}\n' % (twin, twin)
    assert trip(record, "a.jsonl", encoding="cp932").output == record.replace(b"JUNK", b"")


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "naïve £5"), ("gbk", "你好"), ("cp1251", "Привет")]
)
def test_a_text_too_short_to_tell_keeps_its_bytes_and_obeys_the_option(encoding, word):
    data = f"{word}\nJUNK\n".encode(encoding)
    assert trip(data, "a.txt").output == data.removesuffix(b"JUNK\n")
    record = trip(data, "a.txt", encoding=encoding, output_format="jsonl").output
    assert json.loads(record)["text"] == f"{word}\n"


@pytest.mark.parametrize(
    ("name", "form"), [("a.txt", "%s"), ("a.csv", "text\n%s"), ("a.jsonl", '{"text": "%s"}')]
)
def test_converting_on_a_guess_from_a_few_characters_is_counted(name, form):
    def guesses(text, encoding_used="cp1252", **options):
        done = trip((form % text).encode(encoding_used), name, **options)
        return done.counts["guessed_encodings"]

    assert guesses("naïve café", output_format="json") == 1
    assert guesses("naïve café", output_format="json", encoding="cp1252") == 0
    assert guesses("naïve café", "utf-8", output_format="json") == 0
    assert guesses("Un thé coûte cher en été. " * 20, output_format="json") == 0
    assert guesses("naïve café") == 0  # It keeps its bytes.


def test_python_warns_of_a_guess_from_a_few_characters():
    with pytest.warns(UserWarning, match="a guess from a few characters.*encoding="):
        clean("naïve café".encode("cp1252"), judge="rules")


def test_bytes_that_the_named_encoding_lacks_are_an_error():
    with pytest.raises(InputError, match=r"a\.txt: byte 0x81 in line 2 is not cp1252"):
        trip(b"one\n\x81\n", "a.txt", encoding="cp1252")


def test_damaged_utf8_is_not_taken_for_another_encoding():
    with pytest.raises(InputError, match=r"a\.txt: byte 0xff in line 2 is not utf-8"):
        trip("déjà vu\n".encode() + b"\xff\n", "a.txt")


def test_one_stray_byte_does_not_change_the_encoding_of_a_corpus():
    rows = [b'{"text": "caf\xe9"}\n', *[b'{"text": "%b"}\n' % (b"plain " * 200)] * 500]
    done = trip(b"".join(rows) + '{"text": "渡轮"}\n'.encode() * 9, "a.jsonl", output_format="csv")
    assert [failure.row for failure in done.failures] == [1]
    assert done.output.decode().count("渡轮") == 9


def test_page_breaks_stay_when_their_line_goes():
    text, kept = "one\n\n\fJUNK\n\ntwo\n\n\f\n\f\fJUNK\n", "one\n\n\ftwo\n\n\f\f\f"
    assert trip(text.encode(), "a.txt").output.decode() == kept
    assert clean(text, judge="rules", drop="JUNK").text == kept


def test_half_a_utf16_character_is_an_error():
    with pytest.raises(InputError, match="truncated"):
        trip("text".encode("utf-16")[:-1], "a.txt")


def test_the_encoding_is_learnt_even_far_into_a_file():
    data = b"plain line\n" * 100_000 + "le dernier été\n".encode("cp1252")
    assert trip(data + b"JUNK\n", "a.txt").output == data


@hypothesis_settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(["a", "é中", "JUNK", "", " ", "```", "long line " * 3, "\fJUNK", "\f"]),
        min_size=8,
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 30),
)
def test_sections_fold_into_what_the_whole_text_would_give(lines, end, encoding, size):
    text = end.join(lines)
    (whole,) = purify([Document(text, "a.txt")], MarkerJudge())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_format, "PIECE_BYTES", size)
        patch.setattr(text_format, "WHOLE_BYTES", size)
        patch.setattr(sections, "SECTION_BYTES", size)
        patch.setattr(sections, "WHOLE_BYTES", size)
        (record,) = purify([Document(text, "a.txt")], MarkerJudge())
        done = trip(text.encode(encoding), "a.txt")
    assert done.output == whole.text.encode(encoding)
    assert done.outcomes == [outcome_of(whole)] == [outcome_of(record)]


@pytest.mark.parametrize(("tail", "kept"), [(b"", 2), (b"\n", 0)])
def test_a_line_feed_anywhere_means_that_carriage_returns_end_no_line(tail, kept):
    line = b"x" * 400_000 + b"\r"
    assert trip(line + b"JUNK\r" + line + tail, "a.txt").output == line * kept


def test_one_failed_section_fails_the_whole_text():
    class Judge(MarkerJudge):
        def judge(self, documents):
            return [NoVerdict("no")] if "HARD" in documents[0].text else super().judge(documents)

    done = trip(
        codecs.BOM_UTF8 + b"line\n" * 100_000 + b"HARD\n" * 9 + b"line\n" * 100_000,
        "a.txt",
        Judge(),
    )
    assert (done.output, done.outcomes) == (None, [])
    assert [f.message for f in done.failures] == ["a.txt: in the section from line 52430: no"]


def test_a_large_text_that_joins_others_becomes_utf8_and_ends_its_last_line():
    text = "é\n\nJUNK\n\n" * 60_000 + "end"
    done = trip(text.encode("utf-16"), "a.txt", output_format="text", joined=True)
    assert done.output.decode() == "é\n\n" * 60_000 + "end\n"


def test_a_line_over_the_limit_names_the_setting():
    with pytest.raises(InputError, match=r"line 2 is longer .* 1 MB .*--max-line-mb"):
        trip(b"short\n" + b"x" * 2_000_000, "a.txt", limits=Limits(line_mb=1))
