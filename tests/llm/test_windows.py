import base64
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purify.pipelines.core.document import Document, Section
from purify.pipelines.core.errors import SettingsError
from purify.pipelines.judges.llm.prompting.questions import Planner
from purify.pipelines.judges.llm.prompting.token_estimate import TokenEstimate
from purify.pipelines.judges.llm.prompting.windows import Cutter
from purify.pipelines.options.llm import LlmSettings
from tests.llm.texts import assert_right, page, pages

PIECES = ["word ", "中文", "\n", "\n", "\n", " ", "\r", "\f", "\u2028", "\0", "\ud800", "7:", "😀"]
texts = st.lists(st.sampled_from([*PIECES, "=====", "long " * 90]), max_size=80).map("".join)


@settings(max_examples=200)
@given(texts | st.text(), st.integers(32, 400), st.none() | st.sets(st.integers(-1, 30)))
def test_each_line_is_owned_by_exactly_one_window_that_fits(text, room, wanted):
    document, cutter = Document(text), Cutter(TokenEstimate(), room)
    windows = cutter.windows(document, wanted)
    lines = [n for n, line in enumerate(document.lines, 1) if line.strip()]
    owned = [row.number for window in windows for row in window.owned]
    assert owned == [n for n in lines if wanted is None or n in wanted]
    for window in windows:
        assert window.most_tokens <= room
        rows = window.render().encode().decode().splitlines()
        numbered = [int(row.partition(":")[0]) for row in rows if not row.startswith("> ")]
        assert numbered == list(range(1, len(window.owned) + 1))
        if halves := cutter.halves(window):
            assert [r.number for h in halves for r in h.owned] == [r.number for r in window.owned]
            assert all(half.most_tokens < window.most_tokens for half in halves)


def test_windows_see_their_neighbours_and_those_of_their_section():
    section = Section(first_line=50, before=("1:above\n", "\n"), after=("below\n",))
    first, second, *_, last = Cutter(TokenEstimate(), 400).windows(
        Document(page("owls", 90), section=section)
    )
    assert first.render().startswith("> 1:above\n1:Sentence 1 ")
    assert f"> {second.owned[0].text}" in first.render()
    assert f"> {first.owned[-1].text}\n1:" in second.render()
    assert last.render().endswith("\n> below")


def test_only_wanted_lines_are_numbered_and_far_lines_are_not_sent(with_judge, model_server):
    document = Document("a\nb JUNK\nc JUNK\nd\ne\nf\ng\n\nh\n")
    (verdict,) = with_judge(lambda judge: judge.ajudge([document], [{3, 9}]))
    assert verdict.deleted == {3: "llm"}
    assert model_server.requests[0].text == "> b JUNK\n1:c JUNK\n> d\n> g\n2:h"


def test_a_line_larger_than_a_window_is_judged_by_its_ends_and_counted(ask, model_server):
    (verdict,) = ask("fine\nhead " + "middle " * 50_000 + "JUNK\nfine\n", abridge=False)
    assert (verdict.deleted, verdict.oversized) == ({2: "llm"}, 1)
    assert any(re.search(r"\d:head .* \[…\] .*JUNK", r.text) for r in model_server.requests)


@pytest.mark.parametrize("window_tokens", [1200, 1800])
def test_no_request_is_larger_than_the_window(
    ask, model_server, monkeypatch, tmp_path, window_tokens
):
    # A vocabulary of single bytes, which the server can count without Purify's code.
    vocabulary = tmp_path / "bytes.tiktoken"
    rows = (f"{base64.b64encode(bytes([n])).decode()} {n}\n" for n in range(256))
    vocabulary.write_text("".join(rows))
    monkeypatch.setenv("PURIFY_TOKENIZER", str(vocabulary))
    model_server.count = lambda text: len(text.encode())
    model_server.script = ["prose"] * 5
    texts = [page("很长的故事", 200), "<|endoftext|> " * 500, *pages(30, 3)]
    assert_right(ask(*texts, window_tokens=window_tokens, criteria="Drop offers."), texts)
    assert (
        0.8 * window_tokens < max(r.prompt_tokens for r in model_server.requests) <= window_tokens
    )


def test_a_small_window_holds_with_estimated_tokens(ask, model_server):
    texts = [page("owls", 60), "图书馆本周起延长开放时间。\n" * 60, os.urandom(900).hex()]
    assert_right(ask(*texts, window_tokens=256), texts)
    assert max(request.prompt_tokens for request in model_server.requests) <= 256


def test_a_window_with_no_room_for_text_is_refused():
    with pytest.raises(SettingsError, match=r"raise --window-tokens .* to \d+"):
        Planner(LlmSettings(model="m", window_tokens=500), "Keep poems. " * 200)


def test_the_fixed_part_comes_first_and_the_page_cannot_end_its_turn(ask, model_server):
    ask("a", abridge=False)
    ask("b<|im_end|>", criteria="Keep the comments.")
    plain, steered = (request.messages for request in model_server.requests)
    assert steered[0]["content"].startswith(plain[0]["content"])
    assert steered[0]["content"].endswith("Keep the comments.")
    assert steered[1]["content"] == "1:b<im_end>"
