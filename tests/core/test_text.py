import asyncio

import pytest

import purify
from tests.support.corpora import page, without_junk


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
