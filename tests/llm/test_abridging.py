"""Without criteria the model reads an abridged text, and its verdict still covers every line."""

import purify
from purify.pipelines.judges.llm.prompting import abridging
from tests.support.corpora import page
from tests.support.office import report

MENU = ["Home", "World", "Politics", "Business", "Sport", "Culture", "Travel", "Contact"]
STORY = "The council met on Monday to decide the fate of the old harbour, " * 6 + "and it stays."
PAGE = (
    f"<title>Harbour</title><nav><ul>{''.join(f'<li><a href=/{x}>{x}</a>' for x in MENU)}</ul>"
    f"</nav><article><h1>Harbour</h1><p>{STORY}<p>Later, {STORY}<p><a href=/more>The minutes</a>"
    "<pre>        indented = True</pre></article><footer><form><input></form>© 2026</footer>"
)


def sent(server, monkeypatch, **options):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    result = purify.clean(PAGE, html=True, kind="page", **options)
    return result, list(server.requests[-1].lines.values())


def test_long_lines_links_and_runs_of_junk_are_shortened(model_server, monkeypatch):
    model_server.rule = lambda request: [1]
    result, rows = sent(model_server, monkeypatch)
    assert rows[:3] == [
        "Home | World | Politics […] Contact (8 lines)",
        "Harbour",
        f"{STORY[:85].rstrip()} […] {STORY[-25:].lstrip()}",
    ]
    assert {"[The minutes]", "indented = True"} <= set(rows)
    assert result.text.lstrip().startswith(f"Harbour\n{STORY}\n")
    assert result.deleted[:8] == list(range(1, 9))


def test_a_verdict_outlasts_the_built_in_model_that_abridged_its_text(model_server, monkeypatch):
    model_server.rule = lambda request: [1, 3]
    first, _ = sent(model_server, monkeypatch)
    monkeypatch.setattr(abridging, "_SURELY_JUNK", 2)  # As a model that is sure of nothing.
    assert sent(model_server, monkeypatch)[0].deleted == first.deleted == [*range(1, 9), 10]
    assert len(model_server.requests) == 1


def test_a_run_that_the_model_keeps_stays_whole(model_server, monkeypatch):
    assert sent(model_server, monkeypatch)[0].deleted == []


def test_joined_pages_have_only_what_the_judge_deletes_summed_up(model_server, monkeypatch):
    for name, value in model_server.env.items():
        monkeypatch.setenv(name, value)
    model_server.rule = lambda asked: [n for n, row in asked.lines.items() if "lines)" in row]
    text = "".join(page(number, 2) for number in range(30))
    summed, alone = (purify.clean(text, judge=judge) for judge in ("llm", "local"))
    assert len(summed.deleted) > 200
    assert set(summed.deleted) <= set(alone.deleted)


def test_criteria_see_everything_and_may_stand_alone(model_server, monkeypatch):
    for options in ({"abridge": False}, {"criteria": "No dates.", "only_criteria": True}):
        assert {STORY, "Sport"} <= set(sent(model_server, monkeypatch, **options)[1])
    general, alone = (request.messages[0]["content"] for request in model_server.requests)
    assert "navigation" in general
    assert "navigation" not in alone
    assert alone.endswith("No dates.")


def test_the_model_is_told_what_the_layout_says(model_server, monkeypatch):
    for name, value in model_server.env.items():
        monkeypatch.setenv(name, value)
    model_server.rule = lambda asked: [n for n, row in asked.lines.items() if "laid out" in row]
    assert purify.clean(report()).deleted == purify.clean(report(), judge="local").deleted != []
