import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from purify.pipelines.core.document import ChunkedDocument, Document, Section
from purify.pipelines.core.lines import from_deletions, line_end_of, split_lines, to_deletions
from purify.pipelines.core.lines.labels import LineLabels
from purify.pipelines.core.merge import Purified, merge
from purify.pipelines.core.verdict import Verdict

PIECES = ["a", "中", " ", "\n", "\n", "\r", "\r\n", "\f", "\u2028", "\0", "\ud800", "```", "\t"]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text()


def without(text, *numbers, **verdict):
    return merge(Document(text), Verdict(dict.fromkeys(numbers, "llm"), **verdict))


def less(lines, deleted):
    return "".join("\f" * x.count("\f") if n in deleted else x for n, x in enumerate(lines, 1))


@given(texts, st.sets(st.integers(-2, 40)))
def test_the_output_is_the_input_less_whole_lines(text, numbers):
    lines = split_lines(text)
    result = without(text, *numbers)
    assert "".join(lines) == text
    assert result.text == less(lines, result.deleted)
    for number, line in enumerate(lines, 1):
        if line.strip():
            assert (number in result.deleted) == (number in numbers)
    assert from_deletions(result.deletions) == result.deleted


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("a\r\nb\nc", ["a\r\n", "b\n", "c"]),
        ("a\rb\r", ["a\r", "b\r"]),
        ("a\rb\n", ["a\rb\n"]),
        ("a\fb\x85c\u2029d\n", ["a\fb\x85c\u2029d\n"]),
    ],
)
def test_where_lines_end(text, lines):
    assert split_lines(text) == lines


def test_blank_lines_that_meet_after_a_deletion_shrink_to_one():
    result = without("top\n\nad\n \n\nend\n", 3)
    assert result.text == "top\n\nend\n"
    assert result.deletions == [(3, 3, "llm"), (4, 5, "blank")]


def test_a_judge_cannot_delete_a_blank_line():
    assert without("top\n\nend\n", 2).text == "top\n\nend\n"


@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_blank_runs_stay_inside_a_fence_and_shrink_after_it(fence):
    code = f"{fence}py\nx\n\n\n\ny\n{fence}\n"
    assert without(code + "\n\n\nend\n").text == code + "\nend\n"


def test_pinned_lines_outrank_the_judge_and_the_blank_rule():
    assert without("a\n\n\nb\n", 1, 4, pinned=frozenset({3, 4})).text == "\n\nb\n"


def test_a_section_is_numbered_as_in_its_whole_text_and_knows_its_fence():
    document = Document("x\n\n\n```\nad\n", section=Section(first_line=101, fence="```"))
    assert merge(document, Verdict({5: "llm"})).deletions == [(105, 105, "llm")]


def test_only_a_document_that_had_words_can_be_emptied():
    assert without("ad\n\n", 1).emptied
    assert not without("\n\n").emptied
    assert not without("ad\nstory\n", 1).emptied


@given(
    st.lists(st.sampled_from("a\n\r \x0c\x85é中😀\ud800")).map("".join),
    st.sets(st.integers(1, 9)),
    st.integers(1, 9),
)
def test_a_text_in_chunks_is_counted_and_cut_as_python_would(text, deleted, chunk_size):
    lines = io.StringIO(text, newline=line_end_of(text)).readlines()
    kept = less(lines, deleted)
    chunks = [text[at : at + chunk_size] for at in range(0, len(text), chunk_size)]
    labels = LineLabels((n, n, "ab"[n % 3 == 0]) for n in sorted(deleted))
    assert labels == {number: "ab"[number % 3 == 0] for number in deleted}
    assert to_deletions(labels) == to_deletions(dict(labels))
    for document in (Document(text), ChunkedDocument(chunks, "", None)):
        purified = Purified(document, Verdict(), labels)
        assert "".join(purified.chunks()) == purified.text == kept
        assert (document.lines, document.line_count) == (lines, len(lines))
        assert document.size == len(text.encode(errors="surrogatepass"))
