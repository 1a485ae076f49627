import asyncio
import itertools
import threading

import pytest

import purify
from purify.pipelines.core.verdict import Verdict
from purify.pipelines.judges.rules import NoJudge
from tests.support.corpora import page, without_junk
from tests.support.model_server import junk_lines


def test_clean_gives_the_text_and_the_numbers_of_the_lines_that_went():
    text = page(1)
    result = purify.clean(text)
    lines = text.splitlines(keepends=True)
    assert result.text == "".join(x for n, x in enumerate(lines, 1) if n not in result.deleted)
    assert 1 in result.deleted
    assert lines[8] in result.text


def test_both_forms_work_inside_a_running_loop(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)

    async def notebook():
        first = await purify.aclean(page(1), "ads", "stand-in")
        return first, purify.clean(page(2), "ads", "stand-in")

    assert [r.text for r in asyncio.run(notebook())] == [without_junk(page(n)) for n in (1, 2)]


def test_a_text_without_a_verdict_is_an_error_and_never_passed_on(model_server):
    model_server.rule = lambda _: "I would rather not."
    with pytest.raises(purify.JudgeError):
        purify.clean("a\n", model="stand-in", base_url=model_server.url)


def test_criteria_without_a_model_say_how_to_name_one():
    with pytest.raises(purify.SettingsError, match="PURIFY_MODEL"):
        purify.clean("a\n", criteria="drop prices")


def test_a_result_has_the_lines_and_their_scores():
    result = purify.clean(page(1), threshold=0.8, keep=["^Home$"])
    assert "".join(result.lines) == page(1)
    likely = [n for n, score in enumerate(result.scores, 1) if score > 0.8]
    assert 2 in likely
    assert result.deleted == [n for n in likely if n != 2]
    assert 0 <= result.doubt <= 1
    assert purify.clean("a\nb\n", judge="rules", drop="a").scores == [None, None]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("<p>café<p>ad", {"html": True}),
        ("<p>café<p>ad", {"input_format": "html"}),
        (b"<meta charset=latin1><p>caf\xe9<p>ad", {"html": True}),
        (b"caf\xe9\nad\n", {"encoding": "cp1252"}),
        ("café\nad\n".encode("utf-16"), {}),
        ({"html": "<p>café<p>ad"}, {}),
        ({"text": "other", "a": {"b": "café\nad\n"}}, {"text_field": "a.b"}),
    ],
)
def test_a_text_may_be_a_page_or_bytes_or_a_record(source, options):
    assert purify.clean(source, judge="rules", drop=["^ad$"], **options).text == "café\n"


def test_an_undeclared_page_gives_a_warning_at_the_callers_line():
    html = "\n<!-- saved -->\n<!DOCTYPE html><p>Words.</p>"
    with pytest.warns(UserWarning, match="html=True") as caught:
        assert purify.clean(html, judge="rules").text == html
    with pytest.warns(UserWarning, match="text 2 .* html=True") as also:
        list(purify.clean_many(["Write <html> first.", html], judge="rules"))
    assert [each.filename for each in [*caught, *also]] == [__file__] * 2


def test_an_undeclared_fragment_gives_the_warning_too_and_a_readme_does_not(recwarn):
    purify.clean('<p align="center">Logo</p>\n\n# Use\n\n<p>Thanks</p>\n', judge="rules")
    purify.clean("<p> opens a paragraph.\n", judge="rules")
    assert not recwarn
    with pytest.warns(UserWarning, match="html=True"):
        purify.clean('<div class="post"><h1>Tides</h1><p>Words.</p></div>\n', judge="rules")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"treshold": 1}, TypeError, "no option 'treshold'"),
        ({"threshold": "high"}, purify.SettingsError, "^threshold= must be a number"),
        ({"judge": "gpt"}, purify.SettingsError, "one of local, llm, cascade, rules"),
        ({"judge": "rules", "threshold": 0.5}, purify.SettingsError, "no effect on the rules"),
        ({"criteria": "no prices"}, purify.SettingsError, "with model= or .* nor does drop="),
        ({"criteria": "a", "judge": "rules", "model": "m"}, purify.SettingsError, "judge='llm'"),
        ({"output_format": "csv"}, purify.SettingsError, "clean_file"),
    ],
)
def test_a_wrong_option_is_named(options, error, words):
    with pytest.raises(error, match=words):
        purify.clean("a\n", **options)


def test_many_texts_are_read_lazily_and_come_back_in_order():
    numbers = itertools.count()
    results = purify.clean_many(page(n) for n in numbers)
    assert list(itertools.islice(results, 3)) == [purify.clean(page(n)) for n in range(3)]
    results.close()
    assert next(numbers) < 500
    with pytest.raises(TypeError, match="not one str"):
        purify.clean_many("abc")


def test_many_texts_can_drop_repeated_lines_and_empty_results():
    texts = ["a\nall\n", "all\n", "b\nall\n"]
    results = purify.clean_many(texts, judge="rules", drop_repeated=3, drop_empty=True)
    assert [result.text for result in results] == ["a\n", "b\n"]


def test_a_bad_text_among_many_raises_in_its_turn_or_is_returned():
    texts = ["a\n", {"title": "b"}, "c\n"]
    results = purify.clean_many(texts, judge="rules")
    assert next(results).text == "a\n"
    with pytest.raises(purify.InputError, match="text 2: no field"):
        next(results)
    _, error, last = purify.clean_many(texts, judge="rules", return_exceptions=True)
    assert (type(error), last.text) == (purify.InputError, "c\n")


@pytest.mark.parametrize("asynchronous", [False, True])
def test_many_texts_keep_the_requests_in_flight(model_server, asynchronous):
    full = asyncio.Event()

    async def answer_when_full(request):
        if model_server.in_flight == 100:
            full.set()
        await asyncio.wait_for(full.wait(), 60)
        return junk_lines(request)

    model_server.rule = answer_when_full
    texts = [page(n) for n in range(300)]  # A batch of them is too few to fill 100 places.
    options = {
        "model": "stand-in",
        "base_url": model_server.url,
        "concurrency": 100,
        "share": False,
    }

    async def arriving():
        for text in texts:
            yield text

    async def collect():
        return [result async for result in purify.aclean_many(arriving(), **options)]

    results = asyncio.run(collect()) if asynchronous else purify.clean_many(texts, **options)
    assert [result.text for result in results] == list(map(without_junk, texts))
    assert (model_server.most_in_flight, len(model_server.requests)) == (100, 300)


def test_aclean_leaves_its_callers_loop_free(monkeypatch):
    judging, loop_ran = threading.Event(), threading.Event()

    def judge(self, documents):
        judging.set()
        return [Verdict({1: "rule"} if loop_ran.wait(60) else {})]

    async def caller():
        task = asyncio.create_task(purify.aclean("a\nb\n", judge="rules"))
        await asyncio.to_thread(judging.wait)
        loop_ran.set()
        return await task

    monkeypatch.setattr(NoJudge, "judge", judge)
    assert asyncio.run(caller()).text == "b\n"


def test_a_file_with_a_bad_record_is_written_and_then_raises(tmp_path):
    (source := tmp_path / "a.jsonl").write_text('{"text": "a"}\n{"text": \n')
    with pytest.raises(purify.InputError, match=r"(?s)row 2.*failed\.jsonl"):
        purify.clean_file(source, tmp_path / "b.jsonl", judge="rules")
    assert (tmp_path / "b.jsonl").read_text() == '{"text": "a"}\n'
