import numpy as np
import pytest

from purify.pipelines.core.document import Document
from purify.pipelines.core.verdict import NoVerdict
from purify.pipelines.judges.builtin.pages.scorer import PageScorer
from purify.pipelines.judges.cascade import least_sure
from purify.pipelines.judges.registry import make_judge
from purify.pipelines.options.judge import JudgeSettings
from purify.pipelines.options.llm import LlmSettings
from tests.judge.texts import CLEAN, DIRTY, unmarked

LINES = [
    f"Line {n} of the report is about as long as each of the other lines.\n" for n in range(100)
]
FOREIGN = Document("".join(f"{n}번째 줄에는 비에 관한 이야기가 있습니다.\n" for n in range(200)))


@pytest.fixture
def judged(model_server, monkeypatch):
    for name, value in model_server.env.items():
        monkeypatch.setenv(name, value)

    def run(documents, **settings):
        judge = make_judge(
            JudgeSettings(judge="cascade", llm=LlmSettings.from_environment(), **settings)
        )
        try:
            estimate = judge.estimate(documents)
            verdicts = judge.judge(documents)
            assert estimate.documents == len(documents)
            assert judge.spent.requests >= estimate.requests or isinstance(verdicts[0], NoVerdict)
            return verdicts
        finally:
            judge.close()

    return run


def test_the_least_sure_lines_go_first_and_sure_ones_never():
    document, chances = Document("".join(LINES)), np.zeros(100, np.float32)
    chances[[10, 30, 50, 70]] = 0.5, 0.8, 0.1, 0.999
    asked = [least_sure([document], [chances], share)[0] for share in (0, 0.035, 0.065, 1)]
    assert asked == [set(), {11}, {11, 31}, {11, 31, 51}]


def test_an_easy_document_leaves_its_share_to_a_hard_one():
    documents = [Document("".join(LINES)), Document(""), Document("".join(LINES[:20]))]
    chances = [np.zeros(100, np.float32), np.zeros(0, np.float32), np.full(20, 0.5, np.float32)]
    assert least_sure(documents, chances, 0.2) == [set(), set(), set(range(1, 21))]


def test_the_llm_overrules_only_where_it_is_asked(judged, model_server, monkeypatch):
    chances = np.zeros(100, np.float32)
    chances[[10, 30, 50]] = 0.4, 0.7, 1
    monkeypatch.setattr(PageScorer, "chances", lambda self, documents: [chances])
    model_server.rule = lambda request: [n for n, x in request.lines.items() if "Line 10 " in x]
    (verdict,) = judged([Document("".join(LINES))], kind="page")
    assert verdict.deleted == {11: "llm", 51: "local"}
    (request,) = model_server.requests
    assert list(request.lines.values()) == [LINES[10].strip(), LINES[30].strip()]
    assert "> Line 9 " in request.text


def test_the_share_holds_even_if_every_line_is_in_doubt(judged, model_server):
    judged([FOREIGN], kind="page", llm_share=0.2)
    sent = sum(len(request.text.encode()) for request in model_server.requests)
    assert 0.1 < sent / len(FOREIGN.text.encode()) < 0.25


def test_nothing_is_sent_when_nothing_is_in_doubt(judged, model_server):
    (verdict,) = judged([Document(CLEAN["python"])], drop=["^import"])
    assert (verdict.deleted, model_server.requests) == ({7: "rule"}, [])


def test_criteria_send_every_line(judged, model_server):
    text = unmarked(DIRTY["english"])
    (verdict,) = judged([Document(text)], criteria="Keep menus.")
    assert verdict.deleted == {}
    assert list(model_server.requests[0].lines.values()) == text.splitlines()


def test_a_failure_of_the_llm_is_not_passed_off_as_a_verdict(judged, model_server):
    model_server.rule = lambda request: "I would rather not say."
    (verdict,) = judged([FOREIGN], kind="page", llm_share=0.02)
    assert isinstance(verdict, NoVerdict)
