"""The LLM, the cascade and students, on documents."""

import numpy as np
import pytest

import purify
from purify.pipelines.core.document import Document
from purify.pipelines.judges.builtin.judge import survey_text
from purify.pipelines.judges.builtin.pages.windows import with_features
from purify.pipelines.judges.builtin.student.file import save_student
from purify.pipelines.judges.builtin.student.judge import Student
from purify.pipelines.judges.builtin.student.rounds import Cues, Round
from purify.pipelines.judges.llm.prompting.prompt import Prompt
from purify.pipelines.judges.llm.prompting.token_estimate import TokenEstimate
from tests.documents import texts
from tests.judge.texts import junk_of, unmarked
from tests.support.corpora import page


@pytest.fixture
def server(model_server, monkeypatch):
    for name, value in model_server.env.items():
        monkeypatch.setenv(name, value)
    return model_server


def test_the_llm_is_told_which_kind_it_reads(server):
    note = "Feed the cat twice a day.\nJUNK\n"
    results = list(purify.clean_many([page(0, 1), note, page(2, 1)], judge="llm", share=True))
    assert [result.kind for result in results] == ["page", "document", "page"]
    told = {"Feed the cat" in r.text: r.messages[0]["content"] for r in server.requests}
    assert (len(server.requests), "main content" in told[False]) == (2, True)
    assert "running headers" in told[True]
    assert "main content" not in told[True]
    purify.clean(note, judge="llm", kind="page")
    assert server.requests[2].messages[0]["content"] == told[False]


@pytest.mark.parametrize("size", [300, 4000])
def test_the_instructions_for_documents_fit_where_those_for_pages_do(size):
    prompt = Prompt("Keep the prices.", size)
    of_pages, of_documents = map(prompt.for_kind, ("page", "document"))
    assert of_documents != of_pages
    assert of_documents.endswith("Keep the prices.")
    (most, fewer), _ = TokenEstimate().count([of_pages, of_documents])
    assert fewer < most


def test_the_cascade_asks_only_about_a_documents_doubtful_lines(server):
    marked = texts.novel(texts.NOTICES["address"][1], han=True)
    lines, survey = marked.split("\n"), survey_text(unmarked(marked), "\n")
    doubtful = {lines[number - 1] for number in survey.doubtful if number not in survey.reasons}
    assert 0 < len(doubtful) < 5  # The story's own lines with a site's words.
    chosen = min(doubtful)
    server.rule = lambda request: [n for n, line in request.lines.items() if line == chosen]
    result = purify.clean(unmarked(marked), judge="cascade")
    assert {line for request in server.requests for line in request.lines.values()} == doubtful
    assert list(result.reasons) == junk_of(marked)
    assert {lines[n - 1] for n in set(result.deleted) - set(result.reasons)} == {chosen}


def test_what_a_student_was_taught_applies_beside_the_evidence(tmp_path):
    ((_, features),) = with_features([Document("price")])
    cue = np.unique(features.grams)[-1:]
    save_student(Student(rounds=(Round(Cues(cue.astype(np.int32))),)), tmp_path / "student")
    marked = texts.printed(*texts.MARGINS["total"]).replace("\n\n", "\n\n!price\n\n", 1)
    result = purify.clean(unmarked(marked), student=tmp_path / "student")
    assert [n for n in result.deleted if result.lines[n - 1].strip()] == junk_of(marked)
